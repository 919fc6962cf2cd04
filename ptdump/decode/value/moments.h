/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Numbers the points of a ring's flow from one of them, the origin, which is moment 0. As with keys,
 * instructions have the odd numbers. It reads only as far from there as it is asked about.
 */
#ifndef PTD_DECODE_VALUE_MOMENTS_H
#define PTD_DECODE_VALUE_MOMENTS_H

#include "decode/flow/engine.h"

struct ptd_counted_period {
	uint64_t psb;
	int64_t first; /* the moment of its key 0 */
	uint64_t keys;
	uint64_t doubted_from; /* the key of a note that what follows may be wrong, or UINT64_MAX */
	uint64_t patched_at; /* that of a note that all before may be, or 0 */
};

struct ptd_moments {
	struct ptd_engine *engine;
	const struct ptd_ring *ring;
	PTD_VEC(struct ptd_counted_period) periods; /* an unbroken run */
	uint64_t end; /* the offset after the last of them */
	int64_t doubted_until;
};

/* An @origin of PTD_POS_MAX is the ring's end. Release @moments even after a failure. */
enum ptd_status ptd_moments_open(struct ptd_moments *moments, struct ptd_engine *engine,
				 const struct ptd_ring *ring, struct ptd_pos origin,
				 struct ptd_error *err);
void ptd_moments_fini(struct ptd_moments *moments);

/* Reads on until the periods have those moments, or the ring ends. */
enum ptd_status ptd_moments_cover(struct ptd_moments *moments, int64_t first, int64_t last,
				  struct ptd_error *err);
/* A position past the end of its period, or of the ring, counts as that end. */
enum ptd_status ptd_moment_of(struct ptd_moments *moments, struct ptd_pos pos, int64_t *moment,
			      struct ptd_error *err);
/* Of those that have been read: the last that starts by @psb, and the first that reaches @moment. */
const struct ptd_counted_period *ptd_period_of(const struct ptd_moments *moments, uint64_t psb);
const struct ptd_counted_period *ptd_period_reaching(const struct ptd_moments *moments,
						     int64_t moment);

static inline int64_t ptd_period_last(const struct ptd_counted_period *period)
{
	return period->first + (int64_t)period->keys;
}

#endif
