/* SPDX-License-Identifier: GPL-2.0 */
/* One stretch of a ring, with all that is known of its values. */
#ifndef PTD_DECODE_VALUE_WINDOW_H
#define PTD_DECODE_VALUE_WINDOW_H

#include "decode/value/opcode.h"

enum ptd_record_kind {
	PTD_RECORD_INSN,
	PTD_RECORD_TURNS, /* those that a REP instruction made before it was interrupted */
	PTD_RECORD_INTERRUPT, /* its opcode has not run */
	PTD_RECORD_GAP, /* nothing is carried over it. It has no opcode */
};

/* Something that happened. Its changes and accesses reach to those of the next. */
struct ptd_value_record {
	const struct ptd_opcode *opcode;
	uint32_t first_change, first_access;
	uint32_t stretch;
	uint32_t key; /* of its position, from that of the stretch */
	uint16_t changed; /* a bit for each register. It has a change for each, in that order */
	uint8_t kind;
	uint8_t gap; /* an enum ptd_gap, or PTD_GAP_KINDS if the flow shows none */
};

/* Records of one period that have one time. */
struct ptd_stretch {
	struct ptd_pos pos;
	struct ptd_when when;
};

enum ptd_access_kind {
	PTD_ACCESS_LOAD,
	PTD_ACCESS_STORE,
	PTD_ACCESS_FILL, /* of a range, whose bytes repeat those of the value */
	PTD_ACCESS_COPY, /* to a range. The value is the address of the source */
	PTD_ACCESS_SPOIL, /* it may have stored anything in a range */
	PTD_ACCESS_RELEASE, /* of part of the stack, for anyone to overwrite */
};

#define PTD_UNKNOWN_LENGTH UINT32_MAX

struct ptd_access {
	/* Unless `base` is 0, this is only an offset from some address that is not known. */
	uint64_t address;
	struct ptd_value value;
	uint32_t base; /* names that address, within one window */
	uint32_t length;
	/* By assumptions that are too often wrong to show. It only serves to find a store to an address. */
	uint64_t doubtful_address;
	uint32_t doubtful_length;
	uint8_t kind;
	uint8_t size; /* of the value */
	bool is_address_proved, is_length_proved;
	bool is_on_stack; /* it goes by rsp */
};

#define PTD_RECORDS_PER_CHECKPOINT 32

struct ptd_register_values {
	struct ptd_value of[PTD_REGISTERS];
};

struct ptd_window {
	PTD_VEC(struct ptd_value_record) records; /* and one past them, which only ends the last */
	PTD_VEC(struct ptd_stretch) stretches;
	PTD_VEC(struct ptd_value) changes;
	PTD_VEC(struct ptd_access) accesses;
	PTD_VEC(struct ptd_register_values) checkpoints;
	bool is_contradicted; /* proved values conflict, so it shows none */
	struct ptd_pos contradiction;
};

static inline struct ptd_pos ptd_record_pos(const struct ptd_window *window,
					    const struct ptd_value_record *record)
{
	struct ptd_pos pos = window->stretches.items[record->stretch].pos;

	return (struct ptd_pos){ pos.psb, pos.key + record->key };
}

static inline struct ptd_when ptd_record_when(const struct ptd_window *window,
					      const struct ptd_value_record *record)
{
	return window->stretches.items[record->stretch].when;
}

#define ptd_for_each_access(access, window, record)                                               \
	for (const struct ptd_access *access = (window)->accesses.items + (record)->first_access; \
	     (access) < (window)->accesses.items + (record)[1].first_access; (access)++)

static inline struct ptd_value ptd_access_address(const struct ptd_access *access)
{
	return access->base ? (struct ptd_value){ 0 } :
			      (struct ptd_value){ access->address, UINT8_MAX,
						  access->is_address_proved ? UINT8_MAX : 0 };
}

/* Makes @registers, which are those before @record, the ones after it. */
void ptd_record_apply(const struct ptd_window *window, const struct ptd_value_record *record,
		      struct ptd_register_values *registers);
/* Those just before @record, which may be the one past the last. */
void ptd_registers_before(const struct ptd_window *window, const struct ptd_value_record *record,
			  struct ptd_register_values *registers);
/* The number of the first record that is not before @pos. */
size_t ptd_window_find(const struct ptd_window *window, struct ptd_pos pos);
size_t ptd_window_bytes(const struct ptd_window *window);
void ptd_window_fini(struct ptd_window *window);

#endif
