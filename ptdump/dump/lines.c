// SPDX-License-Identifier: GPL-2.0
/* The one form in which both back ends give a source line. */
#include "dump/lines.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"

bool ptd_find_tree(char *path)
{
	size_t len = strlen(path), tail = strlen(PTD_LANDMARK_FILE);
	bool found = len >= tail && !strcmp(path + len - tail, PTD_LANDMARK_FILE);

	path[found ? len - tail : 0] = '\0';
	return found;
}

bool ptd_format_line(char *text, size_t size, const char *path, const char *tree, int line)
{
	char plain[PATH_MAX];

	if (!strncmp(path, tree, strlen(tree)))
		path += strlen(tree);
	while (!strncmp(path, "./", 2))
		path += 2;
	snprintf(plain, sizeof(plain), "%s:%d", path, line);
	return line > 0 && ptd_escape(text, size, plain, sizeof(plain));
}
