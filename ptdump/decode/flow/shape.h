/* SPDX-License-Identifier: GPL-2.0 */
/* The little that the flow needs to know of an instruction. */
#ifndef PTD_DECODE_FLOW_SHAPE_H
#define PTD_DECODE_FLOW_SHAPE_H

#include "decode/flow/flow.h"
#include "decode/flow/insn.h"

#define PTD_SHAPE_SLOT_BITS 13

struct ptd_shape {
	int32_t distance; /* of a direct branch */
	uint8_t length;
	uint8_t kind; /* of a block that it ends */
	bool reads_tsc;
	uint8_t distance_size;
};

/* A zeroed one is empty. */
struct ptd_shapes {
	struct {
		uint64_t head;
		struct ptd_shape shape;
	} slots[1u << PTD_SHAPE_SLOT_BITS];
};

/* Reads the instruction in the first @len of @bytes. False if they hold none. */
bool ptd_shape_read(struct ptd_shapes *known, const ZydisDecoder *decoder,
		    const uint8_t bytes[PTD_MAX_INSN_SIZE], size_t len, struct ptd_shape *shape);

#endif
