#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""In a real crash, ptdump must write the very bytes that the emulator put in each ring."""
import re
import tempfile
from pathlib import Path

from lab_dumps import ROOT, Dump, assert_same, run_tap, scenarios, tags_of

EXTEND = f"extend {ROOT}/ptdump.so"


def check_rings(name):
    dump = Dump(name)
    assert dump.rings, "the emulator recorded no ring"
    # Decoding a benchmark's trace into text would take gigabytes.
    commands = {"raw": "ptdump -r"} | ({} if "no-ips" in dump.tags else {"decoded": "ptdump"})
    with tempfile.TemporaryDirectory() as folder:
        said = dump.crash(EXTEND, *(f"{line} {folder}/{out}" for out, line in commands.items()))
        for out, line in commands.items():
            written = sorted(Path(folder, out).glob("dump.*"))
            # A task's ring belongs to no CPU, so ptdump names it after the task.
            names = [r"task-\d+" if "per-task" in dump.tags else str(ring.cpu)
                     for ring in dump.rings]
            assert re.fullmatch(" ".join(names), " ".join(path.suffix[1:] for path in written)), \
                f"{line} wrote {[path.name for path in written]}:\n{said}"
            for path, ring in zip(written, dump.rings):
                assert_same(path.read_bytes(), ring.path.read_bytes(), f"{line}: {path.name}")
                assert f"[{path.suffix[1:]}] buffer dump: {path.name}" in said, said


def check_no_trace(name):
    dump = Dump(name)
    with tempfile.TemporaryDirectory() as folder:
        said = dump.crash(EXTEND, f"ptdump {folder}/out")
        assert not list(Path(folder).glob("out/dump.*")), "a ring was invented"
    assert "ptdump:" in said and "PT" in said, f"no reason was given:\n{said}"


def test_for(name):
    if "no-trace" in tags_of(name):
        return f"ptdump says that {name} has no trace", check_no_trace, name
    return f"ptdump gives the exact rings of {name}", check_rings, name


run_tap([test_for(name) for name in scenarios("--without=running")])
