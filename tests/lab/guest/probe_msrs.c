// SPDX-License-Identifier: GPL-2.0
/* Writes to CPU 0's RTIT registers, and prints in TAP whether each answered as the SDM says. */
#include <err.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

enum {
	BASE = 0x560,
	MASK_PTRS,
	CTL = 0x570,
	STATUS,
	CR3_MATCH,
	ADDR0_A = 0x580,
	ADDR2_A = 0x584
};
enum outcome {
	ACCEPTED,
	FAULTS,
	READS
};

#define TRACE_EN 0x1
#define OS 0x4
#define USER 0x8
#define TOPA 0x100
#define ERROR 0x10

/* In order: each step starts from the state that the ones before it left. */
static const struct {
	const char *name;
	uint32_t msr;
	enum outcome outcome;
	uint64_t value;
} steps[] = {
	{ "a reserved bit of CTL faults", CTL, FAULTS, 1ULL << 18 },
	{ "PTWEn, which CPUID does not offer, faults", CTL, FAULTS, 1ULL << 12 },
	{ "an MTC period that is not offered faults", CTL, FAULTS, 1ULL << 14 },
	{ "a CYC threshold that is not offered faults", CTL, FAULTS, 15ULL << 19 },
	{ "a PSB period that is not offered faults", CTL, FAULTS, 6ULL << 24 },
	{ "a reserved use of an address range faults", CTL, FAULTS, 3ULL << 32 },
	{ "turning on a third address range faults", CTL, FAULTS, 1ULL << 40 },
	{ "a third range's register faults", ADDR2_A, FAULTS, 0 },
	{ "a range bound that is not canonical faults", ADDR0_A, FAULTS, 1ULL << 60 },
	{ "a canonical range bound is accepted", ADDR0_A, ACCEPTED, 0xffffffff81000000 },
	{ "a reserved bit of STATUS faults", STATUS, FAULTS, 1ULL << 3 },
	{ "the low bits of CR3_MATCH fault", CR3_MATCH, FAULTS, 1 },
	{ "the low bits of OUTPUT_BASE fault", BASE, FAULTS, 0x40 },
	{ "an OUTPUT_BASE beyond physical memory's width faults", BASE, FAULTS, 1ULL << 52 },
	{ "MASK_PTRS takes zero", MASK_PTRS, ACCEPTED, 0 },
	{ "its low seven bits stay set", MASK_PTRS, READS, 0x7f },
	/* The table is misaligned, so tracing starts in error and nothing is ever written. */
	{ "OUTPUT_BASE takes a 128-byte boundary", BASE, ACCEPTED, 0x80 },
	{ "TraceEn can be set", CTL, ACCEPTED, TRACE_EN | OS | TOPA },
	{ "a misaligned table is an operational error", STATUS, READS, ERROR },
	{ "while tracing, rewriting CTL unchanged is accepted", CTL, ACCEPTED,
	  TRACE_EN | OS | TOPA },
	{ "while tracing, changing CTL faults", CTL, FAULTS, TRACE_EN | OS | USER | TOPA },
	{ "while tracing, STATUS faults", STATUS, FAULTS, 0 },
	{ "while tracing, OUTPUT_BASE faults", BASE, FAULTS, 0 },
	{ "while tracing, MASK_PTRS faults", MASK_PTRS, FAULTS, 0 },
	{ "while tracing, a range bound faults", ADDR0_A, FAULTS, 0 },
	{ "other bits may change as TraceEn is cleared", CTL, ACCEPTED, USER },
	{ "Error outlasts TraceEn", STATUS, READS, ERROR },
	{ "software can clear it", STATUS, ACCEPTED, 0 },
	{ "and then it is clear", STATUS, READS, 0 },
};

int main(void)
{
	size_t count = sizeof(steps) / sizeof(*steps);
	int fd = open("/dev/cpu/0/msr", O_RDWR);

	if (fd < 0)
		err(1, "/dev/cpu/0/msr");
	printf("1..%zu\n", count);
	for (size_t i = 0; i < count; i++) {
		uint64_t value = steps[i].value;
		bool ok;

		if (steps[i].outcome == READS)
			ok = pread(fd, &value, sizeof(value), steps[i].msr) > 0 &&
			     value == steps[i].value;
		else
			ok = (pwrite(fd, &value, sizeof(value), steps[i].msr) < 0) ==
			     (steps[i].outcome == FAULTS);
		printf("%s %zu - %s\n", ok ? "ok" : "not ok", i + 1, steps[i].name);
	}
	return 0;
}
