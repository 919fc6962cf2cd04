// SPDX-License-Identifier: GPL-2.0
/* Writes events in the Trace Event format, as a stream: there may be gigabytes of them. */
#include "report/export/timeline_json.h"

#define NS_PER_US 1000
#define EVENT_HEAD_SIZE 128

static void put_string(struct ptd_out *out, const char *text)
{
	char *at = ptd_out_begin(out, strlen(text) * strlen("\\u0000") + 2);

	if (!at)
		return;
	*at++ = '"';
	for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
		if (*c < ' ' || *c > '~' || *c == '"' || *c == '\\')
			at = ptd_put_hex_width(ptd_put_str(at, "\\u"), *c, 4);
		else
			*at++ = (char)*c;
	}
	*at++ = '"';
	ptd_out_end(out, at);
}

void ptd_events_start(struct ptd_out *out, const char *title)
{
	ptd_out_puts(out, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
			  "{\"ph\":\"M\",\"pid\":1,\"name\":\"process_name\",\"args\":{\"name\":");
	put_string(out, title);
	ptd_out_puts(out, "}}");
}

void ptd_events_finish(struct ptd_out *out)
{
	ptd_out_puts(out, "\n]}\n");
}

void ptd_lane_name(struct ptd_timeline_lane lane, const char *name)
{
	ptd_out_printf(
		lane.out,
		",\n{\"ph\":\"M\",\"pid\":1,\"tid\":%u,\"name\":\"thread_name\",\"args\":{\"name\":",
		lane.id);
	put_string(lane.out, name);
	ptd_out_puts(lane.out, "}}");
}

void ptd_event_open(struct ptd_timeline_lane lane, enum ptd_phase phase, uint64_t ns,
		    const char *category, const char *name)
{
	char *at = ptd_out_begin(lane.out, EVENT_HEAD_SIZE);

	if (!at)
		return;
	at = ptd_put_str(at, ",\n{\"ph\":\"");
	*at++ = (char)phase;
	at = ptd_put_dec(ptd_put_str(at, "\",\"pid\":1,\"tid\":"), lane.id);
	at = ptd_put_dec(ptd_put_str(at, ",\"ts\":"), ns / NS_PER_US);
	at = ptd_put_dec_width(ptd_put_str(at, "."), ns % NS_PER_US, 3);
	ptd_out_end(lane.out, phase == PTD_PHASE_INSTANT ? ptd_put_str(at, ",\"s\":\"t\"") : at);
	if (name) {
		ptd_out_puts(lane.out, ",\"cat\":");
		put_string(lane.out, category);
		ptd_out_puts(lane.out, ",\"name\":");
		put_string(lane.out, name);
	}
	ptd_out_puts(lane.out, ",\"args\":{");
}

void ptd_event_arg(struct ptd_timeline_lane lane, bool *is_first, const char *key,
		   const char *value)
{
	if (!*is_first)
		ptd_out_puts(lane.out, ",");
	*is_first = false;
	put_string(lane.out, key);
	ptd_out_puts(lane.out, ":");
	put_string(lane.out, value);
}

void ptd_event_close(struct ptd_timeline_lane lane)
{
	ptd_out_puts(lane.out, "}}");
}
