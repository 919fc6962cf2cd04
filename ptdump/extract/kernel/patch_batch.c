// SPDX-License-Identifier: GPL-2.0
/*
 * Reads the batch of patches that the kernel was in the middle of.
 *
 * It puts an int3 on each site, then writes each new instruction's tail and records the patch, and
 * last replaces each int3. Until a patch is recorded, only the batch has the byte under its int3.
 */
#include <string.h>

#include "extract/kernel/steps.h"

#define MAX_BATCH 4096
#define TEXT_BYTES 5

/* Whether the latest patch at @addr wrote @tail. */
static bool is_recorded(const struct ptd_sideband *sideband, uint64_t addr, const uint8_t *tail,
			size_t len)
{
	size_t count = sideband->patches.count;

	for (size_t i = count; i-- > count - PTD_MIN(count, 2 * MAX_BATCH);) {
		const struct ptd_patch *patch = &sideband->patches.items[i];

		if (patch->addr == addr)
			return patch->len == len + 1 && !memcmp(patch->new_bytes + 1, tail, len);
	}
	return false;
}

/* Whether the old instruction's tail is still in place, or is on record. */
static bool has_known_tail(struct ptd_kernel *kernel, uint64_t entry, uint64_t addr)
{
	uint64_t len = ptd_kernel_peek(kernel, entry, PTD_F_POKE_LEN) - 1;
	uint8_t text[TEXT_BYTES], tail[TEXT_BYTES];

	if (len > TEXT_BYTES ||
	    !ptd_kernel_read(kernel, ptd_kernel_member(kernel, entry, PTD_F_POKE_TEXT), text,
			     sizeof(text)) ||
	    ptd_code_read(&kernel->capture->code, addr + 1, tail, len) != len)
		return false;
	/* The text of a conditional jump, which is a byte longer, is its tail alone. */
	return !len || memcmp(tail, text + (len < TEXT_BYTES), len) ||
	       is_recorded(&kernel->capture->sideband, addr, tail, len);
}

static enum ptd_status add_entry(struct ptd_kernel *kernel, uint64_t entry, uint64_t stext,
				 struct ptd_error *err)
{
	struct ptd_patch patch = {
		.tsc = PTD_PATCH_UNFINISHED,
		.addr = stext + (int32_t)ptd_kernel_peek(kernel, entry, PTD_F_POKE_ADDR),
		.len = 1,
		.old_bytes = { PTD_INT3 },
	};
	uint64_t old;

	if (!ptd_code_read(&kernel->capture->code, patch.addr, patch.new_bytes, 1) ||
	    patch.new_bytes[0] != PTD_INT3)
		return PTD_OK;
	if (has_known_tail(kernel, entry, patch.addr) &&
	    ptd_kernel_get(kernel, entry, PTD_F_POKE_OLD, &old))
		patch.old_bytes[0] = old;
	return ptd_vec_push(&kernel->capture->sideband.patches, patch) ? PTD_OK :
									 ptd_fail_memory(err);
}

enum ptd_status ptd_extract_unfinished_patches(struct ptd_kernel *kernel, struct ptd_error *err)
{
	uint64_t batch = ptd_kernel_symbol(kernel, "bp_desc"), entries, count, stext;
	long size;

	if (batch) {
		/* Between batches, it points at what is left of the last one. */
		if (!ptd_kernel_peek(kernel, batch, PTD_F_BATCH_REFS))
			return PTD_OK;
		entries = ptd_kernel_peek(kernel, batch, PTD_F_BATCH_ENTRIES);
	} else {
		batch = ptd_kernel_symbol(kernel, "text_poke_array");
		entries = ptd_kernel_member(kernel, batch, PTD_F_BATCH_ENTRIES);
	}
	count = ptd_kernel_peek(kernel, batch, PTD_F_BATCH_COUNT);
	if (!count || count > MAX_BATCH ||
	    kernel->capture->sideband.patches.count > PTD_MAX_SIDEBAND_ENTRIES / 2)
		return PTD_OK;
	size = ptd_kernel_layout(kernel, PTD_F_POKE_SIZEOF).offset;
	stext = ptd_kernel_symbol(kernel, "_stext");
	for (uint64_t i = 0; size > 0 && i < count; i++)
		PTD_TRY(add_entry(kernel, entries + i * size, stext, err));
	return PTD_OK;
}
