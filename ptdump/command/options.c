// SPDX-License-Identifier: GPL-2.0
/* The one option table, and its parser. getopt() keeps global state, which crash also uses. */
#include "command/options.h"

#include "base/text.h"
#include "command/values.h"

/* What an option can go with: a bit for each view, and one for OUTDIR. */
#define VIEW(name) (1u << PTD_VIEW_##name)
#define OUTDIR (1u << 16)
#define LISTINGS \
	(VIEW(CALLS) | VIEW(CALLERS) | VIEW(BRANCHES) | VIEW(INSNS) | VIEW(LINES) | VIEW(VALUES))
#define WITH_ARGUMENTS (VIEW(CALLS) | VIEW(CALLERS) | VIEW(STACK) | VIEW(ORIGIN) | VIEW(WRITES))
#define VIEWS (OUTDIR - 1)
#define ANYTHING (VIEWS | OUTDIR)

/* Options with no letter have codes below any. */
enum {
	SPLIT = 1,
	VMLINUX,
	SHARE,
	GDB,
	LIST,
	CHECK,
	VERSION
};

static const struct option {
	char letter;
	const char *name, *value;
	unsigned int goes_with;
	bool standalone_only;
	const char *help;
} table[] = {
	{ 'v', "view", "VIEW", VIEWS, false, "show this view; the default is summary" },
	{ 'c', "cpu", "CPUS", ANYTHING & ~VIEW(LOG), false,
	  "only these CPUs, such as 0,4-7; panic is the crashing one" },
	{ 'n', "count", "COUNT", VIEWS, false, "the last COUNT entries, or all" },
	{ 'a', "all", NULL, VIEWS, false,
	  "run to the trace's end, past the fault or panic() call" },
	{ 'e', "end", "POS", VIEWS & ~VIEW(INFO) & ~VIEW(LOG), false,
	  "end at this position, CPU:OFFSET+COUNT" },
	{ 'm', "merge", NULL, LISTINGS, false, "merge the CPUs by time, with the kernel log" },
	{ 'l', "lines", NULL,
	  (LISTINGS & ~VIEW(LINES)) | VIEW(STACK) | VIEW(SUMMARY) | VIEW(ORIGIN) | VIEW(WRITES),
	  false, "add file:line" },
	{ 'f', "function", "CODE", LISTINGS | VIEW(STATS), false,
	  "only a function, module, FILE[:LINE] or address; may be repeated" },
	{ 'X', "except", "CODE", LISTINGS | VIEW(STATS), false, "all but that; may be repeated" },
	{ 'p', "pid", "TASK", LISTINGS | VIEW(STATS) | VIEW(STACK) | VIEW(TASKS) | VIEW(WRITES),
	  false, "only this task: its PID, name or address" },
	{ 't', "time", "SPAN",
	  LISTINGS | VIEW(STATS) | VIEW(STACK) | VIEW(PACKETS) | VIEW(TASKS) | VIEW(LOG) |
		  VIEW(WRITES),
	  false, "only 15.10-15.14 in dmesg time, or only the last 200us" },
	{ 'd', "depth", "N", VIEW(CALLS), false,
	  "calls: at most N levels below the shallowest, or below -f" },
	{ 'g', "group", NULL, VIEW(CALLERS), false,
	  "callers: each distinct stack once, with its count" },
	{ 'A', "arguments", NULL, WITH_ARGUMENTS, false,
	  "add the arguments of calls, and what they returned" },
	{ 'w', "what", "WHAT", VIEW(ORIGIN) | VIEW(WRITES), false,
	  "ADDRESS or SYMBOL[+OFFSET], then /SIZE; or a register" },
	{ 'P', "proved", NULL, WITH_ARGUMENTS | VIEW(VALUES), false, "leave assumed values out" },
	{ 'J', "json", NULL, VIEWS, false, "JSON, one object a line" },
	{ 'r', "raw", NULL, OUTDIR, false, "save only; decode nothing" },
	{ 'x', "export", "FORMAT", OUTDIR, false, "also write perf or timeline; may be repeated" },
	{ 'F', "force", NULL, OUTDIR, false, "replace an earlier result in OUTDIR" },
	{ SHARE, "share", NULL, OUTDIR, false,
	  "leave the log, names and user addresses out of OUTDIR" },
	{ 's', "search", NULL, ANYTHING, false, "as a last resort, search all memory for rings" },
	{ 'j', "jobs", "N", ANYTHING, false, "use N threads; the default is one per core" },
	{ SPLIT, "split", "FILE", ANYTHING, true, "another part of a split dump; may be repeated" },
	{ VMLINUX, "vmlinux", "PATH", ANYTHING, true,
	  "debuginfo, or a folder of it: for source lines, or with no BTF" },
	{ GDB, "gdb", NULL, ANYTHING, true,
	  "for gdb's target remote: step backwards from the crash" },
	{ LIST, "list", NULL, ANYTHING, true,
	  "a line for each SOURCE: when, host, kernel, signature, reason" },
	{ CHECK, "check", NULL, ANYTHING, true,
	  "say whether this machine's next crash will have a trace" },
	{ 'h', "help", NULL, ANYTHING, true, "show this help" },
	{ VERSION, "version", NULL, ANYTHING, true, "show the version" },
};

/* These shape the timeline as they do a view. */
static const char timeline_letters[] = "naefXpt";

static const struct {
	const char *name;
	ptd_view_fn *show;
	const char *help;
} views[] = {
	[PTD_VIEW_SUMMARY] = { "summary", ptd_view_summary,
			       "the kernel's reason, how each CPU ended, and what to try next" },
	[PTD_VIEW_INFO] = { "info", ptd_view_info,
			    "each ring, its head, RTIT registers, filters and time span" },
	[PTD_VIEW_STATS] = { "stats", ptd_view_stats,
			     "instructions, gaps by cause, and the functions that ran most" },
	[PTD_VIEW_CALLS] = { "calls", ptd_view_calls,
			     "indented calls with times; loops and recursion are folded" },
	[PTD_VIEW_STACK] = { "stack", ptd_view_stack,
			     "the call stack at the view's end, from the trace alone" },
	[PTD_VIEW_CALLERS] = { "callers", ptd_view_callers,
			       "with -f: every entry to that function, with its call stack" },
	[PTD_VIEW_BRANCHES] = { "branches", ptd_view_branches, "every taken branch, from and to" },
	[PTD_VIEW_INSNS] = { "insns", ptd_view_insns, "every instruction, disassembled" },
	[PTD_VIEW_PACKETS] = { "packets", ptd_view_packets, "PT packets, as in decode.N" },
	[PTD_VIEW_LOG] = { "log", ptd_view_log, "the kernel log" },
	[PTD_VIEW_TASKS] = { "tasks", ptd_view_tasks,
			     "which task ran from when to when, and who woke it" },
	[PTD_VIEW_LINES] = { "lines", ptd_view_lines,
			     "the source lines that ran, with inlined calls; needs debuginfo" },
	[PTD_VIEW_VALUES] = { "values", ptd_view_insns,
			      "every instruction, with the values that it read and wrote" },
	[PTD_VIEW_ORIGIN] = { "origin", ptd_view_origin,
			      "where the fault's value came from, or that of -w" },
	[PTD_VIEW_WRITES] = { "writes", ptd_view_writes,
			      "with -w: the stores to there, each with its task and stack" },
};

ptd_view_fn *ptd_view_function(enum ptd_view view)
{
	return views[view].show;
}

struct parser {
	struct ptd_options *options;
	enum ptd_front_end front_end;
	char *const *next, *const *end;
	bool seen[PTD_ARRAY_SIZE(table)];
	PTD_VEC(const char *) operands;
	char quoted[256];
};

static const char *quote(struct parser *parser, const char *text)
{
	ptd_escape(parser->quoted, sizeof(parser->quoted), text, SIZE_MAX);
	return parser->quoted;
}

static void list_views(struct ptd_error *err, unsigned int which)
{
	const char *separator = " ";

	for (size_t i = 0; i < PTD_ARRAY_SIZE(views); i++) {
		if (which >> i & 1) {
			ptd_error_set(err, "%s%s%s", err->message, separator, views[i].name);
			separator = ", ";
		}
	}
}

static enum ptd_status set_view(struct ptd_options *options, const char *name,
				struct ptd_error *err)
{
	for (size_t i = 0; i < PTD_ARRAY_SIZE(views); i++) {
		if (ptd_is_word(name, views[i].name)) {
			options->query.view = i;
			return PTD_OK;
		}
	}
	ptd_error_set(err, "the views are");
	list_views(err, VIEWS);
	return PTD_USAGE;
}

static enum ptd_status set_count(struct ptd_options *options, const char *text,
				 struct ptd_error *err)
{
	options->query.count = PTD_COUNT_ALL;
	if (!ptd_is_word(text, "all") &&
	    ptd_parse_number(text, 1, INT64_MAX, &options->query.count, err))
		return ptd_fail(err, PTD_USAGE, "expected a whole number from 1 up, or all");
	return PTD_OK;
}

static enum ptd_status set_export(struct ptd_options *options, const char *name,
				  struct ptd_error *err)
{
	if (ptd_is_word(name, "perf"))
		options->exports |= PTD_EXPORT_PERF;
	else if (ptd_is_word(name, "timeline"))
		options->exports |= PTD_EXPORT_TIMELINE;
	else
		return ptd_fail(err, PTD_USAGE, "the formats are perf and timeline");
	return PTD_OK;
}

static enum ptd_status set_value(struct ptd_options *options, char letter, const char *value,
				 struct ptd_error *err)
{
	struct ptd_query *query = &options->query;
	uint64_t number;

	if (!*value)
		return ptd_fail(err, PTD_USAGE, "the value is empty");
	switch (letter) {
	case 'v':
		return set_view(options, value, err);
	case 'c':
		return ptd_parse_cpus(options, value, err);
	case 'n':
		return set_count(options, value, err);
	case 'e':
		return ptd_parse_position(options, value, err);
	case 't':
		return ptd_parse_span(options, value, err);
	case 'x':
		return set_export(options, value, err);
	case 'f':
		return ptd_vec_push(&query->only, value) ? PTD_OK : ptd_fail_memory(err);
	case 'X':
		return ptd_vec_push(&query->except, value) ? PTD_OK : ptd_fail_memory(err);
	case 'p':
		return ptd_parse_task(options, value, err);
	case 'd':
		return ptd_parse_depth(options, value, err);
	case 'w':
		return ptd_parse_what(options, value, err);
	case 'j':
		PTD_TRY(ptd_parse_number(value, 1, PTD_MAX_THREADS, &number, err));
		options->threads = number;
		return PTD_OK;
	case SPLIT:
		return ptd_vec_push(&options->sources, value) ? PTD_OK : ptd_fail_memory(err);
	default:
		options->vmlinux = value;
		return PTD_OK;
	}
}

static void set_flag(struct ptd_options *options, char letter)
{
	options->query.to_trace_end |= letter == 'a';
	options->query.merge |= letter == 'm';
	options->query.source_lines |= letter == 'l';
	options->save_only |= letter == 'r';
	options->replace |= letter == 'F';
	options->search |= letter == 's';
	options->query.json |= letter == 'J';
	options->query.group |= letter == 'g';
	options->query.arguments |= letter == 'A';
	options->query.only_proved |= letter == 'P';
	options->share |= letter == SHARE;
	options->query.is_for_gdb |= letter == GDB;
	options->list |= letter == LIST;
	options->help |= letter == 'h';
	options->check |= letter == CHECK;
	options->version |= letter == VERSION;
}

static bool has_letter(const struct option *option)
{
	return option->letter > VERSION;
}

static bool is_offered(const struct option *option, enum ptd_front_end front_end)
{
	return !option->standalone_only || front_end == PTD_STANDALONE;
}

/* @value is what came attached to the option, or NULL. */
static enum ptd_status apply(struct parser *parser, const struct option *option, const char *value,
			     struct ptd_error *err)
{
	const char letter[] = { option->letter, '\0' };
	const char *dash = has_letter(option) ? "-" : "--";
	const char *name = has_letter(option) ? letter : option->name;
	enum ptd_status status;

	parser->seen[option - table] = true;
	if (!option->value) {
		set_flag(parser->options, option->letter);
		return value ? ptd_fail(err, PTD_USAGE, "--%s takes no value", option->name) :
			       PTD_OK;
	}
	if (!value && parser->next == parser->end)
		return ptd_fail(err, PTD_USAGE, "%s%s needs a value: %s", dash, name,
				option->value);
	value = value ?: *parser->next++;
	status = set_value(parser->options, option->letter, value, err);
	return status ? ptd_context(err, status, "%s%s '%s'", dash, name, quote(parser, value)) :
			PTD_OK;
}

static enum ptd_status parse_long(struct parser *parser, const char *word, struct ptd_error *err)
{
	size_t len = strcspn(word, "=");

	for (const struct option *option = table; option < table + PTD_ARRAY_SIZE(table); option++)
		if (is_offered(option, parser->front_end) && strlen(option->name) == len &&
		    !strncmp(word, option->name, len))
			return apply(parser, option, word[len] ? word + len + 1 : NULL, err);
	return ptd_fail(err, PTD_USAGE, "unknown option --%s", quote(parser, word));
}

static enum ptd_status parse_letters(struct parser *parser, const char *word, struct ptd_error *err)
{
	for (; *word; word++) {
		const struct option *option = table, *end = table + PTD_ARRAY_SIZE(table);

		while (option < end && (option->letter != *word || !has_letter(option) ||
					!is_offered(option, parser->front_end)))
			option++;
		if (option == end)
			return ptd_fail(err, PTD_USAGE, "unknown option -%s",
					quote(parser, (char[]){ *word, '\0' }));
		if (option->value)
			return apply(parser, option, word[1] ? word + 1 : NULL, err);
		PTD_TRY(apply(parser, option, NULL, err));
	}
	return PTD_OK;
}

static enum ptd_status parse_words(struct parser *parser, struct ptd_error *err)
{
	bool only_operands = false;

	while (parser->next < parser->end) {
		const char *word = *parser->next++;

		if (only_operands || word[0] != '-' || !word[1]) {
			if (!*word)
				return ptd_fail(err, PTD_USAGE, "a path is empty");
			if (!ptd_vec_push(&parser->operands, word))
				return ptd_fail_memory(err);
		} else if (!strcmp(word, "--")) {
			only_operands = true;
		} else {
			PTD_TRY(word[1] == '-' ? parse_long(parser, word + 2, err) :
						 parse_letters(parser, word + 1, err));
		}
	}
	return PTD_OK;
}

static enum ptd_status check_fit(const struct ptd_options *options, const struct option *option,
				 struct ptd_error *err)
{
	bool shapes_timeline = strchr(timeline_letters, option->letter);

	if (options->outdir) {
		if ((option->goes_with & OUTDIR) ||
		    (shapes_timeline && (options->exports & PTD_EXPORT_TIMELINE)))
			return PTD_OK;
		return ptd_fail(err, PTD_USAGE, "-%c is for views%s, and a view takes no OUTDIR",
				option->letter, shapes_timeline ? " and -x timeline" : "");
	}
	if (option->goes_with >> options->query.view & 1)
		return PTD_OK;
	if (option->goes_with == OUTDIR && !has_letter(option))
		return ptd_fail(err, PTD_USAGE, "--%s needs an OUTDIR", option->name);
	if (option->goes_with == OUTDIR)
		return ptd_fail(err, PTD_USAGE, "-%c needs an OUTDIR", option->letter);
	ptd_error_set(err, "-%c does not apply to the %s view; use it with -v and one of",
		      option->letter, views[options->query.view].name);
	list_views(err, option->goes_with);
	return PTD_USAGE;
}

/* Whether no option was given but those of @letters. */
static bool has_only(const struct parser *parser, const char *letters)
{
	for (size_t i = 0; i < PTD_ARRAY_SIZE(table); i++)
		if (parser->seen[i] && !strchr(letters, table[i].letter))
			return false;
	return true;
}

static enum ptd_status take_list(struct parser *parser, struct ptd_error *err)
{
	if (!has_only(parser, (char[]){ LIST, VMLINUX, 'J', 'j', '\0' }))
		return ptd_fail(err, PTD_USAGE, "--list takes no option but -J, -j and --vmlinux");
	parser->options->sources.count = 0;
	ptd_vec_for_each(source, &parser->operands)
		if (!ptd_vec_push(&parser->options->sources, *source))
			return ptd_fail_memory(err);
	return PTD_OK;
}

static enum ptd_status take_operands(struct parser *parser, struct ptd_error *err)
{
	bool has_source = parser->front_end == PTD_STANDALONE;
	struct ptd_options *options = parser->options;
	size_t count = parser->operands.count;

	if (count > 1u + has_source)
		return ptd_fail(
			err, PTD_USAGE, "unexpected argument '%s' after OUTDIR%s",
			quote(parser, parser->operands.items[1 + has_source]),
			has_source ?
				"; for several dumps use --list, and for a split one's parts --split" :
				"");
	if (has_source)
		options->sources.items[0] = parser->operands.items[0];
	options->outdir = count > has_source ? parser->operands.items[has_source] : NULL;
	return PTD_OK;
}

static enum ptd_status check_gdb(const struct parser *parser, struct ptd_error *err)
{
	if (!has_only(parser, (char[]){ GDB, SPLIT, VMLINUX, 'P', 'c', 'a', 'e', 's', 'j', '\0' }))
		return ptd_fail(
			err, PTD_USAGE,
			"--gdb takes no option but -P, -c, -a, -e, -s, -j, --split and --vmlinux");
	return parser->options->outdir ? ptd_fail(err, PTD_USAGE, "--gdb takes no OUTDIR") : PTD_OK;
}

static enum ptd_status check_values(const struct ptd_query *query, struct ptd_error *err)
{
	if (query->view == PTD_VIEW_WRITES && !query->what.kind)
		return ptd_fail(err, PTD_USAGE,
				"the writes view needs -w and an address or a variable");
	if (query->view == PTD_VIEW_WRITES && query->what.kind == PTD_WHAT_REGISTER)
		return ptd_fail(err, PTD_USAGE,
				"the writes view is of memory; -v origin follows a register");
	if (query->view == PTD_VIEW_ORIGIN && query->what.size > PTD_WORD)
		return ptd_fail(err, PTD_USAGE,
				"the origin view follows at most 8 bytes; -v writes takes more");
	if (query->only_proved && !ptd_query_is_of_values(query))
		return ptd_fail(err, PTD_USAGE,
				"this view has no values without -A, so -P has none to leave out");
	if (query->arguments && query->group)
		return ptd_fail(err, PTD_USAGE,
				"-g joins calls whose arguments differ, so drop it or -A");
	return PTD_OK;
}

static enum ptd_status check_all(const struct parser *parser, struct ptd_error *err)
{
	const struct ptd_query *query = &parser->options->query;

	for (size_t i = 0; i < PTD_ARRAY_SIZE(table); i++)
		if (parser->seen[i])
			PTD_TRY(check_fit(parser->options, &table[i], err));
	if (query->view == PTD_VIEW_CALLERS && !query->only.count)
		return ptd_fail(err, PTD_USAGE, "the callers view needs -f and a function's name");
	if (query->group && query->merge)
		return ptd_fail(err, PTD_USAGE, "-g takes all CPUs together already, so drop -m");
	return check_values(query, err);
}

static void parser_fini(struct parser *parser)
{
	ptd_vec_fini(&parser->operands);
}

enum ptd_status ptd_options_parse(struct ptd_options *options, enum ptd_front_end front_end,
				  int argc, char *const *argv, struct ptd_error *err)
{
	PTD_AUTO(parser_fini)
	struct parser parser = { options, front_end, argv + (argc > 0), .end = argv + argc };
	bool has_source = front_end == PTD_STANDALONE;

	/* SOURCE comes first among the sources, wherever it stands. */
	if (has_source && !ptd_vec_push(&options->sources, (const char *)NULL))
		return ptd_fail_memory(err);
	PTD_TRY(parse_words(&parser, err));
	if (options->help || options->version)
		return PTD_OK;
	if (options->check)
		return has_only(&parser, (char[]){ CHECK, 'J', '\0' }) && !parser.operands.count ?
			       PTD_OK :
			       ptd_fail(err, PTD_USAGE, "--check takes no other argument but -J");
	if (has_source && !parser.operands.count)
		return ptd_fail(err, PTD_USAGE,
				"no SOURCE: name a dump, a saved OUTDIR or a file of PT bytes");
	if (options->list)
		return take_list(&parser, err);
	PTD_TRY(take_operands(&parser, err));
	return (options->query.is_for_gdb ? check_gdb : check_all)(&parser, err);
}

void ptd_options_fini(struct ptd_options *options)
{
	ptd_vec_fini(&options->query.only);
	ptd_vec_fini(&options->query.except);
	ptd_vec_fini(&options->sources);
}

void ptd_options_describe(struct ptd_out *out, enum ptd_front_end front_end)
{
	bool is_long = front_end == PTD_STANDALONE;

	ptd_out_puts(out, "Options:\n");
	for (const struct option *option = table; option < table + PTD_ARRAY_SIZE(table);
	     option++) {
		const char *value = option->value ?: "";

		if (!is_offered(option, front_end))
			continue;
		if (has_letter(option))
			ptd_out_printf(out, is_long ? "  -%c, " : "  -%c ", option->letter);
		else
			ptd_out_puts(out, is_long ? "      " : "  ");
		if (is_long || !has_letter(option))
			ptd_out_printf(out, "--%s ", option->name);
		ptd_out_printf(out, "%-*s %s\n",
			       is_long		  ? 13 - (int)strlen(option->name) :
			       has_letter(option) ? 7 :
						    7 - (int)strlen(option->name),
			       value, option->help);
	}
	ptd_out_puts(out, "\nViews:\n");
	for (size_t i = 0; i < PTD_ARRAY_SIZE(views); i++)
		ptd_out_printf(out, "  %-10s %s\n", views[i].name, views[i].help);
}
