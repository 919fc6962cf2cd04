/* SPDX-License-Identifier: GPL-2.0 */
/* Runs one instruction at a time on the CPU that the test runs on. */
#ifndef TESTS_REAL_CPU_H
#define TESTS_REAL_CPU_H

#include "base/registers.h"

struct real_cpu {
	uint64_t registers[PTD_REGISTERS], ip, flags;
};

/*
 * Runs the instruction at cpu->ip, or one turn of it, with just those registers. False, with @cpu
 * as it was, if it faults. The caller sees to it that it touches no memory that matters.
 */
bool real_cpu_step(struct real_cpu *cpu);

#endif
