/* SPDX-License-Identifier: GPL-2.0 */
/* Fills OUTDIR, and judges whether a result is whole. */
#ifndef PTD_COMMAND_RESULT_H
#define PTD_COMMAND_RESULT_H

#include "command/options.h"
#include "query/question.h"

/*
 * Writes every file but the dump.N, which the capture has, and names them on @out. @question is not
 * yet prepared, and @cpus is NULL for all. Then commits @outdir. @debuginfo, which may be NULL, is
 * for the timeline's filters alone.
 */
enum ptd_status ptd_result_write(const struct ptd_options *options, struct ptd_question *question,
				 struct ptd_debuginfo *debuginfo, const struct ptd_cpuset *cpus,
				 struct ptd_outdir *outdir, struct ptd_out *out,
				 struct ptd_error *err);

/* Whether damage cost anything in @question's rings, as far as they have been decoded. */
bool ptd_result_is_partial(const struct ptd_question *question);
/* Warns of the damage that only decoding shows. */
void ptd_result_warn(const struct ptd_question *question);

#endif
