#!/usr/bin/env -S PYTHONPATH=tests/helpers /usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""Seeded: stack, callers and calls give one answer at a position, however each got there."""
import random
import re

import dumps
import tap

POSITIONS = 250 if tap.FULL else 40
CALL = re.compile(r"^ *\S+  (\d+:\w+\+\d+) +\[\+ *\d+\] (\w[\w.]*)(?:\+\d+)? -> ([\w.]+)$", re.M)
STAMP_COLUMNS, MAX_LEVEL = 34, 40


def frames_of(text):
    """The lines of a backtrace, under its heading."""
    return text.rstrip("\n").split("\n")[1:]


def check_level(level, frames):
    """Lines are indented by all frames but those that are recalled, or seen only much later."""
    known = "\n".join(frames).partition("-- from here on")[0]
    callers = int(re.findall(r"#(\d+)", known)[-1])
    if "recursion in" in known:
        return False
    assert level <= callers - 1
    return level == min(callers - 1, MAX_LEVEL)


def check_positions(name, cpu):
    dump, rng = dumps.named(name), random.Random(name)
    calls = list(CALL.finditer(dump.view("-v", "calls", "-c", cpu, "-a", "-n", "all")))
    chosen = rng.sample(calls, POSITIONS)
    names = sorted({call[3] for call in chosen})
    entries = re.split(r"^(?= *\d+\.\d+  )", flags=re.M, string=dump.view(
        "-v", "callers", "-c", cpu, "-a", *(word for one in names for word in ("-f", one))))
    by_position = {entry.split()[1]: entry for entry in entries if entry}
    same_level = 0
    for call in chosen:
        position, caller, callee = call.groups()
        stack, entry = dump.view("-v", "stack", "-e", position), by_position[position]
        frames = frames_of(stack)
        # callers shows only so many rows.
        rows = [row for row in frames_of(entry) if "more frames" not in row]
        assert frames[:len(rows)] == rows, f"{position}:\n{stack}\n{entry}"
        assert re.search(r", task .*", stack)[0] == re.search(r", task .*", entry)[0], position
        assert [re.match(r"[\w.]+", row.split()[1])[0] for row in frames[:2]] == [callee, caller]
        same_level += check_level((call[0].index("[+") - STAMP_COLUMNS) // 2, frames)
    tap.note(f"{same_level} of {POSITIONS} lines are indented by every frame that is not recalled")
    assert same_level > 0.7 * POSITIONS


for scenario, ring in (("linux-6.1-stack-smash", 0), ("stock-6.12-deadlock", 2),
                       ("logger-6.12-oops", 0), ("stock-6.1-rough", 1)):
    tap.add(f"{POSITIONS} positions on {scenario}", check_positions, scenario, ring)
tap.run()
