/* SPDX-License-Identifier: GPL-2.0 */
/* Parses the values that options take. Each failure is PTD_USAGE, and says what was expected. */
#ifndef PTD_COMMAND_VALUES_H
#define PTD_COMMAND_VALUES_H

#include "command/options.h"

/* Whether @text is @word, in any case. */
bool ptd_is_word(const char *text, const char *word);
/* A decimal number from @min to @max. */
enum ptd_status ptd_parse_number(const char *text, uint64_t min, uint64_t max, uint64_t *value,
				 struct ptd_error *err);
enum ptd_status ptd_parse_cpus(struct ptd_options *options, const char *text,
			       struct ptd_error *err);
enum ptd_status ptd_parse_position(struct ptd_options *options, const char *text,
				   struct ptd_error *err);
enum ptd_status ptd_parse_task(struct ptd_options *options, const char *text,
			       struct ptd_error *err);
enum ptd_status ptd_parse_depth(struct ptd_options *options, const char *text,
				struct ptd_error *err);
enum ptd_status ptd_parse_what(struct ptd_options *options, const char *text,
			       struct ptd_error *err);
enum ptd_status ptd_parse_span(struct ptd_options *options, const char *text,
			       struct ptd_error *err);

#endif
