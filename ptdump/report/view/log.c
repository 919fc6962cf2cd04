// SPDX-License-Identifier: GPL-2.0
/* The log view: the kernel's log, as crash's own command lays it out. */
#include <stdio.h>

#include "report/json/values.h"
#include "report/view/views.h"

static bool is_in_span(const struct ptd_question *question, const struct ptd_log_line *line)
{
	const struct ptd_query *query = question->query;

	if (query->span == PTD_SPAN_LAST)
		return ptd_vec_last(&question->capture->log)->ns - line->ns <=
		       (uint64_t)query->to_ns;
	/* The times that are typed are those that are shown, which end at microseconds. */
	return !query->span || (line->ns >= (uint64_t)query->from_ns &&
				line->ns - line->ns % 1000 <= (uint64_t)query->to_ns);
}

static int by_order(const void *left, const void *right)
{
	const struct ptd_log_line *a = *(const void *const *)left, *b = *(const void *const *)right;

	return a->order != b->order ? (a->order > b->order) - (a->order < b->order) :
				      (a > b) - (a < b);
}

static void write_line(struct ptd_out *out, const struct ptd_log_line *line)
{
	char stamp[PTD_TIME_SIZE];
	int len = snprintf(stamp, sizeof(stamp), "[%5llu.%06llu] ", line->ns / 1000000000ull,
			   line->ns / 1000 % 1000000ull);

	ptd_out_printf(out, "%*s", line->goes_on && !*line->text ? 0 : len,
		       line->goes_on ? "" : stamp);
	ptd_out_log_text(out, line);
	ptd_out_puts(out, "\n");
}

enum ptd_status ptd_view_log(const struct ptd_question *question, struct ptd_out *out,
			     struct ptd_error *err)
{
	const struct ptd_capture *capture = question->capture;
	PTD_AUTO(ptd_free_ptr)
	const struct ptd_log_line **lines = calloc(capture->log.count + 1, sizeof(void *));
	size_t count = 0;

	if (!lines)
		return ptd_fail_memory(err);
	if (!capture->log.count)
		return ptd_fail(err, PTD_NOT_FOUND, "there is no kernel log: %s",
				capture->is_shared ? "this was saved with --share" :
						     "none could be read from the dump");
	ptd_vec_for_each(line, &capture->log)
		if (is_in_span(question, line))
			lines[count++] = line;
	qsort(lines, count, sizeof(void *), by_order);
	for (size_t i = count - PTD_MIN(count, ptd_entry_count(question->query, count)); i < count;
	     i++) {
		if (question->query->json)
			ptd_json_write_entry(out, "log", ptd_json_log_line(lines[i]));
		else
			write_line(out, lines[i]);
	}
	return PTD_OK;
}
