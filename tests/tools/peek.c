// SPDX-License-Identifier: GPL-2.0
/* Shows what the file back end reads from a dump, for tests to compare with other tools. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "dump/file/file.h"
#include "dump/file/vmlinux.h"
#include "dump/paging.h"

static void warn(void *ctx, const char *message)
{
	fprintf(ctx, "%s\n", message);
}

static enum ptd_status print_symbol(void *ctx, uint64_t addr, char type, const char *name,
				    struct ptd_error *err)
{
	(void)err;
	fprintf(ctx, "%016" PRIx64 " %c %s\n", addr, type, name);
	return PTD_OK;
}

static enum ptd_status print_code(void *ctx, uint64_t va, uint64_t pa, uint64_t size,
				  struct ptd_error *err)
{
	(void)err;
	fprintf(ctx, "%016" PRIx64 " %" PRIx64 " %" PRIx64 "\n", va, pa, size);
	return PTD_OK;
}

/* One line for each page in the dump, with an FNV-1a hash of its words. */
static void print_pages(struct ptd_dump *dump)
{
	uint64_t page[PTD_PAGE_SIZE / 8];

	for (uint64_t pfn = 0; pfn < dump->max_pfn; pfn++) {
		uint64_t hash = 0;

		if (!dump->read_phys(dump, pfn * PTD_PAGE_SIZE, page, sizeof(page)))
			continue;
		for (size_t i = 0; i < PTD_ARRAY_SIZE(page); i++)
			hash = (hash ^ page[i]) * 0x100000001b3;
		printf("%010" PRIx64 " %016" PRIx64 "\n", pfn, hash);
	}
}

static void print_last_ips(struct ptd_dump *dump)
{
	uint64_t ip;

	for (unsigned int cpu = 0; cpu < 8; cpu++)
		if (dump->last_ip(dump, cpu, &ip))
			printf("%u %016" PRIx64 "\n", cpu, ip);
}

static enum ptd_status answer(struct ptd_dump *dump, char *question, struct ptd_error *err)
{
	char *member = strchr(question, '.');
	struct ptd_paging paging;

	if (member) {
		*member++ = '\0';
		if (dump->no_types)
			return ptd_fail(err, PTD_MISSING, "%s", dump->no_types);
		printf("%s.%s %ld %ld %ld\n", question, member, dump->struct_size(dump, question),
		       dump->member_offset(dump, question, member),
		       dump->member_size(dump, question, member));
	} else if (!strcmp(question, "symbols")) {
		if (dump->no_symbols)
			return ptd_fail(err, PTD_MISSING, "%s", dump->no_symbols);
		return dump->each_symbol(dump, print_symbol, stdout, err);
	} else if (!strcmp(question, "code")) {
		PTD_TRY(ptd_paging_init(&paging, dump, err));
		return ptd_paging_each_code(&paging, print_code, stdout, err);
	} else if (!strcmp(question, "pages")) {
		print_pages(dump);
	} else if (!strcmp(question, "ips")) {
		print_last_ips(dump);
	} else {
		return ptd_fail(err, PTD_USAGE, "unknown question %s", question);
	}
	return PTD_OK;
}

static enum ptd_status run(int argc, char **argv, struct ptd_error *err)
{
	const struct ptd_host host = { .warn = warn, .ctx = stderr };
	PTD_AUTO(ptd_vmlinux_free) struct ptd_vmlinux *vmlinux = NULL;
	PTD_AUTO(ptd_dump_file_free) struct ptd_dump *dump = NULL;

	if (argc < 2)
		return ptd_fail(
			err, PTD_USAGE,
			"usage: [VMLINUX=FILE] peek DUMP [symbols|code|pages|ips|STRUCT.MEMBER]...");
	if (getenv("VMLINUX"))
		PTD_TRY(ptd_vmlinux_open(&vmlinux, getenv("VMLINUX"), &host, err));
	PTD_TRY(ptd_dump_file_open(&dump, (const char *const *)argv + 1, 1, vmlinux, &host, err));
	/* So that what tests compare has been read a second time. */
	dump->shed_names(dump);
	for (int i = 2; i < argc; i++)
		PTD_TRY(answer(dump, argv[i], err));
	return PTD_OK;
}

int main(int argc, char **argv)
{
	struct ptd_error err;

	if (run(argc, argv, &err) == PTD_OK)
		return 0;
	fprintf(stderr, "%s\n", err.message);
	return 1;
}
