#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""In a real crash, ptdump must write the very bytes that the emulator put in each ring."""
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
            written = sorted(path.name for path in Path(folder, out).glob("dump.*"))
            assert written == [ring.path.name for ring in dump.rings], \
                f"{line} wrote {written}:\n{said}"
            for ring in dump.rings:
                assert_same(Path(folder, out, ring.path.name).read_bytes(), ring.path.read_bytes(),
                            f"{line}: {ring.path.name}")
                assert f"[{ring.cpu}] buffer dump: {ring.path.name}" in said, said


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
