# SPDX-License-Identifier: GPL-2.0
"""The lab's bugs whose cause is a value."""
import tap

# A scenario, the function that has the guilty line, and its innocent twins.
BUGS = {
    "spoiled-pointer": ("stock-6.1-spoiled-pointer", "port_resume", "port_(open|attach|reset)"),
    "wrong-free": ("module-6.1-wrong-free", "ticket_time_out", "ticket_(complete|cancel)"),
    "wrong-length": ("stock-6.12-wrong-length", "message_take_options", "message_take_(name|body)"),
    "double-put": ("module-6.12-double-put", "handle_poll", "handle_(read|write)"),
    "smash": ("stock-6.1-smash", "packet_copy_fields", "no twin"),
}


def guilty_line(bug):
    for path in (tap.ROOT / "tests/lab/modules/bugs").glob("*.c"):
        for number, line in enumerate(path.read_text().splitlines(), 1):
            if f"/* guilty: {bug} */" in line:
                return path.name, number
