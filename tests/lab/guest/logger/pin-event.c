// SPDX-License-Identifier: GPL-2.0
/* Opens a pinned software event on CPU 0, which makes perf stop and restart that CPU's events. */
#include <err.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(void)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_DUMMY,
					.size = sizeof(attr),
					.pinned = 1 };

	if (syscall(SYS_perf_event_open, &attr, -1, 0, -1, 0) < 0)
		err(1, "perf_event_open");
	return 0;
}
