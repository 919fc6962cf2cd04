/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's page tables, of four levels or five, walked over physical reads. */
#ifndef PTD_DUMP_PAGING_H
#define PTD_DUMP_PAGING_H

#include "dump/dump.h"

/* __START_KERNEL_map: the kernel's image, modules, BPF programs and trampolines lie above it. */
#define PTD_KERNEL_MAP 0xffffffff80000000ull
#define PTD_NO_FRAME UINT64_MAX

/* Holds nothing that needs releasing. */
struct ptd_paging {
	struct ptd_dump *dump;
	uint64_t root; /* the physical address of the top table */
	unsigned int levels;
	uint64_t frame_mask;
	/* The two linear maps, which need no tables. A size of 0 means unknown. */
	uint64_t phys_base, image_size;
	uint64_t direct_base, direct_size;
};

/* Needs VMCOREINFO, or else symbols. With symbols, it also finds the direct map. */
enum ptd_status ptd_paging_init(struct ptd_paging *paging, struct ptd_dump *dump,
				struct ptd_error *err);

bool ptd_paging_translate(const struct ptd_paging *paging, uint64_t va, uint64_t *pa);
bool ptd_paging_is_read_only(const struct ptd_paging *paging, uint64_t va);
/* Implements ptd_dump.read_virt over ptd_dump.read_phys. */
bool ptd_paging_read(const struct ptd_paging *paging, uint64_t va, void *dst, size_t len);

/*
 * Receives @size bytes of executable memory at @va, which lie at @pa. A @pa of PTD_NO_FRAME means
 * that the table for this range is not in the dump, so that any of it may have been code.
 */
typedef enum ptd_status (*ptd_code_fn)(void *ctx, uint64_t va, uint64_t pa, uint64_t size,
				       struct ptd_error *err);

/*
 * Calls @fn for each executable kernel page, small or large, in order of address. Whatever the
 * tables hold, the sizes add up to little over 2 GiB. Any status but PTD_OK ends the walk.
 */
enum ptd_status ptd_paging_each_code(const struct ptd_paging *paging, ptd_code_fn fn, void *ctx,
				     struct ptd_error *err);
/* Likewise for every page of the area that holds modules, code or not. */
enum ptd_status ptd_paging_each_of_modules(const struct ptd_paging *paging, ptd_code_fn fn,
					   void *ctx, struct ptd_error *err);

#endif
