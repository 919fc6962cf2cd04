#!/usr/bin/env -S PYTHONPATH=tests/helpers /usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""Where gdb comes to stand, and what it shows there, against the emulator and the stack view."""
import bisect
import functools
import json
import random
import re
from collections import Counter

import dumps
import real_gdb
import tap
import true_values
from programs import ptdump
from real_gdb import session, states
from remote import Remote

STEPS = 10000
STAND_IN = 0xfffffeee
OWN_TEXT = 0xfffffe8000000000


@functools.cache
def ips(ring):
    return [int(ip, 16) for ip in ring.ips()]


@functools.cache
def periods(ring):
    return [event for event in ring.events if event.kind == "psb"]


def line_of(ring, position):
    psb, count = position.partition(":")[2].split("+")
    return int(count) + next(event.index for event in periods(ring) if event.detail == int(psb, 16))


def position_of(ring, line):
    psb = periods(ring)[bisect.bisect([event.index for event in periods(ring)], line) - 1]
    return f"{ring.cpu}:{psb.detail:x}+{line - psb.index}"


def crashed(one):
    return one.ring(one.manifest["crashed_cpu"])


def steps(name, release):
    one = dumps.named(name)
    ring = crashed(one)
    moves = ["reverse-stepi"] * STEPS + ["stepi"] * STEPS
    commands = [line for move in ["", *moves] for line in (move, "state registers")]
    found = states(session(one, commands, release=release, options=["-P"]))
    lines = [line_of(ring, state["position"]) for state in found]
    first, end = min(lines), lines[0]
    assert len(found) == 2 * STEPS + 1 and end == ring.last("fault").index == lines[-1]
    ran = true_values.ran(ring, first, end)
    breaks = {event.index for event in ring.events if event.kind in ("interrupt", "fault", "int")}
    thunks = range(one.address("__x86_indirect_thunk_array"), one.address("__x86_return_thunk") + 1)
    wrong, shown, skips = [], 0, []
    for state, line in zip(found, lines):
        # An interrupt's own point has the address at which it struck.
        if line not in breaks:
            true = ran[line - first].registers | {"rip": ips(ring)[line]}
            wrong += [(state, name) for name, value in state["registers"].items()
                      if value != true[name]]
            shown += len(state["registers"]) - 1
    yield "each address is the truth's, and so is each register", tap.unless(
        not wrong and shown > STEPS, wrong[:3])
    for move, before, after in zip(moves, lines, lines[1:]):
        low, high = (after, before) if move == "reverse-stepi" else (before, after)
        if not breaks & set(range(low, high + 1)) and (
                high <= low or any(ip not in thunks for ip in ips(ring)[low + 1:high])):
            skips.append((move, before, after))
    yield "only thunks and interrupts are passed", tap.unless(not skips, skips[:3])
    yield "no thunk is stood in", tap.unless(
        not any(state["registers"]["rip"] in thunks for state in found), "one is")
    tap.note(f"{name}: {end - first} instructions, {shown} registers")


def seeded_positions(one, count, seed):
    """Half of them anywhere, and half near the crash, where rsp is known more often."""
    chance, positions = random.Random(seed), []
    ends = {entry["cpu"]: entry["position"] for entry in one.entries("-v", "stack")}
    for number in range(count):
        ring = chance.choice([ring for ring in one.rings if ends.get(ring.cpu)])
        end = line_of(ring, ends[ring.cpu]) - 1
        line = chance.randrange(max(end - 30000, 0) if number % 2 else 0, end)
        positions.append((ring.cpu, line, position_of(ring, line)))
    return [position for *_, position in sorted(positions, reverse=True)]


def go_to(position):
    return [f"monitor goto {position}", "continue"]


def backtraces(name, release, count):
    one = dumps.named(name)
    positions = seeded_positions(one, count, 19)
    found = states(session(one, [line for position in positions
                                 for line in (*go_to(position), "state frames registers")],
                           release=release))
    wrong, interrupts = [], 0
    for position, state in zip(positions, found, strict=True):
        stack = one.entries("-v", "stack", "-e", position)[0]["stack"]
        *frames, (last, _) = state["frames"]
        interrupts += any(pc == OWN_TEXT + 1 for pc, _ in frames)
        if ([pc for pc, _ in frames if pc != OWN_TEXT + 1], last >> 12, state["position"]) != (
                [int(frame["address"], 16) for frame in stack], OWN_TEXT >> 12, position):
            wrong.append((position, [(f"{pc:x}", name) for pc, name in state["frames"]],
                          [frame["symbol"] for frame in stack]))
    stand_ins = sum(state["registers"]["rsp"] >> 32 == STAND_IN for state in found)
    tap.note(f"{name}: {count} points, {stand_ins} with a stand-in, {interrupts} in interrupts")
    assert not wrong and 0 < stand_ins < count, (len(wrong), wrong[:3])


def calls(release):
    one = dumps.named("stock-6.1-spoiled-pointer")
    entries = one.entries("-v", "callers", "-f", "kmem_cache_alloc", "-c", 0, "-n", "all")
    entries = [entry for entry in entries if not entry["stack"][0]["entered_as"]]
    moves = ["finish", "reverse-nexti", "nexti", "reverse-stepi", "reverse-finish"]
    for entry in (entries[0], entries[len(entries) // 2], entries[-1]):
        commands = [line for move in moves for line in (move, "state frames")]
        back, call, over, inside, out = states(
            session(one, [*go_to(entry["position"]), *commands], release=release))
        called = line_of(one.ring(0), entry["position"]) - 1
        returned = ips(one.ring(0)).index(int(entry["stack"][1]["address"], 16), called)
        yield f"finish and nexti, both ways, from {entry['position']}", tap.differs(
            [line_of(one.ring(0), state["position"]) for state in (back, call, over, out)],
            [returned, called, returned, called])


def tsc_of(ring, line):
    times = [event for event in ring.events if event.kind == "time"]
    return times[max(bisect.bisect([event.index for event in times], line) - 1, 0)].tsc


def thread_of(reply):
    return int(re.search(r"thread:(\w+);", reply)[1], 16) - 1


@tap.test
def breakpoints():
    """a breakpoint is hit wherever it ran, on each CPU, in order of time, and both ways"""
    one = dumps.named("stock-6.12-use-after-free")
    address = one.address("__switch_to")
    with Remote(one.vmcore) as remote:
        ends = {}
        for ring in one.rings:
            remote.ask(f"T{ring.cpu + 1:x}")
            ends[ring.cpu] = line_of(ring, remote.position())
        remote.ask(f"Z0,{address:x},1")
        ways = {"bc": [], "c": []}
        for way, hits in ways.items():
            while "replaylog" not in (reply := remote.ask(way)):
                ring = one.ring(thread_of(reply))
                hits += [(ring.cpu, line_of(ring, remote.position()))] * ("swbreak" in reply)
    true = {(ring.cpu, line) for ring in one.rings for line, ip in enumerate(ips(ring))
            if ip == address and line < ends[ring.cpu]}
    assert sorted(ways["bc"]) == sorted(true) and len({cpu for cpu, _ in true}) > 1
    assert ways["c"] == ways["bc"][::-1][-len(ways["c"]):] and len(ways["c"]) > 10, ways
    times = [tsc_of(one.ring(cpu), line) for cpu, line in ways["c"]]
    late = sum(a > b for a, b in zip(times, times[1:]))
    assert late * 10 < len(times), (late, len(times))


@tap.test
def inside():
    """a step stops at a breakpoint in a thunk or an interrupt, and passes them without one"""
    one = dumps.named("stock-6.1-spoiled-pointer")
    ring = one.ring(0)
    handler, end = one.address("sysvec_apic_timer_interrupt"), ring.last("fault").index
    struck = next(event for event in reversed(ring.events) if event.kind == "interrupt"
                  and event.ip >> 63 and event.index < end
                  and handler in ips(ring)[event.index:event.index + 200]
                  and event.ip in ips(ring)[event.index:event.index + 20000])
    thunk = one.address("__x86_indirect_thunk_rax")
    with Remote(one.vmcore) as remote:
        for line, address in ((struck.index, handler), (ips(ring).index(thunk, 1000), thunk)):
            remote.go_to(position_of(ring, line - 1))
            remote.ask("s")
            beyond = line_of(ring, remote.position())
            assert address in ips(ring)[line:beyond]
            remote.ask(f"Z0,{address:x},1")
            assert "swbreak" in remote.ask("bs") and remote.registers()["rip"] == address
            remote.go_to(position_of(ring, line - 1))
            assert "swbreak" in remote.ask("s") and remote.registers()["rip"] == address
            remote.ask(f"z0,{address:x},1")


@tap.test
def followers():
    """the other CPU stands where the truth has it at that time"""
    one = dumps.named("stock-6.1-race")
    with Remote(one.vmcore) as remote:
        for entry in one.entries("-v", "callers", "-f", "queue_flush", "-f", "queue_has_item"):
            remote.go_to(entry["position"])
            ring = one.ring(1 - entry["cpu"])
            remote.ask(f"T{ring.cpu + 1:x}")
            now = tsc_of(one.ring(entry["cpu"]), line_of(one.ring(entry["cpu"]), entry["position"]))
            true = max(event.index for event in ring.events if event.tsc <= now)
            assert abs(line_of(ring, remote.position()) - true) < 3000, (entry, true)


@tap.test
def gaps():
    """each gap and each end stops a run, with a message"""
    one = dumps.named("stock-6.1-overflow")
    ring = max(one.rings, key=lambda ring: sum(event.kind == "overflow" for event in ring.events))
    with Remote("-a", "-c", str(ring.cpu), one.vmcore) as remote:
        for way, edge, word in (("bc", "begin", "begins"), ("c", "end", "ends")):
            said = []
            while "replaylog" not in (reply := remote.ask(way)):
                assert reply.startswith("T00") and "Passed a " in remote.printed, reply
                said.append(remote.printed)
            assert f"replaylog:{edge}" in reply and f"CPU {ring.cpu} {word} here" in remote.printed
            assert f"replaylog:{edge}" in remote.ask(way.replace("c", "s"))
            assert sum("overflow" in text for text in said) == sum(
                event.kind == "overflow" for event in ring.events
                if event.index > periods(ring)[0].index) > 0


def memory(name):
    """At seeded points, the words that the code goes on to load, and those that it has stored."""
    one, chance, tally = dumps.named(name), random.Random(19), Counter()
    ring = crashed(one)
    with Remote(one.vmcore) as remote, Remote("-P", one.vmcore) as proving:
        end = line_of(ring, remote.position())
        first = max(end - 200000, 0)
        ran = true_values.ran(ring, first, end)
        stored = {access.address for step in ran for access in step.accesses if access.is_store}
        for line in sorted((end - int((end - first) ** chance.random()) for _ in range(60)),
                           reverse=True):
            touched, loads = set(), {}
            for step in ran[line - first:line - first + 5000]:
                for access in step.accesses:
                    if not access.is_store and access.address >> 3 not in touched:
                        loads[access.address] = access
                    touched.add(access.address >> 3)
            for side in (remote, proving):
                side.go_to(position_of(ring, line))
            for access in loads.values():
                if access.address >> 63 and access.size <= 8:
                    value = remote.memory(access.address, access.size)
                    assert proving.memory(access.address, access.size) in (None, access.value)
                    for kind in ["all"] + ["changing"] * (access.address in stored):
                        tally[kind, "asked"] += 1
                        tally[kind, "shown"] += value is not None
                        tally[kind, "wrong"] += value not in (None, access.value)
    tap.note(f"{name}: {json.dumps({' '.join(key): count for key, count in tally.items()})}")
    assert tally["all", "wrong"] * 100 < tally["all", "shown"], tally
    assert tally["all", "shown"] * 8 > tally["all", "asked"], tally


@tap.test
def earlier():
    """before a store, memory is not what the dump has"""
    one = dumps.named("stock-6.1-spoiled-pointer")
    origin = map(json.loads, ptdump("-J", "-v", "origin", one.vmcore).stdout.splitlines())
    store = next(step for step in origin if "stack" in step)
    address, value = (int(store["wrote"][key], 16) for key in ("address", "value"))
    with Remote(one.vmcore) as remote:
        assert remote.memory(address, 8) == value
        assert remote.monitor(f"value {address:x}") == f"[{address:x}] = {value:#x}, assumed\n"
        assert remote.monitor("value rax") == f"rax = {value:#x}, proved\n"
        remote.go_to(store["position"])
        assert remote.memory(address, 8) is None
        assert f"not known; by the time of the dump it was {value:#x}" in remote.monitor(
            f"value {address:x}")
        remote.ask("s")
        assert remote.memory(address, 8) == value
        remote.go_to(position_of(one.ring(0), 1000))
        assert remote.memory(one.address("init_task"), 8) is None
        assert remote.memory(one.address("linux_banner"), 5) == int.from_bytes(b"Linux", "little")


OLD, NEW = real_gdb.RELEASES
tap.add(f"{OLD}: {STEPS} steps back, and on again", steps, "stock-6.1-spoiled-pointer", OLD)
tap.add(f"{OLD}: bt is the stack view's at 100 points", backtraces, "stock-6.1-smash", OLD, 100)
tap.add(f"{NEW}: bt is the stack view's at 100 points", backtraces, "stock-6.12-wrong-length", NEW,
        100)
if tap.FULL:
    tap.add(f"{NEW}: {STEPS} steps back, and on again", steps, "stock-6.12-wrong-length", NEW)
    for scenario in ("stock-6.12-deadlock", "stock-6.1-bug-on", "stock-5.10-sysrq"):
        tap.add(f"{scenario}: bt is the stack view's", backtraces, scenario, OLD, 300)
for debian in real_gdb.RELEASES:
    tap.add(f"{debian}: calls", calls, debian)
for scenario in ("stock-6.1-smash", "stock-6.12-use-after-free", "stock-6.1-race"):
    tap.add(f"{scenario}: memory is that of the moment", memory, scenario)
tap.run()
