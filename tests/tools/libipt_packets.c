// SPDX-License-Identifier: GPL-2.0
/*
 * A second opinion on a file of PT bytes, straight from libipt. It uses no code of ptdump's.
 *
 *   libipt_packets FILE                         decode.N's lines, without symbols
 *   libipt_packets FILE EAX EBX MTC_FREQ RATIO  each address that the query layer gives, and its time
 */
#include <err.h>
#include <intel-pt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void load(const char *path, struct pt_config *config)
{
	FILE *file = fopen(path, "rb");
	long size = file && !fseek(file, 0, SEEK_END) ? ftell(file) : -1;

	if (size < 0 || fseek(file, 0, SEEK_SET))
		err(1, "%s", path);
	/* libipt's search for a PSB may read one byte too many. */
	config->begin = calloc(size + 1, 1);
	if (!config->begin || fread(config->begin, 1, size, file) != (size_t)size)
		err(1, "%s", path);
	config->end = config->begin + size;
	fclose(file);
}

static void print_ip(const char *name, const struct pt_packet_ip *packet, uint64_t *last)
{
	static const uint64_t kept[] = { [pt_ipc_update_16] = UINT64_MAX << 16,
					 [pt_ipc_update_32] = UINT64_MAX << 32,
					 [pt_ipc_update_48] = UINT64_MAX << 48,
					 [pt_ipc_full] = 0 };

	if (packet->ipc != pt_ipc_suppressed)
		*last = (*last & kept[packet->ipc]) | packet->ip;
	if (packet->ipc == pt_ipc_sext_48 && packet->ip >> 47)
		*last |= UINT64_MAX << 48;
	printf("%s\t%d: %" PRIx64, name, packet->ipc, packet->ipc ? *last : 0);
}

static void print_tnt(int size, const struct pt_packet_tnt *tnt)
{
	printf("tnt%d ", size);
	for (uint64_t bit = (1ull << tnt->bit_size) >> 1; bit; bit >>= 1)
		putchar(tnt->payload & bit ? 'T' : 'N');
}

static void print_mode(const struct pt_packet_mode *mode)
{
	if (mode->leaf == pt_mol_exec)
		printf("mode.exec lma=%d cs.d=%d", mode->bits.exec.csl, mode->bits.exec.csd);
	else
		printf("mode.tsx%s%s", mode->bits.tsx.intx ? " intx" : "",
		       mode->bits.tsx.abrt ? " txabort" : "");
}

static void print_rare(const struct pt_packet *packet)
{
	const __auto_type is = packet->payload;

	if (packet->type == ppt_vmcs)
		printf("vmcs\t%" PRIx64, is.vmcs.base);
	else if (packet->type == ppt_mnt)
		printf("mnt\t%" PRIx64, is.mnt.payload);
	else if (packet->type == ppt_ptw)
		printf("ptw\t%d: %" PRIx64 "%s", is.ptw.plc, is.ptw.payload,
		       is.ptw.ip ? " ip" : "");
	else if (packet->type == ppt_exstop)
		printf("exstop%s", is.exstop.ip ? " ip" : "");
	else if (packet->type == ppt_mwait)
		printf("mwait\thints=%x ext=%x", is.mwait.hints, is.mwait.ext);
	else if (packet->type == ppt_pwre)
		printf("pwre\tstate=%d sub=%d%s", is.pwre.state, is.pwre.sub_state,
		       is.pwre.hw ? " hw" : "");
	else if (packet->type == ppt_pwrx)
		printf("pwrx\tlast=%d deepest=%d%s%s%s", is.pwrx.last, is.pwrx.deepest,
		       is.pwrx.interrupt ? " interrupt" : "", is.pwrx.store ? " store" : "",
		       is.pwrx.autonomous ? " autonomous" : "");
	else
		errx(1, "packet type %d has no line form", packet->type);
}

static void print_packet(const struct pt_packet *packet, uint64_t *last_ip)
{
	static const char *const bare[ppt_ptw + 1] = { [ppt_pad] = "pad",
						       [ppt_psb] = "psb",
						       [ppt_psbend] = "psbend",
						       [ppt_ovf] = "ovf",
						       [ppt_stop] = "tracestop" };
	static const char *const with_ip[ppt_ptw + 1] = { [ppt_fup] = "fup",
							  [ppt_tip] = "tip",
							  [ppt_tip_pge] = "tip.pge",
							  [ppt_tip_pgd] = "tip.pgd" };
	enum pt_packet_type type = packet->type <= ppt_ptw ? packet->type : ppt_unknown;
	const __auto_type is = packet->payload;

	if (bare[type])
		printf("%s", bare[type]);
	else if (with_ip[type])
		print_ip(with_ip[type], &is.ip, last_ip);
	else if (type == ppt_tnt_8 || type == ppt_tnt_64)
		print_tnt(type == ppt_tnt_8 ? 8 : 64, &is.tnt);
	else if (type == ppt_mode)
		print_mode(&is.mode);
	else if (type == ppt_pip)
		printf("pip\t%" PRIx64 "%s", is.pip.cr3, is.pip.nr ? " nr" : "");
	else if (type == ppt_tsc)
		printf("tsc\t%" PRIu64, is.tsc.tsc);
	else if (type == ppt_tma)
		printf("tma\tctc=%d fc=%d", is.tma.ctc, is.tma.fc);
	else if (type == ppt_mtc)
		printf("mtc\t%d", is.mtc.ctc);
	else if (type == ppt_cyc)
		printf("cyc\t%" PRIu64, is.cyc.value);
	else if (type == ppt_cbr)
		printf("cbr\t%d", is.cbr.ratio);
	else
		print_rare(packet);
	putchar('\n');
}

static void print_packets(const struct pt_config *config)
{
	struct pt_packet_decoder *decoder = pt_pkt_alloc_decoder(config);
	uint64_t undecoded = config->end - config->begin, overflows = 0, last_ip = 0, offset = 0;
	int status = pt_pkt_sync_forward(decoder);
	struct pt_packet packet;

	if (status < 0)
		puts("no sync point");
	while (status >= 0 && !pt_pkt_get_offset(decoder, &offset) &&
	       (status = pt_pkt_next(decoder, &packet, sizeof(packet))) > 0) {
		printf("%" PRIx64 "\t", offset);
		print_packet(&packet, &last_ip);
		if (packet.type == ppt_psb || packet.type == ppt_ovf)
			last_ip = 0;
		overflows += packet.type == ppt_ovf;
		undecoded -= status;
	}
	if (status != -pte_eos)
		errx(1, "%" PRIx64 ": %s", offset, pt_errstr(pt_errcode(status)));
	if (undecoded)
		printf("%" PRIu64 " bytes undecoded\n", undecoded);
	if (overflows)
		printf("%" PRIu64 " overflows\n", overflows);
	pt_pkt_free_decoder(decoder);
}

/* Asks for whatever comes next, which takes no code. Sets @ip if that has a destination. */
static int query(struct pt_query_decoder *decoder, int status, uint64_t *ip)
{
	struct pt_event event;
	int taken;

	if (!(status & pts_event_pending)) {
		status = pt_qry_cond_branch(decoder, &taken);
		return status == -pte_bad_query ? pt_qry_indirect_branch(decoder, ip) : status;
	}
	status = pt_qry_event(decoder, &event, sizeof(event));
	if (status < 0 || event.status_update || event.ip_suppressed)
		return status;
	if (event.type == ptev_enabled)
		*ip = event.variant.enabled.ip;
	else if (event.type == ptev_async_branch)
		*ip = event.variant.async_branch.to;
	return status;
}

static void print_queries(const struct pt_config *config)
{
	struct pt_query_decoder *decoder = pt_qry_alloc_decoder(config);
	uint64_t ip, tsc;
	int status = pt_qry_sync_forward(decoder, &ip);

	while (status >= 0) {
		ip = 0;
		status = query(decoder, status, &ip);
		if (status >= 0 && ip)
			printf("%" PRIx64 " %" PRIu64 "\n", ip,
			       pt_qry_time(decoder, &tsc, NULL, NULL) ? 0 : tsc);
	}
	if (status != -pte_eos && !pt_qry_get_offset(decoder, &ip))
		errx(1, "%" PRIx64 ": %s", ip, pt_errstr(pt_errcode(status)));
	pt_qry_free_decoder(decoder);
}

int main(int argc, char **argv)
{
	struct pt_config config;

	if (argc != 2 && argc != 6)
		errx(2, "usage: FILE [EAX EBX MTC_FREQ RATIO]");
	pt_config_init(&config);
	load(argv[1], &config);
	if (argc == 2) {
		print_packets(&config);
	} else {
		config.cpuid_0x15_eax = strtoul(argv[2], NULL, 0);
		config.cpuid_0x15_ebx = strtoul(argv[3], NULL, 0);
		config.mtc_freq = strtoul(argv[4], NULL, 0);
		config.nom_freq = strtoul(argv[5], NULL, 0);
		config.errata.bdm70 = 1;
		print_queries(&config);
	}
	free(config.begin);
	return 0;
}
