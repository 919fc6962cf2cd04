// SPDX-License-Identifier: GPL-2.0
/* Saves a capture in a folder, and loads one from a folder or from a file of PT bytes. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <sys/stat.h>

#include "capture/buffer.h"
#include "capture/files.h"
#include "capture/store.h"

#define MAX_MANIFEST_BYTES (256u << 20)

struct loader {
	struct ptd_capture *capture;
	const struct ptd_capture_request *request;
	const struct ptd_host *host;
	int folder;
};

static void write_code(const struct ptd_capture *capture, bool only_walked, struct ptd_out *out)
{
	ptd_vec_for_each(page, &capture->code.pages) {
		if (ptd_store_keeps(page, only_walked))
			ptd_out_write(out, page->bytes, PTD_PAGE_SIZE);
	}
}

enum ptd_status ptd_capture_save(const struct ptd_capture *capture, struct ptd_outdir *outdir,
				 bool only_walked_code, const struct ptd_host *host,
				 struct ptd_error *err)
{
	static const struct {
		const char *name;
		void (*write)(const struct ptd_capture *capture, bool only_walked,
			      struct ptd_out *out);
	} files[] = { { PTD_CAPTURE_FILE, ptd_store_write }, { PTD_CODE_FILE, write_code } };

	if (capture->is_raw)
		return ptd_fail(err, PTD_UNSUPPORTED, "a file of PT bytes has no capture to save");
	for (size_t i = 0; i < PTD_ARRAY_SIZE(files); i++) {
		PTD_AUTO(ptd_out_fini) struct ptd_out out = { 0 };
		PTD_AUTO(ptd_close_fd) int fd = -1;

		PTD_TRY(ptd_outdir_create(outdir, files[i].name, &fd, err));
		ptd_out_init(&out, fd, files[i].name, host);
		files[i].write(capture, only_walked_code, &out);
		PTD_TRY(ptd_out_flush(&out, err));
	}
	return PTD_OK;
}

/* O_NONBLOCK, since opening a FIFO would otherwise wait for ever. */
static enum ptd_status open_file(int folder, const char *name, int flags, int *fd, uint64_t *size,
				 struct ptd_error *err)
{
	struct stat info;

	*fd = openat(folder, name, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC | flags);
	if (*fd < 0 && errno == ENOENT)
		return ptd_fail(err, PTD_MISSING, "%s is missing", name);
	if (*fd < 0 && errno == ELOOP && flags & O_NOFOLLOW)
		return ptd_fail(err, PTD_CORRUPT, "%s is a symbolic link, which is never followed",
				name);
	if (*fd < 0 || fstat(*fd, &info))
		return ptd_fail_errno(err, "cannot open %s", name);
	if (!S_ISREG(info.st_mode))
		return ptd_fail(err, PTD_CORRUPT, "%s is not a regular file", name);
	*size = info.st_size;
	return PTD_OK;
}

static enum ptd_status check_manifest(const struct loader *loader, struct ptd_error *err)
{
	PTD_AUTO(ptd_mapping_fini) struct ptd_mapping text = { 0 };
	PTD_AUTO(ptd_close_fd) int fd = -1;
	json_int_t format;
	json_t *manifest;
	uint64_t size;
	enum ptd_status status = open_file(loader->folder, PTD_MANIFEST_FILE, O_NOFOLLOW, &fd,
					   &size, err);

	if (status == PTD_MISSING)
		return ptd_fail(err, status,
				"it has no " PTD_MANIFEST_FILE
				", so it is not ptdump's, or the run that wrote it did not finish");
	PTD_TRY(status);
	PTD_TRY(ptd_mapping_init(&text, fd, PTD_MIN(size, MAX_MANIFEST_BYTES), err));
	manifest = json_loadb((const char *)text.bytes, text.length, 0, NULL);
	format = json_integer_value(json_object_get(manifest, "format"));
	json_decref(manifest);
	if (format < 1)
		return ptd_fail(err, PTD_CORRUPT, PTD_MANIFEST_FILE " is damaged, or not ptdump's");
	if (format > PTD_FORMAT)
		return ptd_fail(
			err, PTD_UNSUPPORTED,
			"it is of format %lld, and this ptdump reads only format %u; use a newer one",
			format, PTD_FORMAT);
	return PTD_OK;
}

static enum ptd_status read_capture(const struct loader *loader, struct ptd_error *err)
{
	PTD_AUTO(ptd_mapping_fini) struct ptd_mapping store = { 0 };
	PTD_AUTO(ptd_close_fd) int fd = -1, code_fd = -1;
	uint64_t size, code_size;
	enum ptd_status status;
	const uint8_t *code;

	PTD_TRY(open_file(loader->folder, PTD_CAPTURE_FILE, O_NOFOLLOW, &fd, &size, err));
	PTD_TRY(open_file(loader->folder, PTD_CODE_FILE, O_NOFOLLOW, &code_fd, &code_size, err));
	code_size = PTD_MIN(code_size, PTD_MAX_CODE_BYTES);
	PTD_TRY(ptd_capture_map(loader->capture, code_fd, code_size, &code, err));
	PTD_TRY(ptd_mapping_init(&store, fd, size, err));
	status = ptd_store_read(loader->capture, store.bytes, size, code, code_size, err);
	return status == PTD_OK ? PTD_OK :
				  ptd_context(err, status, "cannot read " PTD_CAPTURE_FILE);
}

/* Keeps what is left of a dump.N that was cut short, and gives its new end to the holes. */
static enum ptd_status shorten(struct ptd_ring *ring, uint64_t length, struct ptd_error *err)
{
	struct ptd_words note = { 0 };

	while (ring->holes.count && ptd_vec_last(&ring->holes)->offset >= length)
		ring->holes.count--;
	if (ring->holes.count) {
		struct ptd_hole *last = ptd_vec_last(&ring->holes);

		last->size = PTD_MIN(last->size, length - last->offset);
	}
	ptd_say(&note, "dump.%s has been cut short, and its last %" PRIu64 " bytes are lost",
		ring->name, ring->length - length);
	if (ring->note)
		ptd_say(&note, "%s", ring->note);
	free(ring->note);
	ring->note = strdup(note.text);
	ring->length = length;
	ring->damaged = ring->ended_early = true;
	return ring->note ? PTD_OK : ptd_fail_memory(err);
}

static enum ptd_status copy_ring(const struct loader *loader, const struct ptd_ring *ring,
				 const char *name, struct ptd_error *err)
{
	PTD_AUTO(ptd_out_fini) struct ptd_out out = { 0 };
	PTD_AUTO(ptd_close_fd) int fd = -1;

	PTD_TRY(ptd_ring_file(loader->request->outdir, ring, &fd, err));
	ptd_out_init(&out, fd, name, loader->host);
	ptd_out_write(&out, ring->data, ring->length);
	return ptd_out_flush(&out, err);
}

static enum ptd_status load_ring(const struct loader *loader, struct ptd_ring *ring,
				 struct ptd_error *err)
{
	char name[sizeof("dump.") + sizeof(ring->name)];
	PTD_AUTO(ptd_close_fd) int fd = -1;
	enum ptd_status status;
	uint64_t size;

	snprintf(name, sizeof(name), "dump.%s", ring->name);
	status = open_file(loader->folder, name, O_NOFOLLOW, &fd, &size, err);
	if (status == PTD_OK && size > ring->length)
		status = ptd_fail(err, PTD_CORRUPT, "%s is longer than it was when it was saved",
				  name);
	if (ptd_is_damage(status)) {
		ring->length = ring->holes.count = 0;
		ring->damaged = true;
		ring->failure = strdup(err->message);
		return ring->failure ? PTD_OK : ptd_fail_memory(err);
	}
	PTD_TRY(status);
	if (size < ring->length)
		PTD_TRY(shorten(ring, size, err));
	PTD_TRY(ptd_capture_map(loader->capture, fd, size, &ring->data, err));
	/* The file may have been damaged since it was saved. */
	PTD_TRY(ptd_ring_mark_zeros(ring, err));
	return loader->request->outdir ? copy_ring(loader, ring, name, err) : PTD_OK;
}

static void drop_unwanted_rings(struct ptd_capture *capture,
				const struct ptd_capture_request *request)
{
	size_t kept = 0;

	ptd_vec_for_each(ring, &capture->rings) {
		if (ptd_request_wants(request, &capture->machine, ring->cpu))
			capture->rings.items[kept++] = *ring;
		else
			ptd_ring_fini(ring);
	}
	capture->rings.count = kept;
}

static enum ptd_status load(const struct loader *loader, struct ptd_error *err)
{
	struct ptd_capture *capture = loader->capture;

	PTD_TRY(check_manifest(loader, err));
	PTD_TRY(read_capture(loader, err));
	drop_unwanted_rings(capture, loader->request);
	ptd_vec_for_each(ring, &capture->rings) {
		PTD_TRY(ptd_check_cancel(loader->host, err));
		if (!ring->failure)
			PTD_TRY(load_ring(loader, ring, err));
		ptd_ring_warn(ring, loader->host);
	}
	ptd_vec_for_each(loss, &capture->losses)
		ptd_warn(loader->host, "%s", *loss);
	return PTD_OK;
}

enum ptd_status ptd_capture_load(struct ptd_capture *capture, const char *path,
				 const struct ptd_capture_request *request,
				 const struct ptd_host *host, struct ptd_error *err)
{
	PTD_AUTO(ptd_close_fd) int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	enum ptd_status status;

	if (folder < 0)
		return ptd_fail_errno(err, "cannot open the folder %s", path);
	status = load(&(struct loader){ capture, request, host, folder }, err);
	return ptd_is_damage(status) ? ptd_context(err, status, "%s", path) : status;
}

enum ptd_status ptd_capture_load_raw(struct ptd_capture *capture, const char *path,
				     struct ptd_error *err)
{
	PTD_AUTO(ptd_close_fd) int fd = -1;
	struct ptd_ring *ring;
	uint64_t size;

	capture->is_raw = true;
	capture->machine.panic_cpu = capture->freeze.cpu = -1;
	PTD_TRY(open_file(AT_FDCWD, path, 0, &fd, &size, err));
	if (!ptd_vec_push(&capture->rings,
			  (struct ptd_ring){ .name = "0", .cpu = -1, .task.pid = -1 }))
		return ptd_fail_memory(err);
	ring = capture->rings.items;
	ring->size = ring->head = ring->length = size;
	ring->found_by = strdup("a file of PT bytes");
	ring->head_by = strdup("the end of the file");
	if (!ring->found_by || !ring->head_by)
		return ptd_fail_memory(err);
	PTD_TRY(ptd_capture_map(capture, fd, size, &ring->data, err));
	return ptd_symbols_seal(&capture->symbols, err);
}
