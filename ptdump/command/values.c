// SPDX-License-Identifier: GPL-2.0
/* Parses the values that options take. Spaces around their parts are allowed. */
#include "command/values.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#define NS_PER_SECOND 1000000000
#define MAX_SECONDS 9000000000
#define MAX_INSN_COUNT (1ull << 60)

static void skip_spaces(const char **text)
{
	/* Web pages turn spaces into no-break ones. */
	while (isspace((unsigned char)**text) || !strncmp(*text, "\xc2\xa0", 2))
		*text += **text == '\xc2' ? 2 : 1;
}

static bool take(const char **text, const char *word)
{
	skip_spaces(text);
	if (strncasecmp(*text, word, strlen(word)))
		return false;
	*text += strlen(word);
	return true;
}

static bool is_over(const char *text)
{
	skip_spaces(&text);
	return !*text;
}

bool ptd_is_word(const char *text, const char *word)
{
	return take(&text, word) && is_over(text);
}

/* Mail and chat programs turn a hyphen between numbers into an en dash. */
static bool take_dash(const char **text)
{
	return take(text, "-") || take(text, "\xe2\x80\x93");
}

static bool take_number(const char **text, unsigned int base, uint64_t *value)
{
	const char *start;

	skip_spaces(text);
	start = *text;
	for (*value = 0;
	     base == 16 ? isxdigit((unsigned char)**text) : isdigit((unsigned char)**text);
	     ++*text) {
		unsigned int digit = isdigit((unsigned char)**text) ? **text - '0' :
								      (**text | 32) - 'a' + 10;

		if (__builtin_mul_overflow(*value, base, value) ||
		    __builtin_add_overflow(*value, digit, value))
			return false;
	}
	return *text != start;
}

enum ptd_status ptd_parse_number(const char *text, uint64_t min, uint64_t max, uint64_t *value,
				 struct ptd_error *err)
{
	if (take_number(&text, 10, value) && is_over(text) && *value >= min && *value <= max)
		return PTD_OK;
	return ptd_fail(err, PTD_USAGE, "expected a whole number from %" PRIu64 " to %" PRIu64, min,
			max);
}

static enum ptd_status take_cpus(struct ptd_options *options, const char **text,
				 struct ptd_error *err)
{
	uint64_t first, last;

	if (take(text, "panic")) {
		options->panic_cpu = true;
		return PTD_OK;
	}
	if (!take_number(text, 10, &first) ||
	    (last = first, take_dash(text) && !take_number(text, 10, &last)))
		return PTD_USAGE;
	if (first > last)
		return ptd_fail(err, PTD_NOT_FOUND,
				"the range %" PRIu64 "-%" PRIu64 " runs backward", first, last);
	if (last >= PTD_MAX_CPUS)
		return ptd_fail(err, PTD_NOT_FOUND, "CPU numbers go from 0 to %d at most",
				PTD_MAX_CPUS - 1);
	while (first <= last)
		ptd_cpuset_add(&options->cpus, first++);
	return PTD_OK;
}

enum ptd_status ptd_parse_cpus(struct ptd_options *options, const char *text, struct ptd_error *err)
{
	enum ptd_status status;

	options->has_cpus = !ptd_is_word(text, "all") && !ptd_is_word(text, "a");
	if (!options->has_cpus)
		return PTD_OK;
	do
		status = take_cpus(options, &text, err);
	while (status == PTD_OK && take(&text, ","));
	if (status == PTD_USAGE || (status == PTD_OK && !is_over(text)))
		return ptd_fail(err, PTD_USAGE,
				"expected a list of CPUs such as 0,4-7, or panic, or all");
	return status == PTD_OK ? PTD_OK : PTD_USAGE;
}

enum ptd_status ptd_parse_position(struct ptd_options *options, const char *text,
				   struct ptd_error *err)
{
	struct ptd_query *query = &options->query;

	skip_spaces(&text);
	text = ptd_ring_id_read(text, &query->end_ring);
	if (!text || !take(&text, ":") ||
	    (take(&text, "0x"), !take_number(&text, 16, &query->end_psb)) || !take(&text, "+") ||
	    !take_number(&text, 10, &query->end_count) || query->end_count > MAX_INSN_COUNT ||
	    !is_over(text))
		return ptd_fail(
			err, PTD_USAGE,
			"expected a position as views print it, CPU:OFFSET+COUNT, such as 1:7a3c0+1234");
	query->has_end = true;
	return PTD_OK;
}

static bool is_address(const char *text, uint64_t *addr)
{
	take(&text, "0x");
	return take_number(&text, 16, addr) && *addr >> 56 == 0xff && is_over(text);
}

/* "112", or as views have it, "112 (sh)". */
static bool is_pid(const char *text, uint64_t *pid)
{
	return take_number(&text, 10, pid) &&
	       (is_over(text) || (isspace((unsigned char)*text) && take(&text, "(")));
}

/* ps has a kernel thread's name in brackets, and crash's bt has any in quotes. */
static void take_name(struct ptd_task_choice *task, const char *text)
{
	size_t len;

	skip_spaces(&text);
	for (len = 0; !is_over(text + len);)
		len++;
	if (len > 2 &&
	    ((*text == '[' && text[len - 1] == ']') || (*text == '"' && text[len - 1] == '"'))) {
		text++;
		len -= 2;
	}
	task->kind = PTD_TASK_BY_NAME;
	ptd_escape(task->name, sizeof(task->name), text, len);
}

enum ptd_status ptd_parse_task(struct ptd_options *options, const char *text, struct ptd_error *err)
{
	struct ptd_task_choice *task = &options->query.task;

	if (!take(&text, "PID:"))
		take(&text, "TASK:");
	if (is_address(text, &task->number)) {
		task->kind = PTD_TASK_BY_ADDRESS;
	} else if (is_pid(text, &task->number) && task->number <= INT32_MAX) {
		task->kind = PTD_TASK_BY_PID;
	} else if (is_over(text + strspn(text, "+-0123456789"))) {
		return ptd_fail(err, PTD_USAGE, "expected a PID from 0 to %d, a name or an address",
				INT32_MAX);
	} else {
		take_name(task, text);
	}
	return PTD_OK;
}

enum ptd_status ptd_parse_depth(struct ptd_options *options, const char *text,
				struct ptd_error *err)
{
	double typed = strtod(text, NULL);
	uint64_t depth;

	if (ptd_parse_number(text, 0, PTD_MAX_CALL_DEPTH, &depth, err) != PTD_OK)
		return ptd_fail(err, PTD_USAGE, "%s; the nearest is %.0f", err->message,
				typed > 0 ? PTD_MIN(typed, PTD_MAX_CALL_DEPTH) : 0);
	options->query.has_depth = true;
	options->query.depth = depth;
	return PTD_OK;
}

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_."
#define HEX_LETTERS "0123456789abcdefABCDEF"
#define ADDRESS_DIGITS 16

/* As views write it, or gdb, or an oops. */
static bool is_register(const char *text, struct ptd_what *what)
{
	if (!take(&text, "%"))
		take(&text, "$");
	for (unsigned int reg = 0; reg < PTD_REGISTERS; reg++) {
		for (unsigned int size = 1; size <= PTD_WORD; size *= 2) {
			if (ptd_is_word(text, ptd_register_name(reg, size)) ||
			    (size == PTD_WORD && reg >= PTD_R8 && reg <= PTD_R9 &&
			     ptd_is_word(text, reg == PTD_R8 ? "r08" : "r09"))) {
				*what = (struct ptd_what){ PTD_WHAT_REGISTER, reg, .size = size };
				return true;
			}
		}
	}
	return false;
}

/* Decimal, as views write offsets; or hex after 0x, as the kernel does. */
static bool take_amount(const char **text, uint64_t *amount)
{
	return take_number(text, take(text, "0x") ? 16 : 10, amount);
}

static enum ptd_status take_start(const char **text, struct ptd_what *what, struct ptd_error *err)
{
	bool has_prefix = take(text, "0x");
	size_t len = strspn(*text, NAME_LETTERS), digits = strspn(*text, HEX_LETTERS);

	if (len && len == digits && (has_prefix || len == ADDRESS_DIGITS)) {
		what->kind = PTD_WHAT_ADDRESS;
		return take_number(text, 16, &what->number) ?
			       PTD_OK :
			       ptd_fail(err, PTD_USAGE, "an address has at most 16 digits");
	}
	if (len && len == digits &&
	    (isdigit((unsigned char)**text) || !strncasecmp(*text, "ffff", 4)))
		return ptd_fail(err, PTD_USAGE, "an address has 16 digits, or 0x before it");
	if (!len || has_prefix || isdigit((unsigned char)**text) || len >= sizeof(what->name))
		return ptd_fail(
			err, PTD_USAGE,
			"expected a register, or ADDRESS or SYMBOL[+OFFSET], then /SIZE if not 8");
	what->kind = PTD_WHAT_SYMBOL;
	memcpy(what->name, *text, len);
	*text += len;
	return PTD_OK;
}

/* It may be pasted with the brackets and the ~ that views put around an address. */
enum ptd_status ptd_parse_what(struct ptd_options *options, const char *text, struct ptd_error *err)
{
	struct ptd_what *what = &options->query.what;
	uint64_t offset = 0, size = PTD_WORD;
	bool has_bracket;

	*what = (struct ptd_what){ 0 };
	if (is_register(text, what))
		return PTD_OK;
	has_bracket = take(&text, "[");
	if (!take(&text, "~"))
		take(&text, "&");
	PTD_TRY(take_start(&text, what, err));
	if (take(&text, "+") && !take_amount(&text, &offset))
		return ptd_fail(err, PTD_USAGE,
				"expected an offset after +, in decimal or after 0x in hex");
	has_bracket = has_bracket && !take(&text, "]");
	if (take(&text, "/") &&
	    (take(&text, "~"), !take_amount(&text, &size) || !size || size > PTD_MAX_WATCHED_BYTES))
		return ptd_fail(err, PTD_USAGE, "expected a size from 1 to %u bytes after /",
				PTD_MAX_WATCHED_BYTES);
	if ((has_bracket && !take(&text, "]")) || !is_over(text))
		return ptd_fail(err, PTD_USAGE,
				"expected nothing after ADDRESS or SYMBOL[+OFFSET], and /SIZE");
	what->size = size;
	if (__builtin_add_overflow(what->number, offset, &what->number) ||
	    what->number + (size - 1) < what->number)
		return ptd_fail(err, PTD_USAGE, "that lies past the last address");
	return PTD_OK;
}

/* A decimal fraction, in billionths. Digits past the ninth are dropped. */
static bool take_fraction(const char **text, int64_t *billionths)
{
	uint64_t whole = 0;

	skip_spaces(text);
	if ((**text != '.' || !isdigit((unsigned char)(*text)[1])) &&
	    !take_number(text, 10, &whole))
		return false;
	if (whole > MAX_SECONDS)
		return false;
	*billionths = (int64_t)whole * NS_PER_SECOND;
	if (**text != '.')
		return true;
	++*text;
	for (int64_t weight = NS_PER_SECOND / 10; isdigit((unsigned char)**text); weight /= 10)
		*billionths += (*(*text)++ - '0') * weight;
	return true;
}

/* Seconds, perhaps still in dmesg's brackets. */
static bool take_time(const char **text, int64_t *ns)
{
	bool bracketed = take(text, "[");

	return take_fraction(text, ns) && (!bracketed || take(text, "]"));
}

static bool is_duration(const char *text, int64_t *ns)
{
	static const struct {
		const char *name;
		int64_t per_second;
	} units[] = {
		{ "ns", NS_PER_SECOND },  { "us", 1000000 }, { "\xc2\xb5s", 1000000 },
		{ "\xce\xbcs", 1000000 }, { "ms", 1000 },    { "s", 1 },
	};

	if (!take_fraction(&text, ns))
		return false;
	for (size_t i = 0; i < PTD_ARRAY_SIZE(units); i++) {
		if (ptd_is_word(text, units[i].name)) {
			*ns /= units[i].per_second;
			return true;
		}
	}
	return false;
}

enum ptd_status ptd_parse_span(struct ptd_options *options, const char *text, struct ptd_error *err)
{
	struct ptd_query *query = &options->query;

	query->span = is_duration(text, &query->to_ns) ? PTD_SPAN_LAST : PTD_SPAN_BETWEEN;
	if (query->span == PTD_SPAN_LAST)
		return query->to_ns ? PTD_OK : ptd_fail(err, PTD_USAGE, "the span is empty");
	if (!take_time(&text, &query->from_ns) || !take_dash(&text) ||
	    !take_time(&text, &query->to_ns) || !is_over(text))
		return ptd_fail(
			err, PTD_USAGE,
			"expected two dmesg times such as 15.10-15.14, or a length in ns, us, ms or s such as 200us");
	if (query->from_ns > query->to_ns)
		return ptd_fail(err, PTD_USAGE, "the span ends before it starts");
	return PTD_OK;
}
