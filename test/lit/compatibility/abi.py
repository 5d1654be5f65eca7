# RUN: %python %s %source %build
"""Holds the runtime's exports, signatures, enumerators and struct layouts against abi.txt.

Lines may only be added to that file, with a higher HLOC_API_VERSION or HLOC_ABI_VERSION; a struct
may only grow at its end. A third argument, --update, writes it.
"""

import difflib
import json
import re
import sys
from pathlib import Path

from harness import command

INCLUDE, BUILD = Path(sys.argv[1], "runtime/include"), Path(sys.argv[2])
KEPT = Path(__file__).with_name("abi.txt")
PROGRAM = "".join(f'#include "hloc/{path.name}"\n' for path in sorted(INCLUDE.glob("hloc/*.h")))


def ask_clang(*flags):
    return command("clang-22", f"-I{INCLUDE}", *flags, "-xc", "-", stdin=PROGRAM.encode()).decode()


def describe_declarations():
    for node in json.loads(ask_clang("-fsyntax-only", "-Xclang", "-ast-dump=json"))["inner"]:
        if not node.get("name", "").startswith("hloc_"):
            continue
        if node["kind"] == "EnumDecl":
            value = -1
            for constant in node["inner"]:
                given = [part["value"] for part in find_constants(constant)]
                value = int(given[0]) if given else value + 1
                yield f"{constant['name']} = {value}"
        elif node["kind"] == "FunctionDecl" or "(*)" in node.get("type", {}).get("qualType", ""):
            yield f"{node['name']}: {node['type']['qualType']}"


def find_constants(node):
    for child in node.get("inner", []):
        yield from [child] if child["kind"] == "ConstantExpr" else find_constants(child)


def describe_layouts():
    dump = ask_clang("-fsyntax-only", "-Xclang", "-fdump-record-layouts-complete")
    for record in dump.split("*** Dumping AST Record Layout"):
        if name := re.search(r"\| struct (hloc_\w+)$", record, re.MULTILINE):
            for offset, field in re.findall(r"(\d+) \|   (\S.*)", record):
                yield f"{name[1]} + {offset}: {field}"
            yield f"{name[1]}: {re.search(r'sizeof=[0-9]+', record)[0]}"


library = BUILD / "lib/libhloc_runtime.so"
symbols = command("llvm-nm", "-D", "--defined-only", "--format=just-symbols", library).decode()
versions = re.findall(r"#define (HLOC_\w+_VERSION \d+)", ask_clang("-E", "-dM"))
lines = [*sorted(versions), *sorted(symbols.split()), *describe_declarations(), *describe_layouts()]
if sys.argv[3:] == ["--update"]:
    KEPT.write_text("\n".join(lines) + "\n")
changes = list(difflib.unified_diff(KEPT.read_text().splitlines(), lines, lineterm="", n=0))
assert not changes, "\n".join([__doc__, *changes])
