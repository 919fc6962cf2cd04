/* SPDX-License-Identifier: GPL-2.0 */
/* An entry is one item of a listing, as data. It lasts only while it is being written. */
#ifndef PTD_QUERY_LIST_ENTRY_H
#define PTD_QUERY_LIST_ENTRY_H

#include "decode/flow/block.h"
#include "decode/packet/packet.h"
#include "decode/stack/fold.h"

enum ptd_entry_kind {
	PTD_ENTRY_PACKET,
	PTD_ENTRY_SKIPPED, /* bytes that gave no packet */
	PTD_ENTRY_INSN,
	PTD_ENTRY_LINE, /* the first of some instructions of one source line, in `insn` */
	PTD_ENTRY_BRANCH, /* one that was taken; or an interrupt, or the abort of a transaction */
	PTD_ENTRY_GAP,
	PTD_ENTRY_CALL, /* a line of the calls view */
	PTD_ENTRY_ARRIVAL, /* at a function or an instruction that -f names */
};

struct ptd_entry {
	enum ptd_entry_kind kind;
	/* Packets and skipped bytes have neither of these. */
	struct ptd_pos pos;
	struct ptd_when when;
	union {
		struct {
			const struct ptd_packet *read;
			bool is_of_guest; /* so the host's symbols do not name its address */
		} packet;
		struct {
			uint64_t offset, size;
			enum ptd_gap cause;
			const char *name; /* of a packet that we do not read, or NULL */
		} skipped;
		struct {
			uint64_t ip;
			const struct ptd_step *block;
		} insn;
		struct {
			enum ptd_step_kind kind;
			struct ptd_place from, to;
			bool has_to;
			bool is_exception;
		} branch;
		struct {
			enum ptd_gap cause;
			struct ptd_place at;
			union ptd_gap_detail detail;
		} gap;
		const struct ptd_call_line *call;
		struct {
			const struct ptd_move *move;
			bool faults; /* the instruction did not run, and `move` is its exception */
			const struct ptd_backtrace *trace;
		} arrival;
	};
};

#endif
