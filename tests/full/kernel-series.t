#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Both series build without warnings, on and off, and document the record as it is."""
import re
import sys

sys.path.insert(0, f"{sys.path[0]}/../system/kernel-lib")

import harness  # noqa: E402
from ptlab import kernels  # noqa: E402
from ptlab.host import SOURCE, run  # noqa: E402


def builds(series):
    for option in "yn":
        run(SOURCE / "patched/check-warnings", series, option)
        yield f"applies and builds cleanly with CONFIG_INTEL_PT_LOG={option}", None


def documented(series):
    """The manual's tables give every member of the three structures, at its real offset."""
    patch = max((harness.ROOT / "kernel-patch" / series).glob("*.patch")).read_text()
    rows = re.findall(r"^\+(\d+) +[\w\[\]]+ +``(\w+)``", patch, re.M)
    vmlinux = kernels.get(f"logger-{series}").vmlinux()
    members = [(offset, name) for struct in ("record", "cpu", "side")
               for name, offset in re.findall(r"(\w+)(?:\[\d+\])?; +/\* +(\d+)",
                                              run("pahole", "-F", "btf", "-C", f"pt_log_{struct}",
                                                  vmlinux))]
    yield "the record's layout is as documented", (
        harness.unless(members, "pahole found nothing") or harness.differs(rows, members))


harness.main([(series, check, series) for check in (builds, documented)
              for series in ("6.1", "6.12")])
