#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Replays each fuzzer's corpus under ASan and UBSan.
load ../../helpers/helpers

replay() {
	cd "$ROOT" && TMPDIR=$BATS_TEST_TMPDIR "build/replay/$1" "tests/fuzz/corpus/$1"/*
}

@test "the corpus of perf's rings" { replay rings; }
@test "the corpus of the logger's record" { replay record; }
@test "the corpus of a real kernel's structures" { replay kernel; }
@test "the corpus of kallsyms" { replay kallsyms; }
@test "the corpus of dump formats" { replay formats; }
@test "the corpus of flows" { replay flow; }
@test "the corpus of saved folders" { replay saved; }
@test "the corpus of options" { replay options; }
@test "the corpus of gdb's packets" { replay gdb; }
