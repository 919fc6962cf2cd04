#!/usr/bin/env -S PYTHONPATH=tests/helpers /usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""What a user does in a real gdb: finding each bug, moving between CPUs, and making mistakes."""
import os
import re
import shlex
import signal
import subprocess
import tempfile

import dumps
import real_gdb
import tap
from programs import output
from real_gdb import session, states
from value_bugs import BUGS, guilty_line

WAYS = {
    "spoiled-pointer": ["watch -l port->counters", "reverse-continue"],
    "wrong-free": ["watch -l ticket->replies", "reverse-continue",
                   "frame function ticket_time_out"],
    "wrong-length": ["watch -l message->deliveries", "reverse-continue",
                     "frame function message_take_options"],
    "double-put": ["watch -l handle->references.counter", "reverse-continue", "reverse-continue",
                   "frame function handle_poll"],
    "smash": ["watch -l *(long *)($rsp - 8)", "reverse-continue"],
}


def finds(bug, release):
    text = session(dumps.named(BUGS[bug][0]), [*WAYS[bug], "state frames"], release=release)
    assert len(WAYS[bug]) <= 5 and tuple(states(text)[0]["line"]) == guilty_line(bug), text


def threads(release):
    one = dumps.named("module-6.1-wrong-free")
    asks = ["info threads", "thread apply all bt 1", "thread apply all -ascending bt 1"]
    steps = [line for thread in (1, 2) for ask in asks
             for line in (f"thread {thread}", "state", ask, "reverse-stepi", "state")]
    found = states(session(one, steps, release=release))
    for before, after in zip(found[::2], found[1::2]):
        place, count = before["position"].split("+")
        yield "the selected thread is the one that steps back", tap.unless(
            after["position"].startswith(place) and "signal" not in after["said"]
            and 0 < int(count) - int(after["position"].split("+")[1]) < 10, (before, after))
    tasks = {entry["cpu"]: entry["task"] for entry in one.entries("-v", "stack")}
    yield "each is named with its CPU and task", tap.differs(
        {state["thread"] for state in found},
        {f"CPU {cpu}, task {task['pid']} ({task['comm']})" for cpu, task in tasks.items()})


def read_only(release):
    one = dumps.named("stock-6.1-spoiled-pointer")
    writes = ["set $rax = 1", "set var port->counters = 0", "call kfree(0)", "jump *$rip + 1"]
    steps = [line for write in writes for line in (write, "state registers")]
    first, *found, last = states(session(one, ["state registers", *steps, "reverse-stepi", "state"],
                                         release=release))
    for write, state in zip(writes, found):
        yield write, tap.unless(
            re.search("cannot be changed|Cannot access", state["said"])
            and (state["where"], state["registers"]) == (first["where"], first["registers"]), state)
    yield "and the session goes on", tap.unless(last["position"] != first["position"], last)


def interrupted(release):
    """A watchpoint that nothing hits takes many seconds over this ring."""
    words = [*real_gdb.command(dumps.named("stock-6.1-smash"), release), "-batch",
             "-ex", "set debug remote 1", "-ex", "watch -l *(char *)0xffffffffff000000",
             "-ex", "reverse-continue", "-ex", "set debug remote 0", "-ex", "state"]
    with subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True,
                          stderr=subprocess.STDOUT, errors="replace",
                          preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as gdb:
        next(line for line in gdb.stdout if "$bc#" in line)
        next(line for line in gdb.stdout if "wait: enter" in line)
        os.kill(gdb.pid, signal.SIGINT)
        said = states(gdb.stdout.read())[0]["said"]
    assert "SIGINT" in said and "history" not in said, said[-2000:]


@tap.test
def smashed():
    """a smashed return address is there to see, and bt is right in spite of it"""
    text = session(dumps.named("stock-6.1-smash"),
                   ["reverse-stepi", "bt", "x/gx $rsp", "print/x *(long *)$rsp", "bt"])
    assert len(re.findall(r"^#1 .* in packet_receive ", text, re.M)) == 2, text
    assert len(re.findall(r"(:\t|= )0xffffff8badf00d00$", text, re.M)) == 2, text


@tap.test
def modules():
    """a module's code and variables are where the dump has them; with no file, it has names"""
    one = dumps.named("module-6.1-wrong-free")
    value = re.search(r"RDI: (\w+)", one.console)[1]
    with tempfile.TemporaryDirectory() as folder:
        os.symlink(one.vmcore, f"{folder}/vmcore")
        asks = ["info sharedlibrary", "bt 1", "print slow_ticket"]
        bare = session(one, asks, source=f"{folder}/vmcore")
        told = session(one, asks, source=f"{folder}/vmcore", options=["--vmlinux", one.folder])
    assert re.search(r"No +bugs\.ko$", bare, re.M) and "give --vmlinux FOLDER" in bare, bare
    assert re.search(r"^#0 .* in ticket_reply \(\)", bare, re.M), bare
    assert re.search(r"Yes +\S*bugs\.ko$", told, re.M) and "values.c:" in told, told
    assert f"*) 0x{value}" in told, told


@tap.test
def no_vmlinux():
    """make demo ends with a session that works, on the sample and with no vmlinux"""
    demo = output("make", "-s", "demo", cwd=tap.ROOT)
    command, *typed = demo.partition("install gdb and type:\n")[2].splitlines()
    asks = [word for line in typed for word in ("-ex", line.removeprefix("  (gdb) "))]
    text = output(*shlex.split(command), "-nx", "-batch", *asks, cwd=tap.ROOT)
    names = re.findall(r"^#\d+ .* in (\w+) \(\)", text, re.M)
    assert names[:3] == ["packet_copy_fields", "packet_handle", "packet_receive"], text
    assert "vfs_write" in names and "<user mode>" in text, text


@tap.test
def saved():
    """a saved folder can be stepped through, and says that the vmcore would give more"""
    one = dumps.named("stock-6.1-spoiled-pointer")
    text = session(one, ["tbreak proc_reg_write", "reverse-continue", "state frames"],
                   source=one.saved)
    assert "the vmcore would give more" in text, text
    assert [name for _, name in states(text)[0]["frames"]][:2] == ["proc_reg_write", "vfs_write"]


@tap.test
def readme():
    """the README's session"""
    name, lines = re.search(r"<!-- gdb: (\S+) -->\n```console\n(.*?)```",
                            (tap.ROOT / "README.md").read_text(), re.S).groups()
    first, *lines = lines.splitlines()
    assert first == "$ gdb vmlinux -ex 'target remote | vmcore-ptdump --gdb vmcore'"
    sources = f"directory {tap.ROOT / 'tests/lab/modules/bugs'}"
    typed = [line[6:] for line in lines if line.startswith("(gdb) ")]
    text = session(dumps.named(name), [sources, "set filename-display basename", "frame", *typed])

    def normal(words):
        return " ".join(re.sub(r"0x\w+|\d+:\w+\+\d+|\d[.\d]*", "", words).split())

    parts = "...".join(line for line in lines if not line.startswith("(gdb) ")).split("...")
    assert re.search(".*".join(re.escape(normal(part)) for part in parts), normal(text)), text


for debian in real_gdb.RELEASES:
    for bug_name in BUGS:
        tap.add(f"{debian}: {bug_name} is found in five commands", finds, bug_name, debian)
    tap.add(f"{debian}: threads", threads, debian)
    tap.add(f"{debian}: nothing can be changed", read_only, debian)
    tap.add(f"{debian}: Ctrl-C ends a run", interrupted, debian)
tap.run()
