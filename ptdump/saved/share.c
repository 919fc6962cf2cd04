// SPDX-License-Identifier: GPL-2.0
/* --share: takes out of a capture all that a stranger should not see. */
#include "saved/share.h"

#include <string.h>

#include "capture/crash_log.h"
#include "capture/files.h"
#include "saved/share_ring.h"

/* An idle task's name is the same on every machine. */
static void drop_name(struct ptd_task *task)
{
	if (task->pid || strncmp(task->comm, "swapper/", strlen("swapper/")))
		*task = (struct ptd_task){ .pid = task->pid };
}

static void keep_only_report(struct ptd_capture *capture)
{
	struct ptd_crash_report report;

	ptd_crash_log_read(capture, &report);
	report.ip = ptd_shared_address(report.ip);
	ptd_vec_for_each(frame, &report.frames)
		frame->ip = ptd_shared_address(frame->ip);
	capture->shared_report = report;
	ptd_capture_drop_log(capture);
}

/* The lists may lie in a file that is only mapped, so each is copied to a new one. */
static enum ptd_status drop_switch_names(struct ptd_capture *capture, struct ptd_error *err)
{
	PTD_AUTO(ptd_spill_fini) struct ptd_spill spill = { .fd = -1 };

	ptd_vec_for_each(cpu, &capture->sideband.cpus) {
		struct ptd_cpu_sideband old = *cpu;
		bool is_whole = true;

		memset(&cpu->switches, 0, sizeof(cpu->switches));
		ptd_vec_for_each(entry, &old.switches) {
			struct ptd_switch copy = *entry;

			drop_name(&copy.prev);
			drop_name(&copy.next);
			is_whole &= ptd_vec_push(&cpu->switches, copy);
		}
		if (old.switches.allocated)
			ptd_vec_fini(&old.switches);
		if (!is_whole)
			return ptd_fail_memory(err);
		PTD_TRY(ptd_spill_switches(&spill, cpu, NULL, err));
	}
	return ptd_spill_map(&spill, capture, err);
}

static enum ptd_status share_ring(struct ptd_capture *capture, struct ptd_ring *ring,
				  struct ptd_outdir *outdir, const struct ptd_host *host,
				  struct ptd_error *err)
{
	PTD_AUTO(ptd_outdir_file_fini) struct ptd_outdir_file file = PTD_NO_OUTDIR_FILE;

	drop_name(&ring->task);
	ring->saved = (struct ptd_saved_registers){ 0 };
	ring->per_cpu = 0;
	ring->last_ip = ptd_shared_address(ring->last_ip);
	for (size_t i = 0; i < PTD_ADDR_RANGES; i++) {
		ring->ranges[i].first = ptd_shared_address(ring->ranges[i].first);
		ring->ranges[i].last = ptd_shared_address(ring->ranges[i].last);
	}
	if (ring->left_out || ptd_ring_failed(ring))
		return PTD_OK;
	PTD_TRY(ptd_outdir_create(outdir, &file, "dump.", ring->name, err));
	PTD_TRY(ptd_share_ring(capture, ring, &file.out, host, err));
	PTD_TRY(ptd_out_flush(&file.out, err));
	PTD_TRY(ptd_capture_map(capture, file.fd, ring->length, &ring->data, err));
	return ptd_outdir_finish(outdir, &file, err);
}

enum ptd_status ptd_share_capture(struct ptd_capture *capture, struct ptd_outdir *outdir,
				  const struct ptd_host *host, struct ptd_error *err)
{
	keep_only_report(capture);
	capture->is_shared = true;
	capture->machine.host[0] = '\0';
	capture->bad_return = 0;
	ptd_trail_fini(&capture->trail);
	capture->trail = (struct ptd_trail){ 0 };
	capture->freeze.ip = ptd_shared_address(capture->freeze.ip);
	ptd_vec_fini(&capture->live_tasks);
	ptd_vec_for_each(task, &capture->sideband.tasks)
		drop_name(task);
	/* The cause of a loss may name a path. */
	ptd_vec_for_each(loss, &capture->losses) {
		if (loss->kind == PTD_LOST_ALL_NAMES || loss->kind == PTD_LOST_TYPES) {
			free(loss->detail);
			loss->detail = NULL;
		}
	}
	PTD_TRY(drop_switch_names(capture, err));
	ptd_vec_for_each(ring, &capture->rings)
		PTD_TRY(share_ring(capture, ring, outdir, host, err));
	return PTD_OK;
}
