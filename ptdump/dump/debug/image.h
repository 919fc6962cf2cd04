/* SPDX-License-Identifier: GPL-2.0 */
/* The DWARF of the kernel proper or of one module, and where in it a running address lies. */
#ifndef PTD_DUMP_DEBUG_IMAGE_H
#define PTD_DUMP_DEBUG_IMAGE_H

#include "dump/debug/debug_file.h"
#include "dump/debug/scopes.h"

/* An address in the kernel that ran. */
struct ptd_code_address {
	uint64_t addr;
	const char *module; /* "" for the kernel proper */
	const char *build_id; /* the module's, or "" */
	const char *function; /* its symbol, or "" */
	uint64_t size, offset; /* of the function, and in it */
};

/* Starts zeroed. */
struct ptd_image {
	char *module;
	struct ptd_debug_file file; /* closed if the file is the front end's own */
	uint64_t shift; /* by which the kernel proper has moved */
	struct ptd_scopes scopes; /* with no `dwarf` if there is none */
	Dwarf_Addr bias;
	PTD_VEC(struct ptd_image_function) functions; /* a module's, by name */
};

enum ptd_status ptd_image_read(struct ptd_image *image, const struct ptd_debug_file *file,
			       struct ptd_error *err);
/* Sets @addr to the address as the DWARF has it, and @unit to the unit that holds it. */
bool ptd_image_locate(struct ptd_image *image, const struct ptd_code_address *address,
		      uint64_t *addr, Dwarf_Die *unit);
void ptd_image_fini(struct ptd_image *image);

#endif
