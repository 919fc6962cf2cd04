#!/usr/bin/env -S PYTHONPATH=tests/helpers /usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""The packets view and the clock, against libipt's packet and query layers, and perf."""
import re

import dumps
import tap
from programs import PROGRAM, TOOLS, output, with_libipt
from tap import assert_same

LIBIPT = TOOLS / "libipt_packets"
OUR_CLOCK = TOOLS / "raw_clock"
# CPUID leaf 0x15, the MTC frequency and the TSC's ratio, as quipper's perf file has them.
SKYLAKE = ["2", "100", "3", "12"]
WHOLE = ["-v", "packets", "-n", "all", "-a"]


def check_ring(raw, arguments, env):
    ours = re.sub(r" <.*>$", "", output(PROGRAM, *WHOLE, *arguments, env=env), flags=re.M)
    assert_same(ours.splitlines(), output(LIBIPT, raw, env=env).splitlines(), raw)
    # The query layer expands addresses by itself. It keeps the last few for packets to come.
    queried = output(LIBIPT, raw, *SKYLAKE, env=env).split()[::2]
    targets = re.findall(r"\ttip(?:\.pge)?\t\d: (\w+)", ours)
    assert_same(targets[:len(queried)], queried, f"{raw}, addresses")
    assert len(targets) - len(queried) < 8
    return ours.count("\n")


def check_dump(name, version):
    dump, env = dumps.named(name), with_libipt(version)
    lines = 0
    for ring in dump.rings:
        select = [] if "per-task" in dump.tags else ["-c", ring.cpu]
        lines += check_ring(ring.path, [*select, dump.saved], env)
    tap.note(f"{lines} lines")
    assert lines


def check_hardware(version):
    traces, env = dumps.shared("hardware-traces").glob("*/*.pt"), with_libipt(version)
    lines = [check_ring(raw, [raw], env) for raw in sorted(traces)]
    tap.note(f"{lines} lines")
    assert len(lines) >= 5 and all(lines)


def as_perf_writes(line):
    """One of our lines as (offset, words), in the terms of `perf script -D`."""
    offset, kind, *values = re.split(r"[\t ]", line)
    numbers = [value.split("=")[-1] for value in values]
    if kind in ("fup", "tip", "tip.pge", "tip.pgd"):
        bits = {"0:": 0, "1:": 16, "2:": 32, "3:": 48, "4:": 48, "6:": 64}[values[0]]
        words = f"{kind} {int(values[1], 16) % 2 ** bits:#x}" if bits else f"{kind} no ip"
    elif kind in ("tnt8", "tnt64"):
        words = f"tnt {values[0]} ({len(values[0])})"
    elif kind in ("tsc", "mtc", "cbr"):
        words = f"{kind} {int(values[0]):#x}"
    elif kind == "tma":
        words = f"tma ctc {int(numbers[0]):#x} fc {int(numbers[1]):#x}"
    elif kind == "pip":
        # perf shows the packet's field, which is CR3 without its five low bits.
        words = f"pip {int(values[0], 16) >> 5:#x} (nr={int('nr' in values)})"
    elif kind == "mode.tsx":
        words = f"{kind} txabort:{int('txabort' in values)} intx:{int('intx' in values)}"
    elif kind == "mode.exec":
        words = f"{kind} {64 if numbers[0] == '1' else 32 if numbers[1] == '1' else 16}"
    else:
        words = kind
    return int(offset, 16), words.lower()


def check_perf():
    folder = dumps.shared("hardware-traces/quipper")
    dumped = output("perf", "script", "-D", "-f", "-i", folder / "perf.data.intel_pt-4.14")
    buffers = dumped.split("Intel Processor Trace data")[1:]
    assert len(buffers) == 2
    for name, text in zip(["cpu0.pt", "cpu3.pt"], buffers):
        rows = re.findall(r"^\.  ([0-9a-f]{8}): (?: [0-9a-f]{2})+ +([A-Z].*)$", text, re.M)
        theirs = [(int(offset, 16), re.sub(r" if:\d", "", words.lower()))
                  for offset, words in rows if words != "PAD"]
        lines = output(PROGRAM, *WHOLE, folder / name).splitlines()
        assert_same([as_perf_writes(line) for line in lines if "\tpad" not in line], theirs, name)
        tap.note(f"{name}: {len(theirs)} packets")


def check_clock(name, tolerance):
    trace = dumps.shared(f"hardware-traces/{name}")
    ours, theirs = ([int(tsc) for tsc in output(tool, trace, *SKYLAKE).split()[1::2]]
                    for tool in (OUR_CLOCK, LIBIPT))
    assert len(ours) == len(theirs) and len(set(theirs)) > 100
    worst = max(abs(a - b) for a, b in zip(ours, theirs))
    tap.note(f"{len(ours)} times, at most {worst} ticks apart")
    assert worst <= tolerance


def all_tests():
    names = dumps.names("stopped", without=["no-ips"])
    under_both = [*dumps.SHARED_NAMES, "stock-6.1-rough", "stock-6.12-packets"]
    for version in (None, "2.1"):
        under = f"under libipt {version or 'of the distribution'}"
        yield f"traces from real CPUs {under}", check_hardware, version
        for name in dict.fromkeys(under_both + (names if tap.FULL or not version else [])):
            yield f"{name} {under}", check_dump, name, version
    yield "perf script -D agrees on a real perf file", check_perf
    yield "TSC and MTC give libipt's times on quipper's CPU 0", check_clock, "quipper/cpu0.pt", 0
    yield "TSC and MTC give libipt's times on quipper's CPU 3", check_clock, "quipper/cpu3.pt", 0
    # Its machine's ratios are not known, so both clocks get quipper's. libipt also refines the
    # cycle ratio as it goes, so the two need only agree to a tenth of an MTC period.
    yield "CYC gives nearly libipt's times", check_clock, "dynamorio/hello-static.pt", 40


for one in all_tests():
    tap.add(*one)
tap.run()
