/* SPDX-License-Identifier: GPL-2.0 */
/* One streaming interface over the decompression libraries. */
#ifndef PTD_DUMP_FILE_CODEC_H
#define PTD_DUMP_FILE_CODEC_H

#include "base/status.h"

#define PTD_CODEC_MAGIC_BYTES 6

/* A step lowers each size by the bytes that it took or gave. */
struct ptd_codec_io {
	uint8_t *in, *out;
	size_t in_size, out_size;
};

enum ptd_codec_result {
	PTD_CODEC_MORE,
	PTD_CODEC_END, /* of one stream, with its checksum right; another may follow */
	PTD_CODEC_BAD,
};

struct ptd_codec {
	const char *name, *magic;
	size_t magic_len;
	void *(*start)(void); /* NULL when memory is short */
	enum ptd_codec_result (*step)(void *state, struct ptd_codec_io *io);
	void (*finish)(void *state);
};

/* The codec for a stream that starts so, or NULL. */
const struct ptd_codec *ptd_codec_find(const uint8_t start[PTD_CODEC_MAGIC_BYTES]);

#endif
