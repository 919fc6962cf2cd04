// SPDX-License-Identifier: GPL-2.0
/*
 * Reads one of perf's AUX buffers. The kernel keeps the pages in two forms and the head in four,
 * so each is checked against the others, and any one of them is enough to go on.
 */
#include <inttypes.h>

#include "extract/recorder/perf.h"
#include "extract/ring/topa.h"

#define PERF_HES_STOPPED 1

struct reading {
	struct ptd_kernel *kernel;
	const struct ptd_perf_ring *found;
	struct ptd_buffer *buffer;
	uint64_t rb, buf; /* struct perf_buffer and struct pt_buffer, where they are sound */
	uint64_t handle, hw;
	struct ptd_topa topa;
	struct {
		uint64_t head;
		enum ptd_finding_kind source;
	} votes[4];
	size_t nr_votes;
};

static bool is_power_of_two(uint64_t value)
{
	return value && !(value & (value - 1));
}

enum ptd_rb_state ptd_perf_check_rb(struct ptd_kernel *kernel, uint64_t rb, uint64_t free_aux,
				    const char **why)
{
	uint64_t pages = ptd_kernel_peek(kernel, rb, PTD_F_RB_AUX_PAGES);
	uint64_t priv = ptd_kernel_peek(kernel, rb, PTD_F_RB_AUX_PRIV);
	uint64_t release = ptd_kernel_peek(kernel, rb, PTD_F_RB_FREE_AUX);
	int32_t users = (int32_t)ptd_kernel_peek(kernel, rb, PTD_F_RB_REFCOUNT);
	int32_t aux_users = (int32_t)ptd_kernel_peek(kernel, rb, PTD_F_RB_AUX_REFCOUNT);
	uint64_t count;

	if (!ptd_kernel_get(kernel, rb, PTD_F_RB_AUX_NR_PAGES, &count)) {
		*why = "is not in the dump";
		return PTD_RB_INVALID;
	}
	if (!count && !priv && !release && !aux_users && ptd_is_kernel_address(pages)) {
		*why = "has been freed";
		return PTD_RB_FREED;
	}
	*why = "has been freed or overwritten";
	if (users <= 0 || aux_users <= 0 || !is_power_of_two(count) ||
	    (free_aux && release != free_aux))
		return PTD_RB_INVALID;
	return PTD_RB_LIVE;
}

static enum ptd_status tolerate(enum ptd_status status, struct ptd_error *trouble,
				const struct ptd_error *err)
{
	if (!ptd_is_damage(status))
		return status;
	ptd_error_set(trouble, "%s%s%s", trouble->message, *trouble->message ? "; " : "",
		      err->message);
	return PTD_OK;
}

/* The driver's half vouches for itself by pointing back at perf's, or by its list of tables. */
static enum ptd_status read_tables(struct reading *reading, struct ptd_error *trouble,
				   struct ptd_error *err)
{
	struct ptd_kernel *kernel = reading->kernel;
	uint64_t rb = reading->found->rb, buf = ptd_kernel_peek(kernel, rb, PTD_F_RB_AUX_PRIV);
	uint64_t array = ptd_kernel_peek(kernel, buf, PTD_F_BUF_DATA_PAGES);
	uint64_t pt = reading->found->pt;
	uint64_t base = ptd_kernel_peek(kernel, pt, PTD_F_PT_OUTPUT_BASE);
	enum ptd_status status;

	if (array && array == ptd_kernel_peek(kernel, rb, PTD_F_RB_AUX_PAGES))
		reading->buf = buf;
	if (ptd_kernel_peek(kernel, reading->buf, PTD_F_BUF_SINGLE) == 1)
		return PTD_OK;
	status = ptd_topa_from_list(&reading->topa, kernel,
				    ptd_kernel_member(kernel, buf, PTD_F_BUF_TABLES), err);
	if (status == PTD_OK)
		reading->buf = buf;
	if (!ptd_is_damage(status))
		return status;
	if (reading->buf)
		*trouble = *err;
	else if (reading->rb)
		ptd_error_set(trouble, "the driver's pt_buffer is lost");
	if (!base)
		return PTD_OK;
	status = ptd_topa_from_registers(&reading->topa, kernel, base,
					 ptd_kernel_peek(kernel, pt, PTD_F_PT_OUTPUT_MASK), err);
	return reading->buf && ptd_is_damage(status) ? PTD_OK : tolerate(status, trouble, err);
}

/* Two of the three page counts must agree, unless perf's is the only one left. */
static uint64_t count_pages(struct reading *reading)
{
	struct ptd_kernel *kernel = reading->kernel;
	uint64_t by_perf = ptd_kernel_peek(kernel, reading->found->rb, PTD_F_RB_AUX_NR_PAGES);
	uint64_t by_driver = ptd_kernel_peek(kernel, reading->buf, PTD_F_BUF_NR_PAGES);
	uint64_t by_tables = reading->topa.pages.list.count;

	if (is_power_of_two(by_perf) && by_perf == by_driver)
		return by_perf;
	if (by_tables)
		return by_tables;
	return reading->rb && !reading->buf ? by_perf : 0;
}

static enum ptd_status read_pages(struct reading *reading, struct ptd_error *err)
{
	struct ptd_kernel *kernel = reading->kernel;
	struct ptd_buffer *buffer = reading->buffer;
	struct ptd_error trouble = { 0 };
	uint64_t count;
	bool has_array;

	PTD_TRY(read_tables(reading, &trouble, err));
	count = count_pages(reading);
	if (count > PTD_MAX_RING_PAGES) {
		ptd_error_set(err, "%llu GiB", PTD_MAX_RING_BYTES >> 30);
		ptd_finding_set(&buffer->ring.failure, PTD_FAILED_TOO_LARGE, count >> 8,
				err->message);
		return PTD_OK;
	}
	if (reading->rb || reading->buf)
		PTD_TRY(ptd_pages_read(
			&buffer->pages, kernel,
			ptd_kernel_peek(kernel, reading->found->rb, PTD_F_RB_AUX_PAGES), count,
			false, err));
	has_array = buffer->pages.list.count;
	if (count != reading->topa.pages.list.count)
		ptd_topa_fini(&reading->topa);
	PTD_TRY(ptd_topa_merge(&reading->topa, buffer, err));
	if (!buffer->pages.list.count) {
		ptd_finding_set(&buffer->ring.failure, PTD_FAILED_PERF_LOST, 0, trouble.message);
		return PTD_OK;
	}
	if (has_array)
		buffer->ring.found_by.kind = reading->rb && !trouble.message[0] ?
						     PTD_FOUND_IN_PAGE_ARRAY :
						     PTD_SALVAGED_FROM_PAGE_ARRAY;
	else
		buffer->ring.found_by.kind = reading->buf ? PTD_SALVAGED_FROM_TOPA :
							    PTD_SALVAGED_FROM_REGISTERS;
	if (trouble.message[0])
		ptd_findings_add(&buffer->ring.notes, PTD_FINDING_TEXT, 0, trouble.message);
	if (!reading->rb || !has_array)
		ptd_buffer_note(buffer,
				reading->rb ? PTD_NOTE_PERF_ARRAY_LOST : PTD_NOTE_PERF_BUFFER_LOST,
				0);
	if (!reading->rb || !has_array || trouble.message[0]) {
		ptd_buffer_note(buffer, PTD_NOTE_SALVAGED, 0);
		buffer->ring.damaged = true;
	}
	return PTD_OK;
}

static void vote(struct reading *reading, uint64_t head, enum ptd_finding_kind source)
{
	reading->votes[reading->nr_votes].head =
		head % (reading->buffer->pages.list.count * PTD_PAGE_SIZE);
	reading->votes[reading->nr_votes++].source = source;
}

static bool driver_position(struct reading *reading, uint64_t *position)
{
	struct ptd_kernel *kernel = reading->kernel;
	uint64_t buf = reading->buf, offset;

	if (!ptd_kernel_get(kernel, buf, PTD_F_BUF_OUTPUT_OFF, &offset))
		return false;
	*position = offset;
	if (ptd_kernel_peek(kernel, buf, PTD_F_BUF_SINGLE) == 1)
		return offset <= reading->buffer->pages.list.count * PTD_PAGE_SIZE;
	return ptd_topa_position(&reading->topa, ptd_kernel_peek(kernel, buf, PTD_F_BUF_CUR),
				 ptd_kernel_peek(kernel, buf, PTD_F_BUF_CUR_IDX), offset, position);
}

static void gather_votes(struct reading *reading)
{
	struct ptd_kernel *kernel = reading->kernel;
	const struct ptd_ring *ring = &reading->buffer->ring;
	uint64_t head;

	if (driver_position(reading, &head))
		vote(reading, head, PTD_HEAD_OF_DRIVER);
	if (ptd_kernel_get(kernel, reading->rb, PTD_F_RB_AUX_HEAD, &head))
		vote(reading, head, PTD_HEAD_OF_PERF);
	if (ring->has_output && ptd_topa_register_position(&reading->topa, ring->output_base,
							   ring->output_mask_ptrs, &head))
		vote(reading, head, PTD_HEAD_OF_REGISTERS);
	/* Each mode keeps one of these two up to date. */
	if (ring->recorder == PTD_RECORDER_PERF_SNAPSHOT &&
	    ptd_kernel_get(kernel, reading->handle, PTD_F_HANDLE_HEAD, &head))
		vote(reading, head, PTD_HEAD_OF_HANDLE);
	if (ring->recorder == PTD_RECORDER_PERF_STREAM &&
	    ptd_kernel_get(kernel, reading->buf, PTD_F_BUF_HEAD, &head))
		vote(reading, head, PTD_HEAD_OF_STREAM);
}

static void take_head(struct reading *reading, size_t vote)
{
	reading->buffer->has_head = true;
	reading->buffer->head = reading->votes[vote].head;
	reading->buffer->ring.head_by.kind = reading->votes[vote].source;
}

static void count_votes(struct reading *reading)
{
	for (size_t i = 0; i < reading->nr_votes; i++) {
		size_t same = 0;

		for (size_t j = 0; j < reading->nr_votes; j++)
			same += reading->votes[j].head == reading->votes[i].head;
		if (2 * same <= reading->nr_votes)
			continue;
		if (same < reading->nr_votes)
			ptd_buffer_note(reading->buffer, PTD_NOTE_HEAD_OUTVOTED, reading->nr_votes);
		take_head(reading, i);
		return;
	}
	reading->buffer->ring.why_inferred.kind = reading->nr_votes ? PTD_NO_HEAD_DISAGREEMENT :
								      PTD_NO_HEAD_LOST;
}

static void find_head(struct reading *reading)
{
	struct ptd_kernel *kernel = reading->kernel;
	struct ptd_buffer *buffer = reading->buffer;
	uint64_t pt = reading->found->pt, size = buffer->pages.list.count * PTD_PAGE_SIZE;
	uint64_t written = ptd_kernel_peek(kernel, reading->rb, PTD_F_RB_AUX_HEAD);
	uint64_t state, position;
	bool open;

	if (pt)
		open = ptd_kernel_peek(kernel, reading->handle, PTD_F_HANDLE_EVENT);
	else
		open = !ptd_kernel_get(kernel, reading->hw, PTD_F_HW_STATE, &state) ||
		       !(state & PERF_HES_STOPPED);
	buffer->surely_wrapped = buffer->ring.recorder == PTD_RECORDER_PERF_STREAM &&
				 written >= size;
	if (!open) {
		buffer->ring.has_output = ptd_kernel_get(kernel, pt, PTD_F_PT_OUTPUT_BASE,
							 &buffer->ring.output_base) &&
					  ptd_kernel_get(kernel, pt, PTD_F_PT_OUTPUT_MASK,
							 &buffer->ring.output_mask_ptrs);
		gather_votes(reading);
		count_votes(reading);
	} else if (ptd_kernel_get(kernel, pt, PTD_F_PT_HANDLE_NMI, &state) && !state &&
		   reading->rb && driver_position(reading, &position) &&
		   position % size != written % size) {
		/* The oldest drivers save their position on a stop, but tell perf only later. */
		vote(reading, position, PTD_HEAD_OF_DRIVER);
		take_head(reading, 0);
	} else {
		buffer->ring.why_inferred.kind = PTD_NO_HEAD_NEVER_STOPPED;
	}
}

static void read_settings(struct reading *reading)
{
	struct ptd_kernel *kernel = reading->kernel;
	struct ptd_ring *ring = &reading->buffer->ring;
	uint64_t filters = ptd_kernel_member(kernel, reading->found->pt, PTD_F_PT_FILTERS) ?:
				   ptd_kernel_peek(kernel, reading->hw, PTD_F_HW_ADDR_FILTERS);
	uint64_t overwrite;

	if (ptd_kernel_get(kernel, reading->rb, PTD_F_RB_AUX_OVERWRITE, &overwrite))
		ring->recorder = overwrite ? PTD_RECORDER_PERF_SNAPSHOT : PTD_RECORDER_PERF_STREAM;
	ring->ctl = ptd_kernel_peek(kernel, reading->hw, PTD_F_HW_CTL);
	ring->has_ctl = ring->ctl;
	for (unsigned int i = 0; filters && i < PTD_ADDR_RANGES; i++) {
		uint64_t filter = filters +
				  i * ptd_kernel_layout(kernel, PTD_F_FILTER_SIZEOF).offset;

		if (!PTD_CTL_ADDR_CFG(ring->ctl, i))
			continue;
		ring->ranges[i].first = ptd_kernel_peek(kernel, filter, PTD_F_FILTER_A);
		ring->ranges[i].last = ptd_kernel_peek(kernel, filter, PTD_F_FILTER_B);
	}
}

/* The stop at a crash goes round perf, and so leaves the event active. */
static void explain_end(struct reading *reading)
{
	struct ptd_kernel *kernel = reading->kernel;
	struct ptd_buffer *buffer = reading->buffer;
	uint64_t event = reading->found->event;
	bool per_task = ptd_kernel_peek(kernel, reading->hw, PTD_F_HW_TARGET);
	enum ptd_finding_kind why = PTD_FINDING_NONE;

	buffer->ring.follows_tasks = per_task;
	if (per_task && buffer->ring.cpu >= 0)
		ptd_buffer_note(buffer, PTD_NOTE_FOLLOWS_TASKS, 0);
	if (ptd_kernel_peek(kernel, reading->found->pt, PTD_F_PT_VMX_ON))
		why = PTD_ENDED_BY_VMXON;
	else if (!event)
		ptd_buffer_note(buffer, PTD_NOTE_PERF_EVENT_LOST, 0);
	else if (ptd_kernel_peek(kernel, event, PTD_F_EVENT_STATE) != PTD_EVENT_ACTIVE)
		why = per_task		   ? PTD_ENDED_SCHEDULED_OUT :
		      buffer->ring.offline ? PTD_ENDED_OFFLINE :
					     PTD_ENDED_DISABLED;
	else if (buffer->ring.recorder == PTD_RECORDER_PERF_STREAM &&
		 ptd_kernel_peek(kernel, event, PTD_F_EVENT_PENDING_DISABLE))
		why = PTD_ENDED_FULL;
	if (why)
		ptd_buffer_note(buffer, why, 0);
	buffer->ring.ended_early = why;
	buffer->ring.damaged |= !event;
}

enum ptd_status ptd_perf_read_buffer(struct ptd_kernel *kernel, const struct ptd_perf_ring *found,
				     struct ptd_buffer *buffer, struct ptd_error *err)
{
	struct reading reading = {
		.kernel = kernel,
		.found = found,
		.buffer = buffer,
		.rb = found->state == PTD_RB_LIVE ? found->rb : 0,
		.handle = ptd_kernel_member(kernel, found->pt, PTD_F_PT_HANDLE),
		.hw = ptd_kernel_member(kernel, found->event, PTD_F_EVENT_HW),
	};
	enum ptd_status status = read_pages(&reading, err);

	if (ptd_ring_failed(&buffer->ring)) {
		buffer->ring.damaged = true;
	} else if (status == PTD_OK) {
		read_settings(&reading);
		find_head(&reading);
		explain_end(&reading);
	}
	ptd_topa_fini(&reading.topa);
	if (status == PTD_OK &&
	    !ptd_vec_push(&kernel->perf_rings, (struct ptd_perf_owner){ reading.rb, found->event }))
		return ptd_fail_memory(err);
	return status;
}
