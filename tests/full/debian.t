#!/usr/bin/env -S PYTHONPATH=tests/helpers /usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""A real Debian system, with our packages and its own kdump-tools, crashes and reboots."""
import hashlib
import re
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().with_suffix("")
sys.path.insert(0, str(HERE))
import tap  # noqa: E402
import root  # noqa: E402
from ptlab.crash import FAST_BOOT  # noqa: E402
from ptlab.guest import Guest, Machine, disk  # noqa: E402
from ptlab.host import SOURCE, program, run  # noqa: E402
from ptlab.kernels import stock  # noqa: E402

# crashkernel is what kdump-tools adds to GRUB's settings. With no getty, no one can log in. The
# other units only cost time.
MASKED = ["getty.target", "systemd-udev-trigger.service", "e2scrub_reap.service",
          "kexec-load.service"]
CMDLINE = (f"root=/dev/vda quiet {FAST_BOOT} crashkernel=384M-:128M mitigations=off "
           + " ".join(f"systemd.mask={unit}" for unit in MASKED))


def newest(package):
    return max((tap.ROOT / "build").glob(f"{package}_*.deb"), key=lambda deb: deb.stat().st_mtime)


def prepare_disk(system, image, recorder):
    run("cp", "--sparse=always", system / "disk", image)
    # Summing the capture kernel, when it is loaded and again at the crash, takes minutes here.
    settings = run(program("debugfs"), "-R", "cat /etc/default/kdump-tools", image)
    (image.parent / "settings").write_text(f'{settings}KDUMP_KEXEC_ARGS="-c -i"\n')
    release = re.search(r"[\d.]+-\d+-amd64", run(program("debugfs"), "-R", "ls /boot", image))[0]
    bugs = stock.of_release(release).build_modules(SOURCE / "modules/bugs")[0]
    for request in ("rm /etc/default/kdump-tools",
                    f'write "{image.parent}/settings" /etc/default/kdump-tools',
                    f'write "{newest("ptdump")}" /root/ptdump.deb',
                    f'write "{newest("ptdump-dkms")}" /root/ptdump-dkms.deb',
                    f'write "{bugs}" /root/bugs.ko',
                    f'write "{HERE}/guest.sh" /root/guest.sh',
                    f'write "{HERE}/{recorder}.sh" /root/recorder.sh',
                    f'write "{HERE}/guest.service" /etc/systemd/system/guest.service',
                    "symlink /etc/systemd/system/multi-user.target.wants/guest.service "
                    "/etc/systemd/system/guest.service"):
        run(program("debugfs"), "-w", "-R", request, image)


def play(folder, recorder, baud):
    """Return what the guest's script printed, and the sums of the true rings."""
    system = root.system()
    prepare_disk(system, folder / "disk", recorder)
    cmdline = f"console=ttyS0,{baud or 9600} {CMDLINE}"
    with Guest(Machine(memory=768, slow_console=bool(baud)), folder, "-kernel", system / "kernel",
               "-initrd", system / "initrd", "-append", cmdline, *disk(folder / "disk"),
               may_reboot=True) as guest:
        guest.wait_for("running makedumpfile|^gave up", 7200)
        guest.save_truth(folder / "expect")
        guest.qmp("cont")
        guest.wait_for("^all done|^gave up", 3600)
        return guest.console("ttyS1.txt"), {
            ring.name: hashlib.md5(ring.read_bytes()).hexdigest()
            for ring in (folder / "expect").glob("dump.*")}


def story(recorder, baud, cause, *expected):
    with tempfile.TemporaryDirectory() as name:
        text, rings = play(Path(name), recorder, baud)
    tap.note(text)
    for what, pattern in (
            ("the main package alone starts no recording", r"^alone: status 3, unit disabled"),
            *expected,
            ("after the reboot summary.txt lies beside the dump",
             r"^(/var/crash/\d+)/dump\.\d+$.*^\1/summary\.txt$"),
            ("it names the cause", rf"^summary: [^\n]*{cause}"),
            ("and is in the journal", rf"^journal: [^\n]*{cause}"),
            ("with no one logged in", "^logins: 0"),
            ("the recorder runs again", rf'^again: {{"ready": true, "recorder": "{recorder}"')):
        yield what, tap.unless(re.search(pattern, text, re.S | re.M), f"no /{pattern}/")
    saved = {name: digest for digest, name in re.findall(r"(\w{32}) .*/(dump\.\d+)", text)}
    yield "the saved rings are exact", tap.unless(len(saved) == 2 and saved == rings, saved)


run("make", "-s", "-C", tap.ROOT, "deb")
tap.add("module", story, "module", 115200, "packet_handle, called from packet_receive, returned",
        ("DKMS builds the module", r"^ptdump/[\d.]+, [^\n]*: installed"),
        ("and signs it", r"^signer: +DKMS module signing key"),
        ("installing it starts recording",
         r"^yes +recorder +the logger's module is tracing CPUs 0-1.*^installed: status 0"),
        ("stopping the unit gives PT back", "^stopped: off"),
        ("removing the package leaves nothing", "^removed: unit disabled, no module"))
tap.add("perf", story, "perf", 0, "sysrq_handle_crash",
        ("the unit falls back on perf, saying so", "^unit: Recording with perf, as a last resort"),
        ("--check says yes, and what is lost",
         r"^yes +recorder +perf [^\n]* CPUs 0-1.*^note +last resort.*^started: status 0"),
        ("a CPU that comes back is traced again", r'^back: [^\n]*"traced_cpus": "0-1"'),
        ("a resume restarts perf", "^resumed: restarted"))
tap.run(jobs=2)
