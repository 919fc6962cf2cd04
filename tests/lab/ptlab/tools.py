# SPDX-License-Identifier: GPL-2.0
"""Debian 13's crash, gdb, makedumpfile, libipt and compiler, made usable on a Debian 12 host."""
import os
import shutil
from pathlib import Path

from . import apt, cache
from .host import LabError, program, run

TRIXIE_PACKAGES = "crash,gdb,makedumpfile,libipt2,libjansson4,libdw1t64"
COMPILER_PACKAGES = "gcc-14,make,kmod,pahole,libelf1t64,libssl3t64,libdw1t64"
LIBRARIES = "usr/lib/x86_64-linux-gnu"
PROGRAMS = {"crash-8.0.6": "usr/bin/crash", "makedumpfile-1.7.6": "usr/bin/makedumpfile",
            "gdb-16": "usr/bin/gdb"}
NAMES = [*PROGRAMS, "libipt-2.1"]

# The root's loader falls back on the host's libraries for what the root lacks. That is how an
# extension built on the host finds Zydis 4.0, which Debian 13 does not have.
WRAPPER = f"""#!/bin/sh
root=$(dirname "$(readlink -f "$0")")/../../trixie
libraries=$root/{LIBRARIES}
exec "$libraries/ld-linux-x86-64.so.2" \\
    --library-path "${{LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}}$libraries" "$root/PROGRAM" "$@"
"""


def _root(name: str, packages: str) -> Path:
    def build(folder: Path) -> None:
        if os.geteuid():
            raise LabError(f"debootstrap needs root to make {name}; run this once as root, "
                           f"with PTDUMP_LAB={cache.root()}")
        run(program("debootstrap"), "--variant=minbase", f"--include={packages}",
            apt.NEXT, folder, apt.archives()[apt.SUITE])
        shutil.rmtree(folder / "var/cache/apt/archives")

    return cache.entry(name, cache.digest(packages), build)


def trixie() -> Path:
    """Return a minimal Debian 13 root."""
    return _root("trixie", TRIXIE_PACKAGES)


def compiler_root() -> Path:
    """Return a Debian 13 root that can build modules for its kernels."""
    return _root("trixie-compiler", COMPILER_PACKAGES)


def inside(root: Path, *command: str | Path) -> list[str | Path]:
    """Return a command that runs this one in a root, with the lab's cache at its usual path."""
    script = ('mkdir -p "$0$1" && mount --bind "$1" "$0$1" && mount -t proc proc "$0/proc" && '
              'shift && exec chroot "$0" "$@"')
    return ["unshare", "--mount", "sh", "-c", script, root, cache.root(), *command]


def tool(name: str) -> Path:
    """Return a wrapper that runs one of PROGRAMS, or the folder that holds libipt 2.1 alone."""
    root = trixie()
    if name not in PROGRAMS:
        def copy_library(folder: Path) -> None:
            shutil.copy(root / LIBRARIES / "libipt.so.2", folder)

        return cache.entry(f"tools/{name}", "1", copy_library)

    script = WRAPPER.replace("PROGRAM", PROGRAMS[name])
    command = Path(PROGRAMS[name]).name

    def write_wrapper(folder: Path) -> None:
        (folder / command).write_text(script, encoding="ascii")
        (folder / command).chmod(0o755)

    return cache.entry(f"tools/{name}", cache.digest(script), write_wrapper) / command
