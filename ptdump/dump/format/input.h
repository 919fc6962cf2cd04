/* SPDX-License-Identifier: GPL-2.0 */
/* Random access to the bytes of a dump file, in place even when it is flattened. */
#ifndef PTD_DUMP_FORMAT_INPUT_H
#define PTD_DUMP_FORMAT_INPUT_H

#include "base/host.h"
#include "base/signature.h"
#include "base/vec.h"

#define PTD_MAX_FLAT_RECORDS (1u << 24)

/* @size bytes that belong at @offset of the dump, and lie at @stored_at in the flattened file. */
struct ptd_extent {
	uint64_t offset, size, stored_at;
};

/* Use ptd_input_open(), or set only @buffer, which stays the caller's, and @stored_size. */
struct ptd_input {
	int fd; /* -1 if there is none, unless @buffer is set */
	const uint8_t *buffer;
	uint64_t stored_size;

	uint64_t size; /* of the dump, as `makedumpfile -R` would write it */
	bool flattened;
	bool cut; /* the flattened stream lacks its end mark */
	PTD_VEC(struct ptd_extent) extents; /* in order, not overlapping */
};

/* Opens a file or a block device, to read only. The caller releases @input even after a failure. */
enum ptd_status ptd_input_open(struct ptd_input *input, const char *path, struct ptd_error *err);
/* Indexes @input if it is flattened. */
enum ptd_status ptd_input_init(struct ptd_input *input, const struct ptd_host *host,
			       struct ptd_error *err);
void ptd_input_fini(struct ptd_input *input);

/* Reads the file as it is stored, flattened or not. */
bool ptd_input_read_stored(const struct ptd_input *input, uint64_t at, void *dst, size_t len);
/* Fails past the dump's end. Bytes that no flattened record wrote read as zeros. */
bool ptd_input_read(const struct ptd_input *input, uint64_t offset, void *dst, size_t len);
/* Whether every one of these bytes was really written. */
bool ptd_input_has(const struct ptd_input *input, uint64_t offset, uint64_t len);

#endif
