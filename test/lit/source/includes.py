# RUN: %python %s %source
"""Includes point one way: down into a folder, or sideways with no way back."""

import graphlib
import re
import sys
from collections import defaultdict
from pathlib import Path

# What each part may use, beside itself, support/ and the runtime's public headers.
MAY_USE = {
    "support": set(),
    "ir": set(),
    "passes": {"ir"},
    "compiler": {"ir", "passes"},
    "runtime": set(),
    "tools": {"ir", "passes", "compiler", "runtime"},
}


def find_faults(includes):
    """Takes pairs of a file and a header that it includes, both from the project's root."""
    siblings = defaultdict(set)
    for file, header in includes:
        top = file.parts[0]
        if header.parts[0] not in {top, "support", *MAY_USE[top]}:
            yield f"{file} may not use {header}"
        elif header.parent in file.parent.parents:
            yield f"{file} includes {header}, from a folder above it"
        elif not header.is_relative_to(file.parent):
            user = next(x for x in reversed(file.parents) if not header.is_relative_to(x))
            siblings[user].add(Path(*header.parts[: len(user.parts)]))
    try:
        graphlib.TopologicalSorter(siblings).prepare()
    except graphlib.CycleError as error:
        yield "these folders include one another: " + ", ".join(map(str, error.args[1]))


def count_faults(*pairs):
    return len(list(find_faults([map(Path, pair.split()) for pair in pairs])))


assert count_faults("ir/A.h ir/b/B.h", "ir/b/B.h ir/c/d/D.h", "passes/P.h ir/A.h") == 0
assert count_faults("ir/A.h passes/P.h") == count_faults("ir/b/c/C.h ir/A.h") == 1
assert count_faults("ir/b/x/X.h ir/c/C.h", "ir/c/C.h ir/b/y/Y.h") == 1

root = Path(sys.argv[1])
includes = [
    (file.relative_to(root), Path(header))
    for top in MAY_USE
    for file in (root / top).rglob("*")
    if file.suffix in (".h", ".cpp", ".td")
    for header in re.findall(r'^#?include "(.*)"', file.read_text(), re.MULTILINE)
    if (root / header).exists() and not header.startswith("third_party/")
]
assert len(includes) > 500
faults = list(find_faults(includes))
assert not faults, "\n".join(faults)
