/* SPDX-License-Identifier: GPL-2.0 */
/* Bounds on what a dump may claim, set well above what real machines bring. */
#ifndef PTD_BASE_LIMITS_H
#define PTD_BASE_LIMITS_H

/* docs/limits.md lists each of these. */
#define PTD_MAX_CPUS 16384
#define PTD_MAX_RING_BYTES (4ull << 30)
#define PTD_MAX_KEPT_BYTES (64u << 20)
#define PTD_MAX_TOPA_TABLES 16384
#define PTD_MAX_LIST_LENGTH (1u << 22)
#define PTD_MAX_SYMBOLS (1u << 23)
#define PTD_MAX_SYMBOL_LENGTH 4096
#define PTD_MAX_CODE_BYTES (4ull << 30)
#define PTD_MAX_LOG_BYTES (4u << 20)
#define PTD_LOG_LINE_COST 16 /* what a line counts for, besides its text */
#define PTD_MAX_SIDEBAND_ENTRIES (1u << 23)
#define PTD_MAX_TASK_CHANGES 8192
#define PTD_MAX_LIVE_TASKS 16384
#define PTD_MAX_FINDINGS 32
#define PTD_MAX_RINGS 20000
#define PTD_MAX_CALL_DEPTH 16384
#define PTD_MAX_THREADS 1024

#endif
