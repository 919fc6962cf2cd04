#!/usr/bin/env -S PYTHONPATH=tests/helpers /usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""Has perf decode our export of the lab's dumps, and compares its calls with ours."""
import io
import itertools
import lzma
import re
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import dumps
import tap
from made_up import save, without_sums
from programs import PROGRAM, output

PSB = b"\x02\x82" * 8
PAGE = 4096
IP_LINE = 17
OUR_CALL = re.compile(r"^ *(\S+) +(\S+):\S+ +call +(\w{16}) .*-> (\w{16})", re.M)
PERF_CALL = re.compile(r"^ *dump\.(\S+) +(?:(\S+): +)?(?:tr end +)?call +(\w+) => +(\w+)$", re.M)
PERF_ERROR = re.compile(r"instruction trace error .* code \d+: (.*)")


def ptdump(*arguments):
    return output(PROGRAM, *arguments, statuses=(0, 4))


def perf(folder, *arguments):
    return output("perf", "script", "-i", folder / "perf.data", *arguments, cwd="/")


class Decoded:
    """Both tools' calls in one export: (from, to) pairs and their times, by ring."""

    def __init__(self, folder, timed=True):
        self.ours, self.perfs = defaultdict(list), defaultdict(list)
        self.our_times, self.perf_times = defaultdict(list), defaultdict(list)
        self.text = ptdump("-v", "branches", "-a", "-n", "all", folder)
        for time, ring, source, target in OUR_CALL.findall(self.text):
            self.ours[ring].append((source, target))
            self.our_times[ring].append(time)
        fields = "comm,flags,ip,addr" + (",time" if timed else "")
        text = perf(folder, "--itrace=ce", "--ns", "-F", fields)
        for ring, time, source, target in PERF_CALL.findall(text):
            if target != "0":
                self.perfs[ring].append((source.zfill(16), target.zfill(16)))
                self.perf_times[ring].append(time)
        self.errors = Counter(PERF_ERROR.findall(text))


def true_steps(ring, wanted):
    """Count how often each wanted pair of addresses ran in a row, since the ring's oldest PSB."""
    starts = [event.index for event in ring.events if event.kind == "psb"]
    first = starts[-ring.path.read_bytes().count(PSB)]
    with lzma.open(ring.ips_path) as file:
        file.seek(first * IP_LINE)
        ips = file.read()
    lines = {(f"{source}\n".encode(), f"{target}\n".encode()): (source, target)
             for source, target in wanted}
    steps = Counter(filter(None, map(lines.get, itertools.pairwise(io.BytesIO(ips)))))
    # The target of a call may be interrupted before it runs, or may not be traced.
    for event in ring.events:
        end = (event.index - first) * IP_LINE
        if end > 0 and event.kind in ("fault", "interrupt", "int", "filter"):
            steps[ips[end - IP_LINE:end - 1].decode(), f"{event.ip:016x}"] += 1
    return steps


def settle(dump, ring, decoded):
    """Let the emulator's list of instructions say who is right about each call in dispute."""
    ours, perfs = Counter(decoded.ours[ring]), Counter(decoded.perfs[ring])
    truth = true_steps(dump.ring(int(ring)), (ours - perfs) + (perfs - ours))
    for name, own, other in (("ptdump", ours, perfs), ("perf", perfs, ours)):
        extra = own - other
        false = Counter({call: own[call] - max(truth[call], other[call]) for call in extra})
        tap.note(f"ring {ring}: only {name} has {extra.total()} of its {own.total()} calls, "
                 f"and {(+false).total()} of those never ran")
        if name == "ptdump":
            assert not +false, false.most_common(3)
    assert (ours & perfs).total() > 0.5 * perfs.total()


def check_scenario(work, name):
    dump = dumps.named(name)
    ptdump("-F", "-r", "-x", "perf", dump.vmcore, work / "scenario")
    decoded = Decoded(work / "scenario")
    assert decoded.ours and decoded.ours.keys() == decoded.perfs.keys()
    tap.note(f"{sum(map(len, decoded.ours.values()))} calls; perf's errors: {dict(decoded.errors)}")

    # A logger that runs from boot traces init code, which is freed.
    if {"changed-code", "lost-code", "logger"} & set(dump.tags):
        on_record = "logger" in dump.tags and "lost-patches" not in dump.tags
        for ring in decoded.ours:
            if decoded.ours[ring] != decoded.perfs[ring]:
                settle(dump, ring, decoded)
        # The dump may hold other bytes where freed code was, and perf tries them.
        if on_record and "lost-code" not in dump.tags:
            assert "Trace doesn't match instruction" not in decoded.errors
        return
    overflows = sum(event.kind == "overflow" for ring in dump.rings for event in ring.events)
    assert decoded.errors.keys() <= {"Overflow packet"}
    assert overflows - 2 * len(dump.rings) <= decoded.errors.total() <= overflows
    assert decoded.errors.total() == decoded.text.count("gap: overflow")
    for ring, calls in decoded.ours.items():
        assert calls == decoded.perfs[ring], f"ring {ring} differs"


def export_smash(work, name, *options):
    ptdump(*options, dumps.named("stock-6.1-smash").vmcore, work / name)
    return work / name


@tap.test
def call_trace(work):
    """perf script --call-trace needs no other option, and names a module's functions"""
    export_smash(work, "written", "-x", "perf").rename(work / "moved")
    text = perf(work / "moved", "--call-trace")
    assert re.search(r"\[00[01]\] .* packet_copy_fields\b", text)
    assert "trace error" not in text and "unnamed_code" not in text


@tap.test
def times(work):
    """perf shows dmesg's times"""
    decoded = Decoded(export_smash(work, "times", "-r", "-x", "perf"))
    assert len(decoded.our_times) == 2
    for ring, ours in decoded.our_times.items():
        apart = sorted(abs(float(a) - float(b)) for a, b in zip(ours, decoded.perf_times[ring]))
        assert apart[len(apart) // 2] < 2e-9 and apart[-1] < 1e-3, apart[-1]


@tap.test
def from_folder(work):
    """a saved folder with only the code that ran gives the same calls, for the CPUs chosen"""
    ptdump("-c", "1", "-x", "perf", export_smash(work, "saved"), work / "again")
    decoded = Decoded(work / "again")
    assert not decoded.errors and list(decoded.perfs) == ["1"] and decoded.ours == decoded.perfs
    assert "unnamed_code" not in perf(work / "again", "--itrace=b", "-F", "ip,sym")


@tap.test
def hole(work):
    """a lost page of trace is an error in perf, which shows no call from it"""
    folder = without_sums(export_smash(work, "whole", "-r"))
    with open(folder / "dump.0", "r+b") as ring:
        ring.seek(12 * PAGE)
        ring.write(bytes(2 * PAGE))
    ptdump("-r", "-x", "perf", folder, work / "holed")
    decoded = Decoded(work / "holed")
    assert "a trace page is missing" in decoded.text
    assert decoded.errors == {"Lost trace data": 1}, decoded.errors
    assert decoded.ours == decoded.perfs


@tap.test
def timeless(work):
    """a ring with no timestamps is still decoded"""
    folder = without_sums(export_smash(work, "timed", "-r"))
    data, count = re.subn(b"(" + PSB + b"\0*)\x19.{7}", lambda found: found[1] + bytes(8),
                          (folder / "dump.0").read_bytes(), flags=re.S)
    assert count == data.count(PSB)
    (folder / "dump.0").write_bytes(data)
    ptdump("-r", "-x", "perf", folder, work / "timeless")
    decoded = Decoded(work / "timeless", timed=False)
    assert not decoded.errors and len(decoded.ours) == 2 and decoded.ours == decoded.perfs
    assert "packet_copy_fields" in perf(work / "timeless", "--call-trace")


@tap.test
def guest_at_the_end(work):
    """on a KVM host, the export's time is the host's though the ring ends inside a guest"""
    def tsc(value):
        return b"\x19" + value.to_bytes(7, "little")

    psbend, enter_guest = b"\x02\x23", b"\x02\x43\x01" + bytes(5)
    save(work / "host", 0xffffffff81000000, b"\x90",
         PSB + tsc(0x5000) + psbend + enter_guest + tsc(1 << 50))
    ptdump("-r", "-x", "perf", work / "host", work / "exported")
    assert re.findall(r"AUXTRACE .* ref: (\w+)", perf(work / "exported", "-D")) == ["0x5000"]


for one in dumps.names("kernel-only"):
    tap.add(f"{one}: perf's calls are ours", check_scenario, one)
with tempfile.TemporaryDirectory() as folder:
    tap.run(Path(folder))
