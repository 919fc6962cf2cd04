#!/usr/bin/env -S PYTHONPATH=tests/helpers /usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""Has Perfetto read our timelines."""
import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

import perfetto
from perfetto import tap


def check(page, timeline):
    """Perfetto complains of nothing, and has every slice, with the caller that we gave it."""
    stacks, ours = {}, Counter()
    for event in json.loads(timeline.read_text())["traceEvents"]:
        stack = stacks.setdefault(event.get("tid"), [None])
        if event["ph"] in "Bi":
            ours[stack[-1], event["name"]] += 1
        if event["ph"] == "B":
            stack.append(event["name"])
        elif event["ph"] == "E":
            stack.pop()
    page.open(timeline)
    assert not page.query("select name, value from stats where value > 0 and "
                          "(severity != 'info' or name glob '*misplaced*')")
    assert page.query("select count(*) as n from slice where dur < 0") == [[0]]
    theirs = Counter({(parent, name): count for parent, name, count in page.query(
        "select p.name as parent, s.name as name, count(*) as n from slice s "
        "left join slice p on s.parent_id = p.id group by 1, 2")})
    assert ours == theirs, ((ours - theirs).most_common(3), (theirs - ours).most_common(3))
    tap.note(f"{ours.total()} slices")


@tap.test
def smash(page, work):
    """Perfetto opens the default timeline, with a track for each CPU and the fault"""
    check(page, perfetto.export("stock-6.1-smash", work))
    tracks = [name for name, in page.query("select name from thread where name not null")]
    assert {"Crash", "CPU 0 (times interpolated)", "CPU 1 (times interpolated)"} <= set(tracks)
    assert page.query("select count(*) as n from slice where category = 'crash'") == [[1]]


@tap.test
def tasks(page, work):
    """Perfetto reads a timeline with task switches"""
    check(page, perfetto.export("logger-6.12-oops", work, "-n", "10000"))
    assert len(page.query("select distinct name from slice where category = 'task'")) > 2


@tap.test
def deep(page, work):
    """Perfetto reads a timeline of a stack overflow, and the log after it"""
    check(page, perfetto.export("stock-6.12-stack-overflow", work, "-a", "-n", "all"))


ui = perfetto.install()
if not ui:
    print("1..1\nok 1 Perfetto reads our timelines # SKIP no micromamba to fetch it with")
    sys.exit()
with tempfile.TemporaryDirectory() as folder, perfetto.viewer(ui) as viewer:
    tap.run(viewer, Path(folder))
