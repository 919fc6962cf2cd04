# SPDX-License-Identifier: GPL-2.0
"""Fetches Debian packages and sources through package lists private to the lab."""
import functools
import subprocess
import time
from pathlib import Path

from . import cache
from .host import LabError, NotServed, log, run

LISTS_LIFETIME = 24 * 3600
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
SUITE = "bookworm"


def archives() -> dict[str, str]:
    """Map each Debian suite in the machine's own sources to its address."""
    lines = run("apt-get", "indextargets", "--format", "$(ORIGIN) $(CODENAME) $(REPO_URI)",
                "Identifier: Packages").splitlines()
    found = {w[1]: w[2] for w in map(str.split, lines)
             if len(w) == 3 and w[0] == "Debian" and w[1].startswith(SUITE)}
    if SUITE not in found:
        raise LabError(f"apt knows no Debian {SUITE} archive; run apt-get update on Debian 12")
    return found


@functools.cache
def _options() -> list[str]:
    """Return the options that select the private lists, refreshing them once a day."""
    home = cache.root() / "apt"
    settings = {"Dir::Etc::sourcelist": home / "sources.list", "Dir::Etc::sourceparts": "-",
                "Dir::State::lists": home / "lists", "Dir::State::status": "/dev/null",
                "Dir::Cache": home, "Dir::Cache::pkgcache": "pkgcache.bin",
                "Dir::Cache::srcpkgcache": "srcpkgcache.bin", "Acquire::Retries": 3,
                "Acquire::Languages": "none", "Acquire::GzipIndexes": "false"}
    options = [f"-o{name}={value}" for name, value in settings.items()]
    stamp = home / "updated"
    with cache.lock("apt"):
        if stamp.exists() and time.time() - stamp.stat().st_mtime < LISTS_LIFETIME:
            return options
        (home / "lists" / "partial").mkdir(parents=True, exist_ok=True)
        (home / "sources.list").write_text("".join(
            f"{kind} [signed-by={KEYRING}] {uri} {suite} main\n"
            for suite, uri in archives().items() for kind in ("deb", "deb-src")), encoding="utf-8")
        try:
            run("apt-get", *options, "--error-on=any", "update")
        except LabError:
            if not stamp.exists():
                raise
            log("cannot refresh the package lists; using the old ones")
        stamp.touch()
    return options


@functools.cache
def describe(package: str) -> dict[str, str]:
    """Return the control fields of a package's newest version."""
    options = _options()
    try:
        text = run("apt-cache", *options, "--no-all-versions", "show", package)
    except LabError:
        text = ""
    fields = dict(line.split(": ", 1) for line in text.splitlines()
                  if ": " in line and not line.startswith(" "))
    if fields.get("Package") != package:
        raise NotServed(f"Debian no longer serves {package}")
    return fields


def depends(package: str) -> list[str]:
    """Name a package's dependencies, taking the first of any alternatives."""
    return [item.split()[0] for item in describe(package).get("Depends", "").split(",") if item]


def download(package: str, folder: Path) -> Path:
    """Put a package's .deb in the folder."""
    describe(package)
    try:
        run("apt-get", *_options(), "download", package, cwd=folder)
    except LabError as error:
        if " 404 " in str(error):
            raise NotServed(f"Debian no longer serves {package}") from error
        raise
    return next(folder.glob(f"{package}_*.deb"))


def unpack(package: str, folder: Path, *members: str) -> None:
    """Unpack a package without installing it; with members ("./usr/..."), only those files."""
    deb = download(package, folder)
    if members:
        # --occurrence stops at the last member wanted, far short of a debug package's end.
        with subprocess.Popen(["dpkg-deb", "--fsys-tarfile", deb], stdout=subprocess.PIPE,
                              stderr=subprocess.DEVNULL) as source:
            status = subprocess.call(["tar", "-x", "--occurrence", "-C", folder, *members],
                                     stdin=source.stdout)
        if status:
            raise LabError(f"cannot take {' '.join(members)} from {deb.name}")
    else:
        run("dpkg-deb", "-x", deb, folder)
    deb.unlink()


def source(package: str, folder: Path) -> Path:
    """Unpack a source package, with Debian's patches, under the folder; return its tree."""
    run("apt-get", *_options(), "source", "--only-source", package, cwd=folder)
    return next(path for path in folder.glob(f"{package}-*") if path.is_dir())
