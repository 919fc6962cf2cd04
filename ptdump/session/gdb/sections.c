// SPDX-License-Identifier: GPL-2.0
/* A section is placed by a symbol of its own that the dump has just once. */
#include "session/gdb/sections.h"

#include <gelf.h>
#include <inttypes.h>

#include "session/gdb/own_library.h"

#define MAX_TRIES 32
#define MODULES_START 0xffffffffa0000000ull
/* One that was freed, or has no symbol, goes where no address leads. */
#define UNPLACED_BASE (PTD_OWN_TEXT + (1ull << 32))
#define UNPLACED_BYTES (1ull << 20)
#define UNPLACED_PER_MODULE 64

struct placer {
	const struct ptd_capture *capture;
	const char *module;
	Elf *elf;
	Elf_Data *symbols;
	size_t names;
};

static uint64_t find_function(const struct placer *placer, const char *name)
{
	const struct ptd_symbols *symbols = &placer->capture->symbols;
	uint64_t found = 0;

	for (uint32_t sym = symbols->table.count;
	     sym-- && symbols->table.items[sym].addr >= MODULES_START;) {
		if (!symbols->table.items[sym].module_len ||
		    strcmp(ptd_symbol_name(symbols, sym), name) != 0 ||
		    strcmp(ptd_symbol_module(symbols, sym), placer->module) != 0)
			continue;
		if (found)
			return 0;
		found = symbols->table.items[sym].addr;
	}
	return found;
}

static uint64_t find_variable(const struct placer *placer, const char *name, uint64_t size)
{
	const struct ptd_data_names *names = &placer->capture->data_names;
	uint64_t found = 0;

	for (size_t i = names->table.count; i-- && names->table.items[i].addr >= MODULES_START;) {
		const struct ptd_data_name *entry = &names->table.items[i];

		if (entry->size != size || strcmp(ptd_data_name(names, entry) ?: "", name) != 0)
			continue;
		if (found)
			return 0;
		found = entry->addr;
	}
	return found;
}

static uint64_t find_section(const struct placer *placer, size_t number, bool is_code)
{
	unsigned int tries = 0;
	GElf_Sym symbol;

	for (int i = 0; tries < MAX_TRIES && gelf_getsym(placer->symbols, i, &symbol); i++) {
		const char *name = symbol.st_shndx == number && symbol.st_size ?
					   elf_strptr(placer->elf, placer->names, symbol.st_name) :
					   NULL;
		uint64_t address;

		if (!name)
			continue;
		tries++;
		address = is_code ? find_function(placer, name) :
				    find_variable(placer, name, symbol.st_size);
		if (address)
			return address - symbol.st_value;
	}
	return 0;
}

void ptd_sections_write(struct ptd_out *out, Elf *elf, const struct ptd_capture *capture,
			const struct ptd_module *module)
{
	struct placer placer = { capture, module->name, .elf = elf };
	uint64_t unplaced = UNPLACED_BASE + (module - capture->modules.items) *
						    UNPLACED_PER_MODULE * UNPLACED_BYTES;
	size_t section_names = 0;
	GElf_Shdr header;

	elf_getshdrstrndx(elf, &section_names);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_SYMTAB) {
			placer.symbols = elf_getdata(section, NULL);
			placer.names = header.sh_link;
		}
	}
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		bool is_code;
		uint64_t address = 0;

		if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_ALLOC))
			continue;
		is_code = header.sh_flags & SHF_EXECINSTR;
		/* A freed variable's name might be found in another module. */
		if (is_code ||
		    strncmp(elf_strptr(elf, section_names, header.sh_name) ?: "", ".init", 5) != 0)
			address = find_section(&placer, elf_ndxscn(section), is_code);
		ptd_out_printf(out, "<section address=\"0x%" PRIx64 "\"/>",
			       address ?: (unplaced += UNPLACED_BYTES));
	}
}
