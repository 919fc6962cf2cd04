# SPDX-License-Identifier: GPL-2.0
"""Boots a kernel with the logger, and runs the checks of tests/lab/guest/logger inside it."""
import re
import time

from tap import unless
from ptlab import cache, crash
from ptlab.host import SOURCE
from ptlab.scenario import Scenario

SCRIPTS = SOURCE / "guest/logger"
ENDED = f"{crash.SCRIPT_ENDED}|{crash.PANIC_ENDED}"
SUSPENDING = "check: suspending"
TIMEOUT = 3600  # seconds; the debug kernel is slow on a busy host
REPORTS = re.compile(r"^\[[ \d.]+\] ((?:WARNING:|BUG:|kernel BUG|INFO: |unchecked MSR).*)", re.M)
PROVOKED = r"logger_test\.c|NULL pointer dereference|task sh:\d+ blocked"


def scenario(kernel, name, script, **settings):
    """A guest with the test module loaded, and by default nothing but intel_pt_log=on."""
    defaults = {"cmdline": "intel_pt_log=on", "modules": ["modules/logger"],
                "setup": "insmod /modules/logger_test.ko"}
    return Scenario(f"{kernel}-{name}", name, kernel, script, **{**defaults, **settings})


def _wake_when_asleep(guest):
    deadline = time.monotonic() + 300
    while guest.qmp("query-status")["status"] != "suspended":
        if time.monotonic() > deadline:
            raise guest.failure("the guest did not suspend")
        time.sleep(0.1)
    guest.qmp("system_wakeup")


def _play(plan, folder):
    with plan.start(folder) as guest:
        if guest.wait_for(f"{SUSPENDING}|{ENDED}", TIMEOUT)[0] == SUSPENDING:
            _wake_when_asleep(guest)
            guest.wait_for(ENDED, TIMEOUT)
    (folder / "initramfs").unlink()
    (folder / "disk").unlink()


def console_of(kernel, name, script, with_kexec=False, **settings):
    """Return the console of a guest that has run a script, with lib.sh's commands at hand."""
    files = {f"logger/{path.name}": str(path) for path in SCRIPTS.glob("*.sh")}
    one = scenario(kernel, name, f"set +e\n. /logger/lib.sh\n{script}\ntrue", files=files,
                   programs=[str(path) for path in sorted(SCRIPTS.glob("*.c"))], save="none",
                   pt={"list-ips": False, **settings.pop("pt", {})}, **settings)
    plan = crash.Plan(one)
    if with_kexec:
        plan.root.add_kexec()
        plan.root.add("next-kernel", plan.kernel.image)
    folder = cache.entry(f"runs/{one.name}", plan.key(), lambda work: _play(plan, work))
    return (folder / "console.txt").read_text(errors="replace").replace("\r", "")


def checks(kernel, name, script, expected_reports="$^", **settings):
    """Yield the guest's own checks, and fail on any kernel report that was not provoked."""
    console = console_of(kernel, name, script, **settings)
    start = 0
    for match in re.finditer(r"check: (ok|FAILED) (.*)", console):
        yield match[2], unless(match[1] == "ok", console[start:match.start()][-1500:])
        start = match.end()
    yield "the script ends", unless("script ended with status 0" in console, console[-1500:])
    strays = [line for line in REPORTS.findall(console) if not re.search(expected_reports, line)]
    yield "the kernel reports nothing unprovoked", unless(not strays, "\n".join(strays))


def everyday_use(kernel):
    """Settings, sharing and survivable freezes, in one boot."""
    parts = "".join(f". /logger/{name}.sh\n" for name in ("settings", "sharing", "freezes"))
    return checks(kernel, "everyday", parts, PROVOKED)
