// SPDX-License-Identifier: GPL-2.0
/* The commands that the summary suggests. Each is valid as it stands, in a shell or in crash. */
#include "report/summary/parts.h"
#include "report/text/format.h"

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

struct suggester {
	struct ptd_out *out;
	const struct ptd_question *question;
	const char *indent;
};

static void begin_step(const struct suggester *s, const char *purpose, const char *options)
{
	ptd_out_printf(s->out, "%s# %s\n%s%s %s", s->indent, purpose, s->indent,
		       s->question->query->program ?: "ptdump", options);
}

static void end_step(const struct suggester *s)
{
	const char *operands = s->question->query->operands;

	ptd_out_printf(s->out, "%s%s\n", operands ? " " : "", operands ?: "");
}

static void suggest(const struct suggester *s, const char *purpose, const char *options)
{
	begin_step(s, purpose, options);
	end_step(s);
}

/* Its length less any suffix of the compiler's; or 0 if it could mean more to a shell, or to -f. */
static int plain_length(const char *name)
{
	size_t len = strspn(name, NAME_LETTERS);
	bool is_address = strspn(name, "0123456789abcdefABCDEF") == 16 ||
			  !strncasecmp(name, "0x", 2);

	return (!name[len] || name[len] == '.') && !is_address ? (int)len : 0;
}

static bool has_times(const struct ptd_capture *capture, const struct ptd_final_state *state)
{
	return ptd_has_time(capture, state->times.since);
}

static void add_cpu(const struct suggester *s, const struct ptd_final_state *state)
{
	if (state->scope->ring->cpu >= 0)
		ptd_out_printf(s->out, " -c %d", state->scope->ring->cpu);
}

static void suggest_code(const struct suggester *s, const struct ptd_final_states *states)
{
	const struct ptd_capture *capture = s->question->capture;
	const struct ptd_crash_code *code = &states->code;
	const char *names[PTD_ARRAY_SIZE(code->functions)] = { code->module };
	size_t count = code->module ? 1 : code->function_count;
	bool merges = false;

	for (size_t i = 0; i < count; i++) {
		names[i] = code->module ?: ptd_symbol_name(&capture->symbols, code->functions[i]);
		if (!plain_length(names[i]))
			return;
	}
	ptd_vec_for_each(state, &states->all)
		merges |= state->visit.is_seen && has_times(capture, state) &&
			  has_times(capture, states->crashed);
	begin_step(s,
		   merges ? "the last code, on all CPUs in order of time" :
			    "more of what the last code did",
		   merges ? "-v calls -m" : "-v calls");
	if (!merges)
		add_cpu(s, states->crashed);
	for (size_t i = 0; i < count; i++)
		ptd_out_printf(s->out, " -f %.*s", plain_length(names[i]), names[i]);
	ptd_out_puts(s->out, " -d 1 -n 40");
	end_step(s);
}

/* False unless the logger kept a stalled CPU's way into its loop. */
static bool suggest_way_in(const struct suggester *s, const struct ptd_summary *summary)
{
	const struct ptd_stall *chosen = NULL;
	char pos[PTD_POS_SIZE];

	ptd_vec_for_each(stall, &summary->lead_ups.stalls)
		if (stall->entry && (!chosen || stall->at_end->crashed))
			chosen = stall;
	if (!chosen)
		return false;
	begin_step(s, "the way into the loop", "-v calls -n 40 -e ");
	ptd_out_puts(s->out, ptd_pos_text(pos, chosen->at_end->scope->ring, chosen->entry->pos));
	end_step(s);
	return true;
}

static void suggest_callers(const struct suggester *s, uint32_t sym)
{
	const char *name = ptd_symbol_name(&s->question->capture->symbols, sym);

	if (!plain_length(name))
		return;
	begin_step(s, "who has called that function", "-v callers -g -n 5");
	ptd_out_printf(s->out, " -f %.*s", plain_length(name), name);
	end_step(s);
}

void ptd_write_next_steps(struct ptd_out *out, const struct ptd_question *question,
			  const struct ptd_summary *summary, const char *indent)
{
	const struct suggester s = { out, question, indent };
	const struct ptd_final_states *states = &summary->states;
	bool has_way_in;

	if (question->query->has_end || question->query->to_trace_end)
		return;
	has_way_in = suggest_way_in(&s, summary);
	if (!states->crashed || !ptd_final_state_ends_at_frame(question, states->crashed)) {
		if (question->capture->log.count)
			suggest(&s, "the end of the kernel's log", "-v log -n 60");
		suggest(&s, "the functions that ran most", "-v stats");
		return;
	}
	if (summary->bad_value.trail.end)
		suggest(&s, "the value's whole way back", "-v origin");
	if (states->code.function_count)
		suggest_code(&s, states);
	if (states->code.function_count && !has_way_in)
		suggest_callers(&s, states->code.functions[0]);
	begin_step(&s, "the last instructions", "-v insns");
	add_cpu(&s, states->crashed);
	ptd_out_puts(out, question->query->source_lines ? " -n 40 -l" : " -n 40");
	end_step(&s);
}
