// SPDX-License-Identifier: GPL-2.0
/* Tells functions that were folded into one from the other names that one function has. */
#include "report/text/same_code.h"

#include <fnmatch.h>

#define MAX_LISTED 8

/* The linker's and the assembler's marks, and the names that a macro gives. */
static const char *const labels[] = {
	"_*text",
	"_*text_start",
	"_*text_end",
	"__*_thunk_start",
	"__*_thunk_end",
	"*_thunk_array",
	"init_module",
	"cleanup_module",
	"__pfx_*",
	"__cfi_*",
	"relocate_range",
	"swapgs_restore_regs_*",
	".L*",
	"common_interrupt_return",
};
/* Another name for a function is its own with one of these. */
static const char *const prefixes[] = { "pi_",	      "arch_", "x64_",
					"ia32_",      "x32_",  "do_sys_",
					"se_sys_",    "sys_",  "do_compat_sys_",
					"compat_sys_" };
static const char *const suffixes[] = { "_base", "_generic", ".localalias" };

static bool is_label(const char *name)
{
	for (size_t i = 0; i < PTD_ARRAY_SIZE(labels); i++)
		if (!fnmatch(labels[i], name, 0))
			return true;
	return false;
}

/* Moves @name to its stem, and returns the length of that. */
static size_t find_stem(const char **name)
{
	size_t len;

	*name += strspn(*name, "_");
	for (size_t i = 0; i < PTD_ARRAY_SIZE(prefixes); i++)
		if (!strncmp(*name, prefixes[i], strlen(prefixes[i])))
			*name += strlen(prefixes[i]) + strspn(*name + strlen(prefixes[i]), "_");
	len = strlen(*name);
	for (size_t i = 0; i < PTD_ARRAY_SIZE(suffixes); i++)
		if (len > strlen(suffixes[i]) &&
		    !strcmp(*name + len - strlen(suffixes[i]), suffixes[i]))
			return len - strlen(suffixes[i]);
	return len;
}

static bool is_alias(const char *a, const char *b)
{
	size_t len = find_stem(&a);

	return len == find_stem(&b) && !memcmp(a, b, len);
}

uint32_t ptd_next_twin(const struct ptd_symbols *symbols, uint32_t sym, uint32_t last)
{
	const struct ptd_symbol *table = symbols->table.items;

	while (sym && ++last < symbols->table.count && table[last].addr == table[sym].addr) {
		const char *name = ptd_symbol_name(symbols, last);

		if (!is_label(name) && !is_label(ptd_symbol_name(symbols, sym)) &&
		    !is_alias(name, ptd_symbol_name(symbols, sym)) &&
		    !is_alias(name, ptd_symbol_name(symbols, last - 1)))
			return last;
	}
	return PTD_NO_SYMBOL;
}

bool ptd_shares_code(const struct ptd_symbols *symbols, uint32_t sym)
{
	return ptd_next_twin(symbols, sym, sym);
}

void ptd_out_same_code(struct ptd_out *out, const struct ptd_symbols *symbols, uint32_t sym)
{
	unsigned int count = 0;

	for (uint32_t twin = sym; (twin = ptd_next_twin(symbols, sym, twin)); count++)
		if (count < MAX_LISTED)
			ptd_out_printf(out, count ? ", %s" : " (same code as %s",
				       ptd_symbol_name(symbols, twin));
	if (count > MAX_LISTED)
		ptd_out_printf(out, " and %u more", count - MAX_LISTED);
	ptd_out_puts(out, count ? ")" : "");
}
