/* SPDX-License-Identifier: GPL-2.0 */
/* Breakpoints and watchpoints, and what sets them off. */
#ifndef PTD_QUERY_TRAVEL_TRAPS_H
#define PTD_QUERY_TRAVEL_TRAPS_H

#include "query/travel/travel.h"

#define PTD_MAX_TRAPS 65536

enum ptd_trap_kind {
	PTD_TRAP_CODE,
	PTD_TRAP_HARDWARE_CODE, /* no different here, but gdb tells them apart */
	PTD_TRAP_WRITE,
	PTD_TRAP_READ,
	PTD_TRAP_ACCESS,
};

struct ptd_trap {
	enum ptd_trap_kind kind;
	uint64_t address, size;
};

/* A zeroed one is empty. */
struct ptd_traps {
	PTD_VEC(struct ptd_trap) code, data; /* each by address */
};

/* Adding one twice changes nothing. False past the limit, or when memory is short. */
bool ptd_traps_add(struct ptd_traps *traps, struct ptd_trap trap);
void ptd_traps_remove(struct ptd_traps *traps, struct ptd_trap trap);
void ptd_traps_fini(struct ptd_traps *traps);

/* The first breakpoint in the @size bytes at @address, or NULL. */
const struct ptd_trap *ptd_breakpoint_in(const struct ptd_traps *traps, uint64_t address,
					 uint64_t size);

/* Goes through a ring's accesses. Set the first three members of a zeroed one. */
struct ptd_watcher {
	const struct ptd_ring *ring;
	enum ptd_direction direction;
	struct ptd_pos pos; /* how far it has come: a hit's, or as ptd_stand.behind or .ahead */

	struct ptd_when when;
	const struct ptd_trap *hit;
	bool is_doubtful; /* the hit's address is */
	bool is_done; /* it came to its limit, or to an end of the ring */
	uint64_t unplaced_stores; /* off the stack, to addresses that are not known */
};

/* Looks at about @count more records, up to a hit. @limit is a position like watcher->pos. */
void ptd_watcher_run(struct ptd_watcher *watcher, const struct ptd_travel *travel,
		     const struct ptd_traps *traps, struct ptd_pos limit, uint64_t count);

#endif
