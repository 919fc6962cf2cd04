# SPDX-License-Identifier: GPL-2.0
"""Scenarios that crash a kernel under the logger, built in or as a module."""
import re

from logger import guests

# The kernels that tests/full/every-kernel.t crashes.
KERNELS = ["logger-6.1", "logger-6.12", "logger-7.3",
           "stock-5.10", "stock-6.1", "stock-6.12", "stock-6.12-deb13", "stock-7.3"]
# Debian 12's makedumpfile drops live slab pages of later kernels.
BEFORE_6_2 = ["stock-5.10", "stock-6.1"]

# Each bug's reason, where counting starts, and its sysctls. A detector's entry precedes panic()'s.
BUGS = {
    "null": ("oops", "fault", ""),
    "smash": ("oops", "fault", ""),
    "use-after-free": ("oops", "fault", ""),
    "race": ("oops", "fault", ""),
    "stack-overflow": ("stack overflow", "fault", ""),
    "bug-on": ("BUG", "fault", ""),
    "deadlock": ("panic", "panic", ""),
    "irq-panic": ("panic", "panic", ""),
    "soft-lockup": ("soft lockup", "watchdog_timer_fn", "softlockup_panic=1 watchdog_thresh=1"),
    "hard-lockup": ("panic", "exc_nmi", "unknown_nmi_panic=1"),
}

# An uncorrected error that has corrupted the processor's context.
FATAL_MCE = "monitor mce 1 1 0xb200000000000000 0x5 0 0; sleep 60"
# Other ways to crash, as above, and the script for each.
OTHERS = {
    "sysrq": ("panic", "panic", "", "sysrq_crash 1"),
    "general-protection": ("oops", "fault", "", "provoke gp"),
    "double-fault": ("double fault", "fault", "", "provoke double_fault"),
    "machine-check": ("machine check", "do_machine_check", "", FATAL_MCE),
    "panic-on-warn": ("WARN", "__warn_printk", "panic_on_warn=1", "provoke warn"),
}


def crashing(kernel, name, sysctls, script, slow=False, **settings):
    """With `slow`, and always for the module, there are a real server's conditions: a slow
    console, and CPUs that keep working.

    A small kernel is the capture kernel, since it boots much sooner than Debian's.
    """
    lines = [f"sysctl -w kernel.{one}" for one in sysctls.split()]
    defaults = {"capture_kernel": kernel, "tags": ["logger"]}
    if slow or not guests.has_series(kernel):
        lines.append("keep_busy 0 1")
        defaults["baud"] = 115200
    if not guests.has_series(kernel):
        defaults |= {"capture_kernel": "logger-6.12",
                     "makedumpfile": "-l -d 31" if kernel in BEFORE_6_2 else "-l -d 23"}
    return guests.scenario(kernel, name, "\n".join([*lines, script]),
                           capture_cmdline="intel_pt_log=on loglevel=7", **defaults | settings)


def bug_scenario(kernel, name, **settings):
    return crashing(kernel, f"bug-{name}", BUGS[name][2], f"bug 0 {name}", modules=["modules/bugs"],
                    setup="insmod /modules/bugs.ko", **settings)


def other_scenario(kernel, name):
    sysctls, script = OTHERS[name][2:]
    script = re.sub(r"provoke (\w+)", r"on 1 sh -c 'echo \1 >/proc/logger_test'", script)
    return crashing(kernel, name, sysctls, script)
