#!/usr/bin/env -S PYTHONPATH=tests/helpers /usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""The logger's module on Debian's own kernels: its settings, its loading, and four crashes."""
import dumps
import tap
from logger import freezes, guests, in_crash, lead_up, module
from ptlab.scenario import load

RACE = load("module-6.1-race")

tap.add("6.1 guest", guests.everyday_use, "stock-6.1")
tap.add("6.12 loading", guests.loading, "stock-6.12")
tap.add("6.1 race", freezes.frozen, RACE, "oops", "fault")
tap.add("6.1 race in crash", lambda: in_crash.rings_and_summary(dumps.of(RACE)))
tap.add("6.1 race", module.switch_cost, RACE)
tap.add("6.12 BUG_ON", freezes.frozen, load("module-6.12-bug-on"), "BUG", "fault")
tap.add("6.1 LKDTM", module.lkdtm, load("module-6.1-lkdtm"), "CORRUPT_LIST_ADD")
tap.add("6.1 ABBA", lead_up.lockup, "stock-6.1", "abba")
tap.run(jobs=2)
