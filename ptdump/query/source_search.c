// SPDX-License-Identifier: GPL-2.0
/*
 * Each compiled file has a unit that is quick to find. A header or an inlined function may be in any
 * unit, so those are sought only in the functions that ran, the newest trace first.
 */
#include "query/source_search.h"

#include "decode/flow/steps.h"

#define STRETCH_BYTES (256u << 10)

struct source_search {
	const struct ptd_question *question;
	struct ptd_nearest *nearest; /* has the pattern */
	int line; /* -1 for an inlined function */
	bool *was_searched; /* by symbol */
	bool is_found, has_file;
	int nearest_line;
	const char *line_file;
	const void *last_seen; /* the name that `nearest` heard of last */
};

static void take_line(struct source_search *search, const struct ptd_source_file *file, int line)
{
	search->has_file = true;
	search->is_found |= !search->line || line == search->line;
	if (line && (!search->nearest_line ||
		     abs(line - search->line) < abs(search->nearest_line - search->line))) {
		search->nearest_line = line;
		search->line_file = file->name;
	}
}

/* A file is compared by as many of its folders as were typed. */
static void hear_of_file(struct source_search *search, const struct ptd_source_file *file)
{
	const char *tail = file->name + strlen(file->name), *wanted = search->nearest->wanted;

	for (; wanted && tail > file->name; wanted = strchr(wanted + 1, '/'))
		tail = memrchr(file->name, '/', tail - file->name) ?: file->name;
	if (search->last_seen != file)
		ptd_nearest_add(search->nearest, tail + (tail != file->name));
	search->last_seen = file;
}

static bool visit_file(void *ctx, const struct ptd_source_file *file, int line)
{
	struct source_search *search = ctx;
	bool is_named = ptd_file_is_named(file, search->nearest->wanted);

	if (is_named)
		take_line(search, file, line);
	else if (!search->has_file)
		hear_of_file(search, file);
	return is_named && !search->is_found;
}

static void visit_frames(struct source_search *search, const struct ptd_source_frames *frames)
{
	ptd_vec_for_each(frame, frames) {
		if (search->line >= 0 && frame->file) {
			visit_file(search, frame->file, (int)frame->line);
		} else if (search->line < 0 && frame != ptd_vec_last(frames) &&
			   search->last_seen != frame->function) {
			search->is_found |= ptd_function_is_named(frame->function,
								  search->nearest->wanted);
			ptd_nearest_add(search->nearest, search->last_seen = frame->function);
		}
	}
}

static void search_function(struct source_search *search, const struct ptd_blocks *blocks,
			    uint32_t sym)
{
	const struct ptd_question *question = search->question;
	const struct ptd_symbol *symbol = &question->capture->symbols.table.items[sym];
	struct ptd_place place = { symbol->addr, sym };
	struct ptd_source_frames frames;
	struct ptd_insn insn;

	search->was_searched[sym] = true;
	for (; place.ip - symbol->addr < symbol->size &&
	       ptd_blocks_insn(blocks, &(struct ptd_step){ 0 }, place.ip, &insn);
	     place.ip += insn.zydis.length) {
		ptd_frames_at(question->debuginfo, question->capture, place, search->line >= 0,
			      &frames);
		visit_frames(search, &frames);
	}
}

static bool search_flows(void *ctx, struct ptd_worker *worker)
{
	struct source_search *search = ctx;

	for (size_t i = 0; i < worker->flow_count; i++)
		ptd_vec_for_each(step, &worker->flows[i].steps)
			if (!search->was_searched[(*step)->sym] && !search->is_found)
				search_function(search, &worker->walker.blocks, (*step)->sym);
	return !search->is_found;
}

static enum ptd_status search_trace(struct source_search *search, struct ptd_error *err)
{
	const struct ptd_capture *capture = search->question->capture;
	PTD_AUTO(ptd_free_ptr) bool *was_searched = calloc(capture->symbols.table.count, 1);
	bool has_more = true;

	if (!was_searched)
		return ptd_fail_memory(err);
	search->was_searched = was_searched;
	for (uint64_t back = 0; has_more; back += STRETCH_BYTES) {
		has_more = false;
		ptd_vec_for_each(ring, &capture->rings) {
			struct ptd_pass pass = { .ring = ring,
						 .last = ring->length - back,
						 .follow = search_flows,
						 .ctx = search };

			if (back >= ring->length || search->is_found)
				continue;
			has_more = true;
			pass.first = ptd_period_before(ring, pass.last, STRETCH_BYTES);
			PTD_TRY(ptd_engine_run(search->question->engine, &pass, err));
		}
	}
	return PTD_OK;
}

enum ptd_status ptd_search_inlined(const struct ptd_question *question, struct ptd_nearest *nearest,
				   bool *is_found, struct ptd_error *err)
{
	struct source_search search = { question, nearest, .line = -1 };
	enum ptd_status status = search_trace(&search, err);

	*is_found = search.is_found;
	return status;
}

enum ptd_status ptd_check_source(const struct ptd_question *question, const char *file, int line,
				 struct ptd_error *err)
{
	struct ptd_nearest nearest = { .wanted = file };
	struct source_search search = { question, &nearest, .line = line };
	char shown[256];

	ptd_escape(shown, sizeof(shown), file, SIZE_MAX);
	if (!question->debuginfo)
		return ptd_fail(err, PTD_USAGE,
				"the file '%s' needs debuginfo: give --vmlinux PATH", shown);
	ptd_debuginfo_each_file(question->debuginfo, line, visit_file, &search);
	if (!search.is_found)
		PTD_TRY(search_trace(&search, err));
	/* That has opened the modules that ran. */
	if (!search.is_found)
		ptd_debuginfo_each_file(question->debuginfo, line, visit_file, &search);
	if (search.is_found)
		return PTD_OK;
	if (search.nearest_line)
		return ptd_fail(
			err, PTD_NOT_FOUND,
			"no code is known at %s:%d; the nearest line that has some is %s:%d", shown,
			line, search.line_file, search.nearest_line);
	ptd_error_set(
		err,
		"no compiled file, nor any header of a function that ran, is named '%s'; a module's files need its own debuginfo",
		shown);
	ptd_nearest_tell(&nearest, err);
	return PTD_NOT_FOUND;
}
