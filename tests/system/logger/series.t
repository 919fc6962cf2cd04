#!/usr/bin/env -S PYTHONPATH=tests/helpers /usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""The logger on one kernel: its settings, freezes that are survived, crashes and a lockup."""
import dumps
import tap
from logger import freezes, guests, in_crash, lead_up
from ptlab.scenario import load

OOPS, PATCHES = load("logger-6.12-oops"), load("logger-6.12-patches")

tap.add("6.12 guest", guests.everyday_use, "logger-6.12")
tap.add("6.12 oops", freezes.frozen, OOPS, "oops", "fault")
tap.add("6.12 name after exec", lambda: freezes.right_task(dumps.of(OOPS)))
tap.add("6.12 patches", freezes.frozen, PATCHES, "oops", "fault")
tap.add("6.12 patches in crash", in_crash.patches_add_up, PATCHES)
tap.add("6.12 oops in crash", in_crash.rings_and_switches, OOPS)
tap.add("6.12 soft lockup", lead_up.lockup, "logger-6.12", "soft-spin")
tap.add("6.12 first WARN", lead_up.first_warn, "logger-6.12")
tap.add("6.12 honest work", lead_up.honest_work, "logger-6.12", ["work oops"])
tap.run(jobs=2)
