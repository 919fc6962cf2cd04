#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""A real Debian system, with our package and its own kdump-tools, crashes and reboots."""
import hashlib
import re
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

HERE = Path(__file__).resolve().with_suffix("")
sys.path[:0] = [str(HERE.parents[1] / "system"), str(HERE)]
import tap  # noqa: E402
import root  # noqa: E402
from ptlab.crash import FAST_BOOT  # noqa: E402
from ptlab.guest import Guest, Machine, disk  # noqa: E402
from ptlab.host import program, run  # noqa: E402

# crashkernel is what kdump-tools adds to GRUB's settings. With no getty, no one can log in. The
# other units only cost time.
MASKED = ["getty.target", "systemd-udev-trigger.service", "e2scrub_reap.service",
          "kexec-load.service"]
CMDLINE = (f"root=/dev/vda console=ttyS0 {FAST_BOOT} crashkernel=384M-:128M mitigations=off "
           + " ".join(f"systemd.mask={unit}" for unit in MASKED))


def prepare_disk(system, image):
    run("make", "-s", "-C", tap.ROOT, "deb")
    run("cp", "--sparse=always", system / "disk", image)
    package = max((tap.ROOT / "build").glob("ptdump_*.deb"), key=lambda deb: deb.stat().st_mtime)
    # Summing the capture kernel, when it is loaded and again at the crash, takes minutes here.
    settings = run(program("debugfs"), "-R", "cat /etc/default/kdump-tools", image)
    (image.parent / "settings").write_text(f'{settings}KDUMP_KEXEC_ARGS="-c -i"\n')
    for request in ("rm /etc/default/kdump-tools",
                    f'write "{image.parent}/settings" /etc/default/kdump-tools',
                    # kdump-tools only recommends it. The host's is Debian 12's too.
                    f'write "{program("makedumpfile")}" /usr/bin/makedumpfile',
                    f'write "{package}" /root/ptdump.deb',
                    f'write "{HERE}/guest.sh" /root/guest.sh',
                    f'write "{HERE}/guest.service" /etc/systemd/system/guest.service',
                    "symlink /etc/systemd/system/multi-user.target.wants/guest.service "
                    "/etc/systemd/system/guest.service"):
        run(program("debugfs"), "-w", "-R", request, image)


def play(folder):
    system = root.system()
    prepare_disk(system, folder / "disk")
    with Guest(Machine(memory=512), folder, "-kernel", system / "kernel", "-initrd",
               system / "initrd", "-append", CMDLINE, *disk(folder / "disk"),
               may_reboot=True) as guest:
        guest.wait_for("running makedumpfile", 3600)
        guest.save_truth(folder / "expect")
        guest.qmp("cont")
        guest.wait_for("^all done", 3600)
        tap.note(guest.console("ttyS1.txt"))
        return SimpleNamespace(text=guest.console("ttyS1.txt"), expect=folder / "expect")


@tap.test
def ready(guest):
    """with the package installed and its recorder started, --check says yes"""
    assert re.search(r"yes +recorder +perf.*yes +kdump.*yes +makedumpfile.*check: status 0",
                     guest.text, re.S)


@tap.test
def summary(guest):
    """after the reboot summary.txt lies beside the dump, and is in the journal"""
    assert re.search(r"^(/var/crash/\d+)/dump\.\d+$.*^\1/summary\.txt$", guest.text, re.S | re.M)
    for place in ("summary", "journal"):
        assert re.search(f"^{place}: .*sysrq_handle_crash", guest.text, re.M)
    assert "logins: 0" in guest.text


@tap.test
def rings(guest):
    """the saved rings are exact, and the recorder is running again"""
    saved = {name: digest for digest, name in re.findall(r"(\w{32}) .*/(dump\.\d+)", guest.text)}
    assert len(saved) == 2
    assert saved == {ring.name: hashlib.md5(ring.read_bytes()).hexdigest()
                     for ring in guest.expect.glob("dump.*")}
    assert "recorder: active" in guest.text


with tempfile.TemporaryDirectory() as name:
    tap.run(play(Path(name)))
