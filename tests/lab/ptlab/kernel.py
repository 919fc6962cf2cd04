# SPDX-License-Identifier: GPL-2.0
"""What the lab needs to know of a kernel, and the modules that go with one."""
import lzma
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterable

from . import cache, tools
from .host import JOBS, run


@dataclass(frozen=True)
class Kernel:
    """The callables fetch or build their part on first use."""

    release: str
    image: Path
    key: str
    """Changes whenever the kernel does."""
    vmlinux: Callable[[], Path]
    build_tree: Callable[[], Path]
    """For `make -C TREE M=...`."""
    modules: Path | None = None
    """A folder with the kernel's own modules somewhere under it."""
    build_root: Callable[[], Path] | None = None
    """A root with the compiler that modules need, if the host's will not do."""
    make_options: tuple[str, ...] = ()

    def own_modules(self, names: Iterable[str]) -> dict[str, bytes]:
        """Return these modules after those they need. A name with no file is built in."""
        files = {path.name.split(".")[0].replace("-", "_"): path
                 for path in (self.modules.rglob("*.ko*") if self.modules else ())}
        found: dict[str, bytes] = {}

        def add(name: str) -> None:
            if name in found or name not in files:
                return
            data = files[name].read_bytes()
            if files[name].suffix == ".xz":
                data = lzma.decompress(data)
            needs = re.search(rb"\0depends=([^\0]*)", data)
            for other in needs[1].decode().replace("-", "_").split(",") if needs else ():
                add(other)
            found[name] = data

        for name in names:
            add(name)
        return found

    def build_modules(self, source: Path) -> list[Path]:
        """Build a folder that has a Kbuild file, and return its modules."""
        def build(folder: Path) -> None:
            shutil.copytree(source, folder, dirs_exist_ok=True)
            tree = self.build_tree()
            make: list[str | Path] = ["make", JOBS, "-C", tree, f"M={folder}", "modules",
                                      *self.make_options]
            run(*(tools.inside(self.build_root(), *make) if self.build_root else make))

        name = f"modules/{self.release}/{source.name}"
        built = cache.entry(name, cache.digest(self.key, source), build, keep_previous=True)
        return sorted(built.glob("*.ko"))
