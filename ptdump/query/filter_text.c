// SPDX-License-Identifier: GPL-2.0
/* Reads what -f or -X was given. */
#include "query/filter_text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SPACES " \t\r\n"
#define ADDRESS_DIGITS 16

/* Passes what the log or bt has before a place. */
static const char *pass_lead(const char *text)
{
	static const char *const leads[] = {
		" [ %*[0-9].%*[0-9] ]%n",
		" [ %*[TC]%*[0-9]]%n",
		" #%*[0-9]%n",
		" [%*[0-9a-f]]%*[ ]%n",
		" [<%*[0-9a-f]>]%*[ ]%n",
		" [exception%*[ ]%n",
		" kernel BUG at%*[ ]%n",
		" WARNING:%n",
		" CPU: %*[0-9] PID: %*[0-9] at%n",
		" RIP:%n",
		" 0010:%n",
		" ?%*[ ]%n",
		" %n",
	};

	text = strstr(text, " kernel: ") ? strstr(text, " kernel: ") + strlen(" kernel: ") : text;
	for (size_t i = 0; i < PTD_ARRAY_SIZE(leads); i++) {
		int len = 0;

		sscanf(text, leads[i], &len);
		/* Alone, "[feed] " is a module. */
		text += text[len] ? len : 0;
	}
	return text;
}

static bool read_address(const char *text, uint64_t *address)
{
	size_t prefix, digits;

	text += strspn(text, "[<");
	prefix = strncasecmp(text, "0x", 2) ? 0 : 2;
	digits = strspn(text + prefix, "0123456789abcdefABCDEF");
	*address = strtoull(text + prefix, NULL, 16);
	return (prefix ? digits && digits <= ADDRESS_DIGITS : digits == ADDRESS_DIGITS) &&
	       strchr(SPACES ":,>]", text[prefix + digits]);
}

static void set_name(struct ptd_filter_text *text, const char *start, size_t len)
{
	snprintf(text->name, sizeof(text->name), "%.*s", (int)PTD_MIN(len, sizeof(text->name)),
		 start);
}

/* "fs/inode.c", "inode.c:12", "fs/ext4/"; or "/src/fs/inode.c: 12", as bt -l has it. */
static bool read_source(struct ptd_filter_text *text, const char *start)
{
	size_t len = strcspn(start, SPACES ":+");
	const char *rest = start + len;
	char *end;

	set_name(text, start, len);
	if (*rest == '+' || (!strchr(text->name, '/') && fnmatch("*.[chS]", text->name, 0) &&
			     fnmatch("*.rs", text->name, 0)))
		return false;
	while (!strncmp(start, "./", 2))
		set_name(text, start += 2, len -= 2);
	text->number = 0;
	rest += strspn(rest, SPACES);
	if (*rest != ':')
		return true;
	rest += 1 + strspn(rest + 1, SPACES);
	text->number = strtoull(rest, &end, 10);
	return isdigit((unsigned char)*rest) && text->number && text->number <= INT32_MAX &&
	       strchr(SPACES ":!),", *end);
}

/* "f", "f()", "[module]", "f+16", "f+0x10/0x20 [module]", or "f at ffffffff81000010". */
static bool read_function(struct ptd_filter_text *text, const char *lead)
{
	const char *start = lead + (*lead == '[');
	size_t len = strcspn(start, start == lead ? SPACES "+(" : "]");
	const char *rest = start + len + strspn(start + len, SPACES);
	char *end;

	set_name(text, start, len);
	if (!strncmp(rest, "at ", 3) && read_address(rest + 3, &text->number)) {
		text->kind = PTD_FILTER_ADDRESS;
		text->is_frame = true;
		return len;
	}
	if (*rest != '+') {
		text->kind = PTD_FILTER_NAME;
		/* bt closes the line of an exception with a bracket. */
		if (len && !strchr(text->name, '[') && text->name[strlen(text->name) - 1] == ']')
			text->name[strlen(text->name) - 1] = '\0';
		return len && strchr("([]", *rest);
	}
	text->kind = PTD_FILTER_OFFSET;
	text->number = strtoull(rest + 1, &end, strncasecmp(rest, "+0x", 3) ? 10 : 16);
	text->is_frame = *end == '/' || *end == ']';
	return len && isdigit((unsigned char)rest[1]) && strchr(SPACES "/]", *end);
}

void ptd_filter_text_read(struct ptd_filter_text *text, const char *typed)
{
	const char *lead = pass_lead(typed);

	*text = (struct ptd_filter_text){ .kind = PTD_FILTER_ADDRESS };
	if (read_address(lead, &text->number))
		return;
	text->kind = PTD_FILTER_SOURCE;
	if (read_source(text, lead) || read_function(text, lead))
		return;
	*text = (struct ptd_filter_text){ .kind = PTD_FILTER_NAME };
	set_name(text, typed, strlen(typed));
}
