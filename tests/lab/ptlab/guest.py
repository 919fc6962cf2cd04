# SPDX-License-Identifier: GPL-2.0
"""Runs a guest under the lab's QEMU, in software emulation and with no network."""
import json
import re
import socket
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from . import qemu
from .host import LabError, program, run

# Without ERMS the kernel copies words, not bytes, and TCG runs each round of a REP on its own.
CPU = "Skylake-Client,level=0x15,check=off,-erms"
PT_DEVICE = "/machine/peripheral/pt"
MONITOR_REQUEST = re.compile(r"lab-monitor: (.*)")


@dataclass
class Machine:
    """The emulated hardware."""

    cpus: int = 2
    memory: int = 384
    """MiB"""
    cpu_flags: str = ""
    has_pt: bool = True
    pt: dict[str, bool | int] = field(default_factory=dict)
    """Properties of the intel-pt device."""
    extra: list[str] = field(default_factory=list)
    """More arguments for QEMU."""
    slow_console: bool = False
    """ttyS0 takes as long as a real line at the speed that the guest sets."""

    def arguments(self) -> list[str]:
        # A virtual clock (2 ns an instruction) keeps the host's load out of the guest's timing.
        words = ["-nodefaults", "-no-user-config", "-display", "none", "-nic", "none",
                 "-L", "/usr/share/qemu", "-L", "/usr/share/seabios",
                 "-machine", "pc,smm=off", "-accel", "tcg,thread=single", "-icount", "shift=1",
                 "-cpu", f"{CPU},{self.cpu_flags}".rstrip(","), "-smp", str(self.cpus),
                 "-m", str(self.memory), "-device", "vmcoreinfo",
                 "-chardev", "file,id=ttyS0,path=console.txt",
                 "-device", f"isa-serial,chardev=ttyS0,paced={json.dumps(self.slow_console)}",
                 "-chardev", "file,id=ttyS1,path=ttyS1.txt", "-device", "isa-serial,chardev=ttyS1"]
        if self.has_pt:
            options = "".join(f",{name}={json.dumps(value)}" for name, value in self.pt.items())
            words += ["-device", f"intel-pt,id=pt{options}"]
        return words + self.extra


def disk(path: Path) -> list[str]:
    """Return the arguments that attach a raw image as the next /dev/vdX."""
    return ["-drive", f"file={str(path).replace(',', ',,')},format=raw,if=virtio,cache=unsafe"]


class Guest:
    """A running QEMU, to be used in a `with` statement.

    ttyS0 goes to console.txt in the folder, and ttyS1 to ttyS1.txt. A guest that reboots or
    powers off is paused instead, so that its memory and truth can still be saved.
    """

    def __init__(self, machine: Machine, folder: Path, *arguments: str | Path,
                 may_reboot: bool = False) -> None:
        self.folder = folder
        self._has_pt = machine.has_pt
        self._requests_served = 0
        for name in ("console.txt", "ttyS1.txt"):
            (folder / name).write_bytes(b"")
        ours, theirs = socket.socketpair()
        with ours, theirs, open(folder / "qemu.txt", "wb") as messages:
            # setpriv ends QEMU if this process dies without doing so.
            self._process = subprocess.Popen(
                [program("setpriv"), "--pdeathsig", "KILL", qemu.binary(), *machine.arguments(),
                 "-no-shutdown", *([] if may_reboot else ["-no-reboot"]),
                 "-chardev", f"socket,id=qmp,fd={theirs.fileno()}", "-mon", "qmp,mode=control",
                 *arguments], cwd=folder, stdin=subprocess.DEVNULL, stdout=messages,
                stderr=messages, pass_fds=[theirs.fileno()])
            self._qmp = ours.makefile("rw", encoding="utf-8")
        self.qmp("qmp_capabilities")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait()

    def console(self, name: str = "console.txt") -> str:
        return (self.folder / name).read_bytes().decode(errors="replace").replace("\r", "")

    def failure(self, reason: str) -> LabError:
        """Make an error that shows the last things the guest and QEMU said."""
        tail = [line for name in ("console.txt", "ttyS1.txt", "qemu.txt")
                for line in self.console(name).splitlines()[-25:]]
        return LabError("\n".join([f"{reason}; see {self.folder}", *tail]))

    def qmp(self, command: str, arguments: dict[str, Any] | None = None) -> Any:
        """Run a QMP command and return its result."""
        try:
            self._qmp.write(json.dumps({"execute": command, "arguments": arguments or {}}) + "\n")
            self._qmp.flush()
            for reply in map(json.loads, self._qmp):
                if "return" in reply:
                    return reply["return"]
                if "error" in reply:
                    raise self.failure(f"QEMU refused {command}: {reply['error']['desc']}")
        except ConnectionError:
            pass
        raise self.failure(f"QEMU exited with status {self._process.wait()}")

    def monitor(self, line: str) -> str:
        """Run a command of the human monitor, such as `nmi`, and return what it prints."""
        return str(self.qmp("human-monitor-command", {"command-line": line}))

    def wait_for(self, pattern: str, timeout: float = 900) -> re.Match[str]:
        """Wait until a line on either serial port matches.

        Meanwhile, each console line "lab-monitor: COMMAND" is passed to the monitor.
        """
        deadline = time.monotonic() + timeout
        while True:
            ended = self.qmp("query-status")["status"] == "shutdown"
            text = "".join(self.console(name).rpartition("\n")[0] + "\n"
                           for name in ("console.txt", "ttyS1.txt"))
            for request in MONITOR_REQUEST.findall(text)[self._requests_served:]:
                self._requests_served += 1
                self.monitor(request)
            if match := re.search(pattern, text, re.M):
                return match
            if ended or time.monotonic() > deadline:
                how = "reset or powered off" if ended else f"ran for {timeout} s"
                raise self.failure(f"the guest {how} without printing /{pattern}/")
            time.sleep(0.1)

    def run_for(self, seconds: float) -> None:
        """Wait until this much time has passed for the guest. It needs the PT unit."""
        def now() -> float:
            return int(self.qmp("qom-get", {"path": PT_DEVICE, "property": "clock"})) / 1e9

        end = now() + seconds
        while now() < end:
            if self.qmp("query-status")["status"] != "running":
                raise self.failure(f"the guest did not run for {seconds} s more")
            time.sleep(0.1)

    def dump_memory(self, path: Path, form: str = "elf", paging: bool = False) -> None:
        """Pause, and dump as a hypervisor does: elf, kdump-zlib, kdump-lzo or kdump-snappy."""
        self.qmp("stop")
        self.qmp("dump-guest-memory",
                 {"paging": paging, "protocol": f"file:{path}", "format": form})
        path.chmod(0o644)

    def save_truth(self, folder: Path) -> None:
        """Pause, and write what each ring holds and what really ran."""
        self.qmp("stop")
        folder.mkdir(exist_ok=True)
        if self._has_pt:
            self.qmp("qom-set", {"path": PT_DEVICE, "property": "save-truth", "value": str(folder)})
        for ips in folder.glob("ips.*[0-9]"):
            run("xz", "-0", "--force", ips)
        for values in folder.glob("values.*[0-9]"):
            run("zstd", "-1", "--quiet", "--rm", "--force", values)
