// SPDX-License-Identifier: GPL-2.0
/* Sets of CPU numbers. */
#include "base/cpuset.h"

void ptd_out_cpuset(struct ptd_out *out, const struct ptd_cpuset *set)
{
	const char *comma = "";

	for (int first = 0, last; first < PTD_MAX_CPUS; first = last + 1) {
		last = first;
		if (!ptd_cpuset_has(set, first))
			continue;
		while (ptd_cpuset_has(set, last + 1))
			last++;
		ptd_out_printf(out, last > first ? "%s%d-%d" : "%s%d", comma, first, last);
		comma = ",";
	}
}
