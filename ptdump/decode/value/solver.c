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

	value->bits = bits.bits;
	value->known = ptd_known_bytes(bits);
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

/* The window after this one began with these. */
static void take_registers(struct ptd_model *model, const struct ptd_register_values *later)
{
	for (unsigned int reg = 0; reg < PTD_REGISTERS; reg++) {
		struct ptd_value value = later->of[reg];
		struct ptd_term assumed = ptd_constant(value.bits);

		ptd_model_prove(model, model->registers[reg],
				ptd_bits_in_bytes(value.bits, value.proved));
		if (value.known == UINT8_MAX)
			ptd_model_guess(model, model->registers[reg], assumed);
	}
}

enum ptd_status ptd_solve(struct ptd_solver *solver, const struct ptd_problem *problem,
			  struct ptd_window *window, struct ptd_carry *carry, struct ptd_error *err)
{
	const struct ptd_future *future = &problem->future;
	struct ptd_model *model = &solver->model;
	struct ptd_fed fed;

	PTD_TRY(ptd_feed(solver, problem, window, &fed, err));
	if (future->carry_count && !fed.ends_unsure)
		take_registers(model, &future->carries[future->carry_count - 1].registers);
	ptd_links_read_constants(model, future->memory);
	if (model->is_contradicted && !window->is_contradicted && window->records.count) {
		window->is_contradicted = true;
		window->contradiction = ptd_record_pos(window, ptd_vec_last(&window->records));
	}
	if (!ALLOCATE(&window->changes, solver->changes.count) ||
	    !ALLOCATE(&window->accesses, model->accesses.count - fed.first_access) ||
	    !ALLOCATE(&window->checkpoints, window->records.count / PTD_RECORDS_PER_CHECKPOINT + 1))
		return ptd_fail_memory(err);
	grade_all(solver, &fed, window);
	if (!window->is_contradicted) {
		ptd_links_assume(&solver->links, model, future);
		grade_all(solver, &fed, window);
	}
	make_checkpoints(window);
	if (carry) {
		*carry = (struct ptd_carry){ window->checkpoints.items[0], .is_closed = true };
		if (!window->is_contradicted && !model->net.out_of_memory)
			ptd_links_carry(&solver->links, model, fed.first_access, carry);
	}
	return model->net.out_of_memory || future->memory->out_of_memory ? ptd_fail_memory(err) :
									   PTD_OK;
}

void ptd_solver_fini(struct ptd_solver *solver)
{
	ptd_opcodes_fini(&solver->opcodes);
	ptd_model_fini(&solver->model);
	ptd_links_fini(&solver->links);
	ptd_vec_fini(&solver->changes);
}
