#!/usr/bin/env -S PYTHONPATH=tests/helpers /usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""Lockups, honest work and the first WARN, with the series and with the module."""
import dumps
import tap
from logger import in_crash, lead_up

for kernel, names in {"logger-6.1": ["hard-spin"], "logger-6.12": ["abba"],
                      "logger-7.3": ["soft-spin", "hard-spin"], "stock-6.12": ["hard-spin"],
                      "stock-7.3": ["soft-spin", "hard-spin"]}.items():
    for name in names:
        tap.add(f"{kernel} {name}", lead_up.lockup, kernel, name)
tap.add("logger-6.12 abba saved", lead_up.saved_lockup, "logger-6.12", "abba")
tap.add("logger-6.12 abba in crash", lambda: in_crash.rings_and_summary(
    dumps.of(lead_up.lockup_scenario("logger-6.12", "abba"))))
tap.add("logger-6.12 after work", lead_up.honest_work, "logger-6.12", ["work", "oops"])
tap.add("stock-6.1 in work", lead_up.honest_work, "stock-6.1", ["work oops"])
for kernel in "stock-6.1", "stock-7.3", "logger-7.3":
    tap.add(f"{kernel} first WARN", lead_up.first_warn, kernel)
for kernel in "logger-6.12", "stock-6.12":
    tap.add(f"{kernel} cost", lead_up.cost, kernel)
tap.run(jobs=2)
