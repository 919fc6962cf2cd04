// SPDX-License-Identifier: GPL-2.0
/* The one form in which both back ends give a source line. */
#include "dump/lines.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

bool ptd_format_line(char *text, size_t size, const char *file, const char *build_folder, int line)
{
	size_t skip = build_folder ? strlen(build_folder) : 0;
	char plain[PATH_MAX];

	if (skip && !strncmp(file, build_folder, skip) && file[skip] == '/')
		file += skip + 1;
	while (!strncmp(file, "./", 2) || !strncmp(file, "../", 3))
		file = strchr(file, '/') + 1;
	snprintf(plain, sizeof(plain), "%s:%d", file, line);
	return line > 0 && ptd_escape(text, size, plain, sizeof(plain));
}
