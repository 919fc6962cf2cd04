// SPDX-License-Identifier: GPL-2.0
/* One streaming interface over the decompression libraries. */
#include "dump/file/codec.h"

#include <bzlib.h>
#include <lz4frame.h>
#include <lzma.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

/* `xz -9` needs 65 MiB. */
#define XZ_MEMORY_LIMIT (2ull << 30)
#define GZIP_WINDOW_BITS (16 + MAX_WBITS)

static enum ptd_codec_result result_of(bool ended, bool sound)
{
	if (ended)
		return PTD_CODEC_END;
	return sound ? PTD_CODEC_MORE : PTD_CODEC_BAD;
}

static void *gzip_start(void)
{
	z_stream *stream = calloc(1, sizeof(*stream));

	if (stream && inflateInit2(stream, GZIP_WINDOW_BITS) == Z_OK)
		return stream;
	free(stream);
	return NULL;
}

static enum ptd_codec_result gzip_step(void *state, struct ptd_codec_io *io)
{
	z_stream *stream = state;
	int result;

	stream->next_in = io->in;
	stream->avail_in = io->in_size;
	stream->next_out = io->out;
	stream->avail_out = io->out_size;
	result = inflate(stream, Z_NO_FLUSH);
	io->in_size = stream->avail_in;
	io->out_size = stream->avail_out;
	return result_of(result == Z_STREAM_END, result == Z_OK || result == Z_BUF_ERROR);
}

static void gzip_finish(void *state)
{
	inflateEnd(state);
	free(state);
}

static void *xz_start(void)
{
	lzma_stream *stream = calloc(1, sizeof(*stream));

	if (stream && lzma_stream_decoder(stream, XZ_MEMORY_LIMIT, 0) == LZMA_OK)
		return stream;
	free(stream);
	return NULL;
}

static enum ptd_codec_result xz_step(void *state, struct ptd_codec_io *io)
{
	lzma_stream *stream = state;
	lzma_ret result;

	stream->next_in = io->in;
	stream->avail_in = io->in_size;
	stream->next_out = io->out;
	stream->avail_out = io->out_size;
	result = lzma_code(stream, LZMA_RUN);
	io->in_size = stream->avail_in;
	io->out_size = stream->avail_out;
	return result_of(result == LZMA_STREAM_END, result == LZMA_OK || result == LZMA_BUF_ERROR);
}

static void xz_finish(void *state)
{
	lzma_end(state);
	free(state);
}

static void *zstd_start(void)
{
	return ZSTD_createDStream();
}

static enum ptd_codec_result zstd_step(void *state, struct ptd_codec_io *io)
{
	ZSTD_inBuffer in = { io->in, io->in_size, 0 };
	ZSTD_outBuffer out = { io->out, io->out_size, 0 };
	size_t result = ZSTD_decompressStream(state, &out, &in);

	io->in_size -= in.pos;
	io->out_size -= out.pos;
	return result_of(!result, !ZSTD_isError(result));
}

static void zstd_finish(void *state)
{
	ZSTD_freeDStream(state);
}

static void *bzip2_start(void)
{
	bz_stream *stream = calloc(1, sizeof(*stream));

	if (stream && BZ2_bzDecompressInit(stream, 0, 0) == BZ_OK)
		return stream;
	free(stream);
	return NULL;
}

static enum ptd_codec_result bzip2_step(void *state, struct ptd_codec_io *io)
{
	bz_stream *stream = state;
	int result;

	stream->next_in = (char *)io->in;
	stream->avail_in = io->in_size;
	stream->next_out = (char *)io->out;
	stream->avail_out = io->out_size;
	result = BZ2_bzDecompress(stream);
	io->in_size = stream->avail_in;
	io->out_size = stream->avail_out;
	return result_of(result == BZ_STREAM_END, result == BZ_OK);
}

static void bzip2_finish(void *state)
{
	BZ2_bzDecompressEnd(state);
	free(state);
}

static void *lz4_start(void)
{
	LZ4F_dctx *context;

	return LZ4F_isError(LZ4F_createDecompressionContext(&context, LZ4F_VERSION)) ? NULL :
										       context;
}

static enum ptd_codec_result lz4_step(void *state, struct ptd_codec_io *io)
{
	size_t taken = io->in_size, given = io->out_size;
	size_t result = LZ4F_decompress(state, io->out, &given, io->in, &taken, NULL);

	io->in_size -= taken;
	io->out_size -= given;
	return result_of(!result, !LZ4F_isError(result));
}

static void lz4_finish(void *state)
{
	LZ4F_freeDecompressionContext(state);
}

static const struct ptd_codec codecs[] = {
	{ "gzip", "\x1f\x8b\x08", 3, gzip_start, gzip_step, gzip_finish },
	{ "xz", "\xfd\x37zXZ", 6, xz_start, xz_step, xz_finish },
	{ "zstd", "\x28\xb5\x2f\xfd", 4, zstd_start, zstd_step, zstd_finish },
	{ "zstd", "\x50\x2a\x4d\x18", 4, zstd_start, zstd_step, zstd_finish }, /* from pzstd */
	{ "bzip2", "BZh", 3, bzip2_start, bzip2_step, bzip2_finish },
	{ "lz4", "\x04\x22\x4d\x18", 4, lz4_start, lz4_step, lz4_finish },
};

const struct ptd_codec *ptd_codec_find(const uint8_t start[PTD_CODEC_MAGIC_BYTES])
{
	for (size_t i = 0; i < PTD_ARRAY_SIZE(codecs); i++)
		if (!memcmp(start, codecs[i].magic, codecs[i].magic_len))
			return &codecs[i];
	return NULL;
}
