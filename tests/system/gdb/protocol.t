#!/usr/bin/env -S PYTHONPATH=tests/helpers /usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""The remote protocol itself, with packets that no gdb would send."""
import os
import pty
import signal
import time
from pathlib import Path

import tap
from programs import ptdump
from remote import Remote, framed

SAMPLE = tap.ROOT / "tests/sample/vmcore.xz"
MALFORMED = ["m", "m12", "m,8", "mffffffffffffffff,2", "m10000000000000000,8", "m1,0", "gx", "p",
             "pzz", "Hx0", "Hg99", "T99", "T", "Z0", "Z9,1,1", "Z2,1,0", "Z2,1,100001", "z0,1",
             "c1234", "s1234", "b", "bx", "Cxx", "vCont;", "vCont;t", "vCont;s:99", "vCont;c;",
             "qRcmd,zz", "qRcmd,00", "qXfer:features:read:other.xml:0,10", "?x",
             "qXfer:libraries:read::ffffff,10", "vFile:open:zz", "vFile:pread:1", "m\0",
             "m" * 20000]
WRITES = ["G" + "00" * 136, "P0=0100000000000000", "Mffffffff81000000,1:00", "Xffffffff81000000,0:"]


@tap.test
def refused():
    """a write or a malformed packet gets an error, and changes nothing"""
    with Remote(SAMPLE) as remote:
        before = remote.registers(), remote.position()
        for packet in MALFORMED + WRITES:
            assert remote.ask(packet).startswith("E"), packet
        assert remote.ask("qWhatever") == remote.ask("") == ""
        assert (remote.registers(), remote.position()) == before
    assert remote.child.returncode == 0


@tap.test
def sums():
    """a wrong checksum is asked for again, a reply is sent again, and a cut packet is dropped"""
    with Remote(SAMPLE) as remote:
        stop = remote.ask("?")
        remote.write(b"$g#00")
        assert remote.ask("?") == stop and remote.between.replace(b" ", b"") == b"-+"
        remote.write(b"-")
        assert remote.receive() == stop
        remote.write(b"$m12")
        assert remote.ask("?") == stop and remote.ask("QStartNoAckMode") == "OK"
        remote.write(b"$g#00")
        assert remote.receive() == "E01" and not remote.between.strip()


@tap.test
def no_files():
    """it has no socket, and gives out no file of the machine's"""
    with Remote(SAMPLE) as remote:
        assert remote.ask(f"vFile:open:{str(SAMPLE).encode().hex()},0,0") == "F-1,2"
        assert remote.ask("vFile:pread:3,10,0") == "F-1,9"
        assert remote.ask(f"vFile:unlink:{b'/ptdump-frames'.hex()}") == "F-1,1e"
        opened = [os.readlink(path) for path in Path(f"/proc/{remote.child.pid}/fd").iterdir()]
        assert not [name for name in opened if name.startswith("socket:")], opened


@tap.test
def broken_off():
    """Ctrl-C ends a run where it has come to"""
    with Remote(SAMPLE) as remote:
        remote.ask("Z2,ffffffffff000000,1")
        remote.write(framed("bc") + b"\3")
        assert remote.receive().startswith("T02")
        assert remote.ask("bs").startswith("T05")


@tap.test
def kept_waiting():
    """while a reply is owed, gdb gets a byte every second"""
    with Remote(SAMPLE) as remote:
        remote.ask("Z2,ffffffffff000000,1")
        remote.write(framed("bc"))
        assert os.read(remote.back, 1) == b"+"
        remote.child.send_signal(signal.SIGSTOP)
        time.sleep(1.2)
        remote.child.send_signal(signal.SIGCONT)
        assert os.read(remote.back, 1) == b" "


@tap.test
def monitor():
    """monitor takes what users type, and names the cause of an error"""
    with Remote(SAMPLE) as remote:
        position = remote.position()
        assert remote.monitor(" WHERE\t") == remote.monitor("where")
        assert remote.monitor("value $RAX") == remote.monitor("value %rax")
        assert remote.monitor("stack").partition("\n")[2] == ptdump(
            "-v", "stack", "-c", "panic", SAMPLE).stdout.partition("\n")[2]
        assert remote.monitor("") == remote.monitor("help") and "monitor goto" in remote.printed
        for command, cause in (("goto", "expected a position"), ("goto 9:0+0", "CPU 9"),
                               ("goto 0:1+5", "no instruction"), ("where 1", "no argument"),
                               (f"goto {position}0", "one with -a"), ("jump", "no such command"),
                               ("value jiffys", "nearest"), ("value jiffies/16", "at most 8")):
            assert cause in remote.monitor(command).partition("error: ")[2], remote.printed
        remote.ask("bs")
        remote.go_to(position.replace("+", " + "))
        assert remote.position() == position


@tap.test
def usage():
    """--gdb says what it does not go with, and that it is not for a terminal"""
    for words, cause in ((["-v", "calls", SAMPLE], "no option but"), ([SAMPLE, "out"], "no OUTDIR"),
                         (["--list", SAMPLE], "--list takes")):
        assert cause in ptdump("--gdb", *words, statuses=(2,), input="").stderr
    assert "target remote" in ptdump("--gdb", SAMPLE, statuses=(2,), stdin=pty.openpty()[1]).stderr
    assert "nothing-here" in ptdump("--gdb", "nothing-here", statuses=(1,), input="").stderr


tap.run()
