/* SPDX-License-Identifier: GPL-2.0 */
/* An instruction as text, in AT&T's syntax, with names in place of the kernel's addresses. */
#ifndef PTD_REPORT_TEXT_DISASSEMBLY_H
#define PTD_REPORT_TEXT_DISASSEMBLY_H

#include "capture/capture.h"
#include "decode/flow/insn.h"

/* Starts zeroed. */
struct ptd_disassembler {
	bool is_ready;
	ZydisDecoder decoder;
	ZydisFormatter formatter;
};

/* @bytes are those of struct ptd_step. False, having written "(bad)", if there is no instruction. */
bool ptd_disassemble(struct ptd_out *out, struct ptd_disassembler *disassembler,
		     const struct ptd_capture *capture, uint64_t ip, const uint8_t *bytes);

#endif
