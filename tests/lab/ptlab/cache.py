# SPDX-License-Identifier: GPL-2.0
"""The cache in $PTDUMP_LAB. An entry appears whole or not at all, and is built by one caller."""
import contextlib
import fcntl
import hashlib
import os
import shutil
import time
from pathlib import Path
from typing import Callable, Iterator

from .host import log

KEY_FILE = ".key"


def root() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ptdump-lab"
    return Path(os.environ.get("PTDUMP_LAB") or default).absolute()


def digest(*parts: str | bytes | Path) -> str:
    """Make a key. A Path stands for a file's content, or a folder's names and contents."""
    total = hashlib.sha256()
    for part in parts:
        if isinstance(part, Path) and part.is_dir():
            part = " ".join(f"{p.name}={digest(p)}" for p in sorted(part.iterdir()))
        elif isinstance(part, Path):
            part = part.read_bytes()
        total.update(hashlib.sha256(part.encode() if isinstance(part, str) else part).digest())
    return total.hexdigest()[:16]


@contextlib.contextmanager
def lock(name: str) -> Iterator[None]:
    folder = root() / "locks"
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / name.replace("/", "_"), "w", encoding="ascii") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            log(f"waiting for another process to finish {name}")
            fcntl.flock(file, fcntl.LOCK_EX)
        yield


def is_fresh(name: str, key: str) -> bool:
    try:
        return (root() / name / KEY_FILE).read_text(encoding="ascii") == key
    except FileNotFoundError:
        return False


def entry(name: str, key: str, build: Callable[[Path], None]) -> Path:
    """Return the folder `name`, first filling it with build(folder) unless it has this key.

    The folder given to build() is renamed afterwards. A failed build stays in work/ to be
    looked at, and leaves the previous entry as it was.
    """
    final = root() / name
    if is_fresh(name, key):
        return final
    with lock(name):
        if is_fresh(name, key):
            return final
        work = root() / "work" / name.replace("/", "_")
        old = work.with_name(work.name + ".old")
        for leftover in (work, old):
            shutil.rmtree(leftover, ignore_errors=True)
        work.mkdir(parents=True)
        log(f"making {name}")
        start = time.monotonic()
        build(work)
        (work / KEY_FILE).write_text(key, encoding="ascii")
        final.parent.mkdir(parents=True, exist_ok=True)
        if final.exists():
            final.rename(old)
        work.rename(final)
        shutil.rmtree(old, ignore_errors=True)
        log(f"made {name} in {time.monotonic() - start:.0f} s")
    return final
