# RUN: %python %s %if cuda %{ gpu %}
"""Every file that hloc writes keeps its mode and its links, and a failure leaves nothing behind."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from harness import command

SAMPLES = Path(__file__).resolve().parent.parent / "compatibility/Inputs/0.1.0"
RUN = "hloc run model.so --inputs inputs.npz"
WRITERS = {
    "m.so": "hloc model.mlir -o m.so",
    "m.a": "hloc model.mlir -o m.a",
    "n.h": "hloc model.mlir -o n.o",
    "m.txt": "hloc model.mlir --emit hlo -o m.txt",
    "y.npz": f"{RUN} --outputs y.npz",
    "y.npy": f"{RUN} --outputs y.npy",
    "y.safetensors": f"{RUN} --outputs y.safetensors",
    "v.safetensors": f"{RUN} --save-variables v.safetensors",
    "trace.json": "hloc bench model.so --inputs inputs.npz --calls 1 --trace trace.json",
}
if shutil.which("dot"):
    WRITERS["page.html"] = "hloc explain model.mlir -o page.html"
ON_GPU = {
    "tuning.json": f"hloc-gpusim {RUN} --device gpu:0 --entry scale --tuning-file tuning.json",
    "stats.json": "hloc-gpusim --stats stats.json true",
}


def list_files():
    return set(Path().rglob("*"))


def limit_size(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def holds_file_in(process, folder):
    try:
        return any(f"{folder}/" in os.readlink(x) for x in Path(f"/proc/{process}/fd").iterdir())
    except OSError:
        return False


scratch = tempfile.TemporaryDirectory()
os.chdir(scratch.name)
shutil.copy(SAMPLES.with_name("double.mlir"), "model.mlir")
for name in ("model.so", "inputs.npz"):
    shutil.copy(SAMPLES / name, name)
for folder in ("real", "tmp", "out"):
    os.mkdir(folder)
os.environ["TMPDIR"] = os.path.abspath("tmp")

for name, line in (WRITERS | (ON_GPU if sys.argv[1:] else {})).items():
    real = Path("real", name)
    real.touch(0o600)
    Path(name).symlink_to(real)
    command(*line.split())
    status = real.stat()
    assert Path(name).is_symlink() and status.st_mode & 0o777 == 0o600 and status.st_size, name

for name, line in WRITERS.items():
    before, content = list_files(), Path(name).read_bytes()
    for size in (50, len(content) // 2):
        done = subprocess.run(line.split(), capture_output=True, preexec_fn=limit_size(size))
        assert done.returncode == 1 and b"File too large" in done.stderr, (line, size, done)
        assert b"internal error" not in done.stderr, (line, size, done)
        assert list_files() == before and Path(name).read_bytes() == content, line

# Each ending gives its own format.
y = np.load("y.npz")["out0"]
np.testing.assert_array_equal(np.load("y.npy"), y)
stored = Path("y.safetensors").read_bytes()
header = stored[8 : 8 + int.from_bytes(stored[:8], "little")]
assert header.rstrip() == b'{"out0":{"dtype":"F32","shape":[1,4,4,1],"data_offsets":[0,64]}}'
assert stored[8 + len(header) :] == y.tobytes()

# A signal comes while the process has a file open in the folder.
Path("big.mlir").write_text("""!t = tensor<25000000xf32>
func.func @main(%x: !t) -> !t { return %x : !t }""")
np.save("x.npy", np.zeros(25000000, np.float32))
before = list_files()
for number in (signal.SIGINT, signal.SIGTERM):
    for folder, line in [
        ("out", "hloc big.mlir --freeze x.npy -o out/big.so"),
        ("out", "hloc run big.mlir --inputs x.npy --outputs out/y.npz"),
        ("tmp", "hloc run big.mlir --freeze x.npy"),
    ]:
        process = subprocess.Popen(
            line.split(), preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
        )
        while not holds_file_in(process.pid, os.path.abspath(folder)):
            assert process.poll() is None, line
            time.sleep(0.001)
        process.send_signal(number)
        assert process.wait() == -number, line
        # The signal may have come too late to stop it.
        left = list_files() - before
        assert {path.name for path in left} in (set(), {"big.so", "big.h"}, {"y.npz"}), left
        for path in left:
            assert path.suffix == ".h" or path.stat().st_size > 10**8, path
            path.unlink()
