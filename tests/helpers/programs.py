# SPDX-License-Identifier: GPL-2.0
"""Runs what we build, and other programs, for the Python tests."""
import os
import re
import subprocess

from tap import ROOT
from ptlab import tools

PROGRAM = ROOT / "build/vmcore-ptdump"
EXTEND = f"extend {ROOT / 'ptdump.so'}"
TOOLS = ROOT / "build/tools"


def run(*command, statuses=(0,), **options):
    """Return the finished process, having checked its status unless `statuses` is None."""
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True,
                          errors="replace", **options)
    assert statuses is None or done.returncode in statuses, \
        f"{done.args} exited {done.returncode}:\n{done.stderr[-3000:]}"
    return done


def output(*command, **options):
    return run(*command, **options).stdout


def ptdump(*arguments, **options):
    return run(PROGRAM, *arguments, **options)


def with_libipt(version):
    """An environment in which our programs load that libipt, or for None the distribution's."""
    if not version:
        return dict(os.environ)
    folder = str(tools.tool(f"libipt-{version}"))
    environment = os.environ | {"LD_LIBRARY_PATH": folder}
    assert folder in output("ldd", PROGRAM, env=environment)
    return environment


def without_source(text):
    """A summary's suggested commands name the program and its source. This leaves their options."""
    return re.sub(r"^  vmcore-ptdump (-.*) \S+$", r"  ptdump \1", text, flags=re.M)


def without_values(text):
    """A summary, less what only the dump's memory tells. The journal does not get that."""
    return re.sub(r"^  The value \(.*\n(    .*\n)*", "", text, flags=re.M)
