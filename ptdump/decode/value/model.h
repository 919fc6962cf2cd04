/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A CPU that runs on unknown numbers. What the instructions and their branches prove goes into its
 * net at once. What would be an assumption is only listed, for links.c.
 */
#ifndef PTD_DECODE_VALUE_MODEL_H
#define PTD_DECODE_VALUE_MODEL_H

#include "decode/value/net.h"
#include "decode/value/window.h"

struct ptd_model_access {
	struct ptd_term address, value, length;
	const struct ptd_opcode *opcode;
	uint8_t kind, size;
	bool is_on_stack;
	bool releases; /* a pop: the slot is free afterwards */
	bool follows_wait; /* the CPU waited, or switched tasks, since the one before */
	bool follows_gap; /* kernel code that we did not see ran since the one before */
};

/* Two numbers that are equal unless something odd happened. */
struct ptd_guess {
	struct ptd_term a, b;
};

/* The flags, as the comparisons that they stand for. */
struct ptd_flags {
	enum {
		PTD_FLAGS_UNKNOWN,
		PTD_FLAGS_OF_RESULT, /* ZF and SF are those of `a`, and `b` is 0 */
		PTD_FLAGS_OF_COMPARISON, /* ZF, SF and OF are those of `a` less `b` */
	} kind;
	struct ptd_term a, b;
	bool has_carry; /* CF says that `lower` is below `higher` */
	struct ptd_term lower, higher;
	uint8_t width;
};

struct ptd_model {
	struct ptd_net net;
	struct ptd_term registers[PTD_REGISTERS];
	struct ptd_flags flags;
	uint64_t per_cpu; /* the base of gs, or 0 */
	struct ptd_term gs;
	bool has_direction; /* DF was set, in the function `direction_sym` */
	uint32_t direction_sym;

	const struct ptd_opcode *opcode; /* the last that ran, until we see where it led */
	struct ptd_term address; /* of its memory operand */
	enum {
		PTD_LEADS_ON, /* to the next instruction, or to a direct branch's target */
		PTD_LEADS_IF, /* to its target, if `outcome` is 1 */
		PTD_LEADS_TO, /* the address `outcome` */
		PTD_LEADS_TO_HANDLER,
		PTD_LEADS_ANYWHERE,
	} leads;
	struct ptd_term outcome;
	uint16_t changed; /* the registers that were set since this was last cleared */
	bool is_after_gap, is_after_wait;
	bool is_contradicted;

	PTD_VEC(struct ptd_model_access) accesses;
	PTD_VEC(struct ptd_guess) guesses;
};

/* Begins anew with a zeroed or used @model. The net says whether memory was short. */
void ptd_model_start(struct ptd_model *model, uint64_t per_cpu);
void ptd_model_fini(struct ptd_model *model);

/* Says that the last instruction led to @ip. False if it cannot have. */
bool ptd_model_arrive(struct ptd_model *model, uint64_t ip);
/* Forgets all that the CPU held. */
void ptd_model_cut(struct ptd_model *model, bool hides_stores);
/* The CPU pushes a frame to come back to @ip, perhaps on a stack of the handler's own. */
void ptd_model_interrupt(struct ptd_model *model, uint64_t ip, bool has_error_code,
			 bool switches_stack);
void ptd_model_prove(struct ptd_model *model, struct ptd_term term, struct ptd_bits bits);

/* rules.c */
void ptd_model_run(struct ptd_model *model, const struct ptd_opcode *opcode);
/* An unknown number of the turns of a REP instruction. */
void ptd_model_run_turns(struct ptd_model *model, const struct ptd_opcode *opcode);
bool ptd_has_rule(ZydisMnemonic mnemonic);

/* The rest is for the rules. */
static inline void ptd_model_set(struct ptd_model *model, unsigned int reg, struct ptd_term term)
{
	model->registers[reg] = term;
	model->changed |= 1u << reg;
}

void ptd_model_forget(struct ptd_model *model, unsigned int registers);
/* A new number that is assumed to be @term. */
struct ptd_term ptd_model_presume(struct ptd_model *model, struct ptd_term term);
void ptd_model_guess(struct ptd_model *model, struct ptd_term a, struct ptd_term b);
/* A load or a store need not give its length. */
void ptd_model_access(struct ptd_model *model, struct ptd_model_access access);

#endif
