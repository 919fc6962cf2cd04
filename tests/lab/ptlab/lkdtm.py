# SPDX-License-Identifier: GPL-2.0
"""The kernel's own module of test crashes, which Debian has as source but does not build."""
import shutil
from pathlib import Path

from . import apt, cache, debian
from .host import SOURCE, run

ADDITIONS = SOURCE / "modules/lkdtm"


def source(release: str) -> Path:
    """Return a folder that builds lkdtm.ko, from the source of a release's series."""
    package = f"linux-source-{debian.series(release)}"
    suite = debian.suite(release)

    def build(folder: Path) -> None:
        archive = f"./usr/src/{package}.tar.xz"
        apt.unpack(package, folder, archive, suite=suite)
        run("tar", "-xf", archive, "--no-same-owner", "--strip-components=3",
            f"{package}/drivers/misc/lkdtm", cwd=folder)
        shutil.rmtree(folder / "usr")
        shutil.copytree(ADDITIONS, folder / "lkdtm", dirs_exist_ok=True)

    key = cache.digest(apt.describe(package, suite)["Version"], ADDITIONS)
    return cache.entry(f"lkdtm/{package}", key, build) / "lkdtm"
