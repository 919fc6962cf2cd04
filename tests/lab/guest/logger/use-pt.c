// SPDX-License-Identifier: GPL-2.0
/*
 * Uses PT as perf does, without the cost of starting perf under emulation.
 * use-pt CPU [COMMAND] traces that CPU, or this task for -1, and runs COMMAND meanwhile.
 * It exits 0 if the trace is not empty and the command succeeded.
 */
#include <err.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PAGE 4096L
#define AUX_SIZE (4 * PAGE)

static int open_event(int cpu)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .disabled = 1 };
	FILE *file = fopen("/sys/bus/event_source/devices/intel_pt/type", "r");
	int fd;

	if (!file || fscanf(file, "%u", &attr.type) != 1)
		errx(1, "no PT");
	fclose(file);
	fd = syscall(SYS_perf_event_open, &attr, cpu < 0 ? 0 : -1, cpu, -1, 0);
	if (fd < 0)
		err(1, "perf_event_open");
	return fd;
}

static const char *map_trace(int fd)
{
	struct perf_event_mmap_page *header;
	void *aux;

	header = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (header == MAP_FAILED)
		err(1, "mmap");
	header->aux_offset = 2 * PAGE;
	header->aux_size = AUX_SIZE;
	aux = mmap(NULL, AUX_SIZE, PROT_READ, MAP_SHARED, fd, 2 * PAGE);
	if (aux == MAP_FAILED)
		err(1, "mmap of the AUX area");
	return aux;
}

int main(int argc, char **argv)
{
	const char *trace;
	int fd, status;

	if (argc < 2)
		errx(2, "usage: use-pt CPU [COMMAND]");
	fd = open_event(atoi(argv[1]));
	trace = map_trace(fd);
	if (syscall(SYS_ioctl, fd, PERF_EVENT_IOC_ENABLE, 0))
		err(1, "enabling");
	status = argc > 2 ? system(argv[2]) : 0;
	if (syscall(SYS_ioctl, fd, PERF_EVENT_IOC_DISABLE, 0))
		err(1, "disabling");

	for (int i = 0; i < AUX_SIZE; i++)
		if (trace[i])
			return !!status;
	errx(1, "the trace is empty");
}
