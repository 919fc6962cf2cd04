#!/usr/bin/env -S PYTHONPATH=tests/helpers /usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""origin, writes, -A and the summary pick each bug's guilty line, and keep data where it was."""
import json
import re
import shlex
import struct
import tempfile
from pathlib import Path

import dumps
import tap
from programs import EXTEND, ptdump, without_source
from value_bugs import BUGS, guilty_line


def with_lines(one, *options):
    """The dump's folder has its vmlinux and its module."""
    done = ptdump("-J", "-l", "--vmlinux", one.folder, *options, one.vmcore)
    return [json.loads(line) for line in done.stdout.splitlines()]


def lines_of(stack):
    return [(Path(frame["file"]).name, frame["line"]) for frame in stack if frame["file"]]


def value_lines(summary):
    return re.search(r"^  The value .*\n(    .*\n)*", summary, re.M)[0]


def found(bug):
    name, culprit, twins = BUGS[bug]
    one = dumps.named(name)
    summary = ptdump(one.vmcore).stdout
    said = value_lines("\n".join(summary.splitlines()[:60]))
    yield "the summary names it, and no twin", tap.unless(
        re.search(rf"\b{culprit}\b", said) and not re.search(twins, said), said)

    store = next(step for step in with_lines(one, "-v", "origin") if "stack" in step)
    # WRITE_ONCE() is a macro, so the line is the caller's.
    yield "origin's first store is on its line, or under it", tap.unless(
        guilty_line(bug) in lines_of(store["stack"]), store)

    where = store["wrote"]
    writes = with_lines(one, "-v", "writes", "-t", "100us", "-w",
                        f"{where['address']}/{where['size']}")
    stacks = [write["stack"] for write in writes[:-1]]
    yield "writes has it", tap.unless(
        any(guilty_line(bug) in lines_of(stack) for stack in stacks), writes)
    yield "and no twin", tap.unless(not re.search(twins, json.dumps(stacks)), writes)
    yield "and counts the stores of unknown address", tap.unless(
        0 < writes[-1]["unknown_address_stores"] < writes[-1]["stores"], writes[-1])

    with tempfile.TemporaryDirectory() as folder:
        ptdump(one.vmcore, folder)
        yield "a saved folder's summary is the same", tap.differs(
            without_source(ptdump(folder).stdout), without_source(summary))


@tap.test
def length():
    """the wrong length is followed up three calls, to the instruction that made it"""
    one = dumps.named(BUGS["wrong-length"][0])
    copies = with_lines(one, "-v", "callers", "-f", "message_copy", "-A", "-c", 1)
    lengths = [{argument["name"]: argument["value"] for argument in copy["stack"][0]["arguments"]}
               ["length"] for copy in copies]
    assert lengths == ["0x18", "0x28", "0x10"], lengths
    steps = with_lines(one, "-v", "origin", "-w", "rdx", "-e", copies[1]["position"])
    changes = [step for step in steps[:-1]
               if step["read"] and step["read"]["value"] != step["wrote"]["value"]]
    assert lines_of(changes) == [guilty_line("wrong-length")] and steps[-1]["end"] == "constant"


@tap.test
def arguments():
    """three frees have three pointers, named from BTF, and the second is the one that faulted"""
    one = dumps.named(BUGS["wrong-free"][0])
    text = ptdump("-v", "calls", "-A", "-f", "bugs", "-d", 1, "-c", 1, "-n", 50, one.vmcore).stdout
    freed = re.findall(r"-> kfree_sensitive \(p=~?(\w+)\)$", text, re.M)
    assert len(set(freed)) == 3 and f"RDI: {freed[1]}" in one.console, text


@tap.test
def results():
    """four allocations return what the four stores then go to"""
    one = dumps.named(BUGS["spoiled-pointer"][0])
    text = ptdump("-v", "callers", "-A", "-f", "kmalloc_trace", "-c", 0, "-n", 4, one.vmcore).stdout
    made = re.findall(r"#0 +kmalloc_trace \(s=\S+, gfpflags=\S+, size=20\) returns rax=~?(\w+)",
                      text)
    assert len(set(made)) == 4 and f"RDI: {made[2]}" in one.console, text


@tap.test
def variables():
    """-w takes a module's variable, and each CPU's copy of a per-CPU one"""
    one = dumps.named(BUGS["wrong-free"][0])
    text = ptdump("-v", "writes", "-t", "2ms", "-w", "slow_ticket", one.vmcore).stdout
    assert re.findall(r"  (\w+)\+\d+ .* on CPU", text) == ["ticket_serve"], text
    text = ptdump("-v", "writes", "-n", 12, "-w", "current_task", one.vmcore).stdout
    places = set(re.findall(r"__switch_to\+\d+ on CPU (\d), .*\[(\w+)\]=", text))
    assert len(places) == len(dict(places)) == len({place for _, place in places}) == 2, text
    done = ptdump("-v", "writes", "-w", "slow_tickets", one.vmcore, statuses=(1,))
    assert "no variable is named slow_tickets; the nearest" in done.stderr and not done.stdout


@tap.test
def in_crash():
    """crash gives the same"""
    one = dumps.named(BUGS["wrong-free"][0])
    for options in ("-v origin", "-v values -n 3000", "-v writes -t 100us -w step/4"):
        alone = ptdump(*shlex.split(options), "--vmlinux", one.folder / "vmlinux", one.vmcore)
        said = one.crash(EXTEND, f"ptdump {options}").partition("loaded\n")[2].splitlines()
        tap.assert_same([line for line in said if not line.startswith("ptdump: ")],
                        alone.stdout.splitlines(), options)


@tap.test
def missing():
    """a view says that registers are missing, and that a saved folder gives less"""
    one = dumps.named(BUGS["wrong-free"][0])
    assert "CPU 1: no saved registers" in ptdump("-v", "values", one.vmcore).stderr
    assert not ptdump("-v", "values", "-c", 0, one.vmcore).stderr
    for options in (["values"], ["origin"], ["writes", "-t", "1us", "-w", "step"], ["stack", "-A"]):
        assert "the vmcore would give more" in ptdump("-v", *options, one.saved).stderr
    assert "The vmcore would give more" in value_lines(one.view())


def holds(folder, number):
    """Whether any file has it: as text, as memory has it, or as capture.bin writes numbers."""
    packed = bytes(number >> shift & 127 | 128 * (number >> shift > 127)
                   for shift in range(0, number.bit_length(), 7))
    forms = (f"{number:x}".encode(), struct.pack("Q", number), packed)
    return any(form in path.read_bytes() for path in Path(folder).iterdir() for form in forms)


@tap.test
def kept():
    """a folder has the words of its summary and no others; -r has none, and --share no register"""
    one = dumps.named(BUGS["wrong-free"][0])
    text = ptdump("-v", "calls", "-A", "-f", "ticket_cancel", "-c", 1, one.vmcore).stdout
    unused = int(re.search(r"kfree_sensitive \(p=~?(\w+)", text)[1], 16)
    used = int(re.search(r"load of \[(\w+)\]", ptdump(one.vmcore).stdout)[1], 16)
    register = int(re.search(r"RDI: (\w+)", one.console)[1], 16)
    for options, wanted in (([], [True, True]), (["-r"], [True, False]),
                            (["--share"], [False, False])):
        with tempfile.TemporaryDirectory() as folder:
            ptdump(*options, one.vmcore, folder)
            # The log has the registers, and so may by chance have any other number.
            assert not holds(folder, unused) or f"{unused:x}" in one.console, options
            assert [holds(folder, register), holds(folder, used)] == wanted, options


@tap.test
def saved_registers():
    """a folder made with -r has the registers of a CPU that the log does not show"""
    one = dumps.named("stock-6.1-smash")
    options = "-J -v values -a -n 5000 -c 1 -P".split()
    stops = [json.loads(line) for source in (one.vmcore, one.saved)
             for line in ptdump(*options, source).stdout.splitlines()
             if '"kind":"interrupt"' in line and '"asm_exc_nmi"' in line]
    said = one.crash("bt -c 1").upper()
    assert len(stops) == 2 and len(stops[1]["registers"]) == 16 and stops[0] == stops[1], stops
    for name, value in stops[1]["registers"].items():
        assert f"{name}: {int(value, 16):016x}".upper() in said, (name, said)


for bug in BUGS:
    tap.add(bug, found, bug)
tap.run()
