// SPDX-License-Identifier: GPL-2.0
/* --list: one line for each of many dumps. */
#include "command/program/list.h"

#include "capture/crash_log.h"
#include "command/program/source.h"
#include "report/json/objects.h"
#include "report/text/final_words.h"

struct listed_source {
	const char *path;
	const struct ptd_host *host;
};

static void warn_with_path(void *ctx, const char *message)
{
	const struct listed_source *source = ctx;

	ptd_warn(source->host, "%s%s%s", strstr(message, source->path) ? "" : source->path,
		 strstr(message, source->path) ? "" : ": ", message);
}

static void write_line(struct ptd_out *out, const struct ptd_question *question,
		       const struct ptd_signature *signature, const char *path)
{
	const struct ptd_capture *capture = question->capture;
	const struct ptd_log_line *reason = ptd_crash_log_find(capture);
	const struct ptd_machine *machine = &capture->machine;
	char date[PTD_TIME_SIZE], shown[PTD_ESCAPED_SIZE(PATH_MAX)];

	ptd_escape(shown, sizeof(shown), path, SIZE_MAX);
	if (question->query->json) {
		ptd_json_write_entry(
			out, "dump",
			ptd_json_join(json_pack("{ss so}", "source", shown, "signature",
						ptd_json_signature(capture, signature)),
				      ptd_json_machine(question)));
		return;
	}
	ptd_out_printf(out, "%s\t%s\t%s\t", ptd_date_text(date, machine) ?: "-",
		       *machine->host ? machine->host : "-",
		       *machine->release ? machine->release : "-");
	if (signature->kind)
		ptd_write_signature(out, capture, signature);
	ptd_out_printf(out, "%s\t%s\t%s\n", signature->kind ? "" : "-", reason ? reason->text : "-",
		       shown);
}

/* Only the crashing CPU's ring is read. */
static enum ptd_status list_one(struct ptd_options options, const char *path, struct ptd_out *out,
				const struct ptd_host *host, struct ptd_error *err)
{
	const struct ptd_capture_request request = { &options.cpus, .with_panic_cpu = true,
						     .may_lack_trace = true };
	PTD_AUTO(ptd_source_close) struct ptd_opened_source source = { 0 };
	PTD_AUTO(ptd_engine_fini) struct ptd_engine engine = { 0 };
	const struct ptd_question question = { &source.session.capture, &options.query, &engine,
					       .indexes = &source.session.indexes };
	const char *first = path;
	struct ptd_signature signature;

	options.sources = (__typeof__(options.sources)){ &first, 1, 1 };
	PTD_TRY(ptd_source_open(&source, &options, host, err));
	if (source.session.source.raw_file)
		return ptd_fail(err, PTD_UNSUPPORTED, "this is no dump, but raw PT bytes");
	PTD_TRY(ptd_session_load(&source.session, &request, host, err));
	PTD_TRY(ptd_engine_init(&engine, question.capture, 1, host, err));
	PTD_TRY(ptd_signature_find(&signature, &question, NULL, err));
	write_line(out, &question, &signature, path);
	return PTD_OK;
}

enum ptd_status ptd_list_sources(const struct ptd_options *options, struct ptd_out *out,
				 struct ptd_error *err)
{
	size_t failures = 0;

	ptd_vec_for_each(path, &options->sources) {
		struct listed_source source = { *path, out->host };
		const struct ptd_host host = { warn_with_path, .cancel = out->host->cancel,
					       .ctx = &source };
		enum ptd_status status = list_one(*options, *path, out, &host, err);

		if (status == PTD_CANCELLED)
			return status;
		if (status != PTD_OK)
			warn_with_path(&source, err->message);
		failures += status != PTD_OK;
		PTD_TRY(ptd_out_flush(out, err));
	}
	if (failures)
		return ptd_fail(err, PTD_MISSING, "%zu of %zu could not be read", failures,
				options->sources.count);
	return PTD_OK;
}
