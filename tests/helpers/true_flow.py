# SPDX-License-Identifier: GPL-2.0
"""Holds the insns view of a damaged or unstopped ring to the lab's truth."""
import re

from programs import ptdump

INSTRUCTION = re.compile(r"[0-9a-f]{16}")


def runs_shown(source, cpu):
    """The instructions that a ring shows, as runs of addresses split at the gaps that lose some."""
    runs = [[]]
    shown = ptdump("-v", "insns", "-a", "-n", "all", "-c", cpu, source, statuses=(0, 4)).stdout
    for line in shown.splitlines():
        if INSTRUCTION.match(line):
            runs[-1].append(line[:16])
        elif "gap" in line and "user mode" not in line:
            runs.append([])
    return [addresses for addresses in runs if addresses]


def kernel_truth(ring):
    return [ip for ip in ring.ips() if len(ip) == 16]


def share_of_truth(runs, truth):
    """Check that the runs occur in the truth, in order, and return how much of it they hold."""
    text, at = "".join(truth), 0
    for number, addresses in enumerate(runs):
        wanted = "".join(addresses)
        at = text.find(wanted, at)
        assert at >= 0, f"run {number}, of {len(addresses)} instructions, never ran"
        at += len(wanted)
    return sum(map(len, runs)) / len(truth)
