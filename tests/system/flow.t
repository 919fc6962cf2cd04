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
MAX_LAG_NS = 100_000


def check_ring(dump, truth, library):
    cpu = truth.name.split(".")[1]
    events = [] if dump.is_shared else [dump.expect / f"events.{cpu}"]
    select = [] if "per-task" in dump.tags else ["-c", cpu]
    view = subprocess.Popen([tap.PROGRAM, "-v", "insns", "-n", "all", "-a", *select, dump.saved],
                            stdout=subprocess.PIPE, env=os.environ | library)
    ips = subprocess.Popen(["xz", "-dc", truth], stdout=subprocess.PIPE)
    check = subprocess.run([CHECK_FLOW, f"/dev/fd/{ips.stdout.fileno()}", *events], text=True,
                           stdin=view.stdout, stdout=subprocess.PIPE, pass_fds=[ips.stdout.fileno()])
    view.stdout.close()
    ips.wait()
    view.wait()
    tap.note(f"{dump.name}, CPU {cpu}: {check.stdout}")
    assert check.returncode == 0
    shown, total, losses, _, lag = map(int, re.findall(r"\d+", check.stdout))
    if "loses-trace" in dump.tags and "overflow" not in dump.tags:
        assert view.returncode in (0, 4) and shown > total / 4
        return losses
    assert view.returncode == 0 and losses == 0 and lag < MAX_LAG_NS
    state = {} if dump.is_shared else json.loads((dump.expect / f"state.{cpu}.json").read_text())
    if state.get("flushed") == state.get("instructions"):
        assert shown == total
    else:
        # The buffer filled: the last packets never reached it.
        assert state["flushed"] - 100 <= shown <= total
    return 0


def add_test(name, version):
    def check():
        if name in SHARED_NAMES and not dumps.SHARED.exists():
            raise tap.Skip("../shared is not there")
        library = {"LD_LIBRARY_PATH": dumps.lab("tool", "libipt-2.1").strip()} if version else {}
        dump = dumps.dump(name)
        truths = sorted(dump.expect.glob("ips.*.xz"))
        assert truths
        losses = sum(check_ring(dump, truth, library) for truth in truths)
        assert losses or not {"lost-code", "changed-code"} <= set(dump.tags)
    check.__doc__ = f"{name} under libipt {version or 'of the distribution'}"
    tap.test(check)


NAMES = sys.argv[1:] or SHARED_NAMES + dumps.scenarios("--tag", "stopped", "--without", "no-ips")
for one in NAMES:
    add_test(one, None)
    if dumps.FULL or one in SHARED_NAMES + ["stock-6.12-packets"]:
        add_test(one, "2.1")
tap.run()
