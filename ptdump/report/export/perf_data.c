// SPDX-License-Identifier: GPL-2.0
/* Writes the rings as a perf.data file. See perf.data-file-format.txt in perf's documentation. */
#include <stdio.h>
#include <unistd.h>

#include "decode/flow/locate.h"
#include "decode/packet/flow_packet.h"
#include "report/export/exports.h"
#include "report/export/perf_record.h"

#define RECORD_AUXTRACE 71
/* The kernel's PID_MAX_LIMIT, so no real task has this number or a higher one. */
#define FIRST_FALSE_PID (4 << 20)
#define KERNEL_START (1ull << 63)
#define COMM_SIZE 16

enum feature {
	FEATURE_OSRELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_CPUID = 9,
	FEATURE_AUXTRACE = 18,
};

static const enum feature features[] = { FEATURE_OSRELEASE, FEATURE_VERSION, FEATURE_ARCH,
					 FEATURE_NRCPUS,    FEATURE_CPUID,   FEATURE_AUXTRACE };

struct section {
	uint64_t offset, size;
};

/* All that comes before the records. */
struct file_head {
	char magic[8];
	uint64_t header_size, attr_size;
	struct section attrs, data, unused;
	uint64_t features[4];

	uint8_t attr[PERF_ATTR_SIZE_VER5];
	struct section ids;
	uint64_t id;
};

struct auxtrace {
	uint64_t size, offset, reference;
	uint32_t queue;
	int32_t tid, cpu;
	uint32_t reserved;
};

struct writer {
	const struct ptd_question *question;
	struct ptd_out *out;
	struct ptd_perf_setup setup;
	PTD_VEC(struct section) index; /* of the AUXTRACE records */
};

static void writer_fini(struct writer *writer)
{
	ptd_vec_fini(&writer->index);
}

static enum ptd_status tell(struct ptd_out *out, uint64_t *offset, struct ptd_error *err)
{
	off_t at;

	PTD_TRY(ptd_out_flush(out, err));
	at = lseek(out->fd, 0, SEEK_CUR);
	*offset = at;
	return at < 0 ? ptd_fail_errno(err, "cannot write %s", out->name) : PTD_OK;
}

/* perf replaces this map with those of kcore. */
static void put_kernel_map(struct ptd_out *out)
{
	struct {
		int32_t pid, tid;
		uint64_t start, size, offset;
		char name[24];
	} map = { -1, 0, KERNEL_START, KERNEL_START - 1, 0, "[kernel.kallsyms]_text" };

	ptd_perf_put_record(out, PERF_RECORD_MMAP, &map, sizeof(map),
			    &(struct ptd_perf_origin){ 0 });
}

/*
 * perf keeps a call stack for each thread, so each ring needs one of its own. It is named for the
 * ring, since perf could place a task switch only roughly, and would blame the wrong task.
 */
static struct ptd_perf_origin put_thread(struct ptd_out *out, const struct ptd_ring *ring,
					 uint32_t queue)
{
	int32_t pid = FIRST_FALSE_PID + (int32_t)queue;
	struct ptd_perf_origin origin = { .pid = pid, .tid = pid, .cpu = ring->cpu };
	struct {
		int32_t pid, tid;
		char comm[COMM_SIZE];
	} thread = { pid, pid, "" };

	snprintf(thread.comm, sizeof(thread.comm), "dump.%.10s", ring->name);
	ptd_perf_put_record(out, PERF_RECORD_COMM, &thread, sizeof(thread), &origin);
	return origin;
}

/* The end of the last whole packet of @period. perf would complete a cut one with padding. */
static enum ptd_status find_end(const struct ptd_capture *capture, const struct ptd_ring *ring,
				const struct ptd_period *period, uint64_t *end, uint64_t *tsc,
				struct ptd_error *err)
{
	PTD_AUTO(ptd_flow_reader_fini) struct ptd_flow_reader reader = { 0 };
	struct ptd_psb psb;

	if (!ptd_flow_reader_start(&reader, capture, ring, period, &psb))
		return ptd_fail_memory(err);
	while (reader.packet.kind < PTD_FLOW_END)
		ptd_flow_reader_next(&reader);
	/* A packet that we cannot read is for perf to judge. */
	*end = reader.packet.kind == PTD_FLOW_END ? reader.cursor.offset : period->readable;
	/* A period inside a guest has only the guest's TSC, which the reader passes over. */
	*tsc = reader.clock.now ?: ptd_ring_times(capture, ring).by;
	return PTD_OK;
}

static enum ptd_status put_piece(struct writer *writer, const struct ptd_ring *ring,
				 struct auxtrace *piece, uint64_t len, struct ptd_error *err)
{
	struct section entry = { .size = sizeof(struct perf_event_header) + sizeof(*piece) };

	PTD_TRY(tell(writer->out, &entry.offset, err));
	if (!ptd_vec_push(&writer->index, entry))
		return ptd_fail_memory(err);
	piece->size = (len + 7) & ~7ull;
	ptd_perf_put_record(writer->out, RECORD_AUXTRACE, piece, sizeof(*piece), NULL);
	ptd_perf_put_padded(writer->out, ring->data + piece->offset, len);
	return PTD_OK;
}

/* perf reports this as "Lost trace data". */
static void put_loss(struct writer *writer, const struct ptd_hole *hole,
		     struct ptd_perf_origin origin, uint64_t tsc)
{
	uint64_t body[] = { hole->offset, hole->size, PERF_AUX_FLAG_TRUNCATED };

	origin.time = ptd_perf_time(&writer->setup, tsc);
	ptd_perf_put_record(writer->out, PERF_RECORD_AUX, body, sizeof(body), &origin);
}

/* Gives perf each stretch between holes as a snapshot of its own, from its first PSB. */
static enum ptd_status put_ring(struct writer *writer, const struct ptd_ring *ring, uint32_t queue,
				struct ptd_error *err)
{
	const struct ptd_capture *capture = writer->question->capture;
	struct ptd_perf_origin origin = put_thread(writer->out, ring, queue);
	struct auxtrace piece = { .queue = queue, .tid = origin.tid, .cpu = ring->cpu };
	uint64_t tsc = PTD_TSC_UNKNOWN;

	piece.offset = ptd_next_psb(ring, 0);
	for (size_t i = 0; i <= ring->holes.count; i++) {
		const struct ptd_hole *hole = i < ring->holes.count ? &ring->holes.items[i] : NULL;
		uint64_t end = hole ? hole->offset : ring->length;

		if (piece.offset < end) {
			struct ptd_period last = ptd_period_at(ring,
							       ptd_period_start(ring, end - 1));

			PTD_TRY(find_end(capture, ring, &last, &end, &tsc, err));
			/* perf takes the TSC's top byte from here, and suspects any later time. */
			piece.reference = tsc ?: capture->timebase.tsc ?: 1;
			PTD_TRY(put_piece(writer, ring, &piece, end - piece.offset, err));
		}
		if (!hole)
			break;
		if (piece.offset < hole->offset + hole->size)
			piece.offset = ptd_next_psb(ring, hole->offset + hole->size);
		/* Doubt at either end only makes the trace shorter. */
		if (hole->cause != PTD_HOLE_DOUBT || (piece.size && piece.offset < ring->length))
			put_loss(writer, hole, origin, tsc);
	}
	return PTD_OK;
}

static void put_string(struct ptd_out *out, const char *text)
{
	size_t len = strlen(text) + 1;
	uint32_t size = (len + 7) & ~7u;

	ptd_out_write(out, &size, sizeof(size));
	ptd_perf_put_padded(out, text, len);
}

static void put_feature(struct ptd_out *out, const struct writer *writer, enum feature feature)
{
	const struct ptd_machine *machine = &writer->question->capture->machine;
	uint32_t cpus[2] = { machine->nr_cpus ?: 1, machine->nr_cpus ?: 1 };
	uint64_t count = writer->index.count;
	char cpuid[64];

	switch (feature) {
	case FEATURE_OSRELEASE:
		put_string(out, machine->release);
		break;
	case FEATURE_VERSION:
		put_string(out, "ptdump " PTD_VERSION);
		break;
	case FEATURE_ARCH:
		put_string(out, "x86_64");
		break;
	case FEATURE_NRCPUS:
		ptd_out_write(out, cpus, sizeof(cpus));
		break;
	case FEATURE_CPUID:
		snprintf(cpuid, sizeof(cpuid), "GenuineIntel,%u,%u,%u", machine->family,
			 machine->model, machine->stepping);
		put_string(out, cpuid);
		break;
	case FEATURE_AUXTRACE:
		ptd_out_write(out, &count, sizeof(count));
		ptd_out_write(out, writer->index.items, count * sizeof(*writer->index.items));
		break;
	}
}

/* A table of sections follows the records, which end at @offset; then come their contents. */
static enum ptd_status put_features(struct writer *writer, uint64_t offset, struct ptd_error *err)
{
	PTD_AUTO(ptd_out_fini) struct ptd_out contents = { 0 };

	offset += PTD_ARRAY_SIZE(features) * sizeof(struct section);
	for (size_t i = 0; i < PTD_ARRAY_SIZE(features); i++) {
		size_t start = contents.text.count;

		put_feature(&contents, writer, features[i]);
		ptd_out_write(writer->out,
			      &(struct section){ offset + start, contents.text.count - start },
			      sizeof(struct section));
	}
	PTD_TRY(ptd_out_flush(&contents, err));
	ptd_out_write(writer->out, contents.text.items, contents.text.count);
	return ptd_out_flush(writer->out, err);
}

static void fill_head(struct file_head *head, const struct ptd_perf_setup *setup, uint64_t end)
{
	struct perf_event_attr attr = {
		.type = PTD_PERF_PMU_TYPE,
		.size = sizeof(head->attr),
		.config = setup->ctl & ~PTD_CTL_USER,
		.sample_period = 1,
		.sample_type = PTD_PERF_SAMPLE_TYPE,
		.exclude_user = !(setup->ctl & PTD_CTL_USER),
		.exclude_hv = true,
		.sample_id_all = true,
	};

	*head = (struct file_head){
		.magic = { 'P', 'E', 'R', 'F', 'I', 'L', 'E', '2' },
		.header_size = offsetof(struct file_head, attr),
		.attr_size = sizeof(head->attr) + sizeof(head->ids),
		.attrs = { offsetof(struct file_head, attr),
			   sizeof(head->attr) + sizeof(head->ids) },
		.data = { sizeof(*head), end - sizeof(*head) },
		.ids = { offsetof(struct file_head, id), sizeof(head->id) },
		.id = PTD_PERF_EVENT_ID,
	};
	memcpy(head->attr, &attr, sizeof(head->attr));
	for (size_t i = 0; i < PTD_ARRAY_SIZE(features); i++)
		head->features[0] |= 1ull << features[i];
}

enum ptd_status ptd_perf_data(const struct ptd_question *question, struct ptd_out *out,
			      struct ptd_error *err)
{
	PTD_AUTO(writer_fini)
	struct writer writer = { .question = question,
				 .out = out,
				 .setup = ptd_perf_setup(question) };
	struct file_head head = { 0 };
	uint32_t queue = 0;
	uint64_t end;

	ptd_out_write(out, &head, sizeof(head));
	ptd_perf_put_setup(out, question->capture, &writer.setup);
	put_kernel_map(out);
	PTD_TRY(ptd_perf_put_changes(out, question, &writer.setup, err));
	ptd_vec_for_each(scope, &question->scopes) {
		if (scope->ring->length)
			PTD_TRY(put_ring(&writer, scope->ring, queue++, err));
	}
	PTD_TRY(tell(out, &end, err));
	PTD_TRY(put_features(&writer, end, err));
	fill_head(&head, &writer.setup, end);
	if (!ptd_write_at(out->fd, &head, sizeof(head), 0))
		return ptd_fail_errno(err, "cannot write %s", out->name);
	return PTD_OK;
}
