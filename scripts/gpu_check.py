"""The gpu-check command. It installs nothing, so that it works from the bundle, offline."""

from __future__ import annotations

import argparse
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from shell import BUILD, ROOT, SHARED, DevError, announce

# The bundle has the layout of a build folder.
PREFIX = ROOT if (ROOT / "bin").exists() else BUILD
HOST_TESTS = ("hloc_runtime_test", "hloc_allocation_test", "hloc_cli_test")
GPU_TEST = "hloc_gpu_test"
PART_SECONDS = 520
SANITIZERS = ("memcheck", "racecheck", "initcheck", "synccheck")

Command = list[object]
Options = argparse.Namespace


class NotRunError(Exception):
    """Something that a part needs is missing."""


def on_gpu(options: Options) -> Command:
    return [PREFIX / "bin/hloc-gpusim"] if options.sim else []


def require_modules(options: Options, modules: str) -> None:
    if subprocess.run([options.python, "-c", f"import {modules}"], capture_output=True).returncode:
        raise NotRunError(f"{options.python} lacks one of {modules}; name another with --python")


def find_shared(options: Options, name: str) -> Path:
    path: Path = options.shared / name
    if not path.exists():
        raise NotRunError(f"there is no {path}; name the folder with --shared")
    return path


def gpu_test() -> Command:
    # Only the simulator is sure to notice the planted fault.
    return [PREFIX / "test-bin" / GPU_TEST, "--gtest_brief=1", "--gtest_filter=-*Fault*"]


def plan_tests(options: Options) -> list[Command]:
    host: list[Command] = [[PREFIX / "test-bin" / name, "--gtest_brief=1"] for name in HOST_TESTS]
    facts: list[Command] = [] if options.sim else [["nvidia-smi"]]
    return [*facts, [*on_gpu(options), *gpu_test()], *host]


def plan_suites(options: Options) -> list[Command]:
    runner: Command = [options.python, find_shared(options, "check"), "--bin", PREFIX / "bin"]
    require_modules(options, "numpy, ml_dtypes")
    runner += ["--sim"] if options.sim else ["--device", "gpu:0"]
    listed = (ROOT / ".ci/suites").read_text().splitlines()
    selections = options.suites or [line for line in listed if line.startswith("--sim ")]
    return [[*runner, *shlex.split(line.removeprefix("--sim "))] for line in selections]


def plan_graphs(options: Options) -> list[Command]:
    """The suites have guards, and so no graphs. Here the third run is a replay."""
    selection = "--flag=--calls=3 jax libraries"
    replayed = argparse.Namespace(**{**vars(options), "suites": options.suites or [selection]})
    return plan_suites(replayed)


def plan_libraries(options: Options) -> list[Command]:
    return [[*command, "--flag=--libraries=always"] for command in plan_suites(options)]


def plan_sanitizer(tool: str, options: Options) -> list[Command]:
    commands = [[*command, "--flag=--exact-buffers"] for command in plan_suites(options)]
    if options.sim:
        # The simulator makes all four checks at once.
        if tool != "memcheck":
            raise NotRunError("under the simulator, memcheck covers it")
        return [[*on_gpu(options), *gpu_test()], *commands]

    cuda = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
    sanitizer = shutil.which("compute-sanitizer") or shutil.which(cuda / "bin/compute-sanitizer")
    if not sanitizer:
        raise NotRunError("compute-sanitizer is not on PATH")
    if tool == "memcheck":
        commands.insert(0, gpu_test())
    else:
        # These tools also object to things that NVIDIA's own kernels do.
        commands = [[*command, "--flag=--libraries=never"] for command in commands]
    flags = ["--tool", tool, "--target-processes", "all", "--error-exitcode", "1"]
    # The tests provoke API errors on purpose.
    flags += ["--report-api-errors", "no"] if tool == "memcheck" else []
    return [[sanitizer, *flags, *command] for command in commands]


def with_jax(options: Options) -> Command:
    require_modules(options, "jax")
    # JAX would otherwise take most of the card, and multiply in TF32 where hloc uses f32.
    settings = ["XLA_PYTHON_CLIENT_PREALLOCATE=false", "JAX_DEFAULT_MATMUL_PRECISION=highest"]
    return [*on_gpu(options), "env", *settings, options.python]


def plan_bench(scale: int, groups: str, options: Options) -> list[Command]:
    script = find_shared(options, "bench/compare.py")
    if options.sim and scale != 1:
        raise NotRunError("too large for the simulator")
    names = shlex.split(options.bench or ("latency" if options.sim else groups))
    flags = ["--bin", PREFIX / "bin", "--device", "gpu:0", "--scale", scale]
    command = [*with_jax(options), script, *flags, *names]
    # With a JAX that has no CUDA, the peer would be the CPU.
    test = "import jax; assert jax.default_backend() == 'gpu'"
    if not options.sim and subprocess.run([options.python, "-c", test]).returncode:
        raise NotRunError(f"{options.python} has no JAX with CUDA; name another with --python")
    return [command]


def plan_bandwidth(options: Options) -> list[Command]:
    tools = [PREFIX / "bin/hloc", find_shared(options, "bench/export.py")]
    usual = "three_ops --copied-elements 1000000" if options.sim else "memory --scale 16"
    script = ROOT / "scripts/gpu_bandwidth.py"
    return [[*with_jax(options), script, *tools, *shlex.split(options.bench or usual)]]


PARTS: dict[str, Callable[[Options], list[Command]]] = {
    "tests": plan_tests,
    "suites": plan_suites,
    "libraries": plan_libraries,
    "graphs": plan_graphs,
    **{tool: partial(plan_sanitizer, tool) for tool in SANITIZERS},
    "bench": partial(plan_bench, 1, ""),
    "bench16": partial(plan_bench, 16, "latency loops memory other"),
    "dense16": partial(plan_bench, 16, "dense linalg"),
    "bandwidth": plan_bandwidth,
}


def run_part(commands: list[Command]) -> str:
    deadline = time.monotonic() + PART_SECONDS
    verdict = "passed"
    for command in commands:
        words = [str(word) for word in command]
        print(f"$ {shlex.join(words)}", flush=True)
        if not shutil.which(words[0]):
            return f"FAILED: there is no {words[0]}"
        process = subprocess.Popen(words, start_new_session=True)
        try:
            if process.wait(deadline - time.monotonic()) != 0:
                verdict = "FAILED"
        except subprocess.TimeoutExpired:
            return f"FAILED: over {PART_SECONDS} s; select less with --suites or --bench"
        finally:
            if process.poll() is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
    return verdict


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)} (default: all)")
    add("--sim", action="store_true", help="rehearse under hloc-gpusim")
    add("--shared", type=Path, default=SHARED, help="the folder of check, suites/ and bench/")
    add("--suites", action="append", metavar="ARGUMENTS", help="for check (default: .ci/suites)")
    add("--bench", metavar="ARGUMENTS", help="for compare.py (default: every workload)")
    add("--python", default=sys.executable, help="has numpy and ml_dtypes, and JAX for bench")


def gpu_check(options: Options) -> bool:
    if unknown := set(options.parts) - set(PARTS):
        raise DevError(f"there is no part {min(unknown)}; choose from {', '.join(PARTS)}")
    if not shutil.which(options.python):
        raise DevError(f"there is no {options.python}")
    verdicts = {}
    for name in options.parts or PARTS:
        announce(name)
        try:
            verdicts[name] = run_part(PARTS[name](options))
        except NotRunError as reason:
            verdicts[name] = f"not run: {reason}"
    print("\nUnder the simulator, which says nothing of a real GPU:" if options.sim else "")
    for name, verdict in verdicts.items():
        print(f"{name:10} {verdict}")
    # A rehearsal may leave out parts that were not asked for by name.
    allowed = ("passed", "not run") if options.sim and not options.parts else ("passed",)
    return all(verdict.startswith(allowed) for verdict in verdicts.values())
