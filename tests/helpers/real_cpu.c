// SPDX-License-Identifier: GPL-2.0
/*
 * One signal's handler swaps the registers in and sets the trap flag. That of the trap, or of a
 * fault, swaps them out again.
 */
#include "real_cpu.h"

#include <signal.h>
#include <string.h>
#include <ucontext.h>

#define TRAP_FLAG 0x100
/* CF, PF, AF, ZF, SF, DF and OF. */
#define OWN_FLAGS 0xcd5

static const int places[PTD_REGISTERS] = { REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
					   REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
					   REG_R12, REG_R13, REG_R14, REG_R15 };
static struct real_cpu *volatile running;
static volatile sig_atomic_t last_signal;
static gregset_t outside;

static void swap(int number, siginfo_t *info, void *context)
{
	greg_t *live = ((ucontext_t *)context)->uc_mcontext.gregs;

	(void)info;
	last_signal = number;
	if (number == SIGUSR1) {
		memcpy(outside, live, sizeof(outside));
		for (unsigned int reg = 0; reg < PTD_REGISTERS; reg++)
			live[places[reg]] = (greg_t)running->registers[reg];
		live[REG_RIP] = (greg_t)running->ip;
		live[REG_EFL] = (greg_t)((live[REG_EFL] & ~OWN_FLAGS) |
					 (running->flags & OWN_FLAGS) | TRAP_FLAG);
		return;
	}
	if (number == SIGTRAP) {
		for (unsigned int reg = 0; reg < PTD_REGISTERS; reg++)
			running->registers[reg] = live[places[reg]];
		running->ip = live[REG_RIP];
		running->flags = live[REG_EFL];
	}
	memcpy(live, outside, sizeof(outside));
}

bool real_cpu_step(struct real_cpu *cpu)
{
	static const int signals[] = { SIGUSR1, SIGTRAP, SIGSEGV, SIGBUS, SIGILL, SIGFPE };
	static char stack[256 << 10];
	struct sigaction action = { .sa_sigaction = swap, .sa_flags = SA_SIGINFO | SA_ONSTACK };
	struct sigaction before[PTD_ARRAY_SIZE(signals)];
	stack_t old_stack;

	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, &old_stack);
	for (size_t i = 0; i < PTD_ARRAY_SIZE(signals); i++)
		sigaction(signals[i], &action, &before[i]);
	running = cpu;
	raise(SIGUSR1);
	running = NULL;
	for (size_t i = 0; i < PTD_ARRAY_SIZE(signals); i++)
		sigaction(signals[i], &before[i], NULL);
	sigaltstack(&old_stack, NULL);
	return last_signal == SIGTRAP;
}
