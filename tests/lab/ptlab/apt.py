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
NEXT = "trixie"
"""Debian 13 and its backports, from the same mirror."""
OLD = "bullseye"
"""Debian 11, for a kernel from before 6.0."""


def archives() -> dict[str, str]:
    """Map each Debian suite in the machine's own sources to its address."""
    lines = run("apt-get", "indextargets", "--format", "$(ORIGIN) $(CODENAME) $(REPO_URI)",
                "Identifier: Packages").splitlines()
    found = {w[1]: w[2] for w in map(str.split, lines)
             if len(w) == 3 and w[0] == "Debian" and w[1].startswith(SUITE)}
    if SUITE not in found:
        raise LabError(f"apt knows no Debian {SUITE} archive; run apt-get update on Debian 12")
    return found


def _sources(suite: str) -> str:
    own = archives()
    if suite == SUITE:
        lines = [(kind, uri, name) for name, uri in own.items() for kind in ("deb", "deb-src")]
    elif suite == OLD:
        lines = [("deb", own[SUITE], suite)]
    else:
        lines = [("deb", own[SUITE], name) for name in (suite, f"{suite}-backports")]
        lines.append(("deb-src", own[SUITE], suite))
    return "".join(f"{kind} [signed-by={KEYRING}] {uri} {name} main\n" for kind, uri, name in lines)


@functools.cache
def options_for(suite: str) -> list[str]:
    """Return the options that select the private lists, refreshing them once a day."""
    home = cache.root() / ("apt" if suite == SUITE else f"apt-{suite}")
    settings = {"Dir::Etc::sourcelist": home / "sources.list", "Dir::Etc::sourceparts": "-",
                "Dir::State::lists": home / "lists", "Dir::State::status": "/dev/null",
                "Dir::Cache": home, "Dir::Cache::pkgcache": "pkgcache.bin",
                "Dir::Cache::srcpkgcache": "srcpkgcache.bin", "Acquire::Retries": 3,
                "Acquire::Languages": "none", "Acquire::GzipIndexes": "false"}
    options = [f"-o{name}={value}" for name, value in settings.items()]
    sources = _sources(suite)
    stamp = home / f"updated-{cache.digest(sources)}"
    with cache.lock("apt"):
        if stamp.exists() and time.time() - stamp.stat().st_mtime < LISTS_LIFETIME:
            return options
        (home / "lists" / "partial").mkdir(parents=True, exist_ok=True)
        (home / "sources.list").write_text(sources, encoding="utf-8")
        try:
            run("apt-get", *options, "--error-on=any", "update")
        except LabError:
            if not stamp.exists():
                raise
            log("cannot refresh the package lists; using the old ones")
        stamp.touch()
    return options


@functools.cache
def describe(package: str, suite: str = SUITE) -> dict[str, str]:
    """Return the control fields of a package's newest version."""
    options = options_for(suite)
    try:
        text = run("apt-cache", *options, "--no-all-versions", "show", package)
    except LabError:
        text = ""
    fields = dict(line.split(": ", 1) for line in text.splitlines()
                  if ": " in line and not line.startswith(" "))
    if fields.get("Package") != package:
        raise NotServed(f"Debian no longer serves {package}")
    return fields


def names(prefix: str, suite: str) -> list[str]:
    return run("apt-cache", *options_for(suite), "pkgnames", prefix).split()


def depends(package: str, suite: str = SUITE) -> list[str]:
    """Name a package's dependencies, taking the first of any alternatives."""
    items = describe(package, suite).get("Depends", "").split(",")
    return [item.split()[0] for item in items if item]


def download(package: str, folder: Path, suite: str = SUITE) -> Path:
    """Put a package's .deb in the folder."""
    describe(package, suite)
    try:
        run("apt-get", *options_for(suite), "download", package, cwd=folder)
    except LabError as error:
        if " 404 " in str(error):
            raise NotServed(f"Debian no longer serves {package}") from error
        raise
    return next(folder.glob(f"{package}_*.deb"))


def unpack(package: str, folder: Path, *members: str, suite: str = SUITE) -> None:
    """Unpack a package without installing it; with members ("./usr/..."), only those files."""
    deb = download(package, folder, suite)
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


def source(package: str, folder: Path, suite: str = SUITE) -> Path:
    """Unpack a source package, with Debian's patches, under the folder; return its tree."""
    run("apt-get", *options_for(suite), "source", "--only-source", package, cwd=folder)
    return next(path for path in folder.glob(f"{package}-*") if path.is_dir())


def upstream_source(package: str, folder: Path, suite: str = SUITE) -> Path:
    """Likewise with only the authors' own archive, as Debian serves it."""
    run("apt-get", *options_for(suite), "source", "--only-source", "--tar-only", package,
        cwd=folder)
    (folder / package).mkdir()
    run("tar", "-xf", next(folder.glob("*.orig.tar.?z")), "--strip-components=1", "-C",
        folder / package)
    return folder / package
