/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A sound dump seen through the damage that an input describes. Damage is aimed at what a capture
 * of the sound dump reads, so no input is wasted on bytes that nothing looks at.
 */
#ifndef PTD_FUZZ_OVERLAY_H
#define PTD_FUZZ_OVERLAY_H

#include "harness.h"

#define OVERLAY_MAX_EDITS 32

struct overlay_read {
	uint64_t addr, len;
};

struct overlay_edit {
	uint64_t addr, len;
	uint64_t value; /* repeated over @len bytes */
	bool is_missing;
};

struct overlay_answer {
	char *question;
	uint64_t value;
	bool found;
};

struct overlay {
	struct ptd_dump dump, *sound;
	bool is_decoded; /* some inputs run a view too, which takes far longer */
	bool is_learning;
	PTD_VEC(struct overlay_read) reads;
	PTD_VEC(struct overlay_answer) answers;
	struct overlay_edit edits[OVERLAY_MAX_EDITS];
	size_t edit_count;
};

/* Fills a zeroed @overlay, which is never released. */
void overlay_init(struct overlay *overlay, struct ptd_dump *sound);
/* Runs one command on the dump, damaged as @input says. */
void overlay_run(struct overlay *overlay, struct fuzz_input input);

#endif
