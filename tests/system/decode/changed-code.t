#!/usr/bin/env -S PYTHONPATH=tests/helpers /usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""Changes to code that no recorder hears of: a replaced module, and a patch that was cut short."""
import re
from dataclasses import replace

import dumps
import tap
from exact_flow import compare
from programs import ptdump
from ptlab.scenario import load

BOTH = load("stock-6.1-replaced")
REPLACED = "another put in its place"


def calls_on_cpu_1(scenario):
    dump = dumps.of(scenario)
    places = re.findall(r"tenant: working at (\w+)", dump.console)
    assert len(places) == 2 and places[0] == places[1], places
    calls = ptdump("-v", "calls", "-n", "all", "-c", 1, dump.vmcore).stdout
    assert calls == dump.view("-v", "calls", "-n", "all", "-c", 1)
    return dump, calls


def replaced(scenario):
    dump, calls = calls_on_cpu_1(scenario)
    compare(dump, dump.ring(1), dump.saved)
    before, _, after = calls.rpartition(REPLACED)
    assert before and "tenant" not in before and "tenant_write [next_tenant]" in after


def unseen(scenario):
    calls = calls_on_cpu_1(scenario)[1]
    assert "note: unverified" in calls.partition("tenant_write")[0]


def unfinished(scenario):
    dump = dumps.of(scenario)
    status, *_ = compare(dump, dump.ring(1), dump.saved)
    passes = dump.view("-v", "callers", "-n", "all", "-f", "halfway_site").count(" on CPU 1")
    assert (status, passes) == (0, 100), (status, passes)


def halfway(name, sync, **changes):
    return replace(BOTH, name=f"halfway-{name}", script=f"on 1 sh -c 'echo {sync} >/proc/halfway'",
                   **changes)


tap.add("a module's flow is not taken from the one that has its addresses now", replaced, BOTH)
tap.add("the int3 of an unfinished patch is not taken for the code before it", unfinished, BOTH)
if tap.FULL:
    tap.add("a module that an untraced CPU replaced", replaced,
            replace(BOTH, name="replaced-unseen", perf=BOTH.perf.replace("-a", "-C 1")))
    tap.add("with a filter, a note says that one may have been", unseen, replace(
        BOTH, name="replaced-filtered",
        perf=f'{BOTH.perf} --filter "filter $(module_text tenant)"'))
    tap.add("a patch that is recorded, but still has its int3", unfinished, halfway("recorded", 2))
    tap.add("an unfinished patch under the logger", unfinished,
            halfway("logger", 1, kernel="logger-6.12", cmdline="intel_pt_log=on", perf="",
                    makedumpfile="-l -d 23"))
tap.run()
