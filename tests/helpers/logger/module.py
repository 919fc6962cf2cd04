# SPDX-License-Identifier: GPL-2.0
"""What a crash under the logger's module must give, and what the module costs."""
import re
import statistics

import dumps
import kept_flow
from exact_flow import check_ring
from logger import freezes
from logger.crashes import crashing
from tap import unless

LONGEST_NOP = 5

# Where each of LKDTM's crashes ends, from its source. Where the kernel prints before it traps,
# that is the call which prints.
FAULT = r"It took an? {} at {}"
REPORTS = "(_printk|mem_dump_obj|crash_trace)"
LKDTM = {
    "PANIC": r"lkdtm_PANIC\S* \[lkdtm\] called panic",
    "BUG": FAULT.format("invalid opcode trap", "lkdtm_BUG"),
    "WARNING": FAULT.format("invalid opcode trap", "lkdtm_WARNING"),
    "WARNING_MESSAGE": r"lkdtm_WARNING_MESSAGE\S* \[lkdtm\] called __warn_printk",
    "EXCEPTION": FAULT.format("page fault", "lkdtm_EXCEPTION"),
    "EXHAUST_STACK": FAULT.format("(double|page) fault", "(recursive_loop|memset|__memset)"),
    "CORRUPT_STACK_STRONG": r"__stack_chk_fail\S* called panic",
    "CORRUPT_LIST_ADD": rf"__list_add_valid\S* called {REPORTS}",
    "CORRUPT_LIST_DEL": rf"__list_del_entry_valid\S* called {REPORTS}",
    "STACK_GUARD_PAGE_LEADING": FAULT.format("page fault", "lkdtm_STACK_GUARD_PAGE_LEADING"),
    "STACK_GUARD_PAGE_TRAILING": FAULT.format("page fault", "lkdtm_STACK_GUARD_PAGE_TRAILING"),
    "WRITE_RO": FAULT.format("page fault", "lkdtm_WRITE_RO"),
    "WRITE_KERN": FAULT.format("page fault", r"(lkdtm_WRITE_KERN|\w*memcpy)"),
    "ACCESS_NULL": FAULT.format("page fault", "lkdtm_ACCESS_NULL"),
    "EXEC_DATA": FAULT.format("page fault", "ffffffff[0-9a-f]{8}"),
    "EXEC_NULL": FAULT.format("page fault", "0+"),
    "USERCOPY_KERNEL": r"(usercopy_abort\S* called _printk|.* called usercopy_abort)",
    "FORTIFY_STR_MEMBER": r"(fortify_panic\S* called _printk|.* called \w*fortify_(panic|report))",
}


def lkdtm_scenario(kernel, kind):
    return crashing(kernel, f"lkdtm-{kind}", "panic_on_warn=1" * ("WARNING" in kind),
                    f"lkdtm 1 {kind}", slow=True, modules=[], lkdtm=True,
                    setup="insmod /modules/lkdtm.ko")


def true_flow(dump):
    for ring in dump.rings:
        if dump.kept_bytes(ring.cpu):
            kept_flow.check_ring(dump, ring)
            yield f"CPU {ring.cpu}'s flow is the truth, with what was kept", None
            continue
        shown = check_ring(dump, ring)
        yield f"CPU {ring.cpu}'s flow is the truth", unless(shown, "nothing is shown")


def lkdtm(scenario, kind):
    dump = dumps.of(scenario)
    yield from freezes.exact(dump, range(scenario.cpus))
    yield from true_flow(dump)
    yield from freezes.right_task(dump)
    summary = dump.view()
    yield "the summary ends at the fault", unless(
        re.search(rf"crashed, task .*\n  \w*{LKDTM[kind]}", summary), summary)
    stack = dump.view("-v", "stack", "-c", "panic")
    yield "which the stack leads to", unless(f" lkdtm_{kind}" in stack or
                                             "lkdtm_do_action" in stack, stack)


def before_first_line(scenario, kind):
    """By the emulator: between LKDTM's own last words and the freeze, nothing reaches the log."""
    dump = dumps.of(scenario)
    yield from lkdtm(scenario, kind)
    ips = dump.ring(1).ips()
    stored = f"{dump.address('vprintk_store'):x}"
    since = ips[::-1].index(stored) if stored in ips else len(ips)
    text = dump.view("-v", "callers", "-a", "-c", 1, "-n", 1, "-f", "vprintk_store")
    yield f"the last line traced is LKDTM's own, {since} instructions before the end", unless(
        since < len(ips) and re.search(r"_printk\S*\n.*\[lkdtm\]", text)
        or "vprintk_store" not in text and since == len(ips), text)


def _detour(ips, call):
    """The instructions from the scheduler's jump to its tracepoint, until it is back behind it.

    With the tracepoint off, that jump is a NOP. `call` indexes the call to our probe.
    """
    back = next(i for i in range(call + 1, len(ips)) if 0 < ips[i] - ips[call] <= LONGEST_NOP)
    rejoin = next(i for i in range(back + 1, len(ips)) if not 0 < ips[i] - ips[i - 1] < 64)
    jump = next(i for i in range(call, 0, -1) if 0 < ips[rejoin] - ips[i] <= LONGEST_NOP)
    return rejoin - jump - 1


def switch_cost(scenario):
    """Counted in the emulator's list of instructions. ptdump only says where the probe is."""
    dump = dumps.of(scenario)
    listing = dump.view("-v", "insns", "-n", "all", "-f", "intel_pt_log_switch")
    probe = int(re.search(r"^(\w{16}) +intel_pt_log_switch\b", listing, re.M)[1], 16)
    ips = [int(ip, 16) for ip in dump.ring(0).ips()]
    costs = [_detour(ips, i - 1) for i, ip in enumerate(ips[:-1000]) if ip == probe and i > 1000]
    yield f"the module adds {statistics.median(costs):.0f} instructions to a task switch", unless(
        len(costs) > 10 and max(costs) < 200, costs)
