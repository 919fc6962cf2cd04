// SPDX-License-Identifier: GPL-2.0
/* Resolves the function and module names given to -f and -X. */
#include "report/report.h"

#include <stdio.h>

#include "decode/role.h"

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

static bool mark_name(struct ptd_report *report, const char *name, uint8_t mark)
{
	const struct ptd_symbols *symbols = &report->capture->symbols;
	bool found = false;

	for (uint32_t sym = 1; sym < symbols->table.count; sym++) {
		const struct ptd_symbol *symbol = &symbols->table.items[sym];

		if (ptd_name_matches(ptd_symbol_name(symbols, sym), name)) {
			/* An alias stands for the symbol that names its address. */
			uint32_t owner = symbol->size ? sym :
							ptd_symbols_find(symbols, symbol->addr);

			if (owner)
				report->marks[owner] |= mark == PTD_MARK_ONLY ?
								mark | PTD_MARK_BY_NAME :
								mark;
			found = true;
		} else if (symbol->module_len && is_module(ptd_symbol_module(symbols, sym), name)) {
			report->marks[sym] |= mark;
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

		if (!ptd_name_matches(ptd_symbol_name(symbols, sym), "__pfx_*"))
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

/* Names are pasted from an oops or a view: "f+0x10/0x20 [module]", "f()", "[module]". */
static enum ptd_status mark_typed(struct ptd_report *report, const char *typed, uint8_t mark,
				  struct ptd_error *err)
{
	const char *start = typed + strspn(typed, " \t[");
	size_t len = strcspn(start, " \t\r\n+(]");
	const char *rest = start + len + strspn(start + len, " \t\r\n");
	PTD_AUTO(ptd_free_ptr) char *name = strndup(start, len);

	if (!name)
		return ptd_fail_memory(err);
	if (mark_name(report, typed, mark) ||
	    (len && strchr("+([]", *rest) && mark_name(report, name, mark)))
		return PTD_OK;
	return no_such_name(&report->capture->symbols, typed, err);
}

enum ptd_status ptd_report_mark_names(struct ptd_report *report, struct ptd_error *err)
{
	const struct ptd_symbols *symbols = &report->capture->symbols;
	const struct ptd_query *query = report->query;

	if (!query->only.count && !query->except.count)
		return PTD_OK;
	report->marks = calloc(symbols->table.count, 1);
	if (!report->marks)
		return ptd_fail_memory(err);
	ptd_vec_for_each(name, &query->only)
		PTD_TRY(mark_typed(report, *name, PTD_MARK_ONLY, err));
	ptd_vec_for_each(name, &query->except)
		PTD_TRY(mark_typed(report, *name, PTD_MARK_EXCEPT, err));
	return PTD_OK;
}

unsigned int ptd_stack_marks(const struct ptd_report *report, const struct ptd_tracker *tracker)
{
	const struct ptd_outer_frame *outer = NULL;
	size_t outer_count = ptd_outer_frames(tracker->hindsight, &tracker->context, &outer);
	unsigned int marks = 0;

	for (size_t i = tracker->context.frames.count; i--;) {
		const struct ptd_frame *frame = &tracker->context.frames.items[i];

		marks |= report->marks[frame->entry.sym];
		if (frame->kind >= PTD_FRAME_INTERRUPT)
			return marks;
		marks |= report->marks[frame->from.sym];
	}
	for (size_t i = 0; i < outer_count && !outer[i].is_interrupt && !outer[i].is_inferred; i++)
		marks |= report->marks[outer[i].back.sym];
	return marks;
}
