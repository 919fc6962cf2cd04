// SPDX-License-Identifier: GPL-2.0
/*
 * manifest.json. docs/manifest.md lists its keys. Addresses and registers are hex strings, since
 * many JSON readers would round a 64-bit number.
 */
#include "report/export/manifest.h"

#include <inttypes.h>
#include <jansson.h>

#include "decode/flow/locate.h"
#include "report/text/final_words.h"
#include "report/text/recording.h"

static json_t *hex(uint64_t value)
{
	return json_sprintf("0x%" PRIx64, value);
}

static json_t *hex_if(bool is_known, uint64_t value)
{
	return is_known ? hex(value) : json_null();
}

static json_t *time_json(const struct ptd_capture *capture, uint64_t tsc)
{
	char text[PTD_TIME_SIZE];

	return ptd_has_time(capture, tsc) ? json_string(ptd_time_text(text, capture, tsc)) :
					    json_null();
}

static json_t *task_json(const struct ptd_task *task)
{
	return task->pid < 0 ? json_null() :
			       json_pack("{si ss}", "pid", task->pid, "comm", task->comm);
}

static json_t *place_json(const struct ptd_capture *capture, struct ptd_place place)
{
	const struct ptd_symbols *symbols = &capture->symbols;
	const char *module = ptd_symbol_module(symbols, place.sym);

	if (!place.sym)
		return json_pack("{so sn sn sn}", "address", hex(place.ip), "symbol", "offset",
				 "module");
	return json_pack("{so ss sI ss?}", "address", hex(place.ip), "symbol",
			 ptd_symbol_name(symbols, place.sym), "offset",
			 (json_int_t)(place.ip - symbols->table.items[place.sym].addr), "module",
			 *module ? module : NULL);
}

static json_t *address_json(const struct ptd_capture *capture, uint64_t ip)
{
	return place_json(capture,
			  (struct ptd_place){ ip, ptd_symbols_find(&capture->symbols, ip) });
}

/* Each of these two empties @text. */
static json_t *text_json(struct ptd_out *text)
{
	json_t *string = text->error ? NULL :
				       json_stringn(text->text.items ?: "", text->text.count);

	text->text.count = 0;
	return string;
}

/* Adds @item to @array; or frees both, so that a lack of memory reaches the top as NULL. */
static void append(json_t **array, json_t *item)
{
	if (json_array_append_new(*array, item)) {
		json_decref(*array);
		*array = NULL;
	}
}

static json_t *lines_json(struct ptd_out *text)
{
	json_t *lines = text->error ? NULL : json_array();

	for (size_t start = 0, i = 0; i < text->text.count; i++) {
		if (text->text.items[i] == '\n') {
			append(&lines, json_stringn(text->text.items + start, i - start));
			start = i + 1;
		}
	}
	text->text.count = 0;
	return lines;
}

static json_t *finding_json(const struct ptd_finding *finding)
{
	PTD_AUTO(ptd_out_fini) struct ptd_out text = { 0 };

	ptd_out_finding(&text, finding);
	return text_json(&text);
}

static json_t *registers_json(const struct ptd_capture *capture, const struct ptd_ring *ring)
{
	PTD_AUTO(ptd_out_fini) struct ptd_out text = { 0 };
	json_t *ranges = json_array();

	for (unsigned int i = 0; i < PTD_ADDR_RANGES; i++) {
		unsigned int type = PTD_CTL_ADDR_CFG(ring->ctl, i);

		if (type == PTD_ADDR_FILTER || type == PTD_ADDR_STOP)
			append(&ranges,
			       json_pack("{ss so so}", "type",
					 type == PTD_ADDR_STOP ? "tracestop" : "filter", "first",
					 address_json(capture, ring->ranges[i].first), "last",
					 address_json(capture, ring->ranges[i].last)));
	}
	ptd_ctl_write(&text, ring->ctl);
	return json_pack("{so so so so so so}", "ctl", hex_if(ring->has_ctl, ring->ctl),
			 "ctl_words", ring->has_ctl ? text_json(&text) : json_null(), "status",
			 hex_if(ring->has_status, ring->status), "output_base",
			 hex_if(ring->has_output, ring->output_base), "output_mask_ptrs",
			 hex_if(ring->has_output, ring->output_mask_ptrs), "ranges", ranges);
}

static json_t *frame_json(const struct ptd_capture *capture, const struct ptd_stack_entry *entry)
{
	json_t *frame = place_json(capture, entry->at);

	if (!json_object_set_new(frame, "inferred", json_boolean(entry->is_inferred)))
		return frame;
	json_decref(frame);
	return NULL;
}

static json_t *stack_json(const struct ptd_capture *capture, const struct ptd_final_state *state)
{
	json_t *stack = json_array();

	if (state->activity != PTD_ACTIVITY_NONE && state->away_for != PTD_GAP_USER)
		ptd_vec_for_each(entry, &state->trace.entries)
			append(&stack, frame_json(capture, entry));
	return stack;
}

static json_t *stray_json(const struct ptd_capture *capture, const struct ptd_final_state *state)
{
	const struct ptd_move *stray = &state->stray;

	if (!state->has_stray)
		return json_null();
	return json_pack("{so ss? so so sI}", "from", place_json(capture, stray->from), "through",
			 stray->via ? ptd_symbol_name(&capture->symbols, stray->via) : NULL, "to",
			 place_json(capture, stray->to), "expected",
			 stray->expected.ip ? place_json(capture, stray->expected) : json_null(),
			 "instructions_since", (json_int_t)state->since_stray);
}

static json_t *state_json(const struct ptd_question *question, const struct ptd_final_state *state)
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
	char pos[PTD_POS_SIZE];

	ptd_write_final_ending(&ending, question, state);
	ptd_write_final_lines(&calls, question, state, "");
	return json_pack("{ss so ss ss? so ss so so sb so so}", "ending",
			 endings[state->scope->ending.kind], "text", text_json(&ending), "activity",
			 activities[state->activity], "gap",
			 state->away_for < PTD_GAP_KINDS ? ptd_gaps[state->away_for].name : NULL,
			 "task", task_json(&state->trace.task), "position",
			 ptd_pos_text(pos, state->scope->ring, state->pos), "time",
			 time_json(capture, state->when.since), "stack", stack_json(capture, state),
			 "stack_is_whole", ptd_origin_is_root(state->trace.origin), "stray_return",
			 stray_json(capture, state), "last_calls", lines_json(&calls));
}

static json_t *gaps_json(uint32_t gaps)
{
	json_t *names = json_array();

	for (size_t gap = 0; gap < PTD_GAP_KINDS; gap++)
		if (gaps >> gap & 1)
			append(&names, json_string(ptd_gaps[gap].name));
	return names;
}

static int crashed_cpu(const struct ptd_capture *capture)
{
	return ptd_ends_at_mere_freeze(capture) ? -1 : capture->machine.panic_cpu;
}

static json_t *ring_json(const struct ptd_question *question, const struct ptd_ring *ring,
			 const struct ptd_final_state *state)
{
	const struct ptd_capture *capture = question->capture;
	struct ptd_when times = ptd_ring_times(capture, ring);
	PTD_AUTO(ptd_out_fini) struct ptd_out notes = { 0 };
	json_t *head_by;

	ptd_out_head_by(&notes, ring);
	head_by = text_json(&notes);
	ptd_ring_write_notes(&notes, ring, "");
	return json_pack(
		"{so ss sb sb so so ss sI sI sI sb sb so so so so so so so so so sI so}", "cpu",
		ring->cpu < 0 ? json_null() : json_integer(ring->cpu), "name", ring->name,
		"crashed", ring->cpu >= 0 && ring->cpu == crashed_cpu(capture), "offline",
		ring->offline, "error",
		ptd_ring_failed(ring) ? finding_json(&ring->failure) : json_null(), "file",
		ptd_ring_failed(ring) ? json_null() : json_sprintf("dump.%s", ring->name),
		"recorder", ptd_recorder_name(ring->recorder), "ring_size", (json_int_t)ring->size,
		"bytes", (json_int_t)ring->length, "head", (json_int_t)ring->head, "wrapped",
		ring->wrapped, "head_inferred", ring->head_inferred, "ring_found",
		finding_json(&ring->found_by), "head_found", head_by, "rtit",
		registers_json(capture, ring), "first_time", time_json(capture, times.since),
		"last_time", time_json(capture, times.by), "task_at_dump", task_json(&ring->task),
		"notes", lines_json(&notes), "gaps",
		state ? gaps_json(question->engine->gaps[ptd_ring_number(capture, ring)]) :
			json_null(),
		"summary", state ? state_json(question, state) : json_null(), "kept_bytes",
		(json_int_t)ring->kept, "stalled_since", time_json(capture, ring->stall_tsc));
}

static json_t *kernel_json(const struct ptd_capture *capture)
{
	const struct ptd_machine *machine = &capture->machine;

	return json_pack("{ss ss? so si sb}", "release", machine->release, "build_id",
			 *machine->build_id ? machine->build_id : NULL, "kaslr_offset",
			 hex(machine->kaslr_offset), "possible_cpus", (int)machine->nr_cpus,
			 "times_are_dmesg", capture->timebase.is_dmesg);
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
			 "time", time_json(capture, freeze->tsc), "at", place_json(capture, at),
			 "held", freeze->held);
}

static json_t *first_warn_json(const struct ptd_capture *capture)
{
	const struct ptd_first_warn *warn = &capture->first_warn;

	if (!warn->tsc)
		return json_null();
	return json_pack("{si so so}", "cpu", warn->cpu, "time", time_json(capture, warn->tsc),
			 "at", address_json(capture, warn->ip));
}

json_t *ptd_manifest_make(const struct ptd_question *question,
			  const struct ptd_final_states *states, bool is_partial)
{
	int crash_cpu = crashed_cpu(question->capture);
	json_t *cpus = json_array();
	size_t next = 0;

	ptd_vec_for_each(ring, &question->capture->rings) {
		bool has_state = states && next < states->all.count &&
				 states->all.items[next].scope->ring == ring;

		if (!ring->left_out)
			append(&cpus, ring_json(question, ring,
						has_state ? &states->all.items[next++] : NULL));
	}
	return json_pack("{so so so so sb sb so}", "kernel", kernel_json(question->capture),
			 "crashed_cpu", crash_cpu < 0 ? json_null() : json_integer(crash_cpu),
			 "freeze", freeze_json(question), "first_warn",
			 first_warn_json(question->capture), "decoded", states != NULL, "partial",
			 is_partial, "cpus", cpus);
}
