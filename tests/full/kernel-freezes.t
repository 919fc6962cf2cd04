#!/usr/bin/env -S PYTHONPATH=tests/helpers /usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""Crashes both patched kernels with every bug in the lab's module, and in every other way."""
import dataclasses
import re


import dumps
import tap
from logger import freezes, in_crash
from logger.crashes import BUGS, OTHERS, bug_scenario, crashing, other_scenario
from logger.lead_up import LOCKUPS
from ptlab.host import SOURCE
from ptlab.scenario import load


def bug(kernel, name):
    return freezes.frozen(bug_scenario(kernel, name), *BUGS[name][:2])


def other(kernel, name):
    return freezes.frozen(other_scenario(kernel, name), *OTHERS[name][:2])


def buddy_lockup(kernel):
    one = crashing(kernel, "buddy", "hardlockup_panic=1 watchdog_thresh=1",
                   "on 1 sh -c 'echo hard_lockup >/proc/logger_test'")
    return freezes.frozen(one, "hard lockup", "watchdog_timer_fn")


def on_kernel(kernel, name):
    one = load(name)
    return dataclasses.replace(one, kernel=kernel, name=name.replace(one.kernel, kernel))


def capture_kernel(kernel):
    one = other_scenario(kernel, "sysrq")
    console = (dumps.of(one).folder / "ttyS1.txt").read_text()
    lines = re.findall(r"intel_pt_log: [^\r\n]*", console)
    yield "one line says why the logger is off", tap.differs(
        lines, ["intel_pt_log: off: this is a kdump capture kernel"])


def tracestop(one):
    yield from freezes.frozen(one, "oops", "fault")
    status = int(dumps.of(one).ring(0).state["status"], 16)
    yield "CPU 0's status has Stopped", tap.unless(status & 0x20, hex(status))


def no_answer(one):
    dump = dumps.of(one)
    yield from freezes.exact(dump, [1])
    text = in_crash.run(dump, "p intel_pt_log_record.cpus[0].state")
    yield "the record says that CPU 0 did not answer", tap.unless(" = 4\n" in text, text)


def only_the_module(one):
    yield from freezes.frozen(one, "oops")
    dump = dumps.of(one)
    ips = [int(ip, 16) for ring in dump.rings for ip in ring.ips()]
    yield "only module text is traced", tap.unless(
        ips and min(ips) > dump.address("_end") and max(ips) - min(ips) < 0x4000, len(ips))


@tap.test
def all_bugs():
    """every bug in the lab's module is tried"""
    source = (SOURCE / "modules/bugs/main.c").read_text()
    assert set(re.findall(r'{ "([a-z-]+)", \w+ }', source)) == set(BUGS) | set(LOCKUPS)


groups = []
for series in ("6.1", "6.12"):
    logger = f"logger-{series}"
    groups += [(f"{series} {name}", bug, logger, name) for name in BUGS]
    groups += [(f"{series} {name}", other, logger, name) for name in OTHERS]
    groups += [
        (f"{series} no kdump", freezes.frozen, on_kernel(logger, "logger-6.12-no-kdump"),
         "panic", "panic"),
        (f"{series} capture kernel", capture_kernel, logger),
        (f"{series} unload in crash", in_crash.code_comes_and_goes,
         on_kernel(logger, "logger-6.12-unload"))]
groups += [
    ("6.12 buddy lockup", buddy_lockup, "logger-6.12"),
    ("6.12 tracestop", tracestop, load("logger-6.12-tracestop")),
    ("6.12 no answer", no_answer, load("logger-6.12-no-answer")),
    ("6.12 filter", only_the_module, load("logger-6.12-filter")),
    ("6.12 resumed", freezes.frozen, load("logger-6.12-resumed"), "panic", "panic"),
    ("6.12 held", freezes.frozen, load("logger-6.12-held"), "oops", "fault"),
    ("6.12 patch overflow", freezes.frozen, load("logger-6.12-patch-overflow"), "oops", "fault"),
    ("6.1 oops in crash", in_crash.rings_and_switches, load("logger-6.1-oops")),
    ("6.1 patches in crash", in_crash.patches_add_up, load("logger-6.1-patches"))]
for group in groups:
    tap.add(*group)
tap.run(jobs=2)
