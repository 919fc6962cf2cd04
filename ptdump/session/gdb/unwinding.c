// SPDX-License-Identifier: GPL-2.0
/* Lays the trace's call stack out in memory, a run of frames between interrupts at a time. */
#include "session/gdb/unwinding.h"

#include "query/source.h"
#include "session/gdb/own_library.h"

/* Each task has a place of its own, so that `finish` does not stop in another. */
#define STAND_IN_BYTES (1u << 20)
#define STAND_IN_PLACES 4093

struct layout {
	struct ptd_unwinding *now;
	const struct ptd_unwinding *earlier; /* NULL if it does not count */
	const struct ptd_travel *travel;
};

void ptd_unwinding_fini(struct ptd_unwinding *unwinding)
{
	ptd_backtrace_fini(&unwinding->trace);
	ptd_vec_fini(&unwinding->frames);
}

static uint64_t known_word(struct ptd_value value)
{
	return ptd_value_is_known(value, PTD_WORD) ? value.bits : 0;
}

static bool was_interrupted(const struct ptd_unwinding *unwinding, size_t number)
{
	return number < unwinding->trace.entries.count &&
	       unwinding->trace.entries.items[number].left_by >= PTD_FRAME_INTERRUPT;
}

static uint64_t true_register(const struct ptd_unwinding *unwinding,
			      const struct ptd_travel *travel, size_t number, unsigned int reg)
{
	if (!number)
		return known_word(unwinding->registers.of[reg]);
	return known_word(ptd_caller_registers(travel, unwinding->spot.ring,
					       &unwinding->trace.entries.items[number - 1])
				  .of[reg]);
}

/* The same call in the earlier stack, or NULL. Both are counted from their outer ends. */
static const struct ptd_gdb_frame *find_earlier(const struct layout *layout, size_t number)
{
	const struct ptd_backtrace *now = &layout->now->trace, *then;
	const struct ptd_stack_entry *entry = &now->entries.items[number], *other;
	size_t level = now->entries.count - number;

	if (!layout->earlier)
		return NULL;
	then = &layout->earlier->trace;
	if (level > then->entries.count ||
	    then->entries.count - level >= layout->earlier->frames.count ||
	    then->task.pid != now->task.pid)
		return NULL;
	other = &then->entries.items[then->entries.count - level];
	if (other->entered.psb != entry->entered.psb || other->entered.key != entry->entered.key ||
	    (level > 1 ? other[1].at.ip != entry[1].at.ip :
			 !entry->entered.key && then->origin != now->origin))
		return NULL;
	return &layout->earlier->frames.items[then->entries.count - level];
}

/*
 * A top for frame @first, if rsp cannot give one. gdb knows a frame by its top, so that must not
 * move between the steps of one command. Sets @is_carried if an earlier stop decides it.
 */
static uint64_t invent_top(const struct layout *layout, size_t first, size_t end, bool *is_carried)
{
	const struct ptd_unwinding *now = layout->now;
	uint64_t task = now->trace.task.pid > 0 ? (uint64_t)now->trace.task.pid :
						  ~(uint64_t)now->spot.ring->cpu;
	uint64_t below = 0, interrupts = 0;

	for (size_t i = first; i < end; i++) {
		const struct ptd_gdb_frame *earlier = find_earlier(layout, i);

		below += i > first ? now->frames.items[i].shape.size : 0;
		*is_carried = earlier;
		if (earlier)
			return earlier->top - below;
	}
	for (size_t i = end; i < now->trace.entries.count; i++)
		interrupts += was_interrupted(now, i);
	return PTD_STAND_IN_BASE + (task % STAND_IN_PLACES + 2) * STAND_IN_BYTES -
	       interrupts % 8 * (STAND_IN_BYTES / 8) - STAND_IN_BYTES / 16 - below;
}

/* Where the size varies, the top shows at the function's entry, or else by its rbp. */
static bool find_true_top(const struct layout *layout, size_t number)
{
	struct ptd_gdb_frame *frame = &layout->now->frames.items[number];
	uint64_t rbp = true_register(layout->now, layout->travel, number, PTD_RBP);
	uint64_t entry_rsp;

	if (frame->shape.goes_by_rbp)
		frame->top = frame->slots = rbp < frame->sp ? 0 : rbp + frame->shape.rbp_slot;
	if (frame->shape.top_register && frame->top) {
		entry_rsp = number + 1 < layout->now->trace.entries.count ?
				    true_register(layout->now, layout->travel, number + 1,
						  PTD_RSP) :
				    0;
		frame->top = entry_rsp < frame->sp ? 0 : entry_rsp + PTD_WORD;
	}
	return frame->top;
}

/* Places the frames from @first to @end. Returns where it had to give up, which only -P makes it. */
static size_t place_run(const struct layout *layout, size_t first, size_t end)
{
	struct ptd_gdb_frame *frames = layout->now->frames.items;
	bool may_invent = !layout->travel->question->query->only_proved, is_carried = false;
	uint64_t sp = true_register(layout->now, layout->travel, first, PTD_RSP);
	uint64_t top = invent_top(layout, first, end, &is_carried);

	if (!sp && !may_invent)
		return first;
	if (!sp || (is_carried && ptd_is_stand_in(top)))
		sp = top - frames[first].shape.size;
	for (size_t i = first; i < end; sp = frames[i++].top) {
		frames[i].sp = sp;
		frames[i].top = frames[i].slots = sp + frames[i].shape.size;
		if (!frames[i].shape.varies || ptd_is_stand_in(sp) || find_true_top(layout, i))
			continue;
		if (!may_invent)
			return i;
		frames[i].top = frames[i].slots = invent_top(layout, i, end, &is_carried);
	}
	return end;
}

static struct ptd_frame_shape shape_of(const struct ptd_unwinding *unwinding,
				       struct ptd_frame_shapes *shapes,
				       const struct ptd_capture *capture, size_t number)
{
	const struct ptd_stack_entry *entry = &unwinding->trace.entries.items[number];
	struct ptd_frame_shape shape = ptd_frame_shape_at(shapes, capture,
							  ptd_stack_entry_code(entry, number).ip);

	/* A wild return has taken its address off the stack. gdb has a rule of its own for address 0. */
	if (number + 1 < unwinding->trace.entries.count && entry[1].left_by == PTD_FRAME_MISSED &&
	    !entry->at.sym && entry->at.ip)
		shape.size = 0;
	return shape;
}

/* The need for an rbp passes inward, as far as a frame that has put its caller's away. */
static void place_rbp(struct ptd_unwinding *unwinding)
{
	struct ptd_gdb_frame *frames = unwinding->frames.items;

	for (size_t i = unwinding->frames.count; i--;) {
		if (frames[i].shape.goes_by_rbp)
			frames[i].rbp = frames[i].slots - frames[i].shape.rbp_slot;
		else if (frames[i].shape.keeps_rbp && i + 1 < unwinding->frames.count &&
			 !was_interrupted(unwinding, i + 1))
			frames[i].rbp = frames[i + 1].rbp;
	}
}

/* What a register of @frame must be for gdb to find its caller, or 0. */
static uint64_t needed_value(const struct ptd_gdb_frame *frame, unsigned int reg)
{
	if (reg == PTD_RSP || reg == PTD_RBP)
		return reg == PTD_RSP ? frame->sp : frame->rbp;
	return reg && reg == frame->shape.top_register && !frame->shape.top_slot ? frame->top : 0;
}

static void lay_out(struct layout *layout, struct ptd_frame_shapes *shapes)
{
	struct ptd_unwinding *now = layout->now;
	size_t count = now->trace.entries.count, placed = 0, end = 0;

	if (!ptd_vec_reserve(&now->frames, count))
		return;
	for (size_t i = 0; i < count; i++)
		now->frames.items[i] = (struct ptd_gdb_frame){
			.shape = shape_of(now, shapes, layout->travel->question->capture, i)
		};
	while (placed == end && end < count) {
		for (end++; end < count && !was_interrupted(now, end);)
			end++;
		placed = place_run(layout, placed, end);
	}
	now->frames.count = placed;
	place_rbp(now);
	if (!placed || layout->travel->question->query->only_proved)
		return;
	for (unsigned int reg = 0; reg < PTD_REGISTERS; reg++)
		if (needed_value(now->frames.items, reg))
			now->registers.of[reg] = (struct ptd_value){
				needed_value(now->frames.items, reg), .known = UINT8_MAX
			};
}

void ptd_unwinding_move(struct ptd_unwinding *unwinding, struct ptd_travel *travel,
			struct ptd_frame_shapes *shapes, const struct ptd_spot *spot, bool is_step)
{
	PTD_AUTO(ptd_unwinding_fini) struct ptd_unwinding earlier = *unwinding;
	struct layout layout = { unwinding, &earlier, travel };

	*unwinding = (struct ptd_unwinding){ *spot, .registers = ptd_spot_registers(travel, spot) };
	if (!ptd_spot_backtrace(&travel->reels, spot, &unwinding->trace))
		return;
	/* `next` and `finish` run to a breakpoint in a frame that was there before. */
	if (!is_step && !find_earlier(&layout, 0))
		layout.earlier = NULL;
	lay_out(&layout, shapes);
}

static uint64_t return_address(const struct ptd_unwinding *unwinding, size_t number)
{
	const struct ptd_backtrace *trace = &unwinding->trace;

	if (number + 1 == unwinding->frames.count)
		return ptd_origin_mark(number + 1 == trace->entries.count ? trace->origin :
									    PTD_ORIGIN_UNREAD);
	return was_interrupted(unwinding, number + 1) ? PTD_INTERRUPT_MARK :
							trace->entries.items[number + 1].at.ip;
}

bool ptd_unwinding_word(const struct ptd_unwinding *unwinding, uint64_t address, uint64_t *word)
{
	ptd_vec_for_each(frame, &unwinding->frames) {
		size_t number = frame - unwinding->frames.items;

		if (frame->shape.size && address == frame->top - PTD_WORD) {
			*word = return_address(unwinding, number);
			return true;
		}
		if (frame->shape.rbp_slot && address == frame->slots - frame->shape.rbp_slot &&
		    number + 1 < unwinding->frames.count && frame[1].rbp &&
		    !was_interrupted(unwinding, number + 1)) {
			*word = frame[1].rbp;
			return true;
		}
	}
	return false;
}

/* A register of entry @number, which is not the innermost. */
static bool outer_register(const struct ptd_unwinding *unwinding, const struct ptd_travel *travel,
			   size_t number, unsigned int reg, uint64_t *word)
{
	const struct ptd_gdb_frame *frame = &unwinding->frames.items[number];
	struct ptd_value value;

	if (number >= unwinding->frames.count)
		return false;
	*word = reg == PTD_MAIL_RIP ? unwinding->trace.entries.items[number].at.ip :
				      needed_value(frame, reg);
	if (*word || reg == PTD_MAIL_RIP)
		return true;
	value = ptd_caller_registers(travel, unwinding->spot.ring,
				     &unwinding->trace.entries.items[number - 1])
			.of[reg];
	*word = value.bits;
	return ptd_value_is_known(value, PTD_WORD);
}

bool ptd_unwinding_mail(const struct ptd_unwinding *unwinding, const struct ptd_travel *travel,
			uint64_t address, uint64_t *word)
{
	uint64_t box = address >> PTD_MAIL_BOX_BITS << PTD_MAIL_BOX_BITS;
	unsigned int reg = (address - box) / PTD_WORD;

	ptd_vec_for_each(frame, &unwinding->frames) {
		size_t number = frame - unwinding->frames.items;

		if (frame->shape.top_slot && address == frame->slots - frame->shape.top_slot) {
			*word = frame->top;
			return true;
		}
		if (address % PTD_WORD || reg > PTD_MAIL_RIP)
			continue;
		if (box == ptd_mail_box(PTD_INTERRUPT_MARK, frame->top) &&
		    was_interrupted(unwinding, number + 1))
			return outer_register(unwinding, travel, number + 1, reg, word);
		if (box != ptd_mail_box(unwinding->trace.entries.items[number].at.ip, frame->sp))
			continue;
		if (reg != PTD_MAIL_RIP && reg != PTD_RSP)
			return outer_register(unwinding, travel, number + 1, reg, word);
		*word = reg == PTD_RSP ? frame->top : return_address(unwinding, number);
		return true;
	}
	return false;
}
