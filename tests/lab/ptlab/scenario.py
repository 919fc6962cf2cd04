# SPDX-License-Identifier: GPL-2.0
"""Reads scenarios, which are TOML files. docs/lab.md describes each key."""
import dataclasses
import tomllib
import typing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Collection

from .guest import Machine
from .host import SOURCE, LabError

FOLDER = SOURCE / "scenarios"
HYPERVISOR_FORMS = ("elf", "kdump-zlib", "kdump-lzo", "kdump-snappy")
SAVES = ("kdump", "none", *(f"qemu-{form}" for form in HYPERVISOR_FORMS))


@dataclass
class Scenario:
    name: str
    description: str
    kernel: str
    script: str
    quick: bool = False
    tags: list[str] = field(default_factory=list)
    console: str = ""

    cpus: int = 2
    memory: int = 384
    cpu_flags: str = ""
    has_pt: bool = True
    pt: dict[str, bool | int] = field(default_factory=dict)
    qemu: list[str] = field(default_factory=list)
    baud: int = 0

    cmdline: str = ""
    setup: str = ""
    perf: str = ""
    modules: list[str] = field(default_factory=list)
    lkdtm: bool = False
    kernel_modules: list[str] = field(default_factory=list)
    programs: list[str] = field(default_factory=list)
    host_programs: list[str] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)

    save: str = "kdump"
    dump_after: int = 0
    capture_kernel: str = "stock-6.1"
    capture_cmdline: str = ""
    makedumpfile: str = "-l -d 31"
    disk: int = 0
    timeout: int = 900

    def machine(self) -> Machine:
        # Without the PMU's interrupt, a ring that perf does not drain in time stops.
        pt = {"pmu": not self.perf} | self.pt
        return Machine(self.cpus, self.memory, self.cpu_flags, self.has_pt, pt, self.qemu,
                       slow_console=bool(self.baud))


def load(name: str) -> Scenario:
    """Read a scenario of the lab's by name, or any other by its path."""
    path = Path(name) if name.endswith(".toml") else FOLDER / f"{name}.toml"
    try:
        scenario = Scenario(name=path.stem, **tomllib.loads(path.read_text(encoding="utf-8")))
    except FileNotFoundError as error:
        raise LabError(f"there is no scenario {name}; `lab list` names them") from error
    except (tomllib.TOMLDecodeError, TypeError) as error:
        reason = str(error).removeprefix("Scenario.__init__() ").replace("keyword argument", "key")
        raise LabError(f"{path}: {reason}") from error
    for key in dataclasses.fields(Scenario):
        kind = typing.get_origin(key.type) or key.type
        if not isinstance(getattr(scenario, key.name), kind):
            raise LabError(f"{path}: {key.name} must be of type {kind.__name__}")
    if scenario.save not in SAVES:
        raise LabError(f"{path}: save must be one of {', '.join(SAVES)}")
    if scenario.save.startswith("qemu-") and not scenario.console:
        raise LabError(f"{path}: a dump by QEMU needs `console`, which says when to take it")
    if scenario.dump_after and not (scenario.save.startswith("qemu-") and scenario.has_pt):
        raise LabError(f"{path}: dump_after needs a dump by QEMU, and the PT unit")
    return scenario


def select(tags: Collection[str], without: Collection[str], quick: bool) -> list[Scenario]:
    """Return the scenarios that leave a vmcore, with all of some tags and none of others."""
    return [one for one in map(load, sorted(path.stem for path in FOLDER.glob("*.toml")))
            if one.save != "none" and (one.quick or not quick)
            and set(tags) <= set(one.tags) and not set(without) & set(one.tags)]
