#!/usr/bin/env -S PYTHONPATH=tests/helpers /usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""A --share folder has none of the secrets that were planted, and all of the kernel's flow."""
import functools
import json
import re
import tempfile
from pathlib import Path

import dumps
import tap
from programs import EXTEND, ptdump
from true_flow import kernel_truth, runs_shown, share_of_truth

scratch = tempfile.TemporaryDirectory()
WAYS = {"decoded": [], "raw": ["-r"], "exported": ["-x", "perf", "-x", "timeline"]}


def dump():
    return dumps.named(tap.ROOT / "tests/system/triage/secrets.toml")


@functools.cache
def shared(way):
    folder = Path(scratch.name, way.replace(" ", "-"))
    if way == "from a folder":
        ptdump("--share", dump().saved, folder)
    elif way == "in crash":
        dump().crash(EXTEND, f"ptdump -r --share {folder}")
    else:
        ptdump("--share", *WAYS[way], dump().vmcore, folder)
    return folder


@functools.cache
def user_addresses():
    return {ip for ring in dump().rings for ip in ring.ips() if len(ip) < 16}


def has_long_address(data):
    """In binary or in hex. Short addresses, as in a static program, would be found by chance."""
    long = {int(ip, 16) for ip in user_addresses() if len(ip) == 12}
    for page in {ip >> 16 for ip in long}:
        for found in re.finditer(re.escape(page.to_bytes(4, "little")), data):
            if int.from_bytes(data[found.start() - 2:found.end()], "little") in long:
                return True
        if re.search(b"%x[0-9a-f]{4}" % page, data):
            return True
    return False


def leaks(folder):
    contents = {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    return {name for name, data in contents.items() if b"SECRET" in data or has_long_address(data)}


def has_no_secret(way):
    assert not leaks(shared(way))
    assert "SECRET" not in ptdump(shared(way)).stdout


@tap.test
def planted():
    """an ordinary folder has each secret"""
    found = leaks(dump().saved)
    assert {"capture.bin", "manifest.json"} <= found and found & {"dump.0", "dump.1"}
    assert {b"SECRET-log", b"SECRET-host", b"SECRET-task"} <= set(
        re.findall(rb"SECRET-[a-z]{3,4}", (dump().saved / "capture.bin").read_bytes()))


@tap.test
def flow():
    """the kernel's flow is exact"""
    for ring in dump().rings:
        for way in "decoded", "raw":
            assert share_of_truth(runs_shown(shared(way), ring.cpu), kernel_truth(ring)) == 1


@tap.test
def packets():
    """no packet has an address of user code"""
    for folder, wanted in (dump().saved, True), (shared("raw"), False):
        text = ptdump("-v", "packets", "-a", "-n", "all", folder).stdout
        assert bool(user_addresses() & set(re.findall(r"\t\d: 0*([0-9a-f]+)", text))) == wanted


@tap.test
def story():
    """the summary and the signature stay, and the log says where it went"""
    assert "page fault at config_apply" in ptdump(shared("decoded")).stdout
    manifest = json.loads((shared("decoded") / "manifest.json").read_text())
    assert manifest["signature"] == dump().manifest["signature"]
    assert (manifest["shared"], manifest["host"], manifest["reason"]) == (True, None, None)
    assert "--share" in ptdump("-v", "log", shared("decoded"), statuses=(1,)).stderr


@tap.test
def beside_other_files():
    """a folder that holds anything else is refused, even with -F"""
    folder = Path(scratch.name, "private")
    ptdump("-r", dump().saved, folder)
    ptdump("--share", "-F", dump().saved, folder, statuses=(1, 2))
    assert b"SECRET" in (folder / "capture.bin").read_bytes()


for way in *WAYS, "from a folder", "in crash":
    tap.add(f"{way}: no file has a secret", has_no_secret, way)
tap.run()
