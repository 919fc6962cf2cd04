/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The filters that name less than a whole symbol: an instruction, an inlined function, a source file
 * or a line. Reading all of a kernel's debuginfo would take many seconds, so each instruction is
 * looked up when it is first met.
 */
#ifndef PTD_QUERY_PLACES_H
#define PTD_QUERY_PLACES_H

#include "query/source.h"

#define PTD_MATCH_ONLY 1 /* -f */
#define PTD_MATCH_EXCEPT 2 /* -X */
#define PTD_MATCH_BY_NAME 4 /* -f named the function itself, not its module */
#define PTD_MATCH_BY_ADDRESS 8 /* -f named this very instruction */

struct ptd_places;

/* NULL when memory is short. */
struct ptd_places *ptd_places_new(const struct ptd_capture *capture,
				  struct ptd_debuginfo *debuginfo);
void ptd_places_free(struct ptd_places **places);

/* @match is PTD_MATCH_ONLY or PTD_MATCH_EXCEPT. These are false when memory is short. */
bool ptd_places_add_address(struct ptd_places *places, uint64_t ip, uint8_t match);
bool ptd_places_add_inlined(struct ptd_places *places, const char *pattern, uint8_t match);
/* With a @line of 0, all of the file. */
bool ptd_places_add_source(struct ptd_places *places, const char *file, int line, uint8_t match);

/* The PTD_MATCH_* of the instruction at @place. Any thread may call these two. */
unsigned int ptd_places_at(struct ptd_places *places, struct ptd_place place);
/* Only of the filters that are addresses. */
unsigned int ptd_places_at_address(const struct ptd_places *places, uint64_t ip);

/* Whether a function, inlined or not, is called @pattern. Its compiler-made copies count too. */
bool ptd_function_is_named(const char *name, const char *pattern);
bool ptd_file_is_named(const struct ptd_source_file *file, const char *pattern);

#endif
