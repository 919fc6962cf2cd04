#!/usr/bin/env -S PYTHONPATH=tests/helpers /usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""Seeded: -n, -e and -t give exact slices of the whole view, and -j changes nothing."""
import random
import re

import dumps
import tap

ROUNDS = 40 if tap.FULL else 8
POSITION = re.compile(r" \d+:([0-9a-f]+)\+(\d+)")
TIME = re.compile(r" (\d+)\.(\d{9}) ")


def times_of(lines):
    """A line with no time has that of the line above."""
    times = [0]
    for line in lines:
        found = TIME.search(f" {line} ")
        times.append(int("".join(found.groups())) if found else times[-1])
    return times[1:]


def seconds(ns):
    return f"{ns // 10**9}.{ns % 10**9:09}"


def position_of(line):
    found = POSITION.search(line)
    return found and (int(found[1], 16), int(found[2]))


def check_end(whole, show, cpu, index):
    while not position_of(whole[index]):
        index -= 1
    end = position_of(whole[index])
    part = show("-n", 300, "-e", "{}:{:x}+{}".format(cpu, *end))
    # Events and the instruction after them share a position, which not every line shows.
    ends = [stop for stop in range(index + 1, min(index + 6, len(whole) + 1))
            if whole[max(0, stop - 300):stop] == part]
    assert ends, f"-e {end} does not end at: {whole[index]}"
    assert position_of(whole[ends[-1] - 1]) in (None, end)
    assert ends[-1] == len(whole) or position_of(whole[ends[-1]]) != end


def check_span(whole, times, show, first, last):
    since, until = times[first], times[min(last, len(whole) - 1)]
    wanted = [line for line, time in zip(whole, times) if since <= time <= until]
    assert show("-a", "-t", f"{seconds(since)}-{seconds(until)}") == wanted


def check_slices(name, cpu, *view):
    rng = random.Random(f"{name} {view}")

    def show(*options):
        return dumps.named(name).view(*view, "-c", cpu, *options).splitlines()
    # The whole of insns is millions of lines; its last stretch has many periods too.
    whole = show("-a", "-n", "all" if "calls" in view else 400_000)
    times = times_of(whole)
    assert len({position_of(line)[0] for line in whole if position_of(line)}) > 1
    assert times == sorted(times)
    start = next(i for i, time in enumerate(times) if time != times[0]) + 1000
    for _ in range(ROUNDS):
        count = rng.choice([1, 200, rng.randrange(1, 20_000)])
        assert show("-a", "-n", count, "-j", rng.choice([1, 2, 5])) == whole[-count:]
        check_end(whole, show, cpu, rng.randrange(start, len(whole)))
        first = rng.randrange(start, len(whole))
        check_span(whole, times, show, first, first + rng.randrange(3000))
    # The view ends at its last instruction, which may be later than its last branch.
    end = times_of([dumps.named(name).view("-v", "insns", "-c", cpu, "-a", "-n", 1)])[0]
    assert show("-a", "-t", "200us") == [line for line, time in zip(whole, times)
                                         if time >= end - 200_000]


for scenario in ["stock-6.1-oops", "logger-6.12-oops"] + ["stock-6.1-rough"] * tap.FULL:
    for view_name in "calls", "branches", "insns":
        tap.add(f"slices of {view_name} on {scenario}", check_slices, scenario, 1,
                "-v", view_name)
# Their tasks sleep and wake all the time, so most of their frames are first seen to return.
for scenario, busy_cpu in ("linux-6.1-stack-smash", 0), ("stock-6.12-deadlock", 2):
    tap.add(f"slices of calls on {scenario}", check_slices, scenario, busy_cpu, "-v", "calls")
    tap.add(f"slices of calls with a filter on {scenario}", check_slices, scenario, busy_cpu,
            "-v", "calls", "-X", "try_to_wake_up")


@tap.test
def packets():
    """slices of packets"""
    one = dumps.named("stock-6.1-oops")
    whole = one.view("-v", "packets", "-c", 1, "-n", "all", "-a").splitlines()
    whole = [line for line in whole if "\t" in line]
    for count in 1, 200, 30_000:
        assert one.view("-v", "packets", "-c", 1, "-n", count, "-a").splitlines() == whole[-count:]
    to_fault = one.view("-v", "packets", "-c", 1, "-n", "all").splitlines()
    assert to_fault == whole[:len(to_fault)]
    assert re.search(r"fup\t.*<config_apply\+.*tip\t.*<asm_exc_page_fault\+0>$",
                     "\n".join(to_fault[-4:]), re.S)


@tap.test
def threads():
    """every view is the same, byte for byte, on any number of threads"""
    one = dumps.named("logger-6.12-oops")
    for options in (["-v", "calls", "-n", "all", "-a"], ["-v", "packets", "-n", "all", "-a"],
                    ["-v", "stats", "-n", "all"], ["-v", "branches", "-n", 200_000, "-m"],
                    ["-v", "callers", "-f", "schedule"], ["-v", "callers", "-f", "kfree", "-g"],
                    ["-v", "calls", "-n", "all", "-f", "schedule"], ["-v", "calls", "-p", "sh"],
                    ["-v", "tasks"], ["-v", "stack"], []):
        assert len({one.view("-j", count, *options) for count in (1, 2, 7)}) == 1, options


@tap.test
def drafts():
    """under perf, where each thread folds its own part, the calls are those of one thread"""
    for name in ("stock-6.1-smash", "stock-6.12-use-after-free", "stock-6.1-filter"):
        one = dumps.named(name)
        for options in (["-n", "all", "-a"], ["-n", 50_000, "-J"], ["-n", 50_000, "-m"]):
            assert len({one.view("-v", "calls", "-j", count, *options)
                        for count in (1, 2, 7)}) == 1, (name, options)


tap.run()
