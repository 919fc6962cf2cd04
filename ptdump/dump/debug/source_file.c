// SPDX-License-Identifier: GPL-2.0
/* The source files that debuginfo names, and their text where they are at hand. */
#include "dump/debug/source_file.h"

#include <ctype.h>
#include <dwarf.h>
#include <fcntl.h>
#include <search.h>
#include <stdio.h>
#include <string.h>

#include "base/folder.h"
#include "base/text.h"

/* A file of every kernel. The path before it is the top of the source tree. */
#define LANDMARK "kernel/panic.c"
#define MAX_SOURCE_BYTES (64u << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static void full_path(Dwarf_Die *unit, const char *file, char path[PATH_MAX])
{
	Dwarf_Attribute attribute;
	const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));

	if (!folder || *file == '/' || !strncmp(file, folder, strlen(folder)))
		snprintf(path, PATH_MAX, "%s", file);
	else
		snprintf(path, PATH_MAX, "%s/%s", folder, file);
}

void ptd_source_files_find_tree(struct ptd_source_files *files, Dwarf *kernel)
{
	size_t tail = strlen(LANDMARK);
	Dwarf_CU *next = NULL;
	Dwarf_Die unit;

	while (!dwarf_get_units(kernel, next, &next, NULL, NULL, &unit, NULL)) {
		char *end;

		full_path(&unit, dwarf_diename(&unit) ?: "", files->tree);
		end = files->tree + strlen(files->tree);
		if (end >= files->tree + tail && !strcmp(end - tail, LANDMARK)) {
			*(end - tail) = '\0';
			return;
		}
	}
	*files->tree = '\0';
}

static const char *within_tree(const struct ptd_source_files *files, const char *path)
{
	if (!strncmp(path, files->tree, strlen(files->tree)))
		path += strlen(files->tree);
	while (!strncmp(path, "./", 2))
		path += 2;
	return path;
}

static int by_path(const void *left, const void *right)
{
	return strcmp(((const struct ptd_source_file *)left)->path,
		      ((const struct ptd_source_file *)right)->path);
}

static void free_file(void *item)
{
	struct ptd_source_file *file = item;

	ptd_mapping_fini(&file->text);
	ptd_vec_fini(&file->line_starts);
	free(file->name);
	free(file->path);
	free(file);
}

struct ptd_source_file *ptd_source_files_get(struct ptd_source_files *files, Dwarf_Die *unit,
					     const char *name)
{
	char path[PATH_MAX], shown[PATH_MAX];
	struct ptd_source_file **known, *file;

	if (!name)
		return NULL;
	full_path(unit, name, path);
	known = tfind(&(struct ptd_source_file){ .path = path }, &files->by_path, by_path);
	if (known)
		return *known;
	file = calloc(1, sizeof(*file));
	if (!file)
		return NULL;
	ptd_escape(shown, sizeof(shown), within_tree(files, path), sizeof(path));
	file->name = strdup(shown);
	file->path = strdup(path);
	if (file->name && file->path && tsearch(file, &files->by_path, by_path))
		return file;
	free_file(file);
	return NULL;
}

void ptd_source_files_fini(struct ptd_source_files *files)
{
	tdestroy(files->by_path, free_file);
}

static bool read_text(struct ptd_source_file *file, const char *path)
{
	size_t mark = strlen(BYTE_ORDER_MARK);
	PTD_AUTO(ptd_close_fd) int fd = -1;
	const uint8_t *bytes, *end;
	struct ptd_error ignored;
	uint64_t size;

	if (ptd_open_regular(AT_FDCWD, path, 0, &fd, &size, &ignored) != PTD_OK ||
	    size > MAX_SOURCE_BYTES || ptd_mapping_init(&file->text, fd, size, &ignored) != PTD_OK)
		return false;
	bytes = file->text.bytes;
	for (size_t at = size >= mark && !memcmp(bytes, BYTE_ORDER_MARK, mark) ? mark : 0;
	     at < size && ptd_vec_push(&file->line_starts, at); at = end + 1 - bytes)
		end = memchr(bytes + at, '\n', size - at) ?: bytes + size;
	return true;
}

bool ptd_source_file_line(const struct ptd_source_files *files, struct ptd_source_file *file,
			  int line, char *text, size_t size)
{
	const char *at, *end;
	size_t used = 0;

	if (!file->was_sought && !read_text(file, file->path))
		read_text(file, within_tree(files, file->path));
	file->was_sought = true;
	if (line < 1 || (size_t)line > file->line_starts.count)
		return false;
	at = (const char *)file->text.bytes + file->line_starts.items[line - 1];
	end = (const char *)file->text.bytes + ((size_t)line < file->line_starts.count ?
							file->line_starts.items[line] :
							file->text.length);
	while (at < end && isspace((unsigned char)*at))
		at++;
	while (at < end && isspace((unsigned char)end[-1]))
		end--;
	for (*text = '\0'; at < end; at++)
		used += ptd_escape(text + used, size - used, *at == '\t' ? " " : at, 1);
	return true;
}
