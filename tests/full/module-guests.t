#!/usr/bin/env -S PYTHONPATH=tests/helpers /usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""The logger's module as a guest of running kernels, and under lockdep and KASAN."""


import tap
from logger import guests

NO_PT = """
check "it is refused" not load enable=1
check "and says why" logged "not loaded: this CPU has no Intel PT"
check "and leaves nothing" test ! -e $LOG
"""

SINGLE_ENTRY = """
check "with memory to spare, the default is 512 pages" shows pages 512
check "tracing" tracing 0 1
check "a ring too large to be contiguous" refused pages 4096 "cannot set up a ring"
check "the old ring size runs on" tracing 0 1
"""


def leaks(kernel):
    """Most of a cycle is spent waiting for RCU, so idle time is skipped."""
    return guests.checks(kernel, "leaks",
                         ". /logger/leaks.sh; start_load; leaks_nothing unload_and_load",
                         qemu=["-icount", "shift=1,sleep=off"])


def debug(kernel):
    return guests.checks(kernel, "debug", ". /logger/debug.sh",
                         guests.PROVOKED + "|KASAN.* in use_after_free", parameters="",
                         cmdline="loglevel=7 pci=off")


def no_pt(kernel):
    return guests.checks(kernel, "no-pt", NO_PT, parameters=None, has_pt=False)


def single_entry(kernel):
    return guests.checks(kernel, "single-entry", SINGLE_ENTRY, pt={"multi-entry": False},
                         memory=2048)


def capture_kernel(kernel):
    """elfcorehdr= is what makes a kernel a capture kernel."""
    script = NO_PT.replace("this CPU has no Intel PT", "this is a kdump capture kernel")
    return guests.checks(kernel, "capture", script, parameters=None, cmdline="elfcorehdr=0x8000")


for group in [("6.12 leaks", leaks, "stock-6.12"),
              ("6.12 debug", debug, "no-logger-6.12-debug"),
              ("6.12 guest", guests.everyday_use, "stock-6.12"),
              ("6.1 loading", guests.loading, "stock-6.1"),
              ("6.1 no PT", no_pt, "stock-6.1"),
              ("6.12 single-entry ToPA", single_entry, "stock-6.12"),
              ("6.12 capture kernel", capture_kernel, "stock-6.12"),
              ("6.1 kexec", guests.kexec, "stock-6.1"),
              ("6.12 kexec", guests.kexec, "stock-6.12")]:
    tap.add(*group)
tap.run(jobs=2)
