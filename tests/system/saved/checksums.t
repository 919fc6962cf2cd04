#!/usr/bin/env -S PYTHONPATH=tests/helpers /usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""A saved folder proves itself: no change to it gives another answer unannounced."""
import contextlib
import random
import shutil
import tempfile
from collections import Counter
from pathlib import Path

import dumps
import tap
from programs import ptdump

VIEWS = [[], ["-v", "info"], ["-v", "branches", "-n", "all", "-a"]]
FLIPS = 1000 if tap.FULL else 100


@contextlib.contextmanager
def saved():
    dump = dumps.named(tap.ROOT / "tests/helpers/damage" / "small-stock.toml")
    with tempfile.TemporaryDirectory() as scratch:
        ptdump(dump.vmcore, folder := Path(scratch) / "saved")
        yield folder


@tap.test
def swapped():
    """rings that are swapped are named, and no CPU gets the other's story"""
    with saved() as folder:
        shutil.move(folder / "dump.0", folder / "spare")
        shutil.move(folder / "dump.1", folder / "dump.0")
        shutil.move(folder / "spare", folder / "dump.1")
        done = ptdump(folder, statuses=(1, 4))
        assert "dump.0" in done.stderr and "dump.1" in done.stderr
        assert "Call stack" not in done.stdout and "idle" not in done.stdout


@tap.test
def as_editors_save_it():
    """a manifest with a byte-order mark and CRLF opens"""
    with saved() as folder:
        want = ptdump(folder).stdout
        manifest = folder / "manifest.json"
        manifest.write_bytes(b"\xef\xbb\xbf" + manifest.read_bytes().replace(b"\n", b"\r\n"))
        assert ptdump(folder).stdout == want


@tap.test
def flipped_bits():
    """a flipped bit in any file is reported, or changes no output"""
    rng, counts = random.Random(1), Counter()
    with saved() as folder:
        sound = [ptdump(*view, folder).stdout for view in VIEWS]
        for path in rng.choices(sorted(folder.iterdir()), k=FLIPS):
            data = bytearray(before := path.read_bytes())
            data[at := rng.randrange(len(data))] ^= 1 << rng.randrange(8)
            path.write_bytes(data)
            results = [ptdump(*view, folder, statuses=(0, 1, 4)) for view in VIEWS]
            path.write_bytes(before)
            for done, want in zip(results, sound):
                assert done.stderr if done.returncode else done.stdout == want, (path.name, at)
            counts["reported" if any(done.returncode for done in results) else "harmless"] += 1
    tap.note(f"of {FLIPS} flips: {dict(counts)}")
    assert counts["reported"] > 0.9 * FLIPS


tap.run()
