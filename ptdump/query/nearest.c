// SPDX-License-Identifier: GPL-2.0
/* Finds the names that are most like one that was mistyped. */
#include "query/nearest.h"

#include <string.h>

#define MAX_COMPARED 64

/* Edits from @a to @b; a name that merely holds the other is nearly as good as one typo. */
static unsigned int distance(const char *a, const char *b)
{
	size_t a_len = strnlen(a, MAX_COMPARED), b_len = strnlen(b, MAX_COMPARED);
	unsigned int row[MAX_COMPARED + 1];

	if (strcasestr(b, a))
		return b_len <= a_len + 1 ? 1 : 2 + (b_len - a_len) / 8;
	for (size_t j = 0; j <= b_len; j++)
		row[j] = j;
	for (size_t i = 0; i < a_len; i++) {
		unsigned int diagonal = row[0]++;

		for (size_t j = 0; j < b_len; j++) {
			unsigned int swap = diagonal + (a[i] != b[j]);

			diagonal = row[j + 1];
			row[j + 1] = PTD_MIN(swap, PTD_MIN(row[j], diagonal) + 1);
		}
	}
	return row[b_len];
}

void ptd_nearest_add(struct ptd_nearest *nearest, const char *name)
{
	struct ptd_near_name new = { name, distance(nearest->wanted, name) }, *best = nearest->best;

	for (size_t i = 0; i < PTD_ARRAY_SIZE(nearest->best); i++)
		if (best[i].name && !strcmp(best[i].name, name))
			return;
	for (size_t i = 0; i < PTD_ARRAY_SIZE(nearest->best) && new.name; i++) {
		if (!best[i].name || new.distance < best[i].distance) {
			struct ptd_near_name displaced = best[i];

			best[i] = new;
			new = displaced;
		}
	}
}

void ptd_nearest_tell(const struct ptd_nearest *nearest, struct ptd_error *err)
{
	for (size_t i = 0; i < PTD_ARRAY_SIZE(nearest->best) && nearest->best[i].name; i++)
		ptd_error_set(err, "%s%s%s", err->message, i ? ", " : "; the nearest are ",
			      nearest->best[i].name);
}
