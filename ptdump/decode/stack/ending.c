// SPDX-License-Identifier: GPL-2.0
/*
 * Reads the ending off the call stack at the ring's end. Faults that the kernel dealt with have
 * returned by then, so the outermost frame that reports a crash leads to the fatal one.
 */
#include "decode/stack/ending.h"

#include "capture/crash_log.h"
#include "capture/ranges.h"
#include "decode/flow/known_functions.h"

/* A report over a slow serial line can fill megabytes. Stopping a CPU takes next to nothing. */
#define CRASHED_LOOK_BACK (16u << 20)
#define OTHER_LOOK_BACK (32u << 10)

static bool has_trait(const struct ptd_cpu *cpu, uint32_t sym, unsigned int trait)
{
	const struct ptd_symbols *symbols = &cpu->capture->symbols;

	return !*ptd_symbol_module(symbols, sym) && (ptd_symbol_traits(symbols, sym) & trait);
}

/* The function that is running at @level: 0 is outside the outermost frame, and 1 inside it. */
static uint32_t function_at(const struct ptd_cpu *cpu, size_t level)
{
	return level < cpu->stack.frames.count ? cpu->stack.frames.items[level].from.sym :
						 cpu->here.sym;
}

static bool level_is(const struct ptd_cpu *cpu, size_t level, unsigned int trait)
{
	return has_trait(cpu, function_at(cpu, level), trait) ||
	       (level && has_trait(cpu, cpu->stack.frames.items[level - 1].entry.sym, trait));
}

static bool level_is_logger(const struct ptd_cpu *cpu, size_t level)
{
	return level_is(cpu, level, PTD_FN_IS_LOGGER) ||
	       !strcmp(ptd_symbol_module(&cpu->capture->symbols, function_at(cpu, level)),
		       PTD_LOGGER_MODULE);
}

/* The level at which the innermost interrupt around @level began, or 0. */
static size_t interrupt_level(const struct ptd_cpu *cpu, size_t level)
{
	while (level && cpu->stack.frames.items[level - 1].kind < PTD_FRAME_INTERRUPT)
		level--;
	return level;
}

static enum ptd_ending_kind kind_of_freeze(const struct ptd_cpu *cpu)
{
	if (cpu->ring->cpu != cpu->capture->freeze.cpu)
		return PTD_END_STOPPED;
	switch (cpu->capture->freeze.reason) {
	case PTD_FREEZE_OOPS:
	case PTD_FREEZE_BUG:
	case PTD_FREEZE_STACK_OVERFLOW:
	case PTD_FREEZE_DOUBLE_FAULT:
	case PTD_FREEZE_MACHINE_CHECK:
	case PTD_FREEZE_WARN:
		return PTD_END_FAULT;
	default:
		return PTD_END_FREEZE;
	}
}

/*
 * The module is called through ftrace or a kprobe, several frames inside what it reacts to. The
 * record names that by an address: the instruction that faulted, or the one after a call. Moves
 * *@level out to there, from the logger's own frame.
 */
static enum ptd_ending_kind find_cause_of_freeze(const struct ptd_cpu *cpu, size_t *level)
{
	enum ptd_ending_kind kind = kind_of_freeze(cpu);

	for (size_t at = *level; at && kind != PTD_END_STOPPED; at--) {
		const struct ptd_frame *frame = &cpu->stack.frames.items[at - 1];
		bool is_call = frame->kind < PTD_FRAME_INTERRUPT;

		if (frame->back == cpu->capture->freeze.ip && (is_call || kind == PTD_END_FAULT)) {
			*level = at;
			return is_call ? PTD_END_FREEZE : PTD_END_FAULT;
		}
	}
	return kind;
}

/* Finds the outermost level that belongs to the handling of a crash. */
static enum ptd_ending_kind find_handling(const struct ptd_cpu *cpu, size_t *level)
{
	size_t depth = cpu->stack.frames.count;
	/* The logger also runs at every task switch, where the freeze's NMI may have caught it. */
	size_t logger_from = cpu->capture->freeze.reason ? interrupt_level(cpu, depth) : SIZE_MAX;

	for (*level = 0; *level <= depth; ++*level) {
		if (level_is(cpu, *level, PTD_FN_OOPSES))
			return PTD_END_FAULT;
		if (level_is(cpu, *level, PTD_FN_PANICS))
			return PTD_END_PANIC;
		if (level_is(cpu, *level, PTD_FN_STOPS_CPU))
			return PTD_END_STOPPED;
		if (*level >= logger_from && level_is_logger(cpu, *level))
			return find_cause_of_freeze(cpu, level);
	}
	return PTD_END_OF_TRACE;
}

static void read_ending(const struct ptd_cpu *cpu, struct ptd_ending *ending)
{
	const struct ptd_frame *frames = cpu->stack.frames.items;
	size_t level, outer;

	ending->kind = find_handling(cpu, &level);
	if (ending->kind == PTD_END_OF_TRACE)
		return;
	outer = interrupt_level(cpu, level);
	if (!level || (!outer && ending->kind == PTD_END_STOPPED)) {
		ending->kind = ending->kind == PTD_END_STOPPED ? PTD_END_OF_TRACE :
								 PTD_END_IN_REPORT;
		return;
	}
	if (outer && (ending->kind == PTD_END_FAULT || ending->kind == PTD_END_STOPPED)) {
		ending->frame = frames[outer - 1];
		ending->is_for_good = level_is(cpu, level, PTD_FN_STOPS_CPU);
		return;
	}
	ending->frame = frames[level - 1];
	for (size_t i = outer; outer && i < level; i++)
		ending->has_alarm |= level_is(cpu, i, PTD_FN_WATCHES);
	ending->is_in_interrupt = outer;
	if (outer)
		ending->alarm = frames[outer - 1];
}

/*
 * A gap in the kernel's report cuts the final stack off from the fault. But a CPU that has not
 * switched tasks or left the kernel since is still in what it was in before the gap.
 */
struct before_gap {
	uint64_t logged_ip;
	struct ptd_ending ending;
	bool was_reporting; /* and not merely in an exception at the address that the log names */
	bool has_root; /* the stack's beginning has been seen */
};

static void note_move(void *ctx, const struct ptd_cpu *cpu, const struct ptd_move *move)
{
	struct before_gap *before = ctx;
	struct ptd_ending found = { 0 };
	struct ptd_cpu at_gap;
	size_t level;

	if (move->kind != PTD_MOVE_GAP || move->gap == PTD_GAP_USER) {
		*before = (struct before_gap){ .logged_ip = before->logged_ip, .has_root = true };
		return;
	}
	if (before->was_reporting || ptd_gaps[move->gap].is_remark)
		return;
	at_gap = *cpu;
	at_gap.here = move->from;
	read_ending(&at_gap, &found);
	before->was_reporting = found.kind == PTD_END_FAULT || found.kind == PTD_END_PANIC;
	level = interrupt_level(cpu, cpu->stack.frames.count);
	if (before->was_reporting)
		before->ending = found;
	for (; level && !before->was_reporting; level = interrupt_level(cpu, level - 1)) {
		const struct ptd_frame *frame = &cpu->stack.frames.items[level - 1];

		if (frame->kind == PTD_FRAME_EXCEPTION && before->logged_ip &&
		    frame->from.ip == before->logged_ip)
			before->ending = (struct ptd_ending){ .kind = PTD_END_FAULT,
							      .frame = *frame };
	}
}

enum ptd_status ptd_ending_find(struct ptd_engine *engine, const struct ptd_ring *ring,
				struct ptd_ending *ending, struct ptd_error *err)
{
	bool crashed = ring->cpu < 0 || ring->cpu == engine->capture->machine.panic_cpu;
	uint64_t logged_ip = crashed ? ptd_crash_log_ip(engine->capture) : 0;
	uint64_t look_back = crashed ? OTHER_LOOK_BACK : OTHER_LOOK_BACK / 8;

	/* Most reports are short, so look further back only while that could change the answer. */
	for (;; look_back *= 8) {
		struct before_gap before = { .logged_ip = logged_ip };
		uint64_t first = ptd_period_before(ring, ring->length, look_back);
		PTD_AUTO(ptd_replay_fini)
		struct ptd_replay replay = { .engine = engine,
					     .ring = ring,
					     .first = first,
					     .bound = PTD_NO_BOUND,
					     .listener = { .on_move = note_move, .ctx = &before },
					     .budget = ring->length };
		const struct ptd_cpu *cpu = ptd_replay_cpu(&replay);
		bool is_sure;

		*ending = (struct ptd_ending){ 0 };
		/* A filter hides switches, and user mode. */
		if (crashed && !ptd_ring_has_filter(ring))
			replay.listener.wanted = PTD_MOVES(GAP) | PTD_MOVES(SWITCH) |
						 PTD_MOVES(ENTER);
		PTD_TRY(ptd_replay_run(&replay, err));
		read_ending(cpu, ending);
		if (cpu->stack.origin == PTD_ORIGIN_GAP && before.ending.kind &&
		    (before.was_reporting || ending->kind != PTD_END_FAULT))
			*ending = before.ending;
		if (crashed)
			is_sure = before.has_root ||
				  (cpu->stack.origin != PTD_ORIGIN_UNREAD &&
				   !replay.listener.wanted) ||
				  (look_back >= CRASHED_LOOK_BACK / 8 &&
				   ending->kind != PTD_END_IN_REPORT &&
				   ending->kind != PTD_END_OF_TRACE);
		else
			is_sure = look_back >= OTHER_LOOK_BACK || replay.tracker.is_exact ||
				  ptd_origin_is_root(cpu->stack.origin);
		if (!first || is_sure || look_back >= CRASHED_LOOK_BACK)
			return PTD_OK;
	}
}
