// SPDX-License-Identifier: GPL-2.0
/* Keeps a call stack through calls, returns, tail calls, thunks and interrupts. */
#include "decode/stack/track.h"

#include <string.h>

void ptd_tracker_init(struct ptd_tracker *tracker, const struct ptd_capture *capture,
		      const struct ptd_ring *ring, uint64_t start)
{
	*tracker = (struct ptd_tracker){
		.cpu = { .capture = capture, .ring = ring },
		.bound = PTD_NO_BOUND,
		.is_exact = !start,
		.sideband = ptd_ring_sideband(capture, ring),
		.next_switch = PTD_NO_SWITCH,
	};
	ptd_task_cursor_init(&tracker->tasks, capture, ring);
}

void ptd_tracker_fini(struct ptd_tracker *tracker)
{
	ptd_vec_for_each(stack, &tracker->asleep)
		ptd_vec_fini(&stack->frames);
	ptd_vec_fini(&tracker->asleep);
	ptd_past_stacks_fini(&tracker->past_stacks);
	ptd_vec_fini(&tracker->cpu.stack.frames);
}

static bool copy_stack(struct ptd_stack *copy, const struct ptd_stack *stack)
{
	*copy = *stack;
	memset(&copy->frames, 0, sizeof(copy->frames));
	ptd_vec_for_each(frame, &stack->frames)
		if (!ptd_vec_push(&copy->frames, *frame))
			return false;
	return true;
}

bool ptd_tracker_copy(struct ptd_tracker *copy, const struct ptd_tracker *tracker)
{
	*copy = *tracker;
	copy->listener = (struct ptd_listener){ 0 };
	copy->learning = NULL;
	copy->past_stacks = (struct ptd_past_stacks){ 0 };
	memset(&copy->asleep, 0, sizeof(copy->asleep));
	if (!copy_stack(&copy->cpu.stack, &tracker->cpu.stack))
		return false;
	ptd_vec_for_each(stack, &tracker->asleep)
		if (!ptd_vec_reserve(&copy->asleep, 1) ||
		    !copy_stack(&copy->asleep.items[copy->asleep.count++], stack))
			return false;
	return true;
}

size_t ptd_tracker_bytes(const struct ptd_tracker *tracker)
{
	size_t frames = tracker->cpu.stack.frames.count;

	ptd_vec_for_each(stack, &tracker->asleep)
		frames += 1 + stack->frames.count;
	return sizeof(*tracker) + frames * sizeof(struct ptd_frame);
}

static inline struct ptd_frame *top_frame(struct ptd_tracker *t)
{
	if (t->cpu.stack.frames.count && !t->cpu.stack.frames.items)
		__builtin_unreachable();
	return t->cpu.stack.frames.count ? ptd_vec_last(&t->cpu.stack.frames) : NULL;
}

static inline struct ptd_frame *push_frame(struct ptd_tracker *t, enum ptd_frame_kind kind,
					   struct ptd_place from, uint64_t back,
					   struct ptd_place entry)
{
	struct ptd_stack *stack = &t->cpu.stack;
	struct ptd_frame *frame;

	if (ptd_unlikely(stack->frames.count == PTD_MAX_CALL_DEPTH)) {
		stack->frames.count /= 2;
		memmove(stack->frames.items, stack->frames.items + stack->frames.count,
			stack->frames.count * sizeof(*frame));
		stack->overflowed = true;
		stack->origin = PTD_ORIGIN_GAP;
	}
	if (!ptd_vec_reserve(&stack->frames, 1)) {
		t->out_of_memory = true;
		return NULL;
	}
	frame = &stack->frames.items[stack->frames.count++];
	frame->kind = kind;
	frame->from = from;
	frame->back = back;
	ptd_track_stamp(t, frame, entry);
	return frame;
}

/* The branch that ends @block, or the one that led into the thunk that @block is part of. */
static inline struct ptd_transit take_transit(struct ptd_tracker *t, const struct ptd_step *block)
{
	struct ptd_transit transit = t->cpu.stack.transit;

	if (!transit.how)
		return (struct ptd_transit){ .from = ptd_branch_place(block),
					     .from_fn_kind = block->fn_kind };
	t->cpu.stack.transit = (struct ptd_transit){ 0 };
	return transit;
}

static inline void start_transit(struct ptd_tracker *t, const struct ptd_step *block, int how)
{
	t->cpu.stack.transit = (struct ptd_transit){ .how = how,
						     .from = ptd_branch_place(block),
						     .from_fn_kind = block->fn_kind };
}

static inline void note_fn_kind(struct ptd_tracker *t, const struct ptd_step *step)
{
	if (ptd_likely(!step->fn_kind))
		return;
	if (step->fn_kind == PTD_FN_SWITCH && (step->flags & PTD_STEP_AT_ENTRY))
		ptd_track_switch(t, step);
	else if (step->fn_kind == PTD_FN_IDLE)
		ptd_track_found_idle(t);
	else if (step->fn_kind == PTD_FN_RENAMES && (step->flags & PTD_STEP_AT_ENTRY))
		ptd_track_rename(t);
}

/* Control passed from @block to @step, in another symbol, other than by a return. */
static void pass(struct ptd_tracker *t, const struct ptd_step *block, const struct ptd_step *step)
{
	struct ptd_frame *top = top_frame(t);
	struct ptd_transit transit;

	if (step->fn_kind == PTD_FN_THUNK) {
		if (!t->cpu.stack.transit.how)
			start_transit(t, block, PTD_TRANSIT_JUMP);
		t->cpu.stack.transit.via = step->sym;
		return;
	}
	transit = take_transit(t, block);
	if (transit.how == PTD_TRANSIT_CALL && top) {
		ptd_track_stamp(t, top, ptd_step_place(step));
		ptd_track_tell(t, PTD_MOVE_CALL, transit.from, top->entry);
	} else if (transit.from_fn_kind == PTD_FN_RETURN_HOOK && top && top->back == step->ip) {
		t->cpu.stack.frames.count--;
		ptd_track_tell(t, PTD_MOVE_RETURN, transit.from, ptd_step_place(step));
	} else if ((step->flags & PTD_STEP_AT_ENTRY) && step->fn_kind != PTD_FN_COLD) {
		bool fell = !transit.how && block->kind != PTD_STEP_JUMP &&
			    step->ip == ptd_step_end(block);

		ptd_track_tell(t, fell ? PTD_MOVE_FALL : PTD_MOVE_JUMP, transit.from,
			       ptd_step_place(step));
	}
	note_fn_kind(t, step);
}

static void take_call(struct ptd_tracker *t, const struct ptd_step *block,
		      const struct ptd_step *step)
{
	if (ptd_unlikely(block->flags & PTD_STEP_FALSE_CALL)) {
		if (!(block->flags & PTD_STEP_RETPOLINE))
			return;
		if (!t->cpu.stack.transit.how)
			start_transit(t, block, PTD_TRANSIT_JUMP);
		t->cpu.stack.transit.retpoline = true;
		return;
	}
	push_frame(t, PTD_FRAME_CALL, ptd_branch_place(block), ptd_step_end(block),
		   ptd_step_place(step));
	if (step->fn_kind == PTD_FN_THUNK) {
		start_transit(t, block, PTD_TRANSIT_CALL);
	} else if (step->flags & PTD_STEP_HAS_IP) {
		t->cpu.stack.transit.how = PTD_TRANSIT_NONE;
		ptd_track_tell(t, PTD_MOVE_CALL, ptd_branch_place(block), ptd_step_place(step));
		note_fn_kind(t, step);
	}
}

static bool returns_to(const struct ptd_frame *frame, uint64_t ip)
{
	return frame->kind == PTD_FRAME_EMULATED ? ip - frame->from.ip <= PTD_MAX_INSN_SIZE :
						   frame->back == ip;
}

/* Pops through the frame that returns to @ip, if there is one since the last interrupt. */
static bool unwind_to(struct ptd_tracker *t, uint64_t ip, uint32_t *skipped)
{
	const struct ptd_frame *frames = t->cpu.stack.frames.items;
	uint32_t calls = 0;

	for (size_t i = t->cpu.stack.frames.count; i-- && frames[i].kind <= PTD_FRAME_EMULATED;) {
		if (returns_to(&frames[i], ip)) {
			t->cpu.stack.frames.count = i;
			*skipped = calls;
			return true;
		}
		calls += frames[i].kind == PTD_FRAME_CALL;
	}
	return false;
}

static bool faults_for_want_of_code(const struct ptd_tracker *t, const struct ptd_step *step)
{
	uint8_t byte;

	return step->kind == PTD_STEP_INTERRUPT && !step->sym &&
	       !ptd_code_read(&t->cpu.capture->code, step->ip, &byte, 1) &&
	       !ptd_history_unloaded(&(struct ptd_history){ .capture = t->cpu.capture }, step->ip,
				     0);
}

/* A return that does not match the innermost frame. Returns what kind of move it is. */
static enum ptd_move_kind take_odd_return(struct ptd_tracker *t, const struct ptd_transit *transit,
					  const struct ptd_step *step, struct ptd_move *move)
{
	bool by_tracer = transit->from_fn_kind == PTD_FN_TRACER;
	struct ptd_frame *top = top_frame(t);

	if (step->fn_kind == PTD_FN_NEW_TASK && (step->flags & PTD_STEP_AT_ENTRY)) {
		ptd_track_set_root(t, PTD_ORIGIN_NEW_TASK);
		return PTD_MOVE_JUMP;
	}
	if (top && top->kind == PTD_FRAME_CALL)
		move->expected = (struct ptd_place){ top->back, top->from.sym };
	if (unwind_to(t, step->ip, &move->skipped))
		return move->skipped && !by_tracer ? PTD_MOVE_STRAY : PTD_MOVE_RETURN;
	/* A live patch never returns to the function it replaced, but a direct trampoline does. */
	if (by_tracer && (step->flags & PTD_STEP_AT_ENTRY) && top && top->kind == PTD_FRAME_CALL)
		top->kind = PTD_FRAME_EMULATED;
	/* Or else the stack began inside a retpoline, after its call. */
	if ((step->flags & PTD_STEP_AT_ENTRY) &&
	    (by_tracer || (!top && transit->from_fn_kind == PTD_FN_THUNK)))
		return PTD_MOVE_JUMP;

	while ((top = top_frame(t)) &&
	       (top->kind == PTD_FRAME_EMULATED || top->kind == PTD_FRAME_MISSED))
		t->cpu.stack.frames.count--;
	/* The caller is still there, waiting for a return that may never come. */
	if (top && top->kind == PTD_FRAME_CALL)
		top->kind = PTD_FRAME_MISSED;
	if (top || ptd_origin_is_root(t->cpu.stack.origin) || faults_for_want_of_code(t, step))
		return PTD_MOVE_STRAY;
	ptd_track_underflow(t, step, false);
	return PTD_MOVE_RETURN;
}

static void take_return(struct ptd_tracker *t, const struct ptd_step *block,
			const struct ptd_step *step)
{
	struct ptd_frame *top = top_frame(t);
	struct ptd_transit transit;
	struct ptd_move move;

	if (t->cpu.stack.transit.retpoline) {
		t->cpu.stack.transit.retpoline = false;
		if (step->flags & PTD_STEP_HAS_IP)
			pass(t, block, step);
		return;
	}
	transit = take_transit(t, block);
	if (ptd_unlikely(transit.how == PTD_TRANSIT_CALL) && top)
		ptd_track_tell(t, PTD_MOVE_CALL, transit.from,
			       top->entry); /* the thunk was all there was */
	if (ptd_likely(top && top->kind == PTD_FRAME_CALL &&
		       (top->back == step->ip || !(step->flags & PTD_STEP_HAS_IP)))) {
		t->cpu.stack.frames.count--;
		ptd_track_tell(t, PTD_MOVE_RETURN, transit.from, ptd_step_place(step));
	} else if ((step->flags & PTD_STEP_HAS_IP) &&
		   !(step->fn_kind == PTD_FN_RETURN_HOOK && (step->flags & PTD_STEP_AT_ENTRY))) {
		move = (struct ptd_move){ .from = transit.from,
					  .to = ptd_step_place(step),
					  .via = transit.via };
		move.kind = take_odd_return(t, &transit, step, &move);
		ptd_track_report(t, &move);
	}
	if (step->fn_kind == PTD_FN_IDLE)
		ptd_track_found_idle(t);
}

/* A handler that returns elsewhere may be emulating a call or a return, for a kprobe or a patch. */
static void follow_emulation(struct ptd_tracker *t, struct ptd_place trap,
			     const struct ptd_step *step)
{
	struct ptd_frame *top = top_frame(t);

	if (top && top->kind == PTD_FRAME_CALL && top->back == step->ip)
		t->cpu.stack.frames.count--;
	else if ((step->flags & PTD_STEP_AT_ENTRY) && step->sym != trap.sym &&
		 step->fn_kind != PTD_FN_COLD)
		push_frame(t, PTD_FRAME_EMULATED, trap, trap.ip, ptd_step_place(step));
}

static void take_iret(struct ptd_tracker *t, const struct ptd_step *block,
		      const struct ptd_step *step)
{
	struct ptd_stack *stack = &t->cpu.stack;
	const struct ptd_frame *frame;

	/* An iret to the next instruction is how the kernel serialises a CPU. */
	if (!(step->flags & PTD_STEP_HAS_IP) || step->ip == ptd_step_end(block))
		return;
	while ((frame = top_frame(t)) && frame->kind < PTD_FRAME_INTERRUPT)
		stack->frames.count--;
	stack->transit = (struct ptd_transit){ 0 };
	if (!frame) {
		ptd_track_underflow(t, step, true);
	} else {
		stack->frames.count--;
		if (frame->back == step->ip)
			stack->transit = frame->interrupted;
		else
			follow_emulation(t, frame->from, step);
	}
	ptd_track_tell(t, PTD_MOVE_IRET, ptd_branch_place(block), ptd_step_place(step));
}

/* Acts on the branch that ends @block, now that we see that it led to @step. */
static void arrive(struct ptd_tracker *t, const struct ptd_step *block, const struct ptd_step *step)
{
	switch (block->kind) {
	case PTD_STEP_CALL:
	case PTD_STEP_CALL_INDIRECT:
		take_call(t, block, step);
		break;
	case PTD_STEP_RETURN:
		take_return(t, block, step);
		break;
	case PTD_STEP_IRET:
		take_iret(t, block, step);
		break;
	default:
		if (!(step->flags & PTD_STEP_HAS_IP))
			break;
		if (step->sym != block->sym || block->kind == PTD_STEP_JUMP_INDIRECT)
			pass(t, block, step);
		else if ((block->flags & PTD_STEP_BACKWARD) && block->fn_kind != PTD_FN_THUNK)
			ptd_track_backward(t, block, step);
	}
}

static void take_interrupt(struct ptd_tracker *t, const struct ptd_step *event)
{
	const struct ptd_step *handler = t->flow->steps.items[t->step + 1];
	struct ptd_move move = {
		.kind = event->kind == PTD_STEP_ABORT ? PTD_MOVE_ABORT : PTD_MOVE_INTERRUPT,
		.from = ptd_step_place(event),
		.to = { event->target,
			handler->ip == event->target ? handler->sym : PTD_NO_SYMBOL },
		.is_exception = handler->fn_kind == PTD_FN_EXCEPTION,
	};
	struct ptd_frame *frame;

	if (move.kind == PTD_MOVE_INTERRUPT) {
		frame = push_frame(t, move.is_exception ? PTD_FRAME_EXCEPTION : PTD_FRAME_INTERRUPT,
				   move.from, event->ip, move.to);
		if (frame)
			frame->interrupted = t->cpu.stack.transit;
	}
	t->cpu.stack.transit = (struct ptd_transit){ 0 };
	ptd_track_report(t, &move);
}

static void take_event(struct ptd_tracker *t, const struct ptd_step *event)
{
	switch (event->kind) {
	case PTD_STEP_BEGIN:
		ptd_track_begin(t, event);
		break;
	case PTD_STEP_INTERRUPT:
	case PTD_STEP_ABORT:
		take_interrupt(t, event);
		break;
	case PTD_STEP_GAP:
		ptd_track_gap(t, event);
		break;
	case PTD_STEP_RESUME:
		ptd_track_resume(t, event);
		break;
	case PTD_STEP_TASK:
		ptd_track_pass_entry(t, event);
		break;
	default:
		break;
	}
}

/* Records where the tracker stands, having gone through @part of the flow. */
static void note_stop(struct ptd_tracker *t, const struct ptd_blocks *blocks,
		      struct ptd_flow_part part)
{
	const struct ptd_step **steps = t->flow->steps.items;
	unsigned int count = part.last_count;
	size_t last = part.steps - 1;

	t->cpu.index -= steps[last]->count - count;
	t->cpu.pos = ptd_track_pos(t);
	t->cpu.when = ptd_flow_when(t->flow, &t->ticks, last);
	while (last && !(steps[last]->flags & PTD_STEP_HAS_IP))
		count = steps[--last]->count;
	if (!(steps[last]->flags & PTD_STEP_HAS_IP))
		return;
	t->cpu.here = ptd_step_place(steps[last]);
	if (count)
		t->cpu.here.ip = ptd_blocks_insn_ip(blocks, steps[last], count - 1);
}

/* Reports the watched instructions in the steps from t->step up to @end. */
static void watch_steps(struct ptd_tracker *t, const struct ptd_blocks *blocks, size_t end)
{
	for (; t->step < end; t->step++) {
		const struct ptd_step *step = t->flow->steps.items[t->step];
		struct ptd_place place = ptd_step_place(step);

		for (unsigned int n = 0; n < step->count; n++, t->cpu.index++) {
			if (n)
				place.ip += ptd_blocks_insn_size(blocks, step, n - 1, place.ip);
			if (t->listener.watches(t->listener.ctx, step, place.ip))
				ptd_track_tell(t, PTD_MOVE_WATCHED, place, place);
		}
	}
}

static void take_transfer(struct ptd_tracker *t, const struct ptd_transfer *transfer)
{
	const struct ptd_step **step = &t->flow->steps.items[transfer->step];

	t->step = transfer->step;
	t->cpu.index = t->index_at_psb + t->flow->first_count + transfer->count;
	if (transfer->step && !ptd_step_is_event(step[-1]))
		arrive(t, step[-1], *step);
	if (ptd_step_is_event(*step))
		take_event(t, *step);
}

/* The first transfer to step number @step or later. */
static const struct ptd_transfer *find_transfer(const struct ptd_flow *flow, size_t step)
{
	size_t low = ptd_bisect(i, flow->transfers.count, flow->transfers.items[i].step < step);

	return flow->transfers.items + low;
}

static void take_transfers(struct ptd_tracker *t, const struct ptd_blocks *blocks,
			   const struct ptd_flow *flow, size_t steps)
{
	const struct ptd_transfer *transfer = flow->transfers.items,
				  *end = find_transfer(flow, steps);
	const struct ptd_transit *transit = &t->cpu.stack.transit;
	bool may_hurry = !t->listener.watches && !ptd_track_wants(t, PTD_MOVE_RETURN);

	t->flow = flow;
	t->ticks = (struct ptd_tick_cursor){ 0 };
	t->index_at_psb = t->cpu.index - flow->first_count;
	t->step = 0;
	while (transfer < end) {
		if (ptd_unlikely(t->listener.watches))
			watch_steps(t, blocks, transfer->step);
		take_transfer(t, transfer++);
		/* The last one is left, as it tells where the tracker stands. */
		if (may_hurry && !transit->how && !transit->retpoline && transfer < end)
			transfer = ptd_track_quickly(t, transfer, end - 1);
	}
}

void ptd_tracker_follow_to(struct ptd_tracker *t, const struct ptd_flow *flow, size_t step)
{
	take_transfers(t, NULL, flow, step + 1);
}

void ptd_tracker_follow(struct ptd_tracker *t, const struct ptd_blocks *blocks,
			const struct ptd_flow *flow)
{
	struct ptd_flow_part part = ptd_flow_within(flow, t->bound);

	take_transfers(t, blocks, flow, part.steps);
	if (ptd_unlikely(t->listener.watches))
		watch_steps(t, blocks, part.steps);
	for (size_t i = t->step; i < part.steps; i++)
		t->cpu.index += flow->steps.items[i]->count;
	if (part.steps)
		note_stop(t, blocks, part);
	t->cpu.is_done = part.is_cut;
}
