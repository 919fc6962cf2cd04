# SPDX-License-Identifier: GPL-2.0
"""Runs Python tests and prints TAP. Importing it also makes ptlab importable.

A test is a function that asserts, or a generator that yields (check, problem or None) for each of
several results.
"""
import inspect
import os
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FULL = bool(os.environ.get("PTDUMP_FULL"))
sys.path.insert(0, str(ROOT / "tests/lab"))

_tests = []


class Skip(Exception):
    """Raise it, with the reason, to skip a test."""


def add(title, function, *arguments):
    _tests.append((title, function, arguments))


def test(function):
    """Mark a function as a test. Its docstring names it."""
    add(function.__doc__, function)
    return function


def note(text):
    print("".join(f"# {line}\n" for line in str(text).splitlines()), end="", flush=True)


def differs(got, wanted):
    """Return what is wrong, or None."""
    return None if got == wanted else f"got {got!r}, wanted {wanted!r}"


def unless(condition, problem):
    return None if condition else str(problem)


def assert_same(got, want, what):
    """Compare two long sequences, and say where they part."""
    if got != want:
        at = next((i for i, (a, b) in enumerate(zip(got, want)) if a != b),
                  min(len(got), len(want)))
        around = slice(max(at - 2, 0), at + 3)
        raise AssertionError(f"{what}: got {len(got)}, want {len(want)}; they part at {at}: "
                             f"got {got[around]}, want {want[around]}")


def _results(title, function, arguments):
    results = []
    try:
        checks = function(*arguments)
        if not inspect.isgenerator(checks):
            return [(title, None)]
        for what, problem in checks:
            results.append((f"{title}: {what}", problem))
    except Skip as reason:
        results.append((f"{title} # skip {reason}", None))
    except Exception:
        results.append((title, traceback.format_exc()))
    return results or [(title, "it checked nothing")]


def run(*common, jobs=1, words=sys.argv[1:]):
    """Call the tests, each with `common` before its own arguments, and exit.

    Words, by default those on the command line, select the tests whose titles hold one.
    """
    chosen = [(title, function, common + own) for title, function, own in _tests
              if not words or any(word in title for word in words)]
    count = failures = 0
    with ThreadPoolExecutor(jobs) as pool:
        for results in (pool.map if jobs > 1 else map)(lambda one: _results(*one), chosen):
            for title, problem in results:
                count += 1
                failures += problem is not None
                print(f"{'ok' if problem is None else 'not ok'} {count} {title}")
                note(problem or "")
    print(f"1..{count}")
    sys.exit(bool(failures))
