/* SPDX-License-Identifier: GPL-2.0 */
/* The files that -x writes. docs/exports.md describes them. */
#ifndef PTD_REPORT_EXPORT_EXPORTS_H
#define PTD_REPORT_EXPORT_EXPORTS_H

#include "report/view/views.h"

/*
 * The parts of perf's directory format. They hold whole rings, whatever the query. ptd_perf_data()
 * needs an @out that writes to the start of a regular file.
 */
ptd_view_fn ptd_perf_data, ptd_perf_kcore, ptd_perf_kallsyms, ptd_perf_modules;

/* Trace Event JSON of what a prepared question covers. */
ptd_view_fn ptd_timeline;

#endif
