// SPDX-License-Identifier: GPL-2.0
/* What --check has found, and its two forms: lines of text, and one line of JSON. */
#include "command/program/checklist.h"

#include <errno.h>
#include <jansson.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

static const char *const verdicts[] = { [PTD_YES] = "yes", [PTD_NOTE] = "note", [PTD_NO] = "no" };

void ptd_checklist_add(struct ptd_checklist *checklist, enum ptd_verdict verdict, const char *topic,
		       const char *remedy, const char *fmt, ...)
{
	struct ptd_check_item item = { .verdict = verdict, .topic = topic };
	char text[sizeof(item.text)];
	va_list args;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	ptd_escape(item.text, sizeof(item.text), text, sizeof(text));
	snprintf(item.remedy, sizeof(item.remedy), "%s", remedy ?: "");
	checklist->out_of_memory |= !ptd_vec_push(&checklist->all, item);
	checklist->failed |= verdict == PTD_NO;
}

void ptd_checklist_fini(struct ptd_checklist *checklist)
{
	ptd_vec_fini(&checklist->all);
}

static void write_text(struct ptd_out *out, const struct ptd_checklist *checklist)
{
	ptd_vec_for_each(item, &checklist->all) {
		ptd_out_printf(out, "%-5s %-13s %s\n", verdicts[item->verdict], item->topic,
			       item->text);
		if (*item->remedy)
			ptd_out_printf(out, "%19s remedy: %s\n", "", item->remedy);
	}
	ptd_out_puts(out, checklist->failed ? "\nDo not count on a trace from the next crash.\n" :
					      "\nThe next crash will have a trace.\n");
}

static const char *unless_empty(const char *text)
{
	return *text ? text : NULL;
}

static void write_json(struct ptd_out *out, const struct ptd_checklist *checklist)
{
	static const char *const recorders[] = {
		[PTD_RUNS_SERIES] = "series", [PTD_RUNS_MODULE] = "module", [PTD_RUNS_PERF] = "perf"
	};
	json_t *checks = json_array();
	json_auto_t *whole = json_pack("{sb ss? ss? so}", "ready", !checklist->failed, "recorder",
				       recorders[checklist->recorder], "traced_cpus",
				       unless_empty(checklist->traced_cpus), "checks", checks);
	PTD_AUTO(ptd_free_ptr) char *text = NULL;
	bool is_whole = whole;

	ptd_vec_for_each(item, &checklist->all)
		is_whole = is_whole &&
			   !json_array_append_new(checks,
						  json_pack("{ss ss ss ss?}", "topic", item->topic,
							    "verdict", verdicts[item->verdict],
							    "text", item->text, "remedy",
							    unless_empty(item->remedy)));
	text = is_whole ? json_dumps(whole, 0) : NULL;
	if (text)
		ptd_out_printf(out, "%s\n", text);
	else
		out->error = ENOMEM;
}

void ptd_checklist_write(struct ptd_out *out, const struct ptd_checklist *checklist, bool as_json)
{
	if (checklist->out_of_memory)
		out->error = ENOMEM;
	else
		(as_json ? write_json : write_text)(out, checklist);
}
