#!/usr/bin/env -S PYTHONPATH=tests/helpers /usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""Both series build without warnings in four configurations, and document the record as it is."""
import re


import tap
from ptlab import kernels
from ptlab.host import SOURCE, run


def builds(series):
    for config in "on", "off", "minimal", "debian":
        run(SOURCE / "patched/check-warnings", series, config)
        yield f"applies and builds cleanly: {config}", None


def documented(series):
    """The manual's tables give every member of the three structures, at its real offset."""
    patch = max((tap.ROOT / "kernel-patch" / series).glob("*.patch")).read_text()
    rows = re.findall(r"^\+(\d+) +[\w\[\]]+ +``(\w+)``", patch, re.M)
    vmlinux = kernels.get(f"logger-{series}").vmlinux()
    members = [(offset, name) for struct in ("record", "cpu", "side")
               for name, offset in re.findall(r"(\w+)(?:\[\d+\])?; +/\* +(\d+)",
                                              run("pahole", "-F", "btf", "-C", f"pt_log_{struct}",
                                                  vmlinux))]
    yield "the record's layout is as documented", (
        tap.unless(members, "pahole found nothing") or tap.differs(rows, members))


for check in builds, documented:
    for one in "6.1", "6.12":
        tap.add(one, check, one)
tap.run(jobs=2)
