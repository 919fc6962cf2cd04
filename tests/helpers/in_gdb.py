# SPDX-License-Identifier: GPL-2.0
"""Runs inside gdb. Each of its commands prints one line of JSON, after "@@"."""
import json

import gdb

REGISTERS = "rax rbx rcx rdx rsi rdi rbp rsp r8 r9 r10 r11 r12 r13 r14 r15 rip".split()


def registers(frame):
    found = {}
    for name in REGISTERS:
        try:
            found[name] = int(frame.read_register(name)) % 2**64
        except gdb.error:
            pass
    return found


def frames(frame):
    """Those that gdb makes up from debuginfo, for inlined and tail calls, are left out."""
    while frame:
        if frame.type() not in (gdb.INLINE_FRAME, gdb.TAILCALL_FRAME):
            yield frame.pc(), frame.name()
        frame = frame.older()


class State(gdb.Command):
    def invoke(self, argument, from_tty):
        frame, line = gdb.newest_frame(), gdb.selected_frame().find_sal()
        state = {"where": gdb.execute("monitor where", to_string=True),
                 "thread": gdb.selected_thread().name}
        if "registers" in argument:
            state["registers"] = registers(frame)
        if "frames" in argument:
            state["frames"] = list(frames(frame))
            state["line"] = line.symtab and [line.symtab.filename.split("/")[-1], line.line]
        print("@@" + json.dumps(state))


State("state", gdb.COMMAND_USER)
