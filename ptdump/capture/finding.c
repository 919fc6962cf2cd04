// SPDX-License-Identifier: GPL-2.0
/* Keeps findings. */
#include "capture/finding.h"

#include <stdlib.h>
#include <string.h>

void ptd_finding_set(struct ptd_finding *finding, enum ptd_finding_kind kind, uint64_t number,
		     const char *detail)
{
	free(finding->detail);
	*finding = (struct ptd_finding){ kind, number, detail && *detail ? strdup(detail) : NULL };
}

void ptd_findings_add(struct ptd_findings *findings, enum ptd_finding_kind kind, uint64_t number,
		      const char *detail)
{
	if (findings->count < PTD_MAX_FINDINGS)
		ptd_finding_set(&findings->items[findings->count++], kind, number, detail);
}

void ptd_finding_fini(struct ptd_finding *finding)
{
	ptd_finding_set(finding, PTD_FINDING_NONE, 0, NULL);
}

void ptd_findings_fini(struct ptd_findings *findings)
{
	while (findings->count)
		ptd_finding_fini(&findings->items[--findings->count]);
}
