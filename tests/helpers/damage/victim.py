# SPDX-License-Identifier: GPL-2.0
"""A copy of a lab dump that can be damaged in place and restored, and a map of what we read."""
import os
import re
import shutil
import struct
import subprocess
import tempfile
import time
import zlib
from collections import defaultdict, namedtuple
from pathlib import Path

import dumps
from programs import PROGRAM, TOOLS, output

PAGE = 4096
DESCRIPTOR = struct.Struct("<QIIQ")
SPARE_PAGES = 256
LIMITS = ["prlimit", "--cpu=10", f"--as={4 << 30}", "--core=0"]
# The limit on CPU time catches a loop. This catches a wait, even on a busy machine.
WALL_SECONDS = 120
READS = TOOLS / "reads"
BRANCHES = ("-v", "branches", "-n", "all", "-a")
# These only pass a read on.
COURIERS = re.compile(r"^(read_phys|read_virt|ptd_paging_read|ptd_kernel_\w+) |^\?\?")

Place = namedtuple("Place", "descriptor data size")
Result = namedtuple("Result", "status out err cpu_seconds seconds")


def copy_unflattened(source, target):
    with source.open("rb") as flat, target.open("wb") as plain:
        if not flat.read(PAGE).startswith(b"makedumpfile"):
            flat.seek(0)
            shutil.copyfileobj(flat, plain)
            return
        while (record := struct.unpack(">qq", flat.read(16)))[0] >= 0:
            plain.seek(record[0])
            plain.write(flat.read(record[1]))


def name_callers(addresses):
    """Map each return address to its places in the source, innermost first."""
    text = output("addr2line", "-aifp", "-e", READS, input="\n".join(addresses))
    chains = re.split(r"^0x[0-9a-f]+: ", text, flags=re.M)[1:]
    return {address: [place.strip() for place in chain.split("(inlined by)")]
            for address, chain in zip(addresses, chains)}


class Victim:
    def __init__(self, name):
        self.name = name
        own = Path(__file__).with_name(f"{name}.toml")
        self.dump = dumps.named(own if own.exists() else name)
        self.scratch = tempfile.TemporaryDirectory()
        self.path = Path(self.scratch.name) / "vmcore"
        copy_unflattened(self.dump.vmcore, self.path)
        self.sound = self.path.read_bytes()
        # A changed page goes past the end, uncompressed, and its descriptor points there.
        self.fd = os.open(self.path, os.O_RDWR)
        os.ftruncate(self.fd, len(self.sound) + SPARE_PAGES * PAGE)
        self.dirty, self.changed = [], {}
        self.branches, self.summary = self.run(*BRANCHES), self.run()
        self.last_summary = self.run("-a")
        assert self.branches.status == self.summary.status == 0, self.branches.err
        self.map_reads()

    def map_reads(self):
        ran = set(re.findall(rb" (f{4}[0-9a-f]{9})[0-9a-f]{3} ", self.branches.out))
        text = output(READS, self.path, input=b"000\n".join([*sorted(ran), b""]).decode())
        rows = defaultdict(list)
        for kind, *numbers in map(str.split, text.splitlines()):
            rows[kind].append(numbers)
        self.read, self.spare = ({int(pfn, 16): Place(*(int(n, 16) for n in place))
                                  for pfn, *place in rows[kind]} for kind in ("page", "spare"))
        self.code = [int(pfn, 16) for pfn, in rows["code"]]
        places = name_callers(sorted({caller for row in rows["read"] for caller in row[2:]}))
        # By source file, and then by line: each line reads one member of one structure.
        self.reads = defaultdict(lambda: defaultdict(list))
        for address, length, *callers in rows["read"]:
            site = next(place for caller in callers for place in places[caller]
                        if not COURIERS.search(place))
            file, line = re.search(r" at (?:\S*ptdump/)?(\S+):(\S+)", site).groups()
            if int(address, 16) // PAGE in self.read:
                self.reads[file][line].append((int(address, 16), int(length, 16)))
        self.map_rings()

    def structure_reads(self):
        """Yield each line that reads the kernel's variables or structures, with its reads."""
        lines = [(file, line) for file in sorted(self.reads) if file.startswith("extract/")
                 for line in sorted(self.reads[file])]
        assert len(lines) > 40, sorted(self.reads)
        for file, line in lines:
            yield f"{file}:{line}", [(at, size) for at, size in self.reads[file][line]
                                     if at // PAGE not in self.ring_of]

    def map_rings(self):
        """Ring pages are known by their content, which the emulator gives."""
        rings = {str(ring.cpu): ring.path.read_bytes() * 2 for ring in self.dump.rings}
        self.ring_of = {}
        for pfn in self.read:
            page = self.page(pfn)
            for cpu, ring in rings.items():
                if page.count(0) < PAGE // 2 and page in ring:
                    self.ring_of[pfn] = cpu
        assert set(self.ring_of.values()) == set(rings)

    def place(self, pfn):
        return self.read.get(pfn) or self.spare[pfn]

    def page(self, pfn):
        if pfn in self.changed:
            return self.changed[pfn]
        _, data, size = self.place(pfn)
        stored = self.sound[data:data + size]
        return stored if size == PAGE else zlib.decompress(stored)

    def write(self, offset, data):
        data = data[:len(self.sound) - offset]
        self.dirty.append((offset, len(data)))
        os.pwrite(self.fd, data, offset)

    def cut(self, length):
        self.dirty.append((length, len(self.sound) - length))
        os.ftruncate(self.fd, length)

    def set_page(self, pfn, page):
        self.changed[pfn] = page
        slot = list(self.changed).index(pfn)
        assert len(page) == PAGE and slot < SPARE_PAGES
        os.pwrite(self.fd, page, len(self.sound) + slot * PAGE)
        self.write(self.place(pfn).descriptor,
                   DESCRIPTOR.pack(len(self.sound) + slot * PAGE, PAGE, 0, 0))

    def drop_page(self, pfn):
        self.write(self.place(pfn).descriptor, bytes(DESCRIPTOR.size))

    def poke(self, address, data):
        """Change physical memory, as far as the end of the page."""
        pfn, offset = divmod(address, PAGE)
        page = self.page(pfn)
        self.set_page(pfn, (page[:offset] + data + page[offset + len(data):])[:PAGE])

    def restore(self):
        for offset, length in self.dirty:
            os.pwrite(self.fd, memoryview(self.sound)[offset:offset + length], offset)
        os.ftruncate(self.fd, len(self.sound) + SPARE_PAGES * PAGE)
        self.dirty, self.changed = [], {}

    def run(self, *arguments):
        before, started = os.times(), time.monotonic()
        with open(os.memfd_create("output"), "rb") as out:
            done = subprocess.run([*LIMITS, PROGRAM, self.path, *arguments], stdout=out,
                                  stderr=subprocess.PIPE, timeout=WALL_SECONDS)
            seconds, after = time.monotonic() - started, os.times()
            out.seek(0)
            return Result(done.returncode, out.read(), done.stderr,
                          sum(after[2:4]) - sum(before[2:4]), seconds)
