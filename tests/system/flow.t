#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""The insns view must be the emulator's list of instructions, under both versions of libipt."""
import json
import os
import re
import subprocess
import sys

import dumps
import tap

CHECK_FLOW = tap.ROOT / "build/tools/check-flow"
SHARED_NAMES = ["linux-6.1-stack-smash", "linux-6.12-sysrq"]
# The times that we show are lower bounds. The lab's coarsest clock ticks every 21 us.
MAX_MEAN_LAG_NS = 42_000
PATCH_SECONDS = 0.002


def first_period_after_patches(dump, cpu):
    """Flips that are not on record can leave no sign. From here on, there are none to come."""
    calls = dump.view("-v", "calls", "-n", "all", "-a", statuses=(0, 4))
    notes = [line.split()[0] for line in calls.splitlines() if "] note: " in line]
    assert notes, "nothing says that code changed"
    end = max(map(float, notes)) + PATCH_SECONDS
    last = dump.view("-v", "insns", "-n", 1, "-a", "-t", f"0-{end}", statuses=(0, 4))
    period = re.search(rf" {cpu}:([0-9a-f]+)[+]", last)
    return f"{int(period[1], 16) + 1:x}" if period else "0"


def check_ring(dump, truth, library):
    cpu = truth.name.split(".")[1]
    arguments = [] if dump.is_shared else [dump.expect / f"events.{cpu}"]
    unrecorded = "changed-code" in dump.tags and ("logger" not in dump.tags
                                                  or "lost-patches" in dump.tags)
    if unrecorded:
        arguments.append(first_period_after_patches(dump, cpu))
    select = [] if "per-task" in dump.tags else ["-c", cpu]
    view = subprocess.Popen([tap.PROGRAM, "-v", "insns", "-n", "all", "-a", *select, dump.saved],
                            stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                            env=os.environ | library)
    ips = subprocess.Popen(["xz", "-dc", truth], stdout=subprocess.PIPE)
    pipe = ips.stdout.fileno()
    check = subprocess.run([CHECK_FLOW, f"/dev/fd/{pipe}", *arguments], text=True,
                           stdin=view.stdout, stdout=subprocess.PIPE, pass_fds=[pipe])
    view.stdout.close()
    ips.wait()
    view.wait()
    tap.note(f"{dump.name}, CPU {cpu}: {check.stdout}")
    assert check.returncode == 0
    shown, total, losses, times, lag = map(int, re.findall(r"\d+", check.stdout))
    if unrecorded:
        assert view.returncode in (0, 4)
        return shown
    assert view.returncode == 0
    # The clocks are matched at a PSB, and a filter may trace nothing until long after it.
    assert lag < MAX_MEAN_LAG_NS or "filter" in dump.tags
    assert times or dump.is_shared or total < 10_000
    state = {} if dump.is_shared else json.loads((dump.expect / f"state.{cpu}.json").read_text())
    if losses:
        # A logger that runs from boot also traces init code, which is freed.
        stats = dump.view("-v", "stats", "-a", *select)
        assert "logger" in dump.tags and shown > 0.9 * total
        assert "being patched" not in stats or "lost-code" in dump.tags
    elif state.get("flushed") == state.get("instructions"):
        assert shown == total
    else:
        # The buffer filled, and the last packets never reached it.
        assert state["flushed"] - 100 <= shown <= total
    return shown


def add_test(name, version):
    def check():
        library = {"LD_LIBRARY_PATH": dumps.lab("tool", "libipt-2.1").strip()} if version else {}
        dump = dumps.dump(name)
        truths = sorted(dump.expect.glob("ips.*.xz"))
        assert truths
        assert sum(check_ring(dump, truth, library) for truth in truths)
    check.__doc__ = f"{name} under libipt {version or 'of the distribution'}"
    tap.test(check)


NAMES = sys.argv[1:] or SHARED_NAMES + dumps.scenarios("--tag", "stopped", "--without", "no-ips")
for one in NAMES:
    add_test(one, None)
    if dumps.FULL or one in SHARED_NAMES + ["stock-6.12-packets"]:
        add_test(one, "2.1")
tap.run()
