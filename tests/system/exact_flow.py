# SPDX-License-Identifier: GPL-2.0
"""Holds the insns view of a stopped ring to the emulator's list of instructions."""
import re
import subprocess

import tap
from programs import PROGRAM, TOOLS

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


def check_ring(dump, ring, environment=None):
    """Return how many instructions are shown, all of them true."""
    cpu = str(ring.cpu)
    arguments = [] if dump.is_shared else [ring.events_path]
    unrecorded = "changed-code" in dump.tags and ("logger" not in dump.tags
                                                  or "lost-patches" in dump.tags)
    if unrecorded:
        arguments.append(first_period_after_patches(dump, cpu))
    select = [] if "per-task" in dump.tags else ["-c", cpu]
    view = subprocess.Popen([PROGRAM, "-v", "insns", "-n", "all", "-a", *select, dump.saved],
                            stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment)
    ips = subprocess.Popen(["xz", "-dc", ring.ips_path], stdout=subprocess.PIPE)
    pipe = ips.stdout.fileno()
    check = subprocess.run([TOOLS / "check-flow", f"/dev/fd/{pipe}", *arguments], text=True,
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
    assert lag < MAX_MEAN_LAG_NS
    # The clocks are matched at a PSB in kernel code.
    assert times or dump.is_shared or total < 10_000 or not any(
        event.kind == "psb" and event.ip >> 63 and event.index for event in ring.events)
    state = {} if dump.is_shared else ring.state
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
