// SPDX-License-Identifier: GPL-2.0
/*
 * -m: merges the rings' entries and the kernel log by time. A ring is decoded a part at a time, as
 * its entries fall due. A part's text is a thousand times its size, and waits in a temporary file.
 */
#include "report/list/merge.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/temp.h"
#include "decode/flow/locate.h"
#include "report/json/values.h"

#define ENTRY_HEADER (1 + sizeof(struct ptd_when))
#define LOG_LEFT_OUT "the kernel log is left out: its clock is not the trace's"
#define CANCEL_CHECK_ENTRIES 4096
/* Bytes of trace. A ring's parts double from one period, so that the first line comes soon. */
#define MAX_PART (64u << 10)
#define MAX_ALL_PARTS (1u << 20)

struct stream {
	struct ptd_lister lister;
	const struct ptd_ring *ring;
	uint64_t part_bytes;
	char *text; /* the present part, mapped from @offset in the spool */
	size_t offset, size, at;
	struct ptd_when when; /* of the entry at `at` */
	uint64_t coverage; /* when the ring begins */
};

struct merge {
	const struct ptd_question *question;
	struct ptd_out *out, spool;
	PTD_VEC(struct stream) streams;
	PTD_VEC(struct stream *) heap; /* earliest next entry first */
	PTD_VEC(struct stream *) by_coverage;
	size_t next_coverage, next_log;
	/* The last entry's stream, and the latest that entries so far may have run, on any two. */
	const struct stream *previous;
	struct {
		const struct stream *stream;
		uint64_t by;
	} latest[2];
};

static void drop_part(const struct merge *merge, struct stream *stream)
{
	if (stream->text) {
		munmap(stream->text, stream->size);
		fallocate(merge->spool.fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
			  (off_t)stream->offset, (off_t)stream->size);
	}
	stream->text = NULL;
	stream->size = stream->at = 0;
}

static void merge_fini(struct merge *merge)
{
	ptd_vec_for_each(stream, &merge->streams) {
		drop_part(merge, stream);
		ptd_lister_fini(&stream->lister);
	}
	ptd_close_fd(&merge->spool.fd);
	ptd_out_fini(&merge->spool);
	ptd_vec_fini(&merge->streams);
	ptd_vec_fini(&merge->heap);
	ptd_vec_fini(&merge->by_coverage);
}

static enum ptd_status read_part(struct merge *merge, struct stream *stream, struct ptd_error *err)
{
	uint64_t limit = PTD_MIN(MAX_PART, MAX_ALL_PARTS / merge->streams.count);
	int fd = merge->spool.fd;
	off_t start = (lseek(fd, 0, SEEK_CUR) + getpagesize() - 1) & -(off_t)getpagesize();
	void *map;

	drop_part(merge, stream);
	stream->offset = lseek(fd, start, SEEK_SET);
	PTD_TRY(ptd_lister_write(&stream->lister, stream->part_bytes, &merge->spool, err));
	PTD_TRY(ptd_out_flush(&merge->spool, err));
	stream->part_bytes = PTD_MIN(2 * stream->part_bytes + PTD_PAGE_SIZE, limit);
	stream->size = lseek(fd, 0, SEEK_CUR) - start;
	map = stream->size ? mmap(NULL, stream->size, PROT_READ, MAP_SHARED, fd, start) : NULL;
	if (map == MAP_FAILED)
		return ptd_fail_errno(err, "cannot map a temporary file");
	stream->text = map;
	return PTD_OK;
}

/* Moves on to the next entry. With none left, `text` becomes NULL. */
static enum ptd_status load_entry(struct merge *merge, struct stream *stream, struct ptd_error *err)
{
	while (stream->at == stream->size && !stream->lister.is_done)
		PTD_TRY(read_part(merge, stream, err));
	if (!stream->text || stream->at == stream->size) {
		drop_part(merge, stream);
		return PTD_OK;
	}
	memcpy(&stream->when, stream->text + stream->at + 1, sizeof(stream->when));
	stream->at += ENTRY_HEADER;
	return PTD_OK;
}

static enum ptd_status add_streams(struct merge *merge, struct ptd_listing *listing,
				   struct ptd_error *err)
{
	const struct ptd_question *question = merge->question;

	ptd_vec_for_each(scope, &question->scopes) {
		struct stream stream = {
			.lister = { .listing = listing, .question = question, .scope = scope },
			.ring = scope->ring,
			.coverage = ptd_ring_times(question->capture, scope->ring).since,
		};

		if (!ptd_has_time(question->capture, stream.coverage))
			ptd_warn(question->engine->host,
				 "dump.%s has no times, so -m leaves it out", scope->ring->name);
		else if (!ptd_vec_push(&merge->streams, stream))
			return ptd_fail_memory(err);
	}
	if (!merge->streams.count)
		return ptd_fail(err, PTD_UNSUPPORTED,
				"-m needs timestamps, and this trace has none");
	return PTD_OK;
}

static bool is_earlier(const struct stream *a, const struct stream *b)
{
	return a->when.since < b->when.since || (a->when.since == b->when.since && a < b);
}

static void sift_down(struct merge *merge, size_t parent)
{
	struct stream **heap = merge->heap.items;

	for (size_t child; (child = 2 * parent + 1) < merge->heap.count; parent = child) {
		struct stream *moved = heap[parent];

		child += child + 1 < merge->heap.count && is_earlier(heap[child + 1], heap[child]);
		if (!is_earlier(heap[child], moved))
			break;
		heap[parent] = heap[child];
		heap[child] = moved;
	}
}

static int compare_coverage(const void *a, const void *b)
{
	const struct stream *x = *(struct stream *const *)a, *y = *(struct stream *const *)b;

	if (x->coverage != y->coverage)
		return x->coverage < y->coverage ? -1 : 1;
	return x < y ? -1 : 1;
}

static enum ptd_status start_streams(struct merge *merge, struct ptd_error *err)
{
	ptd_vec_for_each(stream, &merge->streams) {
		PTD_TRY(ptd_lister_start(&stream->lister, err));
		PTD_TRY(load_entry(merge, stream, err));
		if (!ptd_vec_push(&merge->by_coverage, stream) ||
		    (stream->text && !ptd_vec_push(&merge->heap, stream)))
			return ptd_fail_memory(err);
	}
	if (merge->by_coverage.count)
		qsort(merge->by_coverage.items, merge->by_coverage.count, sizeof(void *),
		      compare_coverage);
	for (size_t i = merge->heap.count; i--;)
		sift_down(merge, i);
	return PTD_OK;
}

static void write_start(const struct merge *merge, const struct stream *stream)
{
	const struct ptd_capture *capture = merge->question->capture;
	char time[PTD_TIME_SIZE];

	if (merge->question->query->json) {
		ptd_json_write_entry(merge->out, "trace-start",
				     json_pack("{so ss so}", "cpu", ptd_json_cpu(stream->ring),
					       "ring", stream->ring->name, "time",
					       ptd_json_time(capture, stream->coverage)));
		return;
	}
	ptd_out_puts(merge->out, "-- ");
	ptd_out_ring(merge->out, stream->ring);
	ptd_out_printf(merge->out, "'s trace starts at %s\n",
		       ptd_time_text(time, capture, stream->coverage));
}

static void mark_coverage(struct merge *merge, uint64_t until)
{
	for (; merge->next_coverage < merge->by_coverage.count &&
	       merge->by_coverage.items[merge->next_coverage]->coverage <= until;
	     merge->next_coverage++)
		write_start(merge, merge->by_coverage.items[merge->next_coverage]);
}

/* Goes through the log lines before @until. They belong here only if they share our clock. */
static void pass_log(struct merge *merge, uint64_t until, bool show)
{
	const struct ptd_capture *capture = merge->question->capture;

	for (; capture->timebase.is_dmesg && merge->next_log < capture->log.count;
	     merge->next_log++) {
		const struct ptd_log_line *line = &capture->log.items[merge->next_log];

		if (ptd_ns_to_tsc(capture, (int64_t)line->ns) >= until)
			break;
		if (!show || !*line->text)
			continue;
		if (merge->question->query->json)
			ptd_json_write_entry(merge->out, "log", ptd_json_log_line(line));
		else
			ptd_out_printf(merge->out, "[%5llu.%06llu] %s\n", line->ns / 1000000000ull,
				       line->ns / 1000 % 1000000ull, line->text);
	}
}

static void write_doubt(const struct merge *merge, const struct stream *stream,
			const struct ptd_ring *other)
{
	const struct ptd_capture *capture = merge->question->capture;
	char since[PTD_TIME_SIZE];

	if (merge->question->query->json) {
		ptd_json_write_entry(merge->out, "order-unknown",
				     json_pack("{so ss so ss}", "cpu", ptd_json_cpu(stream->ring),
					       "ring", stream->ring->name, "time",
					       ptd_json_time(capture, stream->when.since),
					       "other_ring", other->name));
		return;
	}
	ptd_out_puts(merge->out, "-- order unknown: the clock cannot tell whether ");
	ptd_out_ring(merge->out, stream->ring);
	ptd_out_printf(merge->out, "'s lines from %s ran before or after ",
		       ptd_time_text(since, capture, stream->when.since));
	ptd_out_ring(merge->out, other);
	ptd_out_puts(merge->out, "'s last above\n");
}

/* Says so if the entry may really have run before one of another ring that is listed above it. */
static void mark_doubt(struct merge *merge, const struct stream *stream, bool show)
{
	__auto_type other = &merge->latest[merge->latest[0].stream == stream];

	if (show && stream != merge->previous && other->stream && other->by > stream->when.since)
		write_doubt(merge, stream, other->stream->ring);
	merge->previous = stream;
	if (stream == merge->latest[0].stream) {
		merge->latest[0].by = PTD_MAX(merge->latest[0].by, stream->when.by);
	} else if (stream->when.by >= merge->latest[0].by) {
		merge->latest[1] = merge->latest[0];
		merge->latest[0].stream = stream;
		merge->latest[0].by = stream->when.by;
	} else if (stream->when.by >= merge->latest[1].by) {
		merge->latest[1].stream = stream;
		merge->latest[1].by = stream->when.by;
	}
}

static enum ptd_status take_entry(struct merge *merge, bool show, bool is_first,
				  struct ptd_error *err)
{
	struct stream *stream = merge->heap.items[0];
	const char *text = stream->text + stream->at;
	size_t len = strnlen(text, stream->size - stream->at);

	pass_log(merge, stream->when.since, show && !is_first);
	if (show)
		mark_coverage(merge, stream->when.since);
	mark_doubt(merge, stream, show && !is_first);
	if (show)
		ptd_out_write(merge->out, text, len);
	stream->at += len;
	PTD_TRY(load_entry(merge, stream, err));
	if (!stream->text)
		merge->heap.items[0] = merge->heap.items[--merge->heap.count];
	sift_down(merge, 0);
	return PTD_OK;
}

/* The log goes on to the view's end, though no entry may be that late. */
static uint64_t log_end(const struct ptd_question *question)
{
	uint64_t end = 0;

	ptd_vec_for_each(scope, &question->scopes)
		if (scope->end.tsc != PTD_TSC_NEVER || scope->end.pos.psb == UINT64_MAX)
			end = PTD_MAX(end, scope->end.tsc);
	return question->query->to_trace_end || end != PTD_TSC_NEVER ? end : 0;
}

enum ptd_status ptd_merge_show(struct ptd_listing *listing, const struct ptd_question *question,
			       struct ptd_out *out, struct ptd_error *err)
{
	PTD_AUTO(merge_fini)
	struct merge merge = { .question = question, .out = out, .spool.fd = -1 };
	uint64_t wanted = listing->count;
	uint64_t count = 0, skip = 0;
	int fd;

	PTD_TRY(add_streams(&merge, listing, err));
	PTD_TRY(ptd_temp_file(&fd, err));
	ptd_out_init(&merge.spool, fd, PTD_TEMP_NAME, question->engine->host);
	PTD_TRY(start_streams(&merge, err));
	if (!question->capture->timebase.is_dmesg && question->query->json)
		ptd_warn(question->engine->host, LOG_LEFT_OUT);
	else if (!question->capture->timebase.is_dmesg)
		ptd_out_puts(out, "-- " LOG_LEFT_OUT "\n");
	ptd_vec_for_each(stream, &merge.streams)
		skip += stream->lister.total;
	skip -= PTD_MIN(skip, wanted);
	for (; merge.heap.count && !out->error; count++) {
		if (count % CANCEL_CHECK_ENTRIES == 0)
			PTD_TRY(ptd_check_cancel(question->engine->host, err));
		PTD_TRY(take_entry(&merge, count >= skip, count == skip, err));
	}
	mark_coverage(&merge, PTD_TSC_NEVER);
	pass_log(&merge, log_end(question), count);
	return PTD_OK;
}
