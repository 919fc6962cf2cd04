/* SPDX-License-Identifier: GPL-2.0 */
/* The line forms of decode.N. Scripts read them, so they never change. */
#ifndef PTD_REPORT_TEXT_PACKET_LINE_H
#define PTD_REPORT_TEXT_PACKET_LINE_H

#include "base/out.h"
#include "capture/symbols.h"
#include "decode/packet/packet.h"

#define PTD_SYMBOL_CACHE_BITS 12

/* Remembers the symbols of recent addresses. Starts zeroed. */
struct ptd_symbol_cache {
	struct {
		uint64_t ip;
		uint32_t sym;
	} slots[1u << PTD_SYMBOL_CACHE_BITS];
};

/* Without a @cache, addresses get no names. */
void ptd_packet_write(struct ptd_out *out, const struct ptd_packet *packet,
		      const struct ptd_symbols *symbols, struct ptd_symbol_cache *cache);

#endif
