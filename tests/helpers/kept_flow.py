# SPDX-License-Identifier: GPL-2.0
"""Holds trace that the logger kept to the emulator's digests of periods that are long gone."""
import itertools
import re
import subprocess
from collections import namedtuple

from programs import PROGRAM

Period = namedtuple("Period", "tsc bytes bytes_hash instructions ips_hash")

PSB = re.compile(rb"(?:\x02\x82){8}(?!\x02\x82)")
GAP = b"gap: trace that was overwritten"
# After a period's last packet, so many instructions may have run that nothing shows.
LONGEST_TAIL = 500


def _hash(so_far, value):
    return (so_far * 1000003 + value + 1) & (1 << 64) - 1


def true_stretches(dump, ring):
    """Return the periods of dump.N, in unbroken stretches, having found each in the truth."""
    rows = ring.path.with_name(f"periods.{ring.cpu}").read_text().splitlines()
    truth = [Period(*map(int, row.split())) for row in rows]
    numbers = {(one.bytes, one.bytes_hash): number for number, one in enumerate(truth)}
    data = (dump.saved / ring.path.name).read_bytes()
    starts = [match.start() for match in PSB.finditer(data)]
    stretches, previous = [], -2
    for start, end in itertools.pairwise([*starts, len(data)]):
        keys = enumerate(itertools.accumulate(data[start:end], _hash, initial=0))
        size, number = max(((key[0], numbers[key]) for key in keys if key in numbers),
                           default=(0, -2))
        assert number > previous, f"the period at {start:#x} was not written, or not then"
        assert size == end - start or data.startswith(b"\x02\xf3", start + size), hex(start)
        if number != previous + 1:
            stretches.append([])
        stretches[-1].append(truth[number])
        previous = number
    return stretches, truth


def _check_run(lines, periods):
    ips = (int(line[:16], 16) for line in lines if line[0] != ord("-"))
    for period in periods[:-1]:
        digest = 0
        for ip in itertools.islice(ips, period.instructions):
            digest = (digest * 1000003 + ip + 1) & 0xffffffffffffffff
        assert digest == period.ips_hash, f"the period at TSC {period.tsc} shows other instructions"
    assert 0 <= periods[-1].instructions - sum(1 for _ in ips) < LONGEST_TAIL


def check_ring(dump, ring):
    """Return each gap's length in seconds. All shown around them is true, and so are they."""
    stretches, truth = true_stretches(dump, ring)
    lengths = []
    with subprocess.Popen([PROGRAM, "-v", "insns", "-n", "all", "-a", "-c", str(ring.cpu),
                           dump.saved], stdout=subprocess.PIPE) as view:
        def until_gap():
            for line in view.stdout:
                if line[0] == ord("-") and GAP in line:
                    lengths.append(float(re.search(rb"\(([\d.]+) s\)", line)[1]))
                    return
                if line[0] in b"-f":
                    yield line

        for periods in stretches:
            _check_run(until_gap(), periods)
    assert view.returncode == 0 and len(lengths) == len(stretches) - 1
    for length, (before, after) in zip(lengths, itertools.pairwise(stretches)):
        missing = after[0].tsc - truth[truth.index(before[-1]) + 1].tsc
        assert abs(length - missing / 1e9) < 1e-5 + length / 1000, (length, missing)
    return lengths
