#!/usr/bin/env -S PYTHONPATH=tests/helpers /usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""Seeded damage to real dumps. Arguments, if any, are the seeds to try, or ranges such as 0-99."""
import functools
import lzma
import subprocess
import sys
from collections import Counter

import tap
from damage import kinds, oracle
from damage.victim import BRANCHES, PAGE, Victim
from programs import EXTEND

NAMES = ["small-stock", "small-logger", "small-running"]
# A line that reads more pages than this is going through a table.
PAGES_PER_LINE = 4
CRASH_SEEDS = range(0, 180 if tap.FULL else 60, len(NAMES))

victim_named = functools.cache(Victim)
statuses, slowest = Counter(), Counter()


def chosen_seeds():
    ranges = [[int(end) for end in argument.split("-")] for argument in sys.argv[1:]]
    return ([seed for ends in ranges for seed in range(ends[0], ends[-1] + 1)]
            or range(1000 if tap.FULL else 60))


def sound_flow_is_the_truth(name):
    """The sound dump's flow is what the damaged ones are judged by."""
    victim = victim_named(name)
    for ring in victim.dump.rings:
        ips = lzma.decompress(ring.ips_path.read_bytes())
        view = victim.run("-v", "insns", "-n", "all", "-a", "-c", str(ring.cpu)).out
        shown = b"".join(line[:16] + b"\n" for line in view.splitlines() if line[:4] == b"ffff")
        assert shown in ips and len(shown) > 0.8 * len(ips), f"CPU {ring.cpu}"


def survives(name, seeds):
    victim, failures = victim_named(name), 0
    for seed in seeds:
        damage = kinds.inflict(victim, seed)
        try:
            results = victim.run(*BRANCHES), victim.run()
            statuses[results[0].status] += 1
            for key in "cpu_seconds", "seconds":
                slowest[key] = max(slowest[key], *(getattr(result, key) for result in results))
            oracle.judge(victim, damage, *results)
        except (AssertionError, subprocess.TimeoutExpired) as failure:
            failures += 1
            tap.note(f"seed {seed}, {damage.what}: {failure}")
        if seed == seeds[-1] or statuses.total() % 25 == 0:
            tap.note(f"so far, by exit status: {dict(sorted(statuses.items()))}; slowest run: "
                     f"{slowest['cpu_seconds']:.2f} s of CPU, {slowest['seconds']:.2f} s in all")
    victim.restore()
    assert not failures, f"{failures} of {len(seeds)} failed"


def wiped_structures():
    """Every page of a structure is wiped in turn, where seeds would only sample them."""
    victim = victim_named(NAMES[0])
    rings = {ring.path.read_bytes() for ring in victim.dump.rings}
    pages = {pfn: site for site, reads in victim.structure_reads()
             for pfn in sorted({at // PAGE for at, _ in reads})[:PAGES_PER_LINE]}
    tap.note(f"{len(pages)} pages")
    for pfn, site in pages.items():
        victim.restore()
        victim.set_page(pfn, bytes(PAGE))
        out = victim.path.with_name("out")
        saved = victim.run("-r", "-F", "-s", out)
        what = f"page {pfn:#x}, read at {site}: {saved.err}"
        oracle.judge(victim, kinds.Damage(what, only_loses=True), victim.run(*BRANCHES),
                     victim.run())
        assert saved.status in (0, 4), what
        assert {path.read_bytes() for path in out.glob("dump.*")} == rings, what
    victim.restore()


def crash_stays_at_its_prompt():
    """crash itself starts on the sound file, which is then damaged under it."""
    victim = victim_named(NAMES[0])
    victim.restore()
    command = ["prlimit", "--cpu=300", "timeout", "1200", *victim.dump.crash_command(),
               "--no_scroll", victim.path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0,
                          stderr=subprocess.STDOUT) as crash:
        def ask(line):
            crash.stdin.write(f"{line}\n!echo the prompt\n".encode())
            answer = b""
            while not answer.endswith(b"the prompt\n"):
                more = crash.stdout.read(65536)
                assert more, f"crash has gone: {answer[-500:]}"
                answer += more
            return answer

        ask(EXTEND)
        sound, noticed = ask("ptdump"), 0
        assert b"crashed" in sound
        for seed in CRASH_SEEDS:
            damage = kinds.inflict(victim, seed)
            answer = ask("ptdump")
            assert oracle.is_text(answer) and (answer == sound or not damage.is_harmless
                                               or b"truncated" in answer), damage.what
            noticed += answer != sound
        victim.restore()
        tap.note(f"{noticed} of {len(CRASH_SEEDS)} damages changed what ptdump said in crash")
        assert noticed and ask("ptdump") == sound
        crash.stdin.write(b"quit\n")
    assert crash.returncode == 0


for number, dump in enumerate(NAMES):
    if share := [seed for seed in chosen_seeds() if seed % len(NAMES) == number]:
        if not sys.argv[1:]:
            tap.add(f"{dump}, when sound, shows the truth", sound_flow_is_the_truth, dump)
        tap.add(f"{dump} survives {len(share)} damages", survives, dump, share)
if not sys.argv[1:]:
    tap.add("the rings are salvaged, whichever structure is wiped", wiped_structures)
    tap.add("crash stays at its prompt", crash_stays_at_its_prompt)
tap.run(words=[])
