// SPDX-License-Identifier: GPL-2.0
/*
 * Compares a whole insns view, on standard input, with the emulator's truth.
 *
 * Usage: check-flow IPS [EVENTS]    IPS holds one hex address a line, unpacked
 *
 * With EVENTS, each PSB period is tied to the truth's, and times are checked too. After a gap that
 * loses instructions, each run of them must be found further on in that period. Prints the counts;
 * exits 1 at the first instruction or time that is not true.
 */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/vec.h"

struct mark {
	size_t index; /* among the truth's kernel instructions */
	uint64_t tsc, ip, psb;
};

static PTD_VEC(uint64_t) truth, run;
static PTD_VEC(size_t) user_lines;
static PTD_VEC(struct mark) periods, times;
static size_t next, period_end = SIZE_MAX, next_time;
static bool is_lost;
static uint64_t shown, losses, line_number, times_checked;
static int64_t clock_offset, total_lag;

static void die(const char *what, uint64_t value)
{
	printf("line %" PRIu64 ", truth %zu: %s %" PRIx64 "\n", line_number, next, what, value);
	exit(1);
}

#define push(vec, ...) (ptd_vec_push(vec, __VA_ARGS__) ? (void)0 : die("out of memory", 0))

static FILE *open_file(const char *path)
{
	FILE *file = fopen(path, "r");

	if (!file) {
		perror(path);
		exit(2);
	}
	return file;
}

static uint64_t parse_address(const char *text)
{
	uint64_t value = 0;

	for (; *text > ' '; text++)
		value = value << 4 | ((*text & 15) + (*text > '9' ? 9 : 0));
	return value;
}

static void read_truth(FILE *file)
{
	char line[32];

	for (size_t number = 0; fgets_unlocked(line, sizeof(line), file); number++) {
		uint64_t ip = parse_address(line);

		if (ip >> 63)
			push(&truth, ip);
		else
			push(&user_lines, number);
	}
	fclose(file);
}

static void read_events(FILE *file)
{
	char line[256], kind[32];
	size_t users = 0;

	while (fgets(line, sizeof(line), file)) {
		struct mark mark = { 0 };

		if (sscanf(line, "%zu %" SCNu64 " %*d %31s %" SCNx64 " %" SCNu64, &mark.index,
			   &mark.tsc, kind, &mark.ip, &mark.psb) < 3)
			die("unreadable event", 0);
		while (users < user_lines.count && user_lines.items[users] < mark.index)
			users++;
		mark.index -= users;
		/* Time also passes in user mode, between two traced instructions. */
		if (times.count && ptd_vec_last(&times)->index == mark.index)
			times.count--;
		if (!strcmp(kind, "psb"))
			push(&periods, mark);
		else if (!strcmp(kind, "time") && (users == user_lines.count ||
						   user_lines.items[users] != mark.index + users))
			push(&times, mark);
	}
	fclose(file);
}

/* Finds the instructions since the last gap in what is left of the period. */
static void place_run(void)
{
	size_t end = PTD_MIN(period_end, truth.count);

	if (!run.count)
		return;
	while (next + run.count <= end &&
	       memcmp(&truth.items[next], run.items, run.count * sizeof(*run.items)))
		next++;
	if (next + run.count > end)
		die("the truth has no such run after the gap; it starts at", run.items[0]);
	next += run.count;
	run.count = 0;
}

static void start_period(uint64_t psb)
{
	place_run();
	ptd_vec_for_each(period, &periods) {
		if (period->psb != psb)
			continue;
		if (is_lost ? period->index < next : period->index != next)
			die("instructions were dropped or added, with no gap, before PSB", psb);
		next = period->index;
		period_end = period < ptd_vec_last(&periods) ? period[1].index : SIZE_MAX;
		return;
	}
	if (periods.count)
		die("the truth has no PSB at", psb);
}

/*
 * The lab's TSC counts nanoseconds. A time that we show is a lower bound, on dmesg's clock. That can
 * run fast by a few parts in a million, once the kernel has measured the TSC's rate for itself.
 */
static void check_time(const char *text, bool opens_period)
{
	char *point;
	int64_t ns = strtoll(text, &point, 10) * 1000000000, lag;

	if (*point != '.')
		return;
	ns += strtoll(point + 1, NULL, 10);
	/* A PSB in code that is not shown may come long before the first instruction that is. */
	ptd_vec_for_each(period, &periods)
		if (!clock_offset && opens_period && period->index == next &&
		    period->ip == truth.items[next])
			clock_offset = (int64_t)period->tsc - ns;
	while (next_time < times.count && times.items[next_time].index < next)
		next_time++;
	if (!clock_offset || next_time == times.count || times.items[next_time].index != next)
		return;
	lag = (int64_t)times.items[next_time].tsc - clock_offset - ns;
	if (lag < -1000 - (int64_t)(times.items[next_time].tsc - times.items[0].tsc) / 300000)
		die("an instruction is shown later than it ran, by hex ns", -lag);
	total_lag += lag;
	times_checked++;
}

static void take_instruction(char *line, size_t len)
{
	static uint64_t psb = UINT64_MAX;
	char *colon = memrchr(line, ':', len), *time = memrchr(line, ' ', colon - line) - 2;
	uint64_t ip = parse_address(line), this_psb = strtoull(colon + 1, NULL, 16);
	bool opens_period = this_psb != psb;

	if (opens_period)
		start_period(psb = this_psb);
	shown++;
	if (is_lost) {
		push(&run, ip);
		return;
	}
	if (next >= truth.count || truth.items[next] != ip)
		die("this did not run here:", ip);
	if ((opens_period && !clock_offset) ||
	    (next_time < times.count && times.items[next_time].index <= next))
		check_time((char *)memrchr(line, ' ', time - line + 1) + 1, opens_period);
	next++;
}

/* The truth lists no instruction that these gaps stand for. */
static bool loses_instructions(const char *gap)
{
	static const char *const harmless[] = { "user mode", "outside the address filter",
						"tracing was switched off", "TraceStop",
						"overflow" };

	for (size_t i = 0; i < PTD_ARRAY_SIZE(harmless); i++)
		if (!strncmp(gap, harmless[i], strlen(harmless[i])))
			return false;
	return true;
}

int main(int argc, char **argv)
{
	uint64_t lost_psb = 0;
	char *line = NULL;
	size_t size = 0;
	ssize_t len;

	read_truth(open_file(argv[1]));
	if (argc > 2)
		read_events(open_file(argv[2]));
	while ((len = getline(&line, &size, stdin)) > 0) {
		uint64_t psb = strtoull((char *)memrchr(line, ':', len) + 1, NULL, 16);

		line_number++;
		if (line[0] != '-') {
			if (is_lost && psb != lost_psb && periods.count) {
				start_period(psb);
				is_lost = false;
			}
			take_instruction(line, len);
		} else if (!strncmp(line, "-- gap: ", 8) && loses_instructions(line + 8)) {
			place_run();
			is_lost = true;
			lost_psb = psb;
			losses++;
		}
	}
	place_run();
	free(line);
	printf("shown %" PRIu64 " of %zu; %" PRIu64 " losses; %" PRIu64
	       " times, on average %" PRId64 " ns early\n",
	       shown, truth.count, losses, times_checked,
	       PTD_MAX(total_lag, 0) / (int64_t)PTD_MAX(times_checked, 1));
	return 0;
}
