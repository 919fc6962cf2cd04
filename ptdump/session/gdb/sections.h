/* SPDX-License-Identifier: GPL-2.0 */
/* Where the kernel put each section of a module's file. */
#ifndef PTD_SESSION_GDB_SECTIONS_H
#define PTD_SESSION_GDB_SECTIONS_H

#include <libelf.h>

#include "base/out.h"
#include "capture/capture.h"

/* Writes gdb's <section> for each that takes up memory. */
void ptd_sections_write(struct ptd_out *out, Elf *elf, const struct ptd_capture *capture,
			const struct ptd_module *module);

#endif
