# SPDX-License-Identifier: GPL-2.0
"""What the logger keeps of a lockup's start and of the first WARN, and what that costs."""
import json
import re
import tempfile
from pathlib import Path

import dumps
import kept_flow
from logger import freezes, guests, module
from logger.crashes import crashing
from programs import ptdump, without_source
from tap import differs, unless

SOFT = "softlockup_panic=1 watchdog_thresh=1"
# Each lockup's reason and sysctls; and for each CPU that stalls, the stack that enters the loop,
# and a call before it.
ROUTE = ("route_find route_refresh", r"route_refresh\S* -> route_insert")
LOCKUPS = {
    "soft-spin": ("soft lockup", SOFT, {1: ROUTE}),
    "hard-spin": ("hard lockup", "hardlockup_panic=1 watchdog_thresh=2", {1: ROUTE}),
    "abba": ("soft lockup", SOFT, {
        1: ("_raw_spin_lock account_debit account_close", r"account_debit\S* -> await_step"),
        0: ("_raw_spin_lock ledger_audit", r"ledger_audit\S* -> await_step")}),
}
# Two seconds of a tight loop take the emulator a quarter as long.
SLOWER_CPU = ["-icount", "shift=3"]
PROVOKE = "on {} sh -c 'echo {} >/proc/logger_test'"


def _settings(kernel, text):
    if guests.has_series(kernel):
        return {"cmdline": " ".join(["intel_pt_log=on", *(f"intel_pt_log.{one}"
                                                          for one in text.split())])}
    return {"parameters": f"enable=1 {text}"}


def _section(summary, heading):
    match = re.search(rf"^{heading}.*?(?=\n\n|\Z)", summary, re.M | re.S)
    return match[0] if match else ""


def _shows_stack(section, functions):
    """A function that left by a jump is named in the frame of the one that it jumped to."""
    return re.search(".*".join(rf"#\d+ +(\S+ \(entered as )?{name}\b"
                               for name in functions.split()), section, re.S)


def _stall(dump, cpu, functions, call):
    section = _section(dump.view(), f"CPU {cpu} was stalled")
    lasted = re.search(r"at least ([\d.]+) s", section)
    yield f"CPU {cpu} stalled for {lasted and lasted[1]} s", unless(
        lasted and float(lasted[1]) > 1.7, dump.view())
    yield "the summary has the stack that entered the loop", unless(
        _shows_stack(section, functions), section)
    yield "and the calls before it", unless(re.search(call, section), section)
    yield "and the gap", unless("of its trace are overwritten" in section, section)


def _saved_whole(dump):
    with tempfile.TemporaryDirectory() as folder:
        ptdump("-c", "1", dump.vmcore, folder)
        yield "a decoded folder gives the same summary", differs(
            without_source(ptdump(folder).stdout),
            without_source(Path(folder, "summary.txt").read_text()))
        yield "and is not partial", differs(
            json.loads(Path(folder, "manifest.json").read_text())["partial"], False)


def lockup_scenario(kernel, name):
    return crashing(kernel, name, LOCKUPS[name][1], f"bug 1 {name}", slow=True,
                    modules=["modules/bugs"], setup="insmod /modules/bugs.ko",
                    qemu=[] if name == "abba" else SLOWER_CPU)


def lockup(kernel, name):
    reason, _, stalls = LOCKUPS[name]
    scenario = lockup_scenario(kernel, name)
    dump = dumps.of(scenario)
    yield from freezes.frozen(scenario, reason)
    for ring in dump.rings:
        gaps = kept_flow.check_ring(dump, ring)
        yield f"CPU {ring.cpu} shows only the truth, with gaps of {gaps} s", unless(gaps, "none")
        missing = re.search(r"of which ([\d.]+) s are overwritten",
                            dump.view("-v", "info", "-c", ring.cpu))
        yield "which its time span owns up to", unless(
            missing and abs(float(missing[1]) - sum(gaps)) < 1e-5, missing)
    for cpu, wanted in stalls.items():
        yield from _stall(dump, cpu, *wanted)
    if name == "abba":
        for cpu, function in enumerate(("ledger_audit", "account_debit")):
            calls = dump.view("-v", "calls", "-n", "all", "-c", cpu, "-f", function)
            yield f"{function} takes its first lock, and then wants the other", differs(
                len(re.findall(rf"{function}\S* -> _raw_spin_lock", calls)), 2)
    else:
        section = _section(dump.view(), "CPU 1 was stalled")
        yield "the summary says what the busy CPU did then", unless(
            re.search(r"CPU 0, task \d+ \(\S+\): It was", section), section)


def saved_lockup(kernel, name):
    return _saved_whole(dumps.of(lockup_scenario(kernel, name)))


def honest_work(kernel, actions):
    """The oops comes in the same stretch as the work, or just after it.

    Other work comes first, so that what is kept has no freed init code, which no view can show.
    """
    script = "; ".join(["busy 1 0 1", *(PROVOKE.format(1, one) for one in actions)])
    scenario = crashing(kernel, f"work-{len(actions)}", "", script)
    dump = dumps.of(scenario)
    yield from freezes.frozen(scenario, "oops", "fault")
    yield from module.true_flow(dump)
    last = kept_flow.true_stretches(dump, dump.ring(1))[0][-1]
    share = sum(period.bytes for period in last) / dump.ring(1).state["size"]
    yield f"{share:.2f} of a ring is unbroken before the fault", unless(share > 0.98, "too little")
    yield "the work set off the alarm, which counts only while it lasts", differs(
        dump.kept_bytes(1) > 0, len(actions) == 1)
    yield "the summary calls it no stall", unless("stalled" not in dump.view(), dump.view())


def first_warn(kernel):
    """Two WARNs, and then so many task switches that the logger's own list loses those of then."""
    script = "\n".join([PROVOKE.format(1, "warn"), PROVOKE.format(0, "warn_once"),
                        "for cpu in 0 1; do on $cpu dd if=/dev/zero bs=1 count=3000 | "
                        "on $cpu dd bs=1 of=/dev/null; done", PROVOKE.format(0, "oops")])
    scenario = crashing(kernel, "first-warn", "", script, slow=True,
                        **_settings(kernel, "keep=stall,warn"))
    dump = dumps.of(scenario)
    yield from freezes.frozen(scenario, "oops", "fault")
    for ring in dump.rings:
        gaps = kept_flow.check_ring(dump, ring)
        yield f"CPU {ring.cpu} shows only the truth, with gaps of {gaps} s", unless(gaps, "none")
    pid = re.search(r"CPU: 1 .*PID: (\d+) Comm: sh", dump.console)[1]
    section = _section(dump.view(), "The first WARN")
    yield "the summary has the first WARN, in the task that the log names", unless(
        re.search(rf"on CPU 1, .* in task {pid} \(sh\)", section)
        and _shows_stack(section, "logger_write vfs_write"), dump.view())
    yield "and what the other CPU did then", unless("CPU 0, task " in section, section)
    yield "and the crash", unless("CPU 0 crashed" in dump.view(), dump.view())


def cost(kernel):
    """CPU 0 makes system calls. CPU 1 works in stretches, most of which are false alarms."""
    script = f"keep_busy 0; {PROVOKE.format(1, 'stretches')}; {PROVOKE.format(1, 'oops')}"
    dump = dumps.of(guests.scenario(kernel, "keep-cost", script, pt={"list-ips": False},
                                    save="qemu-elf", console="end Kernel panic"))
    for ring in dump.rings:
        share = ring.state["retired_in_nmi"] / ring.state["retired"]
        laps = ring.state["written"] // ring.state["size"]
        yield f"CPU {ring.cpu} spends {share:.3%} of {laps} rings' instructions in NMIs", unless(
            laps > 20 and 0 < share < 0.005, ring.state)
