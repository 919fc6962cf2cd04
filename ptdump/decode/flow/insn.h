/* SPDX-License-Identifier: GPL-2.0 */
/* Decodes one instruction with Zydis, and by itself those that are newer than Zydis 4.0. */
#ifndef PTD_DECODE_FLOW_INSN_H
#define PTD_DECODE_FLOW_INSN_H

#include <Zydis/Zydis.h>

#include "base/status.h"

struct ptd_insn {
	ZydisDecodedInstruction zydis;
	ZydisDecoderContext context; /* for its operands */
	/* Set for a new one. `zydis` then has only its length, and a mnemonic that branches alike. */
	const char *name;
};

bool ptd_insn_decode(const ZydisDecoder *decoder, const uint8_t *bytes, size_t len,
		     struct ptd_insn *insn);

/* Whether bytes that do not decode begin as Intel's additions to the instruction set do. */
bool ptd_insn_may_be_new(const uint8_t *bytes, size_t len);

#endif
