// SPDX-License-Identifier: GPL-2.0
/* The summary with -J: the crash, then each ring, then the stalls. */
#include "capture/crash_log.h"
#include "report/json/data.h"
#include "report/json/objects.h"
#include "report/json/stacks.h"
#include "report/summary/parts.h"
#include "report/text/recording.h"

static json_t *log_json(const struct ptd_capture *capture)
{
	const struct ptd_log_line *first = ptd_crash_log_find(capture), *lines[PTD_MAX_KEY_LINES];
	size_t count = first ? ptd_crash_log_key_lines(capture, first, lines) : 0;
	json_t *list = json_array();

	for (size_t i = 0; i < count; i++)
		ptd_json_append(&list, ptd_json_log_line(lines[i]));
	return list;
}

static json_t *commands_json(const struct ptd_question *question, const struct ptd_summary *summary)
{
	PTD_AUTO(ptd_out_fini) struct ptd_out text = { 0 };
	json_t *commands = json_array();
	json_auto_t *lines = NULL;

	ptd_write_next_steps(&text, question, summary, "");
	lines = ptd_json_lines(&text);
	for (size_t i = 1; i < json_array_size(lines); i += 2)
		ptd_json_append(&commands, json_incref(json_array_get(lines, i)));
	return commands;
}

static json_t *visit_json(const struct ptd_capture *capture, const struct ptd_final_state *state)
{
	const struct ptd_visit *visit = &state->visit;
	json_t *called;

	if (!visit->is_seen)
		return json_null();
	called = json_array();
	for (size_t i = 0; i < visit->called_count; i++)
		ptd_json_append(&called,
				json_string(ptd_symbol_name(&capture->symbols, visit->called[i])));
	return json_pack("{so so so}", "time", ptd_json_time(capture, visit->last.when.since),
			 "position", ptd_json_position(state->scope->ring, visit->last.pos),
			 "called", called);
}

static json_t *cpu_json(const struct ptd_question *question, const struct ptd_summary *summary,
			const struct ptd_final_state *state)
{
	const struct ptd_capture *capture = question->capture;
	const struct ptd_ring *ring = state->scope->ring;
	struct ptd_place caller;
	bool spins = ptd_find_lock_caller(question, summary, state, &caller);
	PTD_AUTO(ptd_out_fini) struct ptd_out notes = { 0 };

	ptd_write_caveats(&notes, state, "");
	return ptd_json_join(
		ptd_json_join(json_pack("{so ss sb}", "cpu", ptd_json_cpu(ring), "ring", ring->name,
					"crashed",
					state->crashed && !ptd_ends_at_mere_freeze(capture)),
			      ptd_json_state(question, state)),
		json_pack("{so sb so so so}", "stayed_in",
			  state->dwelling.entry ?
				  ptd_json_place(
					  capture,
					  state->trace.entries.items[state->dwelling.entry].at) :
				  json_null(),
			  "spins", spins, "lock_caller",
			  caller.ip ? ptd_json_place(capture, caller) : json_null(),
			  "in_crashed_code", visit_json(capture, state), "notes",
			  ptd_json_lines(&notes)));
}

static json_t *moment_json(const struct ptd_moment *moment)
{
	return moment ? ptd_json_state(&moment->question, moment->own) : json_null();
}

static json_t *stall_json(const struct ptd_capture *capture, const struct ptd_stall *stall)
{
	const struct ptd_ring *ring = stall->at_end->scope->ring;

	return json_pack("{so so so so}", "cpu", ptd_json_cpu(ring), "time",
			 ptd_json_time(capture, ring->stall_tsc), "loop",
			 stall->entry ? ptd_json_place(capture, stall->spin.loop) : json_null(),
			 "entry", moment_json(stall->entry));
}

static json_t *bad_value_json(const struct ptd_question *question, const struct ptd_bad_value *bad)
{
	json_t *steps = json_array();

	ptd_vec_for_each(step, &bad->trail.steps)
		ptd_json_append(&steps,
				ptd_json_join(ptd_json_trail_step(question, step),
					      ptd_is_memory(&step->wrote) ?
						      ptd_json_backtrace(question, &bad->trace,
									 UINT64_MAX) :
						      json_object()));
	return ptd_json_join(ptd_json_trail(question, &bad->trail),
			     json_pack("{so}", "steps", steps));
}

void ptd_write_summary_json(struct ptd_out *out, const struct ptd_question *question,
			    const struct ptd_summary *summary)
{
	const struct ptd_capture *capture = question->capture;

	ptd_json_write_entry(
		out, "crash",
		ptd_json_join(ptd_json_machine(question),
			      json_pack("{so so so so}", "bad_value",
					summary->bad_value.trail.end ?
						bad_value_json(question, &summary->bad_value) :
						json_null(),
					"signature",
					ptd_json_signature(capture, &summary->signature), "log",
					log_json(capture), "next",
					commands_json(question, summary))));
	for (int crashed = 1; crashed >= 0; crashed--)
		ptd_vec_for_each(state, &summary->states.all)
			if (state->crashed == crashed)
				ptd_json_write_entry(out, "cpu",
						     cpu_json(question, summary, state));
	ptd_vec_for_each(stall, &summary->lead_ups.stalls)
		ptd_json_write_entry(out, "stall", stall_json(capture, stall));
	if (summary->lead_ups.has_warn)
		ptd_json_write_entry(out, "first-warn",
				     json_pack("{si so}", "cpu", capture->first_warn.cpu, "entry",
					       moment_json(summary->lead_ups.warn)));
}
