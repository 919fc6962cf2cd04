// SPDX-License-Identifier: GPL-2.0
/* The one command that crash and vmcore-ptdump both run. */
#include "command/command.h"

#include "command/result.h"
#include "query/value/arguments.h"
#include "report/text/value_notes.h"
#include "saved/share.h"

static enum ptd_status check_source(const struct ptd_options *options,
				    const struct ptd_source *source, struct ptd_error *err)
{
	if (source->raw_file && (options->outdir || options->query.view != PTD_VIEW_PACKETS))
		return ptd_fail(
			err, PTD_UNSUPPORTED,
			"this is no dump, but raw PT bytes with no code; only -v packets can show them");
	if (ptd_query_needs_lines(&options->query) && !source->debuginfo)
		return ptd_fail(err, PTD_USAGE, "%s needs debuginfo: give --vmlinux PATH",
				options->query.source_lines ? "-l" : "the lines view");
	return PTD_OK;
}

static enum ptd_status get_capture(struct ptd_session *session, const struct ptd_options *options,
				   struct ptd_outdir *outdir, const struct ptd_host *host,
				   struct ptd_error *err)
{
	bool in_place = outdir && ptd_outdir_is_source(outdir);
	/* The position of -e may lie in any ring, and so may what woke a task, or a store. */
	bool needs_all = in_place || (!outdir && (options->query.has_end ||
						  options->query.view == PTD_VIEW_TASKS ||
						  options->query.view == PTD_VIEW_ORIGIN));
	bool is_log = options->query.view == PTD_VIEW_LOG;
	struct ptd_capture_request request = {
		.cpus = (options->has_cpus && !needs_all) || is_log ? &options->cpus : NULL,
		.with_panic_cpu = options->panic_cpu,
		.may_lack_trace = is_log,
		.search = options->search,
		.is_for_views = !outdir,
		.check_all = options->query.view == PTD_VIEW_INFO,
		.threads = options->threads,
		.outdir = in_place || options->share ? NULL : outdir,
	};

	if (options->share && !ptd_outdir_is_new(outdir))
		return ptd_fail(
			err, PTD_USAGE,
			"--share needs a new or empty folder, so that nothing else is sent with it");
	return ptd_session_load(session, &request, host, err);
}

/* The capture has what most questions need of them, and a capture kernel can ill spare 10 MB. */
static void shed_names(const struct ptd_query *query, struct ptd_final_memory *memory)
{
	if (!memory->dump || !memory->dump->shed_names || ptd_query_is_of_values(query))
		return;
	ptd_final_memory_prepare(memory);
	memory->dump->shed_names(memory->dump);
}

/* Settles -c. CPUs in a range may lack a trace, as long as one has it. */
static enum ptd_status choose_cpus(struct ptd_cpuset *cpus, const struct ptd_options *options,
				   const struct ptd_capture *capture, const struct ptd_host *host,
				   struct ptd_error *err)
{
	unsigned int nr_cpus = capture->machine.nr_cpus;
	int crash_cpu = capture->machine.panic_cpu, untraced = -1, untraced_count = 0;
	struct ptd_cpuset traced = { 0 };
	bool found = false;

	*cpus = options->cpus;
	if (options->panic_cpu && crash_cpu < 0)
		return ptd_fail(err, PTD_NOT_FOUND,
				"-c panic: no CPU is known to have crashed in this dump");
	if (options->panic_cpu)
		ptd_cpuset_add(cpus, crash_cpu);
	ptd_vec_for_each(ring, &capture->rings)
		if (ring->cpu >= 0)
			ptd_cpuset_add(&traced, ring->cpu);
	for (int cpu = PTD_MAX_CPUS; cpu--;) {
		if (!ptd_cpuset_has(cpus, cpu))
			continue;
		if (ptd_cpuset_has(&traced, cpu)) {
			found = true;
		} else if (nr_cpus && (unsigned int)cpu >= nr_cpus) {
			return ptd_fail(err, PTD_NOT_FOUND,
					"there is no CPU %d; this machine has CPUs 0-%u", cpu,
					nr_cpus - 1);
		} else {
			untraced = cpu;
			untraced_count++;
		}
	}
	if (!untraced_count)
		return PTD_OK;
	ptd_error_set(err, "CPU %d%s no trace here; -v info lists those that do", untraced,
		      untraced_count > 1 ? " and others have" : " has");
	if (found)
		ptd_warn(host, "%s", err->message);
	return found ? PTD_OK : PTD_NOT_FOUND;
}

static enum ptd_status show_view(struct ptd_question *question, const struct ptd_cpuset *cpus,
				 struct ptd_out *out, struct ptd_error *err)
{
	enum ptd_view view = question->query->view;
	enum ptd_status status;

	if (view == PTD_VIEW_INFO)
		PTD_TRY(ptd_question_choose(question, cpus, err));
	else if (view != PTD_VIEW_LOG)
		PTD_TRY(ptd_question_prepare(question, cpus, err));
	status = ptd_values_verdict(question->values, ptd_view_function(view)(question, out, err),
				    err);
	if (ptd_code_is_out_of_memory(&question->capture->code))
		return ptd_fail_memory(err);
	return status == PTD_OK ? ptd_out_flush(out, err) : status;
}

static enum ptd_status run(const struct ptd_options *options, struct ptd_session *session,
			   struct ptd_outdir *outdir, struct ptd_out *out, bool *partial,
			   struct ptd_error *err)
{
	/* A folder is the same whatever debuginfo was at hand, and wherever it is taken. */
	static const struct ptd_query summary = { .program = PTD_PROGRAM, .operands = "." };
	const struct ptd_host *host = out->host;
	struct ptd_capture *capture = &session->capture;
	PTD_AUTO(ptd_engine_fini) struct ptd_engine engine = { 0 }, inner = { 0 };
	/* Values read the dump, which only this thread may do; and to list them, decode in mid-list. */
	bool lists_values = ptd_query_lists_values(&options->query);
	PTD_AUTO(ptd_values_fini)
	struct ptd_values values = { lists_values ? &inner : &engine,
				     .memory.dump = session->source.dump };
	PTD_AUTO(ptd_prototypes_fini) struct ptd_prototypes prototypes = { 0 };
	PTD_AUTO(ptd_question_fini)
	struct ptd_question question = {
		.capture = capture,
		.query = outdir ? &summary : &options->query,
		.engine = &engine,
		.indexes = &session->indexes,
		.debuginfo = outdir ? NULL : session->source.debuginfo,
		.values = &values,
		.prototypes = &prototypes,
	};
	struct ptd_cpuset chosen;
	const struct ptd_cpuset *cpus = options->has_cpus ? &chosen : NULL;

	PTD_TRY(get_capture(session, options, outdir, host, err));
	shed_names(&options->query, &values.memory);
	if (cpus)
		PTD_TRY(choose_cpus(&chosen, options, capture, host, err));
	if (options->share)
		PTD_TRY(ptd_share_capture(capture, outdir, host, err));
	PTD_TRY(ptd_engine_init(&engine, capture, lists_values ? 1 : options->threads, host, err));
	if (lists_values)
		PTD_TRY(ptd_engine_init(&inner, capture, 1, host, err));
	if (outdir) {
		PTD_TRY(ptd_engine_note_pages(&engine, err));
		PTD_TRY(ptd_time_left_out_crash(&question, &capture->crash_tsc, err));
		PTD_TRY(ptd_result_write(options, &question, session->source.debuginfo, cpus,
					 outdir, out, err));
	} else if (options->serve) {
		PTD_TRY(ptd_question_prepare(&question, cpus, err));
		return options->serve(options->server, &question, err);
	} else {
		PTD_TRY(show_view(&question, cpus, out, err));
	}
	ptd_result_warn(&question);
	ptd_warn_of_values(&question);
	*partial = ptd_result_is_partial(&question);
	return PTD_OK;
}

enum ptd_status ptd_command_run(const struct ptd_options *options, struct ptd_session *session,
				int out_fd, const struct ptd_host *host, bool *partial,
				struct ptd_error *err)
{
	struct ptd_outdir_request request = {
		.path = options->outdir,
		.replace = options->replace,
		.source = options->sources.count ? options->sources.items[0] : NULL,
	};
	PTD_AUTO(ptd_outdir_free) struct ptd_outdir *outdir = NULL;
	PTD_AUTO(ptd_out_fini) struct ptd_out out = { 0 };
	/* The rings go straight into OUTDIR, so that they are safe first. That takes a new capture. */
	PTD_AUTO(ptd_session_fini) struct ptd_session saving = { .source = session->source };
	enum ptd_status status;

	PTD_TRY(check_source(options, &session->source, err));
	if (options->outdir)
		PTD_TRY(ptd_outdir_open(&request, host, &outdir, err));
	ptd_out_init(&out, out_fd, "the output", host);
	status = run(options, outdir ? &saving : session, outdir, &out, partial, err);
	if (session->source.debuginfo)
		ptd_debuginfo_settle(session->source.debuginfo, host);
	/* The user will mend the command and run it again, and should not then need -F. */
	if (outdir && (status == PTD_USAGE || status == PTD_NOT_FOUND || status == PTD_UNSUPPORTED))
		ptd_outdir_withdraw(outdir);
	return status;
}

enum ptd_exit ptd_exit_status(enum ptd_status status, bool partial)
{
	switch (status) {
	case PTD_OK:
		return partial ? PTD_EXIT_PARTIAL : PTD_EXIT_OK;
	case PTD_USAGE:
		return PTD_EXIT_USAGE;
	case PTD_NO_TRACE:
		return PTD_EXIT_NO_TRACE;
	default:
		return PTD_EXIT_ERROR;
	}
}
