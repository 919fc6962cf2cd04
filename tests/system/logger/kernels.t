#!/usr/bin/env -S PYTHONPATH=tests/helpers /usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""The logger's README claims no more than the lab does."""
import re

import tap
from logger.crashes import KERNELS
from ptlab import debian, kernels

README = (tap.ROOT / "kernel-patch/README.md").read_text()
ROWS = [[cell.strip(" `") for cell in row.split("|")[1:-1]]
        for row in re.findall(r"^\| Debian .*", README, re.M)]


@tap.test
def crashed():
    """the README lists the kernels that the lab crashes, and no other"""
    listed = [cell for row in ROWS for cell in row if re.match("(logger|stock)-", cell)]
    assert sorted(listed) == sorted(KERNELS) and set(KERNELS) <= set(kernels.names())


@tap.test
def built():
    """and a series for each source that the lab builds"""
    listed = [row[2] for row in ROWS if row[2] != "none"]
    assert listed == [f"{debian.series(name)}/" for name in debian.SUITES]
    assert set(listed) == {f"{path.name}/" for path in tap.ROOT.glob("kernel-patch/[0-9]*")}


tap.run()
