// SPDX-License-Identifier: GPL-2.0
/* Tells the files that ptdump writes in OUTDIR from those that it must leave alone. */
#include "capture/outdir_names.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "dump/format/layout.h"

#define MAX_RING_NAME 31
#define MAX_CPU_DIGITS 5

static const char *after(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

bool ptd_is_ring_name(const char *name)
{
	const char *numbered = after(name, "task-") ?: after(name, "found-");
	const char *number = numbered ?: name;

	/* Debian calls its vmcores dump.YYYYmmddHHMM, and -F must never take one for ours. */
	return strlen(name) <= (numbered ? MAX_RING_NAME : MAX_CPU_DIGITS) && *number >= '0' &&
	       *number <= '9' && !number[strspn(number, numbered ? "0123456789-" : "0123456789")];
}

bool ptd_is_result_tree(const char *name)
{
	return !strcmp(name, "perf.data");
}

bool ptd_is_result_name(const char *name)
{
	static const char *const files[] = { PTD_MANIFEST_FILE, PTD_CAPTURE_FILE, PTD_CODE_FILE,
					     "summary.txt", "timeline.json" };
	const char *ring = after(name, "dump.") ?: after(name, "decode.") ?: after(name, "calls.");

	for (size_t i = 0; i < PTD_ARRAY_SIZE(files); i++) {
		if (!strcmp(name, files[i]))
			return true;
	}
	return ptd_is_result_tree(name) || (ring && ptd_is_ring_name(ring));
}

static bool is_vmcore(int folder, const char *name)
{
	PTD_AUTO(ptd_close_fd)
	int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	uint8_t start[16];
	ssize_t len = fd < 0 ? -1 : read(fd, start, sizeof(start));

	/* What cannot be read may be one. */
	return len < 0 || ptd_is_dump_header(start, len);
}

bool ptd_is_result_entry(int folder, const char *name)
{
	struct stat info;

	if (!ptd_is_result_name(name))
		return false;
	if (fstatat(folder, name, &info, AT_SYMLINK_NOFOLLOW))
		return true;
	if (S_ISDIR(info.st_mode))
		return ptd_is_result_tree(name);
	/* perf records into a file called perf.data, and a split dump's parts may be dump.1 and on. */
	return !S_ISREG(info.st_mode) || (!ptd_is_result_tree(name) && !is_vmcore(folder, name));
}
