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

@test "the summary of many CPUs is the same when threads take whole rings" {
	cd "$BATS_TEST_TMPDIR"
	use_lab_dump stock-6.1-smash
	"$PROGRAM" -r "$VMCORE" saved
	"$ROOT/build/bench/repeat" saved big 300 128
	"$PROGRAM" -J -j 1 big >one
	grep -q '"cpu":299' one
	# With more threads than rings, all of them share each ring, and no flows are held.
	for threads in 3 400; do
		"$PROGRAM" -J -j "$threads" big | cmp - one
	done
}

@test "the benchmark runs us, perf and libipt, and prints their ratios" {
	run -0 "$ROOT/tests/bench/bench" --scenario stock-6.1-smash --runs 2 stats
	grep -E '= perf / ours +[0-9.]+ \([0-9.]+-[0-9.]+\)' <<<"$output"
	grep -E '= ours / libipt +[0-9.]+ \(' <<<"$output"
}
