// SPDX-License-Identifier: GPL-2.0
/* Reads the parts of a ring that the logger saved before they were overwritten. */
#include "extract/recorder/record.h"

#define MAX_COPY_BYTES (PTD_MAX_KEPT_BYTES / (PTD_KEPT_KINDS + 1))

/* Most copies are left over from stalls that ended long ago. */
static bool is_current(const struct ptd_kernel *kernel, const struct ptd_record_cpu *entry,
		       const struct ptd_record_stalls *stalls, enum ptd_record_kept_kind kind,
		       uint64_t tsc)
{
	if (kind == PTD_KEPT_STALL)
		return tsc == entry->stall_tsc;
	if (kind == PTD_KEPT_WARN)
		return tsc == kernel->capture->first_warn.tsc;
	ptd_vec_for_each(time, &stalls->times)
		if (*time == tsc)
			return true;
	return false;
}

static void insert(struct ptd_record_kept_list *list, const struct ptd_record_kept *kept)
{
	size_t at = list->count++;

	for (; at && list->items[at - 1].end_tsc > kept->end_tsc; at--)
		list->items[at] = list->items[at - 1];
	list->items[at] = *kept;
}

/* A page that is not in the dump reads as zeros, which become a hole. */
static enum ptd_status read_copy(struct ptd_kernel *kernel, const struct ptd_record_kept *kept,
				 struct ptd_buffer *buffer, bool *is_whole, struct ptd_error *err)
{
	struct ptd_earlier earlier = { .bytes = malloc(kept->size), .size = kept->size };

	if (!earlier.bytes || !ptd_vec_push(&buffer->earlier, earlier)) {
		free(earlier.bytes);
		return ptd_fail_memory(err);
	}
	for (uint64_t at = 0; at < kept->size; at += PTD_PAGE_SIZE) {
		if (!ptd_kernel_page(kernel, kept->data + at, earlier.bytes + at)) {
			memset(earlier.bytes + at, 0, PTD_PAGE_SIZE);
			*is_whole = false;
		}
	}
	return PTD_OK;
}

static bool is_sound(const struct ptd_record_kept *kept)
{
	return ptd_is_kernel_address(kept->data) && kept->size && kept->size <= MAX_COPY_BYTES &&
	       !((kept->data | kept->size) % PTD_PAGE_SIZE);
}

enum ptd_status ptd_read_kept(struct ptd_kernel *kernel, const struct ptd_record_cpu *entry,
			      const struct ptd_record_stalls *stalls,
			      struct ptd_record_kept_list *list, struct ptd_buffer *buffer,
			      struct ptd_error *err)
{
	bool is_whole = true;

	list->count = 0;
	if (!stalls->times.count && !kernel->capture->first_warn.tsc)
		return PTD_OK;
	for (uint32_t kind = 0; kind < PTD_MIN(entry->nr_kept, PTD_KEPT_KINDS); kind++) {
		struct ptd_record_kept kept;

		if (entry->kept_size < sizeof(kept) ||
		    !ptd_kernel_read(kernel, entry->kept + (uint64_t)kind * entry->kept_size, &kept,
				     sizeof(kept))) {
			is_whole = false;
		} else if (kept.tsc && is_current(kernel, entry, stalls, kind, kept.tsc)) {
			is_whole &= is_sound(&kept);
			if (is_sound(&kept))
				insert(list, &kept);
		}
	}
	ptd_vec_for_each(kept, list)
		PTD_TRY(read_copy(kernel, kept, buffer, &is_whole, err));
	if (!is_whole) {
		ptd_buffer_note(buffer, PTD_NOTE_KEPT_LOST, 0);
		buffer->ring.damaged = true;
	}
	return PTD_OK;
}
