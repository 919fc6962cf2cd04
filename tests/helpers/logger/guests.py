# SPDX-License-Identifier: GPL-2.0
"""Boots a kernel with the logger, and runs the checks of tests/lab/guest/logger inside it."""
import re
import time

from tap import unless
from ptlab import cache, crash, kernels
from ptlab.host import SOURCE
from ptlab.scenario import Scenario

MODULE = "../../kernel-patch/module"
SCRIPTS = SOURCE / "guest/logger"
ENDED = f"{crash.SCRIPT_ENDED}|{crash.PANIC_ENDED}"
SUSPENDING = "check: suspending"
TIMEOUT = 3600  # seconds; the debug kernel is slow on a busy host
REPORTS = re.compile(r"^\[[ \d.]+\] ((?:WARNING:|BUG:|kernel BUG|INFO: |unchecked MSR).*)", re.M)
PROVOKED = r"logger_test\.c|NULL pointer dereference|general protection|task sh:\d+ blocked"


def has_series(kernel):
    """Any other kernel gets the logger as a module."""
    return kernel.startswith("logger-")


def scenario(kernel, name, script, modules=("modules/logger",),
             setup="insmod /modules/logger_test.ko", parameters="enable=1", **settings):
    """A guest whose logger is on, at its defaults. parameters=None leaves a module unloaded."""
    if has_series(kernel):
        settings = {"cmdline": "intel_pt_log=on"} | settings
    else:
        modules = [*modules, MODULE]
        name = f"module-{name}"
        if parameters is not None:
            setup += f"\ninsmod /modules/intel_pt_log.ko {parameters}"
    return Scenario(f"{kernel}-{name}", name, kernel, script, modules=list(modules), setup=setup,
                    **settings)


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


def console_of(kernel, name, script, next_kernel=None, **settings):
    """Return the console of a guest that has run a script, with lib.sh's commands at hand."""
    files = {f"logger/{path.name}": str(path) for path in SCRIPTS.glob("*.sh")}
    one = scenario(kernel, name, f"set +e\n. /logger/lib.sh\n{script}\ntrue", files=files,
                   programs=[str(path) for path in sorted(SCRIPTS.glob("*.c"))], save="none",
                   kernel_modules=["msr"], pt={"list-ips": False, **settings.pop("pt", {})},
                   **settings)
    plan = crash.Plan(one)
    if next_kernel:
        plan.root.add_kexec()
        plan.root.add("next-kernel", kernels.get(next_kernel).image)
    folder = cache.entry(f"runs/{one.name}", plan.key(), lambda work: _play(plan, work))
    return (folder / "console.txt").read_text(errors="replace").replace("\r", "")


def checks(kernel, name, script, expected_reports="$^", **settings):
    return checks_in(console_of(kernel, name, script, **settings), expected_reports)


def checks_in(console, expected_reports="$^"):
    """Yield the guest's own checks, and fail on any kernel report that was not provoked."""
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


def loading(kernel):
    """What only the module does."""
    return checks(kernel, "loading", ". /logger/module.sh", PROVOKED)


def kexec(kernel):
    """The next kernel refuses PT if it finds it on. It has no root, so it ends in a panic."""
    script = ("tracing 0 1 && kexec -l -i /next-kernel "
              "--command-line='console=ttyS0 intel_pt_log=on' && kexec -e")
    console = console_of(kernel, "kexec", script,
                         next_kernel=kernel if has_series(kernel) else "logger-6.12")
    after = console.partition("kexec_core: Starting new kernel")[2]
    yield "the next kernel can trace", unless("intel_pt_log: tracing CPUs 0-1" in after,
                                              console[-1500:])
