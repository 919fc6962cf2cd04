// SPDX-License-Identifier: GPL-2.0
/*
 * Puts the trace that the logger kept before what a ring still holds.
 *
 * A copy was made while the CPU went on tracing, so newer bytes may have replaced its first, and
 * its last may not have reached memory yet. Only whole PSB periods whose times run forward are taken
 * from it. A PSB's time also tells where two parts overlap: there they join with nothing missing.
 */
#include "base/out.h"
#include "decode/packet/period.h"
#include "extract/ring/buffer.h"
#include "extract/ring/head.h"

/* Tells any other decoder of dump.N that trace is missing. */
static const uint8_t overflow_packet[] = { 0x02, 0xf3 };

struct timed_psb {
	uint64_t offset, tsc;
};

/* The periods of one copy from its `first` PSB up to its `last`. */
struct part {
	struct ptd_ring bytes;
	struct timed_psb first, last;
};

/* The first PSB from @offset on that has a time. Its `tsc` is 0 if there is none. */
static struct timed_psb next_sync(const struct ptd_ring *ring, uint64_t offset)
{
	uint64_t tsc;

	for (; (offset = ptd_next_psb(ring, offset)) < ring->length; offset += PTD_PSB_SIZE) {
		if (ptd_read_psb(ring->data + offset, ring->length - offset, &tsc) && tsc)
			return (struct timed_psb){ offset, tsc };
	}
	return (struct timed_psb){ ring->length, 0 };
}

/* Its longest stretch in which time runs forward. */
static struct part find_part(const struct ptd_earlier *earlier)
{
	struct part part = { .bytes = { .data = earlier->bytes, .length = earlier->size } };
	struct timed_psb first = next_sync(&part.bytes, 0), last = first;

	while (last.tsc) {
		struct timed_psb next = next_sync(&part.bytes, last.offset + PTD_PSB_SIZE);

		if (last.offset - first.offset > part.last.offset - part.first.offset) {
			part.first = first;
			part.last = last;
		}
		first = next.tsc > last.tsc ? first : next;
		last = next;
	}
	return part;
}

/* The last PSB of @part that is no later than @tsc. */
static struct timed_psb cut_at(const struct part *part, uint64_t tsc)
{
	struct timed_psb cut = part->first;

	while (cut.offset < part->last.offset) {
		struct timed_psb next = next_sync(&part->bytes, cut.offset + PTD_PSB_SIZE);

		if (next.tsc > tsc)
			break;
		cut = next;
	}
	return cut;
}

/* Of the parts that add something after @current, and begin before @limit, the earliest. */
static struct part next_part(const struct ptd_buffer *buffer, const struct part *current,
			     uint64_t limit)
{
	struct part best = { .first.tsc = limit };

	ptd_vec_for_each(earlier, &buffer->earlier) {
		struct part part = find_part(earlier);

		if (part.last.tsc > current->last.tsc && part.first.tsc < best.first.tsc)
			best = part;
	}
	return best;
}

struct joiner {
	struct ptd_out out;
	struct ptd_ring joined; /* only its length and its holes */
	bool has_room;
};

static void put(struct joiner *joiner, const uint8_t *bytes, uint64_t size)
{
	ptd_out_write(&joiner->out, bytes, size);
	joiner->joined.length += size;
}

/*
 * Writes @part as far as the PSB at @next_tsc, before which come @unsynced bytes of no use.
 * Returns whether it reaches that PSB, and so has those bytes too.
 */
static bool put_part(struct joiner *joiner, const struct part *part, uint64_t next_tsc,
		     uint64_t unsynced)
{
	struct timed_psb cut = cut_at(part, next_tsc);
	struct ptd_hole hole = { .size = sizeof(overflow_packet) + unsynced,
				 .cause = PTD_HOLE_OVERWRITTEN,
				 .lasted = next_tsc - cut.tsc };

	put(joiner, part->bytes.data + part->first.offset, cut.offset - part->first.offset);
	if (cut.tsc == next_tsc && joiner->joined.length >= unsynced)
		return true;
	hole.offset = joiner->joined.length;
	joiner->has_room &= ptd_ring_add_hole(&joiner->joined, hole);
	put(joiner, overflow_packet, sizeof(overflow_packet));
	return false;
}

/* The holes before @from are covered by now. */
static void move_holes(struct joiner *joiner, struct ptd_ring *ring, uint64_t from)
{
	ptd_vec_for_each(hole, &ring->holes) {
		bool is_covered = hole->offset < from;

		hole->offset += ring->kept;
		joiner->has_room &= is_covered || ptd_ring_add_hole(&joiner->joined, *hole);
	}
	ptd_vec_fini(&ring->holes);
	ring->holes = joiner->joined.holes;
}

enum ptd_status ptd_buffer_join(struct ptd_buffer *buffer, int fd, const char *name,
				const struct ptd_host *host, struct ptd_error *err)
{
	struct ptd_ring *ring = &buffer->ring;
	struct timed_psb start = next_sync(ring, 0);
	struct part part = next_part(buffer, &(struct part){ 0 }, start.tsc);
	struct joiner joiner = { .has_room = true };
	uint64_t covered = part.last.tsc ? start.offset : 0, skipped = 0;
	enum ptd_status status;

	/* With no time in the ring, nothing shows where a copy belongs. */
	if (!start.tsc) {
		ptd_buffer_note(buffer, PTD_NOTE_KEPT_LOST, 0);
		ring->damaged = true;
	}
	ptd_out_init(&joiner.out, fd, name, host);
	while (part.last.tsc) {
		struct part next = next_part(buffer, &part, start.tsc);

		if (next.last.tsc)
			put_part(&joiner, &part, next.first.tsc, 0);
		else if (put_part(&joiner, &part, start.tsc, start.offset))
			skipped = start.offset;
		part = next;
	}
	put(&joiner, ring->data + skipped, ring->length - skipped);
	ring->kept = joiner.joined.length - ring->length;
	ring->length = joiner.joined.length;
	ring->data = NULL;
	move_holes(&joiner, ring, covered);
	status = ptd_out_flush(&joiner.out, err);
	ptd_out_fini(&joiner.out);
	return joiner.has_room ? status : ptd_fail_memory(err);
}
