/* SPDX-License-Identifier: GPL-2.0 */
/* How every view writes a value: in hex, after "~" if it is assumed, and as "?" if it is not known. */
#ifndef PTD_REPORT_TEXT_VALUE_WORDS_H
#define PTD_REPORT_TEXT_VALUE_WORDS_H

#include "query/value/arguments.h"
#include "report/text/format.h"

/* Follows a store whose address is more than usually likely to be wrong. */
#define PTD_DOUBTFUL_TEXT " (a doubtful address)"

void ptd_out_value(struct ptd_out *out, const struct ptd_question *question, struct ptd_value value,
		   unsigned int size);
/* "rax=~1f", or "[ffff888004a1c300]=1f". */
void ptd_out_holding(struct ptd_out *out, const struct ptd_question *question,
		     const struct ptd_holding *holding);
/* The same of an access, which may be to a range. */
void ptd_out_access(struct ptd_out *out, const struct ptd_question *question,
		    const struct ptd_access *access);
/* "  what it read -> what it wrote", of the instruction at @pos, or the interrupt there that struck at @ip. */
void ptd_out_effects(struct ptd_out *out, const struct ptd_question *question,
		     const struct ptd_ring *ring, struct ptd_pos pos, uint64_t ip);
/* " (rdi=1, rsi=~2) = 0", with the parameters of ptd_arguments_read(). */
void ptd_out_arguments(struct ptd_out *out, const struct ptd_question *question,
		       const struct ptd_ring *ring, struct ptd_pos pos, uint32_t function,
		       uint64_t call_ip);
/* A sentence on why @trail ends where it does; none if that goes without saying. */
void ptd_out_trail_end(struct ptd_out *out, const struct ptd_trail *trail);
/* What the first step of @trail did with its value: "used as an address", or the like. */
const char *ptd_trail_start_text(const struct ptd_trail *trail);

#endif
