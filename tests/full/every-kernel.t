#!/usr/bin/env -S PYTHONPATH=tests/helpers /usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""Crashes each kernel of the lab's list, and has the hardening checks fail on most."""
import dumps
import tap
from logger import crashes, freezes, guests, module

CHECKED = ["CORRUPT_LIST_ADD", "USERCOPY_KERNEL", "FORTIFY_STR_MEMBER"]


def bug(kernel, name):
    scenario = crashes.bug_scenario(kernel, name)
    yield from freezes.frozen(scenario, *crashes.BUGS[name][:2])
    yield from module.true_flow(dumps.of(scenario))


for one in crashes.KERNELS:
    tap.add(f"{one} race", bug, one, "race")
for one in "stock-5.10", "logger-7.3", "stock-7.3":
    tap.add(f"{one} guest", guests.everyday_use, one)
    for each in "bug-on", "irq-panic":
        tap.add(f"{one} {each}", bug, one, each)
tap.add("stock-5.10 loading", guests.loading, "stock-5.10")
tap.add("stock-5.10 stack-overflow", bug, "stock-5.10", "stack-overflow")
for one in "logger-6.12", "logger-7.3", "stock-6.12", "stock-7.3":
    for each in CHECKED:
        tap.add(f"{one} {each}", module.before_first_line, module.lkdtm_scenario(one, each), each)
tap.run(jobs=2)
