/* SPDX-License-Identifier: GPL-2.0 */
/* The dead machine's physical memory, from a dump file or the parts of a split one. */
#ifndef PTD_DUMP_FILE_MEMORY_H
#define PTD_DUMP_FILE_MEMORY_H

#include "dump/file/part.h"

struct ptd_memory {
	PTD_VEC(struct ptd_part) parts; /* the first is the file that the user named first */
	struct ptd_page_set *cache;
	uint64_t reads;
	const struct ptd_host *host;
	struct ptd_error
		failure; /* why a page that the dump may have could not be read, or empty */
};

/*
 * Fills a zeroed @memory, which the caller releases even after a failure. Parts of a split dump that
 * @paths leave out are looked for beside the first. What is cut or missing gets a warning.
 */
enum ptd_status ptd_memory_open(struct ptd_memory *memory, const char *const *paths, size_t count,
				const struct ptd_host *host, struct ptd_error *err);
void ptd_memory_fini(struct ptd_memory *memory);
/* Drops the pages that it has kept from earlier reads. */
void ptd_memory_forget(struct ptd_memory *memory);
/* For a raw image: see ptd_raw_init(). False when memory is short. */
bool ptd_memory_place_hole(struct ptd_memory *memory, uint64_t low_bytes);

bool ptd_memory_read(struct ptd_memory *memory, uint64_t pa, void *dst, size_t len);
bool ptd_memory_locate(const struct ptd_memory *memory, uint64_t pfn,
		       struct ptd_stored_page *stored);
/* The first page frame from @pfn on that may be in the dump, or else PTD_MAX_PFN. */
uint64_t ptd_memory_next(const struct ptd_memory *memory, uint64_t pfn);

#endif
