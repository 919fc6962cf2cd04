// SPDX-License-Identifier: GPL-2.0
/* Builds a capture from a dump, or says why the dump has no trace. */
#include "extract/extract.h"

#include <string.h>

#include "capture/files.h"
#include "extract/kernel/steps.h"
#include "extract/recorder/find.h"
#include "extract/recorder/perf_records.h"
#include "extract/recorder/replaced.h"
#include "extract/recorder/unrecorded.h"
#include "extract/ring/head_check.h"
#include "extract/ring/search.h"

#define PERF_COMMAND "perf record -a -S --switch-events -e intel_pt//k -o /dev/null"

static bool any_stopped_by_vmx(struct ptd_kernel *kernel)
{
	for (unsigned int cpu = 0; cpu < kernel->capture->machine.nr_cpus; cpu++) {
		if (ptd_perf_stopped_by_vmx(kernel, cpu))
			return true;
	}
	return false;
}

static enum ptd_status explain_vmx(struct ptd_error *err)
{
	return ptd_fail(
		err, PTD_NO_TRACE,
		"the dump holds no trace: VMXON ended tracing, as this CPU cannot trace while KVM is using VMX; stop all guests, run 'modprobe -r kvm_intel', and then '" PERF_COMMAND
		"'");
}

/* That there is no trace is a claim, which only a kernel that can be read whole will bear. */
static enum ptd_status check_absence(struct ptd_kernel *kernel, struct ptd_error *err)
{
	const struct ptd_capture *capture = kernel->capture;
	const char *why = capture->damaged ? "the dump is damaged, as the warnings say" : NULL;

	if (ptd_dump_is_of_capture_kernel(kernel->dump))
		return ptd_fail(
			err, PTD_UNSUPPORTED,
			"this is kdump's capture kernel, not the one that crashed; vmcore-ptdump can find that one in the same dump");
	if (!capture->machine.family || !capture->machine.nr_cpus)
		why = "the kernel's variables are not in the dump, or read as zeros";
	if (!why)
		return PTD_OK;
	return ptd_fail(err, PTD_MISSING, "cannot tell whether there is a trace: %s%s", why,
			kernel->request->search ? "" : "; -s searches all memory for rings");
}

static enum ptd_status explain_no_trace(struct ptd_kernel *kernel, enum ptd_logger logger,
					struct ptd_error *err)
{
	const struct ptd_capture *capture = kernel->capture;
	bool has_pt;

	if (kernel->rings_lost || logger == PTD_LOGGER_DAMAGED)
		return ptd_fail(err, PTD_CORRUPT, "tracing was on, but no ring can be read%s",
				kernel->request->search ? "" : "; -s searches all memory for them");
	PTD_TRY(check_absence(kernel, err));
	if (ptd_kernel_feature(kernel, PTD_FEATURE_INTEL_PT, &has_pt) && !has_pt)
		return ptd_fail(
			err, PTD_NO_TRACE, "the dump holds no trace: the CPU has no Intel PT; %s",
			capture->machine.is_guest ?
				"KVM gives it to no guest on current kernels, where kvm_intel's pt_mode=1 needs CONFIG_BROKEN; reproduce the crash on bare metal" :
				"on a CPU that has (Broadwell and later), '" PERF_COMMAND
				"' turns it on");
	if (any_stopped_by_vmx(kernel))
		return explain_vmx(err);
	if (!ptd_perf_is_readable(kernel))
		return ptd_fail(
			err, PTD_MISSING,
			"cannot tell whether there is a trace: the PT driver's state is not in the dump, or reads as zeros");
	return ptd_fail(
		err, PTD_NO_TRACE,
		"the dump holds no trace: %s; to have one next time, %s, or keep this running: " PERF_COMMAND,
		capture->rings.count	 ? "the recording had ended before the crash" :
		logger == PTD_LOGGER_OFF ? "the kernel's PT logger was off" :
					   "Intel PT was never started",
		logger == PTD_LOGGER_OFF ?
			"run 'systemctl enable --now ptdump-record', boot a patched kernel with intel_pt_log=on" :
			"install ptdump-dkms");
}

static int by_id(const void *left, const void *right)
{
	const struct ptd_ring *a = left, *b = right;

	return ptd_ring_id_compare(a->id, b->id);
}

static bool all_empty(const struct ptd_kernel *kernel)
{
	size_t empty = 0;

	ptd_vec_for_each(ring, &kernel->capture->rings)
		empty += !ptd_ring_failed(ring) && !ring->length;
	return empty == kernel->rings_seen && !kernel->rings_lost;
}

static enum ptd_status find_rings(struct ptd_kernel *kernel, struct ptd_error *err)
{
	struct ptd_capture *capture = kernel->capture;
	enum ptd_status status = PTD_OK;
	enum ptd_logger logger;
	struct ptd_error why;

	PTD_TRY(ptd_find_logger_rings(kernel, &logger, err));
	if (logger != PTD_LOGGER_READ)
		status = ptd_find_perf_rings(kernel, err);
	if (status != PTD_OK && status != PTD_UNSUPPORTED)
		return status;
	if (status != PTD_OK)
		why = *err;
	if (kernel->request->search &&
	    (!kernel->rings_seen || kernel->rings_lost || logger == PTD_LOGGER_DAMAGED))
		PTD_TRY(ptd_search_for_rings(kernel, err));
	if (!kernel->rings_seen && status != PTD_OK)
		return ptd_fail(err, status, "cannot look for perf's rings: %.900s", why.message);
	if (!kernel->rings_seen)
		return explain_no_trace(kernel, logger, err);
	if (all_empty(kernel) && any_stopped_by_vmx(kernel))
		return explain_vmx(err);
	if (capture->rings.count)
		qsort(capture->rings.items, capture->rings.count, sizeof(*capture->rings.items),
		      by_id);
	return PTD_OK;
}

static enum ptd_status read_perf_and_tasks(struct ptd_kernel *kernel, struct ptd_error *err)
{
	PTD_AUTO(ptd_perf_tasks_fini) struct ptd_perf_tasks tasks = { 0 };

	PTD_TRY(ptd_extract_perf_records(kernel, &tasks, err));
	PTD_TRY(ptd_extract_live_tasks(kernel, err));
	return ptd_perf_tasks_settle(&tasks, kernel->capture, err);
}

static enum ptd_status build(struct ptd_kernel *kernel, struct ptd_error *err)
{
	enum ptd_status status;

	PTD_TRY(ptd_extract_machine(kernel, err));
	status = ptd_dump_verdict(kernel->dump, find_rings(kernel, err), err);
	if (kernel->request->may_lack_trace && (status == PTD_NO_TRACE || ptd_is_damage(status))) {
		ptd_vec_for_each(ring, &kernel->capture->rings)
			ptd_ring_fini(ring);
		kernel->capture->rings.count = 0;
		return ptd_extract_symbols(kernel, err) ?: ptd_extract_log(kernel, err);
	}
	PTD_TRY(status);
	if (kernel->request->outdir && kernel->dump->pause)
		PTD_TRY(ptd_save_snapshot_rings(kernel, err));
	if (kernel->request->outdir)
		PTD_TRY(ptd_outdir_secure(kernel->request->outdir, err));
	ptd_progress(kernel->host, "copying code and symbols", 0, 1);
	PTD_TRY(ptd_extract_symbols(kernel, err));
	PTD_TRY(ptd_extract_code(kernel, err));
	if (kernel->dump->pause && kernel->logger.record)
		PTD_TRY(ptd_read_changes_so_far(kernel, err));
	for (unsigned int cpu = 0; cpu < kernel->capture->machine.nr_cpus; cpu++)
		kernel->capture->machine.running_cpus += ptd_kernel_was_running(kernel, cpu);
	PTD_TRY(ptd_extract_log(kernel, err));
	ptd_extract_return_address(kernel);
	ptd_extract_timebase(kernel);
	PTD_TRY(read_perf_and_tasks(kernel, err));
	PTD_TRY(ptd_extract_unfinished_patches(kernel, err));
	PTD_TRY(ptd_find_replaced_modules(kernel, err));
	return ptd_extract_sites(kernel, err);
}

enum ptd_status ptd_extract(struct ptd_capture *capture, struct ptd_dump *dump,
			    const struct ptd_capture_request *request, const struct ptd_host *host,
			    struct ptd_error *err)
{
	struct ptd_kernel kernel = {
		.capture = capture,
		.dump = dump,
		.request = request,
		.host = host,
	};
	enum ptd_status status;

	capture->freeze.cpu = -1;
	status = ptd_dump_verdict(dump, build(&kernel, err), err);
	ptd_vec_fini(&kernel.claimed);
	ptd_vec_fini(&kernel.perf_rings);
	ptd_vec_fini(&kernel.module_texts);
	ptd_progress(host, NULL, 0, 0);
	return status;
}

enum ptd_status ptd_extract_check(struct ptd_capture *capture, const struct ptd_host *host,
				  struct ptd_error *err)
{
	PTD_TRY(ptd_find_unrecorded_ends(capture, host, err));
	return ptd_check_heads(capture, host, err);
}
