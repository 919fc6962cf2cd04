#!/usr/bin/env -S PYTHONPATH=tests/helpers /usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""Solves each of the lab's bugs as a user would. The answers come from the bugs' source."""
import re

import dumps
import tap
from logger.crashes import bug_scenario
from programs import ptdump

AT_HAND = dumps.SHARED_NAMES + dumps.names()


def logger_kernels(bug):
    """The module's CPUs are busy, so the seconds of a lockup overwrite the way into it."""
    return ["logger-6.1", "logger-6.12"] + ["stock-6.1", "stock-6.12"] * ("lockup" not in bug)


def on(*names, logger_bug=None):
    """Test each of these dumps that this run has. A full run adds the bug under each logger."""
    def register(function):
        for name in names:
            if tap.FULL or name in AT_HAND:
                tap.add(f"{name}: {function.__doc__}", lambda one: function(dumps.named(one)), name)
        for kernel in logger_kernels(logger_bug) if tap.FULL and logger_bug else []:
            tap.add(f"{logger_bug} on {kernel}: {function.__doc__}",
                    lambda one: function(dumps.of(one)), bug_scenario(kernel, logger_bug))
    return register


def in_order(text, *patterns):
    assert re.search(".*".join(patterns), text, re.S), f"{patterns} is not in:\n{text}"


def stacks(text):
    """Each call stack in the text, as a list of function names."""
    parts = re.split(r"^(?= +#0 )", text, flags=re.M)[1:]
    return [re.findall(r"^ +#\d+ +([\w.]+)", part, re.M) for part in parts]


def first_screen(one):
    return "\n".join(ptdump(one.vmcore).stdout.splitlines()[:50])


@on("linux-6.1-stack-smash")
def _(one):
    """the first screen has the stray return, and the loop before it"""
    in_order(first_screen(one), r"CPU 1 crashed, task 101 \(sh\)",
             "victim_handle_request, called from victim_write, returned through its_return_thunk "
             "to ffffdead00000000", "loop in victim_parse_header, 48 times")


@on("linux-6.1-stack-smash")
def _(one):
    """the view ends at the first fault, before the report's 348,276 instructions"""
    def count(*options):
        return int(re.search(r"instructions: (\d+)", one.view("-v", "stats", "-c", 1, *options))[1])
    assert (count("-a"), count("-a") - count()) == (9_452_217, 348_276)


@on("linux-6.12-sysrq", "stock-6.12-sysrq")
def _(one):
    """the story ends at the call to panic()"""
    assert stacks(first_screen(one))[0][:3] == ["panic", "sysrq_handle_crash", "__handle_sysrq"]
    in_order(one.view("-v", "insns", "-c", "panic", "-n", 1), "sysrq_handle_crash", "call.*<panic>")


@on("stock-6.1-smash", logger_bug="smash")
def _(one):
    """the first screen has the stray return, and the loop before it"""
    in_order(first_screen(one),
             r"packet_handle, called from packet_receive, returned (through \w+ )?to "
             "ffffff8badf00d00", "loop in packet_copy_fields, 40 times")


@on("stock-6.1-oops", "stock-6.1-no-kdump", logger_bug="null")
def _(one):
    """the look-up that found nothing comes just before the fault"""
    in_order(first_screen(one), "page fault at config_apply", "-> config_lookup",
             "loop in config_lookup, 3 times", "-> config_apply")


@on("stock-6.1-bug-on", "module-6.12-bug-on", logger_bug="bug-on")
def _(one):
    """callers shows who dropped the reference the first time"""
    in_order(first_screen(one), "invalid opcode trap at buffer_put")
    found = stacks(one.view("-v", "callers", "-f", "buffer_put"))
    assert [stack[:2] for stack in found] == [["buffer_put", "buffer_abort"],
                                              ["buffer_put", "buffer_finish"]]


@on("stock-6.12-use-after-free", logger_bug="use-after-free")
def _(one):
    """callers shows the free on the other CPU, with its stack"""
    crashed = re.search(r"CPU (\d+) crashed.*\n.* at session_send", first_screen(one))[1]
    text = one.view("-v", "callers", "-f", "session_destroy")
    assert re.findall(r" on CPU (\d+), task", text) == [str(1 - int(crashed))]
    assert stacks(text)[0][:3] == ["session_destroy", "session_expire", "session_reaper"]
    assert "logger" not in one.tags or "(reaper)" in text


@on("stock-6.1-race", "module-6.1-race", logger_bug="race")
def _(one):
    """-m has the flush between the test and the use, or says that it cannot tell"""
    text = one.view("-v", "calls", "-m", "-f", "queue_has_item", "-f", "queue_flush", "-f",
                    "queue_take")
    order = re.findall(r"-> (queue_\w+)|(order unknown)", text)
    if "logger" in one.tags and ("", "order unknown") in order:
        assert len([call for call, _ in order if call]) == 3
    else:
        assert order == [("queue_has_item", ""), ("queue_flush", ""), ("queue_take", "")], text


@on("stock-6.1-slow-console")
def _(one):
    """the summary says that the cause is gone, gives the log's word, and shows no later work"""
    text = first_screen(one)
    pid = re.search(r"PID: (\d+)", one.console)[1]
    in_order(text, "The cause is not in the trace", "BUG: kernel NULL pointer dereference",
             f"CPU: 1 PID: {pid} Comm: sh", "RIP: 0010:queue_take", "install ptdump-dkms",
             "CPU 1 crashed", "holds only the kernel's report", "CPU 0\n.*begins after the crash")
    assert not re.search("No crash is seen|Call stack|Last calls|meminfo|idle", text), text
    # The emulator agrees that the fault is in neither ring.
    assert not any(event.kind == "fault" and event.ip >> 28 == 0xffffffffc
                   for ring in one.rings for event in ring.events)
    assert "CPU 0: this is later work" in ptdump("-v", "calls", one.saved).stderr
    assert stacks(one.view("-a"))


@on("stock-6.12-deadlock", logger_bug="deadlock")
def _(one):
    """the summary has both holders waiting, and callers has all four acquisitions"""
    crashed, other = stacks(one.view())[:2]
    for stack, holder in (crashed, "account_debit"), (other, "ledger_audit"):
        assert "spin_lock" in stack[stack.index(holder) - 1], stack
        calls = one.view("-v", "calls", "-n", "all", "-f", holder)
        assert len(re.findall(rf"{holder}\+\d+ -> _raw_spin_lock", calls)) == 2


@on("stock-6.1-soft-lockup", logger_bug="soft-lockup")
def _(one):
    """the summary has the polling loop, and none of the watchdog's printing"""
    text = first_screen(one)
    assert stacks(text)[0].index("device_wait_ready") + 1 == stacks(text)[0].index("device_reset")
    in_order(text, "Last calls", r"loop in device_wait_ready, \d+ times")
    assert "printk" not in text


@on("stock-6.1-hard-lockup", logger_bug="hard-lockup")
def _(one):
    """the summary has the spin that the NMI broke into"""
    text = first_screen(one)
    assert "firmware_handshake" in stacks(text)[0]
    # The host sends the NMI when it reads the module's message, which may be before the spin.
    if "firmware_wait_reply" in stacks(text)[0]:
        in_order(text, "an NMI at firmware_wait_reply", r"loop in firmware_wait_reply, \d+ times")
    else:
        in_order(text, "an NMI at ", "_printk")


@on("stock-6.12-stack-overflow", logger_bug="stack-overflow")
def _(one):
    """the recursion is folded, and its way in shows"""
    text = first_screen(one)
    in_order(text, "(double|page) fault", r"recursion in tree_walk, \d+ times", "tree_dump")
    # A frame is a little over 96 bytes, and a stack is 16 KiB.
    assert 100 < int(re.search(r"recursion in tree_walk, (\d+)", text)[1]) < 16384 / 96


@on("stock-6.12-irq-panic", logger_bug="irq-panic")
def _(one):
    """the panic is in an interrupt, just after the reading"""
    in_order(first_screen(one), r"sensor_check\S* \[bugs\] called panic", "sensor_poll",
             "-- interrupt --", "-> sensor_read", "-> sensor_check")


@on("stock-6.1-oops", "logger-6.12-oops")
def _(one):
    """the fault is timed within a millisecond before dmesg's first word of it"""
    logged = re.search(r"\[ *([\d.]+)\] BUG: ", one.console)[1]
    shown = re.search(r", time ([\d.]+)\. ", first_screen(one))[1]
    assert 0 < float(logged) - float(shown) < 0.001
    in_order(one.view("-v", "calls", "-m", "-a", "-t", f"{shown}-{float(logged) + 0.001}"),
             "-> asm_exc_page_fault", r"\] BUG: ")


@on("logger-6.12-oops")
def _(one):
    """-p keeps what the task ran, and nothing else"""
    pid = re.search(r"PID: (\d+)", one.console)[1]
    assert f"crashed, task {pid} " in first_screen(one)
    mine = one.view("-v", "stats", "-n", "all", "-p", pid)
    assert "logger_write" in mine
    thread = re.search(r"switch to (\d+) \(rcu_", one.view("-v", "calls", "-n", "all"))[1]
    its = one.view("-v", "stats", "-n", "all", "-p", thread)
    assert "rcu_gp_" in its and "do_syscall_64" not in its and "rcu_gp_fqs_loop" not in mine


@on("logger-6.12-unload")
def _(one):
    """the gap names the module that has gone"""
    assert re.search(r"gap: code that was unloaded before the dump \(\w+\)",
                     one.view("-v", "calls", "-n", "all"))


@on("stock-6.1-trampolines", "stock-6.12-trampolines", "stock-6.1-oops", "stock-6.12-packets",
    "logger-6.12-oops", "linux-6.1-stack-smash", "linux-6.12-sysrq")
def _(one):
    """the depth never drifts, and only the bug's return goes astray"""
    text = one.view("-v", "calls", "-n", "all", "-a")
    strays = [line for line in text.splitlines() if " returned " in line]
    assert len(strays) == ("smash" in one.name), strays[:3]
    assert not re.search(r"^.{34} {80}\[", text, re.M)
    assert "trampolines" not in one.tags or "bpf_prog_" in text


tap.run()
