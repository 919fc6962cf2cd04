#!/usr/bin/env -S PYTHONPATH=tests/helpers /usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""The logger in running guests, on both kernels and under lockdep and KASAN."""


import tap
from logger import guests

BOOT_VALUES = "intel_pt_log=on " + " ".join(f"intel_pt_log.{setting}" for setting in (
    "cpus=1 pages=16 user=on tsc=off noretcomp=0 mtc_period=6 cyc_thresh=3 psb_period=2 "
    "filter=logger_test:* stop=logger_guest:* freeze_on=warn,rcu_stall hold=maybe "
    "release=1").split())

SINGLE_ENTRY = """
check "tracing" tracing 0 1
check "a ring too large to be contiguous" refused pages 4096 "cannot set up a ring"
check "the old ring size runs on" tracing 0 1
"""


def off_by_default(kernel):
    script = ('check "off" untraced off 0 1; put enable 1; check "on" tracing 0 1; '
              'check "with memory to spare, the default is 512 pages" shows pages 512')
    return guests.checks(kernel, "default", script, cmdline="", memory=2048)


def part(kernel, name, settings):
    return guests.checks(kernel, name, f". /logger/{name}.sh", guests.PROVOKED, **settings)


def leaks(kernel):
    return guests.checks(kernel, "leaks", ". /logger/leaks.sh; leaks_nothing switch_off_and_on")


def single_entry(kernel):
    return guests.checks(kernel, "single-entry", SINGLE_ENTRY, pt={"multi-entry": False})


def debug(kernel):
    """Tracing this kernel's boot would take minutes, and so would ACPI's PCI routing table."""
    return guests.checks(kernel, "debug", ". /logger/debug.sh",
                         guests.PROVOKED + "|KASAN.* in use_after_free",
                         cmdline="loglevel=7 pci=off")


groups = [("6.12-debug", debug, "logger-6.12-debug"),
          ("6.1 guest", guests.everyday_use, "logger-6.1")]
for series in ("6.1", "6.12"):
    name = f"logger-{series}"
    groups += [(f"{series} leaks", leaks, name),
               (f"{series} boot values", part, name, "boot-values", {"cmdline": BOOT_VALUES}),
               (f"{series} no PT", part, name, "no-pt", {"has_pt": False}),
               (f"{series} no parameter", off_by_default, name),
               (f"{series} single-entry ToPA", single_entry, name),
               (f"{series} kexec", guests.kexec, name)]
for group in groups:
    tap.add(*group)
tap.run(jobs=2)
