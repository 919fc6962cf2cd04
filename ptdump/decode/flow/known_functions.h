/* SPDX-License-Identifier: GPL-2.0 */
/* All that ptdump knows of kernel functions by their names. */
#ifndef PTD_DECODE_FLOW_KNOWN_FUNCTIONS_H
#define PTD_DECODE_FLOW_KNOWN_FUNCTIONS_H

#include "decode/flow/flow.h"

/* @pattern is a name, or a prefix and '*'. A name also matches the compiler's name.suffix clones. */
bool ptd_name_matches(const char *name, const char *pattern);

/* What it means that a function is running. enum ptd_function_kind says how it treats the stack. */
enum ptd_function_trait {
	PTD_FN_OOPSES = 1 << 0,
	PTD_FN_PANICS = 1 << 1,
	PTD_FN_STOPS_CPU = 1 << 2, /* because another has crashed */
	PTD_FN_WATCHES = 1 << 3, /* for a lockup or a machine check */
	PTD_FN_IS_LOGGER = 1 << 4,
	PTD_FN_IS_FINAL = 1 << 5, /* the CPU will never switch tasks again */
	PTD_FN_WAITS = 1 << 6, /* for an interrupt, as an idle CPU does */
	PTD_FN_IS_KPROBE_SLOT = 1 << 7, /* where kprobes run the instructions that they displace */
	PTD_FN_IS_PADDING = 1 << 8,
	/* One function has each of these, and is called through a pointer. */
	PTD_FN_SYNCS = 1 << 9, /* every CPU, during a patch */
	PTD_FN_UNLOADS = 1 << 10, /* a module, or one that failed to load */
	PTD_FN_PROTECTS = 1 << 11, /* pages, on every CPU, as when a module is loaded */

	PTD_FN_SCHEDULES = 1 << 12, /* what it calls is the scheduler's routine */
	PTD_FN_WAKES = 1 << 13, /* a task */
	PTD_FN_ENQUEUES = 1 << 14, /* a task becomes ready to run only through one of these */
	PTD_FN_SENDS_CALL =
		1 << 15, /* to another CPU, which is how a wake-up is left to that one */
	PTD_FN_TAKES_WAKES = 1 << 16, /* that were left to it */
	PTD_FN_SPINS = 1 << 17, /* for a lock that is taken */
	PTD_FN_HELPS = 1 << 18, /* so many callers that it says nothing of a bug */
	PTD_FN_REPORTS = 1 << 19, /* a bug that its caller has */
	PTD_FN_HOLDS_TASKS = 1 << 20, /* back, so that a CPU may idle while one is ready */
	PTD_FN_TAKES_IRQ = 1 << 21,
	PTD_FN_GETS_ERROR_CODE = 1 << 22, /* from the CPU, below the frame of its exception */
	PTD_FN_HAS_OWN_STACK = 1 << 23, /* which the CPU switches to */
	PTD_FN_FAILS_CHECK = 1 << 24, /* its caller has just compared a value, and found it bad */
};

unsigned int ptd_function_traits(const char *name);

static inline unsigned int ptd_symbol_traits(const struct ptd_symbols *symbols, uint32_t sym)
{
	return ptd_function_traits(ptd_symbol_name(symbols, sym));
}

/* For those who ask at every call. Starts zeroed. */
struct ptd_trait_cache {
	struct {
		uint32_t sym, traits;
	} slots[4096];
};

static inline unsigned int ptd_cached_traits(struct ptd_trait_cache *cache,
					     const struct ptd_symbols *symbols, uint32_t sym)
{
	__auto_type slot = &cache->slots[sym % PTD_ARRAY_SIZE(cache->slots)];

	if (slot->sym != sym) {
		slot->sym = sym;
		slot->traits = ptd_symbol_traits(symbols, sym);
	}
	return slot->traits;
}

enum ptd_function_kind ptd_function_kind_of(const struct ptd_symbols *symbols, uint32_t sym);
/* The address of the one function that has @trait, or 0. */
uint64_t ptd_function_with_trait(const struct ptd_symbols *symbols, enum ptd_function_trait trait);

#endif
