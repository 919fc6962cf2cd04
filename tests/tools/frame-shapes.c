// SPDX-License-Identifier: GPL-2.0
/*
 * For each hex address on standard input, prints how gdb is expected to find the top of its frame, as
 * readelf writes that. Usage: frame-shapes VMCORE
 */
#include <stdio.h>

#include "dump/file/file.h"
#include "extract/extract.h"
#include "session/gdb/frame_shape.h"

static enum ptd_status print_shapes(const char *path, struct ptd_error *err)
{
	static const struct ptd_host host;
	PTD_AUTO(ptd_dump_file_free) struct ptd_dump *dump = NULL;
	PTD_AUTO(ptd_capture_fini) struct ptd_capture capture = { 0 };
	PTD_AUTO(ptd_frame_shapes_fini) struct ptd_frame_shapes shapes = { 0 };
	char line[32];

	PTD_TRY(ptd_dump_file_open(&dump, &path, 1, NULL, &host, err));
	PTD_TRY(ptd_extract(&capture, dump, &(struct ptd_capture_request){ 0 }, &host, err));
	while (fgets(line, sizeof(line), stdin)) {
		struct ptd_frame_shape shape = ptd_frame_shape_at(&shapes, &capture,
								  strtoull(line, NULL, 16));

		if (shape.top_slot)
			puts("exp");
		else if (shape.top_register)
			printf("%s+0\n", ptd_register_name(shape.top_register, PTD_WORD));
		else
			printf("%s+%d\n", shape.goes_by_rbp ? "rbp" : "rsp",
			       shape.goes_by_rbp ? shape.rbp_slot : shape.size);
	}
	return PTD_OK;
}

int main(int argc, char **argv)
{
	struct ptd_error err = { "usage: frame-shapes VMCORE <ADDRESSES" };

	if (argc == 2 && print_shapes(argv[1], &err) == PTD_OK)
		return 0;
	fprintf(stderr, "%s\n", err.message);
	return 1;
}
