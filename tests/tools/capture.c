// SPDX-License-Identifier: GPL-2.0
/* Prints one part of a dump's capture, to compare with what crash and the lab know. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "capture/capture.h"
#include "dump/file/file.h"
#include "extract/extract.h"
#include "report/text/findings.h"

static void print_warning(void *ctx, const char *message)
{
	(void)ctx;
	fprintf(stderr, "warning: %s\n", message);
}

static void print_machine(const struct ptd_capture *capture)
{
	const struct ptd_machine *machine = &capture->machine;
	const struct ptd_timebase *clock = &capture->timebase;

	printf("release %s\ncpus %u\npanic_cpu %d\nmodel %u/%u/%u\ntsc_khz %u\n", machine->release,
	       machine->nr_cpus, machine->panic_cpu, machine->family, machine->model,
	       machine->stepping, machine->tsc_khz);
	printf("clock %" PRId64 " %u %u %s\n", clock->ns, clock->mult, clock->shift,
	       clock->is_dmesg ? "dmesg" : "estimated");
	printf("freeze %s\npatches %zu\ncode_events %zu\n", capture->freeze.reason_text,
	       capture->sideband.patches.count, capture->sideband.code_events.count);
}

static void print_rings(const struct ptd_capture *capture)
{
	ptd_vec_for_each(ring, &capture->rings) {
		PTD_AUTO(ptd_out_fini) struct ptd_out words = { 0 };

		ptd_out_finding(&words, ptd_ring_failed(ring) ? &ring->failure : &ring->found_by);
		ptd_out_puts(&words, "; ");
		ptd_out_head_by(&words, ring);
		ptd_out_puts(&words, ring->notes.count ? "; " : "; no note");
		ptd_out_ring_notes(&words, ring);
		printf("ring %s task %d %s length %" PRIu64 " head %" PRIu64 " (%s)\n", ring->name,
		       ring->task.pid, ring->task.comm, ring->length, ring->head,
		       ptd_out_take(&words));
		ptd_vec_for_each(hole, &ring->holes)
			printf("hole %s %" PRIu64 " %" PRIu64 " %s\n", ring->name, hole->offset,
			       hole->size, hole->cause == PTD_HOLE_DOUBT ? "doubt" : "lost");
	}
}

static void print_symbols(const struct ptd_capture *capture)
{
	const struct ptd_symbols *symbols = &capture->symbols;

	for (uint32_t i = 1; i < symbols->table.count; i++)
		printf("%016" PRIx64 " %u %s %s\n", symbols->table.items[i].addr,
		       symbols->table.items[i].size, ptd_symbol_name(symbols, i),
		       ptd_symbol_module(symbols, i));
}

static void print_log(const struct ptd_capture *capture)
{
	ptd_vec_for_each(line, &capture->log)
		printf("[%5" PRIu64 ".%06" PRIu64 "] %s\n", line->ns / 1000000000,
		       line->ns / 1000 % 1000000, line->text);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*print)(const struct ptd_capture *capture);
	} parts[] = { { "machine", print_machine },
		      { "rings", print_rings },
		      { "symbols", print_symbols },
		      { "log", print_log } };
	const struct ptd_host host = { .warn = print_warning };
	PTD_AUTO(ptd_dump_file_free) struct ptd_dump *dump = NULL;
	PTD_AUTO(ptd_capture_fini) struct ptd_capture capture = { 0 };
	struct ptd_error err = { "usage: capture VMCORE machine|rings|symbols|log..." };

	if (argc < 3 ||
	    ptd_dump_file_open(&dump, (const char *const *)argv + 1, 1, NULL, &host, &err) ||
	    ptd_extract(&capture, dump, &(struct ptd_capture_request){ 0 }, &host, &err)) {
		fprintf(stderr, "%s\n", err.message);
		return 1;
	}
	ptd_warn_of_losses(&capture, NULL, &host);
	for (int arg = 2; arg < argc; arg++) {
		for (size_t i = 0; i < PTD_ARRAY_SIZE(parts); i++) {
			if (!strcmp(argv[arg], parts[i].name))
				parts[i].print(&capture);
		}
	}
	return 0;
}
