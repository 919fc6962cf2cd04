# SPDX-License-Identifier: GPL-2.0
"""Reads a logger's dump with the real crash: the rings through ptdump.so, the record by DWARF."""
import re
import tempfile
from pathlib import Path

import dumps
from programs import EXTEND, without_source
from tap import differs, unless

RECORD = "intel_pt_log_record"


def run(dump, *commands):
    return dump.crash("gdb set print elements 0", "gdb set print repeats 0", "set radix 10",
                      *commands)


def _show(kind, side, index):
    return f"p ((struct pt_log_{kind}_entry *){RECORD}.{side}.entries)[{index}]"


def _exact(dump, folder, said):
    for ring in dump.rings:
        got = Path(folder, ring.path.name)
        yield f"{got.name} is exact in crash", unless(
            got.exists() and got.read_bytes() == (dump.saved / got.name).read_bytes()
            and got.read_bytes()[dump.kept_bytes(ring.cpu):] == ring.path.read_bytes(), said)


def rings_and_summary(dump):
    """`ptdump OUTDIR`, with no debuginfo for any module."""
    with tempfile.TemporaryDirectory() as out:
        yield from _exact(dump, out, dump.crash(EXTEND, f"ptdump {out}"))
        yield "the summary is the same in crash and alone", differs(
            without_source(Path(out, "summary.txt").read_text()), without_source(dump.view()))


def rings_and_switches(scenario):
    dump = dumps.of(scenario)
    cpu, pid, comm = re.search(r"CPU: (\d+) .*PID: (\d+) Comm: (\S+)", dump.console).groups()
    side = f"cpus[{cpu}].switches"
    # crash's `p` would take a lone minus sign for an option.
    last = f"({RECORD}.{side}.count-1) % {RECORD}.{side}.nr_entries"
    with tempfile.TemporaryDirectory() as out:
        text = run(dump, EXTEND, f"ptdump -r {out}", _show("switch", side, last))
        yield from _exact(dump, out, text)
    yield "the last switch is to the task that oopsed", unless(
        re.search(rf'next_pid = {pid},.*next_comm = "{comm}', text, re.S), text)


def code_comes_and_goes(scenario):
    text = run(dumps.of(scenario), _show("code", "code", 0) + f"@{RECORD}.code.count")
    entries = re.findall(r'kind = (\d+),\s*gone = (\d+),\s*name = "([^"\\]*)', text)
    for name, kind in (("logger_guest", "1"), ("logger_guest:init", "1"),
                       ("bpf_prog_.*_logger_bpf", "2")):
        seen = [entry[:2] for entry in entries if re.fullmatch(name, entry[2])]
        yield f"{name} came and went", differs(seen, [(kind, "0"), (kind, "1")])


def patches_add_up(scenario):
    """Each site's entries chain together, from old bytes to new, and some are the module's."""
    text = run(dumps.of(scenario), "sym logger_key_site", "sym logger_probe_site",
               "p/x" + _show("patch", "patches", 0)[1:] + f"@{RECORD}.patches.count")
    memory, breaks, at = {}, [], []
    for address, size, old, new in re.findall(
            r"addr = (\w+),\s*len = (\w+),.*?old = {(.*?)},\s*new = {(.*?)}", text, re.S):
        at.append(int(address, 16))
        pairs = zip(re.findall(r"\w+", old), re.findall(r"\w+", new))
        for byte, (was, now) in zip(range(at[-1], at[-1] + int(size, 16)), pairs):
            if memory.get(byte, was) != was:
                breaks.append(hex(byte))
            memory[byte] = now
    yield f"{len(at)} patches each begin where the last ended", unless(at and not breaks, breaks)

    # The key is flipped three times. The probe is armed, optimized, unoptimized and disarmed.
    for name, wanted in (("logger_key_site", 3), ("logger_probe_site", 4)):
        start = int(re.search(rf"^(\w+) \(t\) {name}", text, re.M)[1], 16)
        yield f"{name} has {wanted} patches", differs(
            sum(start < address < start + 16 for address in at), wanted)
