/* SPDX-License-Identifier: GPL-2.0 */
/* The words of a line of the calls view, which the summary uses too. */
#ifndef PTD_REPORT_TEXT_CALL_LINE_H
#define PTD_REPORT_TEXT_CALL_LINE_H

#include "decode/stack/fold.h"
#include "report/text/format.h"

#define PTD_MAX_INDENT_LEVELS 40
#define PTD_CALL_START_SIZE (2 * PTD_MAX_INDENT_LEVELS + 32)

static inline char *ptd_put_indent(char *at, unsigned int level)
{
	ptd_put_spaces(at, 2 * PTD_MAX_INDENT_LEVELS);
	return at + 2 * PTD_MIN(level, PTD_MAX_INDENT_LEVELS);
}

/* The indentation, and "[+  21] ". */
static inline char *ptd_put_call_start(char *at, unsigned int level, uint64_t insns)
{
	uint32_t digits;

	at = ptd_put_str(ptd_put_indent(at, level), "[+");
	if (ptd_unlikely(insns >= 10000))
		return ptd_put_str(ptd_put_dec(at, insns), "] ");
	/* A digit is a space with one more bit, which leading zeros do not get. */
	digits = ptd_four_digits(insns);
	digits |= 0x20202020 | 0x10101010u << (__builtin_ctz(digits | 1u << 24) & 24);
	return ptd_put_str(ptd_put(at, &digits, sizeof(digits)), "] ");
}

/* The rest of the line of a call or a jump. A few thousand of them make millions of lines. */
struct ptd_edge_text {
	uint64_t from, to;
	uint8_t kind, len; /* 0 if it cannot be kept */
	bool is_to_module;
	char text[109];
};

/* Needs room for all of `text`. Few are longer than a cache line. */
static inline char *ptd_put_edge(char *at, const struct ptd_edge_text *edge)
{
	memcpy(at, edge->text, 64);
	if (ptd_unlikely(edge->len > 64))
		memcpy(at + 64, edge->text + 64, sizeof(edge->text) - 64);
	return at + edge->len;
}

void ptd_edge_text_make(struct ptd_edge_text *edge, const struct ptd_capture *capture,
			const struct ptd_move *move);

/* Writes the indentation, "[+  21] caller+off -> callee" or its like, and the line's end. */
void ptd_call_line_write(struct ptd_out *out, const struct ptd_question *question,
			 const struct ptd_ring *ring, const struct ptd_call_line *line,
			 unsigned int level);
/* " returned through THUNK to PLACE, not to its caller ...", for a PTD_MOVE_STRAY. */
void ptd_out_stray_return(struct ptd_out *out, const struct ptd_capture *capture,
			  const struct ptd_move *move);

#endif
