// SPDX-License-Identifier: GPL-2.0
/*
 * Random access to the bytes of a dump file.
 *
 * makedumpfile -F writes to a pipe, so in place of each seek and write it emits a record: a
 * big-endian offset and size, then the bytes. Offset -1 ends the stream.
 */
#include "dump/format/input.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FLAT_HEADER_BYTES 4096
#define RUN_BYTES (2u << 20)
#define FLAT_END UINT64_MAX
#define MAX_DUMP_BYTES (1ull << 46)
#define UNOWNED UINT32_MAX

static bool within(uint64_t offset, uint64_t len, uint64_t size)
{
	return offset <= size && len <= size - offset;
}

enum ptd_status ptd_input_open(struct ptd_input *input, const char *path, struct ptd_error *err)
{
	struct stat info;

	/* Without O_NONBLOCK, opening a FIFO would wait for a writer. */
	*input = (struct ptd_input){ .fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) };
	if (input->fd < 0 || fstat(input->fd, &info))
		return ptd_fail_errno(err, "cannot open it");
	/* RHEL's raw target is a partition. */
	if (S_ISBLK(info.st_mode))
		info.st_size = PTD_MAX(lseek(input->fd, 0, SEEK_END), 0);
	else if (!S_ISREG(info.st_mode))
		return ptd_fail(
			err, PTD_UNSUPPORTED,
			"not a regular file; a dump cannot be read from a pipe or a device");
	input->size = input->stored_size = info.st_size;
	return PTD_OK;
}

bool ptd_input_read_stored(const struct ptd_input *input, uint64_t at, void *dst, size_t len)
{
	if (!within(at, len, input->stored_size))
		return false;
	if (input->buffer) {
		memcpy(dst, input->buffer + at, len);
		return true;
	}
	for (size_t done = 0; done < len;) {
		ssize_t got = pread(input->fd, (char *)dst + done, len - done, at + done);

		if (got > 0)
			done += got;
		else if (!got || errno != EINTR)
			return false;
	}
	return true;
}

/* The part of the file that was read last. */
struct long_read {
	uint64_t start, size;
	uint8_t bytes[RUN_BYTES];
};

/* Headers lie about 64 KB apart. A disk gives all that is between them sooner than it seeks. */
static bool read_in_runs(const struct ptd_input *input, struct long_read *run, uint64_t at,
			 void *dst, size_t len)
{
	if (!within(at, len, input->stored_size))
		return false;
	if (!within(at - run->start, len, run->size)) {
		run->start = at;
		run->size = PTD_MIN(RUN_BYTES, input->stored_size - at);
		if (!ptd_input_read_stored(input, at, run->bytes, run->size))
			return false;
	}
	memcpy(dst, run->bytes + (at - run->start), len);
	return true;
}

/* Lists the records in the order written. One that makes no sense ends the stream, like a cut. */
static enum ptd_status list_records(struct ptd_input *input, const struct ptd_host *host,
				    struct ptd_error *err)
{
	uint64_t at = FLAT_HEADER_BYTES, words[2];
	PTD_AUTO(ptd_free_ptr) struct long_read *run = malloc(sizeof(*run));

	if (!run)
		return ptd_fail_memory(err);
	run->start = run->size = 0;
	input->cut = true;
	while (read_in_runs(input, run, at, words, sizeof(words))) {
		struct ptd_extent record = { be64toh(words[0]), be64toh(words[1]),
					     at + sizeof(words) };

		if (record.offset == FLAT_END)
			input->cut = false;
		if (!record.size || !within(record.offset, record.size, MAX_DUMP_BYTES))
			break;
		if (input->extents.count == PTD_MAX_FLAT_RECORDS)
			return ptd_fail(err, PTD_LIMIT, "more than %u flattened records",
					PTD_MAX_FLAT_RECORDS);
		PTD_TRY(ptd_check_cancel(host, err));
		record.size = PTD_MIN(record.size, input->stored_size - record.stored_at);
		if (record.size && !ptd_vec_push(&input->extents, record))
			return ptd_fail_memory(err);
		at = record.stored_at + record.size;
		if (input->extents.count % 4096 == 0)
			ptd_progress(host, "indexing the dump", at, input->stored_size);
	}
	ptd_progress(host, NULL, 0, 0);
	return PTD_OK;
}

static int compare_edges(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

/* Fills @edges with each offset where a record starts or ends, in order. Returns how many. */
static size_t list_edges(const struct ptd_input *input, uint64_t *edges)
{
	size_t count = 0, distinct = 1;

	ptd_vec_for_each(record, &input->extents) {
		edges[count++] = record->offset;
		edges[count++] = record->offset + record->size;
	}
	qsort(edges, count, sizeof(*edges), compare_edges);
	for (size_t i = 1; i < count; i++)
		if (edges[i] != edges[distinct - 1])
			edges[distinct++] = edges[i];
	return distinct;
}

/* The stretch between two neighbouring edges. */
struct piece {
	uint32_t owner; /* the last record that wrote it */
	uint32_t skip; /* every piece from here to that one has an owner */
};

static uint32_t next_unowned(struct piece *pieces, uint32_t i)
{
	while (pieces[i].skip != i)
		i = pieces[i].skip = pieces[pieces[i].skip].skip;
	return i;
}

/* Newest record first, so that each piece is visited once however the records overlap. */
static void assign_owners(const struct ptd_input *input, const uint64_t *edges,
			  struct piece *pieces, size_t count)
{
	for (uint32_t i = 0; i < count; i++)
		pieces[i] = (struct piece){ UNOWNED, i };
	for (uint32_t owner = input->extents.count; owner--;) {
		const struct ptd_extent *record = &input->extents.items[owner];
		const uint64_t *start = bsearch(&record->offset, edges, count, sizeof(*edges),
						compare_edges);

		for (uint32_t i = next_unowned(pieces, start - edges);
		     edges[i] < record->offset + record->size; i = next_unowned(pieces, i))
			pieces[i] = (struct piece){ owner, i + 1 };
	}
}

/* Turns the list of records into sorted extents. Later records overwrite earlier ones. */
static enum ptd_status resolve_overlaps(struct ptd_input *input, struct ptd_error *err)
{
	PTD_AUTO(ptd_free_ptr) uint64_t *edges = calloc(2 * input->extents.count, sizeof(*edges));
	size_t count = edges ? list_edges(input, edges) : 1;
	PTD_AUTO(ptd_free_ptr) struct piece *pieces = calloc(count, sizeof(*pieces));
	__typeof__(input->extents) sorted = { 0 };

	if (!edges || !pieces || !ptd_vec_reserve(&sorted, count))
		return ptd_fail_memory(err);
	assign_owners(input, edges, pieces, count);
	for (size_t i = 0; i + 1 < count; i++) {
		const struct ptd_extent *record;

		if (pieces[i].owner == UNOWNED)
			continue;
		record = &input->extents.items[pieces[i].owner];
		sorted.items[sorted.count++] =
			(struct ptd_extent){ edges[i], edges[i + 1] - edges[i],
					     record->stored_at + (edges[i] - record->offset) };
	}
	ptd_vec_fini(&input->extents);
	input->extents = sorted;
	input->size = edges[count - 1];
	return PTD_OK;
}

enum ptd_status ptd_input_init(struct ptd_input *input, const struct ptd_host *host,
			       struct ptd_error *err)
{
	struct {
		char signature[16]; /* before 1.7.0, makedumpfile left its last three bytes unset */
		uint64_t type, version;
	} header;

	input->size = input->stored_size;
	if (!ptd_input_read_stored(input, 0, &header, sizeof(header)) ||
	    memcmp(header.signature, PTD_FLAT_SIGNATURE, sizeof(PTD_FLAT_SIGNATURE)))
		return PTD_OK;
	if (be64toh(header.type) != 1 || be64toh(header.version) != 1)
		return ptd_fail(err, PTD_UNSUPPORTED, "unknown version of the flattened format");
	input->flattened = true;
	PTD_TRY(list_records(input, host, err));
	if (!input->extents.count)
		return ptd_fail(err, PTD_CORRUPT,
				"the flattened dump ends before its first record");
	return resolve_overlaps(input, err);
}

void ptd_input_fini(struct ptd_input *input)
{
	if (!input->buffer)
		ptd_close_fd(&input->fd);
	ptd_vec_fini(&input->extents);
}

/* The index of the first extent that ends after @offset. */
static size_t first_extent(const struct ptd_input *input, uint64_t offset)
{
	const struct ptd_extent *all = input->extents.items;

	return ptd_bisect(i, input->extents.count, all[i].offset + all[i].size <= offset);
}

bool ptd_input_read(const struct ptd_input *input, uint64_t offset, void *dst, size_t len)
{
	if (!input->flattened)
		return ptd_input_read_stored(input, offset, dst, len);
	if (!within(offset, len, input->size))
		return false;
	memset(dst, 0, len);
	for (size_t i = first_extent(input, offset); i < input->extents.count; i++) {
		const struct ptd_extent *extent = &input->extents.items[i];
		uint64_t from = PTD_MAX(offset, extent->offset);
		uint64_t to = PTD_MIN(offset + len, extent->offset + extent->size);

		if (from >= to)
			break;
		if (!ptd_input_read_stored(input, extent->stored_at + (from - extent->offset),
					   (char *)dst + (from - offset), to - from))
			return false;
	}
	return true;
}

bool ptd_input_has(const struct ptd_input *input, uint64_t offset, uint64_t len)
{
	uint64_t end = offset + len;

	if (!within(offset, len, input->size))
		return false;
	if (!input->flattened)
		return true;
	for (size_t i = first_extent(input, offset); offset < end; i++) {
		if (input->extents.items[i].offset > offset)
			return false;
		offset = input->extents.items[i].offset + input->extents.items[i].size;
	}
	return true;
}
