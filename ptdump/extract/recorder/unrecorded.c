// SPDX-License-Identifier: GPL-2.0
/*
 * The dump has the code as it was last. To change code, the kernel makes every CPU call
 * do_sync_core() through a pointer, so each patch leaves that address in every ring, in a TIP that
 * can be read without any code. Where such a TIP is older than the record of patches, all the trace
 * before it may have run other code than we have. The walker then tries both: see walk_versions.c.
 */
#include "extract/recorder/unrecorded.h"

#include "decode/flow/history.h"
#include "decode/flow/known_functions.h"
#include "decode/flow/locate.h"
#include "decode/packet/tip_search.h"

static enum ptd_status find_end(const struct ptd_capture *capture, struct ptd_ring *ring,
				uint64_t sync_ip, const struct ptd_host *host,
				struct ptd_error *err)
{
	uint64_t since = ptd_ring_times(capture, ring).since;
	uint64_t until = ptd_patches_known_from(&capture->sideband), last = ring->length;
	struct ptd_tips syncs;

	/* Without times, the record is no help. */
	if (since != PTD_TSC_UNKNOWN && since >= until)
		return PTD_OK;
	if (since != PTD_TSC_UNKNOWN)
		last = ptd_period_by_time(capture, ring, until);
	PTD_TRY(ptd_tips_find(&syncs, capture, ring, sync_ip, last, host, err));
	ring->unrecorded_end = syncs.end;
	return PTD_OK;
}

enum ptd_status ptd_find_unrecorded_ends(struct ptd_capture *capture, const struct ptd_host *host,
					 struct ptd_error *err)
{
	const struct ptd_symbols *symbols = &capture->symbols;
	uint64_t sync_ip = ptd_function_with_trait(symbols, PTD_FN_SYNCS);
	bool needs_sites = false;

	capture->sideband.knows_unrecorded_ends = sync_ip;
	ptd_vec_for_each(ring, &capture->rings) {
		if (sync_ip)
			PTD_TRY(find_end(capture, ring, sync_ip, host, err));
		needs_sites |= ring->unrecorded_end;
	}
	if (!needs_sites)
		ptd_vec_fini(&capture->sideband.sites);
	return PTD_OK;
}
