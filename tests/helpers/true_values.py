# SPDX-License-Identifier: GPL-2.0
"""Holds values to the emulator's truth. docs/lab.md describes that."""
import functools
import json
import struct
import subprocess
from collections import Counter, namedtuple

from programs import TOOLS, run

REGISTERS = "rax rcx rdx rbx rsp rbp rsi rdi r8 r9 r10 r11 r12 r13 r14 r15".split()
COUNT = 200000

Access = namedtuple("Access", "is_store size address value")
Ran = namedtuple("Ran", "registers accesses")


def values_path(ring):
    return ring.path.with_name(f"values.{ring.cpu}.zst")


@functools.cache
def bands(dump, cpu):
    """What build/tools/check-values counts, by how far before the ring's ending a band reaches."""
    ring = dump.ring(cpu)
    done = run("bash", "-c", '"$1" "$2" "$3" "$4" <(xz -dc "$5") "$6" <(zstd -dc "$7")', "bash",
               TOOLS / "check-values", dump.vmcore, cpu, COUNT, ring.ips_path, ring.events_path,
               values_path(ring))
    found = {}
    for band in map(json.loads, done.stdout.splitlines()):
        tally = Counter(band.pop("registers")) + Counter(band.pop("memory"))
        found[band.pop("within")] = Counter(band) + tally
    return found, done.stderr


def last(dump, cpu, count):
    """The sums over the last `count` instructions before the ending."""
    return sum((band for within, band in bands(dump, cpu)[0].items() if 0 < within <= count),
               Counter())


def ran(ring, first, end):
    """What the instructions from line `first` of ips.N to line `end` found and did."""
    data = subprocess.run(["zstd", "-dc", values_path(ring)], check=True,
                          stdout=subprocess.PIPE).stdout
    index, at, registers, found = struct.unpack_from("q", data)[0], 8, {}, []
    for index in range(index, end):
        changed, count = struct.unpack_from("<HB", data, at)
        at += 3
        while changed:
            registers[REGISTERS[(changed & -changed).bit_length() - 1]] = at
            changed, at = changed & changed - 1, at + 8
        if index >= first:
            rows = struct.iter_unpack("<BQQ", data[at:at + 17 * count])
            found.append(Ran({name: struct.unpack_from("Q", data, place)[0]
                              for name, place in registers.items()},
                             [Access(size > 127, size & 127, *rest) for size, *rest in rows]))
        at += 17 * count
    return found


def index_of(ring, position):
    """The line of ips.N for a position, in a period with no gap and no code of a user's."""
    psb, count = position.partition(":")[2].split("+")
    return int(count) + next(event.index for event in ring.events
                             if event.kind == "psb" and event.detail == int(psb, 16))
