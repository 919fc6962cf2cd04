// SPDX-License-Identifier: GPL-2.0
/* What the views say of a CPU that stopped its own trace. */
#include "scene.h"

#include <string.h>

SCENE(stopped_and_error_are_said_in_info_and_summary)
{
	static const char *const views[] = { "info", "summary" };

	code("f: nop; jz f");
	packets("psb f; tnt TT");
	cpu(0)->has_status = true;
	for (unsigned int i = 0; i < 8; i++) {
		bool stopped = i & 2, error = i & 4;
		const char *text;

		cpu(0)->status = (stopped ? PTD_STATUS_STOPPED : 0) |
				 (error ? PTD_STATUS_ERROR : 0);
		text = run("-v %s", views[i & 1]);
		scene_expect_part(text, "has Stopped set", stopped, __FILE__, __LINE__);
		scene_expect_part(text, "has Error set", error, __FILE__, __LINE__);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scene_test(stopped_and_error_are_said_in_info_and_summary),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
