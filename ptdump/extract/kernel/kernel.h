/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the dead kernel's variables, structures and lists, trusting none of them. */
#ifndef PTD_EXTRACT_KERNEL_KERNEL_H
#define PTD_EXTRACT_KERNEL_KERNEL_H

#include "capture/capture.h"
#include "extract/kernel/fields.h"

/* The struct perf_buffer and struct perf_event of a ring. Either may be 0. */
struct ptd_perf_owner {
	uint64_t rb, event;
};

/* A kernel or a module has its lasting text and its init text. */
struct ptd_module_text {
	struct {
		uint64_t start, end;
	} parts[2];
};

/* A capture that is being built, and the dump that it comes from. */
struct ptd_kernel {
	struct ptd_capture *capture;
	struct ptd_dump *dump;
	const struct ptd_capture_request *request;
	const struct ptd_host *host;

	/* Each look-up is a round trip through gdb under crash, so each is made once, on demand. */
	struct ptd_field_layout members[PTD_FIELD_COUNT];
	bool is_looked_up[PTD_FIELD_COUNT];
	uint64_t per_cpu_offsets, online_mask; /* their addresses, or 0 */

	/* The search for rings, which counts unwanted ones too. */
	struct ptd_cpuset settled; /* the CPUs whose rings need no more looking for */
	unsigned int rings_seen, rings_lost, rings_found_by_number;
	PTD_VEC(struct ptd_perf_owner) perf_rings;
	PTD_VEC(uint64_t) claimed; /* with request->search: the pages of the rings so far */

	struct {
		uint64_t record; /* its address, or 0 */
		uint64_t budget; /* the sideband entries that may yet be read */
		/* When one of its CPUs began to trace. That changes if the logger is restarted. */
		unsigned int witness_cpu;
		uint64_t witness_start;
	} logger;

	PTD_VEC(struct ptd_module_text) module_texts; /* the newest module first */
};

static inline bool ptd_is_kernel_address(uint64_t addr)
{
	return addr >> 56 == 0xff;
}

/* Notes a loss that belongs to no one ring, and marks the capture as damaged. */
void ptd_kernel_damage(struct ptd_kernel *kernel, enum ptd_finding_kind loss, uint64_t number,
		       const char *detail);

struct ptd_field_layout ptd_kernel_layout(struct ptd_kernel *kernel, enum ptd_field field);

static inline bool ptd_kernel_has(struct ptd_kernel *kernel, enum ptd_field field)
{
	return ptd_kernel_layout(kernel, field).offset >= 0;
}

/*
 * The address of a member of the structure at @base. It is 0 if @base is, or if this kernel has no
 * such member. Reading at 0 fails, so a chain of these calls needs only one check.
 */
uint64_t ptd_kernel_member(struct ptd_kernel *kernel, uint64_t base, enum ptd_field field);
/* The address of a symbol, from VMCOREINFO or the symbol table; or 0. */
uint64_t ptd_kernel_symbol(struct ptd_kernel *kernel, const char *name);
/* What @cpu adds to the offsets of per-CPU variables; or 0. */
uint64_t ptd_kernel_per_cpu_base(struct ptd_kernel *kernel, unsigned int cpu);
/* The address of @cpu's copy of the per-CPU variable at @offset; or 0. */
uint64_t ptd_kernel_per_cpu(struct ptd_kernel *kernel, uint64_t offset, unsigned int cpu);

bool ptd_kernel_read(struct ptd_kernel *kernel, uint64_t addr, void *dst, size_t len);
/* These three read an unsigned number of up to 8 bytes. On failure, *@value is 0. */
bool ptd_kernel_number(struct ptd_kernel *kernel, uint64_t addr, size_t size, uint64_t *value);
bool ptd_kernel_variable(struct ptd_kernel *kernel, const char *name, size_t size, uint64_t *value);
/* Whether the page of @addr is all zeros. Ask before believing a 0 that would mean something. */
bool ptd_kernel_is_wiped(struct ptd_kernel *kernel, uint64_t addr);
bool ptd_kernel_get(struct ptd_kernel *kernel, uint64_t base, enum ptd_field field,
		    uint64_t *value);

/* For when a member that cannot be read may as well be 0. */
static inline uint64_t ptd_kernel_peek(struct ptd_kernel *kernel, uint64_t base,
				       enum ptd_field field)
{
	uint64_t value;

	ptd_kernel_get(kernel, base, field, &value);
	return value;
}

/* Reads a string, unescaped. False unless it ends within @size bytes. */
bool ptd_kernel_string(struct ptd_kernel *kernel, uint64_t addr, char *text, size_t size);

/* Reads a page, given its physical address or a kernel virtual one. */
bool ptd_kernel_page(struct ptd_kernel *kernel, uint64_t addr, void *page);

/* Receives the address of one of a list's structures. Any status but PTD_OK ends the walk. */
typedef enum ptd_status (*ptd_item_fn)(struct ptd_kernel *kernel, uint64_t item, void *ctx,
				       struct ptd_error *err);

/*
 * Walks the list at @head, whose items are linked by the list_head @link bytes into each. A list
 * that cannot be followed back to its head gives PTD_MISSING, PTD_CORRUPT or PTD_LIMIT.
 */
enum ptd_status ptd_kernel_walk(struct ptd_kernel *kernel, uint64_t head, long link, ptd_item_fn fn,
				void *ctx, struct ptd_error *err);

/* Turns a status of damage into that @loss, and PTD_OK. Passes any other on. */
enum ptd_status ptd_kernel_survive(struct ptd_kernel *kernel, enum ptd_status status,
				   enum ptd_finding_kind loss, const struct ptd_error *err);

#endif
