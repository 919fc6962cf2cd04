# SPDX-License-Identifier: GPL-2.0
"""Runs Python test functions and prints TAP. Importing it also makes ptlab importable."""
import sys
import traceback
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = ROOT / "build/vmcore-ptdump"
sys.path.insert(0, str(ROOT / "tests/lab"))

_tests = []


class Skip(Exception):
    """Raise it, with the reason, to skip a test."""


def test(function):
    """Mark a function as a test. Its docstring names it."""
    _tests.append(function)
    return function


def note(text):
    for line in str(text).splitlines():
        print(f"# {line}", flush=True)


def run(*arguments):
    """Call each test with these arguments, in order, and exit."""
    failed = False
    print(f"1..{len(_tests)}", flush=True)
    for number, function in enumerate(_tests, 1):
        try:
            function(*arguments)
            print(f"ok {number} {function.__doc__}", flush=True)
        except Skip as reason:
            print(f"ok {number} {function.__doc__} # skip {reason}", flush=True)
        except Exception:
            failed = True
            print(f"not ok {number} {function.__doc__}")
            note(traceback.format_exc())
    sys.exit(failed)
