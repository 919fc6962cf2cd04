/* SPDX-License-Identifier: GPL-2.0 */
/* The general registers of x86-64, and values that may be known only in part. */
#ifndef PTD_BASE_REGISTERS_H
#define PTD_BASE_REGISTERS_H

#include "base/status.h"

/* As instructions number them. r8 to r15 follow. */
enum {
	PTD_RAX,
	PTD_RCX,
	PTD_RDX,
	PTD_RBX,
	PTD_RSP,
	PTD_RBP,
	PTD_RSI,
	PTD_RDI,
	PTD_R8,
	PTD_R9,
	PTD_REGISTERS = 16,
	PTD_NO_REGISTER = PTD_REGISTERS,
};

#define PTD_ALL_REGISTERS 0xffffu
#define PTD_WORD 8

/* What a CPU held when it was interrupted at `ip`. */
struct ptd_saved_registers {
	bool is_known;
	uint64_t ip, values[PTD_REGISTERS];
};

/* `known` and `proved` have a bit for each byte. What is known and not proved is assumed. */
struct ptd_value {
	uint64_t bits;
	uint8_t known, proved;
};

static inline uint64_t ptd_width_mask(unsigned int bytes)
{
	return bytes ? UINT64_MAX >> (64 - 8 * bytes) : 0;
}

static inline uint8_t ptd_low_bytes(unsigned int bytes)
{
	return (1u << bytes) - 1;
}

static inline bool ptd_value_is_known(struct ptd_value value, unsigned int bytes)
{
	return !(ptd_low_bytes(bytes) & ~value.known);
}

static inline bool ptd_value_is_proved(struct ptd_value value, unsigned int bytes)
{
	return !(ptd_low_bytes(bytes) & ~value.proved);
}

/* The name of its low 1, 2, 4 or 8 @bytes. */
const char *ptd_register_name(unsigned int reg, unsigned int bytes);

#endif
