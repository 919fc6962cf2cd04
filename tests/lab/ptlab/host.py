# SPDX-License-Identifier: GPL-2.0
"""Runs programs on the host, and reports progress and failure."""
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Mapping

SOURCE = Path(__file__).resolve().parent.parent
"""tests/lab"""

JOBS = f"-j{len(os.sched_getaffinity(0))}"


class LabError(Exception):
    """Something that the user can act on; shown without a traceback."""

    status = 1


class NotServed(LabError):
    """The archive no longer has a package, which a test may treat as a reason to skip."""

    status = 69  # EX_UNAVAILABLE


def log(message: str) -> None:
    print(f"lab: {message}\n", end="", file=sys.stderr, flush=True)


def program(name: str) -> Path:
    """Find a program, also in the sbin folders that a user's PATH lacks."""
    found = shutil.which(name, path=f"/usr/bin:/usr/sbin:{os.environ.get('PATH', '')}")
    if not found:
        raise LabError(f"{name} is not installed; see {SOURCE / 'packages.txt'}")
    return Path(found)


def run(*command: str | Path, cwd: Path | None = None,
        env: Mapping[str, str] | None = None) -> str:
    """Return a command's standard output. A failure raises LabError with its last lines."""
    words = [str(word) for word in command]
    # An outer make's job server and variables must not reach the builds started here.
    clean = {k: v for k, v in os.environ.items() if k not in ("MAKEFLAGS", "MFLAGS", "MAKELEVEL")}
    try:
        done = subprocess.run(words, cwd=cwd, env={**clean, "LC_ALL": "C", **(env or {})},
                              stdin=subprocess.DEVNULL, capture_output=True, text=True,
                              errors="replace", check=False)
    except OSError as error:
        raise LabError(f"cannot run {words[0]}: {error.strerror}") from error
    if done.returncode:
        lines = done.stdout.splitlines()[-20:] + done.stderr.splitlines()[-30:]
        tail = [line[:300] for line in lines]
        raise LabError("\n".join([f"{shlex.join(words)} exited {done.returncode}", *tail]))
    return done.stdout
