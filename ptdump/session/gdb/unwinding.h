/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Makes gdb's unwinder find the trace's own call stack. docs/internals.md has the method. Where rsp
 * is not known, gdb cannot unwind or step at all, so it gets a stand-in; but never with -P.
 */
#ifndef PTD_SESSION_GDB_UNWINDING_H
#define PTD_SESSION_GDB_UNWINDING_H

#include "query/travel/travel.h"
#include "session/gdb/frame_shape.h"

/* Stand-ins have these high bits. The kernel leaves that range unused. */
#define PTD_STAND_IN_BASE 0xfffffeee00000000ull

static inline bool ptd_is_stand_in(uint64_t address)
{
	return address >> 32 == PTD_STAND_IN_BASE >> 32;
}

/* An entry of the stack, as gdb will see it. */
struct ptd_gdb_frame {
	uint64_t sp, top;
	uint64_t
		slots; /* what its shape's slots are counted from: the top, unless rsp was aligned */
	uint64_t rbp; /* what that must be, for this frame or an outer one; or 0 */
	struct ptd_frame_shape shape;
};

/* One thread's. Starts zeroed. */
struct ptd_unwinding {
	struct ptd_spot spot;
	struct ptd_backtrace trace;
	PTD_VEC(struct ptd_gdb_frame) frames; /* one for each entry, as far as they can be placed */
	struct ptd_register_values registers; /* with any stand-ins */
};

/* Moves it to @spot. After a @step, frames that are still there keep their places. */
void ptd_unwinding_move(struct ptd_unwinding *unwinding, struct ptd_travel *travel,
			struct ptd_frame_shapes *shapes, const struct ptd_spot *spot, bool is_step);
void ptd_unwinding_fini(struct ptd_unwinding *unwinding);

/* What the unwinder is to find at @address: a saved register, or what a table's expression reads. */
bool ptd_unwinding_word(const struct ptd_unwinding *unwinding, uint64_t address, uint64_t *word);
bool ptd_unwinding_mail(const struct ptd_unwinding *unwinding, const struct ptd_travel *travel,
			uint64_t address, uint64_t *word);

#endif
