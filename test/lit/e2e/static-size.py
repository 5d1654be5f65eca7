# RUN: %python %s %cc %source %build %if cuda %{ gpu %}
"""A static link takes little for a CPU model, and takes the GPU's code for one that needs it."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import command

COMPILER, SOURCE, BUILD = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
EXAMPLE = SOURCE / "examples/cmake"


def link(*files):
    libraries = [BUILD / "lib/libhloc_runtime.a", "-lstdc++", "-lm"]
    command(COMPILER, "-I.", f"-I{SOURCE}/runtime/include", *files, *libraries, "-s", "-o", "app")
    return Path("app").stat().st_size


scratch = tempfile.TemporaryDirectory()
os.chdir(scratch.name)
command("hloc", EXAMPLE / "layer.mlir", "-o", "layer.o")
Path("empty.c").write_text("int main(void) { return 0; }")
bare = link("empty.c", "layer.o")
for flags in ([], ["-Wl,--gc-sections"]):
    added = link(EXAMPLE / "main.c", "layer.o", *flags) - bare
    print(f"the runtime adds {added} bytes with {flags}")
    assert added < 150_000 and command("./app") == b"cpu: y = [14 0]\n"

if sys.argv[4:]:
    command("hloc", EXAMPLE / "layer.mlir", "-o", "layer.o", "--target", "cuda")
    link(EXAMPLE / "main.c", "layer.o", "-O2", "-Wl,--gc-sections")
    assert command("hloc-gpusim", "./app") == b"gpu:0: y = [14 0]\n"

    header = Path("layer.h")
    header.write_text(header.read_text().replace("hloc_link_gpu_support", "0"))
    link(EXAMPLE / "main.c", "layer.o")
    refusal = subprocess.run("./app", capture_output=True, text=True)
    assert refusal.returncode == 1 and "include the model's header" in refusal.stderr
