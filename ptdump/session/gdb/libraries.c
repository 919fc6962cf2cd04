// SPDX-License-Identifier: GPL-2.0
/* Finds each module's file, and lists those for gdb. */
#include "session/gdb/libraries.h"

#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "dump/file/debug_folder.h"
#include "session/gdb/framing.h"
#include "session/gdb/own_library.h"
#include "session/gdb/sections.h"

struct module_finder {
	const struct ptd_capture *capture;
	const struct ptd_host *host;
	struct ptd_debug_folder folder;
	const char *lacking; /* a module that has no file */
};

static void finder_fini(struct module_finder *finder)
{
	ptd_debug_folder_fini(&finder->folder);
}

void ptd_libraries_fini(struct ptd_libraries *libraries)
{
	ptd_out_fini(&libraries->list);
	ptd_vec_fini(&libraries->found);
	ptd_out_fini(&libraries->own);
}

/* A folder that is not there, or has no modules, is no fault. */
static void look_in(struct module_finder *finder, const char *path, bool is_deep)
{
	const struct ptd_host quiet = { .cancel = finder->host->cancel };
	struct ptd_error ignored;

	ptd_debug_folder_list(&finder->folder, path, is_deep, &quiet, &ignored);
}

static void look_at(struct module_finder *finder, const char *path)
{
	char copy[PATH_MAX];
	struct stat info;

	if (!path || stat(path, &info))
		return;
	snprintf(copy, sizeof(copy), "%s", path);
	look_in(finder, S_ISDIR(info.st_mode) ? path : dirname(copy), S_ISDIR(info.st_mode));
}

static void list_files(struct module_finder *finder, struct ptd_module_places places)
{
	static const char *const systems[] = { "/usr/lib/debug/lib/modules", "/lib/modules" };
	const char *release = finder->capture->machine.release;
	char path[PATH_MAX];

	look_at(finder, places.vmlinux);
	look_in(finder, ".", false);
	look_at(finder, places.source);
	for (size_t i = 0; i < PTD_ARRAY_SIZE(systems); i++) {
		snprintf(path, sizeof(path), "%s/%s", systems[i], release);
		if (*release && *release != '.' && !strchr(release, '/'))
			look_in(finder, path, true);
	}
}

/* elfutils unpacks a file, and gdb does not. */
static bool is_plain_elf(const char *path)
{
	PTD_AUTO(ptd_close_fd) int fd = open(path, O_RDONLY | O_CLOEXEC);
	char start[SELFMAG];

	return fd >= 0 && read(fd, start, SELFMAG) == SELFMAG && !memcmp(start, ELFMAG, SELFMAG);
}

/* gdb would ask us for the bytes of a file with an absolute path, and opens any other itself. */
static bool put_relative_path(struct ptd_out *out, const char *path)
{
	char here[PATH_MAX];
	size_t len;

	if (*path != '/') {
		ptd_gdb_put_xml(out, path + (strncmp(path, "./", 2) ? 0 : 2));
		return true;
	}
	if (!getcwd(here, sizeof(here)))
		return false;
	len = strlen(here);
	if (!strncmp(path, here, len) && path[len] == '/') {
		ptd_gdb_put_xml(out, path + len + strspn(path + len, "/"));
		return true;
	}
	for (const char *at = here; at[0] && at[1]; at++)
		ptd_out_puts(out, *at == '/' ? "../" : "");
	ptd_gdb_put_xml(out, path + strspn(path, "/"));
	return true;
}

static uint64_t first_address(const struct ptd_symbols *symbols, const char *module)
{
	for (uint32_t sym = 1; sym < symbols->table.count; sym++)
		if (symbols->table.items[sym].module_len &&
		    !strcmp(ptd_symbol_module(symbols, sym), module))
			return symbols->table.items[sym].addr;
	return 0;
}

static bool list_module(struct ptd_libraries *libraries, struct module_finder *finder,
			const struct ptd_module *module)
{
	PTD_AUTO(ptd_debug_file_fini) struct ptd_debug_file file = { 0 };
	const struct ptd_build build = { module->name, module->build_id, "" };
	struct ptd_out *out = &libraries->list;
	struct ptd_error why;

	if (ptd_debug_folder_find(&finder->folder, &build, &file, &why) != PTD_OK)
		ptd_warn(finder->host, "%s", why.message);
	ptd_out_puts(out, "<library name=\"");
	if (file.session && is_plain_elf(file.path) && put_relative_path(out, file.path)) {
		ptd_out_puts(out, "\">");
		ptd_sections_write(out, file.elf, finder->capture, module);
		return ptd_vec_push(&libraries->found, module->name);
	}
	ptd_gdb_put_xml(out, module->name);
	ptd_out_printf(out, ".ko\"><section address=\"0x%" PRIx64 "\"/>",
		       first_address(&finder->capture->symbols, module->name));
	finder->lacking = finder->lacking ?: module->name;
	return true;
}

static bool has_no_file(void *ctx, const char *module)
{
	const struct ptd_libraries *libraries = ctx;

	ptd_vec_for_each(name, &libraries->found)
		if (!strcmp(*name, module))
			return false;
	return *module || !libraries->has_vmlinux;
}

void ptd_libraries_make_own(struct ptd_libraries *libraries, const struct ptd_capture *capture)
{
	libraries->own.text.count = 0;
	ptd_own_library_write(&libraries->own, &capture->symbols, has_no_file, libraries);
}

enum ptd_status ptd_libraries_find(struct ptd_libraries *libraries,
				   const struct ptd_capture *capture,
				   struct ptd_module_places places, const struct ptd_host *host,
				   struct ptd_error *err)
{
	PTD_AUTO(finder_fini) struct module_finder finder = { capture, .host = host };
	struct ptd_out *list = &libraries->list;

	list_files(&finder, places);
	ptd_out_puts(list, "<library-list>");
	ptd_vec_for_each(module, &capture->modules) {
		PTD_TRY(ptd_check_cancel(host, err));
		if (!list_module(libraries, &finder, module))
			return ptd_fail_memory(err);
		ptd_out_puts(list, "</library>");
	}
	if (finder.lacking)
		ptd_warn(
			host,
			"no uncompressed file was found for %zu of the modules, such as %s.ko, so those have no source lines; give --vmlinux FOLDER",
			capture->modules.count - libraries->found.count, finder.lacking);
	/* gdb takes the first unwind table that has an address, so ours comes last. */
	ptd_out_printf(list,
		       "<library name=\"target:" PTD_OWN_LIBRARY
		       "\"><segment address=\"0x%llx\"/></library></library-list>",
		       PTD_OWN_TEXT);
	return ptd_out_flush(list, err);
}
