# SPDX-License-Identifier: GPL-2.0
"""Debian's kernel source with the logger's series applied, built by patched/build-kernel."""
import functools
from pathlib import Path

from .. import cache, debian
from ..host import SOURCE, log, run
from ..kernel import Kernel


def _build(*arguments: str) -> Kernel:
    name = "-".join(["logger", *arguments])
    if not (cache.root() / "kernels" / name).exists():
        log(f"building {name}, which takes several minutes")
    folder = Path(run(SOURCE / "patched/build-kernel", *arguments).strip())
    release = (folder / "build/include/config/kernel.release").read_text(encoding="ascii")
    return Kernel(release=release.strip(), image=folder / "bzImage",
                  key=(folder / "stamp").read_text(encoding="ascii").strip(),
                  vmlinux=lambda: folder / "vmlinux", build_tree=lambda: folder / "build")


KERNELS = {f"logger-{name}": functools.partial(_build, name) for name in debian.SUITES}
KERNELS["logger-6.12-debug"] = functools.partial(_build, "6.12", "debug")
KERNELS["no-logger-6.12-debug"] = functools.partial(_build, "6.12", "debug", "no-logger")
