#!/usr/bin/env -S PYTHONPATH=tests/helpers /usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""Every view's JSON has the entries of its text, and -d and -g add up to the plain views."""
import collections
import json
import re

import dumps
import tap
from programs import output, ptdump

POSITION = r"\d+:[0-9a-f]+\+\d+"
SECRETS = tap.ROOT / "tests/system/triage/secrets.toml"
NAMES = [SECRETS, "logger-6.12-oops", "stock-6.1-smash", "stock-6.1-overflow"]


def place(at):
    return at["symbol"] + (f"+{at['offset']}" if at["offset"] else "") if at["symbol"] else ""


def facts(entry):
    """What the entry's line of text must hold."""
    kind = entry["kind"]
    if kind in ("loop", "recursion"):
        return [f"{kind} in", f" {entry['times']} times"]
    if kind == "instruction":
        return [entry["address"][2:], entry["text"], entry["position"]]
    if kind in ("packet", "skipped"):
        return [f"{entry['offset'][2:]}\t", entry.get("text", "")]
    if kind == "run":
        return [entry["position"], f" {entry['instructions']}  ", entry["end_time"] or ""]
    if kind in ("log", "gap"):
        return [entry["text"]]
    return [place(entry["from"])] if entry.get("from") else []


def by_jq(one, *arguments):
    return json.loads(output("jq", "-s", ".", input=one.view("-J", *arguments)))


def same_lines(name, *arguments):
    one = dumps.named(name)
    lines = [line for line in one.view(*arguments).splitlines()
             if line and not re.match(r"== |.*-- (order unknown|CPU \d+'s trace starts)", line)]
    entries = [entry for entry in by_jq(one, *arguments)
               if entry["kind"] not in ("order-unknown", "trace-start")]
    assert len(lines) == len(entries) > 0, (len(lines), len(entries))
    for line, entry in zip(lines, entries):
        assert all(fact in line for fact in facts(entry)), (line, entry)
        if "level" in entry:
            assert int(re.search(r"\[\+ *(\d+)\]", line)[1]) == entry["instructions"], (line, entry)
            assert set(re.findall(POSITION, line)) <= {entry["position"]}, (line, entry)


def same_stacks(name, *arguments):
    one = dumps.named(name)
    frames = [place(frame) or frame["address"][2:] for entry in by_jq(one, *arguments)
              for frame in entry.get("stack", ())]
    assert frames == re.findall(r"^ +#\d+ +(\S+)", one.view(*arguments), re.M) and frames


def same_facts(name):
    one = dumps.named(name)
    stats, text = by_jq(one, "-v", "stats"), one.view("-v", "stats")
    assert [ring["instructions"] for ring in stats] == [
        int(count) for count in re.findall(r"  instructions: (\d+)", text)]
    assert [(str(row["instructions"]), row["function"]["symbol"]) for ring in stats
            for row in ring["functions"]] == re.findall(r"(\d+) +[\d.]+%  (\S+)", text)
    machine, *rings = by_jq(one, "-v", "info")
    assert machine["kernel"]["release"] in one.view("-v", "info")
    assert [str(ring["bytes"]) for ring in rings] == re.findall(r"has (\d+) bytes",
                                                                one.view("-v", "info"))
    crash, crashed, *_ = by_jq(one)
    for fact in (crash["signature"], *crash["next"], *(line["text"] for line in crash["log"]),
                 crashed["text"], crashed["position"], crashed["last_calls"][-1]):
        assert fact in one.view(), fact


@tap.test
def hostile():
    """names and log lines with quotes, escapes and bad bytes are text, and the same text"""
    one = dumps.named(SECRETS)
    for view, wanted in ("tasks", 'SECRET"\\x1b;$ \\xff'), ("log", '"\\x1b[2J\t$(reboot)\\xff'):
        text = one.view("-J", "-v", view, "-n", "all")
        assert re.fullmatch(r"[ -~\n]*", text)
        assert wanted in output("jq", "-r", ".task.comm // .text", input=text)
        assert wanted in one.view("-v", view, "-n", "all")


def log_is_crashs(name):
    one = dumps.named(name)
    tap.assert_same(one.view("-v", "log").splitlines(), one.crash("log").splitlines(), "log")


def total(one, *arguments):
    return sum(map(int, re.findall(r"\[\+ *(\d+)\]", one.view("-v", "calls", *arguments))))


def depths_add_up(name):
    one = dumps.named(name)
    for options in ["-n", "all"], ["-t", "300us", "-a"], ["-n", "all", "-f", "vfs_write"]:
        whole, counts = total(one, *options), []
        for depth in 0, 1, 3, 1000:
            assert total(one, *options, "-d", depth) == whole > 0, (options, depth)
            counts.append(len(one.view("-v", "calls", *options, "-d", depth).splitlines()))
        assert counts == sorted(counts) and counts[0] < counts[-1], counts
        assert counts[-1] == len(one.view("-v", "calls", *options).splitlines())


def groups_add_up(name):
    one = dumps.named(name)

    def stack(entry):
        return tuple(frame["address"] for frame in entry["stack"])

    plain = collections.Counter(map(stack, one.entries("-v", "callers", "-f", "kmem_cache_free")))
    groups = one.entries("-v", "callers", "-g", "-f", "kmem_cache_free")
    assert {stack(group): group["count"] for group in groups} == plain and len(groups) == len(plain)
    assert [group["count"] for group in groups] == sorted(plain.values(), reverse=True)
    assert all(sum(task["count"] for task in group["tasks"]) == group["count"] for group in groups)


@tap.test
def variables():
    """insns names a variable, and prints no pointer as a negative number"""
    text = dumps.named("stock-6.1-race").view("-v", "insns", "-n", 200000)
    assert re.search(r"queue_take\S* .* mov queue_head, %rax", text)
    assert not re.search(r"-0x[0-9a-f]{8}\b.*<", text)
    assert re.search(r"\$\w+(\+\d+)?, %r", text) and not re.search(r"\$-0x[45]\w{7}, %r\wx", text)


@tap.test
def unknown_depth():
    """a depth that cannot be gets an error that names the nearest"""
    for depth, nearest in ("-1", "0"), ("99999999", "16384"):
        done = ptdump("-v", "calls", "-d", depth, "vmcore", statuses=(2,))
        assert f"nearest is {nearest}" in done.stderr, done.stderr


for name in NAMES:
    title = getattr(name, "stem", name)
    for words in ("calls -n 3000", "calls -a -m -n 3000", "calls -d 1 -n 300", "branches -n 3000",
                  "insns -a -n 3000", "packets -n 3000", "tasks -a", "log"):
        tap.add(f"{title}: {words}", same_lines, name, "-v", *words.split())
    for words in "stack", "callers -n 20 -f schedule", "callers -g -f schedule":
        tap.add(f"{title}: {words}", same_stacks, name, "-v", *words.split())
    tap.add(f"{title}: stats, info and the summary", same_facts, name)
for name in "stock-6.1-oops", "logger-6.12-oops":
    tap.add(f"{name}: the counts of -d add up", depths_add_up, name)
    tap.add(f"{name}: the counts of -g add up", groups_add_up, name)
for name in "stock-6.1-oops", "stock-6.12-deadlock", *["stock-5.10-sysrq"] * tap.FULL:
    tap.add(f"{name}: the log is crash's", log_is_crashs, name)
tap.run()
