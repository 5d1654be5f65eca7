# RUN: %python %s %cc %source %if cuda %{ cuda %}
"""Names from a graph stay text: in headers, symbols, JSON, archives and on the terminal."""

import json
import os
import re
import sys
import tempfile
from pathlib import Path

import numpy as np
from harness import command

NAMES = [
    '*/ #error "escaped" /*',
    "a\\\n#error spliced ??/",
    '"}], "injected": [{"x',
    "</script><script>alert(1)</script>",
    "../../outside",
    "in/../../outside",
    "/root",
    "\x1b[2J\x07 %s%n {0}",
    "名前; .entry x()",
]


def quote(name):
    return '"' + "".join(f"\\{byte:02x}" for byte in name.encode()) + '"'


def join(spell):
    return ", ".join(spell(n, quote(name)) for n, name in enumerate(NAMES))


body = "\n".join(
    f"%y{n} = stablehlo.negate %x{n} : !t loc({quote(name)}({quote(name)}:1:1))"
    for n, name in enumerate(NAMES)
)
MODEL = f"""!t = tensor<2xf32>
func.func @main({join(lambda n, name: f"%x{n}: !t loc({name})")})
    -> ({join(lambda _, name: f"!t {{jax.result_info = {name}}}")}) {{
  {body}
  return {join(lambda n, _: f"%y{n}")} : {join(lambda *_: "!t")}
}}"""

scratch = tempfile.TemporaryDirectory()
os.chdir(scratch.name)
Path("m.mlir").write_text(MODEL)
targets = [word for target in ("cpu", *sys.argv[3:]) for word in ("--target", target)]
for artifact in ("1 -x*.so", "1 -x*.o"):
    command("hloc", "m.mlir", "-o", artifact, *targets)

flags = ["-Wall", "-Werror", "-std=c99", "-fsyntax-only", f"-I{sys.argv[2]}/runtime/include"]
command(sys.argv[1], *flags, "-include", "1 -x*.h", "-xc", "-", stdin=b"int main(void) {}")
symbols = command("llvm-nm", "--format=just-symbols", "1 -x*.o").decode().splitlines()
assert "model_1__x__artifact" in symbols and all(re.fullmatch(r"[\w.]+", s) for s in symbols)

described = json.loads(command("hloc", "inspect", "1 -x*.so", "--json"))
assert [tensor["name"] for tensor in described["inputs"]] == NAMES
np.savez("in.npz", **{name: np.float32([n, 1]) for n, name in enumerate(NAMES)})
command("hloc", "run", "1 -x*.so", "--inputs", "in.npz", "--outputs", "out.npz")
assert {name: y[0] for name, y in np.load("out.npz").items()} == {
    re.sub("^/", "_/", name.replace("../", "__/")): -n for n, name in enumerate(NAMES)
}
for words in (["inspect", "1 -x*.so"], ["run", "1 -x*.so", "--inputs", "in.npz"]):
    assert b"\x1b" not in command("hloc", *words), words

# `inspect` runs none of an artifact, though loading it would.
Path("sample.c").write_text(
    Path(sys.argv[2], "test/runtime/SampleArtifact.c").read_text()
    + '#include <stdio.h>\n__attribute__((constructor)) void start(void) { puts("RAN"); }'
)
command(sys.argv[1], "-shared", "-fPIC", "-DSCALE=1", flags[-1], "sample.c", "-o", "sample.so")
assert b"RAN" not in command("hloc", "inspect", "sample.so")
np.savez("in.npz", x=np.ones((2, 2), np.float32), shift=np.int32(1))
assert b"RAN" in command("hloc", "run", "sample.so", "--inputs", "in.npz")
