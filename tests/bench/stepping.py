# SPDX-License-Identifier: GPL-2.0
"""Times our side of gdb's commands, with no gdb."""
import statistics
import sys
import time
from pathlib import Path

from measure import BenchError, spread

sys.path.append(str(Path(__file__).resolve().parents[1] / "helpers"))
from remote import Remote, framed  # noqa: E402

STEPS = 20000
NOWHERE = "ffffffffff000000"


def step(remote: Remote, packet: str) -> float:
    """With what gdb asks after each step: the registers, and the threads."""
    start = time.monotonic()
    remote.ask(packet)
    remote.ask("g")
    remote.ask("qXfer:threads:read::0,1000")
    return 1000 * (time.monotonic() - start)


def run_back(remote: Remote) -> float:
    start = time.monotonic()
    while "replaylog:begin" not in remote.ask("bc"):
        pass
    remote.ask("g")
    return time.monotonic() - start


def break_off(remote: Remote) -> float:
    remote.write(framed("bc"))
    time.sleep(0.5)
    start = time.monotonic()
    remote.write(b"\3")
    if not remote.receive().startswith("T02"):
        raise BenchError("the run ended before Ctrl-C")
    return 1000 * (time.monotonic() - start)


def measure(vmcore: Path, runs: int) -> None:
    print("\ngdb: the wall time until our side has answered", flush=True)
    with Remote(vmcore) as remote:
        remote.ask("g")
        for name, packet in (("reverse-stepi", "bs"), ("stepi", "s")):
            times = [step(remote, packet) for _ in range(STEPS)]
            print(f"  {name + ', ms':46}{spread(times, 3):>24}  mean {statistics.mean(times):.3f}, "
                  "to be under 1")
    for name, trap, action, goal in (
            ("reverse-continue over each whole ring, s", "Z0", run_back, "under 2"),
            ("Ctrl-C during one with a watchpoint, ms", "Z2", break_off, "")):
        times = []
        for _ in range(runs):
            with Remote(vmcore) as remote:
                remote.ask(f"{trap},{NOWHERE},1")
                times.append(action(remote))
        print(f"  {name:46}{spread(times, 3):>24}  {goal}".rstrip(), flush=True)
