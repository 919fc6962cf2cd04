# SPDX-License-Identifier: GPL-2.0
"""Reads a logger's dump with the real crash: the rings through ptdump.so, the record by DWARF."""
import re
import subprocess
import tempfile
from pathlib import Path

from harness import ROOT, differs, unless
from ptlab import crash, tools
from ptlab.host import program
from truth import Truth

RECORD = "intel_pt_log_record"


def run(scenario, folder, *commands):
    # Debian 12's crash cannot open a 6.12 dump.
    binary = program("crash") if scenario.kernel == "logger-6.1" else tools.tool("crash-8.0.6")
    script = ["gdb set print elements 0", "gdb set print repeats 0", "set radix 10", *commands,
              "quit", ""]
    return subprocess.run(
        [binary, "-s", "--no_scroll", "--no_crashrc", folder / "vmlinux", folder / "vmcore"],
        input="\n".join(script), text=True, errors="replace", check=False,
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout


def _show(kind, side, index):
    return f"p ((struct pt_log_{kind}_entry *){RECORD}.{side}.entries)[{index}]"


def rings_and_switches(scenario):
    truth = Truth(crash.dump(scenario))
    cpu, pid, comm = re.search(r"CPU: (\d+) .*PID: (\d+) Comm: (\S+)", truth.console).groups()
    side = f"cpus[{cpu}].switches"
    # crash's `p` would take a lone minus sign for an option.
    last = f"({RECORD}.{side}.count-1) % {RECORD}.{side}.nr_entries"
    with tempfile.TemporaryDirectory() as out:
        text = run(scenario, truth.folder, f"extend {ROOT / 'ptdump.so'}", f"ptdump -r {out}",
                   _show("switch", side, last))
        for wanted in sorted(truth.folder.glob("expect/dump.*")):
            got = Path(out, wanted.name)
            yield f"{wanted.name} is exact", unless(
                got.exists() and got.read_bytes() == wanted.read_bytes(), text)
    yield "the last switch is to the task that oopsed", unless(
        re.search(rf'next_pid = {pid},.*next_comm = "{comm}', text, re.S), text)


def code_comes_and_goes(scenario):
    text = run(scenario, crash.dump(scenario),
               _show("code", "code", 0) + f"@{RECORD}.code.count")
    entries = re.findall(r'kind = (\d+),\s*gone = (\d+),\s*name = "([^"\\]*)', text)
    for name, kind in (("logger_guest", "1"), ("logger_guest:init", "1"),
                       ("bpf_prog_.*_logger_bpf", "2")):
        seen = [entry[:2] for entry in entries if re.fullmatch(name, entry[2])]
        yield f"{name} came and went", differs(seen, [(kind, "0"), (kind, "1")])


def patches_add_up(scenario):
    """Each site's entries chain together, from old bytes to new, and some are the module's."""
    text = run(scenario, crash.dump(scenario), "sym logger_key_site", "sym logger_probe_site",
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
