/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the rings of each recorder. Each passes over the CPUs that an earlier one has settled. */
#ifndef PTD_EXTRACT_RECORDER_FIND_H
#define PTD_EXTRACT_RECORDER_FIND_H

#include "extract/ring/buffer.h"

/* What the dump says of the in-kernel logger. */
enum ptd_logger {
	PTD_LOGGER_ABSENT,
	PTD_LOGGER_OFF,
	PTD_LOGGER_READ, /* its record accounts for every CPU */
	PTD_LOGGER_DAMAGED,
};

/* Also fills the freeze, the sideband, and what the record knows of the machine and its clock. */
enum ptd_status ptd_find_logger_rings(struct ptd_kernel *kernel, enum ptd_logger *logger,
				      struct ptd_error *err);
/*
 * A running kernel traces on while its code is copied, and may patch that code. So for one of those
 * the changes to code are left to this, which comes after that copy.
 */
enum ptd_status ptd_read_changes_so_far(struct ptd_kernel *kernel, struct ptd_error *err);
/* PTD_UNSUPPORTED names the symbol or the type that is lacking. */
enum ptd_status ptd_find_perf_rings(struct ptd_kernel *kernel, struct ptd_error *err);

/* Whether more CPUs have a PT event than have been found with a ring. */
bool ptd_perf_expects_more(struct ptd_kernel *kernel);
/* Whether the dump has perf's count of PT events. */
bool ptd_perf_is_readable(struct ptd_kernel *kernel);
/* Whether VMXON has switched PT off on @cpu. */
bool ptd_perf_stopped_by_vmx(struct ptd_kernel *kernel, unsigned int cpu);

#endif
