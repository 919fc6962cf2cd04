// SPDX-License-Identifier: GPL-2.0
/* The command line: what each value means as people type it, and what is refused. */
#include <inttypes.h>
#include <stdio.h>

#include "command/options.h"
#include "scene.h"

struct example {
	const char *words; /* separated by '|' */
	const char *want; /* what was understood, or "!" and a part of the error */
};

static void describe_query(struct ptd_out *out, const struct ptd_query *query)
{
	if (query->view)
		ptd_out_printf(out, " view=%s", query->view == PTD_VIEW_CALLS ? "calls" : "other");
	if (query->count)
		ptd_out_printf(out, " count=%" PRId64, (int64_t)query->count);
	if (query->has_end)
		ptd_out_printf(out, " end=%s:%" PRIx64 "+%" PRIu64,
			       ptd_ring_id_write((char[PTD_RING_NAME_SIZE]){ 0 }, query->end_ring),
			       query->end_psb, query->end_count);
	if (query->span == PTD_SPAN_BETWEEN)
		ptd_out_printf(out, " from=%" PRId64, query->from_ns);
	if (query->span)
		ptd_out_printf(out, " ns=%" PRId64, query->to_ns);
	if (query->task.kind == PTD_TASK_BY_PID)
		ptd_out_printf(out, " pid=%" PRIu64, query->task.number);
	if (query->task.kind == PTD_TASK_BY_ADDRESS)
		ptd_out_printf(out, " task@%" PRIx64, query->task.number);
	if (query->task.kind == PTD_TASK_BY_NAME)
		ptd_out_printf(out, " task=%s", query->task.name);
	if (query->has_depth)
		ptd_out_printf(out, " depth=%u", query->depth);
	if (query->what.kind == PTD_WHAT_REGISTER)
		ptd_out_printf(out, " what=%s",
			       ptd_register_name(query->what.number, query->what.size));
	else if (query->what.kind)
		ptd_out_printf(out, " what=%s+%" PRIx64 "/%u", query->what.name, query->what.number,
			       query->what.size);
	ptd_vec_for_each(name, &query->only)
		ptd_out_printf(out, " only=%s", *name);
	ptd_vec_for_each(name, &query->except)
		ptd_out_printf(out, " except=%s", *name);
	ptd_out_printf(out, "%s%s", query->json ? " json" : "", query->group ? " group" : "");
	ptd_out_printf(out, "%s%s%s", query->to_trace_end ? " all" : "",
		       query->merge ? " merge" : "", query->source_lines ? " lines" : "");
}

static void describe(struct ptd_out *out, const struct ptd_options *options)
{
	describe_query(out, &options->query);
	for (int cpu = 0; options->has_cpus && cpu < PTD_MAX_CPUS; cpu++)
		if (ptd_cpuset_has(&options->cpus, cpu))
			ptd_out_printf(out, " cpu%d", cpu);
	ptd_out_printf(out, "%s%s%s", options->panic_cpu ? " panic" : "",
		       options->save_only ? " raw" : "", options->replace ? " force" : "");
	if (options->exports)
		ptd_out_printf(out, " exports=%u", options->exports);
	if (options->threads)
		ptd_out_printf(out, " jobs=%u", options->threads);
	ptd_vec_for_each(source, &options->sources)
		ptd_out_printf(out, " source=%s", *source);
	if (options->outdir)
		ptd_out_printf(out, " outdir=%s", options->outdir);
}

static void check(enum ptd_front_end front_end, const struct example *example)
{
	PTD_AUTO(ptd_options_fini) struct ptd_options options = { 0 };
	PTD_AUTO(ptd_free_ptr) char *words = strdup(example->words);
	PTD_AUTO(ptd_out_fini) struct ptd_out got = { 0 };
	char *argv[16] = { "ptdump" }, *rest = words;
	struct ptd_error err = { "" };
	enum ptd_status status;
	int argc = 1;

	while ((argv[argc] = strsep(&rest, "|")))
		argc++;
	status = ptd_options_parse(&options, front_end, argc, argv, &err);
	if (status != (*example->want == '!' ? PTD_USAGE : PTD_OK))
		fail_msg("%s: status %d: %s", example->words, status, err.message);
	if (status) {
		expect_has(err.message, example->want + 1);
		return;
	}
	describe(&got, &options);
	ptd_out_write(&got, "\0", 2);
	expect(got.text.items + 1, example->want);
}

#define CHECK(front_end, ...)                                        \
	do {                                                         \
		static const struct example all[] = { __VA_ARGS__ }; \
		for (size_t i = 0; i < PTD_ARRAY_SIZE(all); i++)     \
			check(front_end, &all[i]);                   \
	} while (0)

#define TEST(name) static void name(__attribute__((unused)) void **state)

TEST(cpu_lists)
{
	CHECK(PTD_IN_CRASH, { "-c|0,4-6", "cpu0 cpu4 cpu5 cpu6" },
	      { "-c| 1, 3 - 4 ", "cpu1 cpu3 cpu4" }, { "-c|panic,2", "cpu2 panic" },
	      { "-c|1|-c|2", "cpu1 cpu2" }, { "-c|all", "" }, { "-c|a", "" }, { "-c|010", "cpu10" },
	      { "-c|16383", "cpu16383" }, { "-c|16384", "!from 0 to 16383" },
	      { "-c|4-2", "!runs backward" }, { "-c|1,", "!such as 0,4-7" },
	      { "-c|1 2", "!such as 0,4-7" }, { "-c|-1", "!such as 0,4-7" },
	      { "-c|0x1", "!such as 0,4-7" }, { "-c|18446744073709551617", "!such as 0,4-7" },
	      { "-c|", "!empty" });
}

TEST(numbers)
{
	CHECK(PTD_IN_CRASH, { "-n|200", "count=200" }, { "-n|ALL", "count=-1" },
	      { "-n| all\r", "count=-1" }, { "-n| 7\r", "count=7" }, { "-n|0", "!from 1 up" },
	      { "-n|-5", "!from 1 up" }, { "-n|1,000", "!from 1 up" }, { "-n|1.000", "!from 1 up" },
	      { "-n|1e3", "!from 1 up" }, { "-n|18446744073709551615", "!from 1 up" },
	      { "-vcalls|-p0", "view=calls pid=0" }, { "-vcalls|-p2147483648", "!to 2147483647" },
	      { "-j|1024", "jobs=1024" }, { "-j|0", "!from 1 to 1024" });
}

TEST(tasks_and_depths)
{
	CHECK(PTD_IN_CRASH, { "-vcalls|-p| 112\r", "view=calls pid=112" },
	      { "-vcalls|-p|kworker/0:1", "view=calls task=kworker/0:1" },
	      { "-vcalls|-p|112 (sh)", "view=calls pid=112" },
	      { "-vcalls|-p|\"sh\"", "view=calls task=sh" },
	      { "-vcalls|-p|ffff888003a1c000", "view=calls task@ffff888003a1c000" },
	      { "-vcalls|-p|0xFFFF888003A1C000", "view=calls task@ffff888003a1c000" },
	      { "-vcalls|-p|", "!empty" }, { "-vcalls|-d0", "view=calls depth=0" },
	      { "-vcalls|--depth| 3\r|--json", "view=calls depth=3 json" },
	      { "-vcalls|-d-1", "!nearest is 0" }, { "-vcalls|-dx", "!from 0" },
	      { "-vinsns|-d1", "!does not apply" },
	      { "-vcallers|-ff|--group", "view=other only=f group" },
	      { "-vcalls|-g", "!does not apply" }, { "--share", "!needs an OUTDIR" });
}

TEST(positions)
{
	CHECK(PTD_IN_CRASH, { "-e|1:7a3c0+1234", "end=1:7a3c0+1234" },
	      { "-e| 01:0X7A3C0 + 0 ", "end=1:7a3c0+0" }, { "-e|task-42:10+3", "end=task-42:10+3" },
	      { "-e|task-42-1:10+3", "end=task-42-1:10+3" },
	      { "-e|Found-2:0+0", "end=found-2:0+0" }, { "-e|1:7a3c0", "!CPU:OFFSET+COUNT" },
	      { "-e|7a3c0+1", "!CPU:OFFSET+COUNT" }, { "-e|1:7a3c0+1f", "!CPU:OFFSET+COUNT" },
	      { "-e|1:10000000000000000+1", "!CPU:OFFSET+COUNT" },
	      { "-e|1:0+9223372036854775808", "!CPU:OFFSET+COUNT" });
}

TEST(time_spans)
{
	CHECK(PTD_IN_CRASH,
	      { "-vcalls|-t|15.10-15.14", "view=calls from=15100000000 ns=15140000000" },
	      { "-vcalls|-t|[   1.000002]-[   2.5]", "view=calls from=1000002000 ns=2500000000" },
	      { "-vcalls|-t|1 \xe2\x80\x93 2", "view=calls from=1000000000 ns=2000000000" },
	      { "-vcalls|-t|.5-.5000000019", "view=calls from=500000000 ns=500000001" },
	      { "-vcalls|-t|200us", "view=calls ns=200000" },
	      { "-vcalls|-t|200\xc2\xa0\xc2\xb5s", "view=calls ns=200000" },
	      { "-vcalls|-t|1.5 MS", "view=calls ns=1500000" },
	      { "-vcalls|-t|2s", "view=calls ns=2000000000" },
	      { "-vcalls|-t|200", "!such as 200us" }, { "-vcalls|-t|1,5ms", "!such as 200us" },
	      { "-vcalls|-t|15,10-15,14", "!such as 15.10-15.14" },
	      { "-vcalls|-t|99999999999s", "!such as 200us" },
	      { "-vcalls|-t|2-1", "!ends before it starts" }, { "-vcalls|-t|0us", "!empty" });
}

TEST(options_and_operands)
{
	CHECK(PTD_IN_CRASH, { "-amlvCALLS\r", "view=calls all merge lines" },
	      { "-v|calls|-f|a|-fb|-X|c", "view=calls only=a only=b except=c" },
	      { "out|-rF", "raw force outdir=out" }, { "--|-r", "outdir=-r" },
	      { "-x|perf|-x|timeline|-a|out", "all exports=3 outdir=out" },
	      { "a|b", "!unexpected argument 'b'" }, { "-n", "!-n needs a value" },
	      { "-q", "!unknown option -q" }, { "--vmlinux|x", "!unknown option --vmlinux" },
	      { "-v|call", "!summary, info, stats, calls" },
	      { "-x|json|out", "!perf and timeline" }, { "-v|\033[2J", "!-v '\\x1b[2J'" });
	CHECK(PTD_STANDALONE, { "--view=calls|--count|3|dump", "view=calls count=3 source=dump" },
	      { "--split|b|a|out", "source=a source=b outdir=out" }, { "-a", "!no SOURCE" },
	      { "--all=1|dump", "!takes no value" }, { "a|b|c", "!--split" },
	      { "--check|dump", "!no other argument" }, { "--check|-J|-a", "!no other argument" },
	      { "-J|dump", "json source=dump" }, { "--list|a|b|c", "source=a source=b source=c" },
	      { "dump|", "!a path is empty" });
}

#define WHAT(text, want)                                      \
	{                                                     \
		"-v|origin|-w|" text, "view=other what=" want \
	}
#define NOT_WHAT(text, want)                   \
	{                                      \
		"-v|origin|-w|" text, "!" want \
	}

TEST(what_to_follow)
{
	CHECK(PTD_IN_CRASH, WHAT("rdi", "rdi"), WHAT("%eax", "eax"), WHAT("$r12", "r12"),
	      WHAT(" R08 ", "r8"), WHAT("sil", "sil"), WHAT("shelf", "shelf+0/8"),
	      WHAT("&shelf + 40 / 4", "shelf+28/4"), WHAT("count.3+0x10/0x2", "count.3+10/2"),
	      WHAT("fade", "fade+0/8"), WHAT("0x18", "+18/8"),
	      WHAT("FFFF888004A1C300", "+ffff888004a1c300/8"),
	      WHAT("\xc2\xa0"
		   "0Xffff888004a1c300+8\r",
		   "+ffff888004a1c308/8"),
	      WHAT("[~ffff888004a1c300]", "+ffff888004a1c300/8"),
	      WHAT("[ffff888004a1c300/~4]", "+ffff888004a1c300/4"),
	      NOT_WHAT("ffff888004a1c30", "16 digits"), NOT_WHAT("1234", "16 digits"),
	      NOT_WHAT("0x1ffff888004a1c300", "at most 16"), NOT_WHAT("0x", "expected a register"),
	      NOT_WHAT("shelf+", "an offset"), NOT_WHAT("shelf+1f", "nothing after"),
	      NOT_WHAT("shelf-8", "nothing after"), NOT_WHAT("shelf/0", "from 1 to"),
	      NOT_WHAT("shelf/1048577", "from 1 to"), NOT_WHAT("shelf/9", "at most 8"),
	      NOT_WHAT("[shelf", "nothing after"), NOT_WHAT("0xffffffffffffffff", "past the last"),
	      NOT_WHAT("*shelf", "expected a register"), { "-v|writes", "!needs -w" },
	      { "-v|writes|-w|rax", "!origin follows a register" }, { "-w|rax", "!origin, writes" },
	      { "-v|calls|-P", "!without -A" }, { "-v|callers|-f|f|-g|-A", "!drop it or -A" });
}

TEST(options_that_do_not_go_together)
{
	CHECK(PTD_IN_CRASH, { "-r", "!-r needs an OUTDIR" }, { "-v|calls|out", "!takes no OUTDIR" },
	      { "-n|5|out", "!-x timeline" }, { "-m", "!calls, callers, branches, insns" },
	      { "-v|info|-e|0:0+0", "!does not apply to the info view" },
	      { "-v|callers", "!needs -f" });
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(cpu_lists),
		cmocka_unit_test(numbers),
		cmocka_unit_test(tasks_and_depths),
		cmocka_unit_test(positions),
		cmocka_unit_test(time_spans),
		cmocka_unit_test(what_to_follow),
		cmocka_unit_test(options_and_operands),
		cmocka_unit_test(options_that_do_not_go_together),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
