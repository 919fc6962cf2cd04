#!/usr/bin/env -S PYTHONPATH=tests/helpers /usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""libipt's instruction layer, with code that crash reads, must give the emulator's own truth.

It pops its return stack only on compressed returns, and misplaces the end of a kernel-only trace
under page-table isolation. So it gets only the scenarios where neither arises.
"""
import bisect
import os
import re
import tempfile

import dumps
import tap
from programs import run

TSC_PER_CRYSTAL = 40
PAGE = 4096


def save_code(dump, folder):
    """Return FILE, ADDRESS, ... for the pages that the truth says ran."""
    pages = {int(ip, 16) // PAGE for ring in dump.rings for ip in set(ring.ips())}
    # An instruction may run over into the next page.
    starts = [f"{page * PAGE:x}" for page in sorted(pages | {page + 1 for page in pages})]
    dump.crash(*(f"rd -r {folder}/{start} 0x{start} {PAGE}" for start in starts))
    return [word for start in starts if os.path.exists(f"{folder}/{start}")
            and os.path.getsize(f"{folder}/{start}") for word in (f"{folder}/{start}", start)]


def check_times(ring, samples):
    """The decoder's clock must be right to one MTC period."""
    events = ring.events
    indexes = [event.index for event in events]
    period = TSC_PER_CRYSTAL << (int(ring.state["ctl"], 16) >> 14 & 15)
    # An overflow loses MTCs too, and the clock is behind until the next one.
    resumes = [event.tsc for event in events if event.kind == "resume"]
    assert samples, "libipt gave no times"
    for index, tsc in samples:
        # A timing packet is placed only to within the branches around it.
        before = events[max(bisect.bisect_left(indexes, index - 500) - 1, 0)]
        after = events[min(bisect.bisect_right(indexes, index + 500), len(events) - 1)]
        if any(before.tsc - period <= resume <= after.tsc for resume in resumes):
            continue
        assert before.tsc - period <= tsc <= after.tsc + period, \
            f"CPU {ring.cpu}: instruction {index} at {tsc}, not in {before.tsc}..{after.tsc}"


def check(name):
    dump = dumps.named(name)
    assert dump.rings, "no ring"
    with tempfile.TemporaryDirectory() as folder:
        code = save_code(dump, folder)
        for ring in dump.rings:
            done = run(tap.ROOT / "build/lab/libipt_flow", ring.path, ring.state["ctl"], *code)
            tap.assert_same(done.stdout.split(), ring.ips(), f"CPU {ring.cpu}'s instructions")
            check_times(ring, [(int(index), int(tsc)) for index, tsc
                               in re.findall(r"time (\d+) (\d+)", done.stderr)])
    tap.note(f"{sum(ring.state['instructions'] for ring in dump.rings)} instructions")


# libipt takes the dump's code for the code that ran.
for one in dict.fromkeys(dumps.names("no-mitigations", "noretcomp", without=["changed-code"])
                         + dumps.names("filter")):
    tap.add(f"libipt gives the truth and its times on {one}", check, one)
tap.run()
