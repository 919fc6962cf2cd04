// SPDX-License-Identifier: GPL-2.0
/* Temporary files that vanish with the process. */
#include "base/temp.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

static int create_in(const char *folder)
{
	int fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	char path[PATH_MAX];

	/* NFS, for one, has no O_TMPFILE. */
	if (fd < 0 && snprintf(path, sizeof(path), "%s/ptdump.XXXXXX", folder) < PATH_MAX) {
		fd = mkostemp(path, O_CLOEXEC);
		if (fd >= 0)
			unlink(path);
	}
	return fd;
}

enum ptd_status ptd_temp_file(int *fd, struct ptd_error *err)
{
	const char *folder = getenv("TMPDIR");

	if (folder && *folder) {
		*fd = create_in(folder);
	} else {
		/* /tmp is often memory, so it comes last. */
		folder = "/var/tmp or /tmp";
		*fd = create_in("/var/tmp");
		if (*fd < 0)
			*fd = create_in("/tmp");
	}
	if (*fd < 0)
		return ptd_fail_errno(err, "cannot create a temporary file in %s (set TMPDIR)",
				      folder);
	return PTD_OK;
}

bool ptd_keeps_reserve(int fd, size_t len)
{
	const char *reserve = getenv("PTDUMP_RESERVE_KB");
	struct statvfs disk;

	if (!reserve || fstatvfs(fd, &disk) || !disk.f_blocks ||
	    disk.f_bavail * disk.f_frsize / 1024 > strtoull(reserve, NULL, 10) + len / 1024)
		return true;
	errno = ENOSPC;
	return false;
}

bool ptd_write_at(int fd, const void *bytes, size_t len, uint64_t offset)
{
	if (!ptd_keeps_reserve(fd, len))
		return false;
	for (size_t done = 0; done < len;) {
		ssize_t written = pwrite(fd, (const char *)bytes + done, len - done, offset + done);

		if (written >= 0)
			done += written;
		else if (errno != EINTR)
			return false;
	}
	return true;
}
