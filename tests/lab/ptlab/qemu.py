# SPDX-License-Identifier: GPL-2.0
"""Builds Debian's QEMU with the PT unit in tests/lab/qemu."""
import filecmp
import shutil
from pathlib import Path

from . import apt, cache
from .host import JOBS, SOURCE, run

UNIT = SOURCE / "qemu"
PROGRAM = "qemu-system-x86_64"
CONFIGURE = ["--target-list=x86_64-softmmu", "--without-default-features", "--enable-tcg",
             "--without-default-devices", "--with-devices-x86_64=lab", "--enable-lzo",
             "--enable-snappy", "--enable-fdt=system", "--disable-debug-info", "--disable-werror",
             "--disable-install-blobs", "--disable-pie", "--extra-ldflags=-no-pie",
             "--with-git-submodules=ignore"]
DEBIAN_PATH = {"PATH": "/usr/bin:/bin"}  # meson and Python must be each other's


def key() -> str:
    """Debian's revisions of QEMU 7.2 do not change a trace, so they are not part of the key."""
    return cache.digest(UNIT, *CONFIGURE)


def _copy_if_changed(source: Path, target: Path) -> None:
    if not target.exists() or not filecmp.cmp(source, target, shallow=False):
        shutil.copyfile(source, target)


def _add_unit(tree: Path) -> None:
    unit = tree / "target/i386/tcg/intel-pt"
    unit.mkdir(exist_ok=True)
    patch, applied = UNIT / "hooks.patch", unit / "hooks.patch"
    if not applied.exists() or not filecmp.cmp(patch, applied, shallow=False):
        if applied.exists():
            run("patch", "-p1", "-R", "-i", applied, cwd=tree)
            applied.unlink()
        run("patch", "-p1", "--dry-run", "-i", patch, cwd=tree)
        run("patch", "-p1", "-i", patch, cwd=tree)
    for file in UNIT.iterdir():
        _copy_if_changed(file, unit / file.name)
    _copy_if_changed(UNIT / "devices.mak", tree / "configs/devices/x86_64-softmmu/lab.mak")


def binary() -> Path:
    """Return the emulator. The build tree is kept, so a change to the unit takes seconds."""
    def fetch(folder: Path) -> None:
        apt.source("qemu", folder).rename(folder / "tree")

    def build(folder: Path) -> None:
        with cache.lock("qemu-build"):
            tree = cache.entry("qemu/source", cache.digest(*CONFIGURE), fetch) / "tree"
            _add_unit(tree)
            objects = tree / "objects"
            if not (objects / "build.ninja").exists():
                objects.mkdir(exist_ok=True)
                run("../configure", *CONFIGURE, cwd=objects, env=DEBIAN_PATH)
            run("ninja", JOBS, PROGRAM, cwd=objects, env=DEBIAN_PATH)
            shutil.copy(objects / PROGRAM, folder)

    return cache.entry(f"qemu/{key()}", key(), build) / PROGRAM
