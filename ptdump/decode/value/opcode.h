/* SPDX-License-Identifier: GPL-2.0 */
/* An instruction as the rules see it: its operands, and the registers that it reads and writes. */
#ifndef PTD_DECODE_VALUE_OPCODE_H
#define PTD_DECODE_VALUE_OPCODE_H

#include "capture/capture.h"
#include "decode/flow/flow.h"
#include "decode/flow/insn.h"
#include "decode/value/table.h"

enum ptd_operand_kind {
	PTD_OPERAND_NONE,
	PTD_OPERAND_REGISTER,
	PTD_OPERAND_MEMORY,
	PTD_OPERAND_IMMEDIATE,
};

struct ptd_operand {
	uint8_t kind, size;
	uint8_t reg;
	bool is_high; /* ah, bh, ch or dh */
};

/* The one memory operand that is spelled out. */
struct ptd_memory_operand {
	uint64_t displacement; /* with that of rip, if it is relative */
	uint16_t size; /* 0 if there is none, or it is only an address */
	uint8_t base, index, scale;
	bool is_short; /* its address has 32 bits */
	bool is_per_cpu;
	bool is_obscure; /* its address depends on more than this */
	bool is_read, is_written, may_be_written;
};

struct ptd_opcode {
	uint64_t ip;
	uint64_t immediate; /* or the target of a direct branch */
	struct ptd_memory_operand memory;
	struct ptd_operand operands[3];
	uint32_t sym;
	uint32_t other_version; /* of the code at this address, by its number; or 0 */
	uint16_t mnemonic;
	uint16_t reads, writes; /* a bit for each register */
	uint16_t inputs; /* those that it reads other than to address memory */
	uint8_t read_sizes[PTD_REGISTERS]; /* how many of each one's low bytes */
	uint8_t length, width; /* a length of 0 means that it does not decode */
	uint8_t bytes[PTD_MAX_INSN_SIZE];
	bool is_patched; /* those are not the dump's */
	bool is_plain; /* `operands` and `memory` describe all that is spelled out */
	bool is_direct, is_conditional; /* of a branch */
	bool is_string, repeats;
	bool sets_flags, is_locked;
	bool waits; /* for another CPU, or for an interrupt */
	bool stores_unseen; /* through an operand that is not spelled out */
	bool is_foreign; /* other code runs in it, or we do not know it: it may change any register */
};

/* Starts zeroed. */
struct ptd_opcodes {
	ZydisDecoder decoder;
	struct ptd_table by_ip;
	PTD_VEC(struct ptd_opcode *) all;
};

void ptd_opcode_decode(struct ptd_opcode *opcode, const ZydisDecoder *decoder, uint64_t ip,
		       const uint8_t *bytes, size_t len);
/* The instruction at @ip of @block. It lasts as long as @opcodes. NULL when memory is short. */
struct ptd_opcode *ptd_opcodes_get(struct ptd_opcodes *opcodes, const struct ptd_capture *capture,
				   const struct ptd_step *block, uint64_t ip);
void ptd_opcodes_fini(struct ptd_opcodes *opcodes);

#endif
