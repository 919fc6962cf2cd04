#!/usr/bin/env -S PYTHONPATH=tests/helpers /usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""Dumps that tempt ptdump to blame the wrong code, or to deny what it cannot know."""
import random
import re
import tempfile
from collections import Counter
from pathlib import Path

import dumps
import tap
from damage import oracle
from damage.victim import BRANCHES, PAGE, Victim
from exact_flow import compare
from programs import ptdump, without_source

TWINS = "decoy_red", "decoy_green", "decoy_blue"
FLIPS = [name for name in dumps.names("changed-code") if name.endswith("-flips")]
# The header of a PERF_RECORD_TEXT_POKE, and a kernel address.
TEXT_POKE = re.compile(rb"\x14\0\0\0\x01\0.\0....\xff\xff\xff\xff", re.S)
RING_FLIPS = 1000 if tap.FULL else 200


@tap.test
def faulting_return(_):
    """a RET that faults is named, with its function, its caller and the bad address"""
    for name in FLIPS:
        summary = dumps.named(name).view()
        assert re.search(r"That is the RET of decoy_parse, called from decoy_\w+ .* "
                         r"on the stack is 4141414141414141;", summary), summary


@tap.test
def twins(_):
    """functions that were folded into one are all named"""
    dump = dumps.named("stock-6.1-flips")
    for view in [], ["-v", "stack"], ["-v", "callers", "-f", "decoy_green"]:
        lines = [line for line in dump.view(*view).splitlines() if " -> " not in line
                 and not line.startswith(("Signature: ", "  vmcore-ptdump "))
                 and any(twin in line for twin in TWINS)]
        assert lines and all(twin in line for twin in TWINS for line in lines), lines
    assert "same code" not in dump.view("-v", "callers", "-f", "memcpy", "-n", 20)


def without_data_ring(_, name):
    victim = Victim(name)
    pages = [pfn for pfn in victim.read if TEXT_POKE.search(victim.page(pfn))]
    assert pages
    for lose in victim.drop_page, lambda pfn: victim.set_page(pfn, bytes(PAGE)):
        victim.restore()
        for pfn in pages:
            lose(pfn)
        for ring in victim.dump.rings:
            _, shown, total, *_ = compare(victim.dump, ring, victim.path)
            assert shown > total / 3


@tap.test
def left_out(work):
    """a folder without the crashing CPU says so, and still ends the others at the fault"""
    dump = dumps.named("stock-6.1-smash")
    ptdump("-c", 1, dump.vmcore, work / "one")
    want = dump.view("-c", 1)
    assert "CPU 0 crashed, and was left out" in want
    assert without_source((work / "one/summary.txt").read_text()) == without_source(want)
    # Only the ring that was left out says who made the wild jump.
    want = want.replace(": packet_handle < packet_receive < bugs_write", "")
    assert without_source(ptdump(work / "one").stdout) == without_source(want)


@tap.test
def half_a_dump(work):
    """half a dump is not said to have no trace"""
    dump = dumps.named("stock-6.1-smash")
    data = dump.vmcore.read_bytes()
    for tenths in range(1, 10):
        (work / "cut").write_bytes(data[:len(data) * tenths // 10])
        done = ptdump("--vmlinux", dump.folder / "vmlinux", work / "cut", statuses=(0, 1, 4))
        assert "no trace:" not in done.stderr, done.stderr


@tap.test
def damage_beyond_the_view(_):
    """the status is 4 only where damage touches what is shown, and then it is marked"""
    victim = Victim("small-stock")
    ring = victim.dump.ring(1).path.read_bytes()
    psbs = [found.start() for found in re.finditer(b"(\x02\x82){8}", ring)]
    middle = len(psbs) // 2
    # A few bytes of a loop's trace stand in many places, but a whole page in only one.
    starts = {pfn: (ring * 2).find(victim.page(pfn)) for pfn in victim.ring_of}
    spot = next(pfn * PAGE + at - start for at in range(psbs[middle] + 300, psbs[middle + 1])
                for pfn, start in starts.items() if 0 <= start <= at <= start + PAGE - 512)
    for junk in b"\5" * 32, bytes(512):
        victim.restore()
        victim.poke(spot, junk)
        for view in "calls", "insns", "branches":
            for count, end, status in (1, -1, 0), ("all", -1, 0), (1, 2, 0), ("all", 2, 4):
                done = victim.run("-v", view, "-n", str(count), "-e", f"1:{psbs[middle + end]:x}+9")
                marked = b"damaged" in done.out or b"missing" in done.out
                assert (done.status, marked) == (status, bool(status)), (view, count, end)


@tap.test
def zeroed_sectors(_):
    """a zeroed sector of a ring is always damage"""
    victim, rng = Victim("small-stock"), random.Random(1)
    for pfn in rng.choices(sorted(victim.ring_of), k=60 if tap.FULL else 20):
        victim.restore()
        victim.poke(pfn * PAGE + 512 * rng.randrange(8), bytes(512))
        assert victim.run(*BRANCHES).status == 4, pfn


@tap.test
def flipped_ring_bits(_):
    """a flipped bit of a ring is hardly ever taken for freed code, and mostly marked"""
    victim, rng, counts = Victim("small-stock"), random.Random(1), Counter()
    true_path = oracle.path(victim.branches.out)
    for pfn in rng.choices(sorted(victim.ring_of), k=RING_FLIPS):
        victim.restore()
        at = rng.randrange(PAGE)
        victim.poke(pfn * PAGE + at, bytes([victim.page(pfn)[at] ^ 1 << rng.randrange(8)]))
        done = victim.run(*BRANCHES)
        counts["marked" if done.status or done.err else
               "freed" if b"freed" in done.out else
               "harmless" if oracle.path(done.out) == true_path else
               "marked" if len(oracle.LOSS.findall(done.out)) else "wrong"] += 1
    tap.note(f"of {RING_FLIPS} flips: {dict(counts)}")
    # Each dump is a new sample of a rate of up to 1%, so a few more than that are chance.
    assert counts["freed"] <= RING_FLIPS // 100 + 5 and counts["wrong"] <= RING_FLIPS // 5


for one in FLIPS:
    tap.add(f"{one}: with perf's data ring lost, nothing false is shown", without_data_ring, one)
with tempfile.TemporaryDirectory() as scratch:
    tap.run(Path(scratch))
