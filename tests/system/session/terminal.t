#!/usr/bin/env -S PYTHONPATH=tests/helpers /usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""The extension is a good guest in a real crash, driven through a terminal as a person would."""
import contextlib
import functools
import os
import pty
import re
import resource
import select
import signal
import tempfile
import time
from pathlib import Path

import dumps
import tap
from programs import EXTEND

PROMPT = b"crash> "
PROGRESS_AND_CONTROLS = r"ptdump: [^\r]*%|\r|\x1b\[[0-9;?]*[a-zA-Z]"
ENDLESS = "ptdump -v insns -n all -a"
RELEASES = ["8.0.2"] + ["8.0.6"] * tap.FULL


class Session:
    def __init__(self, release, folder):
        dump = dumps.named("stock-6.1-smash")
        command = [*dump.crash_command(release), dump.vmcore]
        self.folder, self.rings = folder, dump.rings
        (folder / "tmp").mkdir()
        self.pid, self.terminal = pty.fork()
        if not self.pid:
            os.chdir(folder)
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            os.execve(command[0], command, {"PATH": "/usr/bin:/bin", "TERM": "xterm",
                                            "HOME": str(folder), "TMPDIR": str(folder / "tmp")})
        self.read_until(PROMPT, 600)
        self.run("set scroll off")
        self.run(EXTEND)
        # gdb reads debuginfo, and glibc makes thread stacks and heaps, once and for good.
        self.summary = self.run("ptdump")
        self.run("ptdump warm-up")
        # So does glibc load its modules for looking up users.
        assert "no home folder ~nobody-at-all" in self.run("ptdump -r ~nobody-at-all/out")
        self.held = self.holdings()

    def close(self):
        os.kill(self.pid, signal.SIGKILL)
        os.waitpid(self.pid, 0)

    def read_until(self, text, timeout=120):
        seen = b""
        deadline = time.monotonic() + timeout
        while text not in seen:
            assert time.monotonic() < deadline, f"no {text} after: {seen[-500:]}"
            if select.select([self.terminal], [], [], 0.1)[0]:
                seen = seen[-1000000:] + os.read(self.terminal, 65536)
        return re.sub(PROGRESS_AND_CONTROLS, "", seen.decode(errors="replace"))

    def type(self, text):
        os.write(self.terminal, text.encode())

    def run(self, command):
        self.type(command + "\n")
        return self.read_until(PROMPT).partition("\n")[2].removesuffix(PROMPT.decode())

    def wait_until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, "the command never got going"
            time.sleep(0.002)

    def holdings(self):
        """Open files, mapped files, threads, the working directory and the signals caught."""
        proc = Path(f"/proc/{self.pid}")
        return (sorted(re.sub(r"\[\d+\]", "", os.readlink(fd)) for fd in (proc / "fd").iterdir()),
                sorted(re.sub(r"#\d+", "", path)
                       for path in set(re.findall(r" (/.*)", (proc / "maps").read_text()))),
                re.findall(r"(?:Threads|SigBlk|SigCgt|Umask):.*", (proc / "status").read_text()),
                os.readlink(proc / "cwd"), os.listdir(self.folder / "tmp"))

    def anonymous_kib(self):
        return int(re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{self.pid}/status").read_text())[1])

    def is_as_before(self):
        assert self.run("ptdump") == self.summary
        now = self.holdings()
        assert now == self.held, [(a, b) for a, b in zip(now, self.held) if a != b]


@functools.cache
def session_of(release):
    folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
    return cleanup.enter_context(contextlib.closing(Session(release, folder)))


def in_each_release(function):
    for release in RELEASES:
        tap.add(f"crash {release}: {function.__doc__}", lambda one: function(session_of(one)),
                release)


@in_each_release
def help_text(session):
    """help ptdump gives the options and the views"""
    # Its examples show the prompt, which on the terminal we would take for the real one.
    session.run("help ptdump > asked")
    text = (session.folder / "asked").read_text()
    for words in ("ptdump [options] [OUTDIR]", "-c CPUS", "-v VIEW", "branches", "EXAMPLES"):
        assert words in text, text
    assert "--vmlinux" not in text
    session.run("ptdump help > typed")
    assert (session.folder / "typed").read_text() == text


@in_each_release
def redirection(session):
    """pipes and redirection get the same text as the terminal"""
    assert "[bugs]" in session.summary
    # crash may prompt again before the pipe's reader has finished.
    session.run("ptdump | sh -c 'cat >partly; mv partly piped'")
    session.wait_until((session.folder / "piped").exists)
    assert (session.folder / "piped").read_text() == session.summary
    assert session.run("ptdump > file") + session.run("ptdump >> file") == ""
    assert (session.folder / "file").read_text() == 2 * session.summary
    session.is_as_before()


@in_each_release
def bad_usage(session):
    """bad usage says what is wrong"""
    assert re.search(r"ptdump: .*nonsense.*help ptdump", session.run("ptdump -v nonsense"), re.S)
    session.is_as_before()


@in_each_release
def outdirs(session):
    """an absolute or nested OUTDIR leaves the working directory alone"""
    (session.folder / "a/b").mkdir(parents=True)
    for path in (session.folder / "absolute", "a/b/nested"):
        session.run(f"ptdump -r {path}")
        assert (session.folder / path / "manifest.json").exists()
    session.run("ptdump -r ~/at-home")
    assert (session.folder / "at-home/manifest.json").exists()
    session.is_as_before()


@in_each_release
def interrupt_view(session):
    """Ctrl-C ends a view, even one that waits for a reader"""
    session.type(ENDLESS + "\n")
    session.read_until(b"\nffffffff")
    session.type("\x03")
    session.read_until(PROMPT, 10)
    session.is_as_before()
    session.type(ENDLESS + " | sh -c 'head -c 1 >started; exec sleep 100'\n")
    session.wait_until((session.folder / "started").exists)
    time.sleep(1)
    session.type("\x03")
    session.read_until(PROMPT, 10)
    session.is_as_before()


@in_each_release
def interrupt_anywhere(session):
    """Ctrl-C at any moment leaves the rings whole or no OUTDIR, and leaks nothing"""
    interrupted, before = 0, session.anonymous_kib()
    for delay in (0, 0.002, 0.005, 0.01, 0.02, 0.04, 0.08, 0.12, 0.2):
        outdir = session.folder / f"after-{delay}"
        # The export keeps it running: a Ctrl-C that comes at the prompt would test only crash.
        session.type(f"ptdump -x timeline -n all {outdir}\n")
        session.wait_until(outdir.exists)
        time.sleep(delay)
        if not (outdir / "summary.txt").exists():
            session.type("\x03")
        session.read_until(PROMPT, 10)
        interrupted += not (outdir / "summary.txt").exists()
        assert not outdir.exists() or all((outdir / ring.path.name).read_bytes()
                                          == ring.path.read_bytes() for ring in session.rings)
    assert interrupted >= 3
    session.is_as_before()
    tap.note(f"{interrupted} runs interrupted; memory grew {session.anonymous_kib() - before} KiB")
    assert session.anonymous_kib() - before < 16384


@in_each_release
def closed_pager(session):
    """a closed pager or pipe ends a view quietly"""
    assert "ptdump:" not in session.run(ENDLESS + " | sh -c 'head -n 3 >partly; mv partly three'")
    session.wait_until((session.folder / "three").exists)
    assert len((session.folder / "three").read_text().splitlines()) == 3
    session.run("set scroll on")
    session.type(ENDLESS + "\n")
    session.read_until(b"MORE")
    session.type("q")
    assert "ptdump:" not in session.read_until(PROMPT, 10)
    session.run("set scroll off")
    session.is_as_before()


@in_each_release
def full_disk(session):
    """a full disk is reported, and leaves nothing that looks finished"""
    assert "No space left on device" in session.run(ENDLESS + " > /dev/full")
    for size in (4096, 1 << 20):
        resource.prlimit(session.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
        text = session.run(f"ptdump full-{size}")
        resource.prlimit(session.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        assert "File too large" in text, text
        assert not (session.folder / f"full-{size}/manifest.json").exists()
    session.is_as_before()


@in_each_release
def unload(session):
    """extend -u unloads it, and it loads again"""
    extension = str(tap.ROOT / "ptdump.so")
    assert "unloaded" in session.run(f"extend -u {extension}")
    assert not [path for path in session.holdings()[1] if path == extension or "(deleted)" in path]
    assert "command not found" in session.run("ptdump")
    session.run(f"extend {extension}")
    session.is_as_before()


with contextlib.ExitStack() as cleanup:
    tap.run()
