// SPDX-License-Identifier: GPL-2.0
/* The forms that values have in manifest.json and with -J. */
#include "report/json/values.h"

#include <errno.h>
#include <inttypes.h>

#define NS_PER_SECOND 1000000000

json_t *ptd_json_hex(uint64_t value)
{
	return json_sprintf("0x%" PRIx64, value);
}

json_t *ptd_json_hex_if(bool is_known, uint64_t value)
{
	return is_known ? ptd_json_hex(value) : json_null();
}

json_t *ptd_json_time(const struct ptd_capture *capture, uint64_t tsc)
{
	char text[PTD_TIME_SIZE];

	return ptd_has_time(capture, tsc) ? json_string(ptd_time_text(text, capture, tsc)) :
					    json_null();
}

json_t *ptd_json_task(const struct ptd_task *task)
{
	if (!task || task->pid < 0)
		return json_null();
	return json_pack("{si ss? so*}", "pid", task->pid, "comm", *task->comm ? task->comm : NULL,
			 "comm_is_unsure", task->is_name_unsure ? json_true() : NULL);
}

json_t *ptd_json_place(const struct ptd_capture *capture, struct ptd_place place)
{
	const struct ptd_symbols *symbols = &capture->symbols;
	const char *module = ptd_symbol_module(symbols, place.sym);

	if (!place.sym)
		return json_pack("{so sn sn sn}", "address", ptd_json_hex(place.ip), "symbol",
				 "offset", "module");
	return json_pack("{so ss sI ss?}", "address", ptd_json_hex(place.ip), "symbol",
			 ptd_symbol_name(symbols, place.sym), "offset",
			 (json_int_t)(place.ip - symbols->table.items[place.sym].addr), "module",
			 *module ? module : NULL);
}

json_t *ptd_json_address(const struct ptd_capture *capture, uint64_t ip)
{
	return ptd_json_place(capture,
			      (struct ptd_place){ ip, ptd_symbols_find(&capture->symbols, ip) });
}

json_t *ptd_json_text(struct ptd_out *text)
{
	json_t *string = text->error ? NULL :
				       json_stringn(text->text.items ?: "", text->text.count);

	text->text.count = 0;
	return string;
}

void ptd_json_append(json_t **array, json_t *item)
{
	if (json_array_append_new(*array, item)) {
		json_decref(*array);
		*array = NULL;
	}
}

json_t *ptd_json_lines(struct ptd_out *text)
{
	json_t *lines = text->error ? NULL : json_array();

	for (size_t start = 0, i = 0; i < text->text.count; i++) {
		if (text->text.items[i] == '\n') {
			ptd_json_append(&lines, json_stringn(text->text.items + start, i - start));
			start = i + 1;
		}
	}
	text->text.count = 0;
	return lines;
}

json_t *ptd_json_finding(const struct ptd_finding *finding)
{
	PTD_AUTO(ptd_out_fini) struct ptd_out text = { 0 };

	ptd_out_finding(&text, finding);
	return ptd_json_text(&text);
}

json_t *ptd_json_gaps(uint32_t gaps)
{
	json_t *names = json_array();

	for (size_t gap = 0; gap < PTD_GAP_KINDS; gap++)
		if (gaps >> gap & 1)
			ptd_json_append(&names, json_string(ptd_gaps[gap].name));
	return names;
}

json_t *ptd_json_position(const struct ptd_ring *ring, struct ptd_pos pos)
{
	char text[PTD_POS_SIZE];

	return json_string(ptd_pos_text(text, ring, pos));
}

json_t *ptd_json_cpu(const struct ptd_ring *ring)
{
	return ring->cpu < 0 ? json_null() : json_integer(ring->cpu);
}

json_t *ptd_json_log_line(const struct ptd_log_line *line)
{
	PTD_AUTO(ptd_out_fini) struct ptd_out text = { 0 };

	ptd_out_log_text(&text, line);
	return json_pack("{so so}", "time",
			 json_sprintf("%" PRIu64 ".%09" PRIu64, line->ns / NS_PER_SECOND,
				      line->ns % NS_PER_SECOND),
			 "text", ptd_json_text(&text));
}

json_t *ptd_json_join(json_t *object, json_t *more)
{
	if (json_object_update(object, more)) {
		json_decref(object);
		object = NULL;
	}
	json_decref(more);
	return object;
}

json_t *ptd_json_source_line(const struct ptd_question *question, uint64_t ip)
{
	struct ptd_source_frame found = ptd_source_line_at(question, ip);

	if (!question->query->source_lines)
		return json_object();
	return json_pack("{ss? so}", "file", found.file ? found.file->name : NULL, "line",
			 found.file ? json_integer(found.line) : json_null());
}

static int take_text(const char *text, size_t len, void *out)
{
	ptd_out_write(out, text, len);
	return 0;
}

void ptd_json_write(struct ptd_out *out, json_t *value, size_t flags)
{
	if (!value ||
	    json_dump_callback(value, take_text, out, flags | JSON_COMPACT | JSON_ENCODE_ANY))
		out->error = out->error ?: ENOMEM;
	json_decref(value);
}

void ptd_json_write_entry(struct ptd_out *out, const char *kind, json_t *rest)
{
	ptd_json_write(out, ptd_json_join(json_pack("{ss}", "kind", kind), rest), 0);
	ptd_out_puts(out, "\n");
}
