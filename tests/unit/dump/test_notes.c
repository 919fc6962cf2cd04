// SPDX-License-Identifier: GPL-2.0
/* A CPU's last instruction pointer is given only when it is certainly that CPU's. */
#include "toy_dump.h"

#include <elf.h>
#include <sys/procfs.h>
#include <sys/reg.h>

#include "dump/notes.h"

/* QEMUCPUState, from QEMU's target/i386/arch_dump.c. */
struct qemu_note {
	Elf64_Nhdr header;
	char name[8];
	uint32_t version, size;
	uint64_t general[16], rip, rflags;
	struct {
		uint32_t selector, limit, flags, pad;
		uint64_t base;
	} cs, ds, es, fs, gs, ss, ldt, tr, gdt, idt;
	uint64_t cr[5], kernel_gs_base;
} __attribute__((packed));

struct core_note {
	Elf64_Nhdr header;
	char name[8];
	struct elf_prstatus status;
} __attribute__((packed));

/* CPU N's area is page N + 1. */
static struct toy_dump *with_four_cpus(struct toy_dump *toy)
{
	toy_symbol(toy, "__per_cpu_offset", toy->base);
	toy_symbol(toy, "crash_notes", toy->base + 4 * 8);
	for (unsigned int cpu = 0; cpu < 4; cpu++)
		toy->tables[0][cpu] = toy->base + (cpu + 1) * PTD_PAGE_SIZE;
	toy->tables[0][4] = 0x100;
	return toy;
}

static uint64_t ip_of(struct toy_dump *toy, const void *notes, size_t size, unsigned int cpu)
{
	uint64_t ip;

	return ptd_notes_last_ip(&toy->dump, (struct ptd_notes){ notes, size }, cpu, &ip) ? ip : 0;
}

static void kdump_leaves_it_in_the_per_cpu_area(void **state)
{
	struct core_note note = { .header = { 5, sizeof(note.status), NT_PRSTATUS },
				  .name = "CORE" };
	struct toy_dump *toy = with_four_cpus(*state);

	note.status.pr_reg[RIP] = 0x1234;
	memcpy(toy->bytes + 3 * PTD_PAGE_SIZE + 0x100, &note, sizeof(note));
	assert_int_equal(ip_of(toy, &note, sizeof(note), 0), 0);
	assert_int_equal(ip_of(toy, &note, sizeof(note), 2), 0x1234);
}

static void qemu_notes_match_by_gs_base_not_by_order(void **state)
{
	struct toy_dump *toy = with_four_cpus(*state);
	struct qemu_note notes[2] = {
		{ .name = "QEMU", .rip = 0x333, .gs.base = toy->tables[0][3] },
		{ .name = "QEMU", .rip = 0x111, .kernel_gs_base = toy->tables[0][1] },
	};

	notes[0].header = notes[1].header = (Elf64_Nhdr){ 5, sizeof(notes[0]) - 20, 0 };
	assert_int_equal(ip_of(toy, notes, sizeof(notes), 0), 0);
	assert_int_equal(ip_of(toy, notes, sizeof(notes), 1), 0x111);
	assert_int_equal(ip_of(toy, notes, sizeof(notes), 3), 0x333);
	assert_int_equal(ip_of(toy, notes, sizeof(notes) - 1, 1), 0);
	notes[0].header.n_descsz = UINT32_MAX;
	assert_int_equal(ip_of(toy, notes, sizeof(notes), 3), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		toy_test(kdump_leaves_it_in_the_per_cpu_area),
		toy_test(qemu_notes_match_by_gs_base_not_by_order),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
