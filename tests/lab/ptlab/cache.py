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


def _has_key(folder: Path, key: str) -> bool:
    try:
        return (folder / KEY_FILE).read_text(encoding="ascii") == key
    except FileNotFoundError:
        return False


def entry(name: str, key: str, build: Callable[[Path], None], keep_previous: bool = False) -> Path:
    """Return the folder `name`, first filling it with build(folder) unless it has this key.

    The folder given to build() is renamed afterwards. A failed build stays in work/ to be
    looked at, and leaves the entry as it was. With keep_previous the entry that was replaced is
    kept, so that going to and fro between two checkouts does not rebuild it each time.
    """
    final = root() / name
    if _has_key(final, key):
        return final
    with lock(name):
        if _has_key(final, key):
            return final
        work = root() / "work" / name.replace("/", "_")
        previous = work.with_name(work.name + ".previous")
        shutil.rmtree(work, ignore_errors=True)
        if _has_key(previous, key):
            previous.rename(work)
        else:
            work.mkdir(parents=True)
            log(f"making {name}")
            start = time.monotonic()
            build(work)
            (work / KEY_FILE).write_text(key, encoding="ascii")
            log(f"made {name} in {time.monotonic() - start:.0f} s")
        shutil.rmtree(previous, ignore_errors=True)
        final.parent.mkdir(parents=True, exist_ok=True)
        if final.exists():
            final.rename(previous)
        work.rename(final)
        if not keep_previous:
            shutil.rmtree(previous, ignore_errors=True)
    return final
