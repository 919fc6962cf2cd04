// SPDX-License-Identifier: GPL-2.0
/* Growable arrays of any type. */
#include "base/vec.h"

#include <string.h>

bool ptd_vec_grow(void *items_pointer, size_t *allocated, size_t wanted, size_t item_size)
{
	size_t room = PTD_MAX(wanted, *allocated + *allocated / 2 + 8);
	void *items;

	if (wanted <= *allocated)
		return false; /* the caller's sum wrapped around */
	memcpy(&items, items_pointer, sizeof(items));
	items = reallocarray(items, room, item_size);
	if (!items)
		return false;
	memcpy(items_pointer, &items, sizeof(items));
	*allocated = room;
	return true;
}
