#!/usr/bin/env -S PYTHONPATH=tests/helpers /usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""Other tests pick scenarios by tag, so each dump must be what its tags say."""
import re

import dumps
import tap

CYC_EN, USER, TOPA, DIS_RETC = 1 << 1, 1 << 3, 1 << 8, 1 << 11
STOPPED = 1 << 5
PSB = b"\x02\x82" * 8


def register(ring, name):
    return int(ring.state[name], 16)


def has_event(dump, kind):
    return any(event.kind == kind for ring in dump.rings for event in ring.events)


def every_ring(holds):
    return lambda dump: dump.rings and all(map(holds, dump.rings))


def takes_115200_baud(dump):
    """A line is printed before the next is stamped, and a byte is ten bits."""
    lines = re.findall(r"^\[ *([\d.]+)\] (R[0-9A-Z]{2}: .*)", dump.console, re.M)[:5]
    sent = sum(len(f"[    0.000000] {text}\r\n") for _, text in lines[:-1])
    return bool(lines) and 0.95 < (float(lines[-1][0]) - float(lines[0][0])) * 11520 / sent < 2


# These hold when a scenario has the tag, and only then.
MEANINGS = {
    "no-trace": lambda dump: not dump.rings,
    "stopped": every_ring(lambda ring: ring.state["stopped"]),
    "running": lambda dump: any(not ring.state["stopped"] for ring in dump.rings),
    "kernel-only": every_ring(lambda ring: not register(ring, "ctl") & USER),
    "user": every_ring(lambda ring: register(ring, "ctl") & USER),
    "noretcomp": every_ring(lambda ring: register(ring, "ctl") & DIS_RETC),
    "cyc": every_ring(lambda ring: register(ring, "ctl") & CYC_EN),
    "single-range": every_ring(lambda ring: not register(ring, "ctl") & TOPA),
    "wrapped": every_ring(lambda ring: ring.state["wrapped"]),
    "unwrapped": every_ring(lambda ring: not ring.state["wrapped"]),
    "ends-early": lambda dump: any(register(ring, "status") & STOPPED for ring in dump.rings),
    "slow-console": takes_115200_baud,
    "overflow": lambda dump: has_event(dump, "overflow"),
    "filter": lambda dump: has_event(dump, "filter"),
    "tracestop": lambda dump: has_event(dump, "tracestop"),
}


def check_truth(ring):
    trace, events = ring.path.read_bytes(), ring.events
    assert len(trace) == min(ring.state["size"], ring.state["written"]), "a dump's size is wrong"
    assert events[0].detail == trace.find(PSB), "the truth does not start at the first PSB"
    assert all(a.index <= b.index and a.tsc <= b.tsc for a, b in zip(events, events[1:])), \
        "events are out of order"


def check(name):
    dump = dumps.named(name)
    for tag, holds in MEANINGS.items():
        assert tag not in dump.tags or holds(dump), f"the dump is not {tag}"
        assert tag in dump.tags or not name.startswith("stock-") or not holds(dump), \
            f"the dump is {tag}, but has no such tag"
    for ring in dump.rings:
        check_truth(ring)


for one in dumps.names():
    tap.add(f"{one} is what its tags say", check, one)
tap.run()
