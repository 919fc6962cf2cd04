# SPDX-License-Identifier: GPL-2.0
"""Each command makes what it needs, logs on standard error and prints only its result."""
import argparse
import dataclasses
import json
import os
from concurrent.futures import ThreadPoolExecutor

from . import apt, crash, debian, qemu, scenario, tools
from .host import LabError, log
from .kernels import stock


def _select(args: argparse.Namespace) -> list[scenario.Scenario]:
    return scenario.select(args.tag, args.without, args.quick)


def _list(args: argparse.Namespace) -> None:
    for one in _select(args):
        print(one.name)


def _show(args: argparse.Namespace) -> None:
    print(json.dumps(dataclasses.asdict(scenario.load(args.name)), indent=2))


def _dump_all(args: argparse.Namespace) -> None:
    def attempt(one: scenario.Scenario) -> bool:
        try:
            print(f"{crash.dump(one)}\n", end="", flush=True)
        except LabError as error:
            log(f"{one.name}: {error}")
            return False
        return True

    chosen = _select(args)
    with ThreadPoolExecutor(max(args.jobs, 1)) as pool:
        failed = [one.name for one, made in zip(chosen, pool.map(attempt, chosen)) if not made]
    if failed:
        raise LabError(f"could not make {', '.join(failed)}")


def _add_selection(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--quick", action="store_true", help="only those of `make check`")
    parser.add_argument("--tag", action="append", default=[], help="only those with this tag")
    parser.add_argument("--without", action="append", default=[], metavar="TAG",
                        help="only those without this tag")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="lab", description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    sub = commands.add_parser("list", help="the names of the scenarios that leave a vmcore")
    _add_selection(sub)
    sub.set_defaults(run=_list)

    sub = commands.add_parser("show", help="a scenario's data, as JSON")
    sub.add_argument("name")
    sub.set_defaults(run=_show)

    sub = commands.add_parser("dump", help="a scenario's folder, crashing it if need be")
    sub.add_argument("name", help="a name from `lab list`, or the path of a .toml file")
    sub.set_defaults(run=lambda args: print(crash.dump(scenario.load(args.name))))

    sub = commands.add_parser("dump-all", help="the same for every scenario that `list` names")
    _add_selection(sub)
    sub.add_argument("-j", "--jobs", type=int, default=len(os.sched_getaffinity(0)),
                     help="guests to run at once (default: one a core)")
    sub.set_defaults(run=_dump_all)

    sub = commands.add_parser("qemu", help="the emulator")
    sub.set_defaults(run=lambda args: print(qemu.binary()))

    sub = commands.add_parser("vmlinux", help="a Debian release's vmlinux")
    sub.add_argument("release")
    sub.set_defaults(run=lambda args: print(stock.vmlinux(args.release)))

    sub = commands.add_parser("apt-options", help="apt's options for a Debian kernel's packages")
    sub.add_argument("name", choices=debian.SUITES)
    sub.set_defaults(run=lambda args: print(*apt.options_for(debian.SUITES[args.name]), sep="\n"))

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
