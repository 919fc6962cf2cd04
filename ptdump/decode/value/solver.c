// SPDX-License-Identifier: GPL-2.0
/* Notes what is proved before anything is assumed, so that each value gets its grade. */
#include "decode/value/solver.h"

struct grading {
	const struct ptd_net *net;
	bool is_blank; /* nothing is to be shown */
};

/* Called once before the assumptions, and once after them. */
static void grade(const struct grading *grading, struct ptd_term term, struct ptd_value *value)
{
	struct ptd_bits bits = grading->is_blank ? (struct ptd_bits){ 0 } :
						   ptd_net_bits(grading->net, term);

	/* A number that is joined to another at an offset may lose bits that were known of it. */
	value->bits = bits.bits | ptd_bits_in_bytes(value->bits, value->proved).bits;
	value->known = ptd_known_bytes(bits) | value->proved;
	if (!grading->net->is_assuming)
		value->proved = value->known;
}

static void grade_access(const struct grading *grading, const struct ptd_model_access *from,
			 struct ptd_access *access)
{
	struct ptd_term address = ptd_net_resolve(grading->net, from->address);
	struct ptd_term length = ptd_net_resolve(grading->net, from->length);

	access->kind = from->kind;
	access->size = from->size;
	access->is_on_stack = from->is_on_stack;
	access->address = address.offset;
	access->base = grading->is_blank ? UINT32_MAX : address.node;
	access->length = length.node ? PTD_UNKNOWN_LENGTH :
				       PTD_MIN(length.offset, PTD_UNKNOWN_LENGTH);
	if (!grading->net->is_assuming) {
		access->is_address_proved = !access->base;
		access->is_length_proved = !length.node;
	}
	if (from->size)
		grade(grading, from->value, &access->value);
}

static void grade_all(const struct ptd_solver *solver, const struct ptd_fed *fed,
		      struct ptd_window *window)
{
	const struct grading grading = { &solver->model.net, window->is_contradicted };

	for (unsigned int reg = 0; reg < PTD_REGISTERS; reg++)
		grade(&grading, fed->first_registers[reg], &window->checkpoints.items[0].of[reg]);
	for (size_t i = 0; i < window->changes.count; i++)
		grade(&grading, solver->changes.items[i], &window->changes.items[i]);
	for (size_t i = 0; i < window->accesses.count; i++)
		grade_access(&grading, &solver->model.accesses.items[fed->first_access + i],
			     &window->accesses.items[i]);
}

#define ALLOCATE(vec, wanted)                        \
	((vec)->count = (vec)->allocated = (wanted), \
	 (vec)->items = calloc((vec)->count + 1, sizeof(*(vec)->items)))

static void make_checkpoints(struct ptd_window *window)
{
	struct ptd_register_values registers = window->checkpoints.items[0];

	for (size_t i = 0; i < window->records.count;) {
		ptd_record_apply(window, &window->records.items[i++], &registers);
		if (i % PTD_RECORDS_PER_CHECKPOINT == 0)
			window->checkpoints.items[i / PTD_RECORDS_PER_CHECKPOINT] = registers;
	}
}

static void place_doubtfully(const struct ptd_model *model, size_t first, struct ptd_window *window)
{
	for (size_t i = 0; i < window->accesses.count; i++) {
		const struct ptd_model_access *access = &model->accesses.items[first + i];
		struct ptd_term address = ptd_net_resolve(&model->net, access->address);
		struct ptd_term length = ptd_net_resolve(&model->net, access->length);

		if (!address.node && !length.node && length.offset < PTD_UNKNOWN_LENGTH) {
			window->accesses.items[i].doubtful_address = address.offset;
			window->accesses.items[i].doubtful_length = length.offset;
		}
	}
}

/* The window after this one began with these. */
static void take_registers(struct ptd_model *model, const struct ptd_future *future,
			   const struct ptd_fed *fed)
{
	for (unsigned int reg = 0; future->carry_count && !fed->ends_unsure && reg < PTD_REGISTERS;
	     reg++) {
		struct ptd_value value = future->carries[future->carry_count - 1].registers.of[reg];

		if (!model->net.is_assuming)
			ptd_model_prove(model, model->registers[reg],
					ptd_bits_in_bytes(value.bits, value.proved));
		if (value.known == UINT8_MAX)
			ptd_model_guess(model, model->registers[reg], ptd_constant(value.bits));
	}
}

static void fill_carry(struct ptd_solver *solver, const struct ptd_fed *fed,
		       const struct ptd_window *window, struct ptd_carry *carry)
{
	if (!carry || solver->model.net.out_of_memory)
		return;
	carry->registers = window->checkpoints.items[0];
	for (unsigned int reg = 0; reg < PTD_REGISTERS; reg++)
		grade(&(struct grading){ &solver->model.net, false }, fed->first_registers[reg],
		      &carry->registers.of[reg]);
	ptd_links_carry(&solver->links, &solver->model, fed->first_access, carry);
}

static void assume(struct ptd_solver *solver, const struct ptd_problem *problem,
		   const struct ptd_fed *fed, struct ptd_window *window)
{
	struct ptd_model *model = &solver->model;

	ptd_links_assume(&solver->links, model, &problem->future);
	grade_all(solver, fed, window);
	fill_carry(solver, fed, window, problem->carry);
	if (!problem->dares || model->net.out_of_memory)
		return;
	take_registers(model, &problem->doubtful_future, fed);
	ptd_links_dare(&solver->links, model, &problem->doubtful_future);
	place_doubtfully(model, fed->first_access, window);
	fill_carry(solver, fed, window, problem->doubtful_carry);
}

enum ptd_status ptd_solve(struct ptd_solver *solver, const struct ptd_problem *problem,
			  struct ptd_window *window, struct ptd_error *err)
{
	struct ptd_final_memory *memory = problem->future.memory;
	struct ptd_model *model = &solver->model;
	struct ptd_fed fed;

	PTD_TRY(ptd_feed(solver, problem, window, &fed, err));
	take_registers(model, &problem->future, &fed);
	ptd_links_read_constants(model, memory);
	if (model->is_contradicted && !window->is_contradicted && window->records.count) {
		window->is_contradicted = true;
		window->contradiction = ptd_record_pos(window, ptd_vec_last(&window->records));
	}
	if (!ALLOCATE(&window->changes, solver->changes.count) ||
	    !ALLOCATE(&window->accesses, model->accesses.count - fed.first_access) ||
	    !ALLOCATE(&window->checkpoints, window->records.count / PTD_RECORDS_PER_CHECKPOINT + 1))
		return ptd_fail_memory(err);
	grade_all(solver, &fed, window);
	if (!window->is_contradicted)
		assume(solver, problem, &fed, window);
	make_checkpoints(window);
	return model->net.out_of_memory || memory->out_of_memory ? ptd_fail_memory(err) : PTD_OK;
}

void ptd_solver_fini(struct ptd_solver *solver)
{
	ptd_opcodes_fini(&solver->opcodes);
	ptd_model_fini(&solver->model);
	ptd_links_fini(&solver->links);
	ptd_vec_fini(&solver->changes);
}
