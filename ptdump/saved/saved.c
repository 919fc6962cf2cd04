// SPDX-License-Identifier: GPL-2.0
/* Saves a capture in a folder, and loads one from a folder or from a file of PT bytes. */
#include "saved/saved.h"

#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>

#include "base/folder.h"
#include "base/threads/parts.h"
#include "capture/files.h"
#include "saved/store.h"
#include "saved/sums.h"

struct loader {
	struct ptd_capture *capture;
	const struct ptd_capture_request *request;
	const struct ptd_host *host;
	int folder;
	int stage; /* if a run was cut off while it moved a whole result up from there; or -1 */
	struct ptd_contents contents;
	struct ptd_crew crew;
	pthread_mutex_t map_lock; /* rings are loaded on several threads */
};

static void loader_fini(struct loader *loader)
{
	ptd_close_fd(&loader->folder);
	ptd_close_fd(&loader->stage);
	ptd_contents_fini(&loader->contents);
	ptd_crew_fini(&loader->crew);
}

static void write_code(const struct ptd_capture *capture, const atomic_bool *walked,
		       struct ptd_out *out)
{
	ptd_vec_for_each(page, &capture->code.pages) {
		if (ptd_store_keeps(&capture->code, page, walked))
			ptd_out_write(out, page->bytes, PTD_PAGE_SIZE);
	}
}

enum ptd_status ptd_saved_write(const struct ptd_capture *capture, struct ptd_outdir *outdir,
				const atomic_bool *walked, struct ptd_error *err)
{
	static const struct {
		const char *name;
		void (*write)(const struct ptd_capture *capture, const atomic_bool *walked,
			      struct ptd_out *out);
	} files[] = { { PTD_CAPTURE_FILE, ptd_store_write }, { PTD_CODE_FILE, write_code } };

	if (capture->is_raw)
		return ptd_fail(err, PTD_UNSUPPORTED, "a file of PT bytes has no capture to save");
	for (size_t i = 0; i < PTD_ARRAY_SIZE(files); i++) {
		PTD_AUTO(ptd_outdir_file_fini) struct ptd_outdir_file file = PTD_NO_OUTDIR_FILE;

		PTD_TRY(ptd_outdir_create(outdir, &file, files[i].name, "", err));
		files[i].write(capture, walked, &file.out);
		PTD_TRY(ptd_outdir_finish(outdir, &file, err));
	}
	return PTD_OK;
}

static enum ptd_status open_file(const struct loader *loader, const char *name, int *fd,
				 uint64_t *size, struct ptd_error *err)
{
	bool is_staged = loader->stage >= 0 && ptd_folder_has(loader->stage, name);

	return ptd_open_regular(is_staged ? loader->stage : loader->folder, name, O_NOFOLLOW, fd,
				size, err);
}

static void note_change(const struct loader *loader, const char *name)
{
	loader->capture->damaged = true;
	ptd_findings_add(&loader->capture->losses, PTD_FILE_ALTERED, 0, name);
}

static enum ptd_status read_manifest(struct loader *loader, struct ptd_error *err)
{
	struct ptd_contents *contents = &loader->contents;
	enum ptd_status status = PTD_MISSING;

	loader->stage = ptd_folder_open(loader->folder, PTD_STAGE_FOLDER);
	if (loader->stage >= 0)
		status = ptd_contents_read(contents, loader->stage, PTD_MANIFEST_FILE, err);
	if (status != PTD_OK) {
		ptd_contents_fini(contents);
		ptd_close_fd(&loader->stage);
		loader->stage = -1;
		status = ptd_contents_read(contents, loader->folder, PTD_MANIFEST_FILE, err);
	}
	if (status == PTD_MISSING)
		return ptd_fail(err, status,
				"it has no " PTD_MANIFEST_FILE
				", so it is not ptdump's, or the run that wrote it did not finish");
	PTD_TRY(status);
	if (contents->format > PTD_FORMAT)
		return ptd_fail(
			err, PTD_UNSUPPORTED,
			"it is of format %lld, and this ptdump reads only up to format %u; use a newer one",
			contents->format, PTD_FORMAT);
	return PTD_OK;
}

/* Format 1 can vouch for no file, and refutes none. */
static bool has_changed(const struct loader *loader, const char *name, int fd)
{
	return (loader->contents.format > 1 || ptd_contents_has_sum(&loader->contents, name)) &&
	       !ptd_contents_match(&loader->contents, name, fd);
}

static void drop_altered_code(struct ptd_code *code, const uint8_t *bytes, uint64_t size)
{
	ptd_vec_for_each(page, &code->pages) {
		if (page->bytes &&
		    !(code->sums && ptd_sum_holds(code->sums, bytes, size,
						  (page->bytes - bytes) / PTD_SUM_BLOCK)))
			page->bytes = NULL;
	}
}

struct capture_files {
	const struct loader *loader;
	const uint8_t *store, *code;
	uint64_t size, code_size;
	int code_fd;
	bool code_has_changed;
};

/* Its two parts take about as long. */
static enum ptd_status read_or_check(void *ctx, size_t part, unsigned int thread,
				     struct ptd_error *err)
{
	struct capture_files *files = ctx;

	(void)thread;
	if (!part)
		return ptd_store_read(files->loader->capture, files->store, files->size,
				      files->code, files->code_size, err);
	files->code_has_changed = has_changed(files->loader, PTD_CODE_FILE, files->code_fd);
	return PTD_OK;
}

static enum ptd_status read_capture(struct loader *loader, struct ptd_error *err)
{
	PTD_AUTO(ptd_close_fd) int fd = -1, code_fd = -1;
	struct ptd_capture *capture = loader->capture;
	struct capture_files files = { .loader = loader };
	enum ptd_status status;

	PTD_TRY(open_file(loader, PTD_CAPTURE_FILE, &fd, &files.size, err));
	PTD_TRY(open_file(loader, PTD_CODE_FILE, &code_fd, &files.code_size, err));
	if (has_changed(loader, PTD_CAPTURE_FILE, fd))
		return ptd_fail(
			err, PTD_CORRUPT,
			"%s has changed since it was saved, so only -v packets of a dump.N can be shown",
			loader->contents.is_altered ? PTD_MANIFEST_FILE
				", and perhaps " PTD_CAPTURE_FILE "," :
						      PTD_CAPTURE_FILE);
	files.code_fd = code_fd;
	files.code_size = PTD_MIN(files.code_size, PTD_MAX_CODE_BYTES);
	PTD_TRY(ptd_capture_map(capture, code_fd, files.code_size, &files.code, err));
	PTD_TRY(ptd_capture_map(capture, fd, files.size, &files.store, err));
	status = ptd_parts_run(&(struct ptd_parts){ 2, ptd_thread_count(loader->request->threads),
						    read_or_check, .ctx = &files },
			       &loader->crew, err);
	if (status != PTD_OK)
		return ptd_context(err, status, "cannot read " PTD_CAPTURE_FILE);
	if (loader->contents.is_altered)
		note_change(loader, PTD_MANIFEST_FILE);
	if (files.code_has_changed) {
		note_change(loader, PTD_CODE_FILE);
		drop_altered_code(&capture->code, files.code, files.code_size);
	}
	return PTD_OK;
}

/* Keeps what is left of a dump.N that was cut short, and gives its new end to the holes. */
static void shorten(struct ptd_ring *ring, const char *name, uint64_t length)
{
	while (ring->holes.count && ptd_vec_last(&ring->holes)->offset >= length)
		ring->holes.count--;
	if (ring->holes.count) {
		struct ptd_hole *last = ptd_vec_last(&ring->holes);

		last->size = PTD_MIN(last->size, length - last->offset);
	}
	ptd_findings_add(&ring->notes, PTD_NOTE_CUT_SHORT, ring->length - length, name);
	ring->length = length;
	ring->ended_early = ring->damaged = true;
}

static bool find_altered(struct ptd_ring *ring, uint64_t start, uint64_t end)
{
	for (uint64_t next; start < end; start = next) {
		uint64_t block = start / PTD_SUM_BLOCK;

		next = PTD_MIN(end, (block + 1) * PTD_SUM_BLOCK);
		if (!(ring->sums && ptd_sum_holds(ring->sums, ring->data, ring->length, block)) &&
		    !ptd_ring_add_hole(ring, (struct ptd_hole){ start, next - start,
								.cause = PTD_HOLE_ALTERED }))
			return false;
	}
	return true;
}

static enum ptd_status fail_ring(struct ptd_ring *ring, enum ptd_finding_kind why,
				 const char *detail)
{
	ring->length = ring->holes.count = 0;
	ring->damaged = true;
	ptd_finding_set(&ring->failure, why, 0, detail);
	return PTD_OK;
}

/* Keeps the blocks that are as they were. */
static enum ptd_status sift(struct ptd_ring *ring, const char *name, struct ptd_error *err)
{
	PTD_TRY(ptd_ring_find_holes(ring, find_altered, err));
	if (ring->holes.count == 1 && ring->holes.items[0].size == ring->length)
		return fail_ring(ring, PTD_FAILED_OTHER_FILE, name);
	ring->damaged = true;
	ptd_findings_add(&ring->notes, PTD_FILE_ALTERED, 0, name);
	return PTD_OK;
}

static enum ptd_status copy_ring(struct ptd_outdir *outdir, const struct ptd_ring *ring,
				 struct ptd_error *err)
{
	PTD_AUTO(ptd_outdir_file_fini) struct ptd_outdir_file file = PTD_NO_OUTDIR_FILE;

	PTD_TRY(ptd_outdir_create(outdir, &file, "dump.", ring->name, err));
	ptd_out_write(&file.out, ring->data, ring->length);
	return ptd_outdir_finish(outdir, &file, err);
}

static enum ptd_status load_ring(void *ctx, size_t number, unsigned int thread,
				 struct ptd_error *err)
{
	struct loader *loader = ctx;
	struct ptd_ring *ring = &loader->capture->rings.items[number];
	char name[sizeof("dump.") + sizeof(ring->name)];
	PTD_AUTO(ptd_close_fd) int fd = -1;
	enum ptd_status status;
	uint64_t size;

	(void)thread;
	PTD_TRY(ptd_check_cancel(loader->host, err));
	if (ptd_ring_failed(ring))
		return PTD_OK;
	snprintf(name, sizeof(name), "dump.%s", ring->name);
	status = open_file(loader, name, &fd, &size, err);
	if (status == PTD_OK && size > ring->length && !ring->sums)
		status = ptd_fail(err, PTD_CORRUPT, "%s is longer than it was when it was saved",
				  name);
	if (ptd_is_damage(status))
		return fail_ring(ring, PTD_FINDING_TEXT, err->message);
	PTD_TRY(status);
	if (size < ring->length)
		shorten(ring, name, size);
	pthread_mutex_lock(&loader->map_lock);
	status = ptd_capture_map(loader->capture, fd, ring->length, &ring->data, err);
	pthread_mutex_unlock(&loader->map_lock);
	PTD_TRY(status);
	if (has_changed(loader, name, fd))
		return sift(ring, name, err);
	/* With no checksums, this is the only damage since it was saved that can be seen here. */
	return loader->contents.format > 1 ? PTD_OK : ptd_ring_mark_zeros(ring, err);
}

static void drop_unwanted_rings(struct ptd_capture *capture,
				const struct ptd_capture_request *request)
{
	size_t kept = 0;

	ptd_vec_for_each(ring, &capture->rings) {
		if (ptd_request_needs(request, &capture->machine, ring))
			capture->rings.items[kept++] = *ring;
		else
			ptd_ring_fini(ring);
	}
	capture->rings.count = kept;
}

/* No view reads these, and they may be deleted, but people read them and take them for ours. */
static enum ptd_status check_other_files(const struct loader *loader, struct ptd_error *err)
{
	const char *path, *leaf;
	json_t *entry;

	json_object_foreach(loader->contents.files, path, entry) {
		PTD_AUTO(ptd_close_fd) int parent = -1, fd = -1;
		uint64_t size;

		PTD_TRY(ptd_check_cancel(loader->host, err));
		if (ptd_is_raw_file(path))
			continue;
		parent = ptd_folder_open_parent(loader->folder, path, false, &leaf);
		if (!ptd_open_regular(parent, leaf, O_NOFOLLOW, &fd, &size, err) &&
		    has_changed(loader, path, fd))
			note_change(loader, path);
	}
	return PTD_OK;
}

static enum ptd_status load(struct loader *loader, struct ptd_error *err)
{
	struct ptd_capture *capture = loader->capture;
	struct ptd_outdir *outdir = loader->request->outdir;

	PTD_TRY(read_manifest(loader, err));
	PTD_TRY(read_capture(loader, err));
	drop_unwanted_rings(capture, loader->request);
	PTD_TRY(ptd_parts_run(&(struct ptd_parts){ capture->rings.count,
						   ptd_thread_count(loader->request->threads),
						   load_ring, .ctx = loader },
			      &loader->crew, err));
	ptd_vec_for_each(ring, &capture->rings) {
		PTD_TRY(ptd_check_cancel(loader->host, err));
		if (outdir && !ptd_ring_failed(ring) && !ring->left_out)
			PTD_TRY(copy_ring(outdir, ring, err));
	}
	if (loader->request->check_all && loader->stage < 0)
		PTD_TRY(check_other_files(loader, err));
	return outdir ? ptd_outdir_secure(outdir, err) : PTD_OK;
}

enum ptd_status ptd_saved_load(struct ptd_capture *capture, const char *path,
			       const struct ptd_capture_request *request,
			       const struct ptd_host *host, struct ptd_error *err)
{
	PTD_AUTO(loader_fini)
	struct loader loader = { capture,
				 request,
				 host,
				 .stage = -1,
				 .crew = PTD_CREW_INIT,
				 .map_lock = PTHREAD_MUTEX_INITIALIZER };
	enum ptd_status status;

	loader.folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (loader.folder < 0)
		return ptd_fail_errno(err, "cannot open the folder %s", path);
	status = load(&loader, err);
	return ptd_is_damage(status) ? ptd_context(err, status, "%s", path) : status;
}

enum ptd_status ptd_saved_load_raw(struct ptd_capture *capture, const char *path,
				   struct ptd_error *err)
{
	PTD_AUTO(ptd_close_fd) int fd = -1;
	struct ptd_ring *ring;
	uint64_t size;

	capture->is_raw = true;
	capture->machine.panic_cpu = capture->freeze.cpu = -1;
	PTD_TRY(ptd_open_regular(AT_FDCWD, path, 0, &fd, &size, err));
	if (size > PTD_MAX_RING_BYTES)
		return ptd_fail(err, PTD_LIMIT, "%s is over the limit of %llu GiB for one ring",
				path, PTD_MAX_RING_BYTES >> 30);
	if (!ptd_vec_push(&capture->rings,
			  (struct ptd_ring){ .name = "0", .cpu = -1, .task.pid = -1 }))
		return ptd_fail_memory(err);
	ring = capture->rings.items;
	ring->size = ring->head = ring->length = size;
	ring->found_by.kind = PTD_FOUND_AS_FILE;
	ring->head_by.kind = PTD_HEAD_AT_FILE_END;
	PTD_TRY(ptd_capture_map(capture, fd, size, &ring->data, err));
	return ptd_symbols_seal(&capture->symbols, err);
}
