// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel and libdwfl each lay a module's sections out in their own way, so an address in one is
 * carried over as a function's name and an offset.
 */
#include "dump/debug/image.h"

#include <string.h>

struct ptd_image_function {
	const char *name;
	uint64_t addr, size;
};

static int by_name(const void *left, const void *right)
{
	return strcmp(((const struct ptd_image_function *)left)->name,
		      ((const struct ptd_image_function *)right)->name);
}

static enum ptd_status list_functions(struct ptd_image *image, const struct ptd_debug_file *file,
				      struct ptd_error *err)
{
	int count = dwfl_module_getsymtab(file->module);

	for (int i = 1; i < count; i++) {
		GElf_Addr addr;
		GElf_Sym sym;
		const char *name = dwfl_module_getsym_info(file->module, i, &sym, &addr, NULL, NULL,
							   NULL);

		if (name && sym.st_shndx != SHN_UNDEF && GELF_ST_TYPE(sym.st_info) != STT_OBJECT &&
		    !ptd_vec_push(&image->functions,
				  (struct ptd_image_function){ name, addr, sym.st_size }))
			return ptd_fail_memory(err);
	}
	if (!image->functions.count)
		return ptd_fail(err, PTD_UNSUPPORTED, "%s has no symbols", file->path);
	qsort(image->functions.items, image->functions.count, sizeof(struct ptd_image_function),
	      by_name);
	return PTD_OK;
}

enum ptd_status ptd_image_read(struct ptd_image *image, const struct ptd_debug_file *file,
			       struct ptd_error *err)
{
	Dwarf *dwarf = ptd_debug_file_dwarf(file, &image->bias, err);

	if (!dwarf)
		return PTD_UNSUPPORTED;
	if (*image->module)
		PTD_TRY(list_functions(image, file, err));
	image->scopes.dwarf = dwarf;
	return PTD_OK;
}

/* Static functions of several files can share a name. Then the size must single one out. */
static const struct ptd_image_function *find_function(const struct ptd_image *image,
						      const struct ptd_code_address *address)
{
	const struct ptd_image_function key = { .name = address->function }, *found = NULL;
	const struct ptd_image_function *all = image->functions.items,
					*end = all + image->functions.count;
	const struct ptd_image_function *first = bsearch(&key, all, end - all, sizeof(key),
							 by_name);

	if (!first)
		return NULL;
	while (first > all && !by_name(first - 1, &key))
		first--;
	if (first + 1 == end || by_name(first + 1, &key))
		return first;
	for (; first < end && !by_name(first, &key); first++) {
		if (first->size != address->size)
			continue;
		if (found)
			return NULL;
		found = first;
	}
	return found;
}

bool ptd_image_locate(struct ptd_image *image, const struct ptd_code_address *address,
		      uint64_t *addr, Dwarf_Die *unit)
{
	if (!image->scopes.dwarf)
		return false;
	*addr = address->addr - image->shift;
	if (*image->module) {
		const struct ptd_image_function *function = find_function(image, address);

		if (!function)
			return false;
		*addr = function->addr + address->offset - image->bias;
	}
	return ptd_scopes_find_unit(&image->scopes, *addr, unit);
}

void ptd_image_fini(struct ptd_image *image)
{
	ptd_scopes_fini(&image->scopes);
	ptd_vec_fini(&image->functions);
	ptd_debug_file_fini(&image->file);
	free(image->module);
}
