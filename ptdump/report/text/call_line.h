/* SPDX-License-Identifier: GPL-2.0 */
/* The words of a line of the calls view, which the summary uses too. */
#ifndef PTD_REPORT_TEXT_CALL_LINE_H
#define PTD_REPORT_TEXT_CALL_LINE_H

#include "decode/stack/fold.h"
#include "report/text/format.h"

/* Writes the indentation, "[+  21] caller+off -> callee" or its like, and the line's end. */
void ptd_call_line_write(struct ptd_out *out, const struct ptd_question *question,
			 const struct ptd_ring *ring, const struct ptd_call_line *line,
			 unsigned int level);
/* " returned through THUNK to PLACE, not to its caller ...", for a PTD_MOVE_STRAY. */
void ptd_out_stray_return(struct ptd_out *out, const struct ptd_capture *capture,
			  const struct ptd_move *move);

#endif
