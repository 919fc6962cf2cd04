// SPDX-License-Identifier: GPL-2.0
/* What is the same in every crash by one bug. */
#include "query/summary/signature.h"

#include "capture/crash_log.h"
#include "decode/flow/known_functions.h"

/* A function that is on the stack this often is what overflowed it. */
#define MIN_RECURSIONS 3

struct signed_stack {
	struct signed_frame {
		uint32_t sym;
		bool was_interrupted;
	} items[PTD_MAX_LOGGED_FRAMES];
	size_t count;
};

static bool is_lockup(enum ptd_crash_kind kind)
{
	return kind >= PTD_CRASH_SOFT_LOCKUP && kind <= PTD_CRASH_NMI;
}

/* Orders two functions by their names, less the compiler's suffixes. */
static int compare_stems(const struct ptd_symbols *symbols, uint32_t a, uint32_t b)
{
	const char *x = ptd_symbol_name(symbols, a), *y = ptd_symbol_name(symbols, b);
	size_t x_len = strcspn(x, "."), y_len = strcspn(y, ".");

	return memcmp(x, y, PTD_MIN(x_len, y_len)) ?: (x_len > y_len) - (x_len < y_len);
}

static void add_function(struct ptd_signature *signature, const struct ptd_symbols *symbols,
			 uint32_t sym)
{
	for (size_t i = 0; i < signature->count; i++)
		if (!compare_stems(symbols, signature->functions[i], sym))
			return;
	if (signature->count < PTD_ARRAY_SIZE(signature->functions) && ptd_is_telling(symbols, sym))
		signature->functions[signature->count++] = sym;
}

/* Passes the kernel's reporting, and the interrupt that ran a watchdog. */
static size_t find_own_work(const struct signed_stack *stack, const struct ptd_symbols *symbols)
{
	size_t first = 0, i = 0;
	bool is_watchdog = false;

	for (; i < stack->count && (!i || !stack->items[i].was_interrupted); i++) {
		unsigned int traits = ptd_symbol_traits(symbols, stack->items[i].sym);

		is_watchdog |= traits & PTD_FN_WATCHES;
		first = traits & (PTD_FN_PANICS | PTD_FN_OOPSES | PTD_FN_REPORTS) ? i + 1 : first;
	}
	return is_watchdog && i < stack->count ? i : first;
}

/* A recursion may break anywhere in its cycle, so its functions go in the order of their names. */
static size_t add_recursion(struct ptd_signature *signature, const struct signed_stack *stack,
			    const struct ptd_symbols *symbols)
{
	size_t end = 0;

	for (size_t round = 0; round < PTD_ARRAY_SIZE(signature->functions); round++) {
		uint32_t next = PTD_NO_SYMBOL;

		for (size_t i = 0; i < stack->count; i++) {
			uint32_t sym = stack->items[i].sym;
			size_t times = 0;

			ptd_vec_for_each(frame, stack)
				times += frame->sym == sym;
			if (times < MIN_RECURSIONS || !sym)
				continue;
			end = i + 1;
			if ((!signature->count ||
			     compare_stems(symbols, sym,
					   signature->functions[signature->count - 1]) > 0) &&
			    (!next || compare_stems(symbols, sym, next) < 0))
				next = sym;
		}
		add_function(signature, symbols, next);
	}
	return end;
}

static void sign(struct ptd_signature *signature, const struct signed_stack *stack,
		 const struct ptd_symbols *symbols)
{
	size_t first = 0;

	if (signature->kind == PTD_CRASH_STACK_OVERFLOW ||
	    signature->kind == PTD_CRASH_DOUBLE_FAULT)
		first = add_recursion(signature, stack, symbols);
	/* What an interrupt happened to strike is no part of a bug in its handler. */
	for (size_t i = first ?: find_own_work(stack, symbols);
	     i < stack->count && !(signature->count && stack->items[i].was_interrupted); i++)
		add_function(signature, symbols, stack->items[i].sym);
}

static void sign_by_log(struct ptd_signature *signature, const struct ptd_crash_report *report,
			const struct ptd_symbols *symbols)
{
	struct signed_stack stack = { .count = 0 };

	*signature = (struct ptd_signature){ .kind = report->kind };
	ptd_vec_for_each(frame, &report->frames)
		stack.items[stack.count++] = (struct signed_frame){
			ptd_symbols_find(symbols, frame->ip - !frame->was_interrupted),
			frame->was_interrupted
		};
	sign(signature, &stack, symbols);
}

static enum ptd_crash_kind kind_in_trace(const struct ptd_capture *capture,
					 const struct ptd_ending *ending)
{
	static const enum ptd_crash_kind freezes[] = {
		[PTD_FREEZE_BUG] = PTD_CRASH_BUG,
		[PTD_FREEZE_STACK_OVERFLOW] = PTD_CRASH_STACK_OVERFLOW,
		[PTD_FREEZE_DOUBLE_FAULT] = PTD_CRASH_DOUBLE_FAULT,
		[PTD_FREEZE_MACHINE_CHECK] = PTD_CRASH_MACHINE_CHECK,
		[PTD_FREEZE_SOFT_LOCKUP] = PTD_CRASH_SOFT_LOCKUP,
		[PTD_FREEZE_HARD_LOCKUP] = PTD_CRASH_HARD_LOCKUP,
		[PTD_FREEZE_WARN] = PTD_CRASH_WARN,
		[PTD_FREEZE_RCU_STALL] = PTD_CRASH_RCU_STALL,
		[PTD_FREEZE_HUNG_TASK] = PTD_CRASH_HUNG_TASK,
		[PTD_FREEZE_KASAN] = PTD_CRASH_KASAN,
	};

	if (capture->freeze.reason < PTD_ARRAY_SIZE(freezes) && freezes[capture->freeze.reason])
		return freezes[capture->freeze.reason];
	if (!strcmp(ptd_symbol_name(&capture->symbols, ending->frame.entry.sym),
		    "asm_exc_page_fault"))
		return PTD_CRASH_BAD_ADDRESS;
	if (ending->kind == PTD_END_FAULT)
		return PTD_CRASH_OOPS;
	return ending->kind == PTD_END_PANIC || capture->freeze.reason == PTD_FREEZE_PANIC ?
		       PTD_CRASH_PANIC :
		       PTD_CRASH_NONE;
}

static void sign_by_trace(struct ptd_signature *signature, const struct ptd_question *question,
			  const struct ptd_final_state *state)
{
	const struct ptd_symbols *symbols = &question->capture->symbols;
	struct ptd_signature found = { .kind = signature->kind };
	struct signed_stack stack = { .count = 0 };

	if (!state || !ptd_final_state_ends_at_frame(question, state))
		return;
	found.kind = found.kind ?: kind_in_trace(question->capture, &state->scope->ending);
	if (state->has_stray && !state->trace.entries.items[0].at.sym)
		stack.items[stack.count++].sym = state->stray.from.sym;
	for (size_t i = is_lockup(found.kind) ? state->dwelling.entry : 0;
	     i < state->trace.entries.count && stack.count < PTD_ARRAY_SIZE(stack.items); i++) {
		const struct ptd_stack_entry *entry = &state->trace.entries.items[i];
		bool is_thunk = ptd_function_kind_of(symbols, entry->at.sym) == PTD_FN_THUNK;

		stack.items[stack.count++] =
			(struct signed_frame){ is_thunk ? entry->entered_as : entry->at.sym,
					       entry->left_by >= PTD_FRAME_INTERRUPT };
	}
	sign(&found, &stack, symbols);
	if (found.kind && (found.count >= signature->count || state->dwelling.entry))
		*signature = found;
}

/* With an engine of its own, so that the gaps that it meets do not count against the question. */
static enum ptd_status read_trace(struct ptd_signature *signature, const struct ptd_question *base,
				  struct ptd_error *err)
{
	static const struct ptd_query summary;
	PTD_AUTO(ptd_engine_fini) struct ptd_engine engine = { 0 };
	PTD_AUTO(ptd_question_fini)
	struct ptd_question question = { base->capture, &summary, &engine,
					 .indexes = base->indexes };
	PTD_AUTO(ptd_final_states_fini) struct ptd_final_states states = { 0 };
	struct ptd_cpuset cpus = { 0 };

	ptd_cpuset_add(&cpus, base->capture->machine.panic_cpu);
	PTD_TRY(ptd_engine_init(&engine, base->capture, 1, base->engine->host, err));
	PTD_TRY(ptd_question_prepare(&question, &cpus, err));
	PTD_TRY(ptd_final_states_read(&states, &question, err));
	sign_by_trace(signature, &question, states.crashed);
	return PTD_OK;
}

enum ptd_status ptd_signature_find(struct ptd_signature *signature,
				   const struct ptd_question *question,
				   const struct ptd_final_states *states, struct ptd_error *err)
{
	const struct ptd_capture *capture = question->capture;
	struct ptd_crash_report own;
	const struct ptd_crash_report *report = states ? &states->report : &own;
	bool is_wild;

	if (!states)
		ptd_crash_log_read(capture, &own);
	sign_by_log(signature, report, &capture->symbols);
	is_wild = report->ip && !ptd_symbols_find(&capture->symbols, report->ip);
	/* Where a watchdog finds a loop is chance, and a wild jump hides who made it. */
	if (capture->machine.panic_cpu < 0 || (capture->freeze.held && report->kind) ||
	    (signature->count == PTD_ARRAY_SIZE(signature->functions) && !is_lockup(report->kind) &&
	     !is_wild))
		return PTD_OK;
	if (!states || !states->crashed || states->crashed->scope->ring->cpu < 0 ||
	    question->query->has_end || question->query->to_trace_end)
		return read_trace(signature, question, err);
	sign_by_trace(signature, question, states->crashed);
	return PTD_OK;
}
