// SPDX-License-Identifier: GPL-2.0
/* The ring finder: perf's structures in each layout, damaged. */
#include "fake_kernel.h"
#include "overlay.h"

#define RING_PAGES 4

static const struct fake_ring_spec layouts[] = {
	{ .topa = FAKE_NEW_TOPA, .max_order = 1 },
	{ .topa = FAKE_NEW_TOPA, .per_table = 2, .stream = true },
	{ .topa = FAKE_NEW_TOPA, .running = true },
	{ .topa = FAKE_NEW_TOPA, .cpu = -1 },
	{ .topa = FAKE_OLD_TOPA, .per_table = 3 },
	{ .topa = FAKE_ONE_ENTRY_TOPA, .max_order = 1, .stream = true, .running = true },
	{ .topa = FAKE_SINGLE_RANGE },
	{ .topa = FAKE_SINGLE_RANGE, .running = true },
};

/* One ring has wrapped, and the other has not. */
static void build(struct fake_kernel *kernel, struct fake_ring_spec spec)
{
	static uint8_t trace[(RING_PAGES + 2) * PTD_PAGE_SIZE];
	static struct fake_ring ring;

	fake_trace(trace, sizeof(trace),
		   &(struct fake_trace_spec){ .seed = 1, .psb_period = 2100, .mtc_period = 20 });
	fake_kernel_init(kernel, 3, 1u << 20);
	memset(kernel->text, 0x74, 2 * PTD_PAGE_SIZE); /* branches are quicker than NOPs */
	spec.pages = RING_PAGES;
	spec.trace = trace;
	for (int cpu = 0; cpu < 2; cpu++) {
		if (spec.cpu < 0)
			spec.task = fake_add_task(kernel, cpu + 1, "traced");
		else
			spec.cpu = cpu;
		spec.written = cpu ? 5000 : sizeof(trace) - 1000;
		fake_add_ring(kernel, &spec, &ring);
		if (spec.task && !cpu)
			fake_leave_in_handle(kernel, 2, &ring, false);
	}
}

void fuzz_one(struct fuzz_input input)
{
	static struct fake_kernel kernels[PTD_ARRAY_SIZE(layouts)];
	static struct overlay overlays[PTD_ARRAY_SIZE(layouts)];
	size_t which = fuzz_take(&input, 1) % PTD_ARRAY_SIZE(layouts);

	if (!kernels[which].fake) {
		build(&kernels[which], layouts[which]);
		overlays[which].is_decoded = true;
		overlay_init(&overlays[which], &kernels[which].fake->dump);
	}
	overlay_run(&overlays[which], input);
}
