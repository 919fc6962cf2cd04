// SPDX-License-Identifier: GPL-2.0
/* Runs --check on a folder that stands in for a machine's /proc, /sys and /etc: FOLDER [-J] */
#include <stdio.h>

#include "command/program/check.h"

int main(int argc, char **argv)
{
	PTD_AUTO(ptd_out_fini) struct ptd_out out = { 0 };
	bool ready = argc >= 2 && ptd_check_machine(&out, argv[1], argc > 2);

	fwrite(out.text.items, 1, out.text.count, stdout);
	return !ready;
}
