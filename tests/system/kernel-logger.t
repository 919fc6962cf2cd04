#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""The logger on one kernel: its settings, freezes that are survived, and two crashes."""
import sys

sys.path.insert(0, f"{sys.path[0]}/kernel-lib")

import dumps  # noqa: E402
import guests  # noqa: E402
import harness  # noqa: E402
import in_crash  # noqa: E402
from ptlab.scenario import load  # noqa: E402

OOPS, PATCHES = load("logger-6.12-oops"), load("logger-6.12-patches")

harness.main([
    ("6.12 guest", guests.everyday_use, "logger-6.12"),
    ("6.12 oops", dumps.frozen, OOPS, "oops", "fault"),
    ("6.12 patches", dumps.frozen, PATCHES, "oops", "fault"),
    ("6.12 patches in crash", in_crash.patches_add_up, PATCHES),
    ("6.12 oops in crash", in_crash.rings_and_switches, OOPS),
])
