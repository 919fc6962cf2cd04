#!/usr/bin/env -S PYTHONPATH=tests/helpers /usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""--check on real kernels, and the kdump hook on /proc/vmcore in a real capture kernel."""
import hashlib
import re
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import tap
from programs import PROGRAM
from ptlab import crash, scenario
from ptlab.host import program, run
from ptlab.initramfs import Initramfs

HERE = Path(__file__).resolve().with_suffix("")


def capture_root(plan, folder):
    run("make", "-s", "-C", tap.ROOT, "install", f"DESTDIR={folder}", "PREFIX=")
    root = Initramfs()
    root.add("init", HERE / "capture.sh")
    root.add("lab/boot.sh", crash.GUEST / "boot.sh")
    root.add_boot_modules(plan.kernel.own_modules([*crash.DISK_MODULES, "crc32c_generic", "ext4"]))
    root.add_program(PROGRAM)
    root.add("sbin/ptdump-kdump", folder / "sbin/ptdump-kdump")
    root.add("etc/kdump/post.d/50-ptdump", folder / "share/ptdump/rhel-post-hook")
    return root.archive()


def play(folder):
    plan = crash.Plan(scenario.load(str(HERE / "pt.toml")))
    plan.root.add("capture/initramfs", capture_root(plan, folder))
    with plan.start(folder) as guest:
        # Only the capture kernel mounts it.
        run(program("mke2fs"), "-q", "-F", "-t", "ext4", "-m", "0", "-E", "nodiscard",
            folder / "disk")
        guest.wait_for(f"^rebooting|{crash.SCRIPT_ENDED}|{crash.PANIC_ENDED}")
        for _ in range(600):
            if rebooted := guest.qmp("query-status")["status"] == "shutdown":
                break
            time.sleep(0.1)
        guest.save_truth(folder / "expect")
        return SimpleNamespace(first=guest.console(), capture=guest.console("ttyS1.txt"),
                               rebooted=rebooted, expect=folder / "expect")


def shows(text, pattern):
    match = re.search(pattern, text, re.S | re.M)
    assert match, f"no /{pattern}/ in:\n{text[-4000:]}"
    return match


def hook(guest, name, says, leaves):
    shows(guest.capture, f"^begin {name}$.*{says}.*^end {name}: status 0, left: {leaves}$")


@tap.test
def check_without_pt(_):
    """--check in a guest without PT or kdump says no to both, with remedies"""
    text = (crash.dump(scenario.load(str(HERE / "no-pt.toml"))) / "console.txt").read_text()
    shows(text, r"^no +Intel PT .*remedy: .*^no +kdump .*crashkernel=.*ended with status 3")


@tap.test
def check_with_pt(guest):
    """--check in a guest with PT says no until perf records, and then yes"""
    shows(guest.first, r"^yes +Intel PT +multi-entry ToPA.*^no +recorder.*^idle: status 3")
    shows(guest.first, r"^yes +recorder +perf.* CPUs 0-1$.*^note +last resort.*^yes +kdump"
                       r".*will have a trace.*recording: status 0")


@tap.test
def check_after_hotplug(_):
    """--check sees that perf has lost a CPU"""
    folder = crash.dump(scenario.load(str(HERE / "some-cpus.toml")))
    shows((folder / "console.txt").read_text(), r"^note +recorder +perf.* CPUs 0, but not 1$")


@tap.test
def check_one_task(_):
    """--check sees that perf follows tasks"""
    folder = crash.dump(scenario.load(str(HERE / "one-task.toml")))
    shows((folder / "console.txt").read_text(), r"^note +recorder +perf.* without -a")


@tap.test
def sound(guest):
    """in a capture kernel, the hook saves exact rings and the summary"""
    hook(guest, "sound", "sysrq_handle_crash", "ptdump summary.txt vmcore")
    saved = {name: digest for digest, name in re.findall(r"(\w{32}) .*/(dump\.\d+)", guest.capture)}
    assert len(saved) == 2
    assert saved == {ring.name: hashlib.md5(ring.read_bytes()).hexdigest()
                     for ring in guest.expect.glob("dump.*")}


@tap.test
def memory(guest):
    """on /proc/vmcore it needs under 48 MB of anonymous memory"""
    shows(guest.capture, "^same summary straight from /proc/vmcore")
    kib = int(shows(guest.capture, r"^anonymous memory: (\d+)")[1])
    tap.note(f"at most {kib} KiB seen")
    assert 1000 < kib <= 48e6 / 1024


@tap.test
def failures(guest):
    """a crash, a hang and a full disk each leave only the vmcore, whole, and the reboot goes on"""
    hook(guest, "crash", "failed with status 139", "vmcore")
    hook(guest, "hang", "gave up after 2 seconds", "vmcore")
    hook(guest, "no-room", "saving nothing", "vmcore")
    hook(guest, "disk-fills", "No space left on device", "vmcore")
    shows(guest.capture, "/vmcore: OK$")
    assert guest.rebooted


with tempfile.TemporaryDirectory() as name:
    tap.run(play(Path(name)))
