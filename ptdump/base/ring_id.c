// SPDX-License-Identifier: GPL-2.0
/* Writes, reads and orders the identities of rings. */
#include "base/ring_id.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Debian calls its vmcores dump.YYYYmmddHHMM, and -F must never take one for ours. */
#define MAX_CPU_NUMBER 99999

static const char *const prefixes[] = {
	[PTD_RING_OF_CPU] = "",
	[PTD_RING_FOUND] = "found-",
	[PTD_RING_OF_TASK] = "task-",
};

int ptd_ring_id_compare(struct ptd_ring_id a, struct ptd_ring_id b)
{
	if (a.kind != b.kind)
		return a.kind < b.kind ? -1 : 1;
	if (a.number != b.number)
		return a.number < b.number ? -1 : 1;
	return (a.copy > b.copy) - (a.copy < b.copy);
}

const char *ptd_ring_id_write(char name[PTD_RING_NAME_SIZE], struct ptd_ring_id id)
{
	snprintf(name, PTD_RING_NAME_SIZE, id.copy ? "%s%u-%u" : "%s%u", prefixes[id.kind],
		 id.number, id.copy);
	return name;
}

static const char *read_number(const char *text, uint32_t *number)
{
	char *end;
	unsigned long long value = strtoull(text, &end, 10);

	*number = value;
	return isdigit((unsigned char)*text) && value <= UINT32_MAX ? end : NULL;
}

const char *ptd_ring_id_read(const char *text, struct ptd_ring_id *id)
{
	*id = (struct ptd_ring_id){ PTD_RING_OF_TASK, 0, 0 };
	while (id->kind != PTD_RING_OF_CPU &&
	       strncasecmp(text, prefixes[id->kind], strlen(prefixes[id->kind])))
		id->kind--;
	text = read_number(text + strlen(prefixes[id->kind]), &id->number);
	if (text && *text == '-' && id->kind == PTD_RING_OF_TASK)
		return read_number(text + 1, &id->copy);
	return text;
}

bool ptd_is_ring_name(const char *name)
{
	char written[PTD_RING_NAME_SIZE];
	struct ptd_ring_id id;

	return ptd_ring_id_read(name, &id) && !strcmp(name, ptd_ring_id_write(written, id)) &&
	       (id.kind != PTD_RING_OF_CPU || id.number <= MAX_CPU_NUMBER);
}
