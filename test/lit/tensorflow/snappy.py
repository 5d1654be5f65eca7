# RUN: %python %s
"""The checkpoint of Inputs/scaler, with its index compressed as older TensorFlows wrote it."""

import itertools
import shutil
import tempfile
from pathlib import Path

import numpy as np
from graphs import refuse, run


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def literal(text, width):
    """The length is in the tag, or in `width` further bytes."""
    if width == 0:
        return bytes([len(text) - 1 << 2]) + text
    return bytes([59 + width << 2]) + (len(text) - 1).to_bytes(width, "little") + text


def copy(distance, length, width):
    if width == 1:
        return bytes([distance >> 8 << 5 | length - 4 << 2 | 1, distance & 255])
    return bytes([length - 1 << 2 | width // 2 + 1]) + distance.to_bytes(width, "little")


def compress(text):
    """Takes each spelling of a literal and of a copy in turn."""
    literals, copies = itertools.cycle(range(5)), itertools.cycle((1, 2, 4))
    packed, at = varint(len(text)), 0
    while at < len(text):
        # The source may run into what is being written.
        source = text.find(text[at : at + 5], 0, at + 4) if at + 5 <= len(text) else -1
        if source < 0:
            packed += literal(text[at : at + 2], next(literals))
            at += 2
        else:
            packed += copy(at - source, 5, next(copies))
            at += 5
    return packed


def checksum(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    crc ^= 0xFFFFFFFF
    return ((crc >> 15 | crc << 17) + 0xA282EAD8 & 0xFFFFFFFF).to_bytes(4, "little")


def block(*entries):
    rows = (b"\0" + varint(len(key)) + varint(len(value)) + key + value for key, value in entries)
    return b"".join(rows) + bytes([0, 0, 0, 0, 1, 0, 0, 0])


def write_table(path, packed, magic):
    table = bytearray()

    def add(stored):
        handle = varint(len(table)) + varint(len(stored))
        table.extend(stored + b"\1" + checksum(stored + b"\1"))
        return handle

    index = block((b"~", add(packed)))
    footer = add(compress(block())) + add(compress(index))
    path.write_bytes(table + footer.ljust(40, b"\0") + magic)


with tempfile.TemporaryDirectory() as scratch:
    model = Path(shutil.copytree(Path(__file__).with_name("Inputs") / "scaler", Path(scratch, "m")))
    index, x = model / "variables/variables.index", np.ones((1, 3), np.float32)
    whole = index.read_bytes()
    # Its only block of entries comes first, and a zero says that it is not compressed.
    size = next(n for n in range(len(whole)) if whole[n + 1 : n + 5] == checksum(whole[: n + 1]))
    assert whole[size] == 0
    # A further entry makes copies overlap their source, and reach back over 255 bytes.
    entries = whole[: size - 8] + block((b"~", b"a" * 300 + whole[:size]))
    good = compress(entries)
    write_table(index, good, whole[-8:])
    assert run(model, x=x) == {"y": [[11, 12, 13]]}

    start = varint(len(entries)) + literal(b"ab", 0)
    for bad in (good[:-1], good + literal(b"a", 0), start + copy(3, 5, 2), start + copy(0, 5, 1)):
        write_table(index, bad, whole[-8:])
        refuse(model, [], "variables.index", x=x)
