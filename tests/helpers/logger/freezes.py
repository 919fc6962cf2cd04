# SPDX-License-Identifier: GPL-2.0
"""Compares what ptdump finds in a logger's dump with what the emulator saw."""
import re
import tempfile
from pathlib import Path

import dumps
from programs import run
from tap import differs, unless

MAX_INSTRUCTIONS = 2000
NMI = 2
CALL_BYTES = 5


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


def exact(dump, cpus):
    """The rings and the saved registers of these CPUs."""
    entries = {entry["cpu"]: entry for entry in dump.manifest["cpus"]}
    for cpu in cpus:
        ring = dump.ring(cpu)
        name, state, wanted = ring.path.name, ring.state, ring.path.read_bytes()
        saved = (dump.saved / name).read_bytes()[entries[cpu]["kept_bytes"]:]
        yield f"{name} is exact", unless(wanted and saved == wanted, "it differs")
        yield f"CPU {cpu}'s registers are the emulator's", (
            unless(state["stopped"], "it is still tracing")
            or differs(_saved_registers(entries[cpu]), _true_registers(state)))


def _origin(dump, ring, origin):
    """Return where the failure began, as an index and a TSC no later than it."""
    if origin == "fault":
        event = ring.last("fault")
        return event.index, event.tsc
    entry = f"{dump.address(origin):x}"
    index = max((i for i, ip in enumerate(ring.ips()) if ip == entry), default=None)
    if index is None:
        return 0, 0
    return index, max(event.tsc for event in ring.events if event.index <= index)


def _in_arena_fixup(dump, ring, index):
    """Count the instructions of a stack walk that newer kernels make to see if a fault is fatal."""
    entry = re.search(r"-> (\w+) bpf_arena_handle_page_fault$", dump.view(
        "-v", "branches", "-a", "-n", 10000, "-c", ring.cpu), re.M)
    ips = [number(ip) for ip in list(ring.ips())[index:]]
    if not entry or number(entry[1]) not in ips:
        return 0
    start = ips.index(number(entry[1]))
    return ips.index(ips[start - 1] + CALL_BYTES, start) - start


def prompt(dump, freeze, origin):
    """How soon every CPU stopped after `origin`, which is "fault" or a function's name."""
    ring = dump.ring(freeze["cpu"])
    index, tsc = _origin(dump, ring, origin)
    count = ring.state["instructions"] - index
    fixup = _in_arena_fixup(dump, ring, index) if count > MAX_INSTRUCTIONS else 0
    aside = f", {fixup} of them in BPF's fixup" if fixup else ""
    yield f"{count} instructions after {origin}{aside}", unless(
        count - fixup <= MAX_INSTRUCTIONS, "too many")
    if origin == "fault":
        yield "the freeze blames the faulting instruction", differs(
            number(freeze["at"]["address"]), ring.last("fault").ip)

    for other in dump.rings:
        stop = other.last("tracestop") or other.last("stop")
        if other is ring or stop.tsc < tsc:
            continue
        # Events are at most 256 instructions apart, so this errs on the long side by as much.
        ran = other.state["instructions"] - max(e.index for e in other.events if e.tsc <= tsc)
        nmi = other.last("interrupt")
        yield f"CPU {other.cpu} ran on for {ran} instructions, {stop.tsc - tsc} ns", unless(
            nmi.detail == NMI and stop.index - nmi.index <= MAX_INSTRUCTIONS,
            f"it was not stopped promptly by an NMI: {nmi}")


def right_task(dump):
    """The summary names the task that the kernel's own report does."""
    # What a double fault prints never reaches the console.
    with tempfile.TemporaryDirectory() as folder:
        run("makedumpfile", "--dump-dmesg", dump.vmcore, f"{folder}/log")
        log = Path(folder, "log").read_text(errors="replace")
    cpu, pid, comm = re.findall(r"CPU: (\d+) .*PID: (\d+) Comm: (\S+)", log)[-1]
    summary = dump.view()
    yield f"the crashed task is {comm}", unless(
        f"CPU {cpu} crashed, task {pid} ({comm})\n" in summary, summary)


def frozen(scenario, reason, origin=None):
    """Crash a scenario, and check all that holds for any freeze."""
    dump = dumps.of(scenario)
    freeze = dump.manifest["freeze"]
    yield "every CPU has a ring", differs(sorted(path.name for path in dump.saved.glob("dump.*")),
                                          [f"dump.{cpu}" for cpu in range(scenario.cpus)])
    yield from exact(dump, range(scenario.cpus))
    yield f"the reason is {reason}", differs(freeze["reason"], reason)
    if origin:
        yield from prompt(dump, freeze, origin)
