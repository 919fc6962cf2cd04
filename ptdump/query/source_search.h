/* SPDX-License-Identifier: GPL-2.0 */
/* Tells whether a name that is no symbol means anything in the debuginfo. */
#ifndef PTD_QUERY_SOURCE_SEARCH_H
#define PTD_QUERY_SOURCE_SEARCH_H

#include "query/nearest.h"
#include "query/question.h"

/* Whether code that ran has such a function inlined. If not, @nearest has heard of those it has. */
enum ptd_status ptd_search_inlined(const struct ptd_question *question, struct ptd_nearest *nearest,
				   bool *is_found, struct ptd_error *err);
/* Fails with PTD_NOT_FOUND, and names what is nearest, unless @file has code at @line; or with 0, any. */
enum ptd_status ptd_check_source(const struct ptd_question *question, const char *file, int line,
				 struct ptd_error *err);

#endif
