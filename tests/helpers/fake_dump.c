// SPDX-License-Identifier: GPL-2.0
/* A struct ptd_dump over a few megabytes of memory that a test or a fuzzer fills. */
#include "fake_dump.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#define PRESENT 1

static void require(bool condition)
{
	if (!condition)
		abort();
}

static bool read_phys(struct ptd_dump *dump, uint64_t pa, void *dst, size_t len)
{
	const struct fake_dump *fake = (struct fake_dump *)dump;

	if (pa >= fake->size || len > fake->size - pa)
		return false;
	for (uint64_t frame = pa / PTD_PAGE_SIZE; frame * PTD_PAGE_SIZE < pa + len; frame++) {
		if (fake->excluded[frame])
			return false;
	}
	memcpy(dst, fake->memory + pa, len);
	return true;
}

static bool read_virt(struct ptd_dump *dump, uint64_t va, void *dst, size_t len)
{
	struct ptd_paging paging;
	struct ptd_error err;

	if (va >= FAKE_MODULES)
		return ptd_paging_init(&paging, dump, &err) == PTD_OK &&
		       ptd_paging_read(&paging, va, dst, len);
	return read_phys(dump, va - (va >= FAKE_IMAGE ? FAKE_IMAGE : FAKE_DIRECT_MAP), dst, len);
}

static bool symbol(struct ptd_dump *dump, const char *name, uint64_t *addr)
{
	ptd_vec_for_each(known, &((struct fake_dump *)dump)->symbols) {
		if (!dump->no_symbols && !strcmp(known->name, name)) {
			*addr = known->addr;
			return true;
		}
	}
	return false;
}

static enum ptd_status each_symbol(struct ptd_dump *dump, ptd_symbol_fn fn, void *ctx,
				   struct ptd_error *err)
{
	ptd_vec_for_each(known, &((struct fake_dump *)dump)->symbols)
		PTD_TRY(fn(ctx, known->addr, known->type, known->name, err));
	return PTD_OK;
}

static struct fake_member find_member(struct ptd_dump *dump, const char *type, const char *member)
{
	ptd_vec_for_each(known, &((struct fake_dump *)dump)->members) {
		if (!dump->no_types && !strcmp(known->type, type) &&
		    !strcmp(known->member ?: "", member))
			return *known;
	}
	return (struct fake_member){ .offset = -1, .size = -1 };
}

static long struct_size(struct ptd_dump *dump, const char *type)
{
	return find_member(dump, type, "").offset;
}

static long member_offset(struct ptd_dump *dump, const char *type, const char *member)
{
	return find_member(dump, type, member).offset;
}

static long member_size(struct ptd_dump *dump, const char *type, const char *member)
{
	return find_member(dump, type, member).size;
}

static bool vmcoreinfo(struct ptd_dump *dump, const char *key, char *value, size_t size)
{
	const char *line = ((struct fake_dump *)dump)->vmcoreinfo;
	size_t len = strlen(key);

	for (; *line; line += strcspn(line, "\n") + 1) {
		if (!strncmp(line, key, len) && line[len] == '=') {
			line += len + 1;
			snprintf(value, size, "%.*s", (int)strcspn(line, "\n"), line);
			return true;
		}
	}
	return false;
}

static bool last_ip(struct ptd_dump *dump, unsigned int cpu, uint64_t *ip)
{
	(void)dump;
	(void)cpu;
	*ip = 0;
	return false;
}

struct fake_dump *fake_dump_new(uint64_t size)
{
	struct fake_dump *fake = calloc(1, sizeof(*fake));

	require(fake);
	fake->dump = (struct ptd_dump){
		.read_virt = read_virt,
		.read_phys = read_phys,
		.symbol = symbol,
		.each_symbol = each_symbol,
		.struct_size = struct_size,
		.member_offset = member_offset,
		.member_size = member_size,
		.vmcoreinfo = vmcoreinfo,
		.last_ip = last_ip,
		.max_pfn = size / PTD_PAGE_SIZE,
	};
	/* Mapped, so that only the pages that a test touches cost anything. */
	fake->memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	fake->excluded = calloc(size / PTD_PAGE_SIZE, sizeof(*fake->excluded));
	require(fake->memory != MAP_FAILED && fake->excluded);
	fake->size = size;
	fake->used = PTD_PAGE_SIZE;
	fake->top_table = fake_alloc(fake, PTD_PAGE_SIZE);
	fake_vmcoreinfo(fake, "SYMBOL(init_top_pgt)=%llx\nNUMBER(phys_base)=0",
			FAKE_IMAGE + fake_phys(fake, fake->top_table));
	return fake;
}

void fake_dump_free(struct fake_dump **pointer)
{
	struct fake_dump *fake = *pointer;

	if (!fake)
		return;
	munmap(fake->memory, fake->size);
	free(fake->excluded);
	ptd_vec_fini(&fake->symbols);
	ptd_vec_fini(&fake->members);
	free(fake);
	*pointer = NULL;
}

void *fake_alloc(struct fake_dump *fake, uint64_t size)
{
	uint64_t room = PTD_PAGE_SIZE, start;

	while (room < size)
		room *= 2;
	start = (fake->used + room - 1) / room * room;
	fake->used = start + room;
	require(fake->used <= fake->size);
	return fake->memory + start;
}

uint64_t fake_phys(const struct fake_dump *fake, const void *pointer)
{
	return (const uint8_t *)pointer - fake->memory;
}

uint64_t fake_virt(const struct fake_dump *fake, const void *pointer)
{
	return pointer ? FAKE_DIRECT_MAP + fake_phys(fake, pointer) : 0;
}

void fake_exclude(struct fake_dump *fake, const void *pointer)
{
	fake->excluded[fake_phys(fake, pointer) / PTD_PAGE_SIZE] = true;
}

void fake_map_code(struct fake_dump *fake, uint64_t addr, const void *page)
{
	uint64_t *table = fake->top_table;

	for (unsigned int shift = 39; shift > 12; shift -= 9) {
		uint64_t *entry = &table[addr >> shift & 511];

		if (!*entry)
			*entry = fake_phys(fake, fake_alloc(fake, PTD_PAGE_SIZE)) | PRESENT;
		table = (uint64_t *)(fake->memory + *entry - PRESENT);
	}
	table[addr >> 12 & 511] = fake_phys(fake, page) | PRESENT;
}

void fake_symbol(struct fake_dump *fake, const char *name, uint64_t addr, char type)
{
	require(ptd_vec_push(&fake->symbols, (struct fake_symbol){ name, addr, type }));
}

void *fake_variable(struct fake_dump *fake, const char *name, uint64_t size)
{
	void *variable = fake_alloc(fake, size);

	fake_symbol(fake, name, fake_virt(fake, variable), 'D');
	return variable;
}

void fake_members(struct fake_dump *fake, const struct fake_member *members, size_t count)
{
	for (size_t i = 0; i < count; i++)
		require(ptd_vec_push(&fake->members, members[i]));
}

void fake_rename(struct fake_dump *fake, const char *type, const char *member, const char *name)
{
	ptd_vec_for_each(known, &fake->members) {
		if (strcmp(known->type, type) || (member && strcmp(known->member ?: "", member)))
			continue;
		*(member ? &known->member : &known->type) = name ?: "(removed)";
	}
}

void fake_vmcoreinfo(struct fake_dump *fake, const char *fmt, ...)
{
	size_t used = strlen(fake->vmcoreinfo);
	va_list args;

	va_start(args, fmt);
	used += vsnprintf(fake->vmcoreinfo + used, sizeof(fake->vmcoreinfo) - used, fmt, args);
	va_end(args);
	require(used + 1 < sizeof(fake->vmcoreinfo));
	fake->vmcoreinfo[used] = '\n';
}

void fake_list_init(const struct fake_dump *fake, struct fake_list *head)
{
	head->next = head->prev = fake_virt(fake, head);
}

void fake_list_add(struct fake_dump *fake, struct fake_list *head, struct fake_list *node)
{
	struct fake_list *last = (void *)(fake->memory + (head->prev - FAKE_DIRECT_MAP));

	*node = (struct fake_list){ .next = fake_virt(fake, head), .prev = head->prev };
	last->next = head->prev = fake_virt(fake, node);
}

/* SplitMix64. */
uint64_t fake_random(uint64_t *state)
{
	uint64_t value = *state += 0x9e3779b97f4a7c15;

	value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
	value = (value ^ value >> 27) * 0x94d049bb133111eb;
	return value ^ value >> 31;
}
