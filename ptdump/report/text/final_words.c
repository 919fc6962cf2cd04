// SPDX-License-Identifier: GPL-2.0
/* The sentences on how a CPU ended. They state what the trace shows, and never a cause. */
#include "report/text/final_words.h"

#include <inttypes.h>

#include "capture/crash_log.h"
#include "report/text/call_line.h"
#include "report/text/same_code.h"

#define GENERAL_PROTECTION "asm_exc_general_protection"

static const struct {
	const char *handler, *words;
} exceptions[] = {
	{ "asm_exc_page_fault", "a page fault" },
	{ GENERAL_PROTECTION, "a general protection fault" },
	{ "asm_exc_invalid_op", "an invalid opcode trap" },
	{ "asm_exc_double_fault", "a double fault" },
	{ "asm_exc_divide_error", "a divide error" },
	{ "asm_exc_stack_segment", "a stack segment fault" },
	{ "asm_exc_control_protection", "a control protection fault" },
	{ "asm_exc_machine_check", "a machine check" },
	{ "asm_exc_int3", "a breakpoint" },
	{ "asm_exc_nmi", "an NMI" },
};

/* Scripts group crashes by these, so they never change. */
static const char *const crash_kinds[PTD_CRASH_KINDS] = {
	[PTD_CRASH_NONE] = "no crash",
	[PTD_CRASH_PANIC] = "panic",
	[PTD_CRASH_OOPS] = "oops",
	[PTD_CRASH_BAD_ADDRESS] = "bad address",
	[PTD_CRASH_PROTECTION] = "general protection fault",
	[PTD_CRASH_BUG] = "BUG",
	[PTD_CRASH_INVALID_OPCODE] = "invalid opcode",
	[PTD_CRASH_DIVIDE_ERROR] = "divide error",
	[PTD_CRASH_STACK_OVERFLOW] = "stack overflow",
	[PTD_CRASH_DOUBLE_FAULT] = "double fault",
	[PTD_CRASH_SOFT_LOCKUP] = "soft lockup",
	[PTD_CRASH_HARD_LOCKUP] = "hard lockup",
	[PTD_CRASH_RCU_STALL] = "RCU stall",
	[PTD_CRASH_NMI] = "NMI",
	[PTD_CRASH_HUNG_TASK] = "hung task",
	[PTD_CRASH_WARN] = "WARN",
	[PTD_CRASH_KASAN] = "KASAN",
	[PTD_CRASH_LIST_CORRUPTION] = "list corruption",
	[PTD_CRASH_USERCOPY] = "usercopy",
	[PTD_CRASH_BUFFER_OVERFLOW] = "buffer overflow",
	[PTD_CRASH_STACK_PROTECTOR] = "stack protector",
	[PTD_CRASH_OUT_OF_MEMORY] = "out of memory",
	[PTD_CRASH_MACHINE_CHECK] = "machine check",
};

/* "a page fault at foo+3" */
static void write_interrupt(struct ptd_out *out, const struct ptd_capture *capture,
			    const struct ptd_frame *frame)
{
	const char *handler = ptd_symbol_name(&capture->symbols, frame->entry.sym), *words = NULL;

	for (size_t i = 0; i < PTD_ARRAY_SIZE(exceptions); i++)
		if (!strcmp(handler, exceptions[i].handler))
			words = exceptions[i].words;
	ptd_out_puts(out, words					     ?:
				  frame->kind == PTD_FRAME_EXCEPTION ? "an exception (" :
								       "an interrupt (");
	if (!words) {
		ptd_out_function(out, capture, frame->entry);
		ptd_out_puts(out, ")");
	}
	ptd_out_puts(out, " at ");
	ptd_out_blamed_place(out, capture, frame->from);
}

static void write_crash(struct ptd_out *out, const struct ptd_capture *capture,
			const struct ptd_ending *ending)
{
	if (ending->frame.kind >= PTD_FRAME_INTERRUPT) {
		ptd_out_puts(out, "It took ");
		write_interrupt(out, capture, &ending->frame);
		return;
	}
	if (ending->has_alarm) {
		ptd_out_puts(out, "It took ");
		write_interrupt(out, capture, &ending->alarm);
		ptd_out_puts(out, ", in which ");
	}
	ptd_out_blamed_place(out, capture, ending->frame.from);
	ptd_out_puts(out, " called ");
	ptd_out_function(out, capture, ending->frame.entry);
}

const char *ptd_reach_text(const struct ptd_scope *scope)
{
	if (scope->ending.kind == PTD_END_IN_REPORT)
		return "Its ring holds only the kernel's report of the crash, not what led to it";
	if (scope->reach == PTD_BEGINS_AFTER_CRASH)
		return "Its ring begins after the crash, so what it did until then is overwritten";
	return "Its ring may begin after the crash, whose time is not known";
}

static void write_activity(struct ptd_out *out, const struct ptd_capture *capture,
			   const struct ptd_final_state *state)
{
	switch (state->activity) {
	case PTD_ACTIVITY_IDLE:
		ptd_out_puts(out, "It was idle");
		break;
	case PTD_ACTIVITY_AWAY:
		ptd_out_puts(out, state->away_for <= PTD_GAP_GUEST  ? "It was in " :
				  state->away_for == PTD_GAP_FILTER ? "It was " :
								      "Its flow is lost: ");
		ptd_out_puts(out, ptd_gaps[state->away_for].text);
		break;
	default:
		ptd_out_puts(out,
			     state->away_for == PTD_GAP_KINDS && !state->scope->ring->ended_early ?
				     "It was in " :
				     "It was last seen in ");
		ptd_out_blamed_place(out, capture, state->trace.entries.items[0].at);
		if (state->away_for != PTD_GAP_KINDS)
			ptd_out_printf(out, " (then: %s)", ptd_gaps[state->away_for].text);
	}
}

void ptd_write_final_ending(struct ptd_out *out, const struct ptd_question *question,
			    const struct ptd_final_state *state)
{
	const struct ptd_scope *scope = state->scope;

	if (ptd_ring_failed(scope->ring)) {
		ptd_out_puts(out, "Its ring cannot be read: ");
		ptd_out_finding(out, &scope->ring->failure);
		ptd_out_puts(out, ".");
		return;
	}
	if (ptd_next_psb(scope->ring, 0) == scope->ring->length)
		ptd_out_puts(out, scope->ring->length ? "Its ring has no sync point" :
							"Its ring is empty");
	else if (scope->reach != PTD_REACHES_CRASH)
		ptd_out_puts(out, ptd_reach_text(scope));
	else if (state->activity == PTD_ACTIVITY_NONE)
		ptd_out_puts(out, "No kernel code was traced in the part that was read");
	else if (ptd_final_state_ends_at_frame(question, state))
		write_crash(out, question->capture, &scope->ending);
	else
		write_activity(out, question->capture, state);
	ptd_out_puts(out, ".");
}

static void write_function(struct ptd_out *out, const struct ptd_capture *capture,
			   struct ptd_place place)
{
	ptd_out_function(out, capture, place);
	ptd_out_same_code(out, &capture->symbols, place.sym);
}

static void write_stray(struct ptd_out *out, const struct ptd_capture *capture,
			const struct ptd_final_state *state)
{
	if (state->since_stray)
		ptd_out_printf(out, "  %" PRIu64 " instructions before, ", state->since_stray);
	else
		ptd_out_puts(out, "  Just before, ");
	write_function(out, capture, state->stray.from);
	if (state->stray.expected.ip) {
		ptd_out_puts(out, ", called from ");
		write_function(out, capture, state->stray.expected);
		ptd_out_puts(out, ",");
	}
	ptd_out_stray_return(out, capture, &state->stray);
	ptd_out_puts(out, ".\n");
}

/* A CPU checks that an address is canonical before it goes there, so the RET itself faults. */
static void write_faulting_return(struct ptd_out *out, const struct ptd_capture *capture,
				  const struct ptd_final_state *state)
{
	const struct ptd_frame *fault = &state->scope->ending.frame;
	const struct ptd_transit *transit = &fault->interrupted;
	const struct ptd_stack_entry *stack = state->trace.entries.items;
	bool has_caller = !transit->retpoline && state->trace.entries.count > 1 &&
			  stack[1].left_by == PTD_FRAME_CALL && !stack[1].is_logged;

	if (transit->retpoline) {
		ptd_out_puts(out, "  That RET carries out an indirect branch at ");
		ptd_out_blamed_place(out, capture, transit->from);
	} else {
		ptd_out_puts(out, "  That is the RET of ");
		write_function(out, capture, transit->how ? transit->from : fault->from);
	}
	if (has_caller) {
		ptd_out_puts(out, ", called from ");
		write_function(out, capture, stack[1].at);
	}
	if (capture->bad_return && ptd_crash_log_ip(capture) == fault->from.ip)
		ptd_out_printf(out, ". Its %s on the stack is %016" PRIx64,
			       transit->retpoline ? "target" : "return address",
			       capture->bad_return);
	else
		ptd_out_printf(out, ". Its %s could not be read from the stack",
			       transit->retpoline ? "target" : "return address");
	if (has_caller) {
		ptd_out_puts(out, "; the call left ");
		ptd_out_place(out, capture, stack[1].at);
		ptd_out_puts(out, " there");
	}
	ptd_out_puts(out, ".\n");
}

void ptd_write_final_returns(struct ptd_out *out, const struct ptd_question *question,
			     const struct ptd_final_state *state)
{
	const struct ptd_capture *capture = question->capture;
	const struct ptd_frame *frame = &state->scope->ending.frame;

	if (ptd_final_state_ends_at_frame(question, state) && !question->query->to_trace_end &&
	    state->activity != PTD_ACTIVITY_NONE && frame->kind == PTD_FRAME_EXCEPTION &&
	    !strcmp(ptd_symbol_name(&capture->symbols, frame->entry.sym), GENERAL_PROTECTION) &&
	    ptd_code_is_return(&capture->code, frame->from.ip))
		write_faulting_return(out, capture, state);
	if (state->has_stray)
		write_stray(out, capture, state);
}

void ptd_write_final_lines(struct ptd_out *out, const struct ptd_question *question,
			   const struct ptd_final_state *state, const char *prefix, size_t limit)
{
	__auto_type lines = &state->calls.lines.all;
	size_t first = lines->count - PTD_MIN(lines->count, limit);
	unsigned int floor = UINT32_MAX;

	for (size_t i = first; i < lines->count; i++)
		floor = PTD_MIN(floor, ptd_call_line_level(&lines->items[i]));
	for (size_t i = first; i < lines->count; i++) {
		ptd_out_puts(out, prefix);
		ptd_call_line_write(out, question, state->scope->ring, &lines->items[i],
				    ptd_call_line_level(&lines->items[i]) - floor);
	}
}

void ptd_write_signature(struct ptd_out *out, const struct ptd_capture *capture,
			 const struct ptd_signature *signature)
{
	ptd_out_puts(out, crash_kinds[signature->kind]);
	for (size_t i = 0; i < signature->count; i++) {
		const char *name = ptd_symbol_name(&capture->symbols, signature->functions[i]);

		ptd_out_printf(out, "%s%.*s", i ? " < " : ": ", (int)strcspn(name, "."), name);
	}
}
