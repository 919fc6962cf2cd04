/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the registers that the kernel printed in its log. */
#ifndef PTD_CAPTURE_LOGGED_REGISTERS_H
#define PTD_CAPTURE_LOGGED_REGISTERS_H

#include "capture/capture.h"

/* Starts zeroed. */
struct ptd_logged_registers {
	struct ptd_saved_registers registers;
	uint64_t ns;
	size_t next_line;
	bool is_of_cpu; /* the last line that named a CPU named the one that is wanted */
};

/* Moves on to the next whole set that @cpu had at @ip. False if there is none. */
bool ptd_logged_registers_next(const struct ptd_capture *capture, int cpu, uint64_t ip,
			       struct ptd_logged_registers *logged);

#endif
