# SPDX-License-Identifier: GPL-2.0
"""Runs a real gdb against vmcore-ptdump --gdb."""
import json
import re
import shlex
import subprocess
import tempfile

import tap
from programs import PROGRAM
from ptlab import tools

RELEASES = ("Debian 12", "Debian 13")


def command(one, release=RELEASES[0], options=(), source=None):
    stub = shlex.join(map(str, [PROGRAM, "--gdb", *options, source or one.vmcore]))
    return ["gdb" if release == RELEASES[0] else tools.tool("gdb-16"), "-q", "-nx",
            "-iex", "set debuginfod enabled off", one.folder / "vmlinux",
            "-x", tap.ROOT / "tests/helpers/in_gdb.py", "-ex", f"target remote | {stub}"]


def session(one, commands, **how):
    """All that gdb prints. It goes on after a command that fails, unless there are hundreds."""
    with tempfile.NamedTemporaryFile("w") as script:
        script.write("\n".join(commands) + "\n")
        script.flush()
        words = ["-x", script.name] if len(commands) > 100 else \
            [word for line in commands for word in ("-ex", line)]
        return subprocess.run([*command(one, **how), "-batch", *words], stdin=subprocess.DEVNULL,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                              errors="replace", timeout=1200).stdout


def states(text):
    """What each `state` command gave, with what gdb printed before it."""
    found = []
    for said, line in re.findall(r"(.*?)^@@([^\n]*)\n", text, re.M | re.S):
        found.append(json.loads(line) | {"said": said})
        found[-1]["position"] = re.search(r"at (\S+), time", found[-1]["where"])[1]
    assert found, text[-3000:]
    return found
