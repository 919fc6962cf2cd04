// SPDX-License-Identifier: GPL-2.0
/* Gets a source's capture, once. */
#include "session/session.h"

#include "extract/extract.h"
#include "report/text/findings.h"
#include "saved/saved.h"

static void drop_capture(struct ptd_session *session)
{
	ptd_indexes_fini(&session->indexes);
	ptd_capture_fini(&session->capture);
	session->has_capture = false;
}

void ptd_session_fini(struct ptd_session *session)
{
	drop_capture(session);
	if (session->free_dump)
		session->free_dump(&session->source.dump);
	*session = (struct ptd_session){ 0 };
}

static enum ptd_status load(struct ptd_session *session, struct ptd_capture_request request,
			    const struct ptd_host *host, struct ptd_error *err)
{
	const struct ptd_source *source = &session->source;
	struct ptd_capture *capture = &session->capture;

	drop_capture(session);
	if (session->is_lasting)
		request.cpus = NULL;
	if (source->raw_file)
		return ptd_saved_load_raw(capture, source->raw_file, err);
	if (source->folder)
		return ptd_saved_load(capture, source->folder, &request, host, err);
	PTD_TRY(ptd_extract(capture, source->dump, &request, host, err));
	return ptd_extract_check(capture, host, err);
}

enum ptd_status ptd_session_load(struct ptd_session *session,
				 const struct ptd_capture_request *request,
				 const struct ptd_host *host, struct ptd_error *err)
{
	const struct ptd_machine *machine = &session->capture.machine;
	struct ptd_debuginfo *debuginfo = session->source.debuginfo;
	enum ptd_status status = PTD_OK;

	if (!session->has_capture || session->has_searched != request->search)
		status = load(session, *request, host, err);
	/* When we are short of memory or space, what seems lost may well be there. */
	if (status != PTD_SYSTEM && status != PTD_CANCELLED)
		ptd_warn_of_losses(&session->capture, request->cpus, host);
	if (status != PTD_OK) {
		drop_capture(session);
		return status;
	}
	session->has_capture = session->is_lasting && session->capture.rings.count;
	session->has_searched = request->search;
	if (!debuginfo || !debuginfo->check)
		return PTD_OK;
	return debuginfo->check(debuginfo,
				&(struct ptd_kernel_identity){ machine->build_id, machine->release,
							       machine->kaslr_offset },
				err);
}
