// SPDX-License-Identifier: GPL-2.0
/*
 * Works out what an instruction was when it ran, if the kernel may have patched it since.
 *
 * The record of patches gives its old bytes, and the time says which were in place. Where there is
 * no record, the kernel's tables still give the two states of a static key. Where that leaves two
 * versions, we take the one that the packets ahead fit. If they fit both, nothing is shown up to
 * the place where the two ways meet again.
 */
#include <string.h>

#include "decode/flow/walk.h"

#define SHORT_JUMP 0xeb
#define NEAR_JUMP 0xe9

static const uint8_t nop2[] = { 0x66, 0x90 }, nop5[] = { 0x0f, 0x1f, 0x44, 0x00, 0x00 };

/* Adds the instruction in @bytes, unless it is there already. False if that makes too many. */
static bool add_version(struct ptd_walker *w, struct ptd_versions *versions,
			const struct ptd_step *varies, const uint8_t bytes[PTD_MAX_INSN_SIZE])
{
	struct ptd_step *step, *storage;

	for (unsigned int i = 0; i < versions->count; i++)
		if (!memcmp(versions->steps[i]->bytes, bytes, versions->steps[i]->size))
			return true;
	step = ptd_walk_own_step(w);
	storage = ptd_walk_own_step(w);
	if (!step || !storage || versions->count == PTD_ARRAY_SIZE(versions->steps))
		return false;
	ptd_blocks_decode_one(&w->blocks, varies, memcpy(storage, bytes, PTD_MAX_INSN_SIZE), step);
	versions->steps[versions->count++] = step;
	return true;
}

static bool add_recorded(struct ptd_walker *w, struct ptd_versions *versions,
			 const struct ptd_step *varies, const uint8_t *last, struct ptd_when when)
{
	const struct ptd_history *history = w->blocks.history;
	uint8_t bytes[PTD_MAX_INSN_SIZE];

	/* The logger's own marks in the trace put each patch in its place. */
	if (w->progress.sideband)
		return ptd_history_rewind(history, &w->progress, when, varies->ip,
					  memcpy(bytes, last, sizeof(bytes))) &&
		       add_version(w, versions, varies, bytes);
	for (uint64_t tsc = when.since; tsc <= when.by && tsc != PTD_TSC_NEVER;
	     tsc = ptd_history_next_patch(history, varies->ip, sizeof(bytes), tsc)) {
		if (!ptd_history_rewind(history, &w->progress, (struct ptd_when){ tsc, tsc },
					varies->ip, memcpy(bytes, last, sizeof(bytes))) ||
		    !add_version(w, versions, varies, bytes))
			return false;
	}
	return versions->count;
}

static bool add_other_state(struct ptd_walker *w, struct ptd_versions *versions,
			    const struct ptd_step *varies, const struct ptd_site *site)
{
	const struct ptd_step *known = versions->steps[0];
	int32_t reach = (int32_t)(site->target - ptd_step_end(known));
	uint8_t bytes[PTD_MAX_INSN_SIZE] = { 0 };
	bool is_short = known->size == sizeof(nop2);

	versions->is_open = site->kind == PTD_SITE_CALL && known->kind == PTD_STEP_CALL;
	if (versions->is_open || (site->kind == PTD_SITE_KEY && known->kind == PTD_STEP_JUMP)) {
		memcpy(bytes, is_short ? nop2 : nop5, is_short ? sizeof(nop2) : sizeof(nop5));
	} else if (site->kind == PTD_SITE_KEY && known->kind == PTD_STEP_PLAIN) {
		bytes[0] = is_short ? SHORT_JUMP : NEAR_JUMP;
		memcpy(bytes + 1, &reach, sizeof(reach));
	} else {
		return true;
	}
	return add_version(w, versions, varies, bytes);
}

struct ptd_versions ptd_walk_versions(struct ptd_walker *w, struct ptd_step *varies,
				      struct ptd_when when)
{
	const struct ptd_history *history = w->blocks.history;
	const struct ptd_site *site = ptd_walk_is_unrecorded(w) ?
					      ptd_history_site(history, varies->ip) :
					      NULL;
	struct ptd_step *settled = ptd_blocks_settled(&w->blocks, varies);
	bool is_settled = when.since == PTD_TSC_UNKNOWN ||
			  (when.since > varies->target && settled->kind != PTD_STEP_TRAP);
	struct ptd_versions versions = { 0 };
	uint8_t last[PTD_MAX_INSN_SIZE] = { 0 };

	if (!is_settled && ptd_history_unloaded(history, varies->ip, when.since))
		return versions;
	if ((is_settled && !site) ||
	    !ptd_code_read(&history->capture->code, varies->ip, last, sizeof(last)))
		return (struct ptd_versions){ { settled }, .count = 1 };
	if (!(is_settled ? add_version(w, &versions, varies, last) :
			   add_recorded(w, &versions, varies, last, when)) ||
	    (site && !add_other_state(w, &versions, varies, site)))
		versions.count = 0;
	return versions;
}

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
	if (unloaded)
		ptd_walk_gap(w, PTD_GAP_UNLOADED)->unloaded = unloaded->name;
	else
		ptd_walk_gap(w, PTD_GAP_PATCHING);
	return NULL;
}
