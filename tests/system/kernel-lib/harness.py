# SPDX-License-Identifier: GPL-2.0
"""Runs groups of checks on the logger's kernels, two guests at a time, and prints TAP."""
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
sys.path.insert(0, str(ROOT / "tests/lab"))


def _collect(group):
    name, function, *arguments = group
    results = []
    try:
        for what, problem in function(*arguments):
            results.append((f"{name}: {what}", problem))
    except Exception:
        results.append((f"{name}: runs to its end", traceback.format_exc()))
    return results or [(f"{name}: checks something", "there were no checks")]


def differs(got, wanted):
    """Return what is wrong, or None."""
    return None if got == wanted else f"got {got!r}, wanted {wanted!r}"


def unless(condition, problem):
    return None if condition else str(problem)


def main(groups):
    """A group is (name, generator, arguments...). The generator yields (check, problem or None).

    Words on the command line select the groups whose names contain one of them.
    """
    chosen = [g for g in groups if not sys.argv[1:] or any(w in g[0] for w in sys.argv[1:])]
    count = failures = 0
    with ThreadPoolExecutor(2) as pool:
        for results in pool.map(_collect, chosen):
            for what, problem in results:
                count += 1
                failures += problem is not None
                print(f"{'ok' if problem is None else 'not ok'} {count} - {what}")
                for line in (problem or "").splitlines():
                    print(f"# {line}")
            sys.stdout.flush()
    print(f"1..{count}")
    sys.exit(bool(failures))
