// SPDX-License-Identifier: GPL-2.0
/* Decides where a ring's trace starts and ends, and copies it out oldest byte first. */
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/out.h"
#include "capture/files.h"
#include "extract/ring/buffer.h"
#include "extract/ring/head.h"

/* More zeros in a row than this are not trace. A CPU pads only to the end of a cache line. */
#define MAX_PADDING 64
/* The driver blanks up to this much of a region's end (TOPA_PMI_MARGIN). */
#define MAX_PADDED_TAIL 512

struct unwrap {
	struct ptd_buffer *buffer;
	struct ptd_ring *ring;
	struct ptd_kernel *kernel;
	int fd;
	struct ptd_time_reversals doubts; /* by offset in the buffer, until rotate_doubts() */
	uint8_t page[PTD_PAGE_SIZE];
};

enum page_state {
	PAGE_DATA,
	PAGE_ZEROS,
	PAGE_MISSING
};

/* Loads the page that holds @offset. */
static enum page_state load(struct unwrap *unwrap, uint64_t offset)
{
	uint64_t addr = unwrap->buffer->pages.list.items[offset / PTD_PAGE_SIZE];

	if (!ptd_kernel_page(unwrap->kernel, addr, unwrap->page)) {
		memset(unwrap->page, 0, sizeof(unwrap->page));
		return PAGE_MISSING;
	}
	return ptd_is_zero(unwrap->page, sizeof(unwrap->page)) ? PAGE_ZEROS : PAGE_DATA;
}

static bool starts_with_psb(const uint8_t *page)
{
	size_t at = 0;

	while (at < MAX_PADDING && !page[at])
		at++;
	return !memcmp(page + at, ptd_psb, PTD_PSB_BYTES);
}

/*
 * Only zeros, or pages that the dump lacks, follow @head. That is how a ring looks that has not
 * wrapped, but also one whose tail is padding or has been lost. Tracing begins with a PSB, which
 * tells them apart; where that is no help, so does a page in which trace gives way to zeros.
 */
static bool wrapped_despite_zeros(struct unwrap *unwrap, uint64_t head)
{
	uint64_t tail = unwrap->ring->size - head, in_page = head % PTD_PAGE_SIZE;
	bool ends_in_page = tail && load(unwrap, head) == PAGE_DATA &&
			    PTD_PAGE_SIZE - in_page > MAX_PADDING;

	if (load(unwrap, 0) == PAGE_DATA)
		return !starts_with_psb(unwrap->page) && (tail <= MAX_PADDED_TAIL || !ends_in_page);
	if (head && !ends_in_page) {
		ptd_buffer_note(unwrap->buffer, PTD_NOTE_WRAP_UNKNOWN, 0);
		unwrap->ring->damaged = true;
	}
	return false;
}

/* A snapshot buffer keeps no record of wrapping, but its pages start out as zeros. */
static enum ptd_status decide_wrapped(struct unwrap *unwrap, struct ptd_error *err)
{
	struct ptd_ring *ring = unwrap->ring;

	ring->wrapped = unwrap->buffer->surely_wrapped;
	for (uint64_t at = ring->head, len; at < ring->size && !ring->wrapped; at += len) {
		len = PTD_PAGE_SIZE - at % PTD_PAGE_SIZE;
		PTD_TRY(ptd_check_cancel(unwrap->kernel->host, err));
		load(unwrap, at);
		ring->wrapped = !ptd_is_zero(unwrap->page + at % PTD_PAGE_SIZE, len);
	}
	ring->wrapped = ring->wrapped || wrapped_despite_zeros(unwrap, ring->head);
	return PTD_OK;
}

static enum ptd_status add_hole(struct ptd_ring *ring, uint64_t offset, uint64_t size,
				enum ptd_hole_cause cause, struct ptd_error *err)
{
	if (!ptd_ring_add_hole(ring, (struct ptd_hole){ offset, size, .cause = cause }))
		return ptd_fail_memory(err);
	return PTD_OK;
}

/* Marks what is lost or in doubt among @len bytes of one page, which go to @offset in dump.N. */
static enum ptd_status mark(struct unwrap *unwrap, uint64_t offset, uint64_t len,
			    enum page_state state, struct ptd_error *err)
{
	struct ptd_ring *ring = unwrap->ring;

	if (state == PAGE_MISSING)
		return add_hole(ring, offset, len, PTD_HOLE_MISSING, err);
	/* The few bytes that a young ring has put in its newest page may truly be zeros. */
	if (state == PAGE_ZEROS)
		return add_hole(
			ring, offset, len,
			ring->wrapped || len > MAX_PADDING ? PTD_HOLE_ZEROS : PTD_HOLE_DOUBT, err);
	for (size_t i = 0; i < unwrap->doubts.count; i++) {
		const struct ptd_time_reversal *doubt = &unwrap->doubts.list[i];
		uint64_t start = PTD_MAX(offset, doubt->start);
		uint64_t end = PTD_MIN(offset + len, doubt->start + doubt->size);

		if (start < end)
			PTD_TRY(add_hole(ring, start, end - start, PTD_HOLE_DOUBT, err));
	}
	return PTD_OK;
}

/* Makes the file hold @length bytes of the buffer, from @start on. */
static enum ptd_status write_out(struct unwrap *unwrap, uint64_t start, uint64_t length,
				 bool with_holes, struct ptd_error *err)
{
	const struct ptd_host *host = unwrap->kernel->host;
	PTD_AUTO(ptd_out_fini) struct ptd_out out = { 0 };
	char file[sizeof("dump.") + sizeof(unwrap->ring->name)];
	const char *name = unwrap->kernel->request->outdir ? file : PTD_TEMP_NAME;

	snprintf(file, sizeof(file), "dump.%s", unwrap->ring->name);
	if (ftruncate(unwrap->fd, 0) || lseek(unwrap->fd, 0, SEEK_SET))
		return ptd_fail_errno(err, "cannot write %s", name);
	ptd_out_init(&out, unwrap->fd, name, host);
	for (uint64_t done = 0, len; done < length && !out.error; done += len) {
		uint64_t at = (start + done) % unwrap->ring->size;
		enum page_state state = load(unwrap, at);

		len = PTD_MIN(length - done, PTD_PAGE_SIZE - at % PTD_PAGE_SIZE);
		ptd_out_write(&out, unwrap->page + at % PTD_PAGE_SIZE, len);
		if (with_holes)
			PTD_TRY(mark(unwrap, done, len, state, err));
	}
	return ptd_out_flush(&out, err);
}

static void doubt_only(struct unwrap *unwrap, uint64_t start, uint64_t size)
{
	unwrap->doubts.list[0] = (struct ptd_time_reversal){ .start = start, .size = size };
	unwrap->doubts.count = 1;
}

static bool infer_from_zeros(struct unwrap *unwrap, const uint8_t *data)
{
	const struct ptd_time_reversals *reversals = &unwrap->doubts;
	struct ptd_ring *ring = unwrap->ring;
	uint64_t zeros = ring->size, start;

	while (zeros && !data[zeros - 1])
		zeros--;
	if (unwrap->buffer->surely_wrapped || ring->size - zeros <= MAX_PADDING ||
	    reversals->count > 1 || (reversals->count && !reversals->list[0].at_end) ||
	    wrapped_despite_zeros(unwrap, zeros))
		return false;
	ptd_find_last_packet(data, ring->size, zeros, &start, &ring->head);
	/* The CPU may have written only the start of a packet that seems to end in zeros. */
	doubt_only(unwrap, start, ring->head > zeros ? ring->head - start : 0);
	unwrap->ring->head_by.kind = PTD_HEAD_AT_ZEROS;
	return true;
}

/* Makes the reversal at @newest the end of dump.N, and turns each doubt into offsets in that file. */
static void rotate_doubts(struct unwrap *unwrap, size_t newest)
{
	struct ptd_time_reversals reversals = unwrap->doubts;
	struct ptd_ring *ring = unwrap->ring;

	ring->head = (reversals.list[newest].start + reversals.list[newest].size) % ring->size;
	for (size_t i = 0; i < reversals.count; i++) {
		struct ptd_time_reversal reversal =
			reversals.list[(newest + 1 + i) % reversals.count];

		reversal.start = (reversal.start + ring->size - ring->head) % ring->size;
		unwrap->doubts.list[i] = reversal;
	}
}

static void infer_from_time(struct unwrap *unwrap)
{
	const struct ptd_time_reversals *reversals = &unwrap->doubts;
	struct ptd_buffer *buffer = unwrap->buffer;
	size_t newest = 0;

	unwrap->ring->wrapped = true;
	unwrap->ring->damaged |= reversals->count != 1;
	if (!reversals->count || reversals->count > PTD_MAX_REVERSALS) {
		unwrap->ring->head_by.kind = PTD_HEAD_NOT_FOUND;
		ptd_buffer_note(
			buffer,
			reversals->count ? PTD_NOTE_TIMES_DISORDERED : PTD_NOTE_NO_TIMESTAMPS, 0);
		doubt_only(unwrap, 0, unwrap->ring->size);
		return;
	}
	if (reversals->count > 1)
		ptd_buffer_note(buffer, PTD_NOTE_MANY_REVERSALS, reversals->count);
	for (size_t i = 1; i < reversals->count; i++) {
		if (reversals->list[i].tsc > reversals->list[newest].tsc)
			newest = i;
	}
	unwrap->ring->head_by.kind = PTD_HEAD_AT_REVERSAL;
	rotate_doubts(unwrap, newest);
}

/* The file serves first as room for the ring in its buffer's order. */
static enum ptd_status infer_head(struct unwrap *unwrap, struct ptd_error *err)
{
	PTD_AUTO(ptd_mapping_fini) struct ptd_mapping buffer = { 0 };
	struct ptd_ring *ring = unwrap->ring;

	ring->head_inferred = true;
	PTD_TRY(write_out(unwrap, 0, ring->size, false, err));
	PTD_TRY(ptd_mapping_init(&buffer, unwrap->fd, ring->size, err));
	PTD_TRY(ptd_find_reversals(buffer.bytes, ring->size, &unwrap->doubts, unwrap->kernel->host,
				   err));
	if (!infer_from_zeros(unwrap, buffer.bytes))
		infer_from_time(unwrap);
	return PTD_OK;
}

enum ptd_status ptd_buffer_unwrap(struct ptd_buffer *buffer, struct ptd_kernel *kernel, int fd,
				  struct ptd_error *err)
{
	struct ptd_ring *ring = &buffer->ring;
	struct unwrap unwrap = { .buffer = buffer, .ring = ring, .kernel = kernel, .fd = fd };

	ring->size = buffer->pages.list.count * PTD_PAGE_SIZE;
	if (buffer->has_head) {
		ring->head = buffer->head % ring->size;
		PTD_TRY(decide_wrapped(&unwrap, err));
	} else {
		PTD_TRY(infer_head(&unwrap, err));
	}
	ring->length = ring->wrapped ? ring->size : ring->head;
	return write_out(&unwrap, ring->wrapped ? ring->head : 0, ring->length, true, err);
}
