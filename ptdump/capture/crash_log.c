// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the report of the crash in the kernel's log. The log may hold older reports that the kernel
 * survived, so the search goes backwards: from the panic to the report that it names, or from the
 * last oops to the lines that led up to it.
 */
#include "capture/crash_log.h"

#include <fnmatch.h>
#include <stdio.h>

#define PANIC "Kernel panic - not syncing: "
/* The header of an oops has its number. */
#define OOPS "*: [0-9a-f][0-9a-f][0-9a-f][0-9a-f] \\[#[0-9]*]*"

/* How long before its header an oops can begin. */
#define LEAD_LINES 8
#define LEAD_NS 2000000000ull

static const struct {
	const char *panic, *report;
} detectors[] = {
	{ PANIC "Fatal exception*", OOPS },
	{ PANIC "softlockup*", "watchdog: BUG: soft lockup*" },
	{ PANIC "Hard LOCKUP*", "*Watchdog detected hard LOCKUP*" },
	{ PANIC "hung_task*", "INFO: task * blocked*" },
	{ PANIC "RCU Stall*", "rcu: INFO: *detected stall*" },
	{ PANIC "KASAN*", "BUG: KASAN*" },
	{ PANIC "kernel: panic_on_warn*", "WARNING: *" },
	{ PANIC "panic_on_warn*", "WARNING: *" },
};

static const char *const oops_leads[] = {
	"BUG: *",
	"kernel BUG at *",
	"*PANIC: double fault*",
	"list_add *",
	"list_del *",
	"usercopy: *",
	"*detected buffer overflow*",
	"*Missing ENDBR*",
	"kernel tried to execute *",
};

/* Of each of these, only the first is quoted. */
static const char *const key_lines[] = { OOPS, "CPU: * Comm: *", "RIP: 0010:*", PANIC "*" };

static bool matches(const struct ptd_log_line *line, const char *pattern)
{
	return !fnmatch(pattern, line->text, 0);
}

static bool leads_to_oops(const struct ptd_log_line *line)
{
	for (size_t i = 0; i < PTD_ARRAY_SIZE(oops_leads); i++)
		if (matches(line, oops_leads[i]))
			return true;
	return false;
}

/* The last of the first @count lines that matches, or NULL. */
static const struct ptd_log_line *find_last(const struct ptd_capture *capture, size_t count,
					    const char *pattern)
{
	while (count--)
		if (matches(&capture->log.items[count], pattern))
			return &capture->log.items[count];
	return NULL;
}

static const struct ptd_log_line *start_of_oops(const struct ptd_capture *capture,
						const struct ptd_log_line *header)
{
	size_t before = PTD_MIN((size_t)(header - capture->log.items), LEAD_LINES);

	for (const struct ptd_log_line *line = header - before; line < header; line++)
		if (header->ns - line->ns < LEAD_NS && leads_to_oops(line))
			return line;
	return header;
}

const struct ptd_log_line *ptd_crash_log_find(const struct ptd_capture *capture)
{
	const struct ptd_log_line *panic, *report = NULL;

	if (capture->machine.panic_cpu < 0)
		return NULL;
	/* An oops that goes to kdump never panics. */
	panic = find_last(capture, capture->log.count, PANIC "*");
	if (!panic)
		report = find_last(capture, capture->log.count, OOPS);
	for (size_t i = 0; panic && i < PTD_ARRAY_SIZE(detectors); i++)
		if (matches(panic, detectors[i].panic))
			report = find_last(capture, panic - capture->log.items,
					   detectors[i].report);
	return report && matches(report, OOPS) ? start_of_oops(capture, report) : report ?: panic;
}

const char *ptd_crash_log_value(const struct ptd_capture *capture, const char *prefix)
{
	const struct ptd_log_line *line = ptd_crash_log_find(capture);
	bool is_in_oops = false;

	for (; line && line <= ptd_vec_last(&capture->log); line++) {
		is_in_oops |= matches(line, OOPS);
		if (is_in_oops && !strncmp(line->text, prefix, strlen(prefix)))
			return line->text + strlen(prefix);
	}
	return NULL;
}

uint64_t ptd_crash_log_ip(const struct ptd_capture *capture)
{
	const struct ptd_symbols *symbols = &capture->symbols;
	const char *rip = ptd_crash_log_value(capture, "RIP: 0010:"), *size;
	uint64_t offset, found = 0;
	size_t len;

	if (!rip || !strncmp(rip, "0x", 2))
		return rip ? strtoull(rip, NULL, 16) : 0;
	len = strcspn(rip, "+");
	size = strchr(rip, '/');
	if (!size || rip[len] != '+')
		return 0;
	offset = strtoull(rip + len + 1, NULL, 16);
	for (uint32_t sym = 1; sym < symbols->table.count; sym++) {
		const struct ptd_symbol *symbol = &symbols->table.items[sym];
		const char *module = strchr(size, '[');

		if (symbol->name_len != len || memcmp(ptd_symbol_name(symbols, sym), rip, len) ||
		    (module ? strcspn(module + 1, " ]") : 0) != symbol->module_len ||
		    (module &&
		     memcmp(ptd_symbol_module(symbols, sym), module + 1, symbol->module_len)))
			continue;
		/* Static functions may share a name. The size may tell them apart. */
		if (!found || symbol->size == strtoull(size + 1, NULL, 16))
			found = symbol->addr + offset;
	}
	return found;
}

size_t ptd_crash_log_key_lines(const struct ptd_capture *capture, const struct ptd_log_line *first,
			       const struct ptd_log_line *lines[PTD_MAX_KEY_LINES])
{
	const struct ptd_log_line *end = capture->log.items + capture->log.count;
	unsigned int seen = 0, quoted = 0;

	for (const struct ptd_log_line *line = first; line < end && quoted < PTD_MAX_KEY_LINES;
	     line++) {
		bool is_wanted = line == first || (!seen && leads_to_oops(line));

		for (size_t i = 0; i < PTD_ARRAY_SIZE(key_lines); i++) {
			if (!(seen >> i & 1) && matches(line, key_lines[i])) {
				seen |= 1u << i;
				is_wanted = true;
			}
		}
		if (is_wanted)
			lines[quoted++] = line;
	}
	return quoted;
}
