#!/usr/bin/env -S PYTHONPATH=tests/helpers /usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""Each series applies, builds with no warning at any patch, and documents the record as it is."""
import re
import shutil
import tempfile

import tap
from ptlab import cache, debian, kernels
from ptlab.host import SOURCE, run


def patches(name):
    return sorted((tap.ROOT / "kernel-patch" / debian.series(name)).glob("*.patch"))


def applies(name):
    """git am allows no fuzz."""
    with tempfile.TemporaryDirectory() as tree:
        git = ["git", "-C", tree, "-c", "user.name=lab", "-c", "user.email=lab@example.org"]
        shutil.copytree(cache.root() / "linux" / name / "pristine", tree, dirs_exist_ok=True)
        run(*git, "init")
        run(*git, "add", ".")
        run(*git, "commit", "-m", "Debian")
        run(*git, "am", "--whitespace=error", *patches(name))
        return tap.differs(int(run(*git, "rev-list", "--count", "HEAD")), 1 + len(patches(name)))


def symbols(which, objects):
    return {name for one in objects for name in run("nm", "-j", f"--{which}-only", one).split()
            if re.search("pt_log|pt_hw_", name)}


def links_at_each_patch(name):
    """Returns the logger's symbols that a patch's new objects use before any patch defines them."""
    objects = cache.root() / "linux" / f"logger-{name}-warnings-on"
    defined = symbols("defined", [objects / "arch/x86/events/intel/pt.o"])
    early = set()
    for patch in patches(name):
        new = [objects / f"{stem}.o" for stem in re.findall(
            r"^--- /dev/null\n\+\+\+ b/(\S+)\.c$", patch.read_text(), re.M)]
        defined |= symbols("defined", new)
        early |= symbols("undefined", new) - defined
    assert "pt_log_freeze" in " ".join(defined), defined
    return early


def builds(name):
    for config in "on", "off", "minimal", "debian":
        run(SOURCE / "patched/check-warnings", name, config)
        yield f"builds cleanly: {config}", None
    yield "applies with git am", applies(name)
    yield "no patch needs a later one", tap.differs(links_at_each_patch(name), set())


def documented(series):
    """The manual's tables give every member of the four structures, at its real offset."""
    patch = patches(series)[-1].read_text()
    rows = re.findall(r"^\+(\d+) +[\w\[\]]+ +``(\w+)``", patch, re.M)
    vmlinux = kernels.get(f"logger-{series}").vmlinux()
    members = [(offset, name) for struct in ("record", "cpu", "kept", "side")
               for name, offset in re.findall(r"(\w+)(?:\[\d+\])?; +/\* +(\d+)",
                                              run("pahole", "-F", "btf", "-C", f"pt_log_{struct}",
                                                  vmlinux))]
    yield "the record's layout is as documented", (
        tap.unless(members, "pahole found nothing") or tap.differs(rows, members))


for one in debian.SUITES:
    tap.add(f"{one} source", builds, one)
for one in "6.1", "6.12", "7.3":
    tap.add(f"{one} manual", documented, one)
tap.run(jobs=2)
