// SPDX-License-Identifier: GPL-2.0
/* Frames the records of perf.data. */
#include "report/export/perf_record.h"

static size_t padded(size_t len)
{
	return (len + 7) & ~(size_t)7;
}

void ptd_perf_put_padded(struct ptd_out *out, const void *bytes, size_t len)
{
	static const char zeros[8];

	ptd_out_write(out, bytes, len);
	ptd_out_write(out, zeros, padded(len) - len);
}

void ptd_perf_put_record(struct ptd_out *out, uint32_t type, const void *body, size_t len,
			 const struct ptd_perf_origin *origin)
{
	struct perf_event_header header = {
		.type = type,
		.misc = origin ? PERF_RECORD_MISC_KERNEL : 0,
		.size = sizeof(header) + padded(len) + (origin ? sizeof(*origin) : 0),
	};

	ptd_out_write(out, &header, sizeof(header));
	ptd_perf_put_padded(out, body, len);
	if (origin) {
		struct ptd_perf_origin tail = *origin;

		tail.id = PTD_PERF_EVENT_ID;
		ptd_out_write(out, &tail, sizeof(tail));
	}
}
