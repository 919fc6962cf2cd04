# SPDX-License-Identifier: GPL-2.0
"""Debian's own kernels, unpacked from their packages."""
import re
import shutil
from pathlib import Path

from .. import apt, cache, debian, tools
from ..host import NotServed
from ..kernel import Kernel


def vmlinux(release: str) -> Path:
    """Return the vmlinux, with debug information, of a release such as 6.1.0-50-amd64."""
    def build(folder: Path) -> None:
        file = folder.resolve() / f"usr/lib/debug/boot/vmlinux-{release}"
        while not file.exists():  # in newer packages, that is a link to another member
            apt.unpack(f"linux-image-{release}-dbg", folder,
                       f"./{file.relative_to(folder.resolve())}", suite=debian.suite(release))
            file = file.resolve()
        file.rename(folder / "vmlinux")
        shutil.rmtree(folder / "usr")

    return cache.entry(f"vmlinux/{release}", release, build) / "vmlinux"


def _unpack_with(package: str, folder: Path, suite: str, *prefixes: str) -> None:
    """Unpack a package, and those of its dependencies whose names begin so."""
    for name in [package, *apt.depends(package, suite)]:
        if name == package or name.startswith(prefixes):
            apt.unpack(name, folder, suite=suite)


def _headers(release: str) -> Path:
    package = f"linux-headers-{release}"
    tree = f"usr/src/{package}"
    final = cache.root() / "headers" / release

    def build(folder: Path) -> None:
        _unpack_with(package, folder, debian.suite(release), "linux-headers-", "linux-kbuild-")
        makefile = folder / tree / "Makefile"
        text = makefile.read_text(encoding="utf-8")
        makefile.write_text(text.replace("/usr/src/", f"{final}/usr/src/"), encoding="utf-8")

    return cache.entry(f"headers/{release}", cache.digest(str(final)), build) / tree


def of_release(release: str) -> Kernel:
    """Return a release such as 6.1.0-50-amd64."""
    suite = debian.suite(release)
    root = cache.entry(f"kernels/{release}", release, lambda folder: _unpack_with(
        f"linux-image-{release}", folder, suite, "linux-binary-", "linux-modules-"))
    return Kernel(release=release, image=next(root.glob("**/vmlinuz*")), key=release,
                  vmlinux=lambda: vmlinux(release), build_tree=lambda: _headers(release),
                  modules=next(root.glob(f"**/lib/modules/{release}")),
                  build_root=tools.compiler_root if suite == apt.NEXT else None,
                  make_options=("CC=gcc",) if suite == apt.OLD else ())


def _current(metapackage: str, suite: str = apt.SUITE) -> Kernel:
    return of_release(apt.depends(metapackage, suite)[0].removeprefix("linux-image-"))


def _newest_of_debian_13(series: str) -> Kernel:
    found = [re.fullmatch(r"linux-image-([\d.]+\.(\d+)\+deb13-amd64)", name)
             for name in apt.names(f"linux-image-{series}.", apt.NEXT)]
    releases = {int(match[2]): match[1] for match in found if match}
    if not releases:
        raise NotServed(f"Debian 13 no longer serves Linux {series}")
    return of_release(releases[max(releases)])


KERNELS = {
    "stock-5.10": lambda: _current("linux-image-amd64", apt.OLD),
    "stock-6.1": lambda: _current("linux-image-amd64"),
    "stock-6.12": lambda: _current("linux-image-6.12-amd64"),
    "stock-6.12-deb13": lambda: _newest_of_debian_13("6.12"),
    "stock-7.3": lambda: _newest_of_debian_13("7.3"),
}
