# SPDX-License-Identifier: GPL-2.0
"""Plays a scenario, and keeps its vmcore, console and truth."""
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

from . import cache, kernels, lkdtm, qemu, tools
from .guest import Guest, disk
from .host import SOURCE, LabError, program, run
from .initramfs import Initramfs
from .scenario import Scenario

# Raise this when a change here alters a dump without altering what Plan.key() looks at.
RECIPE = "1"

GUEST = SOURCE / "guest"
DISK_MODULES = ["virtio_pci", "virtio_blk"]

# These skip self-tests and probes that take seconds under emulation.
FAST_BOOT = "cryptomgr.notests no_timer_check tsc_early_khz=1000000 i8042.noaux i8042.nokbd"
CMDLINE = f"quiet {FAST_BOOT} oops=panic"
CAPTURE_CMDLINE = (f"console=ttyS1 {FAST_BOOT} nr_cpus=1 reset_devices panic=-1 mitigations=off "
                   "nokaslr")

SCRIPT_ENDED = r"^lab: script ended with status (\d+)"
VMCORE_SAVED = r"^lab: saved a vmcore of (\d+) bytes"
PANIC_ENDED = r"---\[ end Kernel panic"


def _base_root(init: str) -> Initramfs:
    root = Initramfs()
    root.add("init", GUEST / init)
    root.add("lab/boot.sh", GUEST / "boot.sh")
    return root


class Plan:
    """Everything that a scenario's guest is made of. Making one builds what it needs."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.kernel = kernels.get(scenario.kernel)
        words = [f"console=ttyS0,{scenario.baud}" if scenario.baud else "console=ttyS0", CMDLINE,
                 "crashkernel=128M" * (scenario.save == "kdump"), scenario.cmdline]
        self.cmdline = " ".join(filter(None, words))
        sources = [SOURCE / source for source in scenario.modules]
        if scenario.lkdtm:
            sources.append(lkdtm.source(self.kernel.release))
        self.modules = [module for source in sources
                        for module in self.kernel.build_modules(source)]
        self.root = _base_root("init.sh")
        self._add_scripts()
        self._add_programs()
        self._add_modules()
        if scenario.save == "kdump":
            self._add_capture_kernel()

    def _add_scripts(self) -> None:
        self.root.add("lab/helpers.sh", GUEST / "helpers.sh")
        self.root.add("lab/setup", self.scenario.setup)
        self.root.add("lab/script", f". /lab/helpers.sh\n{self.scenario.script}")
        if self.scenario.perf:
            self.root.add("lab/perf", self.scenario.perf)
        for path, source in self.scenario.files.items():
            self.root.add(path, SOURCE / source)

    def _add_programs(self) -> None:
        for name in self.scenario.host_programs + ["perf"] * bool(self.scenario.perf):
            self.root.add_program(SOURCE / name if "/" in name else program(name))
        for source in self.scenario.programs:
            self.root.add_c_program(SOURCE / source)

    def _add_modules(self) -> None:
        names = list(self.scenario.kernel_modules)
        if self.scenario.save.startswith("qemu-"):
            names.append("qemu_fw_cfg")  # hands VMCOREINFO to QEMU
        if self.scenario.disk:
            names += DISK_MODULES
        self.root.add_boot_modules(self.kernel.own_modules(names))
        for module in self.modules:
            self.root.add(f"modules/{module.name}", module)

    def _add_capture_kernel(self) -> None:
        kernel = kernels.get(self.scenario.capture_kernel)
        root = _base_root("capture.sh")
        root.add_boot_modules(kernel.own_modules(DISK_MODULES))
        self.root.add_kexec()
        self.root.add("capture/kernel", kernel.image)
        self.root.add("capture/initramfs", root.archive())
        self.root.add("capture/cmdline", f"{CAPTURE_CMDLINE} {self.scenario.capture_cmdline}")

    def key(self) -> str:
        scenario = self.scenario
        saving = [scenario.save, str(scenario.disk)]
        if scenario.save == "kdump" and scenario.makedumpfile:
            saving += [scenario.makedumpfile, cache.digest(program("makedumpfile"))]
        if scenario.save.startswith("qemu-"):
            saving += [scenario.console, str(scenario.dump_after)]
        return cache.digest(RECIPE, qemu.key(), self.kernel.key, self.cmdline, self.root.key(),
                            *scenario.machine().arguments(), *saving)

    def start(self, folder: Path) -> Guest:
        """Boot the guest. Its /dev/vda, which kdump fills with the vmcore, is folder/disk."""
        (folder / "initramfs").write_bytes(self.root.archive())
        with open(folder / "disk", "wb") as image:
            image.truncate(max(self.scenario.disk, self.scenario.memory) << 20)
        return Guest(self.scenario.machine(), folder, "-kernel", self.kernel.image,
                     "-initrd", "initramfs", "-append", self.cmdline, *disk(folder / "disk"))


def wait_for_kdump(guest: Guest) -> Path:
    """Wait for the capture kernel, and return its copy of /proc/vmcore."""
    saved = guest.wait_for(f"{VMCORE_SAVED}|{SCRIPT_ENDED}|{PANIC_ENDED}")
    if not saved[1]:
        raise guest.failure("kdump did not run")
    guest.qmp("stop")
    os.truncate(guest.folder / "disk", int(saved[1]))
    return (guest.folder / "disk").rename(guest.folder / "vmcore.elf")


def _filter_vmcore(elf: Path, vmcore: Path, options: str) -> None:
    """The guest only copies /proc/vmcore out: makedumpfile is far quicker on the host."""
    words = shlex.split(options)
    if not words:
        elf.rename(vmcore)
        return
    # Debian 12's makedumpfile has no zstd.
    command = tools.tool("makedumpfile-1.7.6") if "-z" in words else program("makedumpfile")
    if "-F" in words:
        with open(vmcore, "wb") as stream:
            done = subprocess.run([command, *words, elf], stdout=stream, stderr=subprocess.PIPE,
                                  text=True, check=False)
        if done.returncode:
            raise LabError(f"makedumpfile {options} failed:\n{done.stderr}")
    else:
        run(command, *words, elf, vmcore)
    vmcore.chmod(0o644)
    elf.unlink()


def _finish(scenario: Scenario, guest: Guest) -> None:
    vmcore = guest.folder / "vmcore"
    if scenario.save == "kdump":
        _filter_vmcore(wait_for_kdump(guest), vmcore, scenario.makedumpfile)
    elif scenario.save == "none":
        guest.wait_for(f"{SCRIPT_ENDED}|{PANIC_ENDED}", scenario.timeout)
    else:
        guest.wait_for(f"{scenario.console}|{SCRIPT_ENDED}|{PANIC_ENDED}")
        if scenario.dump_after:
            guest.run_for(scenario.dump_after)
        guest.dump_memory(vmcore, scenario.save.removeprefix("qemu-"))
    if not re.search(scenario.console, guest.console(), re.M):
        raise guest.failure(f"the console does not show /{scenario.console}/")


def _play(plan: Plan, folder: Path) -> None:
    with plan.start(folder) as guest:
        _finish(plan.scenario, guest)
        guest.save_truth(folder / "expect")
    (folder / "console.txt").write_text(guest.console(), encoding="utf-8")
    (folder / "kernel").write_text(plan.kernel.release + "\n", encoding="utf-8")
    for module in plan.modules:
        shutil.copy(module, folder)
    for name in ("initramfs", "qemu.txt", *([] if plan.scenario.disk else ["disk"])):
        (folder / name).unlink(missing_ok=True)
    if plan.scenario.save != "none":
        (folder / "vmlinux").symlink_to(os.path.relpath(plan.kernel.vmlinux(), folder))


def dump(scenario: Scenario) -> Path:
    """Return the scenario's folder, playing it first if that is missing or stale."""
    plan = Plan(scenario)
    kind = "runs" if scenario.save == "none" else "dumps"
    return cache.entry(f"{kind}/{scenario.name}", plan.key(), lambda folder: _play(plan, folder),
                       keep_previous=True)
