#!/usr/bin/env -S PYTHONPATH=tests/helpers /usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""The stack view must agree with two unwinders that read memory: the kernel's, and crash's bt."""
import re

import dumps
import tap
from programs import EXTEND

BT_SCENARIOS = ["stock-6.1-oops", "stock-6.12-deadlock"] + tap.FULL * [
    "stock-6.1-bug-on", "stock-6.12-sysrq", "stock-6.12-use-after-free", "stock-6.12-irq-panic",
    "logger-6.12-oops"]


def our_frames(text):
    """(function, offset) for each frame. A trailing call to panic() is left out."""
    frames = re.findall(r"^ +#\d+ +([\w.]+)(?:\+(\d+))?", text, re.M)
    return [(name, int(offset or 0)) for name, offset in frames if (name, offset) != ("panic", "")]


def assert_run_within(ours, theirs):
    assert ours and any(theirs[i:i + len(ours)] == ours for i in range(len(theirs))), \
        f"\nours:   {ours}\ntheirs: {theirs}"


def check_oops(name):
    one = dumps.named(name)
    start = re.search(r"Oops|invalid opcode|general protection|Kernel panic", one.console).start()
    report = one.console[start:]
    # The unwinder marks with '?' what it merely found lying on the stack.
    frames = re.findall(r"\] +(?:RIP: 0010:)?([\w.]+)\+0x([0-9a-f]+)/", report)
    assert_run_within(our_frames(one.view("-v", "stack", "-c", "panic")),
                      [(function, int(offset, 16)) for function, offset in frames])


def check_bt(name):
    one = dumps.named(name)
    text = one.crash(EXTEND, "ptdump -v stack", "bt -as", release="8.0.6")
    ours, _, theirs = text.partition("PID: ")
    crashed = re.search(r"CPU (\d+) crashed", one.view())[1]
    # Only the crashing CPU, and one that was stuck, are where they were at the fault.
    cpus = {crashed, *re.findall(r"CPU (\d+) at .*\n(?: .*\n)*? +#\d+ +native_queued_spin_lock",
                                 ours)}
    assert len(cpus) == 1 + ("deadlock" in name)
    for cpu in cpus:
        stack = re.search(rf"^CPU {cpu} at .*?(?=^CPU|\Z)", ours, re.M | re.S)[0]
        trace = next(part for part in theirs.split("PID: ") if re.search(rf"CPU: {cpu} ", part))
        # bt leaves out an offset of 0.
        frames = re.findall(r"(?:\] |exception RIP: )([\w.]+)(?:\+(\d+)|\])", trace)
        frames = [(function, int(offset or 0)) for function, offset in frames]
        # A spinning CPU has since left any interrupt, and moved on within its loop.
        if cpu != crashed:
            stack = stack.partition("native_queued_spin_lock")[2]
        assert_run_within(our_frames(stack), frames)


for scenario in ["linux-6.12-sysrq"] + dumps.names("bug", without=["filter", "ends-early"]):
    # A smashed or overflowed stack defeats those unwinders, and an NMI's report is never printed.
    if not re.search("smash|stack-overflow|hard-lockup", scenario):
        tap.add(f"{scenario}: the stack is the one in the kernel's report", check_oops, scenario)
for scenario in BT_SCENARIOS:
    tap.add(f"{scenario}: the stack is the one that bt shows", check_bt, scenario)
tap.run()
