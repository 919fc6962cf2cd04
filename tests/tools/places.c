// SPDX-License-Identifier: GPL-2.0
/* Prints the physical address of each of perf's PT structures, so that tests can damage them. */
#include <inttypes.h>
#include <stdio.h>

#include "dump/file/file.h"
#include "dump/paging.h"
#include "extract/kernel/steps.h"

static void print(const struct ptd_paging *paging, unsigned int cpu, const char *what, uint64_t va)
{
	uint64_t pa;

	if (ptd_paging_translate(paging, va, &pa))
		printf("%u %s %" PRIx64 "\n", cpu, what, pa);
}

static void print_cpu(struct ptd_kernel *kernel, const struct ptd_paging *paging, unsigned int cpu)
{
	uint64_t pt = ptd_kernel_per_cpu(kernel, ptd_kernel_symbol(kernel, "pt_ctx"), cpu);
	uint64_t handle = ptd_kernel_member(kernel, pt, PTD_F_PT_HANDLE);
	uint64_t rb = ptd_kernel_peek(kernel, handle, PTD_F_HANDLE_RB);
	uint64_t buf = ptd_kernel_peek(kernel, rb, PTD_F_RB_AUX_PRIV);
	uint64_t array = ptd_kernel_peek(kernel, rb, PTD_F_RB_AUX_PAGES);
	uint64_t count = ptd_kernel_peek(kernel, rb, PTD_F_RB_AUX_NR_PAGES), page;

	print(paging, cpu, "pt_ctx", pt);
	print(paging, cpu, "perf_buffer", rb);
	print(paging, cpu, "pt_buffer", buf);
	print(paging, cpu, "aux_pages", array);
	print(paging, cpu, "topa", ptd_kernel_peek(kernel, buf, PTD_F_BUF_CUR));
	for (uint64_t i = 0; i < count && ptd_kernel_number(kernel, array + 8 * i, 8, &page); i++)
		print(paging, cpu, "trace", page);
}

int main(int argc, char **argv)
{
	const struct ptd_host host = { 0 };
	PTD_AUTO(ptd_capture_fini) struct ptd_capture capture = { 0 };
	PTD_AUTO(ptd_dump_file_free) struct ptd_dump *dump = NULL;
	struct ptd_kernel kernel = { .capture = &capture, .host = &host };
	struct ptd_error err = { "usage: places VMCORE" };
	struct ptd_paging paging;

	if (argc == 2 &&
	    !ptd_dump_file_open(&dump, (const char *const *)argv + 1, 1, NULL, &host, &err))
		kernel.dump = dump;
	if (!kernel.dump || ptd_paging_init(&paging, dump, &err) ||
	    ptd_extract_machine(&kernel, &err)) {
		fprintf(stderr, "%s\n", err.message);
		return 1;
	}
	for (unsigned int cpu = 0; cpu < capture.machine.nr_cpus; cpu++)
		print_cpu(&kernel, &paging, cpu);
	return 0;
}
