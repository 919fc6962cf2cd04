// SPDX-License-Identifier: GPL-2.0
/* The files behind a capture's rings and code. */
#include "capture/files.h"

enum ptd_status ptd_capture_map(struct ptd_capture *capture, int fd, uint64_t length,
				const uint8_t **bytes, struct ptd_error *err)
{
	struct ptd_mapping mapping;

	if (!capture->files)
		capture->files = calloc(1, sizeof(*capture->files));
	if (!capture->files || !ptd_vec_reserve(&capture->files->mappings, 1))
		return ptd_fail_memory(err);
	PTD_TRY(ptd_mapping_init(&mapping, fd, length, err));
	capture->files->mappings.items[capture->files->mappings.count++] = mapping;
	*bytes = mapping.bytes;
	return PTD_OK;
}

enum ptd_status ptd_spill_switches(struct ptd_spill *spill, struct ptd_cpu_sideband *sideband,
				   struct ptd_outdir *outdir, struct ptd_error *err)
{
	size_t count = sideband->switches.count, bytes = count * sizeof(*sideband->switches.items);

	if (!count)
		return PTD_OK;
	if (spill->fd < 0)
		PTD_TRY(ptd_outdir_temp_file(outdir, &spill->fd, err));
	if (!ptd_write_at(spill->fd, sideband->switches.items, bytes, spill->bytes))
		return ptd_fail_errno(err, "cannot write %s",
				      outdir ? "the copy of the task switches" : PTD_TEMP_NAME);
	spill->bytes += bytes;
	ptd_vec_fini(&sideband->switches);
	sideband->switches.count = count;
	return PTD_OK;
}

enum ptd_status ptd_spill_map(const struct ptd_spill *spill, struct ptd_capture *capture,
			      struct ptd_error *err)
{
	const uint8_t *bytes;

	PTD_TRY(ptd_capture_map(capture, spill->fd, spill->bytes, &bytes, err));
	ptd_vec_for_each(sideband, &capture->sideband.cpus) {
		sideband->switches.items = (struct ptd_switch *)bytes;
		bytes += sideband->switches.count * sizeof(*sideband->switches.items);
	}
	return PTD_OK;
}

void ptd_spill_fini(const struct ptd_spill *spill)
{
	ptd_close_fd(&spill->fd);
}
