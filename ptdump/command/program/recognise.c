// SPDX-License-Identifier: GPL-2.0
/* Tells what SOURCE is from its content. */
#include "command/program/recognise.h"

#include <string.h>
#include <sys/stat.h>

#include "dump/file/unpack.h"
#include "dump/format/layout.h"

/* Longer than the usual PSB periods. */
#define SAMPLE_BYTES (256 << 10)

static const char psb[] = "\2\202\2\202\2\202\2\202\2\202\2\202\2\202\2\202";

/* Files that are easily mistaken for a dump. */
static const struct {
	size_t offset;
	const char *signature, *advice;
} lookalikes[] = {
	{ 0, "QEVM", "it is QEMU's saved state; take a dump with dump-guest-memory" },
	{ 0, "LibvirtQemud",
	  "it is libvirt's saved state; take a dump with virsh dump --memory-only" },
	{ 0, "PERFILE2", "it is perf's own file; read it with perf script" },
	{ 257, "ustar", "it is a tar archive; unpack it first" },
};

static enum ptd_status classify(const struct ptd_input *input, bool expect_raw,
				enum ptd_source_kind *kind, struct ptd_error *err)
{
	size_t len = PTD_MIN(input->stored_size, SAMPLE_BYTES);
	PTD_AUTO(ptd_free_ptr) uint8_t *start = calloc(SAMPLE_BYTES, 1);

	if (!start)
		return ptd_fail_memory(err);
	if (!len)
		return ptd_fail(err, PTD_CORRUPT, "the file is empty");
	/* In a capture kernel, reading more of /proc/vmcore than its header is not free. */
	if (!ptd_input_read_stored(input, 0, start, PTD_MIN(len, PTD_PAGE_SIZE)))
		return ptd_fail_errno(err, "cannot read it");
	*kind = PTD_SOURCE_DUMP;
	if (ptd_is_dump_header(start, len) || ptd_is_packed(input))
		return PTD_OK;
	for (size_t i = 0; i < PTD_ARRAY_SIZE(lookalikes); i++)
		if (!memcmp(start + lookalikes[i].offset, lookalikes[i].signature,
			    strlen(lookalikes[i].signature)))
			return ptd_fail(err, PTD_UNSUPPORTED, "%s", lookalikes[i].advice);
	*kind = PTD_SOURCE_RAW;
	if (expect_raw || (ptd_input_read_stored(input, 0, start, len) &&
			   memmem(start, len, psb, sizeof(psb) - 1)))
		return PTD_OK;
	return ptd_fail(
		err, PTD_UNSUPPORTED,
		"not a dump in any known format, or its header is damaged; if it is raw PT bytes, use -v packets");
}

enum ptd_status ptd_recognise(const char *path, bool expect_raw, enum ptd_source_kind *kind,
			      struct ptd_error *err)
{
	PTD_AUTO(ptd_input_fini) struct ptd_input input = { .fd = -1 };
	enum ptd_status status;
	struct stat info;

	if (!stat(path, &info) && S_ISDIR(info.st_mode)) {
		*kind = PTD_SOURCE_FOLDER;
		return PTD_OK;
	}
	status = ptd_input_open(&input, path, err);
	if (status == PTD_OK)
		status = classify(&input, expect_raw, kind, err);
	return status == PTD_OK ? PTD_OK : ptd_context(err, status, "%s", path);
}
