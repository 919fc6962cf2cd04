# SPDX-License-Identifier: GPL-2.0
"""Scenarios that crash a patched kernel with the lab's bugs."""
from logger import guests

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


def crashing(kernel, name, sysctls, script, **settings):
    """The small kernel is its own capture kernel here, since it boots much sooner than Debian's."""
    lines = [f"sysctl -w kernel.{one}" for one in sysctls.split()] + [script]
    return guests.scenario(kernel, name, "\n".join(lines), capture_kernel=kernel,
                           capture_cmdline="intel_pt_log=on loglevel=7", **settings)


def bug_scenario(kernel, name):
    return crashing(kernel, f"bug-{name}", BUGS[name][2], f"bug 0 {name}", modules=["modules/bugs"],
                    setup="insmod /modules/bugs.ko", tags=["logger"])
