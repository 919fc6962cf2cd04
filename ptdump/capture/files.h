/* SPDX-License-Identifier: GPL-2.0 */
/* The files behind a capture's rings and code. They are mapped, so none holds a descriptor. */
#ifndef PTD_CAPTURE_FILES_H
#define PTD_CAPTURE_FILES_H

#include "base/mapping.h"
#include "capture/capture.h"

struct ptd_capture_files {
	PTD_VEC(struct ptd_mapping) mappings;
};

/* As ptd_mapping_init() does, for as long as @capture lasts. */
enum ptd_status ptd_capture_map(struct ptd_capture *capture, int fd, uint64_t length,
				const uint8_t **bytes, struct ptd_error *err);

/*
 * Hundreds of CPUs have more task switches than a capture kernel has memory for, so they move to a
 * file. A list that is there has a count, but nothing allocated.
 */
struct ptd_spill {
	int fd; /* -1 at first */
	uint64_t bytes;
};

/* Moves one CPU's switches out, in the order of the CPUs. They are unusable until ptd_spill_map(). */
enum ptd_status ptd_spill_switches(struct ptd_spill *spill, struct ptd_cpu_sideband *sideband,
				   struct ptd_outdir *outdir, struct ptd_error *err);
enum ptd_status ptd_spill_map(const struct ptd_spill *spill, struct ptd_capture *capture,
			      struct ptd_error *err);
void ptd_spill_fini(const struct ptd_spill *spill);

static inline bool ptd_is_zero(const uint8_t *bytes, size_t len)
{
	return !len || (!bytes[0] && !__builtin_memcmp(bytes, bytes + 1, len - 1));
}

#endif
