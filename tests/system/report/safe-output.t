#!/usr/bin/env -S PYTHONPATH=tests/helpers /usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""A dump's names stay text, and no link in a folder is followed."""
import contextlib
import functools
import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import tap
from damage.oracle import is_text
from damage.victim import PAGE, Victim
from programs import PROGRAM, without_source, without_values

# Each is a letter that tells where it was put, and then what terminals, JSON and shells act on.
TASK = b"T\x1b[2J\n\"'\\`>x`\xff\x9b"
MODULE = b"M\x1b\n\"$(>x)\r\xc3"
SYMBOL = b"S\x1b[m\n\t\"';>x\x7f"
RELEASE = b"R\x1bc\"\\\x07"
LOG = b"L\x1b]0;x\x07\r\"\xfe"
VIEWS = ["summary", "info", "stats", "calls", "calls -m", "stack", "callers -f do_syscall_64",
         "branches", "insns", "packets", "tasks", "log", "stack -J", "calls -J", "tasks -J"]
EXPORTS = ["-x", "timeline", "-x", "perf"]
STAGE = ".ptdump-unfinished"


def each_read(victim):
    for _, reads in victim.structure_reads():
        for address, length in set(reads):
            yield address, victim.page(address // PAGE)[address % PAGE:][:length]


@functools.cache
def hostile(name):
    victim = Victim(name)
    for address, data in list(each_read(victim)):
        if len(data) < PAGE and (shell := re.search(rb"(?<![\w./-])sh\0", data)):
            victim.poke(address + shell.start(), TASK)
        elif len(data) > 2 * len(LOG) and data.decode(errors="replace") in victim.dump.console:
            victim.poke(address, LOG)
    for pfn in victim.read:
        for old, new in (b"logger_test", MODULE), (b"logger_write", SYMBOL):
            if old in (page := victim.page(pfn)):
                victim.set_page(pfn, page.replace(old, new))
    victim.write(victim.sound.index(b"OSRELEASE=") + len("OSRELEASE="), RELEASE)
    return victim


def run(*arguments, status=0, before=()):
    done = subprocess.run([*before, PROGRAM, *arguments], capture_output=True)
    assert done.returncode in ((0, 1) if status is None else (status,)), \
        f"{arguments}: {done.returncode}: {done.stderr}"
    assert is_text(done.stdout + done.stderr), arguments
    return (done.stdout + done.stderr).decode()


def shows(text, name):
    return name[:1].decode() + "\\x1b" in text


def content(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*")
            if path.is_file() and STAGE not in path.parts}


def strings_in(value):
    if isinstance(value, dict):
        value = [*value, *value.values()]
    return "".join(map(strings_in, value)) if isinstance(value, list) else str(value)


def test_in_folder(function):
    @functools.wraps(function)
    def in_folder():
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            function(hostile("small-logger").path, Path("out"))
    return tap.test(in_folder)


@test_in_folder
def views(dump, out):
    """hostile names stay text in every view, of a dump and of its saved folder"""
    run("-r", dump, out)
    shown = {}
    for view in VIEWS:
        count = [] if view.split()[0] in ("summary", "info", "stack") else ["-n", "20000"]
        shown[view] = run("-v", *view.split(), *count, dump)
        saved = run("-v", *view.split(), *count, out)
        assert without_values(without_source(saved)) == without_values(without_source(shown[view]))
    for view in "summary", "stats", "calls", "calls -m", "stack", "branches", "insns":
        assert shows(shown[view], MODULE) and shows(shown[view], SYMBOL), view
    for view in "summary", "info", "calls", "callers -f do_syscall_64":
        assert shows(shown[view], TASK), view
    assert shows(shown["summary"], RELEASE) and shows(shown["info"], RELEASE)
    assert shows(run("-v", "calls", "-m", "-a", "-n", "all", hostile("small-stock").path), LOG)


@test_in_folder
def files(dump, out):
    """hostile names stay text in OUTDIR, its JSON, and the names of its files"""
    run(dump, out)
    for path, data in content(out).items():
        assert is_text(bytes(path)) and (is_text(data) or path.match("dump.*")
                                         or path.suffix == ".bin"), path
    manifest = strings_in(json.loads((out / "manifest.json").read_bytes()))
    assert is_text(manifest.encode()) and all(shows(manifest, n) for n in (TASK, MODULE, RELEASE))


@test_in_folder
def exports(dump, out):
    """hostile names stay text in the exports, and in what perf prints of them"""
    run(*EXPORTS, "-n", "all", dump, out)
    timeline = strings_in(json.loads((out / "timeline.json").read_bytes()))
    assert is_text(timeline.encode()) and shows(timeline, TASK) and shows(timeline, SYMBOL)
    assert all(is_text(bytes(path)) for path in out.rglob("*")) and os.listdir() == [out.name]
    script = subprocess.run(["perf", "script", "--header", "--itrace=cr", "-i", "perf.data"],
                            cwd=out, capture_output=True, check=True).stdout
    assert is_text(script) and shows(script.decode(), SYMBOL)
    assert "[" not in (out / "perf.data/kcore_dir/kallsyms").read_text()


@test_in_folder
def kdump_script(dump, out):
    """hostile names stay text in the kdump script, which runs none of them"""
    out.mkdir()
    log = subprocess.run(["sh", tap.ROOT / "ptdump/kdump/ptdump-kdump", "save", out, dump],
                         env=os.environ | {"PTDUMP_PROGRAM": str(PROGRAM)},
                         capture_output=True, check=True).stdout
    assert is_text(log) and shows(log.decode(), TASK) and shows(log.decode(), MODULE)
    assert without_values((out / "summary.txt").read_text()) in log.decode()
    assert not list(Path().rglob("x"))


@test_in_folder
def links_in_outdir(dump, out):
    """no link is written through, be it OUTDIR or any name in it"""
    outside = Path("outside").resolve()
    outside.mkdir()
    (outside / "file").write_text("kept")
    Path("link").symlink_to(outside)
    for spelling in "link", "link/", "link/.", "./link//":
        assert "symbolic link" in run("-F", dump, spelling, status=1)
    run(*EXPORTS, dump, Path("new"))
    for target in outside, outside / "file", outside / "absent":
        for name in "dump.0", "code.bin", "summary.txt", "manifest.json", "perf.data", STAGE:
            shutil.copytree("new", out, ignore=shutil.ignore_patterns(name))
            (out / name).symlink_to(target)
            run("-r", "-x", "perf", "-F", dump, out, status=None)
            assert content(outside) == {Path("file"): b"kept"}
            assert list(outside.iterdir()) == [outside / "file"]
            shutil.rmtree(out)


@test_in_folder
def links_in_saved_folder(dump, out):
    """no link in a saved folder is followed, even to the right bytes"""
    run("-r", dump, Path("real"))
    for name in os.listdir("real"):
        shutil.copytree("real", out)
        (out / name).unlink()
        (out / name).symlink_to(Path("real", name).resolve())
        assert name in run(out, status=4 if name.startswith("dump.") else 1)
        shutil.rmtree(out)


tap.run()
