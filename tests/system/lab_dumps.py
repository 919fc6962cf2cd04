# SPDX-License-Identifier: GPL-2.0
"""What the lab's TAP tests share: reading a dump's truth, running crash, and reporting."""
import functools
import json
import lzma
import os
import subprocess
import sys
from collections import namedtuple
from pathlib import Path

import tap
from tap import ROOT

FULL = bool(os.environ.get("PTDUMP_FULL"))

Event = namedtuple("Event", "index tsc cpu kind ip detail")


def output(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", **options)
    assert not done.returncode, f"{command[0]} exited {done.returncode}:\n{done.stderr[-3000:]}"
    return done.stdout


def lab(*arguments):
    return output(ROOT / "tests/lab/lab", *arguments).strip()


def scenarios(*selection):
    """The names on the command line, or else this run's share of those that `lab list` picks."""
    return sys.argv[1:] or lab("list", *selection, *([] if FULL else ["--quick"])).split()


def tags_of(name):
    return set(json.loads(lab("show", name))["tags"])


class Ring:
    def __init__(self, expect, cpu):
        self.cpu = cpu
        self.path = expect / f"dump.{cpu}"
        self.state = json.loads((expect / f"state.{cpu}.json").read_text())

    def ips(self):
        return lzma.decompress(self.path.with_name(f"ips.{self.cpu}.xz").read_bytes()).split()

    def events(self):
        rows = map(str.split, self.path.with_name(f"events.{self.cpu}").read_text().splitlines())
        return [Event(int(index), int(tsc), int(cpu), kind, int(ip, 16), int(detail))
                for index, tsc, cpu, kind, ip, detail in rows]


class Dump:
    def __init__(self, name):
        self.folder = Path(lab("dump", name))
        self.tags = tags_of(name)
        expect = self.folder / "expect"
        self.rings = [Ring(expect, int(path.suffix[1:])) for path in sorted(expect.glob("dump.*"))]

    def crash(self, *commands):
        """Run commands in Debian 12's crash where it can open the dump, else in Debian 13's."""
        old_enough = (self.folder / "kernel").read_text().startswith("6.1.")
        program = "crash" if old_enough else lab("tool", "crash-8.0.6")
        return output(program, "-s", "--no_scroll", "--no_crashrc", self.folder / "vmlinux",
                      self.folder / "vmcore", input="\n".join([*commands, "quit\n"]))


def assert_same(got, want, what):
    """Compare two long sequences, and say where they part."""
    if got != want:
        at = next((i for i, (a, b) in enumerate(zip(got, want)) if a != b),
                  min(len(got), len(want)))
        around = slice(max(at - 2, 0), at + 3)
        raise AssertionError(f"{what}: got {len(got)}, want {len(want)}; they part at {at}: "
                             f"got {got[around]}, want {want[around]}")


def run_tap(tests):
    """Run (title, function, argument...) tuples."""
    for title, function, *arguments in tests:
        tap.test(functools.partial(function, *arguments)).__doc__ = title
    tap.run()
