// SPDX-License-Identifier: GPL-2.0
/* How every view writes a time, a position, an address, a task and a gap. */
#include "report/text/format.h"

#include <inttypes.h>
#include <time.h>

#include "decode/flow/locate.h"
#include "report/text/same_code.h"

#define TIME_COLUMNS 15

static char *put_period(char *at, const struct ptd_ring *ring, uint64_t psb)
{
	at = ptd_put_str(ptd_put_str(at, ring->name), ":");
	return ptd_put_str(ptd_put_hex(at, psb), "+");
}

char *ptd_put_pos(char *at, const struct ptd_ring *ring, struct ptd_pos pos)
{
	return ptd_put_dec(put_period(at, ring, pos.psb), pos.key / 2);
}

const char *ptd_pos_text(char text[PTD_POS_SIZE], const struct ptd_ring *ring, struct ptd_pos pos)
{
	*ptd_put_pos(text, ring, pos) = '\0';
	return text;
}

static inline void update_stamp(struct ptd_stamp *stamp, const struct ptd_capture *capture,
				const struct ptd_ring *ring, uint64_t tsc, uint64_t psb)
{
	char time[PTD_TIME_SIZE], *end = stamp->text;
	size_t len;

	if (ptd_likely(stamp->ring == ring && stamp->tsc == tsc && stamp->psb == psb))
		return;
	len = ptd_put_time(time, capture, tsc) - time;
	end = ptd_put(ptd_put_spaces(end, TIME_COLUMNS - PTD_MIN(len, TIME_COLUMNS)), time, len);
	end = ptd_put_spaces(end, 2);
	stamp->time_len = end - stamp->text;
	stamp->len = put_period(end, ring, psb) - stamp->text;
	stamp->ring = ring;
	stamp->tsc = tsc;
	stamp->psb = psb;
}

char *ptd_put_bare_stamp(char *at, struct ptd_stamp *stamp, const struct ptd_capture *capture,
			 const struct ptd_ring *ring, uint64_t tsc, struct ptd_pos pos)
{
	update_stamp(stamp, capture, ring, tsc, pos.psb);
	memcpy(at, stamp->text, sizeof(stamp->text));
	return ptd_put_dec(at + stamp->len, pos.key / 2);
}

char *ptd_put_stamp(char *at, struct ptd_stamp *stamp, const struct ptd_capture *capture,
		    const struct ptd_ring *ring, uint64_t tsc, struct ptd_pos pos)
{
	char *end = ptd_put_bare_stamp(at, stamp, capture, ring, tsc, pos);

	*end++ = ' ';
	return ptd_put_padding(end, at, PTD_STAMP_COLUMNS);
}

char *ptd_put_time_stamp(char *at, struct ptd_stamp *stamp, const struct ptd_capture *capture,
			 const struct ptd_ring *ring, uint64_t tsc, struct ptd_pos pos)
{
	update_stamp(stamp, capture, ring, tsc, pos.psb);
	memcpy(at, stamp->text, PTD_TIME_SIZE);
	memset(at + stamp->time_len, ' ', PTD_STAMP_COLUMNS);
	return at + PTD_STAMP_COLUMNS;
}

void ptd_out_function(struct ptd_out *out, const struct ptd_capture *capture,
		      struct ptd_place place)
{
	char *at = ptd_out_begin(out, ptd_place_size(capture, place.sym));

	if (at)
		ptd_out_end(out, ptd_put_function(at, capture, place));
}

void ptd_out_place(struct ptd_out *out, const struct ptd_capture *capture, struct ptd_place place)
{
	char *at = ptd_out_begin(out, ptd_place_size(capture, place.sym));

	if (at)
		ptd_out_end(out, ptd_put_place(at, capture, place));
}

void ptd_out_full_place(struct ptd_out *out, const struct ptd_capture *capture,
			struct ptd_place place)
{
	char *at = ptd_out_begin(out, ptd_place_size(capture, place.sym));

	if (at)
		ptd_out_end(out,
			    ptd_put_module(ptd_put_place(at, capture, place), capture, place.sym));
}

void ptd_out_blamed_place(struct ptd_out *out, const struct ptd_capture *capture,
			  struct ptd_place place)
{
	ptd_out_full_place(out, capture, place);
	ptd_out_same_code(out, &capture->symbols, place.sym);
}

void ptd_out_task(struct ptd_out *out, const struct ptd_task *task)
{
	if (task && task->pid >= 0)
		ptd_out_printf(out, "%d (%s%s)", task->pid, task->comm,
			       task->is_name_unsure || !*task->comm ? "?" : "");
	else
		ptd_out_puts(out, "unknown");
}

void ptd_out_ring(struct ptd_out *out, const struct ptd_ring *ring)
{
	ptd_out_printf(out, "%s %s", ring->cpu >= 0 ? "CPU" : "Ring", ring->name);
}

void ptd_out_duration(struct ptd_out *out, const struct ptd_capture *capture, uint64_t ticks)
{
	uint64_t us = ptd_ticks_to_ns(capture, ticks) / 1000;

	if (capture->timebase.mult)
		ptd_out_printf(out, "%" PRIu64 ".%06" PRIu64 " s", us / 1000000, us % 1000000);
	else
		ptd_out_printf(out, "%" PRIu64 " TSC ticks", ticks);
}

void ptd_out_gap(struct ptd_out *out, const struct ptd_capture *capture, enum ptd_gap gap,
		 struct ptd_place place, union ptd_gap_detail detail)
{
	ptd_out_puts(out, ptd_gaps[gap].is_note ? "note: " : "gap: ");
	ptd_out_puts(out, ptd_gaps[gap].text);
	if (gap == PTD_GAP_UNLOADED && detail.unloaded)
		ptd_out_printf(out, " (%s)", detail.unloaded);
	if (gap == PTD_GAP_OVERWRITTEN) {
		ptd_out_puts(out, " (");
		ptd_out_duration(out, capture, detail.lasted);
		ptd_out_puts(out, ")");
	}
	if (place.ip && !ptd_gaps[gap].is_note) {
		ptd_out_puts(out, ", at ");
		ptd_out_full_place(out, capture, place);
	}
}

struct ptd_source_frame ptd_source_line_at(const struct ptd_question *question, uint64_t ip)
{
	struct ptd_place place = { ip, 0 };
	struct ptd_code_address address;

	if (!question->query->source_lines || !question->debuginfo || !ip)
		return (struct ptd_source_frame){ 0 };
	place.sym = ptd_symbols_find(&question->capture->symbols, ip);
	address = ptd_code_address_of(question->capture, place);
	return ptd_debuginfo_line(question->debuginfo, &address);
}

void ptd_out_source_line(struct ptd_out *out, const struct ptd_question *question, uint64_t ip)
{
	struct ptd_source_frame found = { 0 };

	if (question->query->source_lines)
		found = ptd_source_line_at(question, ip);
	if (found.file)
		ptd_out_printf(out, "  %s:%ld", found.file->name, found.line);
	ptd_out_puts(out, "\n");
}

void ptd_out_inlined(struct ptd_out *out, const struct ptd_question *question,
		     struct ptd_place place)
{
	struct ptd_source_frames frames;

	ptd_frames_at(question->debuginfo, question->capture, place, false, &frames);
	for (size_t i = frames.count; i > 1; i--)
		ptd_out_printf(out, "%s%s%s", i == frames.count ? " (inlined: " : " > ",
			       frames.items[i - 2].function, i == 2 ? ")" : "");
}

const char *ptd_date_text(char text[PTD_TIME_SIZE], const struct ptd_machine *machine)
{
	const time_t date = (time_t)machine->date;
	struct tm parts;

	return date && gmtime_r(&date, &parts) && strftime(text, PTD_TIME_SIZE, "%FT%TZ", &parts) ?
		       text :
		       NULL;
}

void ptd_out_log_text(struct ptd_out *out, const struct ptd_log_line *line)
{
	static const char escaped_tab[] = "\\x09";
	const char *text = line->with_tabs ?: line->text;

	for (const char *tab; line->with_tabs && (tab = strstr(text, escaped_tab));
	     text = tab + strlen(escaped_tab))
		ptd_out_printf(out, "%.*s\t", (int)(tab - text), text);
	ptd_out_puts(out, text);
}

void ptd_out_ring_times(struct ptd_out *out, const struct ptd_capture *capture,
			const struct ptd_ring *ring)
{
	struct ptd_when times = ptd_ring_times(capture, ring);
	char since[PTD_TIME_SIZE], by[PTD_TIME_SIZE];
	uint64_t overwritten = 0;
	double ms;

	if (!ptd_has_time(capture, times.since)) {
		ptd_out_puts(out, times.since ? "an unknown time: the TSC's rate is not known" :
						"an unknown time: it has no timestamps");
		return;
	}
	ms = ((double)ptd_tsc_to_ns(capture, times.by) -
	      (double)ptd_tsc_to_ns(capture, times.since)) /
	     1e6;
	ptd_out_printf(out, "%s-%s (%.3f %s)", ptd_time_text(since, capture, times.since),
		       ptd_time_text(by, capture, times.by), ms < 1000 ? ms : ms / 1000,
		       ms < 1000 ? "ms" : "s");
	ptd_vec_for_each(hole, &ring->holes)
		overwritten += hole->lasted;
	if (!overwritten)
		return;
	ptd_out_puts(out, ", of which ");
	ptd_out_duration(out, capture, overwritten);
	ptd_out_puts(out, " are overwritten");
}

void ptd_out_heading(struct ptd_out *out, const struct ptd_question *question,
		     const struct ptd_scope *scope)
{
	if (question->scopes.count < 2 || question->query->json)
		return;
	ptd_out_puts(out, scope == question->scopes.items ? "== " : "\n== ");
	ptd_out_ring(out, scope->ring);
	ptd_out_puts(out, " ==\n");
}
