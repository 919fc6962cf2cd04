# SPDX-License-Identifier: GPL-2.0
"""Writes a saved folder of format 1, as docs/outdir.md describes it, round any code and trace."""
PAGE = 4096


def _encode(*items):
    """Numbers, strings, lists of items, and tuples, which are fields in a row."""
    out = bytearray()
    for item in items:
        if isinstance(item, str):
            out += _encode(len(item)) + item.encode()
        elif isinstance(item, (list, tuple)):
            out += (_encode(len(item)) if isinstance(item, list) else b"") + _encode(*item)
        else:
            number = item % (1 << 64)
            while number > 127:
                out.append(number & 127 | 128)
                number >>= 7
            out.append(number)
    return bytes(out)


def save(folder, address, code, trace, family=0, model=0):
    """The code is one function, at the start of a page. The ring's registers are not known."""
    pages = -(-len(code) // PAGE)
    machine = ("made-up", "", 0, 1, -1, 0, family, model, *[0] * 10)
    ring = ("0", 0, 0, 0, (-1, ""), 0, 0, "", "made up", "made up", "", *[len(trace)] * 3, 0, 0, [],
            *[0] * 18)
    sections = [machine, ([ring], 0, []), [(address, len(code), "code", "")],
                [(1 if page else address // PAGE, 0) for page in range(pages)], [],
                (0, "", -1, 0, 0, 0, 0, 0, [], 0, [], 0, [])]
    folder.mkdir()
    (folder / "manifest.json").write_text('{"format": 1}')
    (folder / "capture.bin").write_bytes(b"PTDUMP\r\n" + _encode(1, *enumerate(sections, 1)))
    (folder / "code.bin").write_bytes(code.ljust(pages * PAGE, b"\xcc"))
    (folder / "dump.0").write_bytes(trace)


def without_sums(folder):
    """Turn a folder into one of format 1, whose files a test can change unnoticed."""
    (folder / "manifest.json").write_text('{"format": 1}')
    return folder
