// SPDX-License-Identifier: GPL-2.0
/*
 * Cuts a trace into rings whose heads are known, and infers each head. Prints how often old trace
 * passed for new, then the median and the 99th percentile of the new bytes left in doubt.
 */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "capture/capture.h"
#include "extract/ring/head.h"
#include "fake_dump.h"
#include "saved/saved.h"

#define ROUNDS 1000
/* A head inside a PSB+ that lands on an old one may be put at the start of that PSB+. */
#define HEADER_BYTES 64

static int by_value(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

static enum ptd_status splice(const struct ptd_ring *trace, struct ptd_error *err)
{
	PTD_AUTO(ptd_free_ptr) uint8_t *ring = malloc(trace->length);
	uint64_t lost[ROUNDS], seed = 1;
	unsigned int wrong = 0;

	if (!ring || trace->length < 4 * PTD_PAGE_SIZE)
		return ptd_fail(err, PTD_USAGE, "the trace is too short, or too long");
	for (unsigned int round = 0; round < ROUNDS; round++) {
		/* Sizes vary, so that new packets meet old ones in ever different ways. */
		uint64_t size = trace->length / 2 - fake_random(&seed) % (trace->length / 8);
		uint64_t written = size + fake_random(&seed) % (trace->length - size);
		uint64_t head = written % size;
		struct ptd_time_reversals reversals;

		memcpy(ring, trace->data + written - head, head);
		memcpy(ring + head, trace->data + written - size, size - head);
		PTD_TRY(ptd_find_reversals(ring, size, &reversals, &(struct ptd_host){ 0 }, err));
		lost[round] = reversals.count == 1 ?
				      (head + size - reversals.list[0].start) % size :
				      size;
		wrong += reversals.count == 1 &&
			 lost[round] > reversals.list[0].size + HEADER_BYTES;
	}
	qsort(lost, ROUNDS, sizeof(*lost), by_value);
	printf("%u %" PRIu64 " %" PRIu64 "\n", wrong, lost[ROUNDS / 2], lost[ROUNDS * 99 / 100]);
	return PTD_OK;
}

int main(int argc, char **argv)
{
	PTD_AUTO(ptd_capture_fini) struct ptd_capture capture = { 0 };
	struct ptd_error err = { "usage: splice FILE" };

	if (argc == 2 && !ptd_saved_load_raw(&capture, argv[1], &err) &&
	    !splice(capture.rings.items, &err))
		return 0;
	fprintf(stderr, "%s\n", err.message);
	return 1;
}
