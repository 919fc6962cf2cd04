#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Holds inferred heads to the lab's truth, on dumps in which tracing was never stopped."""
import tap
from capture_checks import kernel_truth, run, runs_shown, share_of_truth
from lab_dumps import Dump, output, run_tap, scenarios


def one_unbroken_run(name):
    dump = Dump(name)
    vmcore = dump.folder / "vmcore"
    info = run("-v", "info", vmcore)
    assert info.returncode == 0 and b"inferred" in info.stdout, info
    assert run(vmcore).returncode == 0
    for ring in dump.rings:
        runs, truth = runs_shown(vmcore, ring.cpu), kernel_truth(ring)
        share = share_of_truth(runs, truth)
        tap.note(f"{name} CPU {ring.cpu}: {share:.3%} of {len(truth)} instructions")
        assert len(runs) == 1 and share >= 0.95


def shows_the_halt():
    vmcore = Dump("stock-6.1-no-kdump").folder / "vmcore"
    assert b"stop_this_cpu" in run("-v", "stack", "-a", "-c", "0", vmcore).stdout


def any_head_is_safe(traces):
    for trace in traces():
        counts = output(tap.ROOT / "build/tools/splice", trace).split()
        false, median, p99 = map(int, counts)
        tap.note(f"{trace.parts[-3]}: of 1000 heads, {false} let old trace pass; "
                 f"the newest {median} bytes are lost at the median, {p99} at the 99th percentile")
        assert false == 0 and median < 1000


def lab_traces():
    return [Dump(name).rings[0].path for name in ("stock-6.1-oops", "stock-6.1-overflow")]


HARDWARE = tap.ROOT.parent / "shared/hardware-traces/quipper/cpu3.pt"

run_tap([
    *((f"{name}: each CPU shows one unbroken run of the truth, and 95% of it", one_unbroken_run,
       name) for name in scenarios("--tag", "running")),
    ("a CPU that panic() halted is followed into stop_this_cpu()", shows_the_halt),
    ("wherever the head falls in the lab's traces, no old byte is taken for new", any_head_is_safe,
     lab_traces),
    ("nor in a real CPU's" + ("" if HARDWARE.exists() else " # SKIP ../shared is not there"),
     any_head_is_safe, lambda: [HARDWARE] if HARDWARE.exists() else []),
])
