// SPDX-License-Identifier: GPL-2.0
/* Asks the debuginfo about a place in the trace. */
#include "query/source.h"

#include <string.h>

struct ptd_code_address ptd_code_address_of(const struct ptd_capture *capture,
					    struct ptd_place place)
{
	const struct ptd_symbol *symbol = &capture->symbols.table.items[place.sym];
	struct ptd_code_address address = {
		.addr = place.ip,
		.module = ptd_symbol_module(&capture->symbols, place.sym),
		.build_id = "",
		.function = ptd_symbol_name(&capture->symbols, place.sym),
		.size = symbol->size,
		.offset = place.ip - symbol->addr
	};

	for (size_t i = 0; *address.module && i < capture->modules.count; i++)
		if (!strcmp(capture->modules.items[i].name, address.module))
			address.build_id = capture->modules.items[i].build_id;
	return address;
}

void ptd_frames_at(struct ptd_debuginfo *debuginfo, const struct ptd_capture *capture,
		   struct ptd_place place, bool with_lines, struct ptd_source_frames *frames)
{
	const struct ptd_code_address address = ptd_code_address_of(capture, place);

	frames->count = 0;
	if (debuginfo && place.sym)
		ptd_debuginfo_frames(debuginfo, &address, with_lines, frames);
}
