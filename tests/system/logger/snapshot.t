#!/usr/bin/env -S PYTHONPATH=tests/helpers /usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""vmcore-ptdump /proc/kcore in running guests, with the series and with the module."""
import re
import tarfile
import tempfile
from pathlib import Path

import dumps
import tap
from exact_flow import compare
from logger import guests
from programs import PROGRAM, ptdump
from ptlab import crash
from ptlab.host import SOURCE

RING_BYTES = 4 << 20
ROUNDS = 100 if tap.FULL else 3


def play(kernel, name, before="", **settings):
    """Return the run of a script in guest/snapshot."""
    files = {"lib.sh": str(guests.SCRIPTS / "lib.sh"),
             "test.sh": str(SOURCE / f"guest/snapshot/{name}.sh")}
    return dumps.Dump(crash.dump(guests.scenario(
        kernel, f"snapshot-{name}", f"set +e\n. /lib.sh\n{before}\n. /test.sh", files=files,
        modules=["modules/visitor"], setup="insmod /modules/visitor.ko", save="none", memory=512,
        host_programs=[str(PROGRAM), "setpriv", "strace"], programs=["guest/logger/msr.c"],
        kernel_modules=["msr"], **settings)))


def pause(run, calls):
    """By strace for what is done during the pause, and by the emulator for how long it is."""
    during = re.search(r'snapshot>, "1", 1, 0\) += 1\n(.*)\n.*snapshot>, "0", 1, 0\) += 1',
                       calls, re.S)[1]
    read, whole = (sum(map(int, re.findall(r"kcore>.* = (\d+)$", text, re.M)))
                   for text in (during, calls))
    yield f"{read} bytes are read during the pause, of {whole}", tap.unless(
        RING_BYTES <= read < 1.25 * RING_BYTES and "sync" not in during, during[-1000:])
    events = run.ring(1).events
    stop = next(event.tsc for event in events if event.kind == "stop")
    start = next(event.tsc for event in events if event.kind == "start" and event.tsc > stop)
    tap.note(f"the first pause took {(start - stop) / 1e6:.0f} ms of emulated time")


def read(kernel):
    run = play(kernel, "read", parameters="", cmdline="", disk=64)
    yield from guests.checks_in(run.console)
    ring = run.ring(1)
    truth = ring.path.read_bytes()
    with tempfile.TemporaryDirectory() as scratch, tarfile.open(run.folder / "disk") as archive:
        archive.extractall(scratch)
        saved = Path(scratch)
        for name in "old", "held":
            yield f"the {name} ring is exact", tap.unless(
                (saved / name / "dump.1").read_bytes() == truth, "it differs")
        for name, words in ("held", "That freeze was held"), ("running", "This is a snapshot"):
            summary = ptdump(saved / name).stdout
            yield f"the {name} folder says which it is", tap.unless(
                words in summary and "crash" not in summary, summary)
        yield "the snapshot's ring is how the true one begins", tap.unless(
            truth.startswith((saved / "running/dump.1").read_bytes()), "it differs")
        status, shown, _, losses, *_ = compare(run, ring, saved / "running")
        stops = [event.index for event in ring.events if event.kind == "stop"]
        yield "and its flow is all that ran until then", tap.differs((status, shown, losses),
                                                                     (0, stops[1], 0))
        yield from pause(run, (saved / "calls").read_text())


def repeat(kernel):
    run = play(kernel, "repeat", f"rounds={ROUNDS}", pt={"list-ips": False},
               parameters="enable=1 pages=64", cmdline="intel_pt_log=on intel_pt_log.pages=64",
               timeout=guests.TIMEOUT)
    return guests.checks_in(run.console)


for one in "logger-6.12", "stock-6.1", *["stock-5.10", "stock-6.12"] * tap.FULL:
    tap.add(f"{one} read", read, one)
for one in "logger-6.12", *["stock-6.1"] * tap.FULL:
    tap.add(f"{one} repeat", repeat, one)
tap.run(jobs=2)
