// SPDX-License-Identifier: GPL-2.0
/*
 * Pages from one dump file.
 *
 * libkdumpfile reads only from a descriptor, and before 0.5.3 not from a flattened file. Unpacking
 * one would copy gigabytes to use a few megabytes. So the library is given a sparse temporary file,
 * the stage, and each stretch of that is filled just before the library needs it.
 *
 * The library also believes whatever size a header gives its notes. We read those ourselves, so the
 * stage lists none, and a file with such damage is staged too.
 */
#include "dump/file/part.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/temp.h"
#include "dump/file/unpack.h"

/* The library caches what it reads in pages, so no page of the stage may be filled by halves. */
#define CHUNK (4 * PTD_PAGE_SIZE)
/* We cache pages too; the library's default of 1024 would cost 4 MiB for each part. */
#define LIBRARY_CACHE_PAGES 8

static bool stage(struct ptd_part *part, struct ptd_span span)
{
	uint8_t bytes[CHUNK];

	if (part->stage_fd < 0)
		return true;
	for (uint64_t i = span.offset / CHUNK; i * CHUNK < span.offset + span.size; i++) {
		size_t len = PTD_MIN(CHUNK, part->input.size - i * CHUNK);

		if (part->staged[i / 8] >> i % 8 & 1)
			continue;
		if (!ptd_input_read(&part->input, i * CHUNK, bytes, len))
			return false;
		if (!ptd_write_at(part->stage_fd, bytes, len, i * CHUNK)) {
			part->stage_errno = errno;
			return false;
		}
		part->staged[i / 8] |= 1 << i % 8;
	}
	return true;
}

static enum ptd_status create_stage(struct ptd_part *part, struct ptd_error *err)
{
	static const uint8_t zeros[PTD_PAGE_SIZE];
	const struct ptd_span hidden = part->layout.sideband_spans;

	PTD_TRY(ptd_temp_file(&part->stage_fd, err));
	part->staged = calloc(part->input.size / CHUNK / 8 + 1, 1);
	if (!part->staged)
		return ptd_fail_memory(err);
	if (!stage(part, (struct ptd_span){ 0, part->layout.descriptors_at }) ||
	    !ptd_write_at(part->stage_fd, zeros, hidden.size, hidden.offset))
		return ptd_fail_errno(err,
				      "cannot copy its headers to a temporary file (set TMPDIR)");
	return PTD_OK;
}

/* For formats that only the library knows, such as Xen's and SADUMP. */
static enum ptd_status ask_library(struct ptd_part *part, struct ptd_error *err)
{
	struct ptd_layout *layout = &part->layout;
	PTD_AUTO(ptd_free_ptr) char *text = NULL;
	kdump_num_t max_pfn;

	if (kdump_get_number_attr(part->library, "max_pfn", &max_pfn) != KDUMP_OK)
		return ptd_fail(err, PTD_UNSUPPORTED, "libkdumpfile finds no memory in it");
	layout->max_pfn = PTD_MIN(max_pfn, PTD_MAX_PFN);
	if (kdump_set_string_attr(part->library, KDUMP_ATTR_OSTYPE, "linux") != KDUMP_OK ||
	    kdump_vmcoreinfo_raw(part->library, &text) != KDUMP_OK)
		return PTD_OK;
	if (!ptd_vec_reserve(&layout->vmcoreinfo, strlen(text) + 1))
		return ptd_fail_memory(err);
	layout->vmcoreinfo.count = stpcpy(layout->vmcoreinfo.items, text) -
				   layout->vmcoreinfo.items;
	return PTD_OK;
}

static enum ptd_status open_library(struct ptd_part *part, struct ptd_error *err)
{
	if (part->input.flattened || part->layout.bad_sideband_spans)
		PTD_TRY(create_stage(part, err));
	part->library = kdump_new();
	if (!part->library)
		return ptd_fail_memory(err);
	/* A mapping would turn a read error, or the file's end, into SIGBUS. */
	kdump_set_number_attr(part->library, KDUMP_ATTR_FILE_MMAP_POLICY, KDUMP_MMAP_NEVER);
	kdump_set_number_attr(part->library, "cache.size", LIBRARY_CACHE_PAGES);
	errno = 0;
	if (kdump_open_fd(part->library, part->stage_fd < 0 ? part->input.fd : part->stage_fd)) {
		/* In 0.5.1, freeing a context whose file failed to open crashes. So keep it. */
		static kdump_ctx_t *volatile abandoned;

		abandoned = part->library;
		part->library = NULL;
		if (errno == ENOMEM)
			return ptd_fail_memory(err);
		return ptd_fail(err, PTD_CORRUPT, "libkdumpfile cannot read it: %s",
				kdump_get_err(abandoned));
	}
	return part->layout.format == PTD_FORMAT_OTHER ? ask_library(part, err) : PTD_OK;
}

enum ptd_status ptd_part_open(struct ptd_part *part, const char *path, const struct ptd_host *host,
			      struct ptd_error *err)
{
	*part = (struct ptd_part){ .stage_fd = -1 };
	PTD_TRY(ptd_input_open(&part->input, path, err));
	PTD_TRY(ptd_unpack(&part->input, host, err));
	PTD_TRY(ptd_input_init(&part->input, host, err));
	PTD_TRY(ptd_layout_init(&part->layout, &part->input, err));
	return part->layout.format == PTD_FORMAT_ELF ? PTD_OK : open_library(part, err);
}

void ptd_part_fini(struct ptd_part *part)
{
	if (part->library)
		kdump_free(part->library);
	free(part->staged);
	ptd_close_fd(&part->stage_fd);
	ptd_layout_fini(&part->layout);
	ptd_input_fini(&part->input);
}

bool ptd_part_read(struct ptd_part *part, uint64_t pfn, uint8_t page[PTD_PAGE_SIZE])
{
	struct ptd_page_place place = { 0 };
	size_t len = PTD_PAGE_SIZE;

	if (part->layout.format != PTD_FORMAT_OTHER &&
	    !ptd_layout_find(&part->layout, &part->input, pfn, &place))
		return false;
	if (!part->library)
		return ptd_input_read(&part->input, place.data.offset, page, len);
	return stage(part, place.descriptor) && stage(part, place.data) &&
	       kdump_read(part->library,
			  part->layout.format == PTD_FORMAT_OTHER ? KDUMP_KPHYSADDR :
								    KDUMP_MACHPHYSADDR,
			  pfn * PTD_PAGE_SIZE, page, &len) == KDUMP_OK;
}
