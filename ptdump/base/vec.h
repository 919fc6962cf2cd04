/* SPDX-License-Identifier: GPL-2.0 */
/* Growable arrays of any type. A zeroed one is empty. */
#ifndef PTD_BASE_VEC_H
#define PTD_BASE_VEC_H

#include <stdlib.h>

#include "base/status.h"

#define PTD_VEC(type)             \
	struct {                  \
		type *items;      \
		size_t count;     \
		size_t allocated; \
	}

bool ptd_vec_grow(void *items_pointer, size_t *allocated, size_t wanted, size_t item_size);

/* Makes room for @extra more items. False when memory is short; @vec is then unchanged. */
#define ptd_vec_reserve(vec, extra)                                             \
	(ptd_likely((vec)->allocated - (vec)->count >= (size_t)(extra)) ||      \
	 ptd_vec_grow(&(vec)->items, &(vec)->allocated, (vec)->count + (extra), \
		      sizeof(__typeof__(*(vec)->items))))

/* Appends an item, whose expression may read the earlier ones. False when memory is short. */
#define ptd_vec_push(vec, ...)                                                        \
	(ptd_vec_reserve(vec, 1) && (vec)->items ?                                    \
		 ((vec)->items[(vec)->count] = (__VA_ARGS__), (vec)->count++, true) : \
		 false)

#define ptd_vec_last(vec) (&(vec)->items[(vec)->count - 1])

#define ptd_vec_for_each(item, vec)                                                           \
	for (__auto_type item = (vec)->items; (item) && (item) < (vec)->items + (vec)->count; \
	     (item)++)

/* The first @i below @count for which @is_before fails, or @count. It must fail for all later ones too. */
#define ptd_bisect(i, count, is_before)                       \
	({                                                    \
		size_t low_ = 0, high_ = (count);             \
                                                              \
		while (low_ < high_) {                        \
			size_t i = low_ + (high_ - low_) / 2; \
                                                              \
			if (is_before)                        \
				low_ = i + 1;                 \
			else                                  \
				high_ = i;                    \
		}                                             \
		low_;                                         \
	})

#define ptd_vec_fini(vec) \
	(free((vec)->items), (vec)->items = NULL, (void)((vec)->count = (vec)->allocated = 0))

#endif
