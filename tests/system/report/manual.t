#!/usr/bin/env -S PYTHONPATH=tests/helpers /usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""Runs the commands that the docs show, each on the lab dump it names, and compares the output."""
import re
import shlex

import dumps
import tap
from programs import ptdump

EXAMPLE = re.compile(r"<!-- dump: (\S+) -->\n```console\n(.*?)```", re.S)
# What differs from one crash, or one build of the kernel, to the next.
VARYING = re.compile(r"ffff[0-9a-f]{12}|\d+:[0-9a-f]+\+\d+|\d+\.\d+|\+ *\d+|#\d+|task \d+"
                     r"|through \w+ | \(entered as \w+\)|Last calls.*|^[0-9a-f]+\t|\t\d:")


def normal(text):
    return "\n".join(" ".join(VARYING.sub("", line).split()) for line in text.splitlines())


def output_of(one, commands):
    if commands[0].startswith("$ "):
        words = [one.vmcore if word == "vmcore" else word for word in shlex.split(commands[0])[2:]]
        return ptdump(*words).stdout
    return one.crash(*(command.removeprefix("crash> ") for command in commands))


def check_example(name, commands, shown):
    output = output_of(dumps.named(name), commands)
    runs = normal("\n".join(shown)).split("...")
    pattern = ".*".join(re.escape(run.strip("\n")) for run in runs)
    assert pattern.strip(".*") and re.search(pattern, normal(output), re.S), output
    assert commands != ["crash> bt"] or not re.search(r"packet_|bugs", output)


@tap.test
def links():
    """every link between the pages leads somewhere"""
    pages = [*tap.ROOT.glob("*.md"), *tap.ROOT.glob("*/*.md")]
    assert not [f"{page.name}: {target}" for page in pages
                for target in re.findall(r"\]\(([^):#]+)[)#]", page.read_text())
                if not (page.parent / target).exists()]


for path in ("README.md", "docs/pt.md", "docs/views.md", "docs/values.md",
             "docs/investigations.md"):
    examples = EXAMPLE.findall((tap.ROOT / path).read_text())
    assert examples
    for scenario, text in examples:
        lines = text.splitlines()
        typed = [line for line in lines if line.startswith(("$ ", "crash> "))]
        tap.add(f"{path}: {typed[-1]}", check_example, scenario, typed, lines[len(typed):])
tap.run()
