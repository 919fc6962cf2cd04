/* SPDX-License-Identifier: GPL-2.0 */
/* One small interface over a kernel's memory. It has a back end on crash, and one on files. */
#ifndef PTD_DUMP_DUMP_H
#define PTD_DUMP_DUMP_H

#include "base/host.h"
#include "dump/prototype.h"

#define PTD_PAGE_SIZE 4096ull

/* Receives one symbol; @type is its nm letter. Any status but PTD_OK ends the walk. */
typedef enum ptd_status (*ptd_symbol_fn)(void *ctx, uint64_t addr, char type, const char *name,
					 struct ptd_error *err);

/* Where a file has a page, which may be compressed. */
struct ptd_stored_page {
	const struct ptd_input *input;
	uint64_t offset;
	uint32_t size, method;
};

/* Any thread may call it, while the dump is open. False unless the bytes make exactly one page. */
typedef bool ptd_fetch_fn(const struct ptd_stored_page *stored, uint8_t *page);

/*
 * Main thread only. No call prints, exits or jumps out. Everything returned is the dump's word, and
 * may be damaged or hostile.
 */
struct ptd_dump {
	/* False unless every byte is in the dump. An excluded page fails wherever that is known. */
	bool (*read_virt)(struct ptd_dump *dump, uint64_t va, void *dst, size_t len);
	bool (*read_phys)(struct ptd_dump *dump, uint64_t pa, void *dst, size_t len);
	/* Both NULL unless pages can be read later, on any thread. Some may still need read_phys(). */
	bool (*locate)(struct ptd_dump *dump, uint64_t pa, struct ptd_stored_page *stored);
	ptd_fetch_fn *fetch;
	/* A symbol of the kernel proper, relocated. A per-CPU one gives its offset. */
	bool (*symbol)(struct ptd_dump *dump, const char *name, uint64_t *addr);
	/* Every symbol of the kernel proper; among aliases, the one the kernel prints is first. */
	enum ptd_status (*each_symbol)(struct ptd_dump *dump, ptd_symbol_fn fn, void *ctx,
				       struct ptd_error *err);
	/* In bytes, or -1. @type is a struct's tag. Anonymous members are searched too. */
	long (*struct_size)(struct ptd_dump *dump, const char *type);
	long (*member_offset)(struct ptd_dump *dump, const char *type, const char *member);
	long (*member_size)(struct ptd_dump *dump, const char *type, const char *member);
	/* Copies the value of a VMCOREINFO key, such as "SYMBOL(_stext)". */
	bool (*vmcoreinfo)(struct ptd_dump *dump, const char *key, char *value, size_t size);
	/* The instruction pointer that the dump's notes hold for @cpu, if that is certain. */
	bool (*last_ip)(struct ptd_dump *dump, unsigned int cpu, uint64_t *ip);
	/* Fills a zeroed @prototype, for a function of the kernel proper. NULL if none can be had. */
	bool (*prototype)(struct ptd_dump *dump, const char *function,
			  struct ptd_prototype *prototype);
	/* May be NULL. Frees the symbols and types that can be read again, as they are if needed. */
	void (*shed_names)(struct ptd_dump *dump);

	/*
	 * NULL unless the kernel is running. The logger's rings keep still between the first two,
	 * and the second fails if they did not. After the third, reads are not older than that call.
	 */
	enum ptd_status (*pause)(struct ptd_dump *dump, struct ptd_error *err);
	enum ptd_status (*resume)(struct ptd_dump *dump, struct ptd_error *err);
	void (*refresh)(struct ptd_dump *dump);

	uint64_t max_pfn; /* no page frame from here on is in the dump */
	bool has_no_registers; /* it is an image of memory alone */
	/* Why symbols or types cannot be had, with the remedy; NULL when they can. */
	const char *no_symbols, *no_types;
	bool names_are_damaged; /* the kernel had them, and the dump has lost them */
	/* Set once a read has failed for a want of ours, such as memory. The dump is not to blame. */
	const char *own_failure;
};

/* Replaces @status with our own failure, if there has been one. */
static inline enum ptd_status ptd_dump_verdict(const struct ptd_dump *dump, enum ptd_status status,
					       struct ptd_error *err)
{
	return dump->own_failure ? ptd_fail(err, PTD_SYSTEM, "%s", dump->own_failure) : status;
}

/* Whether this kernel was booted by kdump, to save the memory of another. */
static inline bool ptd_dump_is_of_capture_kernel(struct ptd_dump *dump)
{
	uint64_t addr, header;

	return dump->symbol(dump, "elfcorehdr_addr", &addr) &&
	       dump->read_virt(dump, addr, &header, sizeof(header)) && header &&
	       header != UINT64_MAX;
}

#endif
