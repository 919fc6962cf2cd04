// SPDX-License-Identifier: GPL-2.0
/* Feeds a stretch of a ring's flow to the model, and lists what happened in it. */
#include "decode/flow/known_functions.h"
#include "decode/flow/steps.h"
#include "decode/value/solver.h"

/* The entry to __switch_to(prev, next). */
struct switch_entry {
	struct ptd_pos pos;
	struct ptd_term prev, next;
};

struct feeder {
	struct ptd_solver *solver;
	struct ptd_model *model;
	const struct ptd_problem *problem;
	const struct ptd_capture *capture;
	struct ptd_window *window;
	struct ptd_fed *fed;
	const struct ptd_counted_period *period;
	struct ptd_pos pos;
	struct ptd_when when;
	bool has_begun; /* the lead-in is over */
	bool is_unsure;
	PTD_VEC(struct switch_entry) switches;
	size_t switches_named;
	uint64_t task; /* the address of the one that the last of those led to, or 0 */
};

static int64_t moment_now(const struct feeder *f)
{
	return f->period->first + (int64_t)f->pos.key;
}

static void check_memory(struct feeder *f, bool is_enough)
{
	f->model->net.out_of_memory |= !is_enough;
}

static void end_lead_in(struct feeder *f)
{
	f->has_begun = true;
	memcpy(f->fed->first_registers, f->model->registers, sizeof(f->model->registers));
	f->fed->first_access = f->model->accesses.count;
	f->model->changed = 0;
}

/* Comes before the model is told of it. */
static void begin_record(struct feeder *f, enum ptd_record_kind kind,
			 const struct ptd_opcode *opcode, enum ptd_gap gap)
{
	struct ptd_window *window = f->window;
	const struct ptd_stretch *last = window->stretches.count ?
						 ptd_vec_last(&window->stretches) :
						 NULL;

	if (moment_now(f) < f->problem->first)
		return;
	if (!f->has_begun)
		end_lead_in(f);
	if (!last || last->pos.psb != f->pos.psb || last->when.since != f->when.since ||
	    last->when.by != f->when.by)
		check_memory(f, ptd_vec_push(&window->stretches,
					     (struct ptd_stretch){ f->pos, f->when }));
	if (f->model->net.out_of_memory)
		return;
	check_memory(
		f, ptd_vec_push(
			   &window->records,
			   (struct ptd_value_record){
				   .opcode = opcode,
				   .first_change = f->solver->changes.count,
				   .first_access = f->model->accesses.count - f->fed->first_access,
				   .stretch = window->stretches.count - 1,
				   .key = f->pos.key - ptd_vec_last(&window->stretches)->pos.key,
				   .kind = kind,
				   .gap = gap,
			   }));
}

static void end_record(struct feeder *f)
{
	struct ptd_model *model = f->model;

	if (model->is_contradicted && !f->window->is_contradicted) {
		f->window->is_contradicted = true;
		f->window->contradiction = f->pos;
	}
	if (!f->has_begun || model->net.out_of_memory)
		return;
	ptd_vec_last(&f->window->records)->changed = model->changed;
	for (; model->changed; model->changed &= model->changed - 1)
		check_memory(f, ptd_vec_push(&f->solver->changes,
					     model->registers[__builtin_ctz(model->changed)]));
}

/* In user mode, or in a guest, none of this kernel's code runs on the CPU. */
static void take_gap(struct feeder *f, enum ptd_gap gap)
{
	begin_record(f, PTD_RECORD_GAP, NULL, gap);
	ptd_model_cut(f->model, gap > PTD_GAP_GUEST);
	end_record(f);
}

static void arrive(struct feeder *f, uint64_t ip)
{
	if (!ptd_model_arrive(f->model, ip))
		take_gap(f, PTD_GAP_KINDS);
}

/* Flow that may be wrong proves nothing, so the model is not told of it. */
static void settle_doubt(struct feeder *f)
{
	bool is_patched = moment_now(f) < f->problem->moments->doubted_until;
	bool is_unsure = is_patched || f->pos.key >= f->period->doubted_from;

	if (is_unsure != f->is_unsure)
		take_gap(f, is_patched ? PTD_GAP_PATCHED : PTD_GAP_UNVERIFIED);
	f->is_unsure = is_unsure;
}

static void enter_handler(struct feeder *f, uint64_t from, uint64_t handler)
{
	const struct ptd_symbols *symbols = &f->capture->symbols;
	uint32_t sym = ptd_symbols_find(symbols, handler);
	unsigned int traits = ptd_symbol_traits(symbols, sym);

	ptd_model_interrupt(f->model, from, traits & PTD_FN_GETS_ERROR_CODE,
			    !sym || (traits & PTD_FN_HAS_OWN_STACK));
}

static void drop_anchor(struct feeder *f, uint64_t ip)
{
	ptd_vec_for_each(anchor, f->problem->anchors) {
		if (anchor->pos.psb != f->pos.psb || anchor->pos.key != f->pos.key ||
		    anchor->registers.ip != ip)
			continue;
		for (unsigned int reg = 0; reg < PTD_REGISTERS; reg++)
			ptd_model_prove(f->model, f->model->registers[reg],
					ptd_bits_of(anchor->registers.values[reg]));
	}
}

static const struct ptd_opcode *get_opcode(struct feeder *f, const struct ptd_step *block,
					   uint64_t ip)
{
	const struct ptd_opcode *opcode = ptd_opcodes_get(&f->solver->opcodes, f->capture, block,
							  ip);

	check_memory(f, opcode);
	return opcode;
}

/* What shows only when @next is about to run. It has the position just before that. */
static void lead_to(struct feeder *f, const struct ptd_opcode *next)
{
	const struct ptd_anchors *anchors = f->problem->anchors;
	const struct ptd_opcode *last = f->model->opcode;

	/* The trace has no event for an INT3. */
	if (last && f->model->leads == PTD_LEADS_TO_HANDLER) {
		begin_record(f, PTD_RECORD_INTERRUPT, last, 0);
		enter_handler(f, last->ip + last->length, next->ip);
		end_record(f);
	}
	settle_doubt(f);
	arrive(f, next->ip);
	if (ptd_unlikely(anchors->entry.key == f->pos.key) && anchors->entry.psb == f->pos.psb &&
	    anchors->entry_rsp)
		ptd_model_guess(f->model, f->model->registers[PTD_RSP],
				ptd_constant(anchors->entry_rsp));
}

static void take_interrupt(struct feeder *f, const struct ptd_step *event)
{
	const struct ptd_opcode *opcode = get_opcode(f, &(struct ptd_step){ .sym = event->sym },
						     event->ip);

	if (!opcode)
		return;
	if (f->model->leads == PTD_LEADS_TO_HANDLER && f->model->opcode->ip != event->ip)
		lead_to(f, opcode);
	arrive(f, event->ip);
	if (opcode->repeats && !f->is_unsure) {
		begin_record(f, PTD_RECORD_TURNS, opcode, 0);
		ptd_model_run_turns(f->model, opcode);
		ptd_model_arrive(f->model, event->ip);
		end_record(f);
	}
	begin_record(f, PTD_RECORD_INTERRUPT, opcode, 0);
	if (!f->is_unsure) {
		drop_anchor(f, event->ip);
		enter_handler(f, event->ip, event->target);
	}
	end_record(f);
}

static void take_event(struct feeder *f, const struct ptd_step *event)
{
	settle_doubt(f);
	if (event->kind == PTD_STEP_INTERRUPT)
		take_interrupt(f, event);
	else if (event->kind == PTD_STEP_ABORT)
		take_gap(f, PTD_GAP_KINDS);
	else if ((event->kind == PTD_STEP_GAP && !(ptd_gaps[event->gap].is_note && f->is_unsure)) ||
		 (event->kind == PTD_STEP_RESUME && f->model->opcode))
		take_gap(f, event->gap);
}

static void take_block(struct feeder *f, const struct ptd_step_cursor *cursor)
{
	const struct ptd_step *block = cursor->step;
	uint64_t ip = block->ip;

	if (block->fn_kind == PTD_FN_SWITCH && (block->flags & PTD_STEP_AT_ENTRY) &&
	    !f->is_unsure) {
		f->model->is_after_wait = true;
		check_memory(f, ptd_vec_push(&f->switches,
					     (struct switch_entry){
						     cursor->pos, f->model->registers[PTD_RDI],
						     f->model->registers[PTD_RSI] }));
	}
	for (unsigned int i = 0; i < block->count; i++) {
		const struct ptd_opcode *opcode = get_opcode(f, block, ip);

		if (!opcode)
			return;
		ip += opcode->length;
		f->pos.key = cursor->pos.key + 2ull * i;
		if (moment_now(f) + 1 < f->problem->lead_in)
			continue;
		lead_to(f, opcode);
		f->pos.key++;
		if (moment_now(f) > f->problem->last)
			return;
		begin_record(f, PTD_RECORD_INSN, opcode, 0);
		if (!f->is_unsure)
			ptd_model_run(f->model, opcode);
		end_record(f);
	}
}

static void take_flow(struct feeder *f, const struct ptd_flow *flow)
{
	struct ptd_step_cursor cursor = { .flow = flow };

	f->period = ptd_period_of(f->problem->moments, flow->psb);
	while (ptd_step_next(&cursor) && !f->model->net.out_of_memory) {
		f->pos = cursor.pos;
		f->when = cursor.when;
		if (moment_now(f) > f->problem->last)
			return;
		if (moment_now(f) + 2l * cursor.step->count < f->problem->lead_in)
			continue;
		if (cursor.step->count)
			take_block(f, &cursor);
		else
			take_event(f, cursor.step);
	}
}

static bool take_flows(void *ctx, const struct ptd_flow *flows, size_t count, uint64_t index)
{
	(void)index;
	for (size_t i = 0; i < count; i++)
		take_flow(ctx, &flows[i]);
	return true;
}

static uint64_t address_of_task(const struct ptd_capture *capture, const struct ptd_ring *ring,
				const struct ptd_task *task)
{
	ptd_vec_for_each(live, &capture->live_tasks) {
		const char *cpu = strchr(live->task.comm, '/');

		if (task && live->task.pid == task->pid &&
		    (task->pid || (cpu && !strcmp(cpu + 1, ring->name))))
			return live->addr;
	}
	return 0;
}

/* The recorded switches name the tasks, and from a task's address its stack and much else follow. */
static void name_switch(void *ctx, const struct ptd_cpu *cpu, const struct ptd_move *move)
{
	struct feeder *f = ctx;
	uint64_t prev = move->kind == PTD_MOVE_SWITCH ? f->task : 0;
	const struct switch_entry *entry = NULL;

	if (move->kind == PTD_MOVE_GAP && move->gap <= PTD_GAP_GUEST)
		return;
	for (; f->switches_named < f->switches.count; f->switches_named++) {
		entry = &f->switches.items[f->switches_named];
		if (!ptd_pos_before(entry->pos, move->pos))
			break;
	}
	f->task = move->kind == PTD_MOVE_SWITCH ?
			  address_of_task(f->capture, cpu->ring, move->task) :
			  0;
	if (!entry || entry->pos.psb != move->pos.psb || entry->pos.key != move->pos.key)
		return;
	if (prev)
		ptd_model_guess(f->model, entry->prev, ptd_constant(prev));
	if (f->task)
		ptd_model_guess(f->model, entry->next, ptd_constant(f->task));
}

static void feeder_fini(struct feeder *f)
{
	ptd_vec_fini(&f->switches);
}

enum ptd_status ptd_feed(struct ptd_solver *solver, const struct ptd_problem *problem,
			 struct ptd_window *window, struct ptd_fed *fed, struct ptd_error *err)
{
	const struct ptd_moments *moments = problem->moments;
	const struct ptd_counted_period *last = ptd_period_reaching(moments, problem->last + 1);
	PTD_AUTO(feeder_fini)
	struct feeder f = { solver, &solver->model, problem, moments->engine->capture,
			    window, .fed = fed };
	PTD_AUTO(ptd_replay_fini)
	struct ptd_replay replay = {
		.engine = moments->engine,
		.ring = moments->ring,
		.first = ptd_period_reaching(moments, problem->lead_in)->psb,
		.bound = { { last->psb, PTD_MAX(problem->last + 1 - last->first, 1) },
			   PTD_TSC_NEVER },
		.listener = { name_switch, &f, .wanted = PTD_MOVES(SWITCH) | PTD_MOVES(GAP) },
		.on_flows = take_flows,
		.budget = moments->ring->length + 1,
	};

	solver->changes.count = 0;
	ptd_model_start(f.model, moments->ring->per_cpu);
	if (f.model->net.out_of_memory)
		return ptd_fail_memory(err);
	PTD_TRY(ptd_replay_run(&replay, err));
	if (!f.has_begun)
		end_lead_in(&f);
	fed->ends_unsure = f.is_unsure;
	if (f.model->net.out_of_memory || !ptd_vec_reserve(&window->records, 1))
		return ptd_fail_memory(err);
	window->records.items[window->records.count] = (struct ptd_value_record){
		.first_change = solver->changes.count,
		.first_access = f.model->accesses.count - fed->first_access,
	};
	return PTD_OK;
}
