#!/usr/bin/env -S PYTHONPATH=tests/helpers /usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""Checks timeline.json against the lab's truth and the views. tests/full has Perfetto read it."""
import json
import re
import tempfile
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

import dumps
import tap
from made_up import without_sums
from programs import ptdump

CODE = ("call", "jump", "interrupt", "exception")


@dataclass
class Event:
    lane: str
    kind: str
    name: str
    ns: int
    args: dict
    callers: tuple
    is_slice: bool

    @property
    def is_entry(self):
        return self.is_slice and self.kind != "task" and "note" not in self.args


def saved(name="stock-6.1-smash"):
    return dumps.named(name).saved


def read(path):
    """List the slices and marks, and check that each lane is balanced and in order."""
    lanes, stacks, times, events = {}, {}, {}, []
    for raw in json.loads(path.read_text("ascii"), parse_float=Decimal)["traceEvents"]:
        if raw["ph"] == "M":
            lanes[raw.get("tid")] = raw["args"]["name"]
            continue
        lane, ns = lanes[raw["tid"]], int(raw["ts"] * 1000)
        stack = stacks.setdefault(lane, [])
        assert ns >= times.get(lane, 0), raw
        times[lane] = ns
        if raw["ph"] == "E":
            stack.pop()
            continue
        events.append(Event(lane, raw["cat"], raw["name"], ns, raw["args"], tuple(stack),
                            raw["ph"] == "B"))
        if raw["ph"] == "B":
            stack.append(raw["name"])
    assert not any(stacks.values())
    return events


def export(work, *options, source=None):
    ptdump("-F", "-r", "-x", "timeline", *options, source or saved(), work / "out")
    return read(work / "out/timeline.json")


def bounds(event):
    return [None if time == "-" else int(Decimal(time) * 10**9)
            for time in event.args["interpolated_within"].split(" to ")]


@tap.test
def story(work):
    """the smashed stack shows as nested calls, a stray return and the fault"""
    events = export(work, "-n", "2000")
    copy = [event for event in events if event.name == "packet_copy_fields [bugs]"][-1]
    assert re.fullmatch(r"task \d+ \(sh\)", copy.callers[0]) and "do_syscall_64" in copy.callers
    stray, = [event for event in events if event.kind == "stray"]
    crash, = [event for event in events if event.lane == "Crash"]
    bad_address = re.search(r"RIP: 0010:0x(\w+)",
                            dumps.named("stock-6.1-smash").console)[1]
    assert stray.name.endswith(bad_address) and crash.name.endswith(bad_address)
    assert copy.ns <= stray.ns <= crash.ns
    assert {"task", "gap", "call", "jump", "exception"} <= {event.kind for event in events}


@tap.test
def times(work):
    """times stay within their stated bounds, and are spread out between them"""
    events = [event for event in export(work, "-n", "5000") if "position" in event.args]
    for event in events:
        since, by = bounds(event)
        assert since <= event.ns <= (by or event.ns), event
    assert len({event.ns for event in events}) > 5 * len({bounds(event)[0] for event in events})


@tap.test
def calls(work):
    """every call of a function is a slice, at the position that the callers view gives"""
    events = export(work, "-n", "all", "-a", "-f", "kmem_cache_free")
    drawn = [event.args["position"] for event in events
             if event.is_entry and event.name == "kmem_cache_free"]
    listed = ptdump("-v", "callers", "-n", "all", "-a", "-f", "kmem_cache_free", saved()).stdout
    assert len(drawn) > 100 and drawn == re.findall(r"\b\d+:[0-9a-f]+\+\d+", listed)
    for event in events:
        if event.kind in CODE:
            assert "kmem_cache_free" in (event.name, *event.callers) or event.kind == "exception"


@tap.test
def small(work):
    """the default is small, and says what it left out"""
    done = ptdump("-F", "-r", "-x", "timeline", saved(), work / "out")
    assert "-n all" in done.stderr and (work / "out/timeline.json").stat().st_size < 20e6
    notes = [event.lane for event in read(work / "out/timeline.json") if "left out" in event.name]
    assert len(set(notes)) == 2


@tap.test
def count(work):
    """-n and -c choose the last calls of a CPU, whatever the number of threads"""
    events = export(work, "-n", "100", "-c", "1", "-j", "1")
    assert {event.lane[:5] for event in events if event.is_slice} == {"CPU 1"}
    assert sum(event.is_entry for event in events) == 100
    assert events == export(work, "-n", "100", "-c", "1", "-j", "3")


@tap.test
def ends(work):
    """-a goes on into the kernel's report, with its log, and -e stops at a position"""
    assert "__die" not in {event.name for event in export(work, "-c", "0", "-n", "500")}
    events = export(work, "-c", "0", "-a", "-t", "2ms", "-X", "vprintk_emit")
    report, = [event for event in events if event.name == "__die" and event.is_entry]
    oops, = [event for event in events if event.kind == "log" and event.name.startswith("Oops")]
    assert 0 <= oops.ns - report.ns < 50000
    assert not any("vprintk_emit" in (event.name, *event.callers) for event in events)
    events = export(work, "-c", "0", "-n", "50", "-e", report.args["position"])
    assert [event for event in events if event.is_entry][-1].name == "__die"


@tap.test
def span(work):
    """-t keeps only that time, and shows a CPU that waits through it"""
    events = export(work, "-t", "100us")
    assert {event.lane[:5] for event in events if event.is_slice} == {"CPU 0", "CPU 1"}
    crash, = [event for event in events if event.lane == "Crash"]
    assert 80000 < crash.ns - min(event.ns for event in events) < 110000


@tap.test
def tasks(work):
    """each task has its own stack, and -p keeps one"""
    source = saved("logger-6.12-oops")
    events = export(work, "-n", "20000", source=source)
    owners = {event.callers[0] for event in events if event.name == "do_syscall_64"}
    assert len(owners) > 2
    for event in events:
        assert event.callers.count("do_syscall_64") <= 1, event
    pid = min(owner.split()[1] for owner in owners)
    events = export(work, "-n", "2000", "-p", pid, source=source)
    assert {event.name.split()[1] for event in events if event.kind == "task"} == {pid}


@tap.test
def gaps(work):
    """overflows are gaps in no task, and interrupts nest"""
    source = saved("stock-6.1-overflow")
    events = export(work, "-n", "all", "-a", "-f", "irq_exit_rcu", source=source)
    lost = [event for event in events if event.name.startswith("gap: overflow")]
    listed = ptdump("-v", "packets", "-n", "all", "-a", source).stdout.count("\tovf")
    assert 0 < listed - 2 <= len(lost) <= listed and not any(event.callers for event in lost)
    events = export(work, "-n", "30000", source=source)
    assert any(event.kind == "interrupt" and len(event.callers) > 1 for event in events)


@tap.test
def names(work):
    """quotes and backslashes in a name stay in the name"""
    ptdump("-r", saved(), work / "odd")
    store = without_sums(work / "odd") / "capture.bin"
    store.write_bytes(store.read_bytes().replace(b"packet_copy_fields", b'"},{\\u0000\\"</b>\\\\'))
    events = export(work, "-n", "50", "-c", "0", source=work / "odd")
    assert '"},{\\u0000\\"</b>\\\\ [bugs]' in {event.name for event in events}


@tap.test
def refusal(work):
    """a filter that names nothing is an error, and leaves no folder"""
    done = ptdump("-x", "timeline", "-f", "no_such_thing", saved(), work / "none", statuses=(1,))
    assert "no_such_thing" in done.stderr and not (work / "none").exists()


with tempfile.TemporaryDirectory() as folder:
    tap.run(Path(folder))
