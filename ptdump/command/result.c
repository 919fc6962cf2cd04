// SPDX-License-Identifier: GPL-2.0
/* Fills OUTDIR, and judges whether a result is whole. */
#include "command/result.h"

#include "report/export/exports.h"
#include "report/export/manifest.h"
#include "report/text/final_words.h"
#include "saved/saved.h"

static enum ptd_status write_file(const struct ptd_question *question, ptd_view_fn *fill,
				  struct ptd_outdir *outdir, const char *stem, const char *suffix,
				  struct ptd_error *err)
{
	PTD_AUTO(ptd_outdir_file_fini) struct ptd_outdir_file file = PTD_NO_OUTDIR_FILE;

	PTD_TRY(ptd_outdir_create(outdir, &file, stem, suffix, err));
	PTD_TRY(fill(question, &file.out, err));
	return ptd_outdir_finish(outdir, &file, err);
}

/* Writes the whole of one view of one ring. */
static enum ptd_status write_view(const struct ptd_question *base, const struct ptd_ring *ring,
				  ptd_view_fn *view, struct ptd_outdir *outdir, const char *stem,
				  struct ptd_error *err)
{
	static const struct ptd_query whole = { .count = PTD_COUNT_ALL, .to_trace_end = true };
	struct ptd_scope scope = ptd_scope_whole(ring);
	struct ptd_question question = { .capture = base->capture,
					 .query = &whole,
					 .engine = base->engine,
					 .indexes = base->indexes,
					 .scopes = { &scope, 1, 1 } };

	return write_file(&question, view, outdir, stem, ring->name, err);
}

/* A reader who has left the pager still wants the folder. */
static enum ptd_status announce(struct ptd_out *out, const struct ptd_ring *ring, const char *what,
				struct ptd_error *err)
{
	enum ptd_status status;

	ptd_out_printf(out, "[%s] %s%s\n", ring->name, what, ring->name);
	status = ptd_out_flush(out, err);
	return status == PTD_CLOSED ? PTD_OK : status;
}

static enum ptd_status write_rings(const struct ptd_options *options,
				   const struct ptd_question *question, struct ptd_outdir *outdir,
				   struct ptd_out *out, struct ptd_error *err)
{
	ptd_vec_for_each(scope, &question->scopes) {
		const struct ptd_ring *ring = scope->ring;

		if (ptd_ring_failed(ring))
			continue;
		PTD_TRY(announce(out, ring, "buffer dump: dump.", err));
		if (options->save_only)
			continue;
		PTD_TRY(write_view(question, ring, ptd_view_packets, outdir, "decode.", err));
		PTD_TRY(announce(out, ring, "packet decode: decode.", err));
		PTD_TRY(write_view(question, ring, ptd_view_calls, outdir, "calls.", err));
	}
	return PTD_OK;
}

static enum ptd_status write_perf(const struct ptd_question *question, struct ptd_outdir *outdir,
				  struct ptd_error *err)
{
	static const struct {
		const char *name;
		ptd_view_fn *fill;
	} files[] = {
		{ "data", ptd_perf_data },
		{ "kcore_dir/kcore", ptd_perf_kcore },
		{ "kcore_dir/kallsyms", ptd_perf_kallsyms },
		{ "kcore_dir/modules", ptd_perf_modules },
	};

	for (size_t i = 0; i < PTD_ARRAY_SIZE(files); i++)
		PTD_TRY(write_file(question, files[i].fill, outdir, PTD_PERF_FOLDER "/",
				   files[i].name, err));
	return PTD_OK;
}

/* Unlike the rest of OUTDIR, the timeline follows the user's query. */
static enum ptd_status write_timeline(const struct ptd_options *options,
				      const struct ptd_question *base,
				      struct ptd_debuginfo *debuginfo,
				      const struct ptd_cpuset *cpus, struct ptd_outdir *outdir,
				      struct ptd_error *err)
{
	PTD_AUTO(ptd_question_fini)
	struct ptd_question question = { .capture = base->capture,
					 .query = &options->query,
					 .engine = base->engine,
					 .indexes = base->indexes,
					 .debuginfo = debuginfo };

	PTD_TRY(ptd_question_prepare(&question, cpus, err));
	return write_file(&question, ptd_timeline, outdir, PTD_TIMELINE_FILE, "", err);
}

static enum ptd_status write_summary(const struct ptd_question *question,
				     const struct ptd_summary *summary, struct ptd_outdir *outdir,
				     struct ptd_error *err)
{
	PTD_AUTO(ptd_outdir_file_fini) struct ptd_outdir_file file = PTD_NO_OUTDIR_FILE;

	PTD_TRY(ptd_outdir_create(outdir, &file, PTD_SUMMARY_FILE, "", err));
	ptd_summary_write(&file.out, question, summary);
	return ptd_outdir_finish(outdir, &file, err);
}

/* Only the code that the trace ran may be shared, so that must be found even with -r. */
static enum ptd_status walk_rings(const struct ptd_question *question, struct ptd_error *err)
{
	ptd_vec_for_each(scope, &question->scopes)
		PTD_TRY(ptd_engine_run(
			question->engine,
			&(struct ptd_pass){ .ring = scope->ring, .last = UINT64_MAX }, err));
	return PTD_OK;
}

/* @summary is NULL when nothing was decoded. Then all of the code is kept, and no word of data. */
static enum ptd_status commit(const struct ptd_question *question,
			      const struct ptd_signature *signature,
			      const struct ptd_summary *summary, struct ptd_outdir *outdir,
			      struct ptd_error *err)
{
	const struct ptd_capture *capture = question->capture;
	struct ptd_capture saved = *capture;
	json_auto_t *manifest = ptd_manifest_make(question, signature,
						  summary ? &summary->states : NULL,
						  ptd_result_is_partial(question));

	if (!manifest)
		return ptd_fail_memory(err);
	/* The place of a freeze is named by the call before it. */
	ptd_code_mark(&capture->code, question->engine->walked,
		      capture->freeze.ip - PTD_MAX_INSN_SIZE, PTD_MAX_INSN_SIZE);
	saved.trail = summary ? summary->bad_value.trail : (struct ptd_trail){ 0 };
	if (!ptd_outdir_is_source(outdir))
		PTD_TRY(ptd_saved_write(
			&saved, outdir,
			summary || capture->is_shared ? question->engine->walked : NULL, err));
	return ptd_outdir_commit(outdir, manifest, err);
}

/* The signature may need the end of one ring decoded. If that fails, the trace is still saved. */
static enum ptd_status commit_raw(const struct ptd_question *question, struct ptd_outdir *outdir,
				  struct ptd_error *err)
{
	struct ptd_signature signature;
	bool is_signed = ptd_signature_find(&signature, question, NULL, err) == PTD_OK;

	if (question->capture->is_shared && !ptd_outdir_is_source(outdir))
		PTD_TRY(walk_rings(question, err));
	return commit(question, is_signed ? &signature : NULL, NULL, outdir, err);
}

static enum ptd_status write_all(const struct ptd_options *options, struct ptd_question *question,
				 struct ptd_debuginfo *debuginfo, const struct ptd_cpuset *cpus,
				 struct ptd_outdir *outdir, struct ptd_out *out,
				 struct ptd_error *err)
{
	PTD_AUTO(ptd_summary_fini) struct ptd_summary summary = { 0 };
	bool decodes = !options->save_only;

	if (decodes)
		PTD_TRY(ptd_question_prepare(question, cpus, err));
	/* First, so that a filter that names nothing is refused before the long work. */
	if (options->exports & PTD_EXPORT_TIMELINE)
		PTD_TRY(write_timeline(options, question, debuginfo, cpus, outdir, err));
	PTD_TRY(write_rings(options, question, outdir, out, err));
	if (decodes) {
		PTD_TRY(ptd_summary_read(&summary, question, err));
		PTD_TRY(write_summary(question, &summary, outdir, err));
	}
	if (options->exports & PTD_EXPORT_PERF)
		PTD_TRY(write_perf(question, outdir, err));
	return decodes ? commit(question, &summary.signature, &summary, outdir, err) :
			 commit_raw(question, outdir, err);
}

enum ptd_status ptd_result_write(const struct ptd_options *options, struct ptd_question *question,
				 struct ptd_debuginfo *debuginfo, const struct ptd_cpuset *cpus,
				 struct ptd_outdir *outdir, struct ptd_out *out,
				 struct ptd_error *err)
{
	/* Decoding needs far more time and room than the trace does, and must not cost us that. */
	bool saves_first = ptd_outdir_is_new(outdir) && !question->capture->is_shared &&
			   (!options->save_only || options->exports);
	enum ptd_status status;

	PTD_TRY(ptd_question_choose(question, cpus, err));
	if (saves_first)
		PTD_TRY(commit_raw(question, outdir, err));
	status = write_all(options, question, debuginfo, cpus, outdir, out, err);
	if (saves_first && (status == PTD_SYSTEM || status == PTD_CANCELLED))
		ptd_warn(question->engine->host, "%s has the whole trace, as -r saves it",
			 options->outdir);
	return status;
}

/* These views say which gaps bear on them. The others answer for all that was read. */
static bool is_slice(const struct ptd_question *question)
{
	enum ptd_view view = question->query->view;

	return view != PTD_VIEW_SUMMARY && view != PTD_VIEW_INFO && view != PTD_VIEW_PACKETS;
}

static bool met_gap(const struct ptd_question *question, const struct ptd_ring *ring, size_t gap)
{
	uint32_t met = question->engine->gaps[ptd_ring_number(question->capture, ring)];

	return (is_slice(question) ? ptd_question_shown_gaps(question, ring) : met) >> gap & 1;
}

/* Whether the dump's holes are all that is wrong with @ring. A view marks those that it meets. */
static bool has_only_holes(const struct ptd_ring *ring)
{
	bool has_one = false;

	ptd_vec_for_each(hole, &ring->holes) {
		if (hole->cause == PTD_HOLE_ALTERED)
			return false;
		has_one |= ptd_hole_is_damage(hole);
	}
	return has_one && !ring->notes.count && !ptd_ring_failed(ring);
}

/* A view marks only the first hole of a period, and that may be one that is no damage. */
static bool shows_gap_over_damage(const struct ptd_question *question, const struct ptd_ring *ring)
{
	uint32_t shown = ptd_question_shown_gaps(question, ring);

	for (size_t i = 1; i < ring->holes.count; i++) {
		const struct ptd_hole *hole = &ring->holes.items[i], *before = hole - 1;

		if (ptd_hole_is_damage(hole) && !ptd_hole_is_damage(before) &&
		    (shown >> ptd_gap_of_hole(before) & 1) &&
		    ptd_next_psb(ring, before->offset) > hole->offset)
			return true;
	}
	return false;
}

/* A view that goes back to the ring's start may also lack what lies before its first PSB. */
static bool is_spared(const struct ptd_question *question, const struct ptd_scope *scope)
{
	return is_slice(question) && has_only_holes(scope->ring) &&
	       !shows_gap_over_damage(question, scope->ring) &&
	       (scope->first || question->query->count != PTD_COUNT_ALL ||
		scope->ring->holes.items[0].offset > ptd_next_psb(scope->ring, 0));
}

bool ptd_result_is_partial(const struct ptd_question *question)
{
	bool is_partial = question->capture->damaged ||
			  (question->values && question->values->is_contradicted);

	ptd_vec_for_each(scope, &question->scopes) {
		is_partial |= scope->ring->damaged && !is_spared(question, scope);
		for (size_t gap = 0; gap < PTD_GAP_KINDS; gap++)
			is_partial |= ptd_gaps[gap].is_damage &&
				      met_gap(question, scope->ring, gap);
	}
	return is_partial;
}

void ptd_result_warn(const struct ptd_question *question)
{
	ptd_vec_for_each(scope, &question->scopes) {
		const struct ptd_ring *ring = scope->ring;
		const char *kind = ring->cpu < 0 ? "ring" : "CPU";
		bool is_unsure = false;

		if (ring->length && ptd_next_psb(ring, 0) == ring->length)
			ptd_warn(question->engine->host,
				 "%s %s: no sync point, so nothing in it can be decoded", kind,
				 ring->name);
		/* The summary says this itself. */
		if (scope->reach != PTD_REACHES_CRASH &&
		    (question->query->view != PTD_VIEW_SUMMARY || question->query->is_for_gdb))
			ptd_warn(question->engine->host, "%s %s: this is later work. %s", kind,
				 ring->name, ptd_reach_text(scope));
		for (size_t gap = 0; gap < PTD_GAP_KINDS; gap++) {
			/* The capture has already warned of its holes. */
			if (!met_gap(question, ring, gap) || gap == PTD_GAP_TRACE_MISSING ||
			    gap == PTD_GAP_TRACE_ZEROS || gap == PTD_GAP_ALTERED)
				continue;
			if (gap == PTD_GAP_ASTRAY)
				ptd_warn(
					question->engine->host,
					"%s %s: a branch leads into the middle of an instruction; it is a wild one, or the trace is damaged",
					kind, ring->name);
			else if (ptd_gaps[gap].is_damage)
				ptd_warn(question->engine->host, "%s %s has a gap: %s", kind,
					 ring->name, ptd_gaps[gap].text);
			else if (ptd_gaps[gap].doubts_code)
				is_unsure = true;
		}
		if (is_unsure)
			ptd_warn(
				question->engine->host,
				"%s %s: the kernel's code changed in ways that are not on record, so flow through the changed places may be wrong",
				kind, ring->name);
	}
}
