#!/usr/bin/env -S PYTHONPATH=tests/helpers /usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""The frames that we work out from code, against the compiler's own tables as readelf has them."""
import bisect
import re

import dumps
import tap
from programs import TOOLS, output

ROW = re.compile(r"^(ffffffff\w{8}) (\S+)| FDE .* pc=(ffffffff\w{8})\.\.(\w+)", re.M)


def table(vmlinux):
    """Each rule by its first address. Code for which readelf prints no row has None."""
    rules = {}
    text = output("readelf", "--debug-dump=frames-interp", "--debug-dump=no-follow-links", vmlinux)
    for row, rule, start, end in ROW.findall(text):
        rules[int(row or start, 16)] = rule or None
        if end:
            rules.setdefault(int(end, 16), None)
    return rules


def shapes(name):
    one = dumps.named(name)
    vmlinux = one.folder / "vmlinux"
    linked = int(re.search(r" \.text +\w+ +(\w+)", output("readelf", "-S", vmlinux))[1], 16)
    offset, rules = one.address("_stext") - linked, table(vmlinux)
    starts, end = sorted(rules), one.address("_etext") - offset
    ran = {int(ip, 16) - offset for ring in one.rings for ip in set(ring.ips())}
    for what, addresses in (("that ran", ran), ("at which a rule begins", starts)):
        wanted = {address: rules[starts[bisect.bisect(starts, address) - 1]]
                  for address in sorted(addresses) if linked <= address < end}
        wanted = {address: rule for address, rule in wanted.items() if rule}
        ours = output(TOOLS / "frame-shapes", one.vmcore,
                      input="".join(f"{address + offset:x}\n" for address in wanted)).split()
        wrong = [(f"{address:x}", rule, got) for (address, rule), got in zip(wanted.items(), ours)
                 if got != rule]
        tap.note(f"{name}: {len(wrong)} of {len(wanted)} instructions {what} differ")
        yield f"999 in 1,000 of the instructions {what}", tap.unless(
            len(wrong) * 1000 < len(wanted), wrong[::len(wrong) // 14 + 1])


for scenario in ["stock-6.1-smash"] + ["stock-6.12-sysrq", "stock-5.10-sysrq"] * tap.FULL:
    tap.add(scenario, shapes, scenario)
tap.run()
