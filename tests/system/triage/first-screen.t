#!/usr/bin/env -S PYTHONPATH=tests/helpers /usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""The first screen gives each bug's reason and culprit, and one bug has one signature."""
import dataclasses
import functools
import json
import re
import shlex
import shutil
import tempfile
from pathlib import Path

import dumps
import tap
from logger import lead_up
from logger.crashes import bug_scenario
from programs import EXTEND, PROGRAM, output, ptdump, run
from ptlab import scenario

# From the bugs' source: a scenario, the kernel's words, and the function that is at fault.
BUGS = {
    "null": ("stock-6.1-oops", "NULL pointer dereference, address: 0+8", "config_lookup"),
    "smash": ("stock-6.1-smash", "page fault for address: ffffff8badf00d00", "packet_copy_fields"),
    "use-after-free": ("stock-6.12-use-after-free", "NULL pointer dereference", "session_destroy"),
    "race": ("stock-6.1-race", "NULL pointer dereference, address: 0+", "queue_flush"),
    "bug-on": ("stock-6.1-bug-on", "kernel BUG at", "buffer_abort"),
    "deadlock": ("stock-6.12-deadlock", "not syncing: bugs: a transfer is stuck", "ledger_audit"),
    "stack-overflow": ("stock-6.12-stack-overflow", "stack guard page was hit", "tree_walk"),
    "irq-panic": ("stock-6.12-irq-panic", "not syncing: bugs: the sensor reads", "sensor_read"),
    "soft-lockup": ("stock-6.1-soft-lockup", "soft lockup", "device_wait_ready"),
    "hard-lockup": ("stock-6.1-hard-lockup", "not syncing: NMI", "firmware_handshake"),
    "spoiled-pointer": ("stock-6.1-spoiled-pointer", "non-canonical address", "port_resume"),
    "wrong-free": ("module-6.1-wrong-free", "NULL pointer dereference", "ticket_time_out"),
    "wrong-length": ("stock-6.12-wrong-length", "non-canonical address", "message_take_options"),
    "double-put": ("module-6.12-double-put", "kernel BUG at", "handle_poll"),
    "soft-spin": ("logger-6.12", "soft lockup", "route_insert"),
    "hard-spin": ("logger-6.1", "NMI|hard LOCKUP", "route_insert"),
    "abba": ("logger-6.12", "soft lockup", "ledger_audit"),
}
AT_HAND = [bug for bug, (name, *_) in BUGS.items()
           if tap.FULL or name in dumps.names() or bug == "soft-spin"]
IN_CRASH = AT_HAND if tap.FULL else ["null", "deadlock"]


def dump_of(bug):
    name = BUGS[bug][0]
    return dumps.of(lead_up.lockup_scenario(name, bug)) if "logger" in name else dumps.named(name)


def screen(text):
    return "\n".join(text.splitlines()[:60])


def suggestions(text, command):
    found = re.findall(rf"^  # .*\n  ({command} .*)", screen(text), re.M)
    assert found and len(found) == len(re.findall(r"^  # ", text, re.M)), text
    return found


def in_shell(command, **options):
    return run("sh", "-c", f"PATH={PROGRAM.parent}:$PATH; {command}", **options).stdout


def solved(bug):
    _, reason, culprit = BUGS[bug]
    text = ptdump(dump_of(bug).vmcore).stdout
    answers = [in_shell(command) for command in suggestions(text, "vmcore-ptdump")]
    assert all(answers) and re.search(reason, screen(text)), text
    assert any(re.search(rf"\b{culprit}\b", screen(one)) for one in (text, *answers)), text


def suggested_in_crash(bug):
    one = dump_of(bug)
    text = one.crash(EXTEND, "ptdump").partition("loaded\n")[2]
    for command in suggestions(text, "ptdump"):
        alone = ptdump(*shlex.split(command)[1:], "--vmlinux", one.folder / "vmlinux", one.vmcore)
        assert one.crash(EXTEND, command).partition("loaded\n")[2] == alone.stdout, command


@tap.test
def awkward_path():
    """the commands run as printed from a path with quotes, and from summary.txt in its folder"""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "-it's $(a) \"dump\" \u00e9\n")
        ptdump(dump_of("race").vmcore, folder)
        text = ptdump("--", folder.name, cwd=scratch).stdout
        for command in suggestions(text, "vmcore-ptdump"):
            assert "queue_" in run("bash", "-c", f"PATH={PROGRAM.parent}; {command}",
                                   cwd=scratch).stdout
        for command in suggestions((folder / "summary.txt").read_text(), "vmcore-ptdump"):
            assert "queue_" in in_shell(command, cwd=folder)


@tap.test
def spinlocks():
    """a deadlock's summary lists who waits for a lock"""
    waiting = screen(dump_of("deadlock").view()).partition("Waiting for a spinlock")[2]
    assert re.search(r"auditor.*ledger_audit\+", waiting) and "account_debit+" in waiting


@tap.test
def logged_frames():
    """a lockup's outer frames, which its loop overwrote, are the console's, and are marked"""
    one = dump_of("soft-spin")
    ours = screen(one.view()).partition("only the kernel's log has them")[2].partition("Last")[0]
    report = one.console.partition("RIP: 0010:route_find")[2].partition("<TASK>")[2]
    theirs = re.findall(r"\]  ([\w.]+)\+0x(\w+)/", report.partition("RIP: 0033")[0])
    theirs = [f"{name}+{int(offset, 16)}" for name, offset in theirs if "apic_timer" not in name]
    assert re.findall(r"#\d+ +(\S+)", ours) == theirs and "route_update" in ours, (ours, theirs)
    assert "stayed in route_find, called from route_refresh" in screen(one.view())


@functools.cache
def listed(*sources):
    return [json.loads(line) for line in ptdump("--list", "-J", *sources).stdout.splitlines()]


@tap.test
def distinct():
    """no two bugs share a signature"""
    found = [one["signature"] for one in listed(*(dump_of(bug).vmcore for bug in AT_HAND))]
    assert len(set(found)) == len(AT_HAND) and all(" < " in one for one in found), found


def boots_of_null():
    if not tap.FULL:
        return [dumps.named(name) for name in ("stock-6.1-oops", "stock-6.1-no-kdump", tap.ROOT /
                                               "tests/system/triage/secrets.toml")]
    first = scenario.load("stock-6.1-oops")
    return [dumps.of(first), dumps.of(bug_scenario("stock-6.12", "null")),
            *(dumps.of(dataclasses.replace(first, name=f"null-boot-{boot}")) for boot in range(4))]


@tap.test
def stable():
    """boots of one bug, at different addresses, have one signature, which the manifest has too"""
    boots = boots_of_null()
    assert len({one.manifest["kernel"]["kaslr_offset"] for one in boots}) >= len(boots) - 1
    wanted = "bad address: config_apply < config_reload < bugs_write"
    for one in boots:
        assert one.manifest["signature"] == listed(one.vmcore)[0]["signature"] == wanted
        assert f"\nSignature: {wanted}\n" in one.view()


@tap.test
def listing():
    """--list has a line for a dump with no trace, and goes on after a bad one"""
    good, untraced = dumps.named("stock-6.1-oops"), dumps.named("stock-6.1-no-pt")
    with tempfile.NamedTemporaryFile() as bad:
        shutil.copy("/etc/passwd", bad.name)
        done = ptdump("--list", untraced.vmcore, bad.name, good.saved, statuses=(1,))
        assert bad.name in done.stderr
    rows = [line.split("\t") for line in done.stdout.splitlines()]
    assert [row[5] for row in rows] == [str(untraced.vmcore), str(good.saved)]
    assert rows[0][3].startswith("panic: sysrq_handle_crash") and "sysrq triggered" in rows[0][4]
    said = dict(re.findall(r"(DATE|NODENAME|RELEASE): (.*)", good.crash("sys")))
    assert rows[1][1:3] == [said["NODENAME"], said["RELEASE"]]
    assert abs(int(output("date", "+%s", "-d", rows[1][0]))
               - int(output("date", "+%s", "-d", said["DATE"]))) <= 2


for bug in AT_HAND:
    tap.add(f"{bug}: the first screen, or a command on it, has reason and culprit", solved, bug)
for bug in IN_CRASH:
    tap.add(f"{bug}: each suggested command runs in crash", suggested_in_crash, bug)
tap.run()
