// SPDX-License-Identifier: GPL-2.0
/* The top of the summary: the machine, the kernel's reason, and the signature. */
#include <inttypes.h>

#include "capture/crash_log.h"
#include "report/summary/parts.h"
#include "report/text/final_words.h"
#include "report/text/recording.h"

const char *ptd_crashed_text(const struct ptd_capture *capture)
{
	return ptd_ends_at_mere_freeze(capture) ? " froze the trace" : " crashed";
}

static const char *unseen_text(const struct ptd_question *question)
{
	if (ptd_ends_at_mere_freeze(question->capture))
		return "The trace does not show the freeze";
	if (question->capture->machine.panic_cpu >= 0)
		return "The trace does not show the crash";
	ptd_vec_for_each(scope, &question->scopes)
		if (scope->ending.kind != PTD_END_OF_TRACE)
			return "The dump does not say which CPU crashed";
	return "No crash is seen in the trace";
}

static void quote_log(struct ptd_out *out, const struct ptd_capture *capture)
{
	const struct ptd_log_line *first = ptd_crash_log_find(capture), *lines[PTD_MAX_KEY_LINES];
	size_t count;

	if (!first)
		return;
	count = ptd_crash_log_key_lines(capture, first, lines);
	ptd_out_puts(out, "The kernel's log says:\n");
	for (size_t i = 0; i < count; i++)
		ptd_out_printf(out, "  [%" PRIu64 ".%06" PRIu64 "] %s\n", lines[i]->ns / 1000000000,
			       lines[i]->ns % 1000000000 / 1000, lines[i]->text);
}

/* Why the trace does not end at the crash. */
static void write_unseen_crash(struct ptd_out *out, const struct ptd_question *question)
{
	const struct ptd_capture *capture = question->capture;

	if (question->crash.kind == PTD_END_IN_REPORT)
		ptd_out_puts(
			out,
			"The cause is not in the trace. Tracing went on while the kernel reported the crash, and overwrote it.\n");
	else if (capture->freeze.reason == PTD_FREEZE_MESSAGE)
		ptd_out_puts(
			out,
			"The trace ends where that message was about to be printed. What ran after it is not traced.\n");
	else if (capture->freeze.reason == PTD_FREEZE_SNAPSHOT)
		ptd_out_puts(
			out,
			capture->machine.panic_cpu < 0 ?
				"This is a snapshot of a running kernel. Each CPU is shown as it was then.\n" :
				"The kernel crashed during that snapshot. What ran after it began is not traced.\n");
	else
		ptd_out_printf(out, "%s, so each CPU is shown where its own trace ends.\n",
			       unseen_text(question));
}

static void write_absent_crash(struct ptd_out *out, const struct ptd_question *question)
{
	const struct ptd_capture *capture = question->capture;
	int cpu = capture->machine.panic_cpu;
	bool is_left_out = capture->crash_tsc;

	ptd_vec_for_each(scope, &question->scopes)
		if (scope->ring->cpu == cpu || scope->ring->cpu < 0)
			return;
	ptd_vec_for_each(ring, &capture->rings)
		is_left_out |= ring->cpu == cpu;
	if (cpu >= 0)
		ptd_out_printf(out, "CPU %d%s, and %s.\n", cpu, ptd_crashed_text(capture),
			       is_left_out ? "was left out by -c" : "has no trace here");
}

void ptd_write_heading(struct ptd_out *out, const struct ptd_question *question,
		       const struct ptd_summary *summary)
{
	const struct ptd_capture *capture = question->capture;

	ptd_machine_write(out, capture);
	write_absent_crash(out, question);
	if (question->query->has_end || question->query->to_trace_end)
		ptd_out_printf(out, "CPUs are shown at %s.\n",
			       question->query->has_end ? "the time of the position given" :
							  "the ends of their traces");
	else if (question->crash_tsc == PTD_TSC_UNKNOWN ||
		 capture->freeze.reason == PTD_FREEZE_MESSAGE ||
		 capture->freeze.reason == PTD_FREEZE_SNAPSHOT)
		write_unseen_crash(out, question);
	else if (question->crash_tsc == PTD_TSC_NEVER)
		ptd_out_puts(
			out,
			"The crash's time is not known exactly, so other CPUs are shown where they were stopped.\n");
	quote_log(out, capture);
	if (summary->signature.kind) {
		ptd_out_puts(out, "Signature: ");
		ptd_write_signature(out, capture, &summary->signature);
		ptd_out_puts(out, "\n");
	}
	if (question->crash.kind == PTD_END_IN_REPORT && !capture->sideband.cpus.count)
		ptd_out_puts(
			out,
			"To keep the cause next time, install ptdump-dkms. Its module, " PTD_LOGGER_MODULE
			", stops the trace at the fault.\n");
}
