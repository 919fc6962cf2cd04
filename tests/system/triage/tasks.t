#!/usr/bin/env -S PYTHONPATH=tests/helpers /usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""Under perf, tasks come from its switch records. The truth is the witness module's."""
import functools
import itertools
import re

import dumps
import tap
import witness
from programs import ptdump
from true_flow import kernel_truth, runs_shown

# A switch is one function; which of its instructions belong to which task is a convention.
SWITCH_INSNS = 300


def dump(name):
    return dumps.named(tap.ROOT / f"tests/system/triage/{name}.toml")


@functools.cache
def truth(name, cpu):
    ring = dump(name).ring(cpu)
    ips = kernel_truth(ring)
    return ips, witness.runs(dump(name), ring, ips)


@functools.cache
def shown(name, cpu):
    """Our runs, each with the indexes in the truth of its `start` and `end`."""
    runs = dump(name).entries("-v", "tasks", "-a", "-n", "all", "-c", cpu)
    ends = list(itertools.accumulate(one["instructions"] for one in runs))
    assert ends[-1] == len(truth(name, cpu)[0])
    return [one | {"start": end - one["instructions"], "end": end} for one, end in zip(runs, ends)
            if one["instructions"]]


def true_run(name, cpu, run):
    """The true run that holds all of one of ours."""
    found = [one for one in truth(name, cpu)[1]
             if one.start - SWITCH_INSNS <= run["start"] and run["end"] <= one.end + SWITCH_INSNS]
    assert found, f"{run} spans a switch"
    return max(found, key=lambda one: min(one.end, run["end"]) - max(one.start, run["start"]))


def tasks_are_true(name):
    for cpu in 0, 1:
        runs = shown(name, cpu)
        wrong = [run for run in runs
                 if run["task"] and run["task"]["pid"] != true_run(name, cpu, run).pid]
        yield f"CPU {cpu} has no wrong task", tap.differs(wrong, [])
        # Only a record names a task other than the idle one, so the first shows where they begin.
        first = next(run["start"] for run in runs if run["task"] and run["task"]["pid"])
        share = (sum(run["instructions"] for run in runs if run["task"] and run["start"] >= first)
                 / (runs[-1]["end"] - first))
        known = sum(run.start >= first - SWITCH_INSNS for run in truth(name, cpu)[1])
        tap.note(f"{name}, CPU {cpu}: {share:.2%} of {runs[-1]['end'] - first} instructions, "
                 f"over {known} of {len(truth(name, cpu)[1])} switches")
        yield f"CPU {cpu} has a task for 95%", tap.unless(share >= 0.95, share)
        # A switch takes two records of 48 bytes, and other records share the ring.
        least = min(len(truth(name, cpu)[1]) - 5, 8192 // 96 // 3)
        yield f"CPU {cpu}'s records are all used", tap.unless(known >= least, (known, least))


def names_are_true(name):
    told = witness.statements(dump(name))
    for cpu in 0, 1:
        named = [run for run in shown(name, cpu)
                 if run["task"] and run["task"]["comm"] and "comm_is_unsure" not in run["task"]]
        assert len(named) > 5
        for run in named:
            true = true_run(name, cpu, run)
            if true.told:
                end = next((one.tsc for one in told if one.kind == "switch" and one.cpu == cpu
                            and one.tsc > true.told.tsc), 1 << 63)
                names = {true.told.name, *(one.name for one in told if one.kind == "rename"
                                           and one.pid == true.pid
                                           and true.told.tsc < one.tsc < end)}
                assert run["task"]["comm"] in names, (run, names)


def wakers_are_true(name):
    told = witness.statements(dump(name))
    woken = [(cpu, run) for cpu in (0, 1) for run in shown(name, cpu) if run["woken_by"]]
    assert woken
    for cpu, run in woken:
        true, ours = true_run(name, cpu, run), run["woken_by"]
        wake = [one for one in told
                if "wake" in one.kind and one.pid == true.pid and one.tsc < true.told.tsc][-1]
        assert (ours["cpu"], ours["in_interrupt"]) == (wake.cpu, wake.kind == "irq-wake"), run
        assert not ours["task"] or ours["task"]["pid"] == wake.current, (run, wake)


@tap.test
def one_task():
    """-p gives a task's instructions and no others, by its PID, its name and its address"""
    one = dump("tasks")
    pid = next(told.pid for told in witness.statements(one) if told.name == "flusher")
    ips, runs = truth("tasks", 0)
    for task in pid, "flusher", "flu*", f"{pid} (flusher)":
        ours = one.view("-v", "insns", "-a", "-n", "all", "-c", 0, "-p", task)
        ours = re.findall(r"^[0-9a-f]{16}", ours, re.M)
        (run,) = [run for run in runs if run.pid == pid]
        assert abs(len(ours) - (run.end - run.start)) < SWITCH_INSNS
        assert "".join(ours) in "".join(ips[run.start - SWITCH_INSNS:run.end + SWITCH_INSNS])
    pid, address = re.search(r"PID: (\d+) +TASK: (\w+)", one.crash("bt")).groups()
    assert one.view("-v", "stats", "-p", address) == one.view("-v", "stats", "-p", pid)
    assert sum(map(len, runs_shown(one.saved, 0))) == len(ips)


@tap.test
def recalled_frames():
    """a woken task's outer frames are those with which that very task went to sleep"""
    one, checked = dump("tasks"), 0
    sleeps = {}
    for cpu in 0, 1:
        _, runs = truth("tasks", cpu)
        calls = one.entries("-v", "callers", "-a", "-c", cpu, "-f", "__switch_to_asm")
        for call, before, after in zip(calls, runs[:-1], runs[1:], strict=True):
            sleeps.setdefault(before.pid, []).append((after.told.tsc, call["stack"]))
    for cpu in 0, 1:
        for run in shown("tasks", cpu):
            true = true_run("tasks", cpu, run)
            slept = max((sleep for sleep in sleeps.get(true.pid, ())
                         if true.told and sleep[0] < true.told.tsc), default=None)
            if run["task"] and true.pid and slept and run["start"] - true.start < SWITCH_INSNS:
                ring, count = run["position"].split("+")
                text = one.view("-v", "stack", "-e", f"{ring}+{int(count) + 1}")
                recalled = re.findall(r"#\d+ +([\w.]+)", text.partition("last slept")[2])
                names = [frame["symbol"] for frame in slept[1]]
                assert not recalled or names[-len(recalled):] == recalled, (text, names)
                checked += bool(recalled)
    assert checked


@tap.test
def unknown_task():
    """an unknown task gets an error that names the nearest"""
    last = max(told.pid for told in witness.statements(dump("tasks")))
    for task, nearest in ("flushre", r"\d+ \(flusher\)"), (last + 1000, rf"{last} \("):
        done = ptdump("-v", "calls", "-p", task, dump("tasks").saved, statuses=(1,))
        assert re.search(f"nearest first, {nearest}", done.stderr), done.stderr


for name in "tasks", "secrets":
    tap.add(name, tasks_are_true, name)
    tap.add(f"{name}: every name that is given as sure is true", names_are_true, name)
    tap.add(f"{name}: every waker is true", wakers_are_true, name)
tap.run()
