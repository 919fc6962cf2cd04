# SPDX-License-Identifier: GPL-2.0
"""Each module here offers kernels by name, in a dictionary KERNELS of functions."""
import functools
import importlib
import pkgutil
from typing import Callable

from ..host import LabError
from ..kernel import Kernel


def names() -> dict[str, Callable[[], Kernel]]:
    """Map each kernel's name to the function that fetches or builds it."""
    known: dict[str, Callable[[], Kernel]] = {}
    for module in pkgutil.iter_modules(__path__):
        known |= importlib.import_module(f"{__name__}.{module.name}").KERNELS
    return known


@functools.cache
def get(name: str) -> Kernel:
    """Return a kernel such as stock-6.1, fetching or building it if need be."""
    known = names()
    if name not in known:
        raise LabError(f"no kernel is called {name}; there are {', '.join(sorted(known))}")
    return known[name]()
