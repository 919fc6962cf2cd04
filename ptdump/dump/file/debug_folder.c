// SPDX-License-Identifier: GPL-2.0
/* Finds the file of one build in a folder of debuginfo. Names only say which files to look into. */
#include "dump/file/debug_folder.h"

#include <fnmatch.h>
#include <fts.h>
#include <stdio.h>
#include <string.h>

#include "dump/file/codec.h"
#include "dump/format/input.h"

static bool make_key(const FTSENT *file, struct ptd_debug_entry *entry)
{
	const char *name = file->fts_name, *suffix = strstr(name, ".ko");

	if (!fnmatch("*/.build-id/[0-9a-f][0-9a-f]/*.debug", file->fts_path, 0))
		snprintf(entry->key, sizeof(entry->key), "%.2s%.*s", file->fts_parent->fts_name,
			 (int)strcspn(name, "."), name);
	else if (suffix && (!suffix[3] || strchr(".-", suffix[3])))
		snprintf(entry->key, sizeof(entry->key), "%.*s", (int)(suffix - name), name);
	else if (!fnmatch(PTD_KERNEL_NAME "*", name, 0))
		strcpy(entry->key, PTD_KERNEL_NAME);
	for (char *dash = entry->key; (dash = strchr(dash, '-'));)
		*dash = '_';
	return *entry->key;
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

static void close_walk(FTS **walk)
{
	if (*walk)
		fts_close(*walk);
}

enum ptd_status ptd_debug_folder_list(struct ptd_debug_folder *folder, const char *path,
				      bool is_deep, const struct ptd_host *host,
				      struct ptd_error *err)
{
	PTD_AUTO(close_walk)
	FTS *walk = fts_open((char *[]){ (char *)path, NULL },
			     FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, by_name);

	if (!walk)
		return ptd_fail_errno(err, "cannot read %s", path);
	for (FTSENT *file; (file = fts_read(walk));) {
		struct ptd_debug_entry entry = { 0 };

		PTD_TRY(ptd_check_cancel(host, err));
		if (!is_deep && file->fts_info == FTS_D && file->fts_level)
			fts_set(walk, file, FTS_SKIP);
		if (file->fts_info == FTS_DNR)
			ptd_warn(host, "cannot read %s: %s", file->fts_path,
				 strerror(file->fts_errno));
		if ((file->fts_info != FTS_F && file->fts_info != FTS_SL) ||
		    !make_key(file, &entry))
			continue;
		if (!ptd_vec_reserve(&folder->entries, 1) || !(entry.path = strdup(file->fts_path)))
			return ptd_fail_memory(err);
		folder->entries.items[folder->entries.count++] = entry;
	}
	if (!folder->entries.count)
		return ptd_fail(err, PTD_NOT_FOUND, "%s holds no vmlinux and no module", path);
	return PTD_OK;
}

void ptd_debug_folder_fini(struct ptd_debug_folder *folder)
{
	ptd_vec_for_each(entry, &folder->entries)
		free(entry->path);
	ptd_vec_fini(&folder->entries);
}

enum ptd_status ptd_debug_file_open_named(struct ptd_debug_file *file, const char *path,
					  struct ptd_error *err)
{
	PTD_AUTO(ptd_input_fini) struct ptd_input input = { .fd = -1 };
	enum ptd_status status = ptd_input_open(&input, path, err);
	uint8_t start[PTD_CODEC_MAGIC_BYTES] = { 0 };
	const struct ptd_codec *codec;

	if (status != PTD_OK)
		return ptd_context(err, status, "%s", path);
	status = ptd_debug_file_open(file, path, err);
	ptd_input_read_stored(&input, 0, start, sizeof(start));
	codec = ptd_codec_find(start);
	if (status == PTD_UNSUPPORTED && codec)
		ptd_error_set(err, "elfutils gets no ELF file out of %s (%s); try %s -d", path,
			      dwfl_errmsg(-1), codec->name);
	return status;
}

/* Opening may mean unpacking, so the likeliest are tried first. 0 is not to be tried at all. */
static int likelihood(const struct ptd_debug_entry *entry, const struct ptd_build *build)
{
	if (!strcmp(entry->key, build->build_id))
		return 3;
	if (strcmp(entry->key, build->name))
		return 0;
	return strstr(entry->path, build->release) ? 2 : 1;
}

enum ptd_status ptd_debug_folder_find(const struct ptd_debug_folder *folder,
				      const struct ptd_build *build, struct ptd_debug_file *file,
				      struct ptd_error *err)
{
	enum ptd_status refusal = PTD_OK;
	struct ptd_error later;
	Dwarf_Addr bias;

	for (int rank = 3; rank; rank--) {
		ptd_vec_for_each(entry, &folder->entries) {
			PTD_AUTO(ptd_debug_file_fini) struct ptd_debug_file other = { 0 };
			struct ptd_error *why = refusal ? &later : err;
			enum ptd_status status;

			if (likelihood(entry, build) != rank)
				continue;
			status = ptd_debug_file_open_named(&other, entry->path, why) ?:
					 ptd_build_check(build, &other, why);
			refusal = refusal ?: status;
			if (status != PTD_OK)
				continue;
			ptd_debug_file_fini(file);
			*file = other;
			other.session = NULL;
			if (ptd_debug_file_dwarf(file, &bias, &later))
				return PTD_OK;
		}
	}
	return file->session ? PTD_OK : refusal;
}
