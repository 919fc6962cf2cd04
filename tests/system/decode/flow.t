#!/usr/bin/env -S PYTHONPATH=tests/helpers /usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""The insns view must be the emulator's list of instructions, under both versions of libipt."""
import dumps
import tap
from exact_flow import check_ring
from programs import with_libipt


def check_dump(name, version):
    dump = dumps.named(name)
    environment = with_libipt(version)
    assert sum(check_ring(dump, ring, environment) for ring in dump.rings)


for one in dumps.SHARED_NAMES + dumps.names("stopped", without=["no-ips"]):
    tap.add(f"{one} under libipt of the distribution", check_dump, one, None)
    if tap.FULL or one in dumps.SHARED_NAMES + ["stock-6.12-packets"]:
        tap.add(f"{one} under libipt 2.1", check_dump, one, "2.1")
tap.run()
