// SPDX-License-Identifier: GPL-2.0
/* The model's state, and what happens between instructions. */
#include "decode/value/model.h"

/* SDM volume 3, "64-Bit Mode Stack Frame": rip, cs, rflags, rsp and ss, below an aligned rsp. */
#define FRAME_BYTES 40
#define FRAME_RSP 24
#define STACK_ALIGNMENT 16

void ptd_model_start(struct ptd_model *model, uint64_t per_cpu)
{
	ptd_net_clear(&model->net);
	model->accesses.count = model->guesses.count = 0;
	model->per_cpu = per_cpu;
	model->has_direction = model->is_contradicted = false;
	ptd_model_cut(model, true);
}

void ptd_model_fini(struct ptd_model *model)
{
	ptd_net_fini(&model->net);
	ptd_vec_fini(&model->accesses);
	ptd_vec_fini(&model->guesses);
}

void ptd_model_forget(struct ptd_model *model, unsigned int registers)
{
	for (; registers; registers &= registers - 1)
		ptd_model_set(model, __builtin_ctz(registers),
			      ptd_net_unknown(&model->net, PTD_WORD));
}

void ptd_model_cut(struct ptd_model *model, bool hides_stores)
{
	ptd_model_forget(model, PTD_ALL_REGISTERS);
	model->flags = (struct ptd_flags){ 0 };
	model->gs = model->per_cpu ? ptd_constant(model->per_cpu) :
				     ptd_net_unknown(&model->net, PTD_WORD);
	model->opcode = NULL;
	model->leads = PTD_LEADS_ANYWHERE;
	model->is_after_gap |= hides_stores;
	model->is_after_wait = true;
}

void ptd_model_prove(struct ptd_model *model, struct ptd_term term, struct ptd_bits bits)
{
	model->is_contradicted |= !ptd_net_learn(&model->net, term, bits);
}

void ptd_model_guess(struct ptd_model *model, struct ptd_term a, struct ptd_term b)
{
	model->net.out_of_memory |= !ptd_vec_push(&model->guesses, (struct ptd_guess){ a, b });
}

struct ptd_term ptd_model_presume(struct ptd_model *model, struct ptd_term term)
{
	struct ptd_term presumed = ptd_net_unknown(&model->net, PTD_WORD);

	ptd_model_guess(model, presumed, term);
	return presumed;
}

void ptd_model_access(struct ptd_model *model, struct ptd_model_access access)
{
	if (access.kind <= PTD_ACCESS_STORE)
		access.length = ptd_constant(access.size);
	access.opcode = model->opcode;
	access.follows_gap = model->is_after_gap;
	access.follows_wait = model->is_after_wait;
	model->is_after_gap = model->is_after_wait = false;
	model->net.out_of_memory |= !ptd_vec_push(&model->accesses, access);
}

bool ptd_model_arrive(struct ptd_model *model, uint64_t ip)
{
	const struct ptd_opcode *last = model->opcode;
	uint64_t next = last ? last->ip + last->length : 0;
	unsigned int leads = model->leads;

	model->leads = PTD_LEADS_ANYWHERE;
	if (!last)
		return true;
	switch (leads) {
	case PTD_LEADS_ON:
		return ip == (last->is_direct ? last->immediate : next);
	case PTD_LEADS_IF:
		if (ip != next && ip != last->immediate)
			return false;
		if (next != last->immediate)
			ptd_model_prove(model, model->outcome, ptd_bits_of(ip != next));
		return true;
	case PTD_LEADS_TO:
		ptd_model_prove(model, model->outcome, ptd_bits_of(ip));
		return true;
	default:
		return true;
	}
}

static void push_in_frame(struct ptd_model *model, struct ptd_term address, struct ptd_term value)
{
	ptd_model_access(model, (struct ptd_model_access){ address, value, .kind = PTD_ACCESS_STORE,
							   .size = PTD_WORD, .is_on_stack = true });
}

void ptd_model_interrupt(struct ptd_model *model, uint64_t ip, bool has_error_code,
			 bool switches_stack)
{
	struct ptd_net *net = &model->net;
	struct ptd_term old = model->registers[PTD_RSP], frame = ptd_net_unknown(net, PTD_WORD);

	/* Which stack a handler gets is up to the IDT, which we know only by the handler's name. */
	if (!switches_stack)
		ptd_model_guess(model, ptd_term_plus(frame, FRAME_BYTES),
				ptd_net_apply(net, PTD_OP_AND, PTD_WORD, old,
					      ptd_constant(-STACK_ALIGNMENT)));
	model->opcode = NULL;
	model->leads = PTD_LEADS_ANYWHERE;
	model->flags = (struct ptd_flags){ 0 };
	ptd_model_set(model, PTD_RSP, ptd_term_plus(frame, has_error_code ? -PTD_WORD : 0));
	for (int at = FRAME_BYTES - PTD_WORD; at >= (has_error_code ? -PTD_WORD : 0);
	     at -= PTD_WORD)
		push_in_frame(model, ptd_term_plus(frame, at),
			      at == FRAME_RSP ? old :
			      at	      ? ptd_net_unknown(net, PTD_WORD) :
						ptd_constant(ip));
}
