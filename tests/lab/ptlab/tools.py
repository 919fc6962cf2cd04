# SPDX-License-Identifier: GPL-2.0
"""Debian 13's crash, makedumpfile and libipt, made usable on a Debian 12 host."""
import os
import shutil
from pathlib import Path

from . import apt, cache
from .host import LabError, program, run

TRIXIE_PACKAGES = "crash,makedumpfile,libipt2,libjansson4,libdw1t64"
LIBRARIES = "usr/lib/x86_64-linux-gnu"
PROGRAMS = {"crash-8.0.6": "usr/bin/crash", "makedumpfile-1.7.6": "usr/bin/makedumpfile"}
NAMES = [*PROGRAMS, "libipt-2.1"]

# The root's loader falls back on the host's libraries for what the root lacks. That is how an
# extension built on the host finds Zydis 4.0, which Debian 13 does not have.
WRAPPER = f"""#!/bin/sh
root=$(dirname "$(readlink -f "$0")")/../../trixie
libraries=$root/{LIBRARIES}
exec "$libraries/ld-linux-x86-64.so.2" \\
    --library-path "${{LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}}$libraries" "$root/PROGRAM" "$@"
"""


def trixie() -> Path:
    """Return a minimal Debian 13 root."""
    def build(folder: Path) -> None:
        if os.geteuid():
            raise LabError("debootstrap needs root; run `lab trixie` once as root, "
                           f"with PTDUMP_LAB={cache.root()}")
        run(program("debootstrap"), "--variant=minbase", f"--include={TRIXIE_PACKAGES}",
            "trixie", folder, apt.archives()[apt.SUITE])
        shutil.rmtree(folder / "var/cache/apt/archives")

    return cache.entry("trixie", cache.digest(TRIXIE_PACKAGES), build)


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
