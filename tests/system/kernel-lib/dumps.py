# SPDX-License-Identifier: GPL-2.0
"""Compares what ptdump finds in a logger's dump with what the emulator saw."""
import json
import subprocess
import tempfile
from pathlib import Path

from harness import ROOT, differs, unless
from ptlab import crash
from truth import Truth

MAX_INSTRUCTIONS = 2000
NMI = 2


def save(folder):
    """Return the rings and the manifest that `vmcore-ptdump -r` writes."""
    with tempfile.TemporaryDirectory() as out:
        subprocess.run([ROOT / "build/vmcore-ptdump", "-r", folder / "vmcore", out], check=True,
                       stdout=subprocess.DEVNULL)
        return ({path.name: path.read_bytes() for path in Path(out).glob("dump.*")},
                json.loads(Path(out, "manifest.json").read_text()))


def number(value):
    return int(value, 16)


def _saved_registers(entry):
    rtit = entry["rtit"]
    ranges = [[number(one[end]["address"]) for end in ("first", "last")] for one in rtit["ranges"]]
    return [number(rtit[name] or "-1")
            for name in ("ctl", "status", "output_base", "output_mask_ptrs")] + ranges


def _true_registers(state):
    ranges = [[number(bound) for bound in pair] for n, pair in enumerate(state["ranges"])
              if number(state["ctl"]) >> (32 + 4 * n) & 15]
    return [number(state[name]) for name in ("ctl", "status", "output_base", "mask_ptrs")] + ranges


def exact(truth, rings, manifest, cpus):
    """The rings and the saved registers of these CPUs."""
    entries = {entry["cpu"]: entry for entry in manifest["cpus"]}
    for cpu in cpus:
        name, state = f"dump.{cpu}", truth.states[cpu]
        wanted = (truth.folder / "expect" / name).read_bytes()
        yield f"{name} is exact", unless(wanted and rings.get(name) == wanted, "it differs")
        yield f"CPU {cpu}'s registers are the emulator's", (
            unless(state["stopped"], "it is still tracing")
            or differs(_saved_registers(entries[cpu]), _true_registers(state)))


def _origin(truth, cpu, origin):
    """Return where the failure began, as an index and a TSC no later than it."""
    if origin == "fault":
        event = truth.last(cpu, "fault")
        return event.index, event.tsc
    index = truth.last_entry(cpu, origin)
    if index is None:
        return 0, 0
    return index, max(event.tsc for event in truth.events(cpu) if event.index <= index)


def prompt(truth, freeze, origin):
    """How soon every CPU stopped after `origin`, which is "fault" or a function's name."""
    cpu = freeze["cpu"]
    index, tsc = _origin(truth, cpu, origin)
    count = truth.states[cpu]["instructions"] - index
    yield f"{count} instructions after {origin}", unless(count <= MAX_INSTRUCTIONS, "too many")
    if origin == "fault":
        yield "the freeze blames the faulting instruction", differs(
            number(freeze["at"]["address"]), truth.last(cpu, "fault").ip)

    for other, state in sorted(truth.states.items()):
        stop = truth.last(other, "tracestop") or truth.last(other, "stop")
        if other == cpu or stop.tsc < tsc:
            continue
        # Events are at most 256 instructions apart, so this errs on the long side by as much.
        ran = state["instructions"] - max(e.index for e in truth.events(other) if e.tsc <= tsc)
        nmi = truth.last(other, "interrupt")
        yield f"CPU {other} ran on for {ran} instructions, {stop.tsc - tsc} ns", unless(
            nmi.detail == NMI and stop.index - nmi.index <= MAX_INSTRUCTIONS,
            f"it was not stopped promptly by an NMI: {nmi}")


def frozen(scenario, reason, origin=None):
    """Crash a scenario, and check all that holds for any freeze."""
    truth = Truth(crash.dump(scenario))
    rings, manifest = save(truth.folder)
    yield "every CPU has a ring", differs(
        sorted(rings), [f"dump.{cpu}" for cpu in range(scenario.cpus)])
    yield from exact(truth, rings, manifest, range(scenario.cpus))
    yield f"the reason is {reason}", differs(manifest["freeze"]["reason"], reason)
    if origin:
        yield from prompt(truth, manifest["freeze"], origin)
