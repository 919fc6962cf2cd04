// SPDX-License-Identifier: GPL-2.0
/* Takes rings from those who find them, and puts them in the capture. */
#include "extract/ring/buffer.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "capture/files.h"
#include "dump/notes.h"
#include "dump/paging.h"
#include "extract/kernel/steps.h"

void ptd_buffer_init(struct ptd_buffer *buffer, struct ptd_kernel *kernel, int cpu)
{
	struct ptd_ring *ring = &buffer->ring;

	*buffer = (struct ptd_buffer){ .ring = { .cpu = PTD_MAX(cpu, -1), .task.pid = -1 } };
	if (cpu < 0)
		return;
	ptd_ring_identify(ring, (struct ptd_ring_id){ PTD_RING_OF_CPU, cpu, 0 });
	ring->offline = ptd_kernel_is_offline(kernel, cpu);
	ring->task = ptd_extract_current_task(kernel, cpu);
	ring->has_last_ip = kernel->dump->last_ip(kernel->dump, cpu, &ring->last_ip);
	if (!ring->has_last_ip)
		ring->last_ip = 0;
	ring->per_cpu = ptd_kernel_per_cpu_base(kernel, cpu);
	if (!kernel->dump->pause)
		ring->saved = ptd_notes_saved_by_kdump(kernel->dump, ring->per_cpu);
}

void ptd_buffer_number(struct ptd_buffer *buffer, struct ptd_kernel *kernel)
{
	ptd_ring_identify(
		&buffer->ring,
		(struct ptd_ring_id){ PTD_RING_FOUND, kernel->rings_found_by_number++, 0 });
}

void ptd_buffer_fini(struct ptd_buffer *buffer)
{
	ptd_ring_fini(&buffer->ring);
	ptd_vec_fini(&buffer->pages.list);
	ptd_vec_for_each(earlier, &buffer->earlier)
		free(earlier->bytes);
	ptd_vec_fini(&buffer->earlier);
}

/* Keeps the search of memory from finding this ring a second time. */
static enum ptd_status claim_pages(const struct ptd_buffer *buffer, struct ptd_kernel *kernel,
				   struct ptd_error *err)
{
	struct ptd_paging paging;
	bool can_translate = ptd_paging_init(&paging, kernel->dump, err) == PTD_OK;

	ptd_vec_for_each(page, &buffer->pages.list) {
		uint64_t pa = *page;

		if (ptd_is_kernel_address(pa) &&
		    !(can_translate && ptd_paging_translate(&paging, *page, &pa)))
			continue;
		if (!ptd_vec_push(&kernel->claimed, pa))
			return ptd_fail_memory(err);
	}
	return PTD_OK;
}

/* A ring that is wholly lost gets no file. */
static enum ptd_status check_readable(struct ptd_buffer *buffer, struct ptd_kernel *kernel,
				      struct ptd_error *err)
{
	uint8_t bytes[PTD_PAGE_SIZE];

	ptd_vec_for_each(page, &buffer->pages.list) {
		PTD_TRY(ptd_check_cancel(kernel->host, err));
		if (ptd_kernel_page(kernel, *page, bytes))
			return PTD_OK;
	}
	ptd_finding_set(&buffer->ring.failure, PTD_FAILED_NO_PAGES, buffer->pages.list.count, NULL);
	buffer->ring.damaged = true;
	return PTD_OK;
}

/* Where the earlier trace must end is known only once the ring has been unwrapped. */
static enum ptd_status unwrap_and_join(struct ptd_buffer *buffer, struct ptd_kernel *kernel, int fd,
				       struct ptd_error *err)
{
	struct ptd_outdir *outdir = kernel->request->outdir;
	PTD_AUTO(ptd_outdir_file_fini) struct ptd_outdir_file alone = PTD_NO_OUTDIR_FILE;
	PTD_AUTO(ptd_mapping_fini) struct ptd_mapping mapping = { 0 };
	char name[sizeof("dump.") + sizeof(buffer->ring.name)];

	snprintf(name, sizeof(name), "dump.%s", buffer->ring.name);
	PTD_TRY(ptd_outdir_temp_file(outdir, &alone.fd, err));
	PTD_TRY(ptd_buffer_unwrap(buffer, kernel, alone.fd, err));
	PTD_TRY(ptd_mapping_init(&mapping, alone.fd, buffer->ring.length, err));
	buffer->ring.data = mapping.bytes;
	return ptd_buffer_join(buffer, fd, outdir ? name : PTD_TEMP_NAME, kernel->host, err);
}

static enum ptd_status copy(struct ptd_buffer *buffer, struct ptd_kernel *kernel,
			    struct ptd_error *err)
{
	struct ptd_ring *ring = &buffer->ring;
	struct ptd_outdir *outdir = ring->left_out || kernel->dump->pause ? NULL :
									    kernel->request->outdir;
	PTD_AUTO(ptd_outdir_file_fini) struct ptd_outdir_file file = PTD_NO_OUTDIR_FILE;

	PTD_TRY(outdir ? ptd_outdir_create(outdir, &file, "dump.", ring->name, err) :
			 ptd_outdir_temp_file(kernel->request->outdir, &file.fd, err));
	PTD_TRY(buffer->earlier.count ? unwrap_and_join(buffer, kernel, file.fd, err) :
					ptd_buffer_unwrap(buffer, kernel, file.fd, err));
	PTD_TRY(ptd_capture_map(kernel->capture, file.fd, ring->length, &ring->data, err));
	PTD_TRY(ptd_ring_mark_zeros(ring, err));
	return outdir ? ptd_outdir_finish(outdir, &file, err) : PTD_OK;
}

enum ptd_status ptd_buffer_collect(struct ptd_buffer *buffer, struct ptd_kernel *kernel,
				   struct ptd_error *err)
{
	struct ptd_capture *capture = kernel->capture;
	struct ptd_ring *ring = &buffer->ring;

	PTD_TRY(ptd_check_cancel(kernel->host, err));
	if (!ptd_ring_failed(ring))
		PTD_TRY(check_readable(buffer, kernel, err));
	kernel->rings_seen += !ptd_ring_failed(ring);
	kernel->rings_lost += ptd_ring_failed(ring) && ring->damaged;
	if (ring->cpu >= 0 && (!ptd_ring_failed(ring) || ring->damaged))
		ptd_cpuset_add(&kernel->settled, ring->cpu);
	if (kernel->request->search)
		PTD_TRY(claim_pages(buffer, kernel, err));
	if (!ptd_request_needs(kernel->request, &capture->machine, ring))
		return PTD_OK;
	if (capture->rings.count >= PTD_MAX_RINGS)
		return ptd_fail(err, PTD_LIMIT, "there are more rings than the limit of %u",
				PTD_MAX_RINGS);
	if (!ptd_ring_failed(ring))
		PTD_TRY(copy(buffer, kernel, err));
	if (!ptd_vec_push(&capture->rings, *ring))
		return ptd_fail_memory(err);
	*ring = (struct ptd_ring){ 0 };
	return ptd_dump_verdict(kernel->dump, PTD_OK, err);
}

enum ptd_status ptd_save_snapshot_rings(struct ptd_kernel *kernel, struct ptd_error *err)
{
	struct ptd_outdir *outdir = kernel->request->outdir;

	ptd_vec_for_each(ring, &kernel->capture->rings) {
		PTD_AUTO(ptd_outdir_file_fini) struct ptd_outdir_file file = PTD_NO_OUTDIR_FILE;

		if (ring->left_out || ptd_ring_failed(ring))
			continue;
		PTD_TRY(ptd_outdir_create(outdir, &file, "dump.", ring->name, err));
		ptd_out_write(&file.out, ring->data, ring->length);
		PTD_TRY(ptd_outdir_finish(outdir, &file, err));
	}
	return PTD_OK;
}
