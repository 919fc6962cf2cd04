// SPDX-License-Identifier: GPL-2.0
/* The list of a saved folder's files, with their checksums. */
#include "base/outdir_contents.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/folder.h"
#include "base/mapping.h"
#include "base/outdir_names.h"
#include "base/ring_id.h"
#include "base/text.h"

#define MAX_MANIFEST_BYTES (256u << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define READ_BYTES (64u << 10)

static void state_free(XXH64_state_t **state)
{
	XXH64_freeState(*state);
}

static json_t *sum_json(uint64_t sum)
{
	return json_sprintf("%016llx", (unsigned long long)sum);
}

/* NULL, with errno set, on failure. */
static json_t *describe(int fd)
{
	PTD_AUTO(state_free) XXH64_state_t *state = XXH64_createState();
	char bytes[READ_BYTES];
	off_t size = 0;

	if (!state)
		return NULL;
	XXH64_reset(state, 0);
	for (ssize_t len; (len = pread(fd, bytes, sizeof(bytes), size)); size += len) {
		if (len < 0)
			return NULL;
		XXH64_update(state, bytes, len);
	}
	return json_pack("{sI so}", "size", (json_int_t)size, "xxh64",
			 sum_json(XXH64_digest(state)));
}

/* Of the values, so that an editor or a JSON tool may lay the text out anew. */
static json_t *sum_of_manifest(const json_t *manifest)
{
	PTD_AUTO(ptd_free_ptr) char *text = json_dumps(manifest, JSON_COMPACT | JSON_SORT_KEYS);

	return text ? sum_json(XXH64(text, strlen(text), 0)) : NULL;
}

static bool list_ring(json_t *files, const json_t *ring, bool is_decoded)
{
	static const char *const stems[] = { "dump.", "decode.", "calls." };
	const char *name = json_string_value(json_object_get(ring, "name"));
	char path[64];

	if (!name || !ptd_is_ring_name(name) || !json_is_string(json_object_get(ring, "file")))
		return true;
	for (size_t i = 0; i < (is_decoded ? PTD_ARRAY_SIZE(stems) : 1); i++) {
		snprintf(path, sizeof(path), "%s%s", stems[i], name);
		if (json_object_set_new(
			    files, path,
			    json_pack("{sO*}", "size", i ? NULL : json_object_get(ring, "bytes"))))
			return false;
	}
	return true;
}

/* Format 1 has no list, but says what one would hold. It is silent on exports. */
static json_t *list_of_format_1(const json_t *manifest)
{
	bool is_decoded = json_is_true(json_object_get(manifest, "decoded"));
	json_auto_t *files = json_pack("{s{} s{} so*}", PTD_CAPTURE_FILE, PTD_CODE_FILE,
				       PTD_SUMMARY_FILE, is_decoded ? json_object() : NULL);
	const json_t *rings = json_object_get(manifest, "cpus");

	for (size_t i = 0; i < json_array_size(rings); i++) {
		if (!list_ring(files, json_array_get(rings, i), is_decoded))
			return NULL;
	}
	return json_incref(files);
}

static enum ptd_status take_list(struct ptd_contents *contents, json_t *manifest,
				 struct ptd_error *err)
{
	json_auto_t *claimed = json_incref(json_object_get(manifest, "xxh64"));
	json_auto_t *actual = NULL;
	json_t *files = json_object_get(manifest, "files"), *entry;
	const char *path;
	void *next;

	json_object_del(manifest, "xxh64");
	if (claimed || contents->format > 1) {
		actual = sum_of_manifest(manifest);
		if (!actual)
			return ptd_fail_memory(err);
		contents->is_altered = !json_equal(claimed, actual);
	}
	contents->files = json_is_object(files) ? json_incref(files) : list_of_format_1(manifest);
	json_object_foreach_safe(contents->files, next, path, entry)
	{
		if (!ptd_is_result_file(path))
			json_object_del(contents->files, path);
	}
	return contents->files ? PTD_OK : ptd_fail_memory(err);
}

enum ptd_status ptd_contents_read(struct ptd_contents *contents, int folder, const char *name,
				  struct ptd_error *err)
{
	PTD_AUTO(ptd_mapping_fini) struct ptd_mapping text = { 0 };
	PTD_AUTO(ptd_close_fd) int fd = -1;
	json_auto_t *manifest = NULL;
	size_t mark = strlen(BYTE_ORDER_MARK);
	json_error_t error;
	uint64_t size;

	*contents = (struct ptd_contents){ 0 };
	PTD_TRY(ptd_open_regular(folder, name, O_NOFOLLOW, &fd, &size, err));
	if (size > MAX_MANIFEST_BYTES)
		return ptd_fail(err, PTD_LIMIT, "%s is over the limit of %u MiB", name,
				MAX_MANIFEST_BYTES >> 20);
	PTD_TRY(ptd_mapping_init(&text, fd, size, err));
	if (size < mark || memcmp(text.bytes, BYTE_ORDER_MARK, mark))
		mark = 0;
	errno = 0;
	manifest = json_loadb((const char *)text.bytes + mark, size - mark, 0, &error);
	if (!manifest && errno == ENOMEM)
		return ptd_fail_memory(err);
	if (!manifest) {
		char why[PTD_ESCAPED_SIZE(sizeof(error.text))];

		ptd_escape(why, sizeof(why), error.text, sizeof(error.text));
		return ptd_fail(err, PTD_CORRUPT,
				"%s is damaged, or not JSON in UTF-8: line %d: %s", name,
				error.line, why);
	}
	if (json_integer_value(json_object_get(manifest, "format")) < 1)
		return ptd_fail(err, PTD_CORRUPT, "%s is damaged, or not ptdump's", name);
	contents->format = json_integer_value(json_object_get(manifest, "format"));
	contents->is_ours = json_is_string(json_object_get(manifest, "ptdump"));
	return take_list(contents, manifest, err);
}

void ptd_contents_fini(struct ptd_contents *contents)
{
	json_decref(contents->files);
	*contents = (struct ptd_contents){ 0 };
}

bool ptd_contents_has_sum(const struct ptd_contents *contents, const char *path)
{
	return json_object_get(json_object_get(contents->files, path), "xxh64");
}

bool ptd_contents_match(const struct ptd_contents *contents, const char *path, int fd)
{
	const json_t *listed = json_object_get(contents->files, path);
	const json_t *size = json_object_get(listed, "size");
	json_auto_t *actual = NULL;

	if (!listed || (size && json_integer_value(size) != lseek(fd, 0, SEEK_END)))
		return false;
	if (!ptd_contents_has_sum(contents, path))
		return contents->format == 1;
	actual = describe(fd);
	return json_equal(json_object_get(listed, "xxh64"), json_object_get(actual, "xxh64"));
}

bool ptd_contents_add(struct ptd_contents *contents, const char *path, int fd)
{
	return !json_object_set_new(contents->files, path, describe(fd));
}

static int write_text(const char *text, size_t len, void *out)
{
	ptd_out_write(out, text, len);
	return 0;
}

enum ptd_status ptd_contents_write(const struct ptd_contents *contents, json_t *manifest,
				   struct ptd_out *out, struct ptd_error *err)
{
	json_auto_t *whole = json_pack("{sI ss}", "format", contents->format, "ptdump",
				       PTD_VERSION);

	if ((manifest && json_object_update(whole, manifest)) ||
	    json_object_set(whole, "files", contents->files) ||
	    json_object_set_new(whole, "xxh64", sum_of_manifest(whole)) ||
	    json_dump_callback(whole, write_text, out, JSON_INDENT(2)))
		return ptd_fail_memory(err);
	ptd_out_puts(out, "\n");
	return PTD_OK;
}
