// SPDX-License-Identifier: GPL-2.0
/* Makes a synthetic stream of well-formed PT packets, for filling rings. */
#include "fake_kernel.h"

#define MTC_FREQ 3

struct stream {
	uint8_t *bytes;
	size_t len, at;
};

static void put(struct stream *stream, uint64_t value, size_t size)
{
	for (; size && stream->at < stream->len; size--, value >>= 8)
		stream->bytes[stream->at++] = (uint8_t)value;
}

static void put_psb(struct stream *stream, const struct fake_trace_spec *spec, uint64_t ticks)
{
	put(stream, 0x8202820282028202, 8);
	put(stream, 0x8202820282028202, 8);
	if (!spec->no_tsc)
		put(stream, (0x1234567890 + stream->at * 1000) << 8 | 0x19, 8);
	if (spec->mtc_period)
		put(stream, (ticks << MTC_FREQ & 0xffff) << 16 | 0x7302, 7);
	put(stream, 0x0199, 2); /* MODE.Exec */
	put(stream, 0xffff81000010ull << 8 | 0x7d, 7); /* FUP */
	put(stream, 0x2302, 2); /* PSBEND */
}

void fake_trace(uint8_t *bytes, size_t len, const struct fake_trace_spec *spec)
{
	struct stream stream = { .bytes = bytes, .len = len };
	uint64_t seed = spec->seed, ticks = fake_random(&seed);
	size_t next_psb = 0, next_mtc = spec->mtc_period;

	while (stream.at < len) {
		uint64_t random = fake_random(&seed);

		if (stream.at >= next_psb) {
			next_psb = stream.at + spec->psb_period;
			put_psb(&stream, spec, ticks);
		} else if (spec->mtc_period && stream.at >= next_mtc) {
			next_mtc = stream.at + 1 + random % (2 * spec->mtc_period);
			if (spec->drops_mtcs && (random >> 32) % 64 == 0) {
				put(&stream, 0xf302, 2); /* OVF */
				ticks += random >> 56;
			}
			ticks += spec->drops_mtcs && (random >> 40) % 32 == 0;
			put(&stream, (++ticks & 0xff) << 8 | 0x59, 2);
		} else if (random % 4) {
			put(&stream, 0x80 | (random >> 8 & 0x7e), 1); /* TNT */
		} else if (random % 8) {
			put(&stream, random >> 8 << 8 | 0x2d, 3); /* TIP, of 16 bits */
		} else {
			put(&stream, random >> 8 << 8 | 0x4d, 5); /* TIP, of 32 bits */
		}
	}
}
