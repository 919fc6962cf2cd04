# SPDX-License-Identifier: GPL-2.0
"""Judges what is shown of a damaged dump by what is shown of the sound one."""
import functools
import re

from programs import ptdump

# The flow goes on unbroken across these.
HARMLESS_GAPS = rb"user mode|tracing was switched off"
LOSS = re.compile(rb" gap: (?!" + HARMLESS_GAPS + rb")")
BRANCH = re.compile(rb" f{4}[0-9a-f]{12} (?:\S+ (?:\[\S+\] )?)?-> [0-9a-f]{16}")
NAMED = re.compile(rb"(f{4}[0-9a-f]{12}) ([A-Za-z_][\w.]*)")
LAST_SEEN = re.compile(r"; at the dump it was .*\n.* last seen .*\n  This is position (\d+):(\S+),")
TIME = re.compile(rb"\d+\.\d{9}")
TEXT = bytes(range(32, 127)) + b"\n\t"


def is_text(data):
    return not data.translate(None, TEXT)


def by_cpu(view):
    """The sections of a listing. With one ring there may be no heading, but positions tell."""
    sections, start = {}, 0
    while start < len(view):
        end = view.find(b"\n== ", start) + 1 or len(view)
        section = view[start:end].rstrip()
        if position := re.search(rb" (\d+):[0-9a-f]+\+", section):
            sections[position[1].decode()] = section[section.rfind(b"\n", 0, position.start()) + 1:]
        start = end
    return sections


def path(text):
    return b"".join([branch[:17] + branch[-16:] for branch in BRANCH.findall(text)])


@functools.cache
def sound_sections(victim):
    return by_cpu(victim.branches.out)


@functools.cache
def sound_facts(victim, cpu):
    section = sound_sections(victim)[cpu]
    return path(section), set(NAMED.findall(section))


def check_ending(result):
    assert result.status in (0, 1, 3, 4), f"status {result.status}: {result.err}"
    assert result.status == 0 or result.err.strip(), f"status {result.status}, and no message"
    assert is_text(result.err) and is_text(result.out), "the output is not text"


def check_flow_is_true(victim, cpu, section):
    """Between marked gaps, each run of branches is a run of the true ones, in order."""
    sound, at = sound_sections(victim)[cpu], 0
    if section == sound:
        return
    true_path, true_names = sound_facts(victim, cpu)
    for run in LOSS.split(section):
        branches = path(run)
        at = true_path.find(branches, at)
        assert at >= 0, f"CPU {cpu} never ran this: {run[:400]} ... {run[-400:]}"
        at += len(branches)
        if run[run.find(b"\n"):run.rfind(b"\n")] not in sound:
            false_names = set(NAMED.findall(run)) - true_names
            assert not false_names, f"wrong names: {sorted(false_names)[:5]}"


def is_same_but_for_rounding(section, sound):
    """The logger's clock stands in for the kernel's, and is as true."""
    times, true_times = TIME.findall(section), TIME.findall(sound)
    return TIME.sub(b"", section) == TIME.sub(b"", sound) and all(
        abs(float(time) - float(true)) < 1e-6 for time, true in zip(times, true_times))


def claims(summary):
    """What a summary says of who crashed, and of each CPU's task."""
    text = summary.decode()
    return {*re.findall(r"^CPU \d+ crashed", text, re.M),
            *re.findall(r"^CPU (\d+)\b.*?task (\d+ \(.*?\))", text, re.M),
            *re.findall(r"^CPU \d+: idle", text, re.M), *re.findall("offline", text)}


def false_claims(victim, summary):
    """A CPU whose last flow is lost is shown at an earlier position, and must be true of that."""
    sound = victim.summary.out + victim.last_summary.out
    for cpu, position in LAST_SEEN.findall(summary.out.decode()):
        sound += ptdump("-c", cpu, "-e", f"{cpu}:{position}", victim.dump.vmcore,
                        statuses=None).stdout.encode()
    return claims(summary.out) - claims(sound)


def judge(victim, damage, branches, summary):
    check_ending(branches)
    check_ending(summary)
    if damage.is_harmless:
        assert branches.status == summary.status == 0, f"harmless, but: {branches.err}"
        assert branches.out == victim.branches.out and summary.out == victim.summary.out
        return
    sections = by_cpu(branches.out)
    if damage.ring:
        for cpu, sound in sound_sections(victim).items():
            assert cpu == damage.ring or sections.get(cpu) == sound, f"CPU {cpu} is not exact"
    if not damage.only_loses:
        return
    assert branches.status != 3, f"a loss is taken for no trace: {branches.err}"
    if damage.ring:
        assert branches.status == 4 and LOSS.search(sections[damage.ring]), "no gap"
    for cpu, section in sections.items():
        check_flow_is_true(victim, cpu, section)
    if branches.status == 0 and sections != sound_sections(victim):
        for cpu, sound in sound_sections(victim).items():
            assert branches.err or is_same_but_for_rounding(sections.get(cpu, b""), sound), \
                "the output changed, and nothing says why"
            assert path(sections.get(cpu, b"")) == sound_facts(victim, cpu)[0], \
                f"status 0, but CPU {cpu} has lost some of its flow: {branches.err}"
    assert not false_claims(victim, summary), f"the summary says {false_claims(victim, summary)}"
