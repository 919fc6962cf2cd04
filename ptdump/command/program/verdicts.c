// SPDX-License-Identifier: GPL-2.0
/* What --check has found, and its two forms: lines of text, and one line of JSON. */
#include "command/program/verdicts.h"

#include <errno.h>
#include <jansson.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

static const char *const verdicts[] = { [PTD_YES] = "yes", [PTD_NOTE] = "note", [PTD_NO] = "no" };

void ptd_findings_add(struct ptd_findings *findings, enum ptd_verdict verdict, const char *topic,
		      const char *remedy, const char *fmt, ...)
{
	struct ptd_finding finding = { .verdict = verdict, .topic = topic };
	char text[sizeof(finding.text)];
	va_list args;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	ptd_escape(finding.text, sizeof(finding.text), text, sizeof(text));
	snprintf(finding.remedy, sizeof(finding.remedy), "%s", remedy ?: "");
	findings->out_of_memory |= !ptd_vec_push(&findings->all, finding);
	findings->failed |= verdict == PTD_NO;
}

void ptd_findings_fini(struct ptd_findings *findings)
{
	ptd_vec_fini(&findings->all);
}

static void write_text(struct ptd_out *out, const struct ptd_findings *findings)
{
	ptd_vec_for_each(finding, &findings->all) {
		ptd_out_printf(out, "%-5s %-13s %s\n", verdicts[finding->verdict], finding->topic,
			       finding->text);
		if (*finding->remedy)
			ptd_out_printf(out, "%19s remedy: %s\n", "", finding->remedy);
	}
	ptd_out_puts(out, findings->failed ? "\nDo not count on a trace from the next crash.\n" :
					     "\nThe next crash will have a trace.\n");
}

static const char *unless_empty(const char *text)
{
	return *text ? text : NULL;
}

static void write_json(struct ptd_out *out, const struct ptd_findings *findings)
{
	static const char *const recorders[] = {
		[PTD_RUNS_SERIES] = "series", [PTD_RUNS_MODULE] = "module", [PTD_RUNS_PERF] = "perf"
	};
	json_t *checks = json_array();
	json_auto_t *whole = json_pack("{sb ss? ss? so}", "ready", !findings->failed, "recorder",
				       recorders[findings->recorder], "traced_cpus",
				       unless_empty(findings->traced_cpus), "checks", checks);
	PTD_AUTO(ptd_free_ptr) char *text = NULL;
	bool is_whole = whole;

	ptd_vec_for_each(finding, &findings->all)
		is_whole = is_whole &&
			   !json_array_append_new(checks, json_pack("{ss ss ss ss?}", "topic",
								    finding->topic, "verdict",
								    verdicts[finding->verdict],
								    "text", finding->text, "remedy",
								    unless_empty(finding->remedy)));
	text = is_whole ? json_dumps(whole, 0) : NULL;
	if (text)
		ptd_out_printf(out, "%s\n", text);
	else
		out->error = ENOMEM;
}

void ptd_findings_write(struct ptd_out *out, const struct ptd_findings *findings, bool as_json)
{
	if (findings->out_of_memory)
		out->error = ENOMEM;
	else
		(as_json ? write_json : write_text)(out, findings);
}
