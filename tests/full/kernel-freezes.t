#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Crashes both patched kernels with every bug in the lab's module, and in every other way."""
import dataclasses
import re
import sys

sys.path.insert(0, f"{sys.path[0]}/../system/kernel-lib")

import dumps  # noqa: E402
import harness  # noqa: E402
import in_crash  # noqa: E402
from crashes import BUGS, bug_scenario, crashing  # noqa: E402
from ptlab import crash  # noqa: E402
from ptlab.host import SOURCE  # noqa: E402
from ptlab.scenario import load  # noqa: E402
from truth import Truth  # noqa: E402

# An uncorrected error that has corrupted the processor's context.
FATAL_MCE = "monitor mce 1 1 0xb200000000000000 0x5 0 0; sleep 60"
OTHERS = {
    "sysrq": ("panic", "panic", "", "sysrq_crash 1"),
    "double-fault": ("double fault", "fault", "", "provoke double_fault"),
    "machine-check": ("machine check", "do_machine_check", "", FATAL_MCE),
    "panic-on-warn": ("WARN", "__warn_printk", "panic_on_warn=1", "provoke warn"),
}


def bug(kernel, name):
    return dumps.frozen(bug_scenario(kernel, name), *BUGS[name][:2])


def other(kernel, name, reason, origin, sysctls, script):
    script = re.sub(r"provoke (\w+)", r"on 1 sh -c 'echo \1 >/proc/logger_test'", script)
    return dumps.frozen(crashing(kernel, name, sysctls, script), reason, origin)


def on_kernel(kernel, name):
    one = load(name)
    return dataclasses.replace(one, kernel=kernel, name=name.replace(one.kernel, kernel))


def capture_kernel(kernel):
    one = crashing(kernel, "sysrq", *OTHERS["sysrq"][2:])
    lines = re.findall(r"intel_pt_log: [^\r\n]*", (crash.dump(one) / "ttyS1.txt").read_text())
    yield "one line says why the logger is off", harness.differs(
        lines, ["intel_pt_log: off: this is a kdump capture kernel"])


def tracestop(one):
    yield from dumps.frozen(one, "oops", "fault")
    status = int(Truth(crash.dump(one)).states[0]["status"], 16)
    yield "CPU 0's status has Stopped", harness.unless(status & 0x20, hex(status))


def no_answer(one):
    folder = crash.dump(one)
    yield from dumps.exact(Truth(folder), *dumps.save(folder), [1])
    text = in_crash.run(one, folder, "p intel_pt_log_record.cpus[0].state")
    yield "the record says that CPU 0 did not answer", harness.unless(" = 4\n" in text, text)


def only_the_module(one):
    yield from dumps.frozen(one, "oops")
    truth = Truth(crash.dump(one))
    ips = [int(ip, 16) for cpu in truth.states for ip in truth.ips(cpu).split()]
    yield "only module text is traced", harness.unless(
        ips and min(ips) > truth.address("_end") and max(ips) - min(ips) < 0x4000, len(ips))


bugs = re.findall(r'{ "([a-z-]+)", \w+ }', (SOURCE / "modules/bugs/main.c").read_text())
groups = [("the lab's bugs", lambda: [("are all here", harness.differs(set(bugs), set(BUGS)))])]
for series in ("6.1", "6.12"):
    logger = f"logger-{series}"
    groups += [(f"{series} {name}", bug, logger, name) for name in BUGS]
    groups += [(f"{series} {name}", other, logger, name, *how) for name, how in OTHERS.items()]
    groups += [
        (f"{series} no kdump", dumps.frozen, on_kernel(logger, "logger-6.12-no-kdump"), "panic",
         "panic"),
        (f"{series} capture kernel", capture_kernel, logger),
        (f"{series} unload in crash", in_crash.code_comes_and_goes,
         on_kernel(logger, "logger-6.12-unload"))]
groups += [
    ("6.12 buddy lockup", other, "logger-6.12", "buddy", "hard lockup", "watchdog_timer_fn",
     "hardlockup_panic=1 watchdog_thresh=1", "provoke hard_lockup"),
    ("6.12 tracestop", tracestop, load("logger-6.12-tracestop")),
    ("6.12 no answer", no_answer, load("logger-6.12-no-answer")),
    ("6.12 filter", only_the_module, load("logger-6.12-filter")),
    ("6.12 resumed", dumps.frozen, load("logger-6.12-resumed"), "panic", "panic"),
    ("6.12 held", dumps.frozen, load("logger-6.12-held"), "oops", "fault"),
    ("6.12 patch overflow", dumps.frozen, load("logger-6.12-patch-overflow"), "oops", "fault"),
    ("6.1 oops in crash", in_crash.rings_and_switches, load("logger-6.1-oops")),
    ("6.1 patches in crash", in_crash.patches_add_up, load("logger-6.1-patches"))]
harness.main(groups)
