// SPDX-License-Identifier: GPL-2.0
/* Reads the dead kernel's variables, structures and lists, trusting none of them. */
#include "extract/kernel/kernel.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "capture/files.h"

#define STRING_CHUNK 64

void ptd_kernel_damage(struct ptd_kernel *kernel, enum ptd_finding_kind loss, uint64_t number,
		       const char *detail)
{
	kernel->capture->damaged = true;
	ptd_findings_add(&kernel->capture->losses, loss, number, detail);
}

enum ptd_status ptd_kernel_survive(struct ptd_kernel *kernel, enum ptd_status status,
				   enum ptd_finding_kind loss, const struct ptd_error *err)
{
	if (!ptd_is_damage(status))
		return status;
	ptd_kernel_damage(kernel, loss, 0, err->message);
	return PTD_OK;
}

struct ptd_field_layout ptd_kernel_layout(struct ptd_kernel *kernel, enum ptd_field field)
{
	if (!kernel->is_looked_up[field]) {
		kernel->members[field] = ptd_field_find(kernel->dump, field);
		kernel->is_looked_up[field] = true;
	}
	return kernel->members[field];
}

uint64_t ptd_kernel_member(struct ptd_kernel *kernel, uint64_t base, enum ptd_field field)
{
	return base && ptd_kernel_has(kernel, field) ? base + kernel->members[field].offset : 0;
}

uint64_t ptd_kernel_symbol(struct ptd_kernel *kernel, const char *name)
{
	struct ptd_dump *dump = kernel->dump;
	char key[96], value[32];
	uint64_t addr;

	snprintf(key, sizeof(key), "SYMBOL(%s)", name);
	if (dump->vmcoreinfo(dump, key, value, sizeof(value)))
		return strtoull(value, NULL, 16);
	return dump->symbol(dump, name, &addr) ? addr : 0;
}

uint64_t ptd_kernel_per_cpu_base(struct ptd_kernel *kernel, unsigned int cpu)
{
	uint64_t base = 0;

	if (kernel->per_cpu_offsets)
		ptd_kernel_number(kernel, kernel->per_cpu_offsets + 8ull * cpu, 8, &base);
	return base;
}

uint64_t ptd_kernel_per_cpu(struct ptd_kernel *kernel, uint64_t offset, unsigned int cpu)
{
	uint64_t base;

	if (!offset)
		return 0;
	/* A uniprocessor kernel's per-CPU variables are ordinary ones. */
	if (!kernel->per_cpu_offsets)
		return cpu ? 0 : offset;
	base = ptd_kernel_per_cpu_base(kernel, cpu);
	return base ? base + offset : 0;
}

bool ptd_kernel_read(struct ptd_kernel *kernel, uint64_t addr, void *dst, size_t len)
{
	return ptd_is_kernel_address(addr) && addr + len >= addr &&
	       kernel->dump->read_virt(kernel->dump, addr, dst, len);
}

bool ptd_kernel_number(struct ptd_kernel *kernel, uint64_t addr, size_t size, uint64_t *value)
{
	uint64_t number = 0;
	bool found = size && size <= sizeof(number) && ptd_kernel_read(kernel, addr, &number, size);

	*value = found ? number : 0;
	return found;
}

bool ptd_kernel_variable(struct ptd_kernel *kernel, const char *name, size_t size, uint64_t *value)
{
	return ptd_kernel_number(kernel, ptd_kernel_symbol(kernel, name), size, value);
}

bool ptd_kernel_is_wiped(struct ptd_kernel *kernel, uint64_t addr)
{
	uint8_t page[PTD_PAGE_SIZE];

	return ptd_kernel_read(kernel, addr & -PTD_PAGE_SIZE, page, sizeof(page)) &&
	       ptd_is_zero(page, sizeof(page));
}

bool ptd_kernel_get(struct ptd_kernel *kernel, uint64_t base, enum ptd_field field, uint64_t *value)
{
	uint64_t addr = ptd_kernel_member(kernel, base, field);

	return ptd_kernel_number(kernel, addr, kernel->members[field].size, value);
}

bool ptd_kernel_string(struct ptd_kernel *kernel, uint64_t addr, char *text, size_t size)
{
	for (size_t used = 0, len; used < size; used += len) {
		/* An aligned chunk never reaches into the next page, which may be missing. */
		len = PTD_MIN(size - used, STRING_CHUNK - (addr + used) % STRING_CHUNK);
		if (!ptd_kernel_read(kernel, addr + used, text + used, len))
			return false;
		if (memchr(text + used, '\0', len))
			return true;
	}
	return false;
}

bool ptd_kernel_page(struct ptd_kernel *kernel, uint64_t addr, void *page)
{
	struct ptd_dump *dump = kernel->dump;

	if (!addr || addr % PTD_PAGE_SIZE)
		return false;
	if (ptd_is_kernel_address(addr))
		return ptd_kernel_read(kernel, addr, page, PTD_PAGE_SIZE);
	return addr >> 52 == 0 && dump->read_phys(dump, addr, page, PTD_PAGE_SIZE);
}

enum ptd_status ptd_kernel_walk(struct ptd_kernel *kernel, uint64_t head, long link, ptd_item_fn fn,
				void *ctx, struct ptd_error *err)
{
	uint64_t node = head, landmark = 0;

	for (uint32_t count = 1; count <= PTD_MAX_LIST_LENGTH; count++) {
		uint64_t next;

		PTD_TRY(ptd_check_cancel(kernel->host, err));
		if (!ptd_kernel_number(kernel, node, 8, &next))
			return ptd_fail(err, PTD_MISSING,
					"the list node at %" PRIx64 " is not in the dump", node);
		if (next == head)
			return PTD_OK;
		if (next == landmark || next % 8 || !ptd_is_kernel_address(next))
			return ptd_fail(err, PTD_CORRUPT, "the list is broken at %" PRIx64, node);
		node = next;
		/* Brent's method: a loop comes back to the landmark within twice its length. */
		if (!(count & (count - 1)))
			landmark = node;
		PTD_TRY(fn(kernel, node - link, ctx, err));
	}
	return ptd_fail(err, PTD_LIMIT, "a list is longer than the limit of %u items",
			PTD_MAX_LIST_LENGTH);
}
