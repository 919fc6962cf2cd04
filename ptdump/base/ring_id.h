/* SPDX-License-Identifier: GPL-2.0 */
/* Which ring is meant. Its written form is the N of dump.N, and opens a position. */
#ifndef PTD_BASE_RING_ID_H
#define PTD_BASE_RING_ID_H

#include "base/status.h"

#define PTD_RING_NAME_SIZE 32

/* In the order in which rings are listed. */
enum ptd_ring_kind {
	PTD_RING_OF_CPU, /* "3" */
	PTD_RING_FOUND, /* "found-0": by a search of memory */
	PTD_RING_OF_TASK, /* "task-101", and "task-101-1" for that task's second */
};

struct ptd_ring_id {
	enum ptd_ring_kind kind;
	uint32_t number; /* the CPU, the PID, or a count */
	uint32_t copy; /* how many rings of the same task come before it */
};

int ptd_ring_id_compare(struct ptd_ring_id a, struct ptd_ring_id b);
const char *ptd_ring_id_write(char name[PTD_RING_NAME_SIZE], struct ptd_ring_id id);
/* Reads the id that @text begins with, in any case. Returns what follows it, or NULL. */
const char *ptd_ring_id_read(const char *text, struct ptd_ring_id *id);
/* Whether @name is just as ptd_ring_id_write() would write it. Such a name is safe in a path. */
bool ptd_is_ring_name(const char *name);

#endif
