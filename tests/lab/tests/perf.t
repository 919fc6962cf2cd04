#!/usr/bin/env -S PYTHONPATH=tests/helpers /usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""perf must decode what it recorded on the emulator, with return compression and retpolines."""
import re
import tempfile

import dumps
import tap
from programs import output

SAMPLE_PERIOD = 1000
INSTRUCTIONS_PER_ERROR = 10_000_000


@tap.test
def check():
    """perf decodes its own recording of the emulator"""
    dump = dumps.named(tap.ROOT / "tests/lab/checks/perf-decode.toml")
    states = [ring.state for ring in dump.rings]
    with tempfile.TemporaryDirectory() as home:
        output("tar", "-xf", dump.folder / "disk", "-C", home)
        text = output("perf", "script", "-f", "-i", f"{home}/data", "-F", "cpu,ip",
                      f"--itrace=i{SAMPLE_PERIOD}ie", env={"HOME": home, "PATH": "/usr/bin"})
    errors = re.findall(r"^.*trace error.*$", text, re.M)
    truth = sum(state["instructions"] for state in states)
    assert truth > 3 * INSTRUCTIONS_PER_ERROR, f"only {truth} instructions were traced"
    assert len(errors) * INSTRUCTIONS_PER_ERROR < truth, "\n".join(errors[:20])
    for state in states:
        decoded = SAMPLE_PERIOD * len(re.findall(rf"^ *\[0*{state['cpu']}\] ", text, re.M))
        assert abs(decoded - state["instructions"]) < state["instructions"] / 10_000, \
            f"CPU {state['cpu']}: perf decoded {decoded} of {state['instructions']} instructions"
    tap.note("\n".join([f"{len(errors)} errors in {truth} instructions", *errors]))


tap.run()
