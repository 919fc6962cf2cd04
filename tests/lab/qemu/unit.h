/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The state of one CPU's PT unit, after the SDM's chapter "Intel Processor Trace".
 * All CPUs run on one thread, so nothing here is locked.
 */
#ifndef INTEL_PT_UNIT_H
#define INTEL_PT_UNIT_H

#include "qemu/osdep.h"
#include "cpu.h"
#include "hooks.h"

#define CTL_TRACE_EN BIT_ULL(0)
#define CTL_CYC_EN BIT_ULL(1)
#define CTL_OS BIT_ULL(2)
#define CTL_USER BIT_ULL(3)
#define CTL_CR3_FILTER BIT_ULL(7)
#define CTL_TOPA BIT_ULL(8)
#define CTL_MTC_EN BIT_ULL(9)
#define CTL_TSC_EN BIT_ULL(10)
#define CTL_DIS_RETC BIT_ULL(11)
#define CTL_BRANCH_EN BIT_ULL(13)
#define CTL_MTC_FREQ(ctl) extract64(ctl, 14, 4)
#define CTL_CYC_THRESH(ctl) extract64(ctl, 19, 4)
#define CTL_PSB_FREQ(ctl) extract64(ctl, 24, 4)
#define CTL_ADDR_CFG(ctl, n) extract64(ctl, 32 + 4 * (n), 4)

#define ADDR_CFG_FILTER 1
#define ADDR_CFG_STOP 2

#define STATUS_FILTER_EN BIT_ULL(0)
#define STATUS_CONTEXT_EN BIT_ULL(1)
#define STATUS_TRIGGER_EN BIT_ULL(2)
#define STATUS_ERROR BIT_ULL(4)
#define STATUS_STOPPED BIT_ULL(5)

/* What CPUID advertises. The bitmaps are Skylake's. */
#define PT_RANGES 2
#define PT_MTC_PERIODS 0x0249
#define PT_CYC_THRESHOLDS 0x3fff
#define PT_PSB_PERIODS 0x003f

/* Under -icount the TSC ticks at 1 GHz. The core runs faster, so that CYC needs scaling. */
#define PT_TSC_PER_CRYSTAL 40
#define PT_TSC_RATIO 10
#define PT_CORE_RATIO 20

#define PT_COUNTERS 4
#define PT_FIXED_COUNTERS 3

#define PT_MAX_CPUS 64
#define PT_RETURN_STACK 64
#define PT_DEFERRED_BYTES 128

enum pt_kind {
	KIND_NONE, /* no instruction is in flight */
	KIND_PLAIN,
	KIND_JCC,
	KIND_JMP,
	KIND_CALL,
	KIND_JMP_INDIRECT,
	KIND_CALL_INDIRECT,
	KIND_RET,
	KIND_FAR,
	KIND_MOV_CR3,
	KIND_HALT,
};

/* The word that pt_describe() returns. */
#define INFO_LENGTH(info) ((info)&0xff)
#define INFO_KIND_SHIFT 8
#define INFO_KIND(info) (((info) >> INFO_KIND_SHIFT) & 0xff)
#define INFO_STARTS_BLOCK BIT(16)

/* The properties of "-device intel-pt". */
struct pt_options {
	bool pad;
	bool long_tnt;
	bool defer_tips;
	bool single_range;
	bool multi_entry;
	bool list_ips;
	bool pmu;
	uint32_t overflow_every;
	uint32_t quantum;
};

struct pt_registers {
	uint64_t ctl;
	uint64_t status; /* only Error and Stopped; pt_status() adds the rest */
	uint64_t output_base;
	uint64_t mask_ptrs;
	uint64_t cr3_match;
	uint64_t range[PT_RANGES][2];
};

struct pt_pmu {
	uint64_t general[PT_COUNTERS], select[PT_COUNTERS], fixed[PT_FIXED_COUNTERS];
	uint64_t fixed_ctrl, ctrl, status;
};

/* What the instruction in flight found in the registers, and what it did to memory. */
#define PT_ACCESSES 8

struct pt_effects {
	uint64_t registers[CPU_NB_REGS];
	uint64_t address; /* of the access that is under way */
	unsigned int count;
	struct QEMU_PACKED {
		uint8_t size; /* with 0x80 for a store */
		uint64_t address, value;
	} accesses[PT_ACCESSES];
};

struct pt_ring;
struct pt_values;

struct pt_unit {
	CPUX86State *env;
	const struct pt_options *options;
	struct pt_registers msr;
	struct pt_pmu pmu;
	uint32_t random;

	/* flow.c. An instruction is in flight until the next address shows what it did. */
	enum pt_kind kind;
	uint64_t ip, next_ip;
	bool starting; /* TraceEn is set, but the WRMSR has not retired */
	bool context_en, filter_en;
	int mode; /* the last MODE.Exec payload, or -1 */
	uint64_t returns[PT_RETURN_STACK];
	unsigned int return_top, return_depth;
	uint32_t slice;
	uint64_t until_overflow, overflow_left, lost;

	/* packets.c */
	uint64_t last_ip;
	bool last_ip_valid;
	uint64_t tnt, tnt_time;
	unsigned int tnt_count;
	uint8_t deferred[PT_DEFERRED_BYTES];
	unsigned int deferred_size;
	uint32_t bytes_since_psb;

	/* timing.c, in TSC ticks */
	uint64_t now, last_cyc;
	bool slept;

	/* output.c */
	uint64_t region_base, region_size;
	bool region_stops, region_interrupts;

	/* values.c */
	struct pt_effects effects;

	/* truth.c */
	struct pt_ring *ring;
	struct pt_registers at_stop;
};

/* TriggerEn: the unit is on, and neither stopped nor in error. */
static inline bool pt_trigger_en(const struct pt_unit *pt)
{
	return (pt->msr.ctl & CTL_TRACE_EN) && !(pt->msr.status & (STATUS_ERROR | STATUS_STOPPED));
}

/* PacketEn: control flow is being traced. */
static inline bool pt_packet_en(const struct pt_unit *pt)
{
	return pt_trigger_en(pt) && pt->context_en && pt->filter_en &&
	       (pt->msr.ctl & CTL_BRANCH_EN);
}

/* A fixed sequence for each CPU, from 0 to @limit - 1. */
static inline uint32_t pt_random(struct pt_unit *pt, uint32_t limit)
{
	pt->random = pt->random * 1664525 + 1013904223;
	return (uint64_t)pt->random * limit >> 32;
}

/* device.c. NULL if the machine has no PT. */
struct pt_unit *pt_unit_of(CPUX86State *env);

/* msr.c */
uint64_t pt_status(const struct pt_unit *pt);

/* flow.c: the two edges of TraceEn. */
void pt_flow_start(struct pt_unit *pt);
void pt_flow_stop(struct pt_unit *pt);

/* packets.c. Nothing is sent while TriggerEn is clear or an overflow lasts. */
enum pt_ip_packet {
	IP_TIP = 0x0d,
	IP_PGE = 0x11,
	IP_PGD = 0x01,
	IP_FUP = 0x1d
};

void pt_send_tnt(struct pt_unit *pt, bool taken);
void pt_send_ip(struct pt_unit *pt, enum pt_ip_packet packet, uint64_t ip);
void pt_send_deferrable_tip(struct pt_unit *pt, uint64_t ip);
void pt_send_bare_pgd(struct pt_unit *pt);
void pt_send_mode(struct pt_unit *pt, int mode);
void pt_send_pip(struct pt_unit *pt);
void pt_send_mtc(struct pt_unit *pt, uint8_t ctc);
void pt_send_time(struct pt_unit *pt);
void pt_send_psb(struct pt_unit *pt, uint64_t ip, int mode);
void pt_send_overflow(struct pt_unit *pt);
void pt_send_trace_stop(struct pt_unit *pt);
void pt_send_final_padding(struct pt_unit *pt);
/* Send the branch results that are being held back. */
void pt_flush(struct pt_unit *pt);

/* timing.c */
uint64_t pt_read_tsc(const struct pt_unit *pt);
void pt_advance_time(struct pt_unit *pt);

/* output.c. A bad configuration sets Error. */
void pt_output_start(struct pt_unit *pt);
void pt_output_write(struct pt_unit *pt, const uint8_t *bytes, size_t size);

/* pmu.c. The last two return false for a register that is not the PMU's. */
void pt_pmu_cpuid(uint32_t *eax, uint32_t *ebx, uint32_t *edx);
void pt_pmu_region_filled(struct pt_unit *pt);
void pt_pmu_count(struct pt_unit *pt, uint64_t elapsed);
bool pt_pmu_write(struct pt_unit *pt, uint32_t msr, uint64_t value);
bool pt_pmu_read(struct pt_unit *pt, uint32_t msr, uint64_t *value);

/* truth.c. A ring is known by its size and the physical address of its next byte. */
void pt_truth_attach(struct pt_unit *pt, uint64_t size, uint64_t next_byte);
void pt_truth_bytes(struct pt_unit *pt, const uint8_t *bytes, size_t size, uint64_t next_byte);
void pt_truth_psb(struct pt_unit *pt, uint64_t ip);
void pt_truth_retire(struct pt_unit *pt, uint64_t ip);
/* A packet is due for what has retired so far; then, that packet has reached memory. */
void pt_truth_branch(struct pt_unit *pt);
void pt_truth_flushed(struct pt_unit *pt);
void pt_truth_event(struct pt_unit *pt, const char *kind, uint64_t ip, uint64_t detail);
void pt_truth_time(struct pt_unit *pt, uint64_t elapsed);
bool pt_truth_save(struct pt_unit *units, const char *folder, Error **errp);

/* values.c. @index counts the ring's instructions, and @first is that of the first in ips.N. */
struct pt_values *pt_values_new(void);
void pt_values_begin(struct pt_unit *pt);
void pt_values_retire(struct pt_values *values, const struct pt_effects *effects, uint64_t index);
void pt_values_write(FILE *file, const struct pt_values *values, uint64_t first);

#endif
