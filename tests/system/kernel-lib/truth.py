# SPDX-License-Identifier: GPL-2.0
"""Reads what the emulator saw, and the kernel's symbols, from a lab dump's folder."""
import json
import lzma
import re
from collections import namedtuple

Event = namedtuple("Event", "index tsc kind ip detail")


class Truth:
    def __init__(self, folder):
        self.folder = folder
        self.console = (folder / "console.txt").read_text(errors="replace")
        states = [json.loads(path.read_text()) for path in folder.glob("expect/state.*.json")]
        self.states = {state["cpu"]: state for state in states}

    def events(self, cpu):
        rows = (line.split("\t") for line in
                (self.folder / f"expect/events.{cpu}").read_text().splitlines())
        return [Event(int(row[0]), int(row[1]), row[3], int(row[4], 16), int(row[5]))
                for row in rows]

    def last(self, cpu, kind):
        return next((event for event in reversed(self.events(cpu)) if event.kind == kind), None)

    def ips(self, cpu):
        return lzma.decompress((self.folder / f"expect/ips.{cpu}.xz").read_bytes())

    def address(self, symbol):
        with open(self.folder / "vmcore", "rb") as vmcore:
            offset = re.search(rb"KERNELOFFSET=([0-9a-f]+)", vmcore.read(1 << 20))[1]
        symbols = (self.folder / "vmlinux").resolve().with_name("System.map").read_text()
        return int(re.search(rf"^(\w+) . {symbol}$", symbols, re.M)[1], 16) + int(offset, 16)

    def last_entry(self, cpu, symbol):
        """Return the index of the last instruction retired at a symbol, or None."""
        ips = self.ips(cpu)
        at = ips.rfind(b"%x\n" % self.address(symbol))
        return None if at < 0 else ips.count(b"\n", 0, at)
