// SPDX-License-Identifier: GPL-2.0
/*
 * Reads what __show_regs() prints. CPUs may print at once, so a set counts only if its lines stand
 * together, in their order.
 */
#include "capture/logged_registers.h"

#include <string.h>

#include "capture/crash_log.h"

#define RIP "RIP: 0010:"
#define HEX_DIGITS 16

/* Three to a line, after the line of rsp. */
static const struct {
	char label[6];
	uint8_t reg;
} order[] = {
	{ "RAX: ", PTD_RAX }, { "RBX: ", PTD_RBX }, { "RCX: ", PTD_RCX }, { "RDX: ", PTD_RDX },
	{ "RSI: ", PTD_RSI }, { "RDI: ", PTD_RDI }, { "RBP: ", PTD_RBP }, { "R08: ", 8 },
	{ "R09: ", 9 },	      { "R10: ", 10 },	    { "R11: ", 11 },	  { "R12: ", 12 },
	{ "R13: ", 13 },      { "R14: ", 14 },	    { "R15: ", 15 },
};

/* Moves *@text past @prefix, and any spaces before it. */
static bool take(const char **text, const char *prefix)
{
	const char *at = *text + strspn(*text, " ");

	if (strncmp(at, prefix, strlen(prefix)) != 0)
		return false;
	*text = at + strlen(prefix);
	return true;
}

static bool take_word(const char **text, uint64_t *word)
{
	if (strspn(*text, "0123456789abcdef") != HEX_DIGITS)
		return false;
	*word = strtoull(*text, NULL, 16);
	*text += HEX_DIGITS;
	return true;
}

static const char *line_at(const struct ptd_capture *capture, size_t number)
{
	return number < capture->log.count ? capture->log.items[number].text : "";
}

static bool read_set(const struct ptd_capture *capture, size_t line, uint64_t values[PTD_REGISTERS])
{
	const char *text = line_at(capture, line);

	if (take(&text, "Code: "))
		text = line_at(capture, ++line);
	if (!(take(&text, "RSP: 0018:") || take(&text, "RSP: 0000:")) ||
	    !take_word(&text, &values[PTD_RSP]))
		return false;
	for (size_t i = 0; i < PTD_ARRAY_SIZE(order); i++) {
		if (i % 3 == 0)
			text = line_at(capture, ++line);
		if (!take(&text, order[i].label) || !take_word(&text, &values[order[i].reg]))
			return false;
	}
	return true;
}

bool ptd_logged_registers_next(const struct ptd_capture *capture, int cpu, uint64_t ip,
			       struct ptd_logged_registers *logged)
{
	while (logged->next_line < capture->log.count) {
		const struct ptd_log_line *line = &capture->log.items[logged->next_line++];
		const char *text = line->text;

		if (take(&text, "CPU: ") && strstr(text, " PID: "))
			logged->is_of_cpu = strtol(text, NULL, 10) == cpu;
		else if (logged->is_of_cpu && take(&text, RIP) &&
			 ptd_logged_address(&capture->symbols, text) == ip &&
			 read_set(capture, logged->next_line, logged->registers.values)) {
			logged->registers.is_known = true;
			logged->registers.ip = ip;
			logged->ns = line->ns;
			return true;
		}
	}
	return false;
}
