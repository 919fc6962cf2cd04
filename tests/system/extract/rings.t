#!/usr/bin/env -S PYTHONPATH=tests/helpers /usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""ptdump must write the very bytes that the emulator put in each ring."""
import re
import tempfile
from pathlib import Path

import dumps
import tap
from programs import EXTEND, ptdump

# crash takes seconds to start, so a quick run gives the other scenarios to vmcore-ptdump.
QUICK_IN_CRASH = ["stock-6.1-oops", "stock-6.12-packets"]


def assert_exact(dump, folder, said):
    assert dump.rings, "the emulator recorded no ring"
    written = sorted(folder.glob("dump.*"))
    # A task's ring belongs to no CPU, so ptdump names it after the task.
    names = [r"task-\d+" if "per-task" in dump.tags else str(ring.cpu) for ring in dump.rings]
    assert re.fullmatch(" ".join(names), " ".join(path.suffix[1:] for path in written)), \
        f"{folder} has {[path.name for path in written]}:\n{said}"
    for path, ring in zip(written, dump.rings):
        tap.assert_same(path.read_bytes(), ring.path.read_bytes(), path)
        assert f"[{path.suffix[1:]}] buffer dump: {path.name}" in said, said


def check_in_crash(name):
    dump = dumps.named(name)
    # Decoding a benchmark's trace into text would take gigabytes.
    commands = {"raw": "ptdump -r"} | ({} if "no-ips" in dump.tags else {"decoded": "ptdump"})
    with tempfile.TemporaryDirectory() as folder:
        said = dump.crash(EXTEND, *(f"{line} {folder}/{out}" for out, line in commands.items()))
        for out in commands:
            assert_exact(dump, Path(folder, out), said)


def check_without_crash(name):
    dump = dumps.named(name)
    with tempfile.TemporaryDirectory() as folder:
        assert_exact(dump, Path(folder), ptdump("-r", dump.vmcore, folder).stdout)


def check_no_trace(name):
    dump = dumps.named(name)
    with tempfile.TemporaryDirectory() as folder:
        said = dump.crash(EXTEND, f"ptdump {folder}/out")
        assert not list(Path(folder).glob("out/dump.*")), "a ring was invented"
    assert "ptdump:" in said and "PT" in said, f"no reason was given:\n{said}"


for one in dumps.names(without=["running", "no-trace"]):
    if tap.FULL or one in QUICK_IN_CRASH:
        tap.add(f"ptdump in crash gives the exact rings of {one}", check_in_crash, one)
    else:
        tap.add(f"vmcore-ptdump gives the exact rings of {one}", check_without_crash, one)
for one in dumps.names("no-trace"):
    tap.add(f"ptdump says that {one} has no trace", check_no_trace, one)
tap.run()
