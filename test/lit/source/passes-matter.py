# RUN: %python %s %source %build %t
"""Each pass has a test of its own that fails when the pass is left out."""

import re
import subprocess
import sys
from pathlib import Path

SOURCE, BUILD, SCRATCH = map(Path, sys.argv[1:])
LIT = SOURCE / "test/lit"
TESTS = {path: path.read_text() for path in [*LIT.glob("*/*.mlir"), *LIT.glob("*/*.test")]}


def passes(test, *flags):
    words = [sys.executable, "-c", "import lit.main; lit.main.main()", f"-Dscratch={SCRATCH}"]
    words += [*flags, BUILD / "test/lit" / test.relative_to(LIT)]
    return subprocess.run(words, capture_output=True).returncode == 0


def notices(test, name):
    return not passes(test, f"-Dwithout_pass={name}") and passes(test, "-Dwithout_pass=none")


names = [
    name
    for top in ("passes", "compiler")
    for file in (SOURCE / top).rglob("*.td")
    for name in re.findall(r'Pass<"(hloc-[\w-]+)"', file.read_text())
]
assert len(names) > 30
unnoticed = [
    name
    for name in names
    if not any(notices(test, name) for test, text in TESTS.items() if f"--{name}" in text)
]
assert not unnoticed, unnoticed
