// SPDX-License-Identifier: GPL-2.0
/* Fills OUTDIR, and judges whether a result is whole. */
#include "command/result.h"

#include <stdio.h>
#include <unistd.h>

#include "report/exports.h"
#include "report/manifest.h"

struct file {
	char name[64];
	int fd;
	struct ptd_out out;
};

#define NO_FILE          \
	{                \
		.fd = -1 \
	}

static void file_fini(struct file *file)
{
	ptd_out_fini(&file->out);
	ptd_close_fd(&file->fd);
}

static enum ptd_status file_create(struct file *file, const struct ptd_report *report,
				   struct ptd_outdir *outdir, const char *stem, const char *suffix,
				   struct ptd_error *err)
{
	snprintf(file->name, sizeof(file->name), "%s%s", stem, suffix);
	PTD_TRY(ptd_outdir_create(outdir, file->name, &file->fd, err));
	ptd_out_init(&file->out, file->fd, file->name, report->engine->host);
	return PTD_OK;
}

/* NFS reports a full disk only on close(). */
static enum ptd_status file_finish(struct file *file, struct ptd_error *err)
{
	int fd = file->fd;

	PTD_TRY(ptd_out_flush(&file->out, err));
	file->fd = -1;
	return close(fd) ? ptd_fail_errno(err, "cannot write %s", file->name) : PTD_OK;
}

static enum ptd_status write_file(const struct ptd_report *report, ptd_view_fn *fill,
				  struct ptd_outdir *outdir, const char *stem, const char *suffix,
				  struct ptd_error *err)
{
	PTD_AUTO(file_fini) struct file file = NO_FILE;

	PTD_TRY(file_create(&file, report, outdir, stem, suffix, err));
	PTD_TRY(fill(report, &file.out, err));
	return file_finish(&file, err);
}

/* Writes the whole of one view of one ring. */
static enum ptd_status write_view(const struct ptd_report *base, const struct ptd_ring *ring,
				  ptd_view_fn *view, struct ptd_outdir *outdir, const char *stem,
				  struct ptd_error *err)
{
	static const struct ptd_query whole = { .count = PTD_COUNT_ALL, .to_trace_end = true };
	struct ptd_scope scope = ptd_scope_whole(ring);
	struct ptd_report report = { .capture = base->capture,
				     .query = &whole,
				     .engine = base->engine,
				     .scopes = { &scope, 1, 1 } };

	return write_file(&report, view, outdir, stem, ring->name, err);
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
				   const struct ptd_report *report, struct ptd_outdir *outdir,
				   struct ptd_out *out, struct ptd_error *err)
{
	ptd_vec_for_each(scope, &report->scopes) {
		const struct ptd_ring *ring = scope->ring;

		if (ring->failure)
			continue;
		PTD_TRY(announce(out, ring, "buffer dump: dump.", err));
		if (options->save_only)
			continue;
		PTD_TRY(write_view(report, ring, ptd_view_packets, outdir, "decode.", err));
		PTD_TRY(announce(out, ring, "packet decode: decode.", err));
		PTD_TRY(write_view(report, ring, ptd_view_calls, outdir, "calls.", err));
	}
	return PTD_OK;
}

static enum ptd_status write_perf(const struct ptd_report *report, struct ptd_outdir *outdir,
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
		PTD_TRY(write_file(report, files[i].fill, outdir, "perf.data/", files[i].name,
				   err));
	return PTD_OK;
}

/* Unlike the rest of OUTDIR, the timeline follows the user's query. */
static enum ptd_status write_timeline(const struct ptd_options *options,
				      const struct ptd_report *base, struct ptd_outdir *outdir,
				      struct ptd_error *err)
{
	PTD_AUTO(ptd_report_fini)
	struct ptd_report report = { .capture = base->capture,
				     .query = &options->query,
				     .engine = base->engine };

	PTD_TRY(ptd_report_prepare(&report, NULL, err));
	return write_file(&report, ptd_timeline, outdir, "timeline.json", "", err);
}

enum ptd_status ptd_result_write(const struct ptd_options *options, struct ptd_report *report,
				 struct ptd_outdir *outdir, struct ptd_out *out,
				 struct ptd_error *err)
{
	PTD_AUTO(ptd_stories_fini) struct ptd_stories stories = { 0 };
	PTD_AUTO(file_fini) struct file summary = NO_FILE;
	PTD_AUTO(file_fini) struct file manifest = NO_FILE;
	bool decodes = !options->save_only;

	PTD_TRY(decodes ? ptd_report_prepare(report, NULL, err) :
			  ptd_report_choose(report, NULL, err));
	/* First, so that a filter that names nothing is refused before the long work. */
	if (options->exports & PTD_EXPORT_TIMELINE)
		PTD_TRY(write_timeline(options, report, outdir, err));
	PTD_TRY(write_rings(options, report, outdir, out, err));
	if (decodes) {
		PTD_TRY(ptd_stories_read(&stories, report, err));
		PTD_TRY(file_create(&summary, report, outdir, "summary.txt", "", err));
		ptd_summary_write(&summary.out, report, &stories);
		PTD_TRY(file_finish(&summary, err));
	}
	if (options->exports & PTD_EXPORT_PERF)
		PTD_TRY(write_perf(report, outdir, err));
	PTD_TRY(ptd_capture_save(report->capture, outdir, decodes, report->engine->host, err));
	PTD_TRY(file_create(&manifest, report, outdir, PTD_MANIFEST_FILE, "", err));
	PTD_TRY(ptd_manifest_write(&manifest.out, report, decodes ? &stories : NULL,
				   ptd_result_is_partial(report), err));
	return file_finish(&manifest, err);
}

static bool met_gap(const struct ptd_report *report, const struct ptd_ring *ring, size_t gap)
{
	return report->engine->gaps[ptd_ring_index(report->capture, ring)] >> gap & 1;
}

bool ptd_result_is_partial(const struct ptd_report *report)
{
	bool is_partial = report->capture->damaged;

	ptd_vec_for_each(scope, &report->scopes) {
		is_partial |= scope->ring->damaged;
		for (size_t gap = 0; gap < PTD_GAP_KINDS; gap++)
			is_partial |= ptd_gaps[gap].is_damage && met_gap(report, scope->ring, gap);
	}
	return is_partial;
}

void ptd_result_warn(const struct ptd_report *report)
{
	ptd_vec_for_each(scope, &report->scopes) {
		const struct ptd_ring *ring = scope->ring;
		const char *kind = ring->cpu < 0 ? "ring" : "CPU";

		if (ring->length && ptd_next_psb(ring, 0) == ring->length)
			ptd_warn(report->engine->host,
				 "%s %s: no sync point, so nothing in it can be decoded", kind,
				 ring->name);
		/* The summary says this itself. */
		if (scope->reach != PTD_REACHES_CRASH && report->query->view != PTD_VIEW_SUMMARY)
			ptd_warn(report->engine->host, "%s %s: this is later work. %s", kind,
				 ring->name, ptd_reach_text(scope));
		for (size_t gap = 0; gap < PTD_GAP_KINDS; gap++) {
			/* The capture has already warned of its holes. */
			if (!met_gap(report, ring, gap) || gap == PTD_GAP_TRACE_MISSING ||
			    gap == PTD_GAP_TRACE_ZEROS)
				continue;
			if (ptd_gaps[gap].is_damage)
				ptd_warn(report->engine->host, "%s %s has a gap: %s", kind,
					 ring->name, ptd_gaps[gap].text);
			else if (ptd_gaps[gap].is_warning)
				ptd_warn(
					report->engine->host,
					"%s %s: the kernel's code changed in ways that are not on record, so flow through the changed places may be wrong",
					kind, ring->name);
		}
	}
}
