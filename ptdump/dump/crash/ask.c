// SPDX-License-Identifier: GPL-2.0
/*
 * The questions that we put to crash.
 *
 * crash checks no version when it loads an extension, and its tables move between releases. So this
 * uses functions, never OFFSET() or SIZE(), and only members that 8.0.0 to 9.0 keep in one place.
 */
#include "dump/crash/ask.h"

#include "dump/crash/guard.h"

#include <defs.h>

const char *ptd_crash_dump_path(void)
{
	return ACTIVE() ? NULL : pc->dumpfile;
}

bool ptd_crash_reads_raw_image(void)
{
	return is_ramdump_image();
}

struct read_request {
	uint64_t addr;
	int space;
	void *dst;
	size_t len;
};

static bool do_read(void *arg)
{
	const struct read_request *request = arg;

	return readmem(request->addr, request->space, request->dst, request->len, "ptdump",
		       RETURN_ON_ERROR | QUIET);
}

bool ptd_crash_read(bool physical, uint64_t addr, void *dst, size_t len)
{
	struct read_request request = { addr, physical ? PHYSADDR : KVADDR, dst, len };

	return !len || ptd_crash_call(do_read, &request);
}

bool ptd_crash_symbol(const char *name, uint64_t *addr)
{
	const struct syment *symbol = kernel_symbol_search((char *)name);

	if (symbol)
		*addr = symbol->value;
	return symbol;
}

enum ptd_status ptd_crash_symbols(struct ptd_symtab *symtab, struct ptd_error *err)
{
	/* Both lie in one array, which is in order of address. Its own bounds move between releases. */
	const struct syment *symbol = kernel_symbol_search("_text"),
			    *last = kernel_symbol_search("_end");

	if (!symbol || !last)
		return ptd_fail(err, PTD_UNSUPPORTED,
				"crash knows no _text or no _end in this kernel");
	for (; symbol <= last; symbol++)
		PTD_TRY(ptd_symtab_add(symtab, symbol->value, symbol->type, symbol->name,
				       strlen(symbol->name), err));
	ptd_symtab_sort(symtab);
	return PTD_OK;
}

struct member_request {
	char *type, *member;
	long offset, size;
};

static bool do_member(void *arg)
{
	struct member_request *request = arg;

	if (!request->member) {
		request->offset = 0;
		request->size = STRUCT_SIZE(request->type);
		return request->size >= 0;
	}
	request->offset = MEMBER_OFFSET(request->type, request->member);
	if (request->offset < 0)
		return false;
	request->size = MEMBER_SIZE(request->type, request->member);
	return true;
}

static bool set_scope(void *addr)
{
	return gdb_set_crash_scope(*(ulong *)addr, "ptdump");
}

/* Before 5.6 perf and ftrace each had a struct ring_buffer. gdb picks by the scope that is set. */
static bool find_in_perf_scope(struct member_request *request)
{
	ulong previous = pc->scope;
	uint64_t perf_function;
	bool found;

	if (strcmp(request->type, "ring_buffer") ||
	    !ptd_crash_symbol("perf_mmap_to_page", &perf_function))
		return false;
	found = ptd_crash_call(set_scope, &perf_function) && ptd_crash_call(do_member, request);
	ptd_crash_call(set_scope, &previous);
	pc->scope = previous;
	return found;
}

bool ptd_crash_member(const char *type, const char *member, long *offset, long *size)
{
	struct member_request request = { .type = (char *)type, .member = (char *)member };

	if (!ptd_crash_call(do_member, &request) && !find_in_perf_scope(&request))
		return false;
	*offset = request.offset;
	*size = request.size;
	return true;
}

const char *ptd_crash_debug_path(const char *module)
{
	struct load_module *loaded;

	if (!*module)
		return pc->namelist_debug ?: pc->debuginfo_file ?: pc->namelist;
	if (!is_module_name((char *)module, NULL, &loaded) || !*loaded->mod_namelist)
		return NULL;
	return loaded->mod_namelist;
}
