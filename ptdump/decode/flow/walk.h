/* SPDX-License-Identifier: GPL-2.0 */
/* What the walker's own files share. */
#ifndef PTD_DECODE_FLOW_WALK_H
#define PTD_DECODE_FLOW_WALK_H

#include "capture/ranges.h"
#include "decode/flow/walker.h"

/* A walk that takes this many steps and uses no packet is caught in a loop. */
#define PTD_WALK_STRIDE 1024
/* With no sure address for this long, a batch ends anyway, and can no longer be taken back. */
#define PTD_MAX_BATCH_STEPS (1u << 20)

static inline bool ptd_is_kernel_ip(uint64_t ip)
{
	return ip >> 63;
}

/* walk_record.c: adds to the flow. */
struct ptd_step *ptd_walk_own_step(struct ptd_walker *w);

static inline void ptd_walk_add(struct ptd_walker *w, const struct ptd_step *step)
{
	w->out_of_memory |= !ptd_vec_push(&w->flow->steps, step);
}

/* An event at w->at, which may be NULL. The result is always safe to write to. */
struct ptd_step *ptd_walk_event(struct ptd_walker *w, enum ptd_step_kind kind);
/* Makes the transfers that the steps so far lead to, and room for @more. False when memory is short. */
bool ptd_walk_note_transfers(struct ptd_walker *w, size_t more);
/* The trace vouches for w->at, and so for all steps up to it. */
void ptd_walk_be_sure(struct ptd_walker *w);
/* Marks a gap at w->at. Unless it is a mere remark, the walk then waits for an address. */
struct ptd_step *ptd_walk_gap(struct ptd_walker *w, enum ptd_gap cause);
/* Takes back all steps since the last sure address, and marks a gap there. */
void ptd_walk_withdraw(struct ptd_walker *w, enum ptd_gap cause);
/* The next step is later than every time told so far. */
void ptd_walk_settle_time(struct ptd_walker *w);
void ptd_walk_place_times(struct ptd_walker *w);
/* A far transfer or an interrupt led to @ip. */
void ptd_walk_land(struct ptd_walker *w, uint64_t ip);
/* Ends a gap at @block. Returns the event. */
struct ptd_step *ptd_walk_resume(struct ptd_walker *w, struct ptd_step *block);
bool ptd_walk_in_guest(const struct ptd_walker *w);
uint64_t ptd_walk_next_switch(const struct ptd_walker *w);
/* Whether code at @ip, in the CPU's present mode, is the traced kernel's. If not, says why. */
bool ptd_walk_is_ours(const struct ptd_walker *w, uint64_t ip, enum ptd_gap *cause);

/* The next flow packet. The caller uses it up with ptd_walk_consume(). */
static inline struct ptd_flow_packet *ptd_walk_peek(struct ptd_walker *w)
{
	struct ptd_flow_packet *packet = &w->reader.packet;

	if (packet->kind == PTD_FLOW_NONE) {
		ptd_flow_reader_next(&w->reader);
		if (ptd_unlikely(w->pending.last | packet->last_tsc))
			ptd_walk_place_times(w);
	}
	return packet;
}

static inline void ptd_walk_consume(struct ptd_walker *w)
{
	w->reader.packet.kind = PTD_FLOW_NONE;
}

/* walk_code.c: follows the code. Each of these needs PTD_WALK_KERNEL, and may leave it. */
/* Goes on while there are TNT and TIP packets to go by, for a stride at most. */
void ptd_walk_branches(struct ptd_walker *w);
/* Goes on to @ip, which no packet lies before. False if the code does not lead there. */
bool ptd_walk_to(struct ptd_walker *w, uint64_t ip);
/* Whether ptd_walk_to() would get there. */
bool ptd_walk_leads_to(struct ptd_walker *w, uint64_t ip);
/* Goes on through the instruction that @packet, a TIP.PGD, belongs to. Returns that block, or NULL. */
const struct ptd_step *ptd_walk_to_exit(struct ptd_walker *w, const struct ptd_flow_packet *packet);
/* Whether w->at is on a loop that needs no packet. */
bool ptd_walk_is_spinning(struct ptd_walker *w);

/*
 * walk_quickly.c: runs hops, for about @most steps. It needs a TNT bit, and stops when they run out, as an
 * interrupt may then come before the next instruction.
 */
void ptd_walk_quickly(struct ptd_walker *w, size_t most);

/* Whether the next packet is older than a patch that is not on record. */
static inline bool ptd_walk_is_unrecorded(const struct ptd_walker *w)
{
	return w->reader.cursor.offset <= w->ring->unrecorded_end;
}

/* What an instruction that has been patched may have been when it ran. */
struct ptd_versions {
	struct ptd_step *steps[2];
	unsigned int count; /* 0 if it cannot be told */
	bool is_open; /* a static call, which may have led to some other function too */
};

/* walk_versions.c */
/* Of a PTD_STEP_VARIES block that ran at some time within @when. */
struct ptd_versions ptd_walk_versions(struct ptd_walker *w, struct ptd_step *varies,
				      struct ptd_when when);

/* What the packets ahead say of the versions at w->at. */
struct ptd_fit {
	bool fits[2];
	/* If not NULL: a block in the same call frame that every way that fits goes on to. */
	struct ptd_step *rejoin;
	unsigned int packets,
		bit_count; /* how many flow packets are used by then, and what is left of a TNT */
};

/* walk_ahead.c */
struct ptd_fit ptd_walk_try(struct ptd_walker *w, const struct ptd_versions *versions);

/* walk_choice.c: what the PTD_STEP_VARIES block at w->at held. NULL after marking a gap. */
struct ptd_step *ptd_walk_version_that_ran(struct ptd_walker *w);

#endif
