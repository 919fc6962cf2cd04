# SPDX-License-Identifier: GPL-2.0
"""The dumps that the flow tests read, and how they run the program on one."""
import functools
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tap import PROGRAM, ROOT, Skip

sys.path.append(str(ROOT / "tests/system/kernel-lib"))

from crashes import bug_scenario  # noqa: E402
from ptlab import crash  # noqa: E402

LAB = ROOT / "tests/lab/lab"
SHARED = ROOT.parent / "shared/vmcores"
FULL = bool(os.environ.get("PTDUMP_FULL"))

_scratch = tempfile.TemporaryDirectory()


def lab(*arguments):
    return subprocess.run([LAB, *arguments], check=True, text=True, stdout=subprocess.PIPE).stdout


def scenarios(*selection):
    """The quick scenarios that fit, or all of them in a full run."""
    return lab("list", *([] if FULL else ["--quick"]), *selection).split()


class Dump:
    """A lab scenario's dump, or one of the shared ones."""

    def __init__(self, name):
        self.name = name
        self.is_shared = name.startswith("linux-")
        if self.is_shared and not SHARED.exists():
            raise Skip("../shared is not there")
        kernel, _, bug = name.partition("-bug-")
        if self.is_shared:
            self.tags, self.folder = [], SHARED / name
        elif bug and kernel.startswith("logger"):
            self.tags, self.folder = ["logger"], crash.dump(bug_scenario(kernel, bug))
        else:
            self.tags = json.loads(lab("show", name))["tags"]
            self.folder = Path(lab("dump", name).strip())
        self.vmcore = self.folder / "vmcore"
        self.expect = self.folder / "expect"

    @functools.cached_property
    def saved(self):
        """A folder saved with -r, which opens sooner than the dump."""
        folder = Path(_scratch.name) / self.name
        subprocess.run([PROGRAM, "-r", self.vmcore, folder], check=True, capture_output=True)
        return folder

    def view(self, *arguments, statuses=(0,)):
        done = subprocess.run([PROGRAM, *map(str, arguments), self.saved], text=True,
                              capture_output=True)
        assert done.returncode in statuses, f"{arguments}: {done.returncode}: {done.stderr}"
        return done.stdout


@functools.cache
def dump(name):
    return Dump(name)
