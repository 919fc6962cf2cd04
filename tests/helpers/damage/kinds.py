# SPDX-License-Identifier: GPL-2.0
"""The kinds of damage. Each does its harm to a victim, and says what may still be expected."""
import random
from dataclasses import dataclass

from damage.victim import DESCRIPTOR, PAGE


@dataclass
class Damage:
    what: str
    only_loses: bool = False  # nothing was changed into something else but zeros
    is_harmless: bool = False  # nothing that we read was touched
    ring: str | None = None  # nothing was touched but this CPU's ring


def any_read(victim, rng):
    """Each source file is as likely as another, and within it each line that reads."""
    file = rng.choice(sorted(victim.reads))
    line = rng.choice(sorted(victim.reads[file]))
    return f"{file}:{line}", *rng.choice(victim.reads[file][line])


def any_page(victim, rng):
    kind = rng.choice(["ring", "ring", "code", "spare"] + ["structure"] * 5)
    if kind == "structure":
        site, address, length = any_read(victim, rng)
        pfn = (address + rng.randrange(length)) // PAGE
        return f"read at {site}", pfn if pfn in victim.read else address // PAGE
    pages = {"ring": victim.ring_of, "code": victim.code, "spare": victim.spare}[kind]
    return kind, rng.choice(sorted(pages))


def to_page(victim, what, pfn, **facts):
    return Damage(f"{what}, page {pfn:#x}", is_harmless=pfn not in victim.read,
                  ring=victim.ring_of.get(pfn), **facts)


def cut(victim, rng):
    ends = sorted(place.data + place.size for place in victim.read.values())
    # Code comes early in the file, and most structures late.
    length = rng.choice([rng.randrange(len(victim.sound)), rng.randrange(ends[0]),
                         rng.choice(ends[-100:]) - rng.randrange(2), rng.choice(ends[-30:]) - 1,
                         rng.randrange(ends[-1] - 1, len(victim.sound))])
    victim.cut(length)
    return Damage(f"cut at {length}", only_loses=True, is_harmless=length >= ends[-1])


def wipe(victim, rng):
    what, pfn = any_page(victim, rng)
    victim.set_page(pfn, bytes(PAGE))
    return to_page(victim, f"wiped: {what}", pfn, only_loses=True)


def drop(victim, rng):
    what, pfn = any_page(victim, rng)
    victim.drop_page(pfn)
    return to_page(victim, f"dropped: {what}", pfn, only_loses=True)


def scribble(victim, rng):
    """What a wild write in the dead kernel does."""
    what, pfn = any_page(victim, rng)
    length = rng.choice([1, 8, 64, 512, PAGE])
    victim.poke(pfn * PAGE + rng.randrange(PAGE - length + 1), rng.randbytes(length))
    return to_page(victim, f"{length} random bytes: {what}", pfn)


def overwrite(victim, rng):
    """What a bad disk does to the file."""
    places = [*victim.read.values(), *victim.spare.values()]
    headers_end = min(place.descriptor for place in places) + DESCRIPTOR.size
    length = rng.choice([1, 4, 64, 512, PAGE])
    start = rng.choice([rng.randrange(len(victim.sound)), rng.randrange(len(victim.sound)),
                        rng.randrange(3 * PAGE), rng.randrange(headers_end),
                        rng.choice(places).descriptor])
    victim.write(start, rng.randbytes(length))
    spans = [(0, headers_end)]
    for descriptor, data, size in victim.read.values():
        spans += [(descriptor, DESCRIPTOR.size), (data, size)]
    return Damage(f"{length} random bytes at {start} in the file", is_harmless=not any(
        start < at + size and at < start + length for at, size in spans))


def mislead(victim, rng):
    """A wrong value in one member that we read."""
    site, address, length = any_read(victim, rng)
    width = min(length, rng.choice([4, 8]) if length > 8 else 8)
    offset = rng.randrange(min(length, rng.choice([64, PAGE - address % PAGE])) // width or 1)
    address += offset * width
    if address // PAGE not in victim.read:
        address -= offset * width

    def value_at(place):
        return int.from_bytes(victim.page(place // PAGE)[place % PAGE:][:width], "little")

    old, bits = value_at(address), 8 * width
    new = rng.choice([0, 1, -1, (1 << bits - 1) - 1, 1 << bits - 1, old + 1, old - 1, old * 2,
                      old + PAGE, old ^ 1 << rng.randrange(bits), rng.getrandbits(bits),
                      value_at(any_read(victim, rng)[1])]) % (1 << bits)
    victim.poke(address, new.to_bytes(width, "little"))
    return to_page(victim, f"{old:#x} to {new:#x} at {address:#x}, read at {site}", address // PAGE)


KINDS = [cut, wipe, mislead, overwrite, mislead, wipe, scribble, mislead, drop, mislead]


def inflict(victim, seed):
    victim.restore()
    return KINDS[seed % len(KINDS)](victim, random.Random(seed))
