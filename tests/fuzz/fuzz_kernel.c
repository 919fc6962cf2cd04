// SPDX-License-Identifier: GPL-2.0
/* All that a capture reads of a real kernel, damaged: modules, page tables, the log, the clock. */
#include "dump/file/file.h"
#include "overlay.h"

void fuzz_one(struct fuzz_input input)
{
	static const char *const sample = "tests/sample/vmcore.xz";
	static struct overlay overlay;
	static struct ptd_dump *dump;
	struct ptd_error err;

	if (!dump) {
		if (ptd_dump_file_open(&dump, &sample, 1, NULL, &fuzz_host, &err))
			fuzz_fail(err.message, __FILE__, __LINE__);
		overlay_init(&overlay, dump);
	}
	overlay_run(&overlay, input);
}
