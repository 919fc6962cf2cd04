// SPDX-License-Identifier: GPL-2.0
/* Writes our own library. "Call Frame Information", in the DWARF standard, describes its table. */
#include "session/gdb/own_library.h"

#include <dwarf.h>
#include <elf.h>
#include <errno.h>

#define OWN_TEXT_BYTES 4096
#define DWARF_RSP 7
#define DWARF_RIP 16
#define CALLEE_SAVED (1u << PTD_RBX | 1u << PTD_RBP | 0xf000u)

enum own_section {
	NO_SECTION,
	OWN_TEXT,
	FRAMES,
	SYMBOLS,
	NAMES,
};

struct library {
	struct ptd_out frames, symbols, names;
	PTD_VEC(Elf64_Shdr) sections;
};

#define PUT(out, type, ...) ptd_out_write(out, &(type){ __VA_ARGS__ }, sizeof(type))
#define PUT_BYTES(out, ...) \
	ptd_out_write(out, (uint8_t[]){ __VA_ARGS__ }, sizeof((uint8_t[]){ __VA_ARGS__ }))

static void library_fini(struct library *library)
{
	ptd_out_fini(&library->frames);
	ptd_out_fini(&library->symbols);
	ptd_out_fini(&library->names);
	ptd_vec_fini(&library->sections);
}

/* The expression of ptd_mail_box(), after its length. */
static void put_mail_address(struct ptd_out *out, unsigned int reg, bool is_read)
{
	const uint8_t key[] = { DW_OP_breg0 + DWARF_RIP,
				0,
				DW_OP_lit0 + PTD_MAIL_IP_SHIFT,
				DW_OP_shl,
				DW_OP_breg0 + DWARF_RSP,
				0,
				DW_OP_xor,
				DW_OP_lit0 + 64 - PTD_MAIL_KEY_BITS,
				DW_OP_shl,
				DW_OP_lit0 + 64 - PTD_MAIL_KEY_BITS - PTD_MAIL_BOX_BITS,
				DW_OP_shr,
				DW_OP_const8u };

	PUT_BYTES(out, sizeof(key) + sizeof(uint64_t) + 2);
	ptd_out_write(out, key, sizeof(key));
	PUT(out, uint64_t, PTD_MAIL_BASE + (uint64_t)reg * PTD_WORD);
	PUT_BYTES(out, DW_OP_or, is_read ? DW_OP_deref : DW_OP_nop);
}

static void put_rules(struct ptd_out *out, unsigned int registers)
{
	static const uint8_t numbers[] = { 0, 2,  1,  3,  DWARF_RSP, 6,	 4,  5,	       8,
					   9, 10, 11, 12, 13,	     14, 15, DWARF_RIP };

	if (!registers) {
		PUT_BYTES(out, DW_CFA_def_cfa, DWARF_RSP, PTD_WORD, DW_CFA_undefined, DWARF_RIP);
		return;
	}
	PUT_BYTES(out, DW_CFA_def_cfa_expression);
	put_mail_address(out, PTD_RSP, true);
	for (unsigned int reg = 0; reg <= PTD_MAIL_RIP; reg++) {
		if (reg == PTD_MAIL_RIP || (reg != PTD_RSP && (registers >> reg & 1))) {
			PUT_BYTES(out, DW_CFA_expression, numbers[reg]);
			put_mail_address(out, reg, false);
		}
	}
}

/* A CIE with the rules, and an FDE for the range. With no @registers, a stack ends there. */
static void put_range(struct ptd_out *out, uint64_t start, uint64_t end, unsigned int registers)
{
	PTD_AUTO(ptd_out_fini) struct ptd_out cie = { 0 };
	uint32_t offset = out->text.count;

	PUT(&cie, uint32_t, UINT32_MAX);
	PUT_BYTES(&cie, 1);
	/* As after a signal, gdb then takes the caller's rip for no return address. */
	ptd_out_puts(&cie, registers == PTD_ALL_REGISTERS ? "S" : "");
	PUT_BYTES(&cie, '\0', 1, 1, DWARF_RIP);
	put_rules(&cie, registers);
	while (!cie.error && (sizeof(uint32_t) + cie.text.count) % PTD_WORD)
		PUT_BYTES(&cie, DW_CFA_nop);
	PUT(out, uint32_t, cie.text.count);
	ptd_out_write(out, cie.text.items, cie.text.count);
	PUT(out, uint32_t, sizeof(offset) + 2 * sizeof(start));
	PUT(out, uint32_t, offset);
	PUT(out, uint64_t, start);
	PUT(out, uint64_t, end - start);
	out->error = out->error ?: cie.error;
}

static uint32_t add_name(struct library *library, const char *name)
{
	uint32_t offset = library->names.text.count;

	ptd_out_write(&library->names, name, strlen(name) + 1);
	return offset;
}

static void add_function(struct library *library, const char *name, uint64_t addr, uint64_t size,
			 size_t section)
{
	PUT(&library->symbols, Elf64_Sym, add_name(library, name),
	    ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), .st_shndx = section, addr, size);
}

static void add_section(struct library *library, const char *name, Elf64_Shdr header)
{
	header.sh_name = add_name(library, name);
	header.sh_addralign = 1;
	if (!ptd_vec_push(&library->sections, header))
		library->names.error = ENOMEM;
}

static void add_text(struct library *library, uint64_t addr, uint64_t size)
{
	add_section(library, ".text",
		    (Elf64_Shdr){ .sh_type = SHT_NOBITS,
				  .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
				  .sh_addr = addr,
				  .sh_size = size });
}

static void add_marks(struct library *library)
{
	static const char *const origins[] = {
		[PTD_ORIGIN_UNREAD] = "<monitor stack has the older frames>",
		[PTD_ORIGIN_START] = "<older frames are before the trace>",
		[PTD_ORIGIN_GAP] = "<older frames are before a gap>",
		[PTD_ORIGIN_SWITCH] = "<older frames are before a task switch>",
		[PTD_ORIGIN_USER] = "<user mode>",
		[PTD_ORIGIN_NEW_TASK] = "<start of the task>",
	};
	const uint64_t ends = ptd_origin_mark(0) - 1;

	add_function(library, "<interrupt>", PTD_OWN_TEXT, PTD_OWN_FUNCTION_BYTES, OWN_TEXT);
	for (size_t origin = 0; origin < PTD_ARRAY_SIZE(origins); origin++)
		add_function(library, origins[origin], ptd_origin_mark(origin) - 1,
			     PTD_OWN_FUNCTION_BYTES, OWN_TEXT);
	put_range(&library->frames, 1, PTD_OWN_TEXT, CALLEE_SAVED);
	put_range(&library->frames, PTD_OWN_TEXT, ends, PTD_ALL_REGISTERS);
	put_range(&library->frames, ends, PTD_OWN_TEXT + OWN_TEXT_BYTES, 0);
	put_range(&library->frames, PTD_OWN_TEXT + OWN_TEXT_BYTES, UINT64_MAX, CALLEE_SAVED);
}

/* Each run of functions, with none of another's between them, is one section. */
static void add_modules(struct library *library, const struct ptd_symbols *symbols,
			bool (*needs_name)(void *ctx, const char *module), void *ctx)
{
	const char *last = NULL;
	bool is_wanted = false;

	for (uint32_t sym = 1; sym < symbols->table.count; sym++) {
		const struct ptd_symbol *symbol = &symbols->table.items[sym];
		const char *module = ptd_symbol_module(symbols, sym);

		if (!last || strcmp(module, last) != 0) {
			is_wanted = needs_name(ctx, module) &&
				    library->sections.count < SHN_LORESERVE - 1;
			if (is_wanted)
				add_text(library, symbol->addr, 0);
			last = module;
		}
		if (!is_wanted || !symbol->size || library->names.error)
			continue;
		ptd_vec_last(&library->sections)->sh_size =
			symbol->addr + symbol->size - ptd_vec_last(&library->sections)->sh_addr;
		add_function(library, ptd_symbol_name(symbols, sym), symbol->addr, symbol->size,
			     library->sections.count - 1);
	}
}

static void write_file(struct ptd_out *out, struct library *library)
{
	const struct ptd_out *parts[] = { &library->frames, &library->symbols, &library->names };
	size_t headers_at = sizeof(Elf64_Ehdr) + sizeof(Elf64_Phdr);
	size_t offset = headers_at + library->sections.count * sizeof(Elf64_Shdr);

	for (size_t i = 0; i < PTD_ARRAY_SIZE(parts); i++) {
		out->error = out->error ?: parts[i]->error;
		if (out->error || library->names.error)
			continue;
		library->sections.items[FRAMES + i].sh_offset = offset;
		library->sections.items[FRAMES + i].sh_size = parts[i]->text.count;
		offset += parts[i]->text.count;
	}
	PUT(out, Elf64_Ehdr,
	    { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT }, ET_DYN,
	    EM_X86_64, EV_CURRENT, .e_phoff = sizeof(Elf64_Ehdr), .e_shoff = headers_at,
	    .e_ehsize = sizeof(Elf64_Ehdr), .e_phentsize = sizeof(Elf64_Phdr), .e_phnum = 1,
	    .e_shentsize = sizeof(Elf64_Shdr), .e_shnum = library->sections.count,
	    .e_shstrndx = NAMES);
	PUT(out, Elf64_Phdr, PT_LOAD, PF_R | PF_X, .p_vaddr = PTD_OWN_TEXT, .p_paddr = PTD_OWN_TEXT,
	    .p_memsz = OWN_TEXT_BYTES, .p_align = 1);
	ptd_out_write(out, library->sections.items, library->sections.count * sizeof(Elf64_Shdr));
	for (size_t i = 0; i < PTD_ARRAY_SIZE(parts); i++)
		ptd_out_write(out, parts[i]->text.items, parts[i]->text.count);
}

void ptd_own_library_write(struct ptd_out *out, const struct ptd_symbols *symbols,
			   bool (*needs_name)(void *ctx, const char *module), void *ctx)
{
	PTD_AUTO(library_fini) struct library library = { 0 };

	add_section(&library, "", (Elf64_Shdr){ 0 });
	add_text(&library, PTD_OWN_TEXT, OWN_TEXT_BYTES);
	add_section(&library, ".debug_frame", (Elf64_Shdr){ .sh_type = SHT_PROGBITS });
	add_section(&library, ".symtab",
		    (Elf64_Shdr){ .sh_type = SHT_SYMTAB,
				  .sh_link = NAMES,
				  .sh_info = 1,
				  .sh_entsize = sizeof(Elf64_Sym) });
	add_section(&library, ".strtab", (Elf64_Shdr){ .sh_type = SHT_STRTAB });
	PUT(&library.symbols, Elf64_Sym, 0);
	add_marks(&library);
	add_modules(&library, symbols, needs_name, ctx);
	write_file(out, &library);
}
