// SPDX-License-Identifier: GPL-2.0
/* Pages from one dump file. */
#include "dump/file/part.h"

#include "dump/file/page.h"
#include "dump/file/unpack.h"
#include "dump/format/identify.h"

enum ptd_status ptd_part_open(struct ptd_part *part, const char *path, const struct ptd_host *host,
			      struct ptd_error *err)
{
	*part = (struct ptd_part){ 0 };
	PTD_TRY(ptd_input_open(&part->input, path, err));
	PTD_TRY(ptd_unpack(&part->input, UINT64_MAX, host, err));
	if (!ptd_is_dump(&part->input))
		return ptd_fail(err, PTD_UNSUPPORTED, "%s",
				ptd_lookalike_advice(&part->input) ?: "it is not a dump");
	PTD_TRY(ptd_input_init(&part->input, host, err));
	PTD_TRY(ptd_layout_init(&part->layout, &part->input, err));
	if (part->layout.format == PTD_FORMAT_OTHER)
		return ptd_foreign_open(&part->foreign, part->input.fd, &part->layout, err);
	return PTD_OK;
}

void ptd_part_fini(struct ptd_part *part)
{
	ptd_foreign_free(part->foreign);
	ptd_layout_fini(&part->layout);
	ptd_input_fini(&part->input);
}

bool ptd_part_locate(const struct ptd_part *part, uint64_t pfn, struct ptd_stored_page *stored)
{
	struct ptd_page_place place;

	if (!ptd_layout_find(&part->layout, &part->input, pfn, &place))
		return false;
	*stored = (struct ptd_stored_page){ &part->input, place.data.offset, place.data.size,
					    place.flags };
	return true;
}

bool ptd_part_read(struct ptd_part *part, uint64_t pfn, uint8_t page[PTD_PAGE_SIZE])
{
	struct ptd_stored_page stored;

	if (part->foreign)
		return ptd_foreign_read(part->foreign, pfn, page);
	return ptd_part_locate(part, pfn, &stored) && ptd_page_fetch(&stored, page);
}
