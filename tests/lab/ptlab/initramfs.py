# SPDX-License-Identifier: GPL-2.0
"""Builds a guest's root file system, as an uncompressed cpio archive."""
import re
import stat
from pathlib import Path, PurePosixPath

from . import apt, cache
from .host import LabError, run

LIBRARY_FOLDER = "lib/x86_64-linux-gnu"
LOADER = "lib64/ld-linux-x86-64.so.2"


def _unpacked(package: str, *libraries: str) -> Path:
    """Installing these would change how the host boots, so they are only unpacked."""
    def build(folder: Path) -> None:
        wanted, seen = [package], set()
        while wanted:
            name = wanted.pop()
            if name not in seen:
                seen.add(name)
                apt.unpack(name, folder)
                wanted += [other for other in apt.depends(name) if other.startswith(libraries)]

    return cache.entry(f"packages/{package}", apt.describe(package)["Version"], build)


class Initramfs:
    """Starts with busybox alone. Paths are the guest's; every file is executable."""

    def __init__(self) -> None:
        self._files: dict[str, bytes | Path] = {}
        self._libraries: dict[str, Path] = {}
        self._load_order: list[str] = []
        self.add("bin/busybox", _unpacked("busybox-static") / "bin/busybox")

    def add(self, path: str, content: str | bytes | Path) -> None:
        """A Path is a file to copy; a string is the text itself."""
        self._files[path.lstrip("/")] = content.encode() if isinstance(content, str) else content

    def add_program(self, program: Path, library_path: str = "") -> None:
        """Put one of the host's dynamically linked programs in /bin, with its libraries."""
        self.add(f"bin/{program.name}", program)
        listing = run("ldd", program, env={"LD_LIBRARY_PATH": library_path})
        for name, path in re.findall(r"(\S+) => (.*?)(?: \(0x\w+\))?$", listing, re.M):
            if path == "not found":
                raise LabError(f"{program} needs {name}, which is not installed")
            self._libraries[f"{LIBRARY_FOLDER}/{name}"] = Path(path)
        self._libraries[LOADER] = Path("/", LOADER)

    def add_kexec(self) -> None:
        root = _unpacked("kexec-tools", "libxen", "libyajl")
        self.add_program(root / "sbin/kexec", str(root / "usr" / LIBRARY_FOLDER))

    def add_c_program(self, source: Path) -> None:
        """Compile one C file into /bin."""
        def build(folder: Path) -> None:
            run("gcc", "-static", "-O2", "-Wall", "-Wextra", "-Werror", "-s", source,
                "-o", folder / source.stem)

        built = cache.entry(f"programs/{source.stem}", cache.digest(source), build)
        self.add(f"bin/{source.stem}", built / source.stem)

    def add_boot_modules(self, modules: dict[str, bytes]) -> None:
        """Add modules that guest/boot.sh loads, in this order."""
        for name, data in modules.items():
            self.add(f"modules/{name}.ko", data)
        self._load_order += [name for name in modules if name not in self._load_order]
        self.add("modules/order", " ".join(self._load_order))

    def key(self) -> str:
        """The host's libraries are left out: they change often, and no trace depends on them."""
        return cache.digest(*(part for name in sorted(self._files)
                              for part in (name, self._files[name])))

    def archive(self) -> bytes:
        """Return the archive, in cpio's "newc" format."""
        files: dict[str, bytes | Path] = {**self._libraries, **self._files}
        folders = {str(parent) for name in files for parent in PurePosixPath(name).parents}
        members: list[tuple[str, int, bytes]] = [
            (name, stat.S_IFDIR, b"") for name in sorted(folders - {"."})]
        members += [(name, stat.S_IFREG, data.read_bytes() if isinstance(data, Path) else data)
                    for name, data in sorted(files.items())]
        out = bytearray()
        for inode, (name, kind, data) in enumerate([*members, ("TRAILER!!!", 0, b"")], 1):
            path = name.encode() + b"\0"
            fields = (inode, kind | 0o755, 0, 0, 1, 0, len(data), 0, 0, 0, 0, len(path), 0)
            for part in (b"070701" + b"".join(b"%08x" % n for n in fields) + path, data):
                out += part + bytes(-len(part) % 4)
        return bytes(out)
