/* SPDX-License-Identifier: GPL-2.0 */
/* What a function's declaration says of the registers that it takes and gives. */
#ifndef PTD_DUMP_PROTOTYPE_H
#define PTD_DUMP_PROTOTYPE_H

#include "base/text.h"

#define PTD_REGISTER_ARGUMENTS 6

/* The parameters up to the first that does not fit one register. Names are escaped. */
struct ptd_prototype {
	struct {
		char name[PTD_ESCAPED_SIZE(32)];
		uint8_t size;
	} parameters[PTD_REGISTER_ARGUMENTS];
	uint8_t count;
	bool has_more; /* which are in the registers that follow, or may be */
	uint8_t result_size; /* 0 if it gives nothing in rax */
};

/* False, with `has_more` set, if no more can be added. A @size of 0 or less is not known. */
static inline bool ptd_prototype_add(struct ptd_prototype *prototype, const char *name, long size)
{
	prototype->has_more = !name || !*name || prototype->count == PTD_REGISTER_ARGUMENTS ||
			      size <= 0 || size > 8 || (size & (size - 1));
	if (prototype->has_more)
		return false;
	ptd_escape(prototype->parameters[prototype->count].name,
		   sizeof(prototype->parameters[0].name), name, SIZE_MAX);
	prototype->parameters[prototype->count++].size = size;
	return true;
}

/* False for a result so large that its address takes the place of the first argument. */
static inline bool ptd_prototype_set_result(struct ptd_prototype *prototype, long size)
{
	prototype->result_size = size == 1 || size == 2 || size == 4 ? size : size > 0 ? 8 : 0;
	return size <= 16;
}

#endif
