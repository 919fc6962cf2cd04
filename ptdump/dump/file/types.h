/* SPDX-License-Identifier: GPL-2.0 */
/* Struct layouts, from BTF or DWARF. */
#ifndef PTD_DUMP_FILE_TYPES_H
#define PTD_DUMP_FILE_TYPES_H

#include "dump/dump.h"

/* Bounds on a search through anonymous members, which in damaged types may form a cycle. */
#define PTD_MAX_TYPE_DEPTH 16
#define PTD_MAX_TYPE_MEMBERS 100000

struct ptd_member {
	long offset, size;
};

struct ptd_types {
	/*
	 * With a NULL @member, describes the struct itself. Of several structs named @type, the
	 * first that has the member counts.
	 */
	bool (*find)(struct ptd_types *types, const char *type, const char *member,
		     struct ptd_member *found);
	void (*free)(struct ptd_types *types);
	/* As in a ptd_dump. */
	bool (*prototype)(struct ptd_types *types, const char *function,
			  struct ptd_prototype *prototype);
};

/* Copies @bytes, which need no alignment. */
enum ptd_status ptd_types_from_btf(struct ptd_types **types, const void *bytes, size_t size,
				   struct ptd_error *err);
/* From the BTF in the kernel's own image. */
enum ptd_status ptd_types_from_dump(struct ptd_types **types, struct ptd_dump *dump,
				    struct ptd_error *err);

#endif
