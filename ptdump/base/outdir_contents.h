/* SPDX-License-Identifier: GPL-2.0 */
/* The list of a saved folder's files, with their checksums, that its manifest holds. */
#ifndef PTD_BASE_OUTDIR_CONTENTS_H
#define PTD_BASE_OUTDIR_CONTENTS_H

#include <jansson.h>

#include "base/out.h"

/* The `format` of manifest.json, which stands for every file in OUTDIR. */
#define PTD_FORMAT 2

struct ptd_contents {
	json_int_t format; /* 0 when there is no manifest */
	bool is_ours; /* the manifest names ptdump as its writer */
	bool is_altered; /* it does not match its own checksum */
	/* Each file's `size` and `xxh64`, by path. Format 1 gives no checksums, and few sizes. */
	json_t *files;
};

/* Reads the manifest that is called @name. PTD_MISSING if there is none. */
enum ptd_status ptd_contents_read(struct ptd_contents *contents, int folder, const char *name,
				  struct ptd_error *err);
void ptd_contents_fini(struct ptd_contents *contents);

static inline bool ptd_contents_lists(const struct ptd_contents *contents, const char *path)
{
	return json_object_get(contents->files, path);
}

bool ptd_contents_has_sum(const struct ptd_contents *contents, const char *path);
/* Whether @path is listed, and all that is said of it is true of @fd. */
bool ptd_contents_match(const struct ptd_contents *contents, const char *path, int fd);

/* Lists @path as what @fd holds now. False, with errno set, on failure. */
bool ptd_contents_add(struct ptd_contents *contents, const char *path, int fd);

/* Gives @manifest the list, and a checksum of its own, and writes it. */
enum ptd_status ptd_contents_write(const struct ptd_contents *contents, json_t *manifest,
				   struct ptd_out *out, struct ptd_error *err);

#endif
