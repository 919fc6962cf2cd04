# SPDX-License-Identifier: GPL-2.0
"""Debian's own kernels, unpacked from their packages."""
import shutil
from pathlib import Path

from .. import apt, cache
from ..kernel import Kernel


def vmlinux(release: str) -> Path:
    """Return the vmlinux, with debug information, of a release such as 6.1.0-50-amd64."""
    def build(folder: Path) -> None:
        member = f"./usr/lib/debug/boot/vmlinux-{release}"
        apt.unpack(f"linux-image-{release}-dbg", folder, member)
        (folder / member).rename(folder / "vmlinux")
        shutil.rmtree(folder / "usr")

    return cache.entry(f"vmlinux/{release}", release, build) / "vmlinux"


def _headers(release: str) -> Path:
    package = f"linux-headers-{release}"
    tree = f"usr/src/{package}"
    final = cache.root() / "headers" / release

    def build(folder: Path) -> None:
        apt.unpack(package, folder)
        for name in apt.depends(package):
            if name.startswith(("linux-headers-", "linux-kbuild-")):
                apt.unpack(name, folder)
        makefile = folder / tree / "Makefile"
        text = makefile.read_text(encoding="utf-8")
        makefile.write_text(text.replace("/usr/src/", f"{final}/usr/src/"), encoding="utf-8")

    return cache.entry(f"headers/{release}", cache.digest(str(final)), build) / tree


def of_release(release: str) -> Kernel:
    """Return a release such as 6.1.0-50-amd64."""
    package = f"linux-image-{release}"
    root = cache.entry(f"kernels/{release}", release, lambda folder: apt.unpack(package, folder))
    return Kernel(release=release, image=root / f"boot/vmlinuz-{release}", key=release,
                  vmlinux=lambda: vmlinux(release), build_tree=lambda: _headers(release),
                  modules=next(root.glob(f"**/lib/modules/{release}")))


def _current(metapackage: str) -> Kernel:
    return of_release(apt.depends(metapackage)[0].removeprefix("linux-image-"))


KERNELS = {
    "stock-6.1": lambda: _current("linux-image-amd64"),
    "stock-6.12": lambda: _current("linux-image-6.12-amd64"),
}
