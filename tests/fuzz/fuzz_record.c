// SPDX-License-Identifier: GPL-2.0
/* The logger's record and its side rings, damaged. */
#include "fake_kernel.h"
#include "overlay.h"

#define ADD(sideband, type) ((type *)fake_add_sideband_entry(kernel, sideband, sizeof(type), tsc))

static void add_sideband_entries(struct fake_kernel *kernel, uint64_t tsc, int32_t pid)
{
	uint64_t text = FAKE_IMAGE + fake_phys(kernel->fake, kernel->text);
	struct ptd_record_patch *patch = ADD(&kernel->record->patches, struct ptd_record_patch);
	struct ptd_record_code *code = ADD(&kernel->record->code, struct ptd_record_code);

	ADD(&kernel->record_cpus[0].switches, struct ptd_record_switch)->next_pid = pid;
	ADD(&kernel->record_cpus[0].syncs, struct ptd_record_sync)->patches = pid;
	*patch = (struct ptd_record_patch){ patch->stamp, text + 16, 2, .old_bytes = { 0xeb },
					    .new_bytes = { 0x90, 0x90 } };
	*code = (struct ptd_record_code){ code->stamp, text + PTD_PAGE_SIZE, 64, .gone = pid % 2,
					  .name = "mod" };
	kernel->record->switch_fn = text;
}

/* CPU 0 has long been stalled, and has a copy of each kind from the start of @trace. */
static void add_copies(struct fake_kernel *kernel, const uint8_t *trace)
{
	struct ptd_record_kept *kept = fake_alloc(kernel->fake, PTD_KEPT_KINDS * sizeof(*kept));
	uint8_t *copy = memcpy(fake_alloc(kernel->fake, 2 * PTD_PAGE_SIZE), trace,
			       2 * PTD_PAGE_SIZE);
	struct ptd_record_cpu *entry = &kernel->record_cpus[0];
	uint64_t tsc = entry->stall_tsc = kernel->record->warn_tsc = 1000;

	entry->kept = fake_virt(kernel->fake, kept);
	entry->nr_kept = PTD_KEPT_KINDS;
	entry->kept_size = sizeof(*kept);
	for (int kind = 0; kind < PTD_KEPT_KINDS; kind++) {
		kept[kind] = (struct ptd_record_kept){ tsc, tsc, fake_virt(kernel->fake, copy),
						       .size = 2 * PTD_PAGE_SIZE };
		ADD(&kept[kind].switches, struct ptd_record_switch);
	}
}

/* CPU 1 never answered the freeze. */
static void build(struct fake_kernel *kernel)
{
	static uint8_t trace[3 * PTD_PAGE_SIZE];
	static struct fake_ring ring;
	struct fake_ring_spec spec = { .pages = 2, .trace = trace, .written = sizeof(trace) - 500 };

	fake_trace(trace, sizeof(trace),
		   &(struct fake_trace_spec){ .seed = 2, .psb_period = 2100, .mtc_period = 20 });
	fake_kernel_init(kernel, 3, 1u << 20);
	memset(kernel->text, 0x74, 2 * PTD_PAGE_SIZE); /* branches are quicker than NOPs */
	fake_add_logger(kernel);
	for (; spec.cpu < 2; spec.cpu++, spec.running = true)
		fake_add_logger_ring(kernel, &spec, &ring);
	for (int32_t i = 0; i < 10; i++)
		add_sideband_entries(kernel, 1000 + i, i);
	add_copies(kernel, trace);
}

void fuzz_one(struct fuzz_input input)
{
	static struct fake_kernel kernel;
	static struct overlay overlay = { .is_decoded = true };

	if (!kernel.fake) {
		build(&kernel);
		overlay_init(&overlay, &kernel.fake->dump);
	}
	overlay_run(&overlay, input);
}
