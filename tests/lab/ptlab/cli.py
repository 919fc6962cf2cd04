# SPDX-License-Identifier: GPL-2.0
"""Each command makes what it needs, logs on standard error and prints only its result."""
import argparse

from . import stock, tools
from .host import LabError, log


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="lab", description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    sub = commands.add_parser("vmlinux", help="a Debian release's vmlinux")
    sub.add_argument("release")
    sub.set_defaults(run=lambda args: print(stock.vmlinux(args.release)))

    sub = commands.add_parser("trixie", help="a Debian 13 root")
    sub.set_defaults(run=lambda args: print(tools.trixie()))

    sub = commands.add_parser("tool", help="a program or library from Debian 13")
    sub.add_argument("name", choices=tools.NAMES)
    sub.set_defaults(run=lambda args: print(tools.tool(args.name)))
    return parser


def main() -> int:
    args = _parser().parse_args()
    try:
        args.run(args)
    except LabError as error:
        log(str(error))
        return error.status
    return 0
