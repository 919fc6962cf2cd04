/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the report of the crash in the kernel's log. */
#ifndef PTD_CAPTURE_CRASH_LOG_H
#define PTD_CAPTURE_CRASH_LOG_H

#include "capture/capture.h"

/* Its first line, or NULL if the kernel did not crash or the log has no such report. */
const struct ptd_log_line *ptd_crash_log_find(const struct ptd_capture *capture);
/* The address that "f+0x10/0x20 [module]" or "0xffff..." stands for, or 0. */
uint64_t ptd_logged_address(const struct ptd_symbols *symbols, const char *text);
/* The address at which that report says that the kernel faulted, or 0. */
uint64_t ptd_crash_log_ip(const struct ptd_capture *capture);
/* When that report began. False if there is none. */
bool ptd_crash_log_time(const struct ptd_capture *capture, uint64_t *ns);
void ptd_crash_log_read(const struct ptd_capture *capture, struct ptd_crash_report *report);
/* What follows @prefix on the first line of the crash's oops that has it, or NULL. */
const char *ptd_crash_log_value(const struct ptd_capture *capture, const char *prefix);

#define PTD_MAX_KEY_LINES 8

/* Picks the lines from @first on that say what failed, where, and in which task. Returns how many. */
size_t ptd_crash_log_key_lines(const struct ptd_capture *capture, const struct ptd_log_line *first,
			       const struct ptd_log_line *lines[PTD_MAX_KEY_LINES]);

#endif
