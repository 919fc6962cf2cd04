#!/usr/bin/env -S PYTHONPATH=tests/helpers /usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""Wipes and drops pages of a real dump, and checks what is recovered against the lab's truth."""
import json
import shutil
import struct
import subprocess
import tempfile
from pathlib import Path

import dumps
import tap
from programs import TOOLS, output, ptdump
from true_flow import kernel_truth, runs_shown, share_of_truth

PAGE = 4096
DESCRIPTOR = struct.Struct("<QIIQ")


class Damage:
    """Makes copies of a kdump-compressed file in which some pages are zeros, or cannot be read."""

    def __init__(self, dump, folder):
        self.dump = dump
        self.folder = folder
        self.original = dump.vmcore
        with self.original.open("rb") as file:
            if file.read(12) == b"makedumpfile":
                self.original = folder / "plain"
                subprocess.run(["makedumpfile", "-R", self.original], check=True,
                               input=dump.vmcore.read_bytes(), capture_output=True)
        with self.original.open("rb") as file:
            sub_header, bitmaps = struct.unpack_from("<II", file.read(PAGE), 432)
            file.seek((1 + sub_header + bitmaps // 2) * PAGE)
            self.dumped = int.from_bytes(file.read(bitmaps // 2 * PAGE), "little")
        self.descriptors = (1 + sub_header + bitmaps) * PAGE
        rows = output(TOOLS / "places", self.original).splitlines()
        self.places = [(int(cpu), what, int(at, 16)) for cpu, what, at in map(str.split, rows)]

    def find(self, *kinds, cpu=None):
        found = [at for n, what, at in self.places if what in kinds and cpu in (None, n)]
        assert found
        return found

    def copy(self, addresses, cut_off=False):
        path = Path(shutil.copyfile(self.original, self.folder / "vmcore"))
        end = path.stat().st_size
        with path.open("r+b") as file:
            file.truncate(end + (0 if cut_off else PAGE))
            for address in addresses:
                before = self.dumped & ((1 << address // PAGE) - 1)
                file.seek(self.descriptors + before.bit_count() * DESCRIPTOR.size)
                file.write(DESCRIPTOR.pack(end, PAGE, 0, 0))
        return path

    def save(self, vmcore, *options):
        out = self.folder / "out"
        return ptdump("-F", *options, vmcore, out, statuses=None, timeout=120), out


def check_lost_trace_page(damage, cut_off, warning):
    hurt, other = damage.dump.rings
    pages = damage.find("trace", cpu=hurt.cpu)
    vmcore = damage.copy([pages[(hurt.state["head"] // PAGE + len(pages) // 2) % len(pages)]],
                         cut_off)
    done, out = damage.save(vmcore)
    assert done.returncode == 4, done
    assert f"CPU {hurt.cpu}: 4096 bytes of trace {warning}" in done.stderr, done.stderr
    assert "\tpad\n" * 64 not in "".join(
        line[line.find("\t"):] for line in (out / f"decode.{hurt.cpu}").open())
    assert b"a trace page is missing" in (out / f"calls.{hurt.cpu}").read_bytes()
    runs = runs_shown(vmcore, hurt.cpu)
    assert len(runs) >= 2 and share_of_truth(runs, kernel_truth(hurt)) > 0.8
    assert (out / other.path.name).read_bytes() == other.path.read_bytes()
    assert share_of_truth(runs_shown(vmcore, other.cpu), kernel_truth(other)) == 1
    assert warning in ptdump(out, statuses=(4,)).stderr


@tap.test
def wiped_trace_page(damage):
    """a wiped page mid-ring is a marked gap; all that is shown is true; the other CPU is exact"""
    check_lost_trace_page(damage, False, "read as zeros")


@tap.test
def cut_off_trace_page(damage):
    """so is a page that lies past the end of the file"""
    check_lost_trace_page(damage, True, "are not in the dump")


def check_salvage(damage, kinds, way):
    done, out = damage.save(damage.copy(damage.find(*kinds)), "-r")
    assert done.returncode == 4 and way in done.stderr, done
    for ring in damage.dump.rings:
        assert (out / ring.path.name).read_bytes() == ring.path.read_bytes()


@tap.test
def wiped_slab(damage):
    """with perf_buffer, pt_buffer and the page array wiped, the rings are exact"""
    check_salvage(damage, ["perf_buffer", "pt_buffer", "aux_pages"], "RTIT_OUTPUT_BASE")


@tap.test
def wiped_tables(damage):
    """with the ToPA tables wiped, the rings are exact"""
    check_salvage(damage, ["topa"], "salvage, from perf's page array")


@tap.test
def wiped_handles(damage):
    """with pt_ctx wiped, perf's events lead to the exact rings"""
    done, out = damage.save(damage.copy(damage.find("pt_ctx")), "-r")
    assert done.returncode in (0, 4), done
    for ring in damage.dump.rings:
        assert (out / ring.path.name).read_bytes() == ring.path.read_bytes()


def check_search(damage, kinds, way):
    vmcore = damage.copy(damage.find(*kinds))
    done, out = damage.save(vmcore, "-r")
    assert done.returncode == 1 and "-s searches" in done.stderr, done
    done, out = damage.save(vmcore, "-r", "-s")
    assert done.returncode == 4, done
    found = [cpu for cpu in json.loads((out / "manifest.json").read_text())["cpus"] if cpu["file"]]
    assert len(found) == len(damage.dump.rings) and all(way in cpu["ring_found"] for cpu in found)
    for ring in damage.dump.rings:
        # The head is inferred, so the same bytes may start up to a PSB period later.
        true = ring.path.read_bytes()
        starts = [(true + true).find((out / cpu["file"]).read_bytes()) for cpu in found]
        assert any(0 <= start < 20000 for start in starts), starts


@tap.test
def search_for_tables(damage):
    """with pt_ctx wiped too, -s finds the rings by their tables"""
    check_search(damage, ["pt_ctx", "perf_buffer", "pt_buffer", "aux_pages"], "ToPA table")


@tap.test
def search_for_psbs(damage):
    """with nothing left but the trace, -s finds the rings by their PSBs"""
    check_search(damage, ["pt_ctx", "perf_buffer", "pt_buffer", "aux_pages", "topa"], "PSBs")


with tempfile.TemporaryDirectory() as scratch:
    tap.run(Damage(dumps.named("stock-6.1-oops"), Path(scratch)))
