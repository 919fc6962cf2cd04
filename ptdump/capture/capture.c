// SPDX-License-Identifier: GPL-2.0
/* What every maker of a capture needs, and its release. */
#include "capture/capture.h"

#include "capture/files.h"

uint64_t ptd_ns_to_tsc(const struct ptd_capture *capture, int64_t ns)
{
	const struct ptd_timebase *base = &capture->timebase;
	__int128 scaled = ((__int128)ns - base->ns) * ((__int128)1 << base->shift);
	__int128 tsc = base->tsc + (scaled + (scaled > 0 ? base->mult - 1 : 0)) / base->mult;

	return tsc < 1 ? 1 : tsc >= PTD_TSC_NEVER ? PTD_TSC_NEVER - 1 : (uint64_t)tsc;
}

bool ptd_request_needs(const struct ptd_capture_request *request, const struct ptd_machine *machine,
		       struct ptd_ring *ring)
{
	bool crashed = ring->cpu >= 0 && ring->cpu == machine->panic_cpu;

	ring->left_out = request->cpus && !ptd_cpuset_has(request->cpus, ring->cpu) &&
			 !(crashed && request->with_panic_cpu);
	return crashed || !ring->left_out;
}

static void sideband_fini(struct ptd_sideband *sideband)
{
	ptd_vec_for_each(cpu, &sideband->cpus) {
		if (cpu->switches.allocated)
			ptd_vec_fini(&cpu->switches);
		ptd_vec_fini(&cpu->syncs);
	}
	ptd_vec_fini(&sideband->cpus);
	ptd_vec_for_each(cpu, &sideband->changes)
		ptd_vec_fini(&cpu->all);
	ptd_vec_fini(&sideband->changes);
	ptd_vec_fini(&sideband->tasks);
	ptd_vec_fini(&sideband->patches);
	ptd_vec_fini(&sideband->code_events);
	ptd_vec_fini(&sideband->sites);
}

void ptd_capture_drop_log(struct ptd_capture *capture)
{
	ptd_vec_for_each(line, &capture->log) {
		free(line->text);
		free(line->with_tabs);
	}
	ptd_vec_fini(&capture->log);
}

void ptd_capture_fini(struct ptd_capture *capture)
{
	ptd_vec_for_each(ring, &capture->rings)
		ptd_ring_fini(ring);
	ptd_vec_fini(&capture->rings);
	ptd_symbols_fini(&capture->symbols);
	ptd_code_fini(&capture->code);
	sideband_fini(&capture->sideband);
	ptd_capture_drop_log(capture);
	ptd_data_names_fini(&capture->data_names);
	ptd_vec_fini(&capture->live_tasks);
	ptd_vec_fini(&capture->modules);
	ptd_trail_fini(&capture->trail);
	ptd_findings_fini(&capture->losses);
	ptd_findings_fini(&capture->remarks);
	if (capture->files) {
		ptd_vec_for_each(mapping, &capture->files->mappings)
			ptd_mapping_fini(mapping);
		ptd_vec_fini(&capture->files->mappings);
		free(capture->files);
	}
	*capture = (struct ptd_capture){ 0 };
}
