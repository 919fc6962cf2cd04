// SPDX-License-Identifier: GPL-2.0
/*
 * Works out what an instruction was when it ran, if the kernel may have patched it since.
 *
 * The record of patches gives its old bytes, and the time says which were in place. Where there is
 * no record, the kernel's tables still give the two states of a static key.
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
