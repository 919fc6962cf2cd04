// SPDX-License-Identifier: GPL-2.0
/* A flattened file must read as the file that replaying its records would write. */
#include "toy_dump.h"

#include <endian.h>

#include "dump/format/input.h"

#define HEADER 4096
#define SPAN 300

struct stream {
	uint8_t bytes[HEADER + 4096];
	size_t size;
	uint8_t replayed[2 * SPAN];
	bool written[2 * SPAN];
};

static const struct ptd_host host;

static void put_words(struct stream *stream, uint64_t first, uint64_t second)
{
	const uint64_t words[] = { htobe64(first), htobe64(second) };

	memcpy(stream->bytes + stream->size, words, sizeof(words));
	stream->size += sizeof(words);
}

static void start(struct stream *stream)
{
	*stream = (struct stream){ .bytes = "makedumpfile", .size = 16 };
	put_words(stream, 1, 1);
	stream->size = HEADER;
}

/* Only bytes stored before @cut reach the replayed file. */
static void put_record(struct stream *stream, size_t offset, size_t size, size_t cut)
{
	put_words(stream, offset, size);
	for (size_t i = offset; i < offset + size; i++, stream->size++) {
		stream->bytes[stream->size] = 1 + random() % 255;
		if (stream->size < cut) {
			stream->replayed[i] = stream->bytes[stream->size];
			stream->written[i] = true;
		}
	}
}

static void compare(const struct ptd_input *input, const struct stream *stream)
{
	const bool *last = memrchr(stream->written, true, sizeof(stream->written));
	uint8_t got[SPAN];

	assert_int_equal(input->size, last + 1 - stream->written);
	for (unsigned int i = 0; i < 50; i++) {
		size_t offset = random() % SPAN, len = 1 + random() % 60;

		assert_int_equal(ptd_input_has(input, offset, len),
				 !memchr(stream->written + offset, false, len));
		assert_int_equal(ptd_input_read(input, offset, got, len),
				 offset + len <= input->size);
		if (offset + len <= input->size)
			assert_memory_equal(got, stream->replayed + offset, len);
	}
}

static void any_records_cut_anywhere(void **state)
{
	(void)state;
	srandom(1);
	for (unsigned int round = 0; round < 2000; round++) {
		size_t cut = round % 2 ? SIZE_MAX : (size_t)(HEADER + 17 + random() % 600);
		PTD_AUTO(ptd_input_fini) struct ptd_input input;
		struct stream stream;
		struct ptd_error err;

		start(&stream);
		for (long left = 1 + random() % 20; left; left--)
			put_record(&stream, random() % SPAN, 1 + random() % 80, cut);
		put_words(&stream, UINT64_MAX, UINT64_MAX);
		input = (struct ptd_input){ .buffer = stream.bytes,
					    .stored_size = PTD_MIN(cut, stream.size) };
		assert_int_equal(ptd_input_init(&input, &host, &err), PTD_OK);
		assert_int_equal(input.cut, cut < stream.size);
		compare(&input, &stream);
	}
}

static void a_senseless_record_ends_the_stream(void **state)
{
	static const uint64_t records[][2] = {
		{ 0, 0 }, { 0, UINT64_MAX }, { INT64_MAX, 8 }, { 8, UINT64_MAX - 7 }, { -2, 1 },
	};

	(void)state;
	for (size_t i = 0; i < PTD_ARRAY_SIZE(records); i++) {
		PTD_AUTO(ptd_input_fini) struct ptd_input input;
		struct stream stream;
		struct ptd_error err;

		start(&stream);
		put_record(&stream, 0, 100, SIZE_MAX);
		put_words(&stream, records[i][0], records[i][1]);
		put_record(&stream, 50, 100, 0);
		input = (struct ptd_input){ .buffer = stream.bytes, .stored_size = stream.size };
		assert_int_equal(ptd_input_init(&input, &host, &err), PTD_OK);
		assert_true(input.cut);
		compare(&input, &stream);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_records_cut_anywhere),
		cmocka_unit_test(a_senseless_record_ends_the_stream),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
