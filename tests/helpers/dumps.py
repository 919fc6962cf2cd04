# SPDX-License-Identifier: GPL-2.0
"""The dumps that the Python tests read, each with the emulator's truth. See docs/lab.md."""
import functools
import json
import lzma
import re
import tempfile
from collections import namedtuple
from pathlib import Path

import tap
from programs import output, ptdump
from ptlab import crash, scenario, tools
from ptlab.host import program

SHARED = tap.ROOT.parent / "shared"
SHARED_NAMES = ["linux-6.1-stack-smash", "linux-6.12-sysrq"]

Event = namedtuple("Event", "index tsc cpu kind ip detail")

_scratch = tempfile.TemporaryDirectory()


@functools.cache
def _symbols(vmlinux):
    return output("nm", "--no-sort", vmlinux)


class Ring:
    """What the emulator saw of one CPU. A shared dump has no state and no events."""

    def __init__(self, path):
        self.path = path
        self.cpu = int(path.suffix[1:])
        self.ips_path = path.with_name(f"ips.{self.cpu}.xz")
        self.events_path = path.with_name(f"events.{self.cpu}")

    @functools.cached_property
    def state(self):
        return json.loads(self.path.with_name(f"state.{self.cpu}.json").read_text())

    @functools.cached_property
    def events(self):
        rows = map(str.split, self.events_path.read_text().splitlines())
        return [Event(int(index), int(tsc), int(cpu), kind, int(ip, 16), int(detail))
                for index, tsc, cpu, kind, ip, detail in rows]

    def last(self, kind):
        return next((event for event in reversed(self.events) if event.kind == kind), None)

    def ips(self):
        return lzma.decompress(self.ips_path.read_bytes()).decode().split()


class Dump:
    def __init__(self, folder, tags=()):
        self.folder, self.name, self.tags = folder, folder.name, tags
        self.vmcore = folder / "vmcore"
        self.is_shared = self.name in SHARED_NAMES
        self.rings = [Ring(path) for path in sorted(folder.glob("expect/dump.*"))]

    @functools.cached_property
    def console(self):
        return (self.folder / "console.txt").read_text(errors="replace")

    @functools.cached_property
    def saved(self):
        """A folder saved with -r, which opens sooner than the dump."""
        folder = Path(tempfile.mkdtemp(dir=_scratch.name))
        ptdump("-r", self.vmcore, folder)
        return folder

    @functools.cached_property
    def manifest(self):
        return json.loads((self.saved / "manifest.json").read_text())

    def kept_bytes(self, cpu):
        return next(one["kept_bytes"] for one in self.manifest["cpus"] if one["cpu"] == cpu)

    def ring(self, cpu):
        return next(ring for ring in self.rings if ring.cpu == cpu)

    def view(self, *arguments, **options):
        return ptdump(*arguments, self.saved, **options).stdout

    def entries(self, *arguments):
        """A view's entries, as -J gives them."""
        return [json.loads(line) for line in self.view("-J", *arguments).splitlines()]

    def crash_command(self, release=None):
        """Debian 12's crash where it can open the dump, else Debian 13's."""
        if not release:
            release = "8.0.2" if (self.folder / "kernel").read_text()[:4] == "6.1." else "8.0.6"
        binary = program("crash") if release == "8.0.2" else tools.tool(f"crash-{release}")
        return [binary, "-s", "--no_crashrc", self.folder / "vmlinux"]

    def crash(self, *commands, release=None):
        """Return all that a real crash prints for these commands."""
        return output(tap.ROOT / "tests/helpers/in-crash", self.crash_command(release)[0],
                      self.folder / "vmlinux", self.vmcore, input="\n".join(commands), cwd=tap.ROOT)

    def address(self, symbol):
        """Where the kernel had a symbol, by its vmlinux."""
        with open(self.vmcore, "rb") as vmcore:
            offset = re.search(rb"KERNELOFFSET=([0-9a-f]+)", vmcore.read(1 << 20))[1]
        symbols = _symbols((self.folder / "vmlinux").resolve())
        return int(re.search(rf"^(\w+) . {symbol}$", symbols, re.M)[1], 16) + int(offset, 16)


def shared(path):
    """Return a path under ../shared, or skip the test."""
    if not SHARED.exists():
        raise tap.Skip("../shared is not there")
    return SHARED / path


def of(one):
    """A scenario's dump, crashing it if need be."""
    return Dump(crash.dump(one), one.tags)


@functools.cache
def named(name):
    """A shared dump, a lab scenario's, or that of a .toml file."""
    return Dump(shared(f"vmcores/{name}")) if name in SHARED_NAMES else of(scenario.load(str(name)))


def names(*tags, without=()):
    """The quick scenarios that fit, or all of them in a full run."""
    return [one.name for one in scenario.select(tags, without, quick=not tap.FULL)]
