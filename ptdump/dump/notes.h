/* SPDX-License-Identifier: GPL-2.0 */
/* ELF notes, and the CPUs' last registers in them. */
#ifndef PTD_DUMP_NOTES_H
#define PTD_DUMP_NOTES_H

#include "base/registers.h"
#include "dump/dump.h"

/* The notes not yet looked at. */
struct ptd_notes {
	const uint8_t *bytes;
	size_t size;
};

struct ptd_note {
	const uint8_t *bytes;
	size_t size;
};

/* Finds the next note of this name and type, and moves @notes past it. */
bool ptd_notes_next(struct ptd_notes *notes, const char *name, uint32_t type,
		    struct ptd_note *note);

/* Those of the CPU whose own variables are at @per_cpu. */
struct ptd_saved_registers ptd_notes_saved_by_kdump(struct ptd_dump *dump, uint64_t per_cpu);
/* Implements ptd_dump.last_ip. @notes are the dump file's, and may be empty. */
bool ptd_notes_last_ip(struct ptd_dump *dump, struct ptd_notes notes, unsigned int cpu,
		       uint64_t *ip);

#endif
