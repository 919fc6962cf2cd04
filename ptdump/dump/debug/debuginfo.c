// SPDX-License-Identifier: GPL-2.0
/* libdw is not safe for threads, so every look-up holds one lock. Each file is opened on demand. */
#include "dump/debug/debuginfo.h"

#include <search.h>
#include <string.h>

#include "base/limits.h"
#include "base/text.h"

static void unlock(struct ptd_debuginfo **debuginfo)
{
	pthread_mutex_unlock(&(*debuginfo)->lock);
}

static struct ptd_debuginfo *lock(struct ptd_debuginfo *debuginfo)
{
	pthread_mutex_lock(&debuginfo->lock);
	return debuginfo;
}

static void free_image(struct ptd_image *image)
{
	ptd_image_fini(image);
	free(image);
}

static struct ptd_image *get_image(struct ptd_debuginfo *self, const char *module,
				   const char *build_id)
{
	const struct ptd_debug_file *file = NULL;
	struct ptd_image *image;
	struct ptd_error why;

	ptd_vec_for_each(known, &self->images)
		if (!strcmp((*known)->module, module))
			return *known;
	image = calloc(1, sizeof(*image));
	if (!image)
		return NULL;
	if (!(image->module = strdup(module)) || !ptd_vec_push(&self->images, image)) {
		free_image(image);
		return NULL;
	}
	if (self->find_file(self, image, build_id, &file, &why) != PTD_OK ||
	    (file && ptd_image_read(image, file, &why) != PTD_OK)) {
		ptd_error_prefix(&why, "no source lines in %s", *module ? module : PTD_KERNEL_NAME);
		(void)ptd_vec_push(&self->refusals, why);
	}
	return image;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(a, b);
}

static const char *keep_name(struct ptd_debuginfo *self, const char *raw)
{
	char name[PTD_MAX_SYMBOL_LENGTH + 1], **known, *copy;

	ptd_escape(name, sizeof(name), raw, SIZE_MAX);
	known = tfind(name, &self->names, compare_names);
	if (known)
		return *known;
	copy = strdup(name);
	if (copy && tsearch(copy, &self->names, compare_names))
		return copy;
	free(copy);
	return "?";
}

static struct ptd_source_file *get_file(struct ptd_debuginfo *self, Dwarf_Die *unit,
					const char *name)
{
	const struct ptd_image *kernel = self->has_tree ? NULL : get_image(self, "", "");

	if (kernel && kernel->scopes.dwarf)
		ptd_source_files_find_tree(&self->files, kernel->scopes.dwarf);
	self->has_tree = true;
	return ptd_source_files_get(&self->files, unit, name);
}

static struct ptd_source_frame make_frame(struct ptd_debuginfo *self, const char *function,
					  Dwarf_Die *unit, struct ptd_table_line row)
{
	struct ptd_source_file *file = row.line > 0 ? get_file(self, unit, row.file) : NULL;

	return (struct ptd_source_frame){ function, file, file ? row.line : 0 };
}

void ptd_debuginfo_frames(struct ptd_debuginfo *debuginfo, const struct ptd_code_address *address,
			  bool with_lines, struct ptd_source_frames *frames)
{
	PTD_AUTO(unlock) struct ptd_debuginfo *self = lock(debuginfo);
	struct ptd_image *image = get_image(self, address->module, address->build_id);
	const struct ptd_code_scope *scope = NULL;
	struct ptd_table_line row = { 0 };
	Dwarf_Die unit;
	uint64_t addr;

	if (image && ptd_image_locate(image, address, &addr, &unit)) {
		scope = ptd_scopes_find(&image->scopes, &unit, addr);
		row = with_lines ? ptd_last_row(&unit, addr) : row;
	}
	for (frames->count = 0; scope && scope->outer; scope -= scope->outer) {
		if (frames->count < PTD_MAX_INLINED)
			frames->items[frames->count++] =
				make_frame(self, keep_name(self, scope->name ?: "?"), &unit, row);
		row = with_lines ? ptd_scope_call(&unit, scope) : row;
	}
	frames->items[frames->count++] = make_frame(
		self, keep_name(self, scope && scope->name ? scope->name : address->function),
		&unit, row);
}

struct ptd_source_frame ptd_debuginfo_line(struct ptd_debuginfo *debuginfo,
					   const struct ptd_code_address *address)
{
	PTD_AUTO(unlock) struct ptd_debuginfo *self = lock(debuginfo);
	struct ptd_image *image = get_image(self, address->module, address->build_id);
	Dwarf_Die unit;
	uint64_t addr;

	if (!image || !ptd_image_locate(image, address, &addr, &unit))
		return (struct ptd_source_frame){ 0 };
	return make_frame(self, NULL, &unit, ptd_statement_row(&unit, addr));
}

bool ptd_debuginfo_prototype(struct ptd_debuginfo *debuginfo,
			     const struct ptd_code_address *address,
			     struct ptd_prototype *prototype)
{
	PTD_AUTO(unlock) struct ptd_debuginfo *self = lock(debuginfo);
	struct ptd_image *image = get_image(self, address->module, address->build_id);
	Dwarf_Die unit;
	uint64_t addr;

	return image && ptd_image_locate(image, address, &addr, &unit) &&
	       ptd_scopes_prototype(&image->scopes, &unit, addr, prototype);
}

bool ptd_debuginfo_text(struct ptd_debuginfo *debuginfo, const struct ptd_source_frame *frame,
			char *text, size_t size)
{
	PTD_AUTO(unlock) struct ptd_debuginfo *self = lock(debuginfo);

	return frame->file &&
	       ptd_source_file_line(&self->files, frame->file, (int)frame->line, text, size);
}

void ptd_debuginfo_each_file(struct ptd_debuginfo *debuginfo, int line,
			     bool (*visit)(void *ctx, const struct ptd_source_file *file, int line),
			     void *ctx)
{
	PTD_AUTO(unlock) struct ptd_debuginfo *self = lock(debuginfo);

	get_image(self, "", "");
	ptd_vec_for_each(image, &self->images) {
		Dwarf *dwarf = (*image)->scopes.dwarf;
		Dwarf_CU *next = NULL;
		Dwarf_Die unit;

		while (dwarf && !dwarf_get_units(dwarf, next, &next, NULL, NULL, &unit, NULL)) {
			struct ptd_source_file *file = get_file(self, &unit, dwarf_diename(&unit));

			if (file && visit(ctx, file, 0))
				visit(ctx, file, ptd_nearest_row(&unit, line));
		}
	}
}

void ptd_debuginfo_settle(struct ptd_debuginfo *debuginfo, const struct ptd_host *host)
{
	size_t kept = 0;

	ptd_vec_for_each(refusal, &debuginfo->refusals)
		ptd_warn(host, "%s", refusal->message);
	debuginfo->refusals.count = 0;
	ptd_vec_for_each(image, &debuginfo->images) {
		if ((*image)->scopes.dwarf)
			debuginfo->images.items[kept++] = *image;
		else
			free_image(*image);
	}
	debuginfo->images.count = kept;
}

void ptd_debuginfo_fini(struct ptd_debuginfo *debuginfo)
{
	ptd_vec_for_each(image, &debuginfo->images)
		free_image(*image);
	ptd_vec_fini(&debuginfo->images);
	ptd_vec_fini(&debuginfo->refusals);
	ptd_source_files_fini(&debuginfo->files);
	tdestroy(debuginfo->names, free);
}
