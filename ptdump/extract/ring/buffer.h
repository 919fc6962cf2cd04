/* SPDX-License-Identifier: GPL-2.0 */
/* A ring as it lies in the dead kernel's memory, on its way to becoming a ptd_ring. */
#ifndef PTD_EXTRACT_RING_BUFFER_H
#define PTD_EXTRACT_RING_BUFFER_H

#include "extract/kernel/kernel.h"

#define PTD_MAX_RING_PAGES (PTD_MAX_RING_BYTES / PTD_PAGE_SIZE)

/* A ring's pages in order. Each address is physical or kernel virtual, or 0 if it is not known. */
struct ptd_pages {
	PTD_VEC(uint64_t) list;
};

/* A copy of what a part of a ring held at some earlier time. */
struct ptd_earlier {
	uint8_t *bytes;
	uint64_t size;
};

struct ptd_buffer {
	/* The finder fills in what it knows, but for the data and the geometry. */
	struct ptd_ring ring;
	struct ptd_pages pages;
	/* Without a head, it is inferred, and ring.why_inferred says why it had to be. */
	bool has_head;
	uint64_t head;
	bool surely_wrapped; /* if clear, the content decides */
	PTD_VEC(struct ptd_earlier) earlier;
};

static inline void ptd_buffer_note(struct ptd_buffer *buffer, enum ptd_finding_kind note,
				   uint64_t number)
{
	ptd_findings_add(&buffer->ring.notes, note, number, NULL);
}

/* For a CPU's ring; with a negative @cpu the caller names it. */
void ptd_buffer_init(struct ptd_buffer *buffer, struct ptd_kernel *kernel, int cpu);
void ptd_buffer_fini(struct ptd_buffer *buffer);
/* Names a ring that has neither a CPU nor a task. */
void ptd_buffer_number(struct ptd_buffer *buffer, struct ptd_kernel *kernel);

/* Counts the ring and, if it is wanted, copies it into the capture. */
enum ptd_status ptd_buffer_collect(struct ptd_buffer *buffer, struct ptd_kernel *kernel,
				   struct ptd_error *err);
/* A running kernel must not wait for the disk, so its rings go to OUTDIR only once it has resumed. */
enum ptd_status ptd_save_snapshot_rings(struct ptd_kernel *kernel, struct ptd_error *err);

/* Settles the head, and writes the bytes to @fd oldest first. Fills the geometry and the holes. */
enum ptd_status ptd_buffer_unwrap(struct ptd_buffer *buffer, struct ptd_kernel *kernel, int fd,
				  struct ptd_error *err);

/*
 * Writes to @fd, which has that @name, the earlier trace and then the ring's data, and makes the
 * ring's length and holes those of @fd.
 */
enum ptd_status ptd_buffer_join(struct ptd_buffer *buffer, int fd, const char *name,
				const struct ptd_host *host, struct ptd_error *err);

#endif
