// SPDX-License-Identifier: GPL-2.0
/*
 * Decodes a lab trace with libipt's instruction layer alone, to check the emulator.
 *
 * usage: libipt_flow TRACE RTIT_CTL [CODE_FILE ADDRESS]...
 *
 * Prints each instruction's address in hex. On standard error it prints "time INDEX TSC" now and
 * then, and the error if there is one, which also makes the exit status 1.
 */
#include <err.h>
#include <inttypes.h>
#include <intel-pt.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX_TRACE (64 << 20)
#define TIME_EVERY 1000

static struct pt_insn_decoder *open_trace(const char *path, uint64_t ctl)
{
	static uint8_t trace[MAX_TRACE + 1];
	struct pt_config config;
	FILE *file = fopen(path, "rb");

	if (!file)
		err(2, "%s", path);
	pt_config_init(&config);
	config.begin = trace;
	config.end = trace + fread(trace, 1, MAX_TRACE, file);
	fclose(file);
	/* The emulated CPU's clocks, from qemu/unit.h. */
	config.cpuid_0x15_eax = 2;
	config.cpuid_0x15_ebx = 80;
	config.nom_freq = 10;
	config.mtc_freq = ctl >> 14 & 0xf;
	return pt_insn_alloc_decoder(&config);
}

static int decode(struct pt_insn_decoder *decoder)
{
	int status = pt_insn_sync_forward(decoder);

	for (uint64_t index = 0; status >= 0; index++) {
		struct pt_event event;
		struct pt_insn insn = { .iclass = ptic_error };
		uint64_t tsc;

		while (status >= 0 && (status & pts_event_pending))
			status = pt_insn_event(decoder, &event, sizeof(event));
		if (status < 0)
			break;
		status = pt_insn_next(decoder, &insn, sizeof(insn));
		if (status >= 0 || insn.iclass != ptic_error)
			printf("%" PRIx64 "\n", insn.ip);
		if (index % TIME_EVERY == 0 && pt_insn_time(decoder, &tsc, NULL, NULL) >= 0)
			fprintf(stderr, "time %" PRIu64 " %" PRIu64 "\n", index, tsc);
	}
	return status;
}

int main(int argc, char **argv)
{
	struct pt_insn_decoder *decoder;
	uint64_t offset = 0;
	int status;

	if (argc < 3 || argc % 2 == 0)
		errx(2, "usage: libipt_flow TRACE RTIT_CTL [CODE_FILE ADDRESS]...");
	decoder = open_trace(argv[1], strtoull(argv[2], NULL, 16));
	if (!decoder)
		errx(2, "libipt refuses %s", argv[1]);
	for (int i = 3; i < argc; i += 2)
		if (pt_image_add_file(pt_insn_get_image(decoder), argv[i], 0, UINT64_MAX, NULL,
				      strtoull(argv[i + 1], NULL, 16)) < 0)
			errx(2, "cannot load %s", argv[i]);

	status = decode(decoder);
	pt_insn_get_offset(decoder, &offset);
	pt_insn_free_decoder(decoder);
	if (status != -pte_eos)
		errx(1, "at offset %#" PRIx64 ": %s", offset, pt_errstr(pt_errcode(status)));
	return 0;
}
