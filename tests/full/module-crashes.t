#!/usr/bin/env -S PYTHONPATH=tests/helpers /usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""Crashes Debian's own kernels under the logger's module, with a slow console and busy CPUs."""
import dataclasses


import dumps
import tap
from logger import freezes, in_crash, module
from logger.crashes import BUGS, OTHERS, bug_scenario, crashing, other_scenario
from programs import ptdump

KERNELS = ["stock-6.1", "stock-6.12"]
# The two kernels report these in different ways.
LKDTM_ON_BOTH = ["CORRUPT_LIST_DEL", "FORTIFY_STR_MEMBER"]


def whole(one, reason, origin):
    dump = dumps.of(one)
    yield from freezes.frozen(one, reason, origin)
    yield from module.true_flow(dump)
    yield from in_crash.rings_and_summary(dump)


def bug(kernel, name):
    one = bug_scenario(kernel, name)
    if "lockup" in name:
        return freezes.frozen(one, *BUGS[name][:2])
    return whole(one, *BUGS[name][:2])


def other(kernel, name):
    return freezes.frozen(other_scenario(kernel, name), *OTHERS[name][:2])


def no_kdump(kernel):
    one = bug_scenario(kernel, "irq-panic", save="qemu-kdump-zlib", dump_after=10,
                       console="end Kernel panic")
    one = dataclasses.replace(one, name=f"{kernel}-module-no-kdump")
    yield from whole(one, "panic", "panic")
    summary = dumps.of(one).view()
    yield "the cause is there", tap.unless("-> sensor_read" in summary, summary)


def without_slab(kernel):
    """Debian 12's makedumpfile drops slab pages of this kernel. Only names may go with them."""
    one = dataclasses.replace(bug_scenario(kernel, "null", makedumpfile="-l -d 31"),
                              name=f"{kernel}-module-no-slab")
    done = ptdump(dumps.of(one).vmcore, statuses=(0, 4))
    yield "the crash is solved", tap.unless("-> config_lookup" in done.stdout, done.stdout)
    yield "nothing of the logger's is lost", tap.unless(
        all("names of" in line for line in done.stderr.splitlines()), done.stderr)


def changed_code(kernel):
    """Under perf these flips lose a third of the flow."""
    script = "for i in 1 0 1; do echo $i >/proc/sys/kernel/sched_schedstats; done; sysrq_crash 1"
    dump = dumps.of(crashing(kernel, "changed-code", "", script, parameters="enable=1 pages=256"))
    flips = dump.view("-v", "callers", "-f", "sysctl_schedstats")
    yield "the flips are in the trace", tap.differs(flips.count(" on CPU "), 3)
    yield from module.true_flow(dump)


def freed_code(kernel):
    script = ("on 0 insmod /modules/logger_guest.ko; on 0 rmmod logger_guest; on 0 run-bpf; "
              "usleep 200000; sysrq_crash 1")
    one = crashing(kernel, "unload", "", script, programs=["guest/logger/run-bpf.c"],
                   parameters="enable=1 pages=1024", tags=["logger", "lost-code"])
    dump = dumps.of(dataclasses.replace(one, script=script, baud=0))
    calls = dump.view("-v", "calls", "-n", "all")
    for name in "logger_guest:init", "logger_guest", "_logger_bpf":
        yield f"a gap names {name}", tap.unless(f"{name})" in calls, "it does not")
    yield from module.true_flow(dump)


for one in KERNELS:
    for each in BUGS:
        tap.add(f"{one} {each}", bug, one, each)
    tap.add(f"{one} no kdump", no_kdump, one)
# The rest take the same way on both kernels, so each is run on one.
for number, each in enumerate(name for name in OTHERS if name != "machine-check"):
    tap.add(f"{KERNELS[number % 2]} {each}", other, KERNELS[number % 2], each)
tap.add("stock-6.12 -d 31", without_slab, "stock-6.12")
tap.add("stock-6.12 changed code", changed_code, "stock-6.12")
tap.add("stock-6.1 freed code", freed_code, "stock-6.1")
tap.add("stock-6.12 null", module.switch_cost, bug_scenario("stock-6.12", "null"))
for number, each in enumerate(module.LKDTM):
    for one in KERNELS if each in LKDTM_ON_BOTH else [KERNELS[number % 2]]:
        tap.add(f"{one} LKDTM {each}", module.lkdtm, module.lkdtm_scenario(one, each), each)
tap.run(jobs=2)
