// SPDX-License-Identifier: GPL-2.0
/* The summary's paragraphs on stalled CPUs and on the first WARN. */
#include "report/summary/lead_up_words.h"

#include "base/cpuset.h"
#include "report/summary/final_details.h"
#include "report/text/final_words.h"
#include "report/text/format.h"

#define LISTED_OTHERS 16

/* A line that names @cpus, if there are any. */
static void write_cpus(struct ptd_out *out, const char *prefix, const struct ptd_cpuset *cpus,
		       size_t count, const char *text)
{
	if (!count)
		return;
	ptd_out_printf(out, "%sCPU%s ", prefix, count > 1 ? "s" : "");
	ptd_out_cpuset(out, cpus);
	ptd_out_printf(out, ": %s\n", text);
}

static void write_position(struct ptd_out *out, const struct ptd_capture *capture,
			   const struct ptd_moment *moment)
{
	char time[PTD_TIME_SIZE], pos[PTD_POS_SIZE];

	ptd_out_printf(out, "position %s, time %s",
		       ptd_pos_text(pos, moment->own->scope->ring, moment->pos),
		       ptd_time_text(time, capture, moment->own->when.since));
}

static void write_other(struct ptd_out *out, const struct ptd_moment *moment,
			const struct ptd_final_state *state)
{
	ptd_out_printf(out, "    CPU %d, task ", state->scope->ring->cpu);
	ptd_out_task(out, &state->trace.task);
	ptd_out_puts(out, ": ");
	ptd_write_final_ending(out, &moment->question, state);
	ptd_out_puts(out, "\n");
}

static void write_others(struct ptd_out *out, const struct ptd_moment *moment)
{
	enum {
		IDLE,
		UNLISTED,
		UNSEEN,
		GROUPS
	};
	struct ptd_cpuset cpus[GROUPS] = { 0 };
	size_t counts[GROUPS] = { 0 }, listed = 0;
	char pos[PTD_POS_SIZE];

	if (moment->states.all.count < 2)
		return;
	ptd_out_printf(out, "  The other CPUs at that time (-e %s gives their stacks and calls):\n",
		       ptd_pos_text(pos, moment->own->scope->ring, moment->pos));
	ptd_vec_for_each(state, &moment->states.all) {
		int group = !ptd_moment_reaches(moment, state)	 ? UNSEEN :
			    state->activity == PTD_ACTIVITY_IDLE ? IDLE :
								   UNLISTED;

		if (state == moment->own)
			continue;
		if (group == UNLISTED && listed++ < LISTED_OTHERS) {
			write_other(out, moment, state);
			continue;
		}
		ptd_cpuset_add(&cpus[group], state->scope->ring->cpu);
		counts[group]++;
	}
	write_cpus(out, "    ", &cpus[UNLISTED], counts[UNLISTED], "busy too");
	write_cpus(out, "    ", &cpus[IDLE], counts[IDLE], "idle");
	write_cpus(out, "    ", &cpus[UNSEEN], counts[UNSEEN], "no trace of that time is left");
}

static void write_loop(struct ptd_out *out, const struct ptd_capture *capture,
		       const struct ptd_stall *stall)
{
	const struct ptd_spin *spin = &stall->spin;
	char time[PTD_TIME_SIZE];

	ptd_out_puts(out, "  It began to loop in ");
	ptd_out_function(out, capture, spin->loop);
	ptd_out_puts(out, " at ");
	write_position(out, capture, stall->entry);
	ptd_out_printf(out, ", and was still in that loop at %s.\n",
		       ptd_time_text(time, capture, spin->seen_until));
	if (spin->overwritten) {
		ptd_out_puts(out, "  The next ");
		ptd_out_duration(out, capture, spin->overwritten->lasted);
		ptd_out_puts(out, " of its trace are overwritten.\n");
	}
	if (!stall->ends_in_loop)
		ptd_out_puts(
			out,
			"  Note: that function is not on its final stack, so it may have gone on to another loop.\n");
}

static void write_stall(struct ptd_out *out, const struct ptd_capture *capture,
			const struct ptd_stall *stall)
{
	ptd_out_printf(
		out,
		"\nCPU %d was stalled: no task switch, idle or return to user mode for at least ",
		stall->at_end->scope->ring->cpu);
	ptd_out_duration(out, capture, stall->lasted);
	ptd_out_puts(out, "\n");
	if (!stall->entry) {
		ptd_out_puts(out, "  The trace does not show it entering a loop.\n");
		return;
	}
	write_loop(out, capture, stall);
	ptd_write_final_details(out, &stall->entry->question, stall->entry->own, SIZE_MAX);
	write_others(out, stall->entry);
}

static void write_warn(struct ptd_out *out, const struct ptd_capture *capture,
		       const struct ptd_moment *moment)
{
	const struct ptd_first_warn *warn = &capture->first_warn;
	char time[PTD_TIME_SIZE];

	ptd_out_printf(out, "\nThe first WARN came at %s on CPU %d, at ",
		       ptd_time_text(time, capture, warn->tsc), warn->cpu);
	ptd_out_full_place(
		out, capture,
		(struct ptd_place){ warn->ip, ptd_symbols_find(&capture->symbols, warn->ip) });
	if (!moment) {
		ptd_out_puts(out, "\n  The trace does not show it.\n");
		return;
	}
	ptd_out_puts(out, ", in task ");
	ptd_out_task(out, &moment->own->trace.task);
	ptd_out_puts(out, "\n  This is ");
	write_position(out, capture, moment);
	ptd_out_puts(out, ".\n");
	ptd_write_final_details(out, &moment->question, moment->own, SIZE_MAX);
	write_others(out, moment);
}

void ptd_write_lead_ups(struct ptd_out *out, const struct ptd_capture *capture,
			const struct ptd_lead_ups *lead_ups)
{
	struct ptd_cpuset later = { 0 };
	size_t count = 0;

	ptd_vec_for_each(stall, &lead_ups->stalls) {
		if (stall->was_read) {
			write_stall(out, capture, stall);
		} else {
			ptd_cpuset_add(&later, stall->at_end->scope->ring->cpu);
			count++;
		}
	}
	write_cpus(out, "\n", &later, count, "stalled later. Choose one with -c to see how");
	if (lead_ups->has_warn)
		write_warn(out, capture, lead_ups->warn);
}
