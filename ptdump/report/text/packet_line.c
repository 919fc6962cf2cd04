// SPDX-License-Identifier: GPL-2.0
/* The line forms of decode.N. */
#include "report/text/packet_line.h"

#define MAX_LINE_WITHOUT_NAME 160

static char *put_tnt(char *at, const struct pt_packet_tnt *tnt)
{
	uint64_t bits = tnt->bit_size ? tnt->payload << (64 - tnt->bit_size) : 0;

	/* The product has one of eight bits at the top of each byte, the oldest in the first. */
	for (unsigned int done = 0; done < tnt->bit_size; done += 8, bits <<= 8) {
		uint64_t taken = (bits >> 56) * 0x8040201008040201 >> 7 & 0x0101010101010101;

		ptd_put(at + done, &(uint64_t){ 0x0101010101010101u * 'N' + taken * ('T' - 'N') },
			8);
	}
	return at + tnt->bit_size;
}

static char *put_ip(char *at, const struct ptd_packet *packet, const struct ptd_symbols *symbols,
		    uint32_t sym)
{
	const struct ptd_symbol *symbol = &symbols->table.items[sym];

	*at++ = (char)('0' + packet->pt.payload.ip.ipc);
	at = ptd_put_hex(ptd_put_str(at, ": "), packet->ip);
	if (!sym)
		return at;
	at = ptd_put(ptd_put_str(at, " <"), ptd_symbol_name(symbols, sym), symbol->name_len);
	return ptd_put_str(ptd_put_dec(ptd_put_str(at, "+"), packet->ip - symbol->addr), ">");
}

static char *put_flag(char *at, bool is_set, const char *text)
{
	return is_set ? ptd_put_str(at, text) : at;
}

static char *put_mode(char *at, const struct pt_packet_mode *mode)
{
	if (mode->leaf == pt_mol_exec) {
		at = ptd_put_dec(ptd_put_str(at, "mode.exec lma="), mode->bits.exec.csl);
		return ptd_put_dec(ptd_put_str(at, " cs.d="), mode->bits.exec.csd);
	}
	at = put_flag(ptd_put_str(at, "mode.tsx"), mode->bits.tsx.intx, " intx");
	return put_flag(at, mode->bits.tsx.abrt, " txabort");
}

static char *put_power(char *at, const struct pt_packet *packet)
{
	switch (packet->type) {
	case ppt_exstop:
		return put_flag(ptd_put_str(at, "exstop"), packet->payload.exstop.ip, " ip");
	case ppt_mwait:
		at = ptd_put_hex(ptd_put_str(at, "mwait\thints="), packet->payload.mwait.hints);
		return ptd_put_hex(ptd_put_str(at, " ext="), packet->payload.mwait.ext);
	case ppt_pwre:
		at = ptd_put_dec(ptd_put_str(at, "pwre\tstate="), packet->payload.pwre.state);
		at = ptd_put_dec(ptd_put_str(at, " sub="), packet->payload.pwre.sub_state);
		return put_flag(at, packet->payload.pwre.hw, " hw");
	default:
		at = ptd_put_dec(ptd_put_str(at, "pwrx\tlast="), packet->payload.pwrx.last);
		at = ptd_put_dec(ptd_put_str(at, " deepest="), packet->payload.pwrx.deepest);
		at = put_flag(at, packet->payload.pwrx.interrupt, " interrupt");
		at = put_flag(at, packet->payload.pwrx.store, " store");
		return put_flag(at, packet->payload.pwrx.autonomous, " autonomous");
	}
}

static char *put_extra(char *at, const struct ptd_packet *packet)
{
	const uint8_t *payload = packet->payload;
	uint64_t value = 0;

	switch (packet->extra) {
	case PTD_EXTRA_CFE:
		at = ptd_put_dec(ptd_put_str(at, "cfe\ttype="), payload[0] & 0x1f);
		at = ptd_put_dec(ptd_put_str(at, " vector="), payload[1]);
		return put_flag(at, payload[0] & PTD_EXTRA_HAS_IP, " ip");
	case PTD_EXTRA_EVD:
		memcpy(&value, payload + 1, sizeof(value));
		at = ptd_put_dec(ptd_put_str(at, "evd\t"), payload[0] & 0x3f);
		return ptd_put_hex(ptd_put_str(at, ": "), value);
	case PTD_EXTRA_TRIG:
		at = ptd_put_hex(ptd_put_str(at, "trig\t"), payload[1]);
		if (packet->pt.size > 3)
			at = ptd_put_dec(ptd_put_str(at, " icnt="), payload[2] | payload[3] << 8);
		return put_flag(at, payload[0] & PTD_EXTRA_HAS_IP, " ip");
	case PTD_EXTRA_BAD_TMA:
		return ptd_put_str(at, "erratum\tskz84: a spoiled tma");
	default:
		return ptd_put_str(at, "erratum\tskd007: the start of a cyc");
	}
}

static char *put_packet(char *at, const struct ptd_packet *packet,
			const struct ptd_symbols *symbols, uint32_t sym)
{
	const __auto_type payload = &packet->pt.payload;

	switch (packet->pt.type) {
	case ppt_tnt_8:
		return put_tnt(ptd_put_str(at, "tnt8 "), &payload->tnt);
	case ppt_tnt_64:
		return put_tnt(ptd_put_str(at, "tnt64 "), &payload->tnt);
	case ppt_tip:
		return put_ip(ptd_put_str(at, "tip\t"), packet, symbols, sym);
	case ppt_tip_pge:
		return put_ip(ptd_put_str(at, "tip.pge\t"), packet, symbols, sym);
	case ppt_tip_pgd:
		return put_ip(ptd_put_str(at, "tip.pgd\t"), packet, symbols, sym);
	case ppt_fup:
		return put_ip(ptd_put_str(at, "fup\t"), packet, symbols, sym);
	case ppt_unknown:
		return put_extra(at, packet);
	case ppt_pad:
		return ptd_put_str(at, "pad");
	case ppt_psb:
		return ptd_put_str(at, "psb");
	case ppt_psbend:
		return ptd_put_str(at, "psbend");
	case ppt_ovf:
		return ptd_put_str(at, "ovf");
	case ppt_stop:
		return ptd_put_str(at, "tracestop");
	case ppt_mode:
		return put_mode(at, &payload->mode);
	case ppt_pip:
		return put_flag(ptd_put_hex(ptd_put_str(at, "pip\t"), payload->pip.cr3),
				payload->pip.nr, " nr");
	case ppt_vmcs:
		return ptd_put_hex(ptd_put_str(at, "vmcs\t"), payload->vmcs.base);
	case ppt_mnt:
		return ptd_put_hex(ptd_put_str(at, "mnt\t"), payload->mnt.payload);
	case ppt_tsc:
		return ptd_put_dec(ptd_put_str(at, "tsc\t"), payload->tsc.tsc);
	case ppt_tma:
		at = ptd_put_dec(ptd_put_str(at, "tma\tctc="), payload->tma.ctc);
		return ptd_put_dec(ptd_put_str(at, " fc="), payload->tma.fc);
	case ppt_mtc:
		return ptd_put_dec(ptd_put_str(at, "mtc\t"), payload->mtc.ctc);
	case ppt_cyc:
		return ptd_put_dec(ptd_put_str(at, "cyc\t"), payload->cyc.value);
	case ppt_cbr:
		return ptd_put_dec(ptd_put_str(at, "cbr\t"), payload->cbr.ratio);
	case ppt_ptw:
		at = ptd_put_dec(ptd_put_str(at, "ptw\t"), payload->ptw.plc);
		return put_flag(ptd_put_hex(ptd_put_str(at, ": "), payload->ptw.payload),
				payload->ptw.ip, " ip");
	default:
		return put_power(at, &packet->pt);
	}
}

static uint32_t find_symbol(const struct ptd_symbols *symbols, struct ptd_symbol_cache *cache,
			    uint64_t ip)
{
	__auto_type slot =
		&cache->slots[ip * 0x9e3779b97f4a7c15ull >> (64 - PTD_SYMBOL_CACHE_BITS)];

	if (slot->ip != ip) {
		slot->ip = ip;
		slot->sym = ptd_symbols_find(symbols, ip);
	}
	return slot->sym;
}

void ptd_packet_write(struct ptd_out *out, const struct ptd_packet *packet,
		      const struct ptd_symbols *symbols, struct ptd_symbol_cache *cache)
{
	bool has_ip = packet->pt.type >= ppt_fup && packet->pt.type <= ppt_tip_pgd;
	uint32_t sym = has_ip && cache ? find_symbol(symbols, cache, packet->ip) : PTD_NO_SYMBOL;
	char *at = ptd_out_begin(out, MAX_LINE_WITHOUT_NAME + symbols->table.items[sym].name_len);

	if (!at)
		return;
	at = ptd_put_str(ptd_put_hex(at, packet->offset), "\t");
	ptd_out_end(out, ptd_put_str(put_packet(at, packet, symbols, sym), "\n"));
}
