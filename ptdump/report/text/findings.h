/* SPDX-License-Identifier: GPL-2.0 */
/* The words for findings, and the warnings that they make. */
#ifndef PTD_REPORT_TEXT_FINDINGS_H
#define PTD_REPORT_TEXT_FINDINGS_H

#include "base/out.h"
#include "capture/capture.h"

/* None of these writes a full stop or a newline. */
void ptd_out_finding(struct ptd_out *out, const struct ptd_finding *finding);
void ptd_out_head_by(struct ptd_out *out, const struct ptd_ring *ring);
void ptd_out_ring_notes(struct ptd_out *out, const struct ptd_ring *ring);

/* Warns of all that @capture has lost, in the rings of @cpus and the crashing CPU's. NULL is all. */
void ptd_warn_of_losses(const struct ptd_capture *capture, const struct ptd_cpuset *cpus,
			const struct ptd_host *host);

#endif
