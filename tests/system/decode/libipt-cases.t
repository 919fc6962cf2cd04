#!/usr/bin/env -S PYTHONPATH=tests/helpers /usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""libipt's own flow tests, errata included, give libipt's instructions."""
import json
import re
import tempfile
from pathlib import Path

import dumps
import made_up
import tap
from programs import ptdump


def check(case, folder):
    made_up.save(folder, int(case["address"], 16), bytes.fromhex(case["code"]),
                 bytes.fromhex(case["trace"]), case["family"], case["model"])
    done = ptdump("-v", "insns", "-a", "-n", "all", folder, statuses=None)
    shown = re.findall(r"^[0-9a-f]{16}", done.stdout, re.M)
    return tap.unless(shown == case["instructions"] and done.returncode == 0,
                      f"wanted {case['instructions']}, and got:\n{done.stdout}{done.stderr}")


@tap.test
def cases():
    """libipt's case"""
    lines = dumps.shared("libipt-cases/cases.jsonl").read_text().splitlines()
    with tempfile.TemporaryDirectory() as scratch:
        for number, case in enumerate(map(json.loads, lines)):
            yield case["name"], check(case, Path(scratch, str(number)))


tap.run()
