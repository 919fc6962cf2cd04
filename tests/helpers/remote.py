# SPDX-License-Identifier: GPL-2.0
"""Speaks gdb's remote protocol to vmcore-ptdump --gdb, with no gdb."""
import os
import re
import subprocess
from pathlib import Path

PROGRAM = Path(__file__).resolve().parents[2] / "build/vmcore-ptdump"
REGISTERS = "rax rbx rcx rdx rsi rdi rbp rsp r8 r9 r10 r11 r12 r13 r14 r15 rip".split()
PACKET = re.compile(rb"\$([^#]*)#(..)", re.S)


def framed(text: str) -> bytes:
    return b"$%s#%02x" % (text.encode("latin-1"), sum(text.encode("latin-1")) % 256)


class Remote:
    def __init__(self, *arguments: str | Path) -> None:
        self.child = subprocess.Popen([PROGRAM, "--gdb", *arguments], stdin=subprocess.PIPE,
                                      stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        assert self.child.stdin and self.child.stdout
        self.to, self.back = self.child.stdin.fileno(), self.child.stdout.fileno()
        self.unread = self.between = b""
        self.printed = ""

    def __enter__(self) -> "Remote":
        return self

    def __exit__(self, *_: object) -> None:
        self.child.communicate(timeout=60)

    def write(self, data: bytes) -> None:
        while data:
            data = data[os.write(self.to, data):]

    def receive(self) -> str:
        """The next reply. What is to be printed is added to `printed`."""
        while not (found := PACKET.search(self.unread)):
            more = os.read(self.back, 1 << 16)
            assert more, "the program has ended"
            self.unread += more
        assert sum(found[1]) % 256 == int(found[2], 16), found
        self.between, self.unread = self.unread[:found.start()], self.unread[found.end():]
        text = found[1].decode("latin-1")
        if text[:1] != "O" or text == "OK":
            return text
        self.printed += bytes.fromhex(text[1:]).decode()
        return self.receive()

    def ask(self, text: str) -> str:
        self.printed = ""
        self.write(framed(text))
        return self.receive()

    def monitor(self, command: str) -> str:
        assert self.ask("qRcmd," + command.encode().hex()) == "OK"
        return self.printed

    def position(self) -> str:
        return str(re.findall(r"at (\S+), time", self.monitor("where"))[0])

    def go_to(self, position: str) -> None:
        assert self.monitor(f"goto {position}").startswith("Type continue"), self.printed
        self.ask("c")

    def registers(self) -> dict[str, int]:
        words = zip(REGISTERS, re.findall(".{16}", self.ask("g")))
        return {name: int.from_bytes(bytes.fromhex(word), "little") for name, word in words
                if "x" not in word}

    def memory(self, address: int, size: int) -> int | None:
        reply = self.ask(f"m{address:x},{size:x}")
        return int.from_bytes(bytes.fromhex(reply), "little") if len(reply) == 2 * size else None
