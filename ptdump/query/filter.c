// SPDX-License-Identifier: GPL-2.0
/* Resolves the function and module names given to -f and -X. */
#include "query/question.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/limits.h"
#include "decode/flow/insn.h"
#include "decode/flow/known_functions.h"

#define SUGGESTIONS 3
#define MAX_COMPARED 64

/* modprobe treats '-' and '_' alike, and so do its users. */
static bool is_module(const char *module, const char *name)
{
	for (; *module && *name; module++, name++)
		if (*module != *name && !(*module == '_' && *name == '-'))
			return false;
	return !*module && (!*name || !strcmp(name, ".ko"));
}

/* A name stands for the compiler's copies too, such as f.cold and f.isra.0. */
static bool is_named(const char *name, const char *pattern, bool is_plain)
{
	char stem[PTD_MAX_SYMBOL_LENGTH + 1];
	size_t len;

	if (is_plain)
		return ptd_name_matches(name, pattern);
	len = strcspn(name, ".");
	*(char *)mempcpy(stem, name, len) = '\0';
	return !fnmatch(pattern, name, 0) || (name[len] && !fnmatch(pattern, stem, 0));
}

static bool match_name(struct ptd_question *question, const char *name, uint8_t match)
{
	const struct ptd_symbols *symbols = &question->capture->symbols;
	bool found = false, is_plain = !strpbrk(name, "*?[");

	for (uint32_t sym = 1; sym < symbols->table.count; sym++) {
		const struct ptd_symbol *symbol = &symbols->table.items[sym];

		if (is_named(ptd_symbol_name(symbols, sym), name, is_plain)) {
			/* An alias stands for the symbol that names its address. */
			uint32_t owner = symbol->size ? sym :
							ptd_symbols_find(symbols, symbol->addr);

			if (owner)
				question->matches[owner] |= match == PTD_MATCH_ONLY ?
								    match | PTD_MATCH_BY_NAME :
								    match;
			found = true;
		} else if (symbol->module_len && is_module(ptd_symbol_module(symbols, sym), name)) {
			question->matches[sym] |= match;
			found = true;
		}
	}
	return found;
}

/* Edits from @a to @b; a name that merely holds the other is nearly as good as one typo. */
static unsigned int distance(const char *a, const char *b)
{
	size_t a_len = strnlen(a, MAX_COMPARED), b_len = strnlen(b, MAX_COMPARED);
	unsigned int row[MAX_COMPARED + 1];

	if (strcasestr(b, a))
		return b_len <= a_len + 1 ? 1 : 2 + (b_len - a_len) / 8;
	for (size_t j = 0; j <= b_len; j++)
		row[j] = j;
	for (size_t i = 0; i < a_len; i++) {
		unsigned int diagonal = row[0]++;

		for (size_t j = 0; j < b_len; j++) {
			unsigned int swap = diagonal + (a[i] != b[j]);

			diagonal = row[j + 1];
			row[j + 1] = PTD_MIN(swap, PTD_MIN(row[j], diagonal) + 1);
		}
	}
	return row[b_len];
}

struct suggestion {
	const char *name;
	unsigned int distance;
};

static void suggest(struct suggestion *best, const char *wanted, const char *name)
{
	struct suggestion new = { name, distance(wanted, name) };

	for (size_t i = 0; i < SUGGESTIONS; i++)
		if (best[i].name && !strcmp(best[i].name, name))
			return;
	for (size_t i = 0; i < SUGGESTIONS && new.name; i++) {
		if (!best[i].name || new.distance < best[i].distance) {
			struct suggestion displaced = best[i];

			best[i] = new;
			new = displaced;
		}
	}
}

static enum ptd_status no_such_name(const struct ptd_symbols *symbols, const char *name,
				    struct ptd_error *err)
{
	struct suggestion best[SUGGESTIONS] = { 0 };
	char shown[256];

	ptd_escape(shown, sizeof(shown), name, SIZE_MAX);
	for (uint32_t sym = 1; sym < symbols->table.count; sym++) {
		const struct ptd_symbol *symbol = &symbols->table.items[sym];

		if (!(ptd_symbol_traits(symbols, sym) & PTD_FN_IS_PADDING))
			suggest(best, name, ptd_symbol_name(symbols, sym));
		if (symbol->module_len && symbol->module != symbol[-1].module)
			suggest(best, name, ptd_symbol_module(symbols, sym));
	}
	if (!best[0].name)
		return ptd_fail(err, PTD_NOT_FOUND, "cannot look up '%s': the dump gave no symbols",
				shown);
	ptd_error_set(err, "no function or module is named '%s'; the nearest are %s", shown,
		      best[0].name);
	for (size_t i = 1; i < SUGGESTIONS && best[i].name; i++)
		ptd_error_set(err, "%s, %s", err->message, best[i].name);
	return PTD_NOT_FOUND;
}

/* Whether an instruction begins at @ip, as far as the code can be read. */
static bool begins_instruction(const struct ptd_capture *capture, uint32_t sym, uint64_t ip)
{
	uint64_t at = capture->symbols.table.items[sym].addr;
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	while (at < ip) {
		uint8_t bytes[PTD_MAX_INSN_SIZE];
		size_t len = ptd_code_read(&capture->code, at, bytes, sizeof(bytes));
		struct ptd_insn insn;

		if (!len || !ptd_insn_decode(&decoder, bytes, len, &insn))
			return true;
		at += insn.zydis.length;
	}
	return at == ip;
}

/* Watches the instruction at @offset in each function that is called just @name. */
static enum ptd_status watch_offset(struct ptd_question *question, const char *name,
				    uint64_t offset, struct ptd_error *err)
{
	const struct ptd_symbols *symbols = &question->capture->symbols;
	bool exists = false, found = false;

	for (uint32_t sym = 1; sym < symbols->table.count; sym++) {
		uint64_t start = symbols->table.items[sym].addr;
		uint32_t owner;

		if (strcmp(ptd_symbol_name(symbols, sym), name))
			continue;
		exists = true;
		owner = ptd_symbols_find(symbols, start);
		if (offset >= symbols->table.items[owner].size ||
		    !begins_instruction(question->capture, owner, start + offset))
			continue;
		found = true;
		if (!ptd_vec_push(&question->watched, start + offset))
			return ptd_fail_memory(err);
	}
	if (!exists)
		return no_such_name(symbols, name, err);
	if (!found)
		return ptd_fail(err, PTD_NOT_FOUND,
				"no instruction of %s begins at +%" PRIu64
				"; offsets are decimal unless they start with 0x",
				name, offset);
	return PTD_OK;
}

/* Passes what an oops has before a name: its time, "RIP: 0010:", and the "?" of a stale frame. */
static const char *pass_lead(const char *text)
{
	static const char *const leads[] = { " [ %*[0-9].%*[0-9] ]%n", " RIP:%n", " 0010:%n",
					     " ?%*[ ]%n", " %n" };

	for (size_t i = 0; i < PTD_ARRAY_SIZE(leads); i++) {
		int len = 0;

		sscanf(text, leads[i], &len);
		text += len;
	}
	return text;
}

/* Names are pasted from an oops or a view: "? f+0x10/0x20 [module]", "f+16", "f()", "[module]". */
static enum ptd_status match_typed(struct ptd_question *question, const char *typed, uint8_t match,
				   struct ptd_error *err)
{
	const char *lead = pass_lead(typed), *start = lead + (*lead == '[');
	size_t len = strcspn(start, start == lead ? " \t\r\n+(" : "]");
	const char *rest = start + len + strspn(start + len, " \t\r\n");
	PTD_AUTO(ptd_free_ptr) char *name = strndup(start, len);
	bool is_callers = question->query->view == PTD_VIEW_CALLERS && match == PTD_MATCH_ONLY;
	char *end = NULL;
	uint64_t offset = 0;
	bool is_bare; /* an offset with no size after it */

	if (!name)
		return ptd_fail_memory(err);
	if (*rest == '+')
		offset = strtoull(rest + 1, &end, strncasecmp(rest, "+0x", 3) ? 10 : 16);
	if (end && (end == rest + 1 || !strchr(" \t\r\n/", *end)))
		return no_such_name(&question->capture->symbols, typed, err);
	is_bare = end && *end != '/';
	if (offset && is_callers && is_bare)
		return watch_offset(question, name, offset, err);
	if (!(len && strchr("+([]", *rest) && match_name(question, name, match)) &&
	    !match_name(question, typed, match))
		return no_such_name(&question->capture->symbols, typed, err);
	if (offset && (is_callers || is_bare))
		ptd_warn(question->engine->host,
			 "this takes all of %s; for one instruction, use -v callers -f %s+%" PRIu64,
			 name, name, offset);
	return PTD_OK;
}

enum ptd_status ptd_question_match_names(struct ptd_question *question, struct ptd_error *err)
{
	const struct ptd_symbols *symbols = &question->capture->symbols;
	const struct ptd_query *query = question->query;

	if (!query->only.count && !query->except.count)
		return PTD_OK;
	question->matches = calloc(symbols->table.count, 1);
	if (!question->matches)
		return ptd_fail_memory(err);
	ptd_vec_for_each(name, &query->only)
		PTD_TRY(match_typed(question, *name, PTD_MATCH_ONLY, err));
	ptd_vec_for_each(name, &query->except)
		PTD_TRY(match_typed(question, *name, PTD_MATCH_EXCEPT, err));
	return PTD_OK;
}

unsigned int ptd_stack_matches(const struct ptd_question *question, const struct ptd_cpu *cpu)
{
	const struct ptd_outer_frame *outer = NULL;
	size_t outer_count = ptd_outer_frames(cpu, &outer);
	unsigned int matches = 0;

	for (size_t i = cpu->stack.frames.count; i--;) {
		const struct ptd_frame *frame = &cpu->stack.frames.items[i];

		matches |= question->matches[frame->entry.sym];
		if (frame->kind >= PTD_FRAME_INTERRUPT)
			return matches;
		matches |= question->matches[frame->from.sym];
	}
	for (size_t i = 0; i < outer_count && !outer[i].is_interrupt && !outer[i].is_inferred; i++)
		matches |= question->matches[outer[i].back.sym];
	return matches;
}
