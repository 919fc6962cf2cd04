// SPDX-License-Identifier: GPL-2.0
/* The recording, in the words that info, the summary and the manifest share. */
#include "report/text/recording.h"

#include <inttypes.h>

#include "capture/ranges.h"
#include "decode/flow/known_functions.h"

#define CALL_OPCODE 0xe8
#define CALL_BYTES 5

static const struct {
	const char *name, *text;
} recorders[] = {
	[PTD_RECORDER_UNKNOWN] = { "unknown", "unknown" },
	[PTD_RECORDER_PERF_SNAPSHOT] = { "perf-snapshot", "perf, in snapshot mode" },
	[PTD_RECORDER_PERF_STREAM] = { "perf", "perf, not in snapshot mode" },
	[PTD_RECORDER_LOGGER] = { "logger", "the kernel's PT logger" },
};

const char *ptd_recorder_name(enum ptd_recorder recorder)
{
	return recorders[recorder].name;
}

const char *ptd_recorder_text(enum ptd_recorder recorder)
{
	return recorders[recorder].text;
}

struct ptd_place ptd_freeze_place(const struct ptd_capture *capture)
{
	uint64_t ip = capture->freeze.ip;
	uint8_t opcode;
	/* panic() does not return, so the address after its call can be the next function's. */
	bool follows_call = capture->freeze.reason == PTD_FREEZE_PANIC &&
			    ptd_code_read(&capture->code, ip - CALL_BYTES, &opcode, 1) &&
			    opcode == CALL_OPCODE;

	return (struct ptd_place){ ip, ptd_symbols_find(&capture->symbols, ip - follows_call) };
}

bool ptd_freeze_hides_caller(const struct ptd_capture *capture)
{
	return capture->freeze.reason == PTD_FREEZE_PANIC &&
	       (ptd_symbol_traits(&capture->symbols, ptd_freeze_place(capture).sym) &
		PTD_FN_PANICS);
}

bool ptd_ends_at_mere_freeze(const struct ptd_capture *capture)
{
	const struct ptd_freeze *freeze = &capture->freeze;

	return freeze->cpu >= 0 && (freeze->reason == PTD_FREEZE_REQUESTED ||
				    (freeze->reason == PTD_FREEZE_MESSAGE && freeze->held));
}

static void write_freeze(struct ptd_out *out, const struct ptd_capture *capture)
{
	const struct ptd_freeze *freeze = &capture->freeze;
	char time[PTD_TIME_SIZE];

	ptd_out_printf(out, "The logger froze at %s on CPU %d. Reason: %s",
		       ptd_time_text(time, capture, freeze->tsc), freeze->cpu, freeze->reason_text);
	if (freeze->ip && !ptd_freeze_hides_caller(capture)) {
		ptd_out_puts(out, ", at ");
		ptd_out_full_place(out, capture, ptd_freeze_place(capture));
	}
	ptd_out_puts(
		out,
		freeze->held ?
			".\nThat freeze was held: the kernel may have run on, and been dumped later.\n" :
			".\n");
}

static void write_origin(struct ptd_out *out, const struct ptd_capture *capture)
{
	const char *host = capture->machine.host;
	char text[PTD_TIME_SIZE];
	const char *date = ptd_date_text(text, &capture->machine);

	if (*host || date)
		ptd_out_printf(out, "Host %s%s%s\n", *host ? host : "unknown", date ? ", at " : "",
			       date ?: "");
	if (capture->is_shared)
		ptd_out_puts(
			out,
			"This was saved with --share: it has no log, no host or task names, and no user addresses.\n");
}

void ptd_machine_write(struct ptd_out *out, const struct ptd_capture *capture)
{
	const struct ptd_machine *machine = &capture->machine;

	ptd_out_printf(out, "Linux %s", *machine->release ? machine->release : "(release unknown)");
	if (machine->nr_cpus)
		ptd_out_printf(out, ", %u CPU%s", machine->nr_cpus,
			       machine->nr_cpus > 1 ? "s" : "");
	ptd_out_puts(out, "\n");
	write_origin(out, capture);
	if (capture->freeze.reason)
		write_freeze(out, capture);
	if (capture->timebase.mult && !capture->timebase.is_dmesg)
		ptd_out_puts(
			out,
			"Times are not exactly dmesg's: the dump does not tie its clock to the TSC.\n");
	ptd_vec_for_each(loss, &capture->losses) {
		ptd_out_puts(out, capture->damaged ? "Damage: " : "Note: ");
		ptd_out_finding(out, loss);
		ptd_out_puts(out, "\n");
	}
}

void ptd_ring_write_notes(struct ptd_out *out, const struct ptd_ring *ring, const char *prefix)
{
	uint64_t lost = 0;

	ptd_vec_for_each(hole, &ring->holes)
		lost += ptd_hole_is_damage(hole) ? hole->size : 0;
	if (ring->has_status && (ring->status & PTD_STATUS_ERROR))
		ptd_out_printf(out,
			       "%sRTIT_STATUS has Error set: the CPU stopped tracing by itself.\n",
			       prefix);
	if (ring->has_status && (ring->status & PTD_STATUS_STOPPED))
		ptd_out_printf(
			out,
			"%sRTIT_STATUS has Stopped set: a TraceStop range or a full buffer ended the trace.\n",
			prefix);
	if (ring->head_inferred) {
		ptd_out_puts(out, prefix);
		ptd_out_finding(out, &ring->why_inferred);
		ptd_out_printf(
			out,
			", so the head is inferred, and the last instructions may be missing.%s\n",
			ring->wrapped ? " Those after the last PSB may be older ones." : "");
	}
	if (lost)
		ptd_out_printf(out, "%s%" PRIu64 " bytes of the ring are lost.\n", prefix, lost);
	if (ptd_ring_has_filter(ring))
		ptd_out_printf(out, "%sa filter was set, so only part of the kernel was traced.\n",
			       prefix);
	if (ring->has_ctl && (!(ring->ctl & PTD_CTL_BRANCH_EN) || !(ring->ctl & PTD_CTL_OS) ||
			      (ring->ctl & PTD_CTL_DIS_TNT)))
		ptd_out_printf(
			out,
			"%sthe kernel's branches were not all traced; -v info shows the settings.\n",
			prefix);
	if (ring->notes.count) {
		ptd_out_puts(out, prefix);
		ptd_out_ring_notes(out, ring);
		ptd_out_puts(out, "\n");
	}
}

struct flag {
	uint64_t bit;
	const char *if_set, *if_clear;
};

static void write_flags(struct ptd_out *out, uint64_t value, const struct flag *flags, size_t count,
			const char *separator)
{
	for (size_t i = 0; i < count; i++) {
		const char *words = value & flags[i].bit ? flags[i].if_set : flags[i].if_clear;

		if (words) {
			ptd_out_printf(out, "%s%s", separator, words);
			separator = ", ";
		}
	}
}

void ptd_ctl_write(struct ptd_out *out, uint64_t ctl)
{
	static const char *const modes[] = { "neither kernel nor user", "kernel only", "user only",
					     "kernel and user" };
	static const struct flag flags[] = {
		{ PTD_CTL_BRANCH_EN, "branches", "no branches" },
		{ PTD_CTL_DIS_TNT, "no TNT packets", NULL },
		{ PTD_CTL_DIS_RETC, "return compression off", "return compression on" },
		{ PTD_CTL_TOPA, "ToPA output", "single-range output" },
		{ PTD_CTL_CR3_FILTER, "CR3 filter", NULL },
		{ PTD_CTL_PWR_EVT_EN, "power events", NULL },
		{ PTD_CTL_PTW_EN, "PTWRITE", NULL },
		{ PTD_CTL_FUP_ON_PTW, "FUP on PTWRITE", NULL },
		{ PTD_CTL_EVENT_EN, "Event Trace", NULL },
		{ PTD_CTL_TSC_EN, "TSC timestamps", "no TSC timestamps" },
	};

	ptd_out_puts(out, modes[!!(ctl & PTD_CTL_OS) + 2 * !!(ctl & PTD_CTL_USER)]);
	write_flags(out, ctl, flags, PTD_ARRAY_SIZE(flags), ", ");
	if (ctl & PTD_CTL_MTC_EN)
		ptd_out_printf(out, ", MTC every %u crystal ticks", 1u << PTD_CTL_MTC_FREQ(ctl));
	if (ctl & PTD_CTL_CYC_EN)
		ptd_out_printf(out, ", CYC with a threshold of %u cycles",
			       1u << PTD_CTL_CYC_THRESH(ctl) >> 1);
	ptd_out_printf(out, ", PSB every %u KiB", 2u << PTD_CTL_PSB_FREQ(ctl));
}

void ptd_status_write(struct ptd_out *out, uint64_t status)
{
	static const struct flag flags[] = {
		{ PTD_STATUS_ERROR, "Error", "no error" },
		{ PTD_STATUS_STOPPED, "Stopped", NULL },
		{ 1u << 0, "FilterEn", NULL },
		{ 1u << 1, "ContextEn", NULL },
		{ 1u << 2, "TriggerEn", NULL },
	};

	write_flags(out, status, flags, PTD_ARRAY_SIZE(flags), "");
}
