// SPDX-License-Identifier: GPL-2.0
/* Collects names for the kernel's code and variables, from where /proc/kallsyms gets them. */
#include <elf.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "extract/kernel/steps.h"

/* Indices of enum mod_mem_type. */
#define MOD_TEXT 0
#define MOD_RODATA 2
#define MOD_INIT_TEXT 4
#define SYMBOLS_PER_READ 128
/* Strings have no symbols, and would seem to be part of whatever constant lies before them. */
#define MAX_CONSTANT_BYTES 4096

struct text {
	struct ptd_kernel *kernel;
	const char *module;
	struct ptd_module_text at;
	/* Of the kernel proper. */
	uint64_t per_cpu_end, constants, constants_end, end;
};

/* The end of the part that holds @addr, or 0. */
static uint64_t end_of_text(const struct text *text, uint64_t addr)
{
	for (size_t i = 0; i < PTD_ARRAY_SIZE(text->at.parts); i++) {
		if (text->at.parts[i].start && addr >= text->at.parts[i].start &&
		    addr < text->at.parts[i].end)
			return text->at.parts[i].end;
	}
	return 0;
}

/* The tables of exported symbols are half of all names, and no code refers to them. */
static bool is_variable(const char *name)
{
	return strncmp(name, "__ksym", 6) && strncmp(name, "__kstr", 6) &&
	       strncmp(name, "__crc_", 6);
}

/* kallsyms has no sizes, so a variable reaches to the next symbol. */
static bool add_kernel_variable(const struct text *text, uint64_t addr, const char *name)
{
	struct ptd_data_names *names = &text->kernel->capture->data_names;
	uint64_t end = addr < text->per_cpu_end ? text->per_cpu_end : text->end;

	if (names->table.count) {
		struct ptd_data_name *last = ptd_vec_last(&names->table);

		if (last->addr == addr)
			return true;
		last->size = PTD_MIN(last->size, addr - last->addr);
	}
	if (!name || !is_variable(name) || addr >= end ||
	    (end == text->end && addr < text->at.parts[0].start))
		return true;
	if (addr >= text->constants && addr < text->constants_end)
		end = addr + MAX_CONSTANT_BYTES;
	return ptd_data_names_add(names, addr, end - addr, name);
}

static enum ptd_status add_kernel_symbol(void *ctx, uint64_t addr, char type, const char *name,
					 struct ptd_error *err)
{
	bool is_code = type == 't' || type == 'T' || type == 'w' || type == 'W';
	const struct text *text = ctx;

	PTD_TRY(ptd_check_cancel(text->kernel->host, err));
	if (!add_kernel_variable(text, addr, is_code ? NULL : name))
		return ptd_fail_memory(err);
	if (!is_code)
		return PTD_OK;
	return ptd_symbols_add(&text->kernel->capture->symbols, addr, end_of_text(text, addr), name,
			       NULL, err);
}

static enum ptd_status add_kernel(struct ptd_kernel *kernel, struct ptd_error *err)
{
	struct text text = {
		.kernel = kernel,
		.at.parts = {
			{ ptd_kernel_symbol(kernel, "_stext"), ptd_kernel_symbol(kernel, "_etext") },
			{ ptd_kernel_symbol(kernel, "_sinittext"),
			  ptd_kernel_symbol(kernel, "_einittext") },
		},
		.constants = ptd_kernel_symbol(kernel, "__start_rodata"),
		.constants_end = ptd_kernel_symbol(kernel, "__end_rodata"),
		.end = ptd_kernel_symbol(kernel, "_end"),
	};

	if (!ptd_kernel_symbol(kernel, "__per_cpu_start"))
		text.per_cpu_end = ptd_kernel_symbol(kernel, "__per_cpu_end");
	return kernel->dump->each_symbol(kernel->dump, add_kernel_symbol, &text, err);
}

static void find_module_text(struct ptd_kernel *kernel, uint64_t module, struct text *text)
{
	static const enum ptd_field layouts[] = { PTD_F_MODULE_CORE_LAYOUT,
						  PTD_F_MODULE_INIT_LAYOUT };
	static const unsigned int kinds[] = { MOD_TEXT, MOD_INIT_TEXT };
	uint64_t mem = ptd_kernel_member(kernel, module, PTD_F_MODULE_MEM);

	for (size_t i = 0; i < PTD_ARRAY_SIZE(text->at.parts); i++) {
		uint64_t part, size;

		if (mem) {
			part = mem +
			       kinds[i] * ptd_kernel_layout(kernel, PTD_F_MEMORY_SIZEOF).offset;
			text->at.parts[i].start = ptd_kernel_peek(kernel, part, PTD_F_MEMORY_BASE);
			size = ptd_kernel_peek(kernel, part, PTD_F_MEMORY_SIZE);
		} else {
			part = ptd_kernel_member(kernel, module, layouts[i]);
			text->at.parts[i].start = ptd_kernel_peek(kernel, part, PTD_F_LAYOUT_BASE);
			size = ptd_kernel_peek(kernel, part, PTD_F_LAYOUT_TEXT_SIZE);
		}
		text->at.parts[i].end = text->at.parts[i].start + size;
	}
}

static enum ptd_status add_build_id(const struct text *text, uint64_t module, struct ptd_error *err)
{
	struct ptd_kernel *kernel = text->kernel;
	uint64_t part = ptd_kernel_member(kernel, module, PTD_F_MODULE_MEM), start, end;
	struct ptd_module found = { 0 };

	if (part) {
		part += MOD_RODATA * ptd_kernel_layout(kernel, PTD_F_MEMORY_SIZEOF).offset;
		start = ptd_kernel_peek(kernel, part, PTD_F_MEMORY_BASE);
		end = start + ptd_kernel_peek(kernel, part, PTD_F_MEMORY_SIZE);
	} else {
		part = ptd_kernel_member(kernel, module, PTD_F_MODULE_CORE_LAYOUT);
		start = text->at.parts[0].end;
		end = text->at.parts[0].start + ptd_kernel_peek(kernel, part, PTD_F_LAYOUT_RO_SIZE);
	}
	ptd_build_id_find(kernel->dump, start, end, found.build_id);
	snprintf(found.name, sizeof(found.name), "%s", text->module);
	if (*found.build_id && !ptd_vec_push(&kernel->capture->modules, found))
		return ptd_fail_memory(err);
	return PTD_OK;
}

static bool add_module_variable(const struct text *text, const Elf64_Sym *symbol, uint64_t strtab)
{
	char name[PTD_MAX_SYMBOL_LENGTH + 1];

	return !symbol->st_size || !symbol->st_value ||
	       !ptd_kernel_string(text->kernel, strtab + symbol->st_name, name, sizeof(name)) ||
	       !*name || !is_variable(name) ||
	       ptd_data_names_add(&text->kernel->capture->data_names, symbol->st_value,
				  symbol->st_size, name);
}

static enum ptd_status add_module_symbol(const struct text *text, const Elf64_Sym *symbol,
					 uint64_t strtab, struct ptd_error *err)
{
	uint64_t limit = end_of_text(text, symbol->st_value);
	char name[PTD_MAX_SYMBOL_LENGTH + 1];

	if (symbol->st_shndx == SHN_UNDEF || !symbol->st_name)
		return PTD_OK;
	if (!limit)
		return add_module_variable(text, symbol, strtab) ? PTD_OK : ptd_fail_memory(err);
	if (!ptd_kernel_string(text->kernel, strtab + symbol->st_name, name, sizeof(name)) ||
	    !name[0])
		return ptd_fail(err, PTD_MISSING, "a name is lost");
	/* The assembler's local labels, which the kernel passes over too. */
	if (name[0] == '$' || !strncmp(name, ".L", 2))
		return PTD_OK;
	if (symbol->st_size && symbol->st_size < limit - symbol->st_value)
		limit = symbol->st_value + symbol->st_size;
	return ptd_symbols_add(&text->kernel->capture->symbols, symbol->st_value, limit, name,
			       text->module, err);
}

/* @budget is shared by all modules, so that many false counts cannot add up to a long wait. */
static enum ptd_status add_module_symbols(const struct text *text, uint64_t module,
					  uint64_t *budget, struct ptd_error *err)
{
	struct ptd_kernel *kernel = text->kernel;
	uint64_t table = ptd_kernel_peek(kernel, module, PTD_F_MODULE_KALLSYMS);
	uint64_t symtab = ptd_kernel_peek(kernel, table, PTD_F_KALLSYMS_SYMTAB);
	uint64_t strtab = ptd_kernel_peek(kernel, table, PTD_F_KALLSYMS_STRTAB);
	uint64_t count = ptd_kernel_peek(kernel, table, PTD_F_KALLSYMS_COUNT);
	Elf64_Sym symbols[SYMBOLS_PER_READ];

	if (!symtab)
		return ptd_fail(err, PTD_MISSING, "its symbol table is lost");
	if (count > *budget)
		return ptd_fail(err, PTD_LIMIT,
				"its %" PRIu64 " symbols would pass the limit of %u", count,
				PTD_MAX_SYMBOLS);
	*budget -= count;
	for (uint64_t done = 0, len; done < count; done += len) {
		len = PTD_MIN(count - done, SYMBOLS_PER_READ);
		PTD_TRY(ptd_check_cancel(kernel->host, err));
		if (!ptd_kernel_read(kernel, symtab + done * sizeof(*symbols), symbols,
				     len * sizeof(*symbols)))
			return ptd_fail(err, PTD_MISSING, "its symbol table is lost");
		for (uint64_t i = 0; i < len; i++) {
			if (!symbols[i].st_name &&
			    ptd_kernel_is_wiped(kernel, symtab + (done + i) * sizeof(*symbols)))
				return ptd_fail(err, PTD_MISSING, "its symbol table is lost");
			PTD_TRY(add_module_symbol(text, &symbols[i], strtab, err));
		}
	}
	return PTD_OK;
}

static enum ptd_status add_module(struct ptd_kernel *kernel, uint64_t module, void *budget,
				  struct ptd_error *err)
{
	char raw[PTD_MODULE_NAME_BYTES], name[PTD_ESCAPED_SIZE(PTD_MODULE_NAME_BYTES)];
	struct text text = { .kernel = kernel, .module = name };
	enum ptd_status status;

	if (!ptd_kernel_string(kernel, ptd_kernel_member(kernel, module, PTD_F_MODULE_NAME), raw,
			       sizeof(raw)) ||
	    !raw[0])
		return ptd_fail(err, PTD_CORRUPT, "the module at %" PRIx64 " has no name", module);
	ptd_escape(name, sizeof(name), raw, sizeof(raw));
	find_module_text(kernel, module, &text);
	if (!ptd_vec_push(&kernel->module_texts, text.at))
		return ptd_fail_memory(err);
	status = add_module_symbols(&text, module, budget, err) ?: add_build_id(&text, module, err);
	if (!ptd_is_damage(status))
		return status;
	ptd_error_prefix(err, "%s", name);
	ptd_kernel_damage(kernel, PTD_LOST_MODULE_NAMES, 0, err->message);
	return PTD_OK;
}

static enum ptd_status add_bpf_program(struct ptd_kernel *kernel, uint64_t ksym, void *unused,
				       struct ptd_error *err)
{
	char name[PTD_MAX_SYMBOL_LENGTH + 1];

	(void)unused;
	if (!ptd_kernel_string(kernel, ptd_kernel_member(kernel, ksym, PTD_F_BPF_NAME), name,
			       sizeof(name)))
		return ptd_fail(err, PTD_MISSING, "the name at %" PRIx64 " is lost", ksym);
	return ptd_symbols_add(&kernel->capture->symbols,
			       ptd_kernel_peek(kernel, ksym, PTD_F_BPF_START),
			       ptd_kernel_peek(kernel, ksym, PTD_F_BPF_END), name, "bpf", err);
}

static enum ptd_status add_ftrace_trampoline(struct ptd_kernel *kernel, uint64_t ops, void *name,
					     struct ptd_error *err)
{
	uint64_t start = ptd_kernel_peek(kernel, ops, PTD_F_FTRACE_TRAMPOLINE);
	uint64_t size = ptd_kernel_peek(kernel, ops, PTD_F_FTRACE_TRAMPOLINE_SIZE);

	return ptd_symbols_add(&kernel->capture->symbols, start, start ? start + size : 0, name,
			       "__builtin__ftrace", err);
}

static enum ptd_status add_kprobe_page(struct ptd_kernel *kernel, uint64_t page, void *name,
				       struct ptd_error *err)
{
	uint64_t start = ptd_kernel_peek(kernel, page, PTD_F_KPROBE_PAGE_INSNS);

	return ptd_symbols_add(&kernel->capture->symbols, start, start ? start + PTD_PAGE_SIZE : 0,
			       name, "__builtin__kprobes", err);
}

/* A kernel that was built without the feature has no such list, and nothing is lost. */
static enum ptd_status add_list(struct ptd_kernel *kernel, uint64_t head, enum ptd_field link,
				ptd_item_fn fn, void *ctx, enum ptd_finding_kind loss,
				struct ptd_error *err)
{
	enum ptd_status status;

	if (!head || !ptd_kernel_has(kernel, link))
		return PTD_OK;
	status = ptd_kernel_walk(kernel, head, ptd_kernel_layout(kernel, link).offset, fn, ctx,
				 err);
	return ptd_kernel_survive(kernel, status, loss, err);
}

static enum ptd_status add_kprobe_cache(struct ptd_kernel *kernel, const char *cache, char *name,
					struct ptd_error *err)
{
	uint64_t head = ptd_kernel_member(kernel, ptd_kernel_symbol(kernel, cache),
					  PTD_F_KPROBE_CACHE_PAGES);

	return add_list(kernel, head, PTD_F_KPROBE_PAGE_LIST, add_kprobe_page, name,
			PTD_LOST_KPROBE_NAMES, err);
}

/* A kernel that never had the names is not damaged. */
static void note_lack_of_names(struct ptd_kernel *kernel, enum ptd_finding_kind lack,
			       const char *why)
{
	if (kernel->dump->names_are_damaged)
		ptd_kernel_damage(kernel, lack, 0, why);
	else
		ptd_findings_add(&kernel->capture->remarks, lack, 0, why);
}

static enum ptd_status add_all(struct ptd_kernel *kernel, struct ptd_error *err)
{
	uint64_t budget = PTD_MAX_SYMBOLS;

	PTD_TRY(ptd_kernel_survive(kernel, add_kernel(kernel, err), PTD_LOST_KERNEL_NAMES, err));
	if (kernel->dump->no_types)
		note_lack_of_names(kernel, PTD_LOST_TYPES, kernel->dump->no_types);
	PTD_TRY(add_list(kernel, ptd_kernel_symbol(kernel, "modules"), PTD_F_MODULE_LIST,
			 add_module, &budget, PTD_LOST_MODULE_NAMES, err));
	PTD_TRY(add_list(kernel, ptd_kernel_symbol(kernel, "bpf_kallsyms"), PTD_F_BPF_LNODE,
			 add_bpf_program, NULL, PTD_LOST_BPF_NAMES, err));
	PTD_TRY(add_list(kernel, ptd_kernel_symbol(kernel, "ftrace_ops_trampoline_list"),
			 PTD_F_FTRACE_LIST, add_ftrace_trampoline, "ftrace_trampoline",
			 PTD_LOST_FTRACE_NAMES, err));
	PTD_TRY(add_kprobe_cache(kernel, "kprobe_insn_slots", "kprobe_insn_page", err));
	return add_kprobe_cache(kernel, "kprobe_optinsn_slots", "kprobe_optinsn_page", err);
}

enum ptd_status ptd_extract_symbols(struct ptd_kernel *kernel, struct ptd_error *err)
{
	if (kernel->dump->no_symbols)
		note_lack_of_names(kernel, PTD_LOST_ALL_NAMES, kernel->dump->no_symbols);
	else
		PTD_TRY(add_all(kernel, err));
	ptd_data_names_seal(&kernel->capture->data_names);
	return ptd_symbols_seal(&kernel->capture->symbols, err);
}
