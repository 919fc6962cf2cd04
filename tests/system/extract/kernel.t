#!/usr/bin/env -S PYTHONPATH=tests/helpers /usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""Compares a capture's symbols, tasks and log with what a real crash reads from the same dump."""
import re

import dumps
import tap
from programs import TOOLS, output


def agrees_with_crash(name):
    dump = dumps.named(name)
    said = dump.crash("log", "sym -M", "ps")

    def part(which):
        return output(TOOLS / "capture", dump.vmcore, which).splitlines()

    log = {" ".join(line.split()) for line in said.splitlines()}
    ours = part("log")
    # crash gives no time to the later lines of a record.
    strays = [line for line in ours if " ".join(line.split()) not in log and
              " ".join(line.split("]", 1)[1].split()) not in log]
    assert len(ours) > 100 and not strays, strays[:5]

    in_modules = {(row[0], row[2]) for row in map(str.split, part("symbols"))
                  if len(row) == 4 and not row[3].startswith(("bpf", "__builtin"))}
    by_crash = set(re.findall(r"^([0-9a-f]{16}) \([tT]\) (\S+)", said, re.M))
    assert in_modules and in_modules == by_crash, sorted(in_modules ^ by_crash)[:10]

    running = {(cpu, pid) for pid, cpu in re.findall(r"^>\s*(\d+)\s+\d+\s+(\d+)", said, re.M)}
    tasks = {(row[1], row[3]) for row in map(str.split, part("rings")) if row[0] == "ring"}
    assert tasks and tasks <= running, (tasks, running)


for one in ["stock-6.1-oops"] + ["stock-6.12-use-after-free"] * tap.FULL:
    tap.add(f"{one}: the log, module symbols and current tasks are crash's", agrees_with_crash, one)
tap.run()
