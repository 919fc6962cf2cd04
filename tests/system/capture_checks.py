# SPDX-License-Identifier: GPL-2.0
"""What the capture's system tests share: running the program, and holding it to the lab's truth."""
import re
import subprocess

from tap import PROGRAM

INSTRUCTION = re.compile(rb"[0-9a-f]{16}")


def run(*arguments):
    return subprocess.run([PROGRAM, *arguments], capture_output=True, timeout=120)


def runs_shown(source, cpu, *options):
    """The instructions that a ring shows, as runs of addresses split at the gaps that lose some."""
    runs = [[]]
    shown = run("-v", "insns", "-a", "-n", "all", "-c", str(cpu), *options, source).stdout
    for line in shown.splitlines():
        if INSTRUCTION.match(line):
            runs[-1].append(line[:16])
        elif b"gap" in line and b"user mode" not in line:
            runs.append([])
    return [addresses for addresses in runs if addresses]


def kernel_truth(ring):
    return [ip for ip in ring.ips() if len(ip) == 16]


def share_of_truth(runs, truth):
    """Check that the runs occur in the truth, in order, and return how much of it they hold."""
    text, at = b"".join(truth), 0
    for number, addresses in enumerate(runs):
        wanted = b"".join(addresses)
        at = text.find(wanted, at)
        assert at >= 0, f"run {number}, of {len(addresses)} instructions, never ran"
        at += len(wanted)
    return sum(map(len, runs)) / len(truth)
