/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the CPU's own description of a ring: SDM volume 3, "Table of Physical Addresses". */
#ifndef PTD_EXTRACT_RING_TOPA_H
#define PTD_EXTRACT_RING_TOPA_H

#include "extract/ring/buffer.h"

struct ptd_topa_table {
	uint64_t addr; /* physical or kernel virtual */
	size_t first_region, regions;
};

/* A zeroed one is empty, and so is one that could not be read. */
struct ptd_topa {
	struct ptd_pages pages;
	PTD_VEC(struct ptd_topa_table) tables;
	PTD_VEC(uint32_t) regions; /* the index in pages at which each starts */
};

void ptd_topa_fini(struct ptd_topa *topa);

/* Each of these three leaves @topa empty and gives a status of damage if there is no such ring. */

/* Follows the driver's list of struct topa, at @head. */
enum ptd_status ptd_topa_from_list(struct ptd_topa *topa, struct ptd_kernel *kernel, uint64_t head,
				   struct ptd_error *err);
/* Follows END entries as the CPU does, from the table at physical address @table. */
enum ptd_status ptd_topa_from_chain(struct ptd_topa *topa, struct ptd_kernel *kernel,
				    uint64_t table, struct ptd_error *err);
/* The ring that RTIT_OUTPUT_BASE and RTIT_OUTPUT_MASK_PTRS name: tables, or else a single range. */
enum ptd_status ptd_topa_from_registers(struct ptd_topa *topa, struct ptd_kernel *kernel,
					uint64_t base, uint64_t mask_ptrs, struct ptd_error *err);

/* Whether a page could be a table, going by its first entry alone. */
bool ptd_topa_may_start(uint64_t entry);

/* Where in the ring @offset into region @index of a table is. @table is any address in its page. */
bool ptd_topa_position(const struct ptd_topa *topa, uint64_t table, uint64_t index, uint64_t offset,
		       uint64_t *position);
/* Where in the ring the two registers point. With no tables, it is taken for a single range. */
bool ptd_topa_register_position(const struct ptd_topa *topa, uint64_t base, uint64_t mask_ptrs,
				uint64_t *position);

/*
 * Gives @buffer, whose pages are those of an array or none, the benefit of the tables: they fill
 * in what the array has lost, and a page on which the two disagree becomes a hole.
 */
enum ptd_status ptd_topa_merge(const struct ptd_topa *topa, struct ptd_buffer *buffer,
			       struct ptd_error *err);

/* Reads an array of @count page addresses. One that is lost or not an address becomes 0. */
enum ptd_status ptd_pages_read(struct ptd_pages *pages, struct ptd_kernel *kernel, uint64_t array,
			       uint64_t count, bool physical, struct ptd_error *err);

#endif
