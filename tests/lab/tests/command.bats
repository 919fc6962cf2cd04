#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The lab's command line and cache.
load ../../helpers/helpers

# write_scenario LINE...: a scenario file, FILE, with these lines after the required ones.
write_scenario() {
	FILE=$BATS_TEST_TMPDIR/made-up.toml
	printf '%s\n' 'description = "x"' 'script = "true"' "$@" >"$FILE"
}

# in_lab PYTHON: runs it with the lab's package at hand.
in_lab() {
	PYTHONPATH=$ROOT/tests/lab /usr/bin/python3 -c "$1"
}

@test "the quick set covers both kernels" {
	run -0 "$LAB" list --quick
	[[ $output == *stock-6.1-oops* && $output == *stock-6.12-* ]]
}

@test "a mistake in a scenario is named" {
	write_scenario 'kernel = "stock-6.1"' 'cpu = 2'
	run -1 "$LAB" show "$FILE"
	[[ $output == *"made-up.toml: got an unexpected key 'cpu'" ]]

	write_scenario 'kernel = "stock-6.1"' 'cpus = "two"'
	run -1 "$LAB" show "$FILE"
	[[ $output == *"cpus must be of type int" ]]

	write_scenario 'kernel = "stock-2.6"'
	run -1 "$LAB" dump "$FILE"
	[[ $output == *"no kernel is called stock-2.6; there are "*stock-6.1* ]]

	run -1 "$LAB" dump no-such-scenario
	[[ $output == *"there is no scenario no-such-scenario"* ]]
}

@test "a kernel that Debian no longer serves has its own exit status" {
	run -69 "$LAB" vmlinux 6.1.0-1-amd64
	[[ $output == *"no longer serves linux-image-6.1.0-1-amd64-dbg" ]]
}

@test "a dump's key follows what makes the dump, and nothing else" {
	in_lab '
from dataclasses import replace
from ptlab import crash, scenario

base = scenario.load("stock-6.1-oops")
def key(**changes):
    return crash.Plan(replace(base, **changes)).key()

assert key(description="other", tags=[], quick=False) == key()
keys = [key(), key(script="true"), key(cpus=1), key(pt={"pad": True}), key(cmdline="nopti"),
        key(kernel="stock-6.12"), key(modules=[]), key(makedumpfile="-c"), key(perf="-a")]
assert len(set(keys)) == len(keys)'
}

@test "callers at once build an entry once, and a failed build leaves the old one" {
	PTDUMP_LAB=$BATS_TEST_TMPDIR in_lab '
import contextlib, time
from concurrent.futures import ThreadPoolExecutor
from ptlab import cache

builds = []
def build(folder):
    builds.append(folder)
    time.sleep(0.2)
    (folder / "file").write_text("first")

def fail(folder):
    (folder / "file").write_text("half")
    raise OSError

with ThreadPoolExecutor(4) as pool:
    texts = list(pool.map(lambda _: (cache.entry("e", "1", build) / "file").read_text(), range(4)))
assert texts == ["first"] * 4 and len(builds) == 1
with contextlib.suppress(OSError):
    cache.entry("e", "2", fail)
assert (cache.entry("e", "1", fail) / "file").read_text() == "first"'
}
