// SPDX-License-Identifier: GPL-2.0
/*
 * Replays the logger's record of code changes as perf's text pokes. kcore holds the code of the
 * dump, so some pokes first take it back to the start of the trace.
 */
#include "report/export/perf_record.h"

/* perf can decode no instruction from a run of prefixes, so it reports an error and stops. */
#define UNDECODABLE 0x66
/* The unit in which the kernel hands out room for BPF programs. */
#define CHUNK 64
/* The kernel patches at most 256 sites in a batch, in three steps each. */
#define BATCH_ENTRIES 1024

struct replay {
	struct ptd_out *out;
	const struct ptd_capture *capture;
	const struct ptd_perf_setup *setup;
};

static void poke(const struct replay *replay, uint64_t tsc, uint64_t addr, const uint8_t *bytes,
		 size_t len)
{
	struct {
		uint64_t addr;
		uint16_t old_len, new_len;
		uint8_t bytes[CHUNK];
	} body = { .addr = addr, .new_len = len };
	struct ptd_perf_origin origin = { .time = ptd_perf_time(replay->setup, tsc) };

	memcpy(body.bytes, bytes, len);
	ptd_perf_put_record(replay->out, PERF_RECORD_TEXT_POKE, &body,
			    offsetof(__typeof__(body), bytes) + len, &origin);
}

/* The last time, since the trace began, that the code at @addr went; or NULL. */
static const struct ptd_code_event *last_unload(const struct replay *replay, uint64_t addr)
{
	const struct ptd_sideband *sideband = &replay->capture->sideband;

	for (size_t i = sideband->code_events.count; i--;) {
		const struct ptd_code_event *event = &sideband->code_events.items[i];

		if (event->gone && addr - event->addr < event->size)
			return event->tsc >= replay->setup->first_tsc ? event : NULL;
	}
	return NULL;
}

/* Until its last unloading, an address held other code than the dump has there. */
static void hide_page(const struct replay *replay, const struct ptd_code_page *page)
{
	uint8_t filler[CHUNK];

	memset(filler, UNDECODABLE, sizeof(filler));
	for (size_t at = 0; at < PTD_PAGE_SIZE; at += CHUNK) {
		const struct ptd_code_event *unload = last_unload(replay, page->addr + at);

		if (unload) {
			poke(replay, 0, page->addr + at, filler, CHUNK);
			poke(replay, unload->tsc, page->addr + at, page->bytes + at, CHUNK);
		}
	}
}

static bool was_unloaded(const struct replay *replay, const struct ptd_code_page *page)
{
	ptd_vec_for_each(event, &replay->capture->sideband.code_events) {
		if (event->gone && (page->addr - event->addr < event->size ||
				    event->addr - page->addr < PTD_PAGE_SIZE))
			return true;
	}
	return false;
}

static bool is_of_present_code(const struct replay *replay, const struct ptd_patch *patch)
{
	const struct ptd_code_event *unload = last_unload(replay, patch->addr);

	return !unload || unload->tsc < patch->tsc;
}

static void undo(const struct replay *replay, const struct ptd_patch *patch)
{
	const struct ptd_code_event *unload = last_unload(replay, patch->addr);

	if (is_of_present_code(replay, patch))
		poke(replay, unload ? unload->tsc : 0, patch->addr, patch->old_bytes, patch->len);
}

/* The write that is to take the int3 from in front of @patch, or NULL. */
static const struct ptd_patch *find_head(const struct ptd_sideband *sideband,
					 const struct ptd_patch *patch)
{
	size_t left = sideband->patches.items + sideband->patches.count - patch;

	for (size_t i = 1; i < PTD_MIN(left, BATCH_ENTRIES); i++) {
		if (patch[i].addr == patch->addr - 1)
			return patch[i].old_bytes[0] == PTD_INT3 ? &patch[i] : NULL;
	}
	return NULL;
}

/*
 * The kernel writes an int3, then the instruction's tail, then its first byte. A CPU that meets the
 * int3 says so in the trace, so perf is given no int3, and the whole instruction at the middle step.
 */
static void redo(const struct replay *replay, const struct ptd_patch *patch)
{
	const struct ptd_patch *head = find_head(&replay->capture->sideband, patch);
	uint8_t bytes[1 + PTD_PATCH_BYTES] = { head ? head->new_bytes[0] : 0 };
	size_t before = head ? 1 : 0;

	if ((patch->len == 1 && patch->new_bytes[0] == PTD_INT3) ||
	    !is_of_present_code(replay, patch))
		return;
	memcpy(bytes + before, patch->new_bytes, patch->len);
	poke(replay, patch->tsc, patch->addr - before, bytes, before + patch->len);
}

enum ptd_status ptd_perf_put_changes(struct ptd_out *out, const struct ptd_question *question,
				     const struct ptd_perf_setup *setup, struct ptd_error *err)
{
	const struct replay replay = { out, question->capture, setup };
	const struct ptd_sideband *sideband = &question->capture->sideband;

	if (!setup->is_timed)
		return PTD_OK;
	ptd_vec_for_each(page, &question->capture->code.pages) {
		PTD_TRY(ptd_check_cancel(question->engine->host, err));
		if (page->bytes && was_unloaded(&replay, page))
			hide_page(&replay, page);
	}
	for (size_t i = sideband->patches.count; i--;) {
		PTD_TRY(ptd_check_cancel(question->engine->host, err));
		undo(&replay, &sideband->patches.items[i]);
	}
	ptd_vec_for_each(patch, &sideband->patches) {
		PTD_TRY(ptd_check_cancel(question->engine->host, err));
		redo(&replay, patch);
	}
	return PTD_OK;
}
