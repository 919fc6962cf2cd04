/* SPDX-License-Identifier: GPL-2.0 */
/* Sets of CPU numbers. */
#ifndef PTD_BASE_CPUSET_H
#define PTD_BASE_CPUSET_H

#include "base/limits.h"
#include "base/out.h"

struct ptd_cpuset {
	uint64_t words[PTD_MAX_CPUS / 64];
};

static inline void ptd_cpuset_add(struct ptd_cpuset *set, unsigned int cpu)
{
	set->words[cpu / 64] |= 1ull << cpu % 64;
}

static inline bool ptd_cpuset_has(const struct ptd_cpuset *set, int cpu)
{
	return cpu >= 0 && cpu < PTD_MAX_CPUS && (set->words[cpu / 64] >> cpu % 64 & 1);
}

/* As the kernel writes such lists: "0,4-7". */
void ptd_out_cpuset(struct ptd_out *out, const struct ptd_cpuset *set);

#endif
