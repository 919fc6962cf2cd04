# SPDX-License-Identifier: GPL-2.0
"""Holds the insns view of a stopped ring to the emulator's list of instructions."""
import re
import subprocess

import tap
from programs import PROGRAM, TOOLS

# The times that we show are lower bounds. The lab's coarsest clock ticks every 21 us.
MAX_MEAN_LAG_NS = 42_000


def compare(dump, ring, source, environment=None):
    """Return the view's exit status and check-flow's counts, having found nothing false."""
    cpu = str(ring.cpu)
    arguments = [] if dump.is_shared else [ring.events_path]
    select = [] if "per-task" in dump.tags else ["-c", cpu]
    view = subprocess.Popen([PROGRAM, "-v", "insns", "-n", "all", "-a", *select, source],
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
    return view.returncode, *map(int, re.findall(r"\d+", check.stdout))


def check_ring(dump, ring, environment=None):
    """Return how many instructions are shown, all of them true."""
    status, shown, total, losses, times, lag = compare(dump, ring, dump.saved, environment)
    assert status == 0
    assert lag < MAX_MEAN_LAG_NS
    # The clocks are matched at a PSB in kernel code.
    assert times or dump.is_shared or total < 10_000 or not any(
        event.kind == "psb" and event.ip >> 63 and event.index for event in ring.events)
    state = {} if dump.is_shared else ring.state
    if losses and "logger" in dump.tags:
        # A logger that runs from boot also traces init code, which is freed.
        assert shown > (0.5 if "lost-patches" in dump.tags else 0.9) * total
        assert "being patched" not in dump.view("-v", "stats", "-a", "-c", ring.cpu) \
            or "lost-code" in dump.tags
    elif losses:
        assert "changed-code" in dump.tags
        assert shown >= (0.9 if "lost-code" in dump.tags else 0.99) * total
    elif state.get("flushed") == state.get("instructions"):
        assert shown == total
    else:
        # The buffer filled, and the last packets never reached it.
        assert state["flushed"] - 100 <= shown <= total
    return shown
