/* SPDX-License-Identifier: GPL-2.0 */
/* How every view writes a time, a position, an address, a task and a gap. */
#ifndef PTD_REPORT_TEXT_FORMAT_H
#define PTD_REPORT_TEXT_FORMAT_H

#include "base/limits.h"
#include "query/question.h"
#include "report/text/findings.h"

#define PTD_POS_SIZE 80
#define PTD_STAMP_COLUMNS 34
#define PTD_SOURCE_TEXT_SIZE 1024
#define PTD_SHORT_NAME 48

/* Room for one symbol's name and module, with an offset. */
static inline size_t ptd_place_size(const struct ptd_capture *capture, uint32_t sym)
{
	const struct ptd_symbol *symbol = &capture->symbols.table.items[sym];

	return symbol->name_len + symbol->module_len + PTD_SHORT_NAME;
}

/* "name", or the address in 16 digits if it has none. */
static inline char *ptd_put_function(char *at, const struct ptd_capture *capture,
				     struct ptd_place place)
{
	const struct ptd_symbol *symbol = &capture->symbols.table.items[place.sym];
	const char *name = capture->symbols.names.items + symbol->name;

	if (!place.sym)
		return ptd_put_hex_width(at, place.ip, 16);
	/* A copy of fixed size is inlined, and has no branch on the length to mispredict. */
	if (ptd_likely(symbol->name_len <= PTD_SHORT_NAME &&
		       symbol->name + PTD_SHORT_NAME <= capture->symbols.names.count))
		memcpy(at, name, PTD_SHORT_NAME);
	else
		memcpy(at, name, symbol->name_len);
	return at + symbol->name_len;
}

/* Likewise, with "+offset" in decimal unless that is 0. */
static inline char *ptd_put_place(char *at, const struct ptd_capture *capture,
				  struct ptd_place place)
{
	uint64_t offset = place.ip - capture->symbols.table.items[place.sym].addr;

	at = ptd_put_function(at, capture, place);
	if (!place.sym || !offset)
		return at;
	*at++ = '+';
	return ptd_put_dec(at, offset);
}

/* " [module]", or nothing. */
static inline char *ptd_put_module(char *at, const struct ptd_capture *capture, uint32_t sym)
{
	size_t len = capture->symbols.table.items[sym].module_len;

	if (!len)
		return at;
	at = ptd_put(ptd_put_str(at, " ["), ptd_symbol_module(&capture->symbols, sym), len);
	*at++ = ']';
	return at;
}

static inline const char *ptd_branch_name(enum ptd_step_kind kind)
{
	static const char *const names[] = {
		[PTD_STEP_JUMP] = "jmp",	  [PTD_STEP_CONDITIONAL] = "jcc",
		[PTD_STEP_CALL] = "call",	  [PTD_STEP_RETURN] = "ret",
		[PTD_STEP_JUMP_INDIRECT] = "jmp", [PTD_STEP_CALL_INDIRECT] = "call",
		[PTD_STEP_IRET] = "iret",	  [PTD_STEP_FAR] = "far",
		[PTD_STEP_VM_ENTRY] = "vmentry",  [PTD_STEP_INTERRUPT] = "interrupt",
		[PTD_STEP_ABORT] = "abort",
	};

	return names[kind];
}

/* Pads what was put since @start to @width columns. */
static inline char *ptd_put_padding(char *at, const char *start, size_t width)
{
	return ptd_put_spaces(at, width - PTD_MIN(width, (size_t)(at - start)));
}

char *ptd_put_pos(char *at, const struct ptd_ring *ring, struct ptd_pos pos);
const char *ptd_pos_text(char text[PTD_POS_SIZE], const struct ptd_ring *ring, struct ptd_pos pos);

/* The time and position columns that open a line. Zero it at first. */
struct ptd_stamp {
	char text[PTD_TIME_SIZE + PTD_POS_SIZE];
	size_t time_len, len; /* up to the position, and up to its count */
	const struct ptd_ring *ring;
	uint64_t tsc, psb;
};

char *ptd_put_stamp(char *at, struct ptd_stamp *stamp, const struct ptd_capture *capture,
		    const struct ptd_ring *ring, uint64_t tsc, struct ptd_pos pos);

/* The same, with no padding after it. */
char *ptd_put_bare_stamp(char *at, struct ptd_stamp *stamp, const struct ptd_capture *capture,
			 const struct ptd_ring *ring, uint64_t tsc, struct ptd_pos pos);

/* The same, with the position left blank. */
char *ptd_put_time_stamp(char *at, struct ptd_stamp *stamp, const struct ptd_capture *capture,
			 const struct ptd_ring *ring, uint64_t tsc, struct ptd_pos pos);

void ptd_out_function(struct ptd_out *out, const struct ptd_capture *capture,
		      struct ptd_place place);
void ptd_out_place(struct ptd_out *out, const struct ptd_capture *capture, struct ptd_place place);
/* The place, and its module. */
void ptd_out_full_place(struct ptd_out *out, const struct ptd_capture *capture,
			struct ptd_place place);
/* The same, with the other functions that it may be in. */
void ptd_out_blamed_place(struct ptd_out *out, const struct ptd_capture *capture,
			  struct ptd_place place);
/* "101 (sh)" or "unknown". A name that is unsure, or unknown, ends in "?". */
void ptd_out_task(struct ptd_out *out, const struct ptd_task *task);
/* "CPU 3", or what a ring that has none is called. */
void ptd_out_ring(struct ptd_out *out, const struct ptd_ring *ring);
/* "gap: cause", with the address at which it begins, if that says anything. */
void ptd_out_gap(struct ptd_out *out, const struct ptd_capture *capture, enum ptd_gap gap,
		 struct ptd_place place, union ptd_gap_detail detail);
/* "2.301245 s" */
void ptd_out_duration(struct ptd_out *out, const struct ptd_capture *capture, uint64_t ticks);
/* With -l, the line of @ip. Otherwise it has no file. */
struct ptd_source_frame ptd_source_line_at(const struct ptd_question *question, uint64_t ip);
/* " (inlined: outer > inner)", if debuginfo is at hand and there are any. */
void ptd_out_inlined(struct ptd_out *out, const struct ptd_question *question,
		     struct ptd_place place);
/* "2026-03-04T05:06:07Z", or NULL if it is not known. */
const char *ptd_date_text(char text[PTD_TIME_SIZE], const struct ptd_machine *machine);
/* With its tabs. */
void ptd_out_log_text(struct ptd_out *out, const struct ptd_log_line *line);
/* With -l, "  file:line" if @ip has one. Then ends the line. */
void ptd_out_source_line(struct ptd_out *out, const struct ptd_question *question, uint64_t ip);
/* What @ring covers, as "14.9-15.1 (200 ms)" less what is overwritten in between; or why not. */
void ptd_out_ring_times(struct ptd_out *out, const struct ptd_capture *capture,
			const struct ptd_ring *ring);
/* Heads a ring's part of a view, if the view has several. */
void ptd_out_heading(struct ptd_out *out, const struct ptd_question *question,
		     const struct ptd_scope *scope);

#endif
