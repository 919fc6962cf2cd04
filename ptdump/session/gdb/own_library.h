/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An ELF file of our own, which gdb loads as one more library. Its unwind table serves all code that
 * has none, such as the kernel's entry code, by asking us. It also names code that has no file.
 */
#ifndef PTD_SESSION_GDB_OWN_LIBRARY_H
#define PTD_SESSION_GDB_OWN_LIBRARY_H

#include "base/out.h"
#include "decode/stack/call_stack.h"

#define PTD_OWN_LIBRARY "/ptdump-frames"
/* The kernel leaves this range unused. */
#define PTD_OWN_TEXT 0xfffffe8000000000ull
#define PTD_OWN_FUNCTION_BYTES 16ull

/* A return address that stands for an interrupt. */
#define PTD_INTERRUPT_MARK (PTD_OWN_TEXT + 1)

/* One that ends a stack. */
static inline uint64_t ptd_origin_mark(enum ptd_origin origin)
{
	return PTD_INTERRUPT_MARK + (1 + origin) * PTD_OWN_FUNCTION_BYTES;
}

/* The table has gdb read a caller's register from an address made of the frame's rip and rsp. */
#define PTD_MAIL_BASE 0x7000000000000000ull
#define PTD_MAIL_KEY_BITS 48
#define PTD_MAIL_IP_SHIFT 20
#define PTD_MAIL_BOX_BITS 8
#define PTD_MAIL_RIP PTD_REGISTERS

/* Register N is at this plus 8 * N. */
static inline uint64_t ptd_mail_box(uint64_t ip, uint64_t sp)
{
	uint64_t key = (ip << PTD_MAIL_IP_SHIFT ^ sp) & ((1ull << PTD_MAIL_KEY_BITS) - 1);

	return PTD_MAIL_BASE | key << PTD_MAIL_BOX_BITS;
}

/* @needs_name says of a module, or of "" for the kernel proper, whether its functions are to be named. */
void ptd_own_library_write(struct ptd_out *out, const struct ptd_symbols *symbols,
			   bool (*needs_name)(void *ctx, const char *module), void *ctx);

#endif
