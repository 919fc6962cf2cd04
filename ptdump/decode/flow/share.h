/* SPDX-License-Identifier: GPL-2.0 */
/* Gives whole rings to threads. */
#ifndef PTD_DECODE_FLOW_SHARE_H
#define PTD_DECODE_FLOW_SHARE_H

#include "decode/flow/engine.h"

/* One part of some work. Nothing else runs with the same @thread meanwhile. */
typedef enum ptd_status ptd_part_fn(void *ctx, size_t part, struct ptd_engine *engine,
				    unsigned int thread, struct ptd_error *err);
/*
 * Does @count parts, such as rings, that do not depend on each other. Each goes to a thread whole, with an
 * engine of its own; which has several threads if the parts are few. Warnings come afterwards, in the parts'
 * order, and the error is that of the first part that fails.
 */
enum ptd_status ptd_engine_share(struct ptd_engine *engine, size_t count, ptd_part_fn *fn,
				 void *ctx, struct ptd_error *err);

#endif
