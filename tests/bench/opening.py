# SPDX-License-Identifier: GPL-2.0
"""What it costs to open a dump: a huge one, one without kallsyms in VMCOREINFO, and no dump."""
import os
import subprocess
from pathlib import Path

from measure import Job, print_heading, print_ratio, run_in_turns

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = ROOT / "build/vmcore-ptdump"
SCENARIO = """description = "One crash, in a guest of {gib} GiB that has touched little of it"
kernel = "logger-6.12"
cmdline = "intel_pt_log=on intel_pt_log.pages=64"
memory = {mib}
qemu = ["-object", "memory-backend-ram,id=ram,size={gib}G,reserve=off",
        "-machine", "memory-backend=ram"]
save = "qemu-kdump-lzo"
script = "busy 4 0 1; sysrq_crash 1"
console = "end Kernel panic"
"""


def lab_dump(scenario: str | Path) -> Path:
    done = subprocess.run([ROOT / "tests/lab/lab", "dump", scenario], stdout=subprocess.PIPE,
                          text=True, check=True)
    return Path(done.stdout.strip()) / "vmcore"


def huge(work: Path, runs: int) -> None:
    flattened, plain = [], []
    for gib in 1, 64:
        scenario, vmcore = work / f"sparse-{gib}g.toml", work / f"sparse-{gib}g"
        scenario.write_text(SCENARIO.format(gib=gib, mib=gib << 10), encoding="ascii")
        stream = lab_dump(scenario)
        vmcore.unlink(missing_ok=True)
        with open(stream, "rb") as source:
            subprocess.run(["makedumpfile", "-R", vmcore], stdin=source, stdout=subprocess.DEVNULL,
                           check=True)
        flattened.append(Job(f"{gib} GiB, flattened", [PROGRAM, stream], 0))
        plain.append(Job(f"{gib} GiB", [PROGRAM, vmcore], 0))
    print_heading("huge: the summary of QEMU's compressed dump of a guest (sparse: mostly zeros)")
    run_in_turns(plain + flattened, runs)
    print_ratio("64 / 1", plain[1], plain[0], "at most 2, in under 100 MB anonymous")
    print_ratio("64 / 1, flattened", flattened[1], flattened[0])


def search(work: Path, runs: int) -> None:
    vmcore, hidden = lab_dump("stock-6.1-smash"), work / "hidden"
    hidden.write_bytes(vmcore.read_bytes().replace(b"(kallsyms_names)", b"(Kallsyms_names)", 1))
    print_heading("search: the summary where kallsyms must be searched for, to add under 1 s")
    run_in_turns([Job("6.1", [PROGRAM, vmcore], 0), Job("6.1, searched", [PROGRAM, hidden], 0),
                  Job("5.10, searched", [PROGRAM, lab_dump("stock-5.10-sysrq")], 0)], runs)


def refusal(work: Path, runs: int) -> None:
    noise = work / "noise"
    noise.write_bytes(b"noise" + os.urandom(4 << 20))
    os.truncate(noise, 100 << 30)
    print_heading("refusal: a file of 100 GiB (sparse) that is no dump, to take under 1 s")
    run_in_turns([Job("vmcore-ptdump", ["sh", "-c", '! "$@"', "sh", PROGRAM, noise], 0)], runs)


PARTS = {"huge": huge, "search": search, "refusal": refusal}
