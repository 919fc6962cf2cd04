/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where the compiler's unwind tables put a function's frame, worked out from its code. gdb reads
 * those tables, and we must know where it will look for each return address.
 */
#ifndef PTD_SESSION_GDB_FRAME_SHAPE_H
#define PTD_SESSION_GDB_FRAME_SHAPE_H

#include "decode/value/opcode.h"

/* Distances are down from the frame's top, which is just above its return address. */
struct ptd_frame_shape {
	int32_t size; /* to rsp, less any part that is not constant */
	int32_t rbp_slot; /* to where the caller's rbp was pushed, or 0 */
	bool keeps_rbp; /* the register has the caller's value */
	bool goes_by_rbp; /* which points to that slot */
	bool varies; /* the real distances are not these */
	/* A function that aligns rsp keeps its top in a register, and then pushes that. Or 0. */
	uint8_t top_register;
	int32_t top_slot;
};

#define PTD_BARE_FRAME ((struct ptd_frame_shape){ PTD_WORD, .keeps_rbp = true })

/* Starts zeroed. */
struct ptd_frame_shapes {
	struct ptd_table by_ip;
	PTD_VEC(struct ptd_frame_shape) all;
};

/* At the instruction that holds @ip, before it has run. */
struct ptd_frame_shape ptd_frame_shape_at(struct ptd_frame_shapes *shapes,
					  const struct ptd_capture *capture, uint64_t ip);
void ptd_frame_shapes_fini(struct ptd_frame_shapes *shapes);

#endif
