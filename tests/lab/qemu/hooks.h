/* SPDX-License-Identifier: GPL-2.0 */
/* What hooks.patch makes QEMU call. */
#ifndef INTEL_PT_HOOKS_H
#define INTEL_PT_HOOKS_H

/*
 * Follows TraceEn. hflags is part of a translation block's key, so only traced code is
 * translated with a call to helper_pt_insn() before each instruction.
 */
#define HF_PT_MASK (1u << 29)

/* Makes the code that is being translated report its loads and stores. */
extern bool pt_translating;

/* Sum up the instruction at @pc for helper_pt_insn(). Called while it is being translated. */
uint32_t pt_describe(CPUX86State *env, target_ulong pc, unsigned int length, bool starts_block);

/* Delivery can itself fault, so several calls of the first may precede one of the second. */
void pt_before_interrupt(CPUX86State *env);
void pt_after_interrupt(CPUX86State *env, int vector, bool software, bool external);

/* Amend the answer to the CPUID leaf that RAX and RCX still name. */
void pt_cpuid(CPUX86State *env, uint32_t *eax, uint32_t *ebx, uint32_t *ecx, uint32_t *edx);

/* Return false if the MSR in ECX is not ours. May raise #GP, unwinding from @host_pc. */
bool pt_wrmsr(CPUX86State *env, uint64_t value, uintptr_t host_pc);
bool pt_rdmsr(CPUX86State *env, uintptr_t host_pc);

/* Returns only if the counter in ECX is not ours. */
void pt_rdpmc(CPUX86State *env);

void pt_charge_pause(CPUX86State *env);

#endif
