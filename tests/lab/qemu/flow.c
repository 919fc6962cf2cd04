// SPDX-License-Identifier: GPL-2.0
/*
 * Follows execution and decides which packets it causes, after the SDM's table "Packet
 * Generation under Different Enable Conditions".
 */
#include "unit.h"
#include "exec/exec-all.h"
#include "exec/helper-proto.h"

#define MAX_OVERFLOW_INSTRUCTIONS 5000

static int exec_mode(const struct pt_unit *pt)
{
	if (pt->env->hflags & HF_CS64_MASK)
		return 1;
	return pt->env->hflags & HF_CS32_MASK ? 2 : 0;
}

static bool context_matches(const struct pt_unit *pt)
{
	uint64_t ctl = pt->msr.ctl;

	if (!(ctl & (pt->env->hflags & HF_CPL_MASK ? CTL_USER : CTL_OS)))
		return false;
	return !(ctl & CTL_CR3_FILTER) || (pt->env->cr[3] & ~0x1fULL) == pt->msr.cr3_match;
}

static bool in_range(const struct pt_unit *pt, unsigned int use, uint64_t ip)
{
	for (int n = 0; n < PT_RANGES; n++)
		if (CTL_ADDR_CFG(pt->msr.ctl, n) == use && ip >= pt->msr.range[n][0] &&
		    ip <= pt->msr.range[n][1])
			return true;
	return false;
}

static bool filter_matches(const struct pt_unit *pt, uint64_t ip)
{
	for (int n = 0; n < PT_RANGES; n++)
		if (CTL_ADDR_CFG(pt->msr.ctl, n) == ADDR_CFG_FILTER)
			return in_range(pt, ADDR_CFG_FILTER, ip);
	return true;
}

static void push_return(struct pt_unit *pt, uint64_t ip)
{
	pt->return_top = (pt->return_top + 1) % PT_RETURN_STACK;
	pt->returns[pt->return_top] = ip;
	pt->return_depth = MIN(pt->return_depth + 1, PT_RETURN_STACK);
}

/* Every near return pops, whether or not it goes where its call expected. */
static bool pop_return(struct pt_unit *pt, uint64_t target)
{
	uint64_t expected = pt->returns[pt->return_top];

	if (!pt->return_depth)
		return false;
	pt->return_depth--;
	pt->return_top = (pt->return_top + PT_RETURN_STACK - 1) % PT_RETURN_STACK;
	return expected == target;
}

static void report_mode(struct pt_unit *pt)
{
	if (pt->mode != exec_mode(pt)) {
		pt->mode = exec_mode(pt);
		pt_send_mode(pt, pt->mode);
	}
}

static void report_enable(struct pt_unit *pt, uint64_t target)
{
	/* No return is compressed across a stretch that the decoder did not see. */
	pt->return_depth = 0;
	report_mode(pt);
	pt_send_ip(pt, IP_PGE, target);
	pt_truth_event(pt, "enable", target, 0);
}

/* The target is kept secret if it belongs to a context that is not traced. */
static void report_disable(struct pt_unit *pt, uint64_t target)
{
	if (pt->context_en)
		pt_send_ip(pt, IP_PGD, target);
	else
		pt_send_bare_pgd(pt);
	pt_truth_event(pt, pt->context_en ? "filter" : "context", target, 0);
}

static void report_branch(struct pt_unit *pt, enum pt_kind kind, uint64_t target)
{
	switch (kind) {
	case KIND_JCC:
		pt_send_tnt(pt, true);
		break;
	case KIND_CALL:
		if (target != pt->next_ip)
			push_return(pt, pt->next_ip);
		break;
	case KIND_CALL_INDIRECT:
		push_return(pt, pt->next_ip);
		pt_send_deferrable_tip(pt, target);
		break;
	case KIND_JMP_INDIRECT:
		pt_send_deferrable_tip(pt, target);
		break;
	case KIND_RET:
		if (pop_return(pt, target) && !(pt->msr.ctl & CTL_DIS_RETC))
			pt_send_tnt(pt, true);
		else
			pt_send_ip(pt, IP_TIP, target);
		break;
	case KIND_FAR:
		report_mode(pt);
		pt_send_ip(pt, IP_TIP, target);
		break;
	default:
		break;
	}
}

/* Address ranges are looked at only here: running off a range's end changes nothing. */
static void transfer(struct pt_unit *pt, enum pt_kind kind, uint64_t target)
{
	bool was_on = pt_packet_en(pt);

	pt->context_en = context_matches(pt);
	pt->filter_en = filter_matches(pt, target);
	if (pt->context_en && in_range(pt, ADDR_CFG_STOP, target)) {
		if (was_on)
			pt_send_ip(pt, IP_PGD, target);
		pt_send_trace_stop(pt);
		pt_truth_event(pt, "tracestop", target, 0);
		pt->msr.status |= STATUS_STOPPED;
	} else if (was_on && pt_packet_en(pt)) {
		report_branch(pt, kind, target);
	} else if (was_on) {
		report_disable(pt, target);
	} else if (pt_packet_en(pt)) {
		report_enable(pt, target);
	}
}

static void load_cr3(struct pt_unit *pt, uint64_t next)
{
	bool was_on = pt_packet_en(pt);

	pt->context_en = context_matches(pt);
	if (pt->context_en && (pt->msr.ctl & CTL_OS))
		pt_send_pip(pt);
	if (was_on && !pt_packet_en(pt))
		report_disable(pt, next);
	else if (!was_on && pt_packet_en(pt))
		report_enable(pt, next);
}

static void plan_overflow(struct pt_unit *pt)
{
	uint32_t mean = pt->options->overflow_every;

	pt->until_overflow = mean ? mean / 2 + pt_random(pt, mean) + 1 : UINT64_MAX;
}

/* An overflow starts just after a packet, so that the truth ends where the packets do. */
static void begin_overflow(struct pt_unit *pt, uint64_t ip)
{
	pt_flush(pt);
	pt_truth_event(pt, "overflow", ip, 0);
	pt->overflow_left = 1 + pt_random(pt, MAX_OVERFLOW_INSTRUCTIONS);
	pt->lost = 0;
	plan_overflow(pt);
}

static void end_overflow(struct pt_unit *pt, uint64_t ip, bool resumes)
{
	pt->overflow_left = 0;
	pt->return_depth = 0;
	pt_send_overflow(pt);
	if (resumes && pt_packet_en(pt))
		pt_send_ip(pt, IP_FUP, ip);
	pt_truth_event(pt, "resume", ip, pt->lost);
}

static void retire(struct pt_unit *pt)
{
	if (!pt_packet_en(pt))
		return;
	if (pt->overflow_left) {
		pt->lost++;
		return;
	}
	pt_truth_retire(pt, pt->ip);
	if (pt->until_overflow)
		pt->until_overflow--;
}

/* The WRMSR that set TraceEn has retired, and @ip follows it. */
static void finish_start(struct pt_unit *pt, uint64_t ip)
{
	pt->starting = false;
	pt->context_en = context_matches(pt);
	pt->filter_en = false;
	if (pt->bytes_since_psb)
		pt_send_time(pt);
	else
		pt_send_psb(pt, ip, 0);
	pt_truth_event(pt, "start", ip, 0);
	transfer(pt, KIND_FAR, ip);
}

/*
 * Execution has reached @ip: account for the instruction in flight. Returns false if that is
 * the same instruction again, as after a fault, a restarted block or one round of a REP.
 */
static bool settle(struct pt_unit *pt, uint64_t ip)
{
	enum pt_kind kind = pt->kind;

	pt->kind = KIND_NONE;
	if (pt->starting)
		finish_start(pt, ip);
	if (kind == KIND_NONE)
		return true;
	if (ip == pt->ip && kind != KIND_JMP && kind != KIND_JCC)
		return false;

	retire(pt);
	if (kind == KIND_MOV_CR3) {
		load_cr3(pt, ip);
	} else if (kind == KIND_HALT) {
		pt->slept = true;
	} else if (kind == KIND_JCC && ip == pt->next_ip) {
		if (pt_packet_en(pt))
			pt_send_tnt(pt, false);
	} else if (kind != KIND_PLAIN) {
		transfer(pt, kind, ip);
	}
	if (!pt->until_overflow && (kind == KIND_JCC || kind == KIND_RET || kind == KIND_FAR))
		begin_overflow(pt, ip);
	return true;
}

static void between_instructions(struct pt_unit *pt, uint64_t ip)
{
	if (pt->overflow_left == 1)
		end_overflow(pt, ip, true);
	else if (pt->overflow_left)
		pt->overflow_left--;

	if (pt->bytes_since_psb >= 2048u << CTL_PSB_FREQ(pt->msr.ctl) && !pt->overflow_left) {
		pt->return_depth = 0;
		/* Without PacketEn, PSB+ has no MODE.Exec; the next TIP.PGE must bring one. */
		pt->mode = pt_packet_en(pt) ? exec_mode(pt) : -1;
		pt_send_psb(pt, ip, pt->mode);
	}
}

void helper_pt_insn(CPUX86State *env, target_ulong ip, uint32_t info)
{
	struct pt_unit *pt = pt_unit_of(env);
	bool is_new;

	if (!pt_trigger_en(pt))
		return;
	is_new = settle(pt, ip);
	if (info & INFO_STARTS_BLOCK)
		pt_advance_time(pt);
	if (is_new && pt_trigger_en(pt))
		between_instructions(pt, ip);
	if (is_new)
		pt_values_begin(pt);
	pt->kind = INFO_KIND(info);
	pt->ip = ip;
	pt->next_ip = ip + INFO_LENGTH(info);

	/* Short turns make the CPUs, which share one thread, seem to run side by side. */
	if (++pt->slice >= pt->options->quantum) {
		pt->slice = 0;
		cpu_exit(env_cpu(env));
	}
}

/* SDM volume 2, RET: #GP(0) if the return address is not canonical. RSP still points at it. */
void helper_pt_check_return(CPUX86State *env, target_ulong target)
{
	int64_t top = (int64_t)target >> (env->cr[4] & CR4_LA57_MASK ? 56 : 47);

	if (top && top != -1)
		raise_exception_err_ra(env, EXCP0D_GPF, 0, GETPC());
}

static struct pt_unit *tracing_unit(CPUX86State *env)
{
	struct pt_unit *pt = env->hflags & HF_PT_MASK ? pt_unit_of(env) : NULL;

	return pt && pt_trigger_en(pt) ? pt : NULL;
}

void pt_before_interrupt(CPUX86State *env)
{
	struct pt_unit *pt = tracing_unit(env);

	if (!pt)
		return;
	settle(pt, env->eip);
	pt_advance_time(pt);
	pt->ip = env->eip;
}

void pt_after_interrupt(CPUX86State *env, int vector, bool software, bool external)
{
	struct pt_unit *pt = tracing_unit(env);

	if (!pt)
		return;
	pt_truth_event(pt, external ? "interrupt" : software ? "int" : "fault", pt->ip, vector);
	if (pt_packet_en(pt))
		pt_send_ip(pt, IP_FUP, pt->ip);
	transfer(pt, KIND_FAR, env->eip);
}

void pt_flow_start(struct pt_unit *pt)
{
	pt->kind = KIND_NONE;
	pt->starting = true;
	pt->slept = false;
	pt->mode = -1;
	pt->last_ip_valid = false;
	pt->tnt = 0;
	pt->tnt_count = 0;
	pt->deferred_size = 0;
	pt->overflow_left = 0;
	pt->now = pt_read_tsc(pt);
	pt->last_cyc = pt->now;
	plan_overflow(pt);
	if (pt_trigger_en(pt))
		pt_output_start(pt);
}

/* The WRMSR is in flight, and does not count as traced. */
void pt_flow_stop(struct pt_unit *pt)
{
	if (!pt_trigger_en(pt))
		return;
	if (pt->overflow_left) {
		end_overflow(pt, pt->ip, false);
	} else if (pt_packet_en(pt)) {
		pt_send_ip(pt, IP_FUP, pt->ip);
		pt_send_bare_pgd(pt);
	}
	pt_send_final_padding(pt);
	pt_truth_event(pt, "stop", pt->ip, 0);
}
