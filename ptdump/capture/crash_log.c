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
#define RIP "RIP: 0010:"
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
static const char *const key_lines[] = { "#PF: * mode", OOPS, "CPU: * Comm: *", RIP "*",
					 PANIC "*" };

/* The first row that fits any of those lines decides. A wild pointer faults in several ways. */
static const struct {
	const char *pattern;
	enum ptd_crash_kind kind;
} kinds[] = {
	{ "*stack guard page was hit*", PTD_CRASH_STACK_OVERFLOW },
	{ "*kernel stack overflow*", PTD_CRASH_STACK_OVERFLOW },
	{ "*double fault*", PTD_CRASH_DOUBLE_FAULT },
	{ "list_add *", PTD_CRASH_LIST_CORRUPTION },
	{ "list_del *", PTD_CRASH_LIST_CORRUPTION },
	{ "usercopy: *", PTD_CRASH_USERCOPY },
	{ "*detected buffer overflow*", PTD_CRASH_BUFFER_OVERFLOW },
	{ "BUG: kernel NULL pointer*", PTD_CRASH_BAD_ADDRESS },
	{ "BUG: unable to handle *", PTD_CRASH_BAD_ADDRESS },
	{ "*general protection fault*non-canonical*", PTD_CRASH_BAD_ADDRESS },
	{ "*general protection fault*", PTD_CRASH_PROTECTION },
	{ "kernel BUG at *", PTD_CRASH_BUG },
	{ "*invalid opcode: *", PTD_CRASH_INVALID_OPCODE },
	{ "*divide error: *", PTD_CRASH_DIVIDE_ERROR },
	{ "watchdog: BUG: soft lockup*", PTD_CRASH_SOFT_LOCKUP },
	{ "*[Hh]ard LOCKUP*", PTD_CRASH_HARD_LOCKUP },
	{ "INFO: task * blocked*", PTD_CRASH_HUNG_TASK },
	{ "rcu: INFO: *", PTD_CRASH_RCU_STALL },
	{ "BUG: KASAN*", PTD_CRASH_KASAN },
	{ "WARNING: *", PTD_CRASH_WARN },
	{ OOPS, PTD_CRASH_OOPS },
	{ PANIC "stack-protector*", PTD_CRASH_STACK_PROTECTOR },
	{ PANIC "Out of memory*", PTD_CRASH_OUT_OF_MEMORY },
	{ PANIC "System is deadlocked on memory*", PTD_CRASH_OUT_OF_MEMORY },
	{ PANIC "*[Mm]achine check*", PTD_CRASH_MACHINE_CHECK },
	{ PANIC "NMI*", PTD_CRASH_NMI },
};

static const char *const backtrace_ends[] = {
	"*Call Trace:", " </TASK>",	  "RIP: 0033:*",  "Modules linked in*", "---\\[ end*",
	(PANIC "*"),	"Kernel Offset*", "Sending NMI*", "Allocated by task*",
};

static bool matches(const struct ptd_log_line *line, const char *pattern)
{
	return !fnmatch(pattern, line->text, 0);
}

static bool matches_any(const struct ptd_log_line *line, const char *const *patterns, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (matches(line, patterns[i]))
			return true;
	return false;
}

static bool leads_to_oops(const struct ptd_log_line *line)
{
	return matches_any(line, oops_leads, PTD_ARRAY_SIZE(oops_leads));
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

uint64_t ptd_logged_address(const struct ptd_symbols *symbols, const char *text)
{
	size_t len = strcspn(text, "+ ");
	const char *size = strchr(text, '/'), *module = size ? strchr(size, '[') : NULL;
	size_t module_len = module ? strcspn(++module, " ]") : 0;
	uint64_t found = 0;

	if (!strncmp(text, "0x", 2))
		return strtoull(text, NULL, 16);
	if (!size || text[len] != '+')
		return 0;
	for (uint32_t sym = 1; sym < symbols->table.count; sym++) {
		const struct ptd_symbol *symbol = &symbols->table.items[sym];

		if (symbol->name_len != len || symbol->module_len != module_len ||
		    memcmp(ptd_symbol_name(symbols, sym), text, len) ||
		    (module && memcmp(ptd_symbol_module(symbols, sym), module, module_len)))
			continue;
		/* Static functions may share a name. The size may tell them apart. */
		if (!found || symbol->size == strtoull(size + 1, NULL, 16))
			found = symbol->addr + strtoull(text + len + 1, NULL, 16);
	}
	return found;
}

uint64_t ptd_crash_log_ip(const struct ptd_capture *capture)
{
	const char *rip = ptd_crash_log_value(capture, RIP);

	return rip ? ptd_logged_address(&capture->symbols, rip) : capture->shared_report.ip;
}

bool ptd_crash_log_time(const struct ptd_capture *capture, uint64_t *ns)
{
	const struct ptd_log_line *first = ptd_crash_log_find(capture);

	*ns = first ? first->ns : capture->shared_report.ns;
	return first || capture->shared_report.kind;
}

size_t ptd_crash_log_key_lines(const struct ptd_capture *capture, const struct ptd_log_line *first,
			       const struct ptd_log_line *lines[PTD_MAX_KEY_LINES])
{
	const struct ptd_log_line *end = capture->log.items + capture->log.count;
	unsigned int seen = 0, quoted = 0;

	for (const struct ptd_log_line *line = first; line < end && quoted < PTD_MAX_KEY_LINES;
	     line++) {
		bool is_wanted = line == first || (seen <= 1 && leads_to_oops(line));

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

static enum ptd_crash_kind find_kind(const struct ptd_capture *capture,
				     const struct ptd_log_line *first)
{
	const struct ptd_log_line *lines[PTD_MAX_KEY_LINES];
	size_t count = ptd_crash_log_key_lines(capture, first, lines);

	for (size_t row = 0; row < PTD_ARRAY_SIZE(kinds); row++)
		for (size_t i = 0; i < count; i++)
			if (matches(lines[i], kinds[row].pattern))
				return kinds[row].kind;
	return PTD_CRASH_PANIC;
}

/* The report's first RIP, and the backtrace that follows, as far as its names are known. */
static void read_frames(const struct ptd_capture *capture, const struct ptd_log_line *line,
			struct ptd_crash_report *report)
{
	__auto_type frames = &report->frames;
	const char *previous = "";
	bool is_in_backtrace = false;
	uint64_t ip = 0;

	for (; line <= ptd_vec_last(&capture->log) && frames->count < PTD_MAX_LOGGED_FRAMES;
	     line++) {
		bool is_rip = matches(line, RIP "*");
		const char *text = line->text + (is_rip ? strlen(RIP) : strspn(line->text, " "));

		if (is_in_backtrace &&
		    matches_any(line, backtrace_ends, PTD_ARRAY_SIZE(backtrace_ends)))
			return;
		is_in_backtrace |= matches(line, "*Call Trace:");
		if (is_in_backtrace ? !is_rip && !matches(line, " [!? ]*+0x*/0x*") :
				      !is_rip || frames->count)
			continue;
		ip = strcmp(text, previous) ? ptd_logged_address(&capture->symbols, text) : ip;
		previous = text;
		if (!ip && strncmp(text, "0x", 2))
			return;
		frames->items[frames->count++] = (struct ptd_logged_frame){ ip, is_rip };
	}
}

void ptd_crash_log_read(const struct ptd_capture *capture, struct ptd_crash_report *report)
{
	const struct ptd_log_line *first = ptd_crash_log_find(capture);

	*report = capture->shared_report;
	if (!first)
		return;
	*report = (struct ptd_crash_report){ .kind = find_kind(capture, first),
					     .ns = first->ns,
					     .ip = ptd_crash_log_ip(capture) };
	read_frames(capture, first, report);
}
