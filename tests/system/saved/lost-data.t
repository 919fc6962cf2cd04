#!/usr/bin/env -S PYTHONPATH=tests/helpers /usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""No run loses a ring or a user's file, wherever it is killed and whichever write fails."""
import contextlib
import functools
import gzip
import os
import random
import re
import shutil
import tempfile
from collections import Counter
from pathlib import Path

import dumps
import tap
from programs import PROGRAM, ptdump, run

STAGE = ".ptdump-unfinished"
RAW = re.compile(r"dump\.\d+|code\.bin|capture\.bin")
MOMENTS = 200 if tap.FULL else 25
NEED_ROOM = ["write", "pwrite64", "mkdirat", "fsync", "renameat"]
CHANGE_FILES = NEED_ROOM + ["openat", "unlinkat"]


def dump_named(name):
    return dumps.named(tap.ROOT / "tests/helpers/damage" / f"{name}.toml")


def content(folder):
    return {path.name: path.read_bytes() for path in Path(folder).glob("*") if path.is_file()}


def raw_files(folder):
    return {name: data for name, data in content(folder).items() if RAW.fullmatch(name)}


def rings_of(dump):
    return {ring.path.name: ring.path.read_bytes() for ring in dump.rings}


def traced(*options, command, statuses=None):
    # The filter makes strace quicker, but it cannot then inject a signal.
    quick = [] if "signal=" in str(options) else ["--seccomp-bpf"]
    return run("strace", *quick, "-fyo", "strace.log", *options, PROGRAM, "-j1", *command,
               statuses=statuses)


def test_in_folder(function):
    @functools.wraps(function)
    def in_folder():
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            function(dump_named("small-stock"), Path("out"))
    return tap.test(in_folder)


@test_in_folder
def in_place(dump, out):
    """no run in place loses a ring or a code page"""
    ptdump("-r", dump.vmcore, out)
    with open(out / "dump.1", "ab") as ring:
        ring.write(b"\n")
    before = raw_files(out)
    for options in ["-c", 1], ["-c", 0], ["-r"], []:
        ptdump("-F", *options, out, out, statuses=(0, 4))
        assert raw_files(out) == before, options


@test_in_folder
def killed_in_place(dump, out):
    """a run in place that is killed at any rename is finished by the next"""
    ptdump("-r", dump.vmcore, out)
    before = raw_files(out)
    for rename in 1, 2, 3:
        done = traced("-e", f"inject=renameat:signal=KILL:when={rename}",
                      command=["-r", "-F", out, out])
        assert done.returncode == -9
        ptdump("-r", "-F", out, out)
        assert raw_files(out) == before and not (out / STAGE).exists()


@test_in_folder
def users_files(dump, out):
    """-F replaces only what ptdump wrote"""
    out.mkdir()
    for name, source in ("dump.1", out / "dump.1"), ("summary.txt", dump.vmcore):
        (out / name).write_bytes(packed := gzip.compress(dump.vmcore.read_bytes(), 0))
        assert name in ptdump("-r", "-F", source, out, statuses=(1,)).stderr
        assert content(out) == {name: packed}
        (out / name).unlink()
    ptdump(dump.vmcore, out)
    (out / "summary.txt").write_text("my notes")
    ptdump("-F", dump.vmcore, out)
    assert b"my notes" in content(out).values()
    for _ in "made", "replaced":
        assert not ptdump("-F", "-r", "-x", "perf", dump.vmcore, out).stderr


@test_in_folder
def no_room_to_decode(dump, out):
    """with no room for calls.N, a new folder is as -r leaves it, and -F keeps the old result"""
    ptdump("-r", dump.vmcore, "raw")
    ptdump("-r", dump_named("small-logger").vmcore, "old")
    old = content("old")
    for options, folder in ([], out), (["-F"], Path("old")):
        done = traced("-P", folder.resolve() / STAGE / "calls.1", "-e", "inject=write:error=ENOSPC",
                      command=[*options, dump.vmcore, folder], statuses=(1,))
        assert "calls.1: No space left" in done.stderr
    assert content(out) == content("raw") and content("old") == old


@test_in_folder
def failing_close(dump, out):
    """a close() that fails is an error, and every file is synced before the manifest is there"""
    for name in "dump.0", "capture.bin", "code.bin":
        done = traced("-P", out.resolve() / STAGE / name, "-e", "inject=close:error=EIO",
                      command=["-r", "-F", dump.vmcore, out], statuses=(1,))
        assert name in done.stderr and not (out / "manifest.json").exists()
    traced("-e", "fsync,renameat", command=["-r", dump.vmcore, "new"], statuses=(0,))
    before = Path("strace.log").read_text().partition('"manifest.json")')[0]
    for name in *raw_files("new"), "new":
        assert re.search(rf"fsync\(.*/{name}>", before), name


def at_seeded_moments(dump, out, calls, fault, earlier):
    """Yield after each broken run. Its `when` is the Nth use of a system call."""
    command = [*["-F"] * bool(earlier), dump.vmcore, out]

    def prepare():
        shutil.rmtree(out, ignore_errors=True)
        if earlier:
            shutil.copytree(earlier, out)

    prepare()
    traced("-e", ",".join(calls), command=command, statuses=(0,))
    counts = Counter(re.findall(r"^\d+ +(\w+)\(", Path("strace.log").read_text(), re.M))
    rng = random.Random(f"{fault} {earlier}")
    for call in rng.choices(sorted(counts), k=MOMENTS):
        when = rng.randint(1, counts[call])
        prepare()
        # A disk that is full stays so.
        done = traced("-e", call, "-e", f"inject={call}:{fault}:when={when}{'+' * ('=E' in fault)}",
                      command=command)
        assert done.returncode in (1, -9, 127), f"{call} {when}: {done.returncode}"
        yield f"{call} {when}"


def survives(dump, out, calls, fault):
    ptdump(dump.vmcore, "new")
    ptdump("-r", dump_named("small-logger").vmcore, "old")
    rings, old, new = rings_of(dump), content("old"), content("new")
    infos = {name: ptdump("-v", "info", name).stdout for name in ("old", "new")}
    for earlier in None, "old":
        kept = Counter()
        for moment in at_seeded_moments(dump, out, calls, fault, earlier):
            both = content(out) | content(out / STAGE)
            if earlier and content(out) == old:
                kept["the old folder"] += 1
            elif earlier or any(name in content(out) for name in rings):
                assert rings.items() <= both.items(), moment
                kept["the new rings"] += 1
            if earlier or (out / "manifest.json").exists():
                assert ptdump("-v", "info", out).stdout in infos.values(), moment
            ptdump("-r", "-F", dump.vmcore, out)
            assert rings.items() <= content(out).items(), moment
            assert set(os.listdir(out)) <= new.keys(), moment
        tap.note(f"{fault}, {'-F' if earlier else 'a new folder'}: {dict(kept)} of {MOMENTS}")
        assert len(kept) == 1 + bool(earlier)


@test_in_folder
def killed(dump, out):
    """a kill at any moment leaves the old folder or the new rings, and -F then does the job"""
    survives(dump, out, CHANGE_FILES, "signal=KILL")


@test_in_folder
def full_disk(dump, out):
    """so does a full disk"""
    survives(dump, out, NEED_ROOM, "error=ENOSPC")


tap.run()
