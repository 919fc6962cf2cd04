// SPDX-License-Identifier: GPL-2.0
/* The machine, a ring and how its CPU ended, in JSON. */
#include "report/json/objects.h"

#include "capture/crash_log.h"
#include "decode/flow/locate.h"
#include "report/json/stacks.h"
#include "report/text/final_words.h"
#include "report/text/recording.h"

static json_t *registers_json(const struct ptd_capture *capture, const struct ptd_ring *ring)
{
	PTD_AUTO(ptd_out_fini) struct ptd_out text = { 0 };
	json_t *ranges = json_array();

	for (unsigned int i = 0; i < PTD_ADDR_RANGES; i++) {
		unsigned int type = PTD_CTL_ADDR_CFG(ring->ctl, i);

		if (type == PTD_ADDR_FILTER || type == PTD_ADDR_STOP)
			ptd_json_append(
				&ranges,
				json_pack("{ss so so}", "type",
					  type == PTD_ADDR_STOP ? "tracestop" : "filter", "first",
					  ptd_json_address(capture, ring->ranges[i].first), "last",
					  ptd_json_address(capture, ring->ranges[i].last)));
	}
	ptd_ctl_write(&text, ring->ctl);
	return json_pack("{so so so so so so}", "ctl", ptd_json_hex_if(ring->has_ctl, ring->ctl),
			 "ctl_words", ring->has_ctl ? ptd_json_text(&text) : json_null(), "status",
			 ptd_json_hex_if(ring->has_status, ring->status), "output_base",
			 ptd_json_hex_if(ring->has_output, ring->output_base), "output_mask_ptrs",
			 ptd_json_hex_if(ring->has_output, ring->output_mask_ptrs), "ranges",
			 ranges);
}

static json_t *stray_json(const struct ptd_capture *capture, const struct ptd_final_state *state)
{
	const struct ptd_move *stray = &state->stray;

	if (!state->has_stray)
		return json_null();
	return json_pack(
		"{so ss? so so sI}", "from", ptd_json_place(capture, stray->from), "through",
		stray->via ? ptd_symbol_name(&capture->symbols, stray->via) : NULL, "to",
		ptd_json_place(capture, stray->to), "expected",
		stray->expected.ip ? ptd_json_place(capture, stray->expected) : json_null(),
		"instructions_since", (json_int_t)state->since_stray);
}

json_t *ptd_json_state(const struct ptd_question *question, const struct ptd_final_state *state)
{
	static const char *const activities[] = { [PTD_ACTIVITY_NONE] = "unknown",
						  [PTD_ACTIVITY_KERNEL] = "kernel",
						  [PTD_ACTIVITY_IDLE] = "idle",
						  [PTD_ACTIVITY_AWAY] = "gap" };
	static const char *const endings[] = {
		[PTD_END_OF_TRACE] = "end-of-trace", [PTD_END_FAULT] = "fault",
		[PTD_END_PANIC] = "panic",	     [PTD_END_FREEZE] = "freeze",
		[PTD_END_STOPPED] = "stopped",	     [PTD_END_IN_REPORT] = "in-report",
	};
	const struct ptd_capture *capture = question->capture;
	PTD_AUTO(ptd_out_fini) struct ptd_out ending = { 0 };
	PTD_AUTO(ptd_out_fini) struct ptd_out calls = { 0 };
	bool has_stack = state->activity != PTD_ACTIVITY_NONE && state->away_for != PTD_GAP_USER;

	ptd_write_final_ending(&ending, question, state);
	ptd_write_final_lines(&calls, question, state, "", SIZE_MAX);
	return ptd_json_join(
		json_pack("{ss so ss ss? so so so so}", "ending",
			  endings[state->scope->ending.kind], "text", ptd_json_text(&ending),
			  "activity", activities[state->activity], "gap",
			  state->away_for < PTD_GAP_KINDS ? ptd_gaps[state->away_for].name : NULL,
			  "position", ptd_json_position(state->scope->ring, state->pos), "time",
			  ptd_json_time(capture, state->when.since), "stray_return",
			  stray_json(capture, state), "last_calls", ptd_json_lines(&calls)),
		ptd_json_backtrace(question, &state->trace, has_stack ? UINT64_MAX : 0));
}

static int crashed_cpu(const struct ptd_capture *capture)
{
	return ptd_ends_at_mere_freeze(capture) ? -1 : capture->machine.panic_cpu;
}

json_t *ptd_json_ring(const struct ptd_capture *capture, const struct ptd_ring *ring)
{
	struct ptd_when times = ptd_ring_times(capture, ring);
	PTD_AUTO(ptd_out_fini) struct ptd_out notes = { 0 };
	json_t *head_by;

	ptd_out_head_by(&notes, ring);
	head_by = ptd_json_text(&notes);
	ptd_ring_write_notes(&notes, ring, "");
	return json_pack(
		"{so ss sb sb so so ss sI sI sI sb sb so so so so so so so sI so}", "cpu",
		ptd_json_cpu(ring), "name", ring->name, "crashed",
		ring->cpu >= 0 && ring->cpu == crashed_cpu(capture), "offline", ring->offline,
		"error", ptd_ring_failed(ring) ? ptd_json_finding(&ring->failure) : json_null(),
		"file", ptd_ring_failed(ring) ? json_null() : json_sprintf("dump.%s", ring->name),
		"recorder", ptd_recorder_name(ring->recorder), "ring_size", (json_int_t)ring->size,
		"bytes", (json_int_t)ring->length, "head", (json_int_t)ring->head, "wrapped",
		ring->wrapped, "head_inferred", ring->head_inferred, "ring_found",
		ptd_json_finding(&ring->found_by), "head_found", head_by, "rtit",
		registers_json(capture, ring), "first_time", ptd_json_time(capture, times.since),
		"last_time", ptd_json_time(capture, times.by), "task_at_dump",
		ptd_json_task(&ring->task), "notes", ptd_json_lines(&notes), "kept_bytes",
		(json_int_t)ring->kept, "stalled_since", ptd_json_time(capture, ring->stall_tsc));
}

static json_t *kernel_json(const struct ptd_capture *capture)
{
	const struct ptd_machine *machine = &capture->machine;

	return json_pack("{ss ss? so si sb}", "release", machine->release, "build_id",
			 *machine->build_id ? machine->build_id : NULL, "kaslr_offset",
			 ptd_json_hex(machine->kaslr_offset), "possible_cpus",
			 (int)machine->nr_cpus, "times_are_dmesg", capture->timebase.is_dmesg);
}

static json_t *freeze_json(const struct ptd_question *question)
{
	const struct ptd_capture *capture = question->capture;
	const struct ptd_freeze *freeze = &capture->freeze;
	const struct ptd_frame *call = &question->crash.frame;
	struct ptd_place at = ptd_freeze_place(capture);

	if (!freeze->reason)
		return json_null();
	if (ptd_freeze_hides_caller(capture) && question->crash.kind == PTD_END_PANIC)
		at = (struct ptd_place){ call->back, call->from.sym };
	return json_pack("{ss si so so sb}", "reason", freeze->reason_text, "cpu", freeze->cpu,
			 "time", ptd_json_time(capture, freeze->tsc), "at",
			 ptd_json_place(capture, at), "held", freeze->held);
}

static json_t *first_warn_json(const struct ptd_capture *capture)
{
	const struct ptd_first_warn *warn = &capture->first_warn;

	if (!warn->tsc)
		return json_null();
	return json_pack("{si so so}", "cpu", warn->cpu, "time", ptd_json_time(capture, warn->tsc),
			 "at", ptd_json_address(capture, warn->ip));
}

json_t *ptd_json_machine(const struct ptd_question *question)
{
	const struct ptd_capture *capture = question->capture;
	const struct ptd_log_line *reason = ptd_crash_log_find(capture);
	int cpu = crashed_cpu(capture);
	char date[PTD_TIME_SIZE];

	return json_pack("{so ss? ss? ss? sb so so so}", "kernel", kernel_json(capture), "host",
			 *capture->machine.host ? capture->machine.host : NULL, "date",
			 ptd_date_text(date, &capture->machine), "reason",
			 reason ? reason->text : NULL, "shared", capture->is_shared, "crashed_cpu",
			 cpu < 0 ? json_null() : json_integer(cpu), "freeze", freeze_json(question),
			 "first_warn", first_warn_json(capture));
}

json_t *ptd_json_signature(const struct ptd_capture *capture, const struct ptd_signature *signature)
{
	PTD_AUTO(ptd_out_fini) struct ptd_out text = { 0 };

	if (!signature || !signature->kind)
		return json_null();
	ptd_write_signature(&text, capture, signature);
	return ptd_json_text(&text);
}
