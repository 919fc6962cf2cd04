#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The benchmark's tools work. Nothing here is timed.

load ../../helpers/helpers

@test "repeated rings have the size asked for, decode whole, and are labelled" {
	cd "$BATS_TEST_TMPDIR"
	use_lab_dump stock-6.1-smash
	"$PROGRAM" -r "$VMCORE" saved
	"$ROOT/build/bench/repeat" saved big 3 300
	[[ $(stat -c %s big/dump.* | xargs) == "307200 307200 307200" ]]
	tail -c 65536 saved/dump.0 >want
	tail -c 65536 big/dump.0 | cmp - want
	run -0 "$PROGRAM" -v stats -a big
	run -0 "$PROGRAM" -v info big
	(($(grep -c SYNTHETIC <<<"$output") == 3))
}

@test "the benchmark runs us, perf and libipt, and prints their ratios" {
	run -0 "$ROOT/tests/bench/bench" --scenario stock-6.1-smash --runs 2 stats
	grep -E '= perf / ours +[0-9.]+ \([0-9.]+-[0-9.]+\)' <<<"$output"
	grep -E '= ours / libipt +[0-9.]+ \(' <<<"$output"
}
