// SPDX-License-Identifier: GPL-2.0
/* Reads the kernel log: printk's lockless ring, or the plain one of kernels before 5.10. */
#include <stdio.h>
#include <string.h>

#include "capture/crash_log.h"
#include "extract/kernel/steps.h"

/* A descriptor's state_var: see kernel/printk/printk_ringbuffer.h. */
#define DESC_ID_MASK (UINT64_MAX >> 2)
#define DESC_STATE(var) ((var) >> 62)
#define DESC_COMMITTED 1
#define DESC_FINALIZED 2
#define MAX_RING_BITS 31
#define MAX_RECORD_BYTES 2048
#define MAX_LINES (PTD_MAX_LOG_BYTES / PTD_LOG_LINE_COST)

struct log_reader {
	struct ptd_kernel *kernel;
	size_t first; /* the lines before this one have been dropped, to bound memory */
	size_t bytes;
	bool incomplete;
	bool lost_oldest, cut_record; /* at our own limits */
};

struct ring {
	uint64_t descs, infos, count;
	uint64_t data, size_bits;
};

static size_t cost(const struct ptd_log_line *line)
{
	return PTD_LOG_LINE_COST + strlen(line->text);
}

static void close_up(struct log_reader *reader)
{
	__auto_type log = &reader->kernel->capture->log;

	if (!reader->first)
		return;
	log->count -= reader->first;
	memmove(log->items, log->items + reader->first, log->count * sizeof(*log->items));
	reader->first = 0;
}

static char *copy_escaped(const char *text, size_t len)
{
	char escaped[PTD_ESCAPED_SIZE(MAX_RECORD_BYTES)];

	ptd_escape(escaped, sizeof(escaped), text, len);
	return strdup(escaped);
}

/* Gives @line the @len bytes at @text, which it changes. */
static enum ptd_status add_line(struct log_reader *reader, struct ptd_log_line line, char *text,
				size_t len, struct ptd_error *err)
{
	__auto_type log = &reader->kernel->capture->log;
	char *tab = memchr(text, '\t', len);

	line.with_tabs = tab ? copy_escaped(text, len) : NULL;
	for (; tab; tab = memchr(tab, '\t', text + len - tab))
		*tab = ' ';
	line.text = copy_escaped(text, len);
	if (!line.text || !ptd_vec_push(log, line)) {
		free(line.text);
		free(line.with_tabs);
		return ptd_fail_memory(err);
	}
	for (reader->bytes += cost(&line); reader->bytes > PTD_MAX_LOG_BYTES; reader->first++) {
		reader->bytes -= cost(&log->items[reader->first]);
		free(log->items[reader->first].text);
		free(log->items[reader->first].with_tabs);
		reader->lost_oldest = true;
	}
	if (reader->first > log->count / 2)
		close_up(reader);
	return PTD_OK;
}

static enum ptd_status add_record(struct log_reader *reader, uint64_t ns, uint64_t addr, size_t len,
				  struct ptd_error *err)
{
	char text[MAX_RECORD_BYTES];

	reader->cut_record |= len > sizeof(text);
	len = PTD_MIN(len, sizeof(text));
	if (len && (!ptd_kernel_read(reader->kernel, addr, text, len) || !text[0])) {
		reader->incomplete = true;
		return PTD_OK;
	}
	for (size_t at = 0, end; !at || at < len; at = end + 1) {
		for (end = at; end < len && text[end] != '\n'; end++)
			;
		PTD_TRY(add_line(reader, (struct ptd_log_line){ .ns = ns, .goes_on = at || !len },
				 text + at, end - at, err));
	}
	return PTD_OK;
}

static uint64_t element(struct ptd_kernel *kernel, uint64_t array, uint64_t index,
			enum ptd_field size)
{
	return array + index * ptd_kernel_layout(kernel, size).offset;
}

static enum ptd_status read_descriptor(struct log_reader *reader, const struct ring *ring,
				       uint64_t id, struct ptd_error *err)
{
	struct ptd_kernel *kernel = reader->kernel;
	uint64_t desc = element(kernel, ring->descs, id % ring->count, PTD_F_DESC_SIZEOF);
	uint64_t info = element(kernel, ring->infos, id % ring->count, PTD_F_INFO_SIZEOF);
	uint64_t lpos = ptd_kernel_member(kernel, desc, PTD_F_DESC_TEXT_LPOS);
	uint64_t begin = ptd_kernel_peek(kernel, lpos, PTD_F_LPOS_BEGIN);
	uint64_t next = ptd_kernel_peek(kernel, lpos, PTD_F_LPOS_NEXT);
	uint64_t mask = (1ull << ring->size_bits) - 1;
	uint64_t state, ns, len;

	if (!ptd_kernel_get(kernel, desc, PTD_F_DESC_STATE, &state) ||
	    !ptd_kernel_get(kernel, info, PTD_F_INFO_TS, &ns) ||
	    !ptd_kernel_get(kernel, info, PTD_F_INFO_TEXT_LEN, &len)) {
		reader->incomplete = true;
		return PTD_OK;
	}
	if ((state & DESC_ID_MASK) != id ||
	    (DESC_STATE(state) != DESC_COMMITTED && DESC_STATE(state) != DESC_FINALIZED))
		return PTD_OK;
	/* An odd position marks a record with no text. */
	if (begin % 2)
		return add_record(reader, ns, 0, 0, err);
	/* A block that would run past the end is stored at the start. Each begins with its id. */
	if (next & mask && begin >> ring->size_bits != next >> ring->size_bits)
		begin = next & ~mask;
	if (next - begin < sizeof(id))
		return PTD_OK;
	return add_record(reader, ns, ring->data + (begin & mask) + sizeof(id),
			  PTD_MIN(len, next - begin - sizeof(id)), err);
}

static enum ptd_status read_lockless_ring(struct log_reader *reader, struct ptd_error *err)
{
	struct ptd_kernel *kernel = reader->kernel;
	uint64_t prb, descs, text, bits, head, span;
	struct ring ring;

	ptd_kernel_variable(kernel, "prb", 8, &prb);
	descs = ptd_kernel_member(kernel, prb, PTD_F_PRB_DESC_RING);
	text = ptd_kernel_member(kernel, prb, PTD_F_PRB_TEXT_RING);
	bits = ptd_kernel_peek(kernel, descs, PTD_F_DESCS_COUNT_BITS);
	ring.descs = ptd_kernel_peek(kernel, descs, PTD_F_DESCS_DESCS);
	ring.infos = ptd_kernel_peek(kernel, descs, PTD_F_DESCS_INFOS);
	ring.data = ptd_kernel_peek(kernel, text, PTD_F_TEXT_DATA);
	ring.size_bits = ptd_kernel_peek(kernel, text, PTD_F_TEXT_SIZE_BITS);
	head = ptd_kernel_peek(kernel, descs, PTD_F_DESCS_HEAD_ID);
	span = (head - ptd_kernel_peek(kernel, descs, PTD_F_DESCS_TAIL_ID)) & DESC_ID_MASK;
	if (!ring.descs || !ring.data || bits > MAX_RING_BITS || ring.size_bits > MAX_RING_BITS ||
	    span >> bits)
		return ptd_fail(err, PTD_CORRUPT, "its ring is lost or damaged");
	ring.count = 1ull << bits;
	reader->lost_oldest = span >= MAX_LINES;
	for (span = PTD_MIN(span + 1, MAX_LINES); span--;) {
		PTD_TRY(ptd_check_cancel(kernel->host, err));
		PTD_TRY(read_descriptor(reader, &ring, (head - span) & DESC_ID_MASK, err));
	}
	return PTD_OK;
}

static enum ptd_status read_plain_ring(struct log_reader *reader, struct ptd_error *err)
{
	struct ptd_kernel *kernel = reader->kernel;
	uint64_t header = ptd_kernel_layout(kernel, PTD_F_OLD_LOG_SIZEOF).offset;
	uint64_t buffer, size, at, end;
	bool wrapped = false;

	if (!ptd_kernel_variable(kernel, "log_buf", 8, &buffer) ||
	    !ptd_kernel_variable(kernel, "log_buf_len", 4, &size) ||
	    !ptd_kernel_variable(kernel, "log_first_idx", 4, &at) ||
	    !ptd_kernel_variable(kernel, "log_next_idx", 4, &end))
		return ptd_fail(err, PTD_MISSING, "its ring is lost or damaged");
	for (uint32_t count = 0; at != end && count < PTD_MAX_LIST_LENGTH; count++) {
		uint64_t record = buffer + at, len;

		PTD_TRY(ptd_check_cancel(kernel->host, err));
		/* An empty header sends the reader back to the start, once. */
		if (at >= size || !ptd_kernel_get(kernel, record, PTD_F_OLD_LOG_LEN, &len) ||
		    (len ? len < header : wrapped || at < end))
			return ptd_fail(err, PTD_CORRUPT, "a record is lost or damaged");
		wrapped |= !len;
		at = len ? at + len : 0;
		if (len)
			PTD_TRY(add_record(
				reader, ptd_kernel_peek(kernel, record, PTD_F_OLD_LOG_TS),
				record + header,
				ptd_kernel_peek(kernel, record, PTD_F_OLD_LOG_TEXT_LEN), err));
	}
	return PTD_OK;
}

/* CPUs read the clock before they take a slot. Lines of one time must keep their order. */
static int by_time(const void *left, const void *right)
{
	const struct ptd_log_line *a = left, *b = right;

	if (a->ns != b->ns)
		return a->ns < b->ns ? -1 : 1;
	return (a->order > b->order) - (a->order < b->order);
}

static void sort_lines(struct ptd_capture *capture)
{
	ptd_vec_for_each(line, &capture->log)
		line->order = line - capture->log.items;
	if (capture->log.count)
		qsort(capture->log.items, capture->log.count, sizeof(*capture->log.items), by_time);
}

static void note_limits(const struct log_reader *reader)
{
	struct ptd_findings *losses = &reader->kernel->capture->losses;

	if (reader->lost_oldest)
		ptd_findings_add(losses, PTD_LOST_OLDEST_LOG, PTD_MAX_LOG_BYTES >> 20, NULL);
	if (reader->cut_record)
		ptd_findings_add(losses, PTD_LOST_LONG_MESSAGE, MAX_RECORD_BYTES, NULL);
}

enum ptd_status ptd_extract_log(struct ptd_kernel *kernel, struct ptd_error *err)
{
	struct log_reader reader = { .kernel = kernel };
	enum ptd_status status = PTD_OK;

	if (ptd_kernel_symbol(kernel, "prb"))
		status = read_lockless_ring(&reader, err);
	else if (ptd_kernel_symbol(kernel, "log_first_idx"))
		status = read_plain_ring(&reader, err);
	close_up(&reader);
	note_limits(&reader);
	if (status == PTD_OK && reader.incomplete)
		status = ptd_fail(err, PTD_MISSING, "some of its pages are lost");
	sort_lines(kernel->capture);
	return ptd_kernel_survive(kernel, status, PTD_LOST_LOG, err);
}

void ptd_extract_return_address(struct ptd_kernel *kernel)
{
	const char *rsp = ptd_crash_log_value(kernel->capture, "RSP: 00");
	uint64_t word;

	/* Bits 47 to 63 of an address are alike, or with five levels of paging those from 56. */
	if (rsp && (rsp = strchr(rsp, ':')) &&
	    ptd_kernel_number(kernel, strtoull(rsp + 1, NULL, 16), 8, &word) &&
	    (int64_t)(word << 16) >> 16 != (int64_t)word &&
	    ptd_code_is_return(&kernel->capture->code, ptd_crash_log_ip(kernel->capture)))
		kernel->capture->bad_return = word;
}
