// SPDX-License-Identifier: GPL-2.0
/* Knows the kernel functions that do not simply call and return. */
#include "decode/flow/known_functions.h"

#include <string.h>

#define STARTUP_ALIAS "__pi_"
#define PATCHER "do_sync_core"

static const struct {
	const char *pattern;
	enum ptd_function_kind fn_kind;
} fn_kinds[] = {
	{ "__x86_indirect_*", PTD_FN_THUNK },
	{ "__indirect_thunk_start", PTD_FN_THUNK },
	{ "__SCT__*", PTD_FN_THUNK },
	{ "__static_call_text_start", PTD_FN_THUNK },
	{ "__static_call_return", PTD_FN_THUNK },
	{ "__pfx_*", PTD_FN_THUNK },
	{ "__x86_return_*", PTD_FN_THUNK },
	{ "its_return_thunk", PTD_FN_THUNK },
	{ "call_depth_return_thunk", PTD_FN_THUNK },
	{ "retbleed_return_thunk", PTD_FN_THUNK },
	{ "srso_*", PTD_FN_THUNK },
	{ "return_to_handler", PTD_FN_RETURN_HOOK },
	{ "arch_rethook_trampoline", PTD_FN_RETURN_HOOK },
	{ "__kretprobe_trampoline", PTD_FN_RETURN_HOOK },
	{ "kretprobe_trampoline", PTD_FN_RETURN_HOOK },
	/* __switch_to_asm has just changed stacks when it jumps here. */
	{ "__switch_to", PTD_FN_SWITCH },
	{ "ret_from_fork", PTD_FN_NEW_TASK },
	{ "ret_from_fork_asm", PTD_FN_NEW_TASK },
	/* Not do_idle() or below: idle injection runs those in other tasks. */
	{ "schedule_idle", PTD_FN_IDLE },
	{ "cpu_startup_entry", PTD_FN_IDLE },
	{ "asm_exc_nmi", PTD_FN_NONE },
	{ "asm_exc_*", PTD_FN_EXCEPTION },
	{ "irq_entries_start", PTD_FN_IRQ_STUBS },
	{ "spurious_entries_start", PTD_FN_IRQ_STUBS },
	{ "__irqentry_text_start", PTD_FN_IRQ_STUBS },
	{ "ftrace_regs_call*", PTD_FN_TRACER },
	{ "ftrace_trampoline", PTD_FN_TRACER },
	{ "bpf_trampoline_*", PTD_FN_TRACER },
	/* Every CPU runs this during every patch, and by an indirect call, which shows even after a gap. */
	{ PATCHER, PTD_FN_PATCHER },
};

bool ptd_name_matches(const char *name, const char *pattern)
{
	while (*pattern && *pattern == *name) {
		pattern++;
		name++;
	}
	return *pattern ? *pattern == '*' : !*name || *name == '.';
}

bool ptd_name_matches_any(const char *name, const char *const *patterns)
{
	for (; *patterns; patterns++)
		if (ptd_name_matches(name, *patterns))
			return true;
	return false;
}

enum ptd_function_kind ptd_function_kind_of(const struct ptd_symbols *symbols, uint32_t sym)
{
	const char *name = ptd_symbol_name(symbols, sym);

	if (strstr(name, ".cold"))
		return PTD_FN_COLD;
	/* Newer kernels give the thunks a second name for their boot code, and list that one first. */
	if (ptd_name_matches(name, STARTUP_ALIAS "*"))
		name += strlen(STARTUP_ALIAS);
	for (size_t i = 0; i < PTD_ARRAY_SIZE(fn_kinds); i++)
		if (ptd_name_matches(name, fn_kinds[i].pattern))
			return fn_kinds[i].fn_kind;
	return PTD_FN_NONE;
}

uint64_t ptd_patcher_address(const struct ptd_symbols *symbols)
{
	for (uint32_t sym = 1; sym < symbols->table.count; sym++)
		if (ptd_name_matches(ptd_symbol_name(symbols, sym), PATCHER))
			return symbols->table.items[sym].addr;
	return 0;
}
