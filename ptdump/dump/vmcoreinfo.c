// SPDX-License-Identifier: GPL-2.0
/* Values from VMCOREINFO. */
#include "dump/vmcoreinfo.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool ptd_vmcoreinfo_find(const char *text, size_t len, const char *key, char *value, size_t size)
{
	size_t skip = strlen(key) + 1;

	for (size_t at = 0, line_len; at < len; at += line_len + 1) {
		const char *line = text + at, *end = memchr(line, '\n', len - at);

		line_len = end ? (size_t)(end - line) : len - at;
		if (line_len < skip || line[skip - 1] != '=' || memcmp(line, key, skip - 1))
			continue;
		if (line_len - skip >= size)
			return false;
		memcpy(value, line + skip, line_len - skip);
		value[line_len - skip] = '\0';
		return true;
	}
	return false;
}

static bool parse(struct ptd_dump *dump, const char *key, int base, uint64_t *value)
{
	char text[32], *end;
	uint64_t parsed;

	if (!dump->vmcoreinfo(dump, key, text, sizeof(text)))
		return false;
	errno = 0;
	parsed = strtoull(text, &end, base);
	if (errno || end == text || *end)
		return false;
	*value = parsed;
	return true;
}

bool ptd_vmcoreinfo_symbol(struct ptd_dump *dump, const char *name, uint64_t *addr)
{
	char key[128];

	return snprintf(key, sizeof(key), "SYMBOL(%s)", name) < (int)sizeof(key) &&
	       parse(dump, key, 16, addr);
}

bool ptd_vmcoreinfo_hex(struct ptd_dump *dump, const char *key, uint64_t *value)
{
	return parse(dump, key, 16, value);
}

bool ptd_vmcoreinfo_number(struct ptd_dump *dump, const char *key, uint64_t *value)
{
	return parse(dump, key, 0, value);
}
