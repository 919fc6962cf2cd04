// SPDX-License-Identifier: GPL-2.0
/*
 * Chooses the version of a patched instruction that ran: the one that the packets ahead fit. If they
 * fit both, nothing is shown up to the place where the two ways meet again.
 */
#include "decode/flow/walk.h"

/* The next step ran within this time. */
static struct ptd_when find_when(struct ptd_walker *w, const struct ptd_step *varies)
{
	struct ptd_when when = { w->now, w->flow->end_tsc };
	struct ptd_flow_reader ahead;

	if (w->progress.sideband || when.since > varies->target)
		return when;
	/* perf records a patch between two syncs of every CPU, and none runs it before the second. */
	if (!w->may_have_synced)
		return (struct ptd_when){ w->now, w->now };
	ahead = ptd_flow_reader_fork(&w->reader);
	do
		ptd_flow_reader_next(&ahead);
	while (ahead.packet.first_tsc == PTD_TSC_UNKNOWN && ahead.packet.kind < PTD_FLOW_END);
	when.by = PTD_MAX(ahead.packet.first_tsc ?: when.by, when.since);
	return when;
}

/* Marks a gap up to where the ways meet. The CPU's return stack is the same there as here. */
static void pass_over(struct ptd_walker *w, const struct ptd_fit *fit)
{
	ptd_walk_gap(w, PTD_GAP_EITHER);
	for (unsigned int i = 0; i < fit->packets; i++) {
		const struct ptd_flow_packet *packet;

		/* As if bits were left, so that no time is taken to have passed too early. */
		w->bit_count = 1;
		packet = ptd_walk_peek(w);
		w->bits = packet->kind == PTD_FLOW_TNT ? packet->bits : w->bits;
		w->is_full_tnt = packet->kind == PTD_FLOW_TNT ? packet->full : w->is_full_tnt;
		ptd_walk_consume(w);
	}
	w->bit_count = fit->bit_count;
	ptd_walk_resume(w, fit->rejoin);
}

static struct ptd_step *choose(struct ptd_walker *w, const struct ptd_versions *versions)
{
	struct ptd_fit fit = ptd_walk_try(w, versions);

	if (!fit.fits[0] && !fit.fits[1]) {
		ptd_walk_withdraw(w, PTD_GAP_MISMATCH);
	} else if (fit.rejoin) {
		pass_over(w, &fit);
	} else if (fit.fits[0] && fit.fits[1]) {
		ptd_walk_gap(w, PTD_GAP_CHANGED);
	} else {
		/* The function ran on past all that was looked at, so it is very likely the one. */
		if (versions->is_open)
			ptd_walk_gap(w, PTD_GAP_STATIC_CALL);
		return versions->steps[fit.fits[1]];
	}
	return NULL;
}

struct ptd_step *ptd_walk_version_that_ran(struct ptd_walker *w)
{
	const struct ptd_history *history = w->blocks.history;
	struct ptd_step *varies = w->at;
	struct ptd_versions versions = ptd_walk_versions(w, varies, find_when(w, varies));
	const struct ptd_code_event *unloaded;
	const struct ptd_site *site;

	if (versions.count > 1)
		return choose(w, &versions);
	if (versions.count) {
		site = ptd_walk_is_unrecorded(w) ? ptd_history_site(history, varies->ip) : NULL;
		if (site && site->kind == PTD_SITE_TAIL_CALL)
			ptd_walk_gap(w, PTD_GAP_STATIC_CALL);
		return versions.steps[0];
	}
	unloaded = ptd_history_unloaded(history, varies->ip, w->now);
	if (unloaded && !*unloaded->name)
		ptd_walk_gap(w, PTD_GAP_REPLACED);
	else if (unloaded)
		ptd_walk_gap(w, PTD_GAP_UNLOADED)->detail.unloaded = unloaded->name;
	else
		ptd_walk_gap(w, PTD_GAP_PATCHING);
	return NULL;
}
