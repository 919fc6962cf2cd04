// SPDX-License-Identifier: GPL-2.0
/* The info view: how each ring was recorded and found. */
#include <inttypes.h>

#include "report/json/objects.h"
#include "report/text/recording.h"
#include "report/view/views.h"

static void write_label(struct ptd_out *out, const char *label)
{
	ptd_out_printf(out, "  %-17s ", label);
}

static void write_address(struct ptd_out *out, const struct ptd_capture *capture, uint64_t ip)
{
	struct ptd_place place = { ip, ptd_symbols_find(&capture->symbols, ip) };

	ptd_out_printf(out, "%016" PRIx64, ip);
	if (!place.sym)
		return;
	ptd_out_puts(out, " <");
	ptd_out_full_place(out, capture, place);
	ptd_out_puts(out, ">");
}

static void write_registers(struct ptd_out *out, const struct ptd_capture *capture,
			    const struct ptd_ring *ring)
{
	write_label(out, "RTIT_CTL:");
	if (ring->has_ctl) {
		ptd_out_printf(out, "0x%" PRIx64 ": ", ring->ctl);
		ptd_ctl_write(out, ring->ctl);
	}
	ptd_out_puts(out, ring->has_ctl ? "\n" : "not known\n");
	write_label(out, "RTIT_STATUS:");
	if (ring->has_status) {
		ptd_out_printf(out, "0x%" PRIx64 ": ", ring->status);
		ptd_status_write(out, ring->status);
	}
	ptd_out_puts(out, ring->has_status ? "\n" : "not saved\n");
	if (ring->has_output) {
		write_label(out, "OUTPUT_BASE:");
		ptd_out_printf(out, "0x%" PRIx64 "\n", ring->output_base);
		write_label(out, "OUTPUT_MASK_PTRS:");
		ptd_out_printf(out, "0x%" PRIx64 "\n", ring->output_mask_ptrs);
	}
	for (unsigned int i = 0; i < PTD_ADDR_RANGES; i++) {
		unsigned int type = PTD_CTL_ADDR_CFG(ring->ctl, i);

		if (type != PTD_ADDR_FILTER && type != PTD_ADDR_STOP)
			continue;
		write_label(out, type == PTD_ADDR_FILTER ? "filter:" : "TraceStop:");
		write_address(out, capture, ring->ranges[i].first);
		ptd_out_puts(out, " to ");
		write_address(out, capture, ring->ranges[i].last);
		ptd_out_puts(out, "\n");
	}
}

static void write_ring(struct ptd_out *out, const struct ptd_capture *capture,
		       const struct ptd_ring *ring)
{
	char time[PTD_TIME_SIZE];

	ptd_out_puts(out, "\n");
	ptd_out_ring(out, ring);
	ptd_out_printf(out, "%s%s\n",
		       ring->cpu >= 0 && ring->cpu == capture->machine.panic_cpu ? ", crashed" : "",
		       ring->offline ? ", offline" : "");
	if (ptd_ring_failed(ring)) {
		write_label(out, "cannot be read:");
		ptd_out_finding(out, &ring->failure);
		ptd_out_puts(out, "\n");
		return;
	}
	write_label(out, "recorder:");
	ptd_out_printf(out, "%s\n", ptd_recorder_text(ring->recorder));
	write_label(out, "ring:");
	ptd_out_printf(out, "%" PRIu64 " KiB, %s; dump.%s has %" PRIu64 " bytes\n",
		       ring->size >> 10, ring->wrapped ? "wrapped" : "not wrapped", ring->name,
		       ring->length);
	if (ring->kept) {
		write_label(out, "kept:");
		ptd_out_printf(out,
			       "the first %" PRIu64
			       " of them are earlier trace that the logger saved\n",
			       ring->kept);
	}
	write_label(out, "found:");
	ptd_out_finding(out, &ring->found_by);
	ptd_out_puts(out, "\n");
	write_label(out, "head:");
	ptd_out_printf(out, "0x%" PRIx64 ", ", ring->head);
	ptd_out_head_by(out, ring);
	ptd_out_puts(out, "\n");
	write_registers(out, capture, ring);
	write_label(out, "time span:");
	ptd_out_ring_times(out, capture, ring);
	ptd_out_puts(out, "\n");
	if (ring->stall_tsc) {
		write_label(out, "stalled since:");
		ptd_out_printf(out, "%s\n", ptd_time_text(time, capture, ring->stall_tsc));
	}
	if (ring->stop_tsc) {
		write_label(out, "stopped at:");
		ptd_out_printf(out, "%s\n", ptd_time_text(time, capture, ring->stop_tsc));
	}
	write_label(out, ring->cpu < 0 ? "task:" : "task at the dump:");
	ptd_out_task(out, &ring->task);
	ptd_out_puts(out, "\n");
	ptd_ring_write_notes(out, ring, "  note:             ");
}

enum ptd_status ptd_view_info(const struct ptd_question *question, struct ptd_out *out,
			      struct ptd_error *err)
{
	const struct ptd_machine *machine = &question->capture->machine;

	if (question->query->json) {
		ptd_json_write_entry(out, "machine", ptd_json_machine(question));
		ptd_vec_for_each(scope, &question->scopes)
			ptd_json_write_entry(out, "ring",
					     ptd_json_ring(question->capture, scope->ring));
		return PTD_OK;
	}
	ptd_machine_write(out, question->capture);
	if (machine->family)
		ptd_out_printf(out, "CPU family %u, model %u, stepping %u; TSC at %u kHz\n",
			       machine->family, machine->model, machine->stepping,
			       machine->tsc_khz);
	ptd_vec_for_each(scope, &question->scopes) {
		PTD_TRY(ptd_check_cancel(question->engine->host, err));
		write_ring(out, question->capture, scope->ring);
	}
	return PTD_OK;
}
