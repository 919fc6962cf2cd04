#!/usr/bin/env -S PYTHONPATH=tests/helpers /usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""Source lines and inlined functions are those of `addr2line -i`, in the kernel and in a module."""
import functools
import json
import os
import random
import re

import dumps
import tap
from programs import EXTEND, output, ptdump

ADDRESSES = 10000
SPAN = ["-t", "500us"]


def dump():
    return dumps.named("stock-6.1-race")


def view(*arguments, **options):
    return ptdump(*arguments, "--vmlinux", dump().folder, dump().saved, **options)


def entries(*arguments):
    return list(map(json.loads, view("-J", *SPAN, *arguments).stdout.splitlines()))


@functools.cache
def ran():
    """Every instruction of the span, in order, as (position, address, module, symbol, offset)."""
    text = dump().view("-v", "insns", *SPAN)
    return [(match[5], int(match[1], 16), match[4], match[2], int(match[3] or 0))
            for match in re.finditer(r"^(\w{16}) ([\w.]+)(?:\+(\d+))? (?:\[(\w+)\])?.* (\S+)$",
                                     text, re.M)]


def frames_by(tool, file, addresses, *options):
    text = output(tool, "-aif", *options, "-e", file,
                  input="".join(f"{address:#x}\n" for address in addresses))
    return [[(function, os.path.normpath(path), int(line.replace("?", "0")))
             for function, path, line in re.findall(r"(.*)\n(.*):([\d?]+).*\n", part)]
            for part in re.split(r"^0x\w+\n", text, flags=re.M)[1:]]


def addr2line(file, addresses, *options):
    """For each, its (function, file, line), innermost first.

    binutils 2.40 takes DWARF 5's file 1 for file 0, and so puts a header's line in the unit's own
    file. Where LLVM has the same line in a file of another name, that name counts.
    """
    found = frames_by("addr2line", file, addresses, *options)
    for gnu, llvm in zip(found, [] if options else frames_by("llvm-addr2line", file, addresses)):
        if gnu[0][2] == llvm[0][2] and not gnu[0][1].endswith(os.path.basename(llvm[0][1])):
            gnu[0] = (gnu[0][0], *llvm[0][1:])
    return found


@functools.cache
def truth():
    """The frames of each address that ran."""
    slide = int(dump().manifest["kernel"]["kaslr_offset"], 16)
    kernel = sorted({address for _, address, module, _, _ in ran() if not module})
    found = addr2line(dump().folder / "vmlinux", [one - slide for one in kernel])
    frames = dict(zip(kernel, found, strict=True))
    module = dump().folder / "bugs.ko"
    starts = {name: (section, int(start, 16)) for start, section, name in re.findall(
        r"^(\w+) .* F (\.text\S*)\s+\w+ (\S+)$", output("objdump", "-t", module), re.M)}
    for _, address, owner, symbol, offset in ran():
        if owner == "bugs" and address not in frames:
            section, start = starts[symbol]
            (frames[address],) = addr2line(module, [start + offset], "-j", section)
    return frames


def is_same(ours, theirs):
    """Where DWARF has no name, as in assembly, addr2line takes the nearest label's."""
    names = [frame["function"] for frame in ours[:-1]]
    return names == [frame[0] for frame in theirs[:-1]] and all(
        frame["line"] == line and f"/{path}".endswith("/" + os.path.normpath(frame["file"]))
        for frame, (_, path, line) in zip(ours, theirs, strict=True))


@tap.test
def lines():
    """each line has the frames of addr2line, and there is one wherever those change"""
    ours = {entry["position"]: entry for entry in entries("-v", "lines")
            if entry["kind"] == "line"}
    checked, frames = {None: set(), "bugs": set()}, []
    for position, address, module, _, _ in ran():
        frames = ours[position]["frames"] if position in ours else frames
        if truth().get(address) and truth()[address][0][2]:
            assert is_same(frames, truth()[address]), (f"{address:x}", frames, truth()[address])
            checked[module].add(address)
    tap.note(f"{len(checked[None])} addresses in the kernel, {len(checked['bugs'])} in the module")
    assert len(checked[None]) > ADDRESSES and len(checked["bugs"]) > 50


def selected(name):
    text = view("-v", "insns", *SPAN, "-f", name).stdout
    return re.findall(r"^\w{16} .* (\S+)$", text, re.M)


def filters(module):
    """-f picks exactly the instructions of a line, a file or an inlined function."""
    frames = sorted({one for _, address, owner, _, _ in ran() if owner == module
                     for one in truth()[address][:-1] if one[2]})
    for function, path, line in random.Random(17).sample(frames, 8 if tap.FULL else 2):
        tail = "/".join(path.split("/")[-3 if not module else -1:])

        def has_file(frame):
            return frame[2] and f"/{frame[1]}".endswith(f"/{tail}")

        for name, fits in ((function, lambda frame: frame[0] == function),
                           (f"{tail}:{line}", lambda frame: has_file(frame) and frame[2] == line),
                           (tail, has_file)):
            wanted = [position for position, address, *_ in ran()
                      if any(map(fits, truth().get(address, ())))]
            tap.assert_same(selected(name), wanted, name)


@tap.test
def one_instruction():
    """an address, NAME+OFFSET, and the lines of an oops and of bt name the same instruction"""
    _, address, _, symbol, offset = [one for one in ran() if one[3] == "await_step"][-2]
    wanted = [position for position, other, *_ in ran() if other == address]
    for name in (f"{address:x}", f"0x{address:X}", f"{symbol}+{offset}", f"{symbol}+{offset:#x}",
                 f"RIP: 0010:{symbol}+{offset:#x}/0x20 [bugs]",
                 f" #3 [ffffc90000457e10] {symbol} at {address:x} [bugs]"):
        assert selected(name) == wanted, name


@tap.test
def stacks():
    """stacks name inlined functions as addr2line does, in crash too"""
    one = dumps.named("stock-6.1-oops")
    slide = int(one.manifest["kernel"]["kaslr_offset"], 16)
    words = ["-v", "stack", "-c", "panic"]
    alone = ptdump(*words, "-J", "--vmlinux", one.folder, one.saved).stdout
    frames = [frame for frame in json.loads(alone)["stack"] if not frame["module"]]
    theirs = addr2line(one.folder / "vmlinux",
                       [int(frame["address"], 16) - slide - 1 for frame in frames])
    assert [frame["inlined"] for frame in frames] == [[row[0] for row in rows[:-1]]
                                                      for rows in theirs]
    inlined = " > ".join(next(frame["inlined"][::-1] for frame in frames if frame["inlined"]))
    for command in "ptdump", "ptdump -v stack":
        assert f"(inlined: {inlined})" in one.crash(EXTEND, command)


@tap.test
def nearest():
    """an unknown file or line gets an error that names the nearest"""
    source = (tap.ROOT / "tests/lab/modules/bugs/concurrency.c").read_text().splitlines()
    last = max(number for number, line in enumerate(source, 1) if line == "}")
    for name, wanted in (("concurency.c:79", "concurrency.c"), ("fs/read_wirte.c", "read_write.c"),
                         ("concurrency.c:9999", f"({last}|{last - 1})")):
        said = view("-v", "insns", "-f", name, statuses=(1,)).stderr
        assert re.search(f"nearest.*{wanted}", said), said
    assert "--vmlinux" in ptdump("-v", "lines", dump().saved, statuses=(1, 2)).stderr


tap.add("-f in the kernel", filters, None)
tap.add("-f in a module", filters, "bugs")
tap.run()
