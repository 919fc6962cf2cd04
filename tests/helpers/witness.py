# SPDX-License-Identifier: GPL-2.0
"""The truth about tasks: what the lab's witness module saw, placed among the instructions."""
from collections import namedtuple

Told = namedtuple("Told", "tsc cpu kind current pid name")
Run = namedtuple("Run", "start end pid told")


def as_shown(name):
    return "".join(chr(byte) if 32 <= byte < 127 else f"\\x{byte:02x}" for byte in name)


def statements(dump):
    lines = (dump.folder / "ttyS1.txt").read_text(errors="replace").splitlines()
    rows = [line.split() for line in lines if line.startswith("witness ")]
    return [Told(int(tsc), int(cpu), kind, int(current), int(pid), as_shown(bytes.fromhex(name)))
            for _, tsc, cpu, kind, current, pid, name in rows]


def runs(dump, ring, ips):
    """Each task's stay on the CPU, as indexes of `ips`, from its entry into __switch_to()."""
    switches = [one for one in statements(dump) if one.kind == "switch" and one.cpu == ring.cpu
                and one.tsc < ring.last("stop").tsc]
    entry = f"{dump.address('__switch_to'):x}"
    starts = [index for index, ip in enumerate(ips) if ip == entry]
    switches = switches[-len(starts):]
    return [Run(0, starts[0], switches[0].current, None),
            *(Run(start, end, one.pid, one)
              for start, end, one in zip(starts, [*starts[1:], len(ips)], switches, strict=True))]
