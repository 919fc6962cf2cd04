// SPDX-License-Identifier: GPL-2.0
/*
 * ELF notes, and the CPUs' last registers in them.
 *
 * No note says which CPU it is for, and offline CPUs have none, so counting notes would mislead.
 * A CPU's per-CPU area identifies it: kdump leaves the note there, and QEMU records its address.
 */
#include "dump/notes.h"

#include <elf.h>
#include <string.h>

/* Offsets in struct elf_prstatus, and in QEMUCPUState (QEMU's target/i386/arch_dump.c). */
#define PRSTATUS_REGISTERS 112
#define PRSTATUS_RIP 240
#define PRSTATUS_BYTES 336
#define QEMU_RIP 136
#define QEMU_GS_BASE 264
#define QEMU_KERNEL_GS_BASE 432

static uint64_t padded(uint32_t size)
{
	return (size + 3ull) & ~3ull;
}

bool ptd_notes_next(struct ptd_notes *notes, const char *name, uint32_t type, struct ptd_note *note)
{
	Elf64_Nhdr header;

	while (notes->size >= sizeof(header)) {
		const uint8_t *start = notes->bytes;
		uint64_t body, end;

		memcpy(&header, start, sizeof(header));
		body = sizeof(header) + padded(header.n_namesz);
		if (body + header.n_descsz > notes->size)
			return false;
		end = PTD_MIN(body + padded(header.n_descsz), notes->size);
		*notes = (struct ptd_notes){ start + end, notes->size - end };
		if (header.n_type == type && header.n_namesz == strlen(name) + 1 &&
		    !memcmp(start + sizeof(header), name, header.n_namesz)) {
			*note = (struct ptd_note){ start + body, header.n_descsz };
			return true;
		}
	}
	return false;
}

/* Zero when the note is too short to hold it. */
static uint64_t word_at(const struct ptd_note *note, size_t offset)
{
	uint64_t word = 0;

	if (offset + sizeof(word) <= note->size)
		memcpy(&word, note->bytes + offset, sizeof(word));
	return word;
}

static bool read_word(struct ptd_dump *dump, const char *array, unsigned int index, uint64_t *word)
{
	uint64_t addr;

	return dump->symbol(dump, array, &addr) &&
	       dump->read_virt(dump, addr + index * sizeof(*word), word, sizeof(*word));
}

struct ptd_saved_registers ptd_notes_saved_by_kdump(struct ptd_dump *dump, uint64_t per_cpu)
{
	/* Where struct user_regs_struct has each. */
	static const uint8_t places[PTD_REGISTERS] = { 10, 11, 12, 5, 19, 4, 13, 14,
						       9,  8,  7,  6, 3,  2, 1,	 0 };
	uint8_t bytes[sizeof(Elf64_Nhdr) + 8 + PRSTATUS_BYTES];
	struct ptd_notes notes = { bytes, sizeof(bytes) };
	struct ptd_saved_registers saved = { 0 };
	struct ptd_note note;
	uint64_t offset;

	if (!per_cpu || !read_word(dump, "crash_notes", 0, &offset) ||
	    !dump->read_virt(dump, per_cpu + offset, bytes, sizeof(bytes)) ||
	    !ptd_notes_next(&notes, "CORE", NT_PRSTATUS, &note))
		return saved;
	saved.ip = word_at(&note, PRSTATUS_RIP);
	for (unsigned int reg = 0; reg < PTD_REGISTERS; reg++)
		saved.values[reg] = word_at(&note, PRSTATUS_REGISTERS + places[reg] * PTD_WORD);
	saved.is_known = saved.values[PTD_RSP];
	return saved;
}

static uint64_t ip_saved_by_qemu(struct ptd_notes notes, uint64_t per_cpu)
{
	struct ptd_note note;

	/* In user mode, SWAPGS has put the kernel's base in the other register. */
	while (ptd_notes_next(&notes, "QEMU", 0, &note))
		if (word_at(&note, QEMU_GS_BASE) == per_cpu ||
		    word_at(&note, QEMU_KERNEL_GS_BASE) == per_cpu)
			return word_at(&note, QEMU_RIP);
	return 0;
}

bool ptd_notes_last_ip(struct ptd_dump *dump, struct ptd_notes notes, unsigned int cpu,
		       uint64_t *ip)
{
	uint64_t per_cpu;

	if (!read_word(dump, "__per_cpu_offset", cpu, &per_cpu) || !per_cpu)
		return false;
	*ip = ptd_notes_saved_by_kdump(dump, per_cpu).ip;
	if (!*ip)
		*ip = ip_saved_by_qemu(notes, per_cpu);
	return *ip;
}
