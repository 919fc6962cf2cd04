// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the record of the logger's module, which VMCOREINFO cannot name. The module puts it at the
 * start of a page, so its magic is enough. The list of modules only spares most dumps the search,
 * and says when a record that should be there is not.
 */
#include <string.h>

#include "dump/paging.h"
#include "extract/recorder/record.h"

struct module_search {
	struct ptd_kernel *kernel;
	uint64_t found;
};

static enum ptd_status note_module(struct ptd_kernel *kernel, uint64_t module, void *is_listed,
				   struct ptd_error *err)
{
	char name[PTD_MODULE_NAME_BYTES];

	if (!ptd_kernel_string(kernel, ptd_kernel_member(kernel, module, PTD_F_MODULE_NAME), name,
			       sizeof(name)) ||
	    !name[0])
		return ptd_fail(err, PTD_CORRUPT, "a module has no name");
	*(bool *)is_listed |= !strcmp(name, PTD_LOGGER_MODULE);
	return PTD_OK;
}

static enum ptd_status read_list(struct ptd_kernel *kernel, bool *is_listed, struct ptd_error *err)
{
	uint64_t head = ptd_kernel_symbol(kernel, "modules");

	if (!head || !ptd_kernel_has(kernel, PTD_F_MODULE_LIST))
		return ptd_fail(err, PTD_UNSUPPORTED, "the list of modules cannot be read");
	return ptd_kernel_walk(kernel, head, ptd_kernel_layout(kernel, PTD_F_MODULE_LIST).offset,
			       note_module, is_listed, err);
}

static enum ptd_status look_at_pages(void *ctx, uint64_t va, uint64_t pa, uint64_t size,
				     struct ptd_error *err)
{
	struct module_search *search = ctx;
	struct ptd_dump *dump = search->kernel->dump;
	char magic[sizeof(PTD_RECORD_MAGIC)];

	for (uint64_t at = 0; pa != PTD_NO_FRAME && at < size && !search->found;
	     at += PTD_PAGE_SIZE) {
		PTD_TRY(ptd_check_cancel(search->kernel->host, err));
		if (dump->read_phys(dump, pa + at, magic, sizeof(magic)) &&
		    !memcmp(magic, PTD_RECORD_MAGIC, sizeof(magic)))
			search->found = va + at;
	}
	return PTD_OK;
}

enum ptd_status ptd_find_module_record(struct ptd_kernel *kernel, uint64_t *addr,
				       struct ptd_error *err)
{
	struct module_search search = { .kernel = kernel };
	struct ptd_paging paging;
	bool is_listed = false;
	enum ptd_status status = read_list(kernel, &is_listed, err);

	*addr = 0;
	if (!is_listed && !ptd_is_damage(status))
		return status;
	status = ptd_paging_init(&paging, kernel->dump, err);
	if (status == PTD_OK)
		status = ptd_paging_each_of_modules(&paging, look_at_pages, &search, err);
	if (status != PTD_OK && !ptd_is_damage(status))
		return status;
	*addr = search.found;
	if (is_listed && !search.found)
		return ptd_fail(err, PTD_MISSING,
				"its module is loaded, but it is lost or has been overwritten");
	return PTD_OK;
}
