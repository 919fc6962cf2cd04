// SPDX-License-Identifier: GPL-2.0
/* The running kernel: leave to read its memory, and its logger's switch for a snapshot. */
#include "dump/file/running.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#define WAIT_SECONDS 60
#define TRIES_PER_SECOND 50

bool ptd_is_running_kernel(const char *path)
{
	PTD_AUTO(ptd_free_ptr) char *real = realpath(path, NULL);
	struct statfs system;

	return real && !statfs(real, &system) && system.f_type == PROC_SUPER_MAGIC &&
	       !strcmp(basename(real), "kcore");
}

static bool may_read_devices(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

	return !syscall(SYS_capget, &header, sets) &&
	       (sets[0].effective & CAP_TO_MASK(CAP_SYS_RAWIO));
}

static enum ptd_status check_access(const char *path, struct ptd_error *err)
{
	PTD_AUTO(ptd_close_fd) int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd >= 0)
		return PTD_OK;
	if (errno != EACCES && errno != EPERM)
		return ptd_fail_errno(err, "cannot open it");
	if (errno == EACCES)
		return ptd_fail(err, PTD_SYSTEM, "only root can read the running kernel; use sudo");
	if (!may_read_devices())
		return ptd_fail(err, PTD_SYSTEM,
				"reading the running kernel takes root with CAP_SYS_RAWIO");
	return ptd_fail(
		err, PTD_SYSTEM,
		"the kernel's lockdown closes it, even to root; see /sys/kernel/security/lockdown. A crash dump still works");
}

/* Whether the logger's state is @wanted. errno is 0 unless that cannot be read. */
static bool state_is(const char *wanted)
{
	PTD_AUTO(ptd_close_fd) int fd = open(PTD_LOGGER_FOLDER "/state", O_RDONLY | O_CLOEXEC);
	char state[16] = "";

	if (fd < 0 || read(fd, state, sizeof(state) - 1) < 0)
		return false;
	errno = 0;
	state[strcspn(state, "\n")] = '\0';
	return !strcmp(state, wanted);
}

static enum ptd_status fail_off(struct ptd_error *err)
{
	return ptd_fail(
		err, PTD_NO_TRACE,
		"the kernel's PT logger is off; start it with 'systemctl start ptdump-record'");
}

static enum ptd_status find_logger(struct ptd_running *running, struct ptd_error *err)
{
	if (state_is("off"))
		return fail_off(err);
	if (errno == ENOENT && !access("/sys/kernel", F_OK))
		return ptd_fail(
			err, PTD_NO_TRACE,
			"this kernel has no PT logger; install ptdump-dkms. A trace that perf records can be read only from a dump");
	if (errno)
		return ptd_fail_errno(err, "cannot read " PTD_LOGGER_FOLDER "/state");
	running->snapshot = open(PTD_LOGGER_FOLDER "/snapshot", O_WRONLY | O_CLOEXEC);
	if (running->snapshot < 0 && errno != ENOENT)
		return ptd_fail_errno(err, "cannot open " PTD_LOGGER_FOLDER "/snapshot");
	if (running->snapshot < 0 && !state_is("held"))
		return ptd_fail(
			err, PTD_UNSUPPORTED,
			"this kernel's PT logger is too old to take a snapshot, but a held trace can be read: write 1 to " PTD_LOGGER_FOLDER
			"/freeze, run this again, and then write 1 to " PTD_LOGGER_FOLDER
			"/release");
	return PTD_OK;
}

enum ptd_status ptd_running_open(struct ptd_running *running, const char *path,
				 const struct ptd_host *host, struct ptd_error *err)
{
	enum ptd_status status;

	*running = (struct ptd_running){ .snapshot = -1, .host = host };
	status = check_access(path, err) ?: find_logger(running, err);
	return status == PTD_OK ? PTD_OK : ptd_context(err, status, "%s", path);
}

void ptd_running_fini(struct ptd_running *running)
{
	ptd_close_fd(&running->snapshot);
}

static enum ptd_status check_still_held(struct ptd_error *err)
{
	return state_is("held") ? PTD_OK :
				  ptd_fail(err, PTD_SYSTEM,
					   "the trace was released while it was being copied");
}

enum ptd_status ptd_running_pause(const struct ptd_running *running, struct ptd_error *err)
{
	if (running->snapshot < 0)
		return check_still_held(err);
	for (int tries = 0; pwrite(running->snapshot, "1", 1, 0) < 0; tries++) {
		if (errno == EINVAL)
			return fail_off(err);
		if (errno != EBUSY)
			return ptd_fail_errno(err, "cannot pause the PT logger");
		if (tries == WAIT_SECONDS * TRIES_PER_SECOND)
			return ptd_fail(err, PTD_SYSTEM,
					"the PT logger has been busy for %d s; " PTD_LOGGER_FOLDER
					"/error says why",
					WAIT_SECONDS);
		usleep(1000000 / TRIES_PER_SECOND);
		PTD_TRY(ptd_check_cancel(running->host, err));
	}
	return PTD_OK;
}

enum ptd_status ptd_running_resume(const struct ptd_running *running, struct ptd_error *err)
{
	if (running->snapshot < 0)
		return check_still_held(err);
	if (pwrite(running->snapshot, "0", 1, 0) >= 0)
		return PTD_OK;
	if (errno != ESTALE)
		return ptd_fail_errno(err, "cannot end the snapshot");
	return ptd_fail(
		err, PTD_SYSTEM,
		"tracing resumed while the rings were being copied, since this process was stopped or the logger released; run it again");
}
