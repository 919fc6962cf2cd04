#!/usr/bin/env -S PYTHONPATH=tests/helpers /usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""Values against the emulator's registers and accesses. Its notes are the figures of the manual."""
import json
import statistics
from collections import Counter

import dumps
import tap
import true_values
from programs import ptdump


def has_values(ring):
    return ring.ips_path.exists() and true_values.values_path(ring).exists()


def crashed_cpu(one):
    return one.manifest["crashed_cpu"]


def percent(part, whole):
    return 100 * part / max(whole, 1)


def accurate(name):
    one, total = dumps.named(name), Counter()
    traced = {cpu["cpu"] for cpu in one.manifest["cpus"]}
    for ring in one.rings:
        if has_values(ring) and ring.cpu in traced:
            bands, complaints = true_values.bands(one, ring.cpu)
            total += sum(bands.values(), Counter())
            assert not total["proved_wrong"] and not total["contradicted"], (ring.cpu, complaints)
    if not total["instructions"]:
        raise tap.Skip("its flow cannot be tied to the truth's")
    wrong = percent(total["assumed_wrong"], total["assumed"])
    tap.note(f"{name}: {total['proved']} proved, {total['assumed']} assumed, {wrong:.2f}% wrong")
    assert total["proved"] and total["assumed"] and wrong < 1, total


def holds_crash(one):
    """Under perf, a long report can overwrite all that led to it."""
    return "Its ring holds only the kernel's report" not in ptdump("-c", "panic", one.vmcore).stdout


@tap.test
def coverage():
    """over the bugs, enough is known before the crash, and enough of that is proved"""
    bugs = [dumps.named(name) for name in dumps.names("bug", without=("filter", "tracestop"))]
    bugs, shares = list(filter(holds_crash, bugs)), {}
    for count in (1000, 10000, 100000):
        sums = [true_values.last(one, crashed_cpu(one), count) for one in bugs
                if has_values(one.ring(crashed_cpu(one)))]
        sums = [one for one in sums if one["instructions"]]
        shares[count] = [statistics.mean(percent(one[part], scale * one[whole]) for one in sums)
                         for part, scale, whole in (("known", 15, "instructions"),
                                                    ("proved_reads", 1, "reads"),
                                                    ("assumed_wrong", 1, "assumed"))]
        tap.note(f"{len(sums)} bugs, last {count}: %.1f%% known, %.1f%% of reads proved, "
                 "%.2f%% of assumed wrong" % tuple(shares[count]))
    assert shares[1000][0] >= 80 and shares[10000][0] >= 45 and shares[1000][1] >= 20, shares


def listed(one, *options):
    return [json.loads(line) for line in ptdump("-J", *options, one.vmcore).stdout.splitlines()]


def numbers(registers):
    return {name: int(value, 16) for name, value in registers.items()}


@tap.test
def printed():
    """the values view prints the truth's registers and accesses, and with -P only the proved"""
    one = dumps.named("stock-6.1-spoiled-pointer")
    *shown, fault = listed(one, "-v", "values", "-c", 0, "-n", 401)
    proved = listed(one, "-v", "values", "-c", 0, "-n", 401, "-P")
    end = one.ring(0).last("fault").index
    for entry, sure, truth in zip(shown, proved, true_values.ran(one.ring(0), end - 400, end)):
        if entry["kind"] != "instruction":
            raise tap.Skip("an interrupt came just before the crash")
        known = numbers(entry["registers"])
        wrong = {name for name in known if known[name] != truth.registers[name]}
        assert wrong <= set(entry["assumed"]) and not sure["assumed"], entry
        assert set(sure["registers"]) == set(known) - set(entry["assumed"]), (entry, sure)
        for access in entry["memory"]:
            if access["access"] in ("load", "store") and access["address"] and access["value"]:
                assert access["assumed"] or (
                    access["access"] == "store", access["size"], int(access["address"], 16),
                    int(access["value"], 16)) in truth.accesses, entry
    for name, value in numbers(fault["registers"]).items():
        assert name == "rsp" or f"{name.upper().replace('R8', 'R08').replace('R9', 'R09')}: " \
            f"{value:016x}" in one.console
    assert len(fault["registers"]) == 16


@tap.test
def one_answer():
    """a position has the same values whatever else is asked for"""
    one = dumps.named("module-6.12-double-put")
    long = ptdump("-v", "values", "-c", 1, "-n", 150000, one.vmcore).stdout.splitlines()
    for back in (1, 16385, 40000, 149000):
        end = next(number for number in range(len(long) - back, 0, -1) if long[number][0] == "f")
        position = next(word for word in long[end].split() if word.startswith("1:"))
        short = ptdump("-v", "values", "-n", 500, "-e", position, "-j", 2, one.vmcore).stdout
        tap.assert_same(short.splitlines(), long[end - 499:end + 1], position)


for name in dumps.names(without=("no-trace", "no-ips")):
    tap.add(f"{name}: no proved value is wrong, and under 1% of the assumed", accurate, name)
tap.run()
