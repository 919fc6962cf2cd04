// SPDX-License-Identifier: GPL-2.0
/* Follows a value back, through registers and memory, to where it was made. */
#include "query/value/origin.h"

#define DEFAULT_STEPS 40
#define MAX_STEPS 100000
/* How many windows a search for a store goes back on the load's CPU, and on all others together. */
#define OWN_WINDOWS 64
#define OTHERS_WINDOWS 256
/* For the summary: on each CPU, and in all. */
#define BRIEF_WINDOWS 2
#define BRIEF_LIMIT 5

struct follower {
	const struct ptd_question *question;
	struct ptd_values *values;
	struct ptd_trail *trail;
	struct ptd_store_search search;
	struct ptd_lead lead;
	size_t max_steps;
	bool is_brief;
	bool out_of_memory;
};

const struct ptd_ring *ptd_step_ring(const struct ptd_capture *capture,
				     const struct ptd_trail_step *step)
{
	ptd_vec_for_each(ring, &capture->rings)
		if (!ptd_ring_id_compare(ring->id, step->ring))
			return ring;
	return NULL;
}

/* It has no bits but those that it tells, since a saved folder may keep it. */
static struct ptd_holding holding_of(const struct ptd_lead *lead)
{
	const struct ptd_cell *cell = &lead->cell;
	struct ptd_holding holding = { cell->size, lead->reg, .is_on_stack = cell->is_on_stack,
				       .is_doubtful = lead->is_doubtful };

	if (ptd_value_is_known(cell->value, cell->size))
		holding.value = (struct ptd_value){
			cell->value.bits & ptd_width_mask(cell->size), UINT8_MAX,
			ptd_value_is_proved(cell->value, cell->size) ? UINT8_MAX : 0
		};
	if (lead->reg == PTD_NO_REGISTER && !cell->base)
		holding.address = (struct ptd_value){ cell->address, UINT8_MAX,
						      lead->is_address_proved ? UINT8_MAX : 0 };
	return holding;
}

static void add_step(struct follower *f, struct ptd_point point, const struct ptd_lead *read,
		     const struct ptd_lead *wrote)
{
	struct ptd_trail_step step = { .ring = point.owner->ring->id };
	struct ptd_sight sight;

	if (!ptd_point_look(f->values, point, &sight))
		return;
	step.psb = ptd_record_pos(sight.window, sight.record).psb;
	step.key = ptd_record_pos(sight.window, sight.record).key;
	step.tsc = ptd_record_when(sight.window, sight.record).since;
	step.ip = sight.record->opcode->ip;
	if (read)
		step.read = holding_of(read);
	if (wrote)
		step.wrote = holding_of(wrote);
	f->out_of_memory |= !ptd_vec_push(&f->trail->steps, step);
}

/* Adds the step of the instruction at @point, which @made what was followed so far. */
static enum ptd_trail_end pass_through(struct follower *f, struct ptd_point point,
				       const struct ptd_lead *made)
{
	struct ptd_sight sight;
	struct ptd_lead input;

	if (!ptd_point_look(f->values, point, &sight))
		return PTD_TRAIL_OLDER;
	if (!ptd_find_input(point, sight, made, &input)) {
		bool is_constant =
			ptd_value_is_proved(made->cell.value, made->cell.size) &&
			sight.record->kind == PTD_RECORD_INSN &&
			(sight.record->opcode->mnemonic == ZYDIS_MNEMONIC_LEA ||
			 sight.record->opcode->mnemonic == ZYDIS_MNEMONIC_XOR ||
			 sight.record->opcode->operands[0].kind == PTD_OPERAND_IMMEDIATE ||
			 sight.record->opcode->operands[1].kind == PTD_OPERAND_IMMEDIATE);

		add_step(f, point, NULL, made);
		return is_constant ? PTD_TRAIL_CONSTANT : PTD_TRAIL_MADE;
	}
	add_step(f, point, &input, made);
	f->lead = input;
	return PTD_TRAIL_NONE;
}

static enum ptd_trail_end follow_register(struct follower *f)
{
	const struct ptd_lead made = f->lead;
	struct ptd_point point = made.cell.point;
	struct ptd_sight sight;

	while (point.window - made.cell.point.window < OWN_WINDOWS &&
	       ptd_point_back(f->values, &point) && ptd_point_look(f->values, point, &sight)) {
		const struct ptd_value_record *record = sight.record;

		if (record->kind == PTD_RECORD_GAP)
			return record->gap == PTD_GAP_USER ? PTD_TRAIL_FROM_USER : PTD_TRAIL_GAP;
		/* An IN or an OUT is only doubted to leave the other registers alone. */
		if ((record->changed >> made.reg & 1) &&
		    (record->kind != PTD_RECORD_INSN || record->opcode->is_foreign ||
		     (record->opcode->writes >> made.reg & 1)))
			return pass_through(f, point, &made);
	}
	return PTD_TRAIL_OLDER;
}

static bool is_at(const struct follower *f, struct ptd_point point, ZydisMnemonic mnemonic)
{
	struct ptd_sight sight;

	return ptd_point_look(f->values, point, &sight) &&
	       point.record < sight.window->records.count &&
	       sight.record->kind == PTD_RECORD_INSN && sight.record->opcode->mnemonic == mnemonic;
}

/* A register that was pushed and popped has come nowhere, so neither step is worth telling. */
static void drop_saving(struct follower *f)
{
	__auto_type steps = &f->trail->steps;

	if (steps->count >= 2 && ptd_vec_last(steps)->read.size &&
	    ptd_vec_last(steps)[-1].wrote.size &&
	    ptd_vec_last(steps)->read.reg == ptd_vec_last(steps)[-1].wrote.reg)
		steps->count -= 2;
}

static enum ptd_trail_end pass_copy(struct follower *f, const struct ptd_lead *made)
{
	const struct ptd_access *copy = &f->search.access;

	f->lead = *made;
	f->lead.is_doubtful = false;
	f->lead.cell.address += copy->value.bits - copy->address;
	f->lead.cell.base = ptd_value_is_known(copy->value, PTD_WORD) ? 0 : UINT32_MAX;
	f->lead.is_address_proved &= ptd_value_is_proved(copy->value, PTD_WORD);
	add_step(f, made->cell.point, &f->lead, made);
	return f->lead.cell.base ? PTD_TRAIL_NO_ADDRESS : PTD_TRAIL_NONE;
}

/* What the store that was found left of @cell: all of it, or the part that it covers. */
static struct ptd_lead find_stored(const struct ptd_store_search *search,
				   const struct ptd_cell *cell)
{
	const struct ptd_access *access = &search->access;
	struct ptd_lead stored = { *cell, PTD_NO_REGISTER, access->is_address_proved,
				   search->is_doubtful };

	stored.cell.point = search->point;
	stored.cell.is_on_stack = access->is_on_stack;
	if (access->kind == PTD_ACCESS_STORE) {
		stored.cell.address = access->address;
		stored.cell.size = access->size;
	}
	stored.cell.value = ptd_access_value(access, stored.cell.address, stored.cell.size);
	if (!stored.cell.value.known && stored.cell.address == cell->address &&
	    stored.cell.size == cell->size)
		stored.cell.value = ptd_assumed(cell->value);
	return stored;
}

/* Whether the store that was found put a whole register just where @cell is, and by no index. */
static bool is_spill(const struct follower *f, const struct ptd_cell *cell)
{
	struct ptd_sight sight;

	return f->search.access.kind == PTD_ACCESS_STORE &&
	       f->search.access.address == cell->address &&
	       ptd_point_look(f->values, f->search.point, &sight) &&
	       (!sight.record->opcode->memory.size ||
		sight.record->opcode->memory.index == PTD_NO_REGISTER);
}

static enum ptd_trail_end follow_memory(struct follower *f)
{
	const struct ptd_cell cell = f->lead.cell;
	struct ptd_trail *trail = f->trail;
	enum ptd_trail_end end;
	struct ptd_lead stored;

	if (!cell.base)
		ptd_final_value(f->values, cell.address, cell.size, &trail->lacks_page);
	if (f->question->query->only_proved)
		return PTD_TRAIL_UNPROVED;
	ptd_find_store(f->values, &cell, &f->search);
	trail->insns_searched = f->search.insns;
	trail->unplaced_stores = f->search.unplaced_stores;
	trail->rings_unsearched = f->search.rings_unsearched;
	if (!f->search.is_found)
		return cell.base	 ? PTD_TRAIL_NO_ADDRESS :
		       f->search.met_gap ? PTD_TRAIL_GAP :
					   PTD_TRAIL_NO_STORE;
	trail->lacks_page = false;
	stored = find_stored(&f->search, &cell);
	if (ptd_values_differ(cell.value,
			      ptd_access_value(&f->search.access, cell.address, cell.size))) {
		add_step(f, f->search.point, NULL, &stored);
		return PTD_TRAIL_DIFFERS;
	}
	end = f->search.access.kind == PTD_ACCESS_COPY ? pass_copy(f, &stored) :
							 pass_through(f, f->search.point, &stored);
	if (is_at(f, cell.point, ZYDIS_MNEMONIC_POP) &&
	    is_at(f, f->search.point, ZYDIS_MNEMONIC_PUSH))
		drop_saving(f);
	/* What a function keeps on its own stack for a while is not the store that matters. */
	if (f->is_brief &&
	    !(cell.is_on_stack && stored.cell.is_on_stack && f->lead.reg != PTD_NO_REGISTER &&
	      end == PTD_TRAIL_NONE && is_spill(f, &cell)))
		return PTD_TRAIL_CUT_SHORT;
	return end;
}

static enum ptd_status follow(struct follower *f, struct ptd_error *err)
{
	struct ptd_trail *trail = f->trail;

	trail->first = holding_of(&f->lead);
	if (trail->start != PTD_START_ASKED)
		add_step(f, f->lead.cell.point, &f->lead, NULL);
	for (size_t turns = 0; !trail->end && !f->out_of_memory; turns++) {
		if (trail->steps.count >= f->max_steps || turns >= MAX_STEPS)
			trail->end = PTD_TRAIL_CUT_SHORT;
		else
			trail->end = f->lead.reg == PTD_NO_REGISTER ? follow_memory(f) :
								      follow_register(f);
	}
	return f->out_of_memory ? ptd_fail_memory(err) : ptd_values_verdict(f->values, PTD_OK, err);
}

static const struct ptd_scope *choose_scope(const struct ptd_question *question)
{
	const struct ptd_query *query = question->query;

	ptd_vec_for_each(scope, &question->scopes)
		if (question->scopes.count == 1 ||
		    (query->has_end ? !ptd_ring_id_compare(scope->ring->id, query->end_ring) :
				      ptd_ring_crashed(question->capture, scope->ring)))
			return scope;
	return NULL;
}

/* What -w names, as it is at the view's end. */
static enum ptd_status find_asked(struct follower *f, const struct ptd_scope *scope,
				  struct ptd_error *err)
{
	const struct ptd_query *query = f->question->query;
	struct ptd_watched watched = { 0 };
	struct ptd_point point;
	struct ptd_sight sight;

	if (query->what.kind != PTD_WHAT_REGISTER)
		PTD_TRY(ptd_watched_find(&watched, f->question, err));
	if (!ptd_point_within(f->values, scope->ring, scope->end, &point) ||
	    !ptd_point_look(f->values, point, &sight))
		return ptd_values_verdict(f->values, PTD_OK, err) ?:
								    ptd_fail(err, PTD_NOT_FOUND,
									     "dump.%s has no kernel code by the view's end",
									     scope->ring->name);
	/* The frame that an interrupt pushes is no part of what led to it. */
	if (sight.record->kind != PTD_RECORD_INTERRUPT) {
		point.record++;
		sight.record++;
	}
	if (query->what.kind == PTD_WHAT_REGISTER)
		f->lead = ptd_register_lead(point, sight, query->what.number, query->what.size);
	else
		f->lead = (struct ptd_lead){ { point, ptd_watched_address(&watched, scope->ring),
					       .size = watched.size },
					     PTD_NO_REGISTER,
					     .is_address_proved = true };
	return PTD_OK;
}

enum ptd_status ptd_origin_read(struct ptd_trail *trail, const struct ptd_question *question,
				struct ptd_error *err)
{
	const struct ptd_capture *capture = question->capture;
	const struct ptd_scope *scope = choose_scope(question);
	PTD_AUTO(ptd_free_ptr)
	const struct ptd_ring **rings = calloc(capture->rings.count + 1, sizeof(void *));
	unsigned int share = OTHERS_WINDOWS / PTD_MAX(capture->rings.count, 1);
	struct follower f = {
		question,
		question->values,
		trail,
		{ rings, capture->rings.count, OWN_WINDOWS,
		  .other_windows = PTD_MIN(PTD_MAX(share, BRIEF_WINDOWS), OWN_WINDOWS) },
		.max_steps = question->query->count ?: DEFAULT_STEPS,
	};

	if (!rings)
		return ptd_fail_memory(err);
	if (!scope)
		return ptd_fail(
			err, PTD_NOT_FOUND,
			"there is no crashing CPU to start from here; name one with -c, or a position with -e");
	f.values->seeks_stores = true;
	ptd_vec_for_each(ring, &capture->rings)
		rings[ptd_ring_number(capture, ring)] = ring;
	if (question->query->what.kind)
		PTD_TRY(find_asked(&f, scope, err));
	else if (!ptd_find_fault_lead(f.values, scope->ring, &f.lead, &trail->start))
		return ptd_values_verdict(f.values, PTD_OK, err) ?:
								   ptd_fail(
									   err, PTD_NOT_FOUND,
									   "the trace of dump.%s does not end in a fault that is about a value; name a register or an address with -w",
									   scope->ring->name);
	return follow(&f, err);
}

/* Keeps the first step, and the last, and the load that led to the last if that is a store. */
static void abridge(struct ptd_trail *trail)
{
	__auto_type steps = &trail->steps;
	size_t tail = ptd_is_memory(&ptd_vec_last(steps)->wrote) ? 2 : 1;

	if (steps->count > 1 + tail) {
		memmove(steps->items + 1, steps->items + steps->count - tail,
			tail * sizeof(*steps->items));
		steps->count = 1 + tail;
	}
	if (tail == 2)
		ptd_vec_last(steps)->read = (struct ptd_holding){ 0 };
}

enum ptd_status ptd_origin_read_briefly(struct ptd_trail *trail,
					const struct ptd_question *question,
					const struct ptd_ring *const *rings, size_t count,
					struct ptd_error *err)
{
	struct follower f = { question,
			      question->values,
			      trail,
			      { rings, count, BRIEF_WINDOWS, .other_windows = BRIEF_WINDOWS },
			      .max_steps = DEFAULT_STEPS,
			      .is_brief = true };

	f.values->seeks_stores = true;
	f.values->window_limit = f.values->windows_solved + BRIEF_LIMIT;
	if (!ptd_find_fault_lead(f.values, rings[0], &f.lead, &trail->start))
		return ptd_values_verdict(f.values, PTD_OK, err);
	PTD_TRY(follow(&f, err));
	if (trail->steps.count)
		abridge(trail);
	else
		trail->end = PTD_TRAIL_NONE;
	return PTD_OK;
}
