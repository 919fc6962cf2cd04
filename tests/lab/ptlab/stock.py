# SPDX-License-Identifier: GPL-2.0
"""Debian's own kernels, unpacked from their packages."""
import shutil
from pathlib import Path

from . import apt, cache


def vmlinux(release: str) -> Path:
    """Return the vmlinux, with debug information, of a release such as 6.1.0-50-amd64."""
    def build(folder: Path) -> None:
        member = f"./usr/lib/debug/boot/vmlinux-{release}"
        apt.unpack(f"linux-image-{release}-dbg", folder, member)
        (folder / member).rename(folder / "vmlinux")
        shutil.rmtree(folder / "usr")

    return cache.entry(f"vmlinux/{release}", release, build) / "vmlinux"
