# SPDX-License-Identifier: GPL-2.0
"""Times commands, watches their memory, and prints the results with their spread."""
import os
import re
import select
import shlex
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Sequence

SAMPLE_SECONDS = 0.01
MB = 1e6


class BenchError(Exception):
    """A command failed, so its time means nothing."""


@dataclass
class Job:
    """A command, and what each of its runs took."""

    name: str
    command: Sequence[str | Path]
    trace_bytes: int
    one_core: bool = False
    wall: list[float] = field(default_factory=list)
    cpu: list[float] = field(default_factory=list)
    resident: int = 0
    anonymous: int = 0

    def run(self) -> None:
        words = [str(word) for word in self.command]
        cores = os.sched_getaffinity(0)
        with tempfile.TemporaryFile() as errors:
            if self.one_core:
                os.sched_setaffinity(0, {max(cores)})
            start = time.monotonic()
            child = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                                     stderr=errors)
            os.sched_setaffinity(0, cores)
            self._watch(child.pid)
            self.wall.append(time.monotonic() - start)
            _, status, usage = os.wait4(child.pid, 0)
            child.returncode = os.waitstatus_to_exitcode(status)
            self.cpu.append(usage.ru_utime + usage.ru_stime)
            if child.returncode:
                errors.seek(0)
                raise BenchError(f"{shlex.join(words)} exited {child.returncode}:\n"
                                 + errors.read(2000).decode(errors="replace"))

    def _watch(self, pid: int) -> None:
        """Sample until the process ends. The kernel keeps no peak of anonymous memory."""
        ended = os.pidfd_open(pid)
        while not select.select([ended], [], [], SAMPLE_SECONDS)[0]:
            text = Path(f"/proc/{pid}/status").read_text(encoding="ascii")
            sizes = {key: int(kib) << 10 for key, kib in re.findall(r"(\w+):\s+(\d+) kB", text)}
            self.resident = max(self.resident, sizes.get("VmHWM", 0))
            self.anonymous = max(self.anonymous, sizes.get("RssAnon", 0) + sizes.get("VmSwap", 0))
        os.close(ended)


def spread(values: Sequence[float], digits: int) -> str:
    low, middle, high = min(values), statistics.median(values), max(values)
    return f"{middle:.{digits}f} ({low:.{digits}f}-{high:.{digits}f})"


def print_heading(title: str) -> None:
    print(f"\n{title}\n  {'':32}{'wall s':>26}{'CPU s':>26}{'MB/CPU s':>10}{'RSS MB':>8}"
          f"{'anon MB':>9}", flush=True)


def run_in_turns(jobs: Sequence[Job], runs: int) -> None:
    """Taking turns gives each job a like share of whatever else the machine is doing."""
    for _ in range(runs):
        for job in jobs:
            job.run()
    for job in jobs:
        speed = job.trace_bytes / MB / max(statistics.median(job.cpu), 1e-6)
        print(f"  {job.name:32}{spread(job.wall, 3):>26}{spread(job.cpu, 3):>26}{speed:10.1f}"
              f"{job.resident / MB:8.0f}{job.anonymous / MB:9.0f}", flush=True)


def print_ratio(name: str, above: Job, below: Job, goal: str = "") -> None:
    """Each turn gives one ratio."""
    wall = [a / b for a, b in zip(above.wall, below.wall)]
    cpu = [a / max(b, 1e-6) for a, b in zip(above.cpu, below.cpu)]
    print(f"  = {name:30}{spread(wall, 2):>26}{spread(cpu, 2):>26}  {goal}".rstrip(), flush=True)


def count_instructions(command: Sequence[str | Path], within: str = "") -> int:
    """By callgrind: all that the command runs, or only what it runs within one function."""
    words = ["valgrind", "--tool=callgrind", "--callgrind-out-file=/dev/null",
             *([f"--toggle-collect={within}"] if within else []), *map(str, command)]
    done = subprocess.run(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True,
                          check=True)
    found = re.search(r"Collected : ([1-9]\d*)", done.stderr)
    if not found:
        raise BenchError(f"{shlex.join(words)} counted nothing")
    return int(found[1])
