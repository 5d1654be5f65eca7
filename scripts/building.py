"""The build, gcc, demo and bench commands."""

from __future__ import annotations

import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from installing import STAGE, stage
from prerequisites import (
    BUILD_PACKAGES,
    BUILD_WHEELS,
    MPI_PACKAGES,
    TEST_WHEELS,
    install_cuda,
    install_llama,
    install_packages,
    install_wheels,
)
from shell import BUILD, JOBS, ROOT, announce, output_of, run, succeeds

COMPILERS = (os.environ.get("CC", "clang-22"), os.environ.get("CXX", "clang++-22"))


def configure(
    folder: Path = BUILD,
    settings: Sequence[str] = (),
    cuda: bool = False,
    compilers: Sequence[str] = COMPILERS,
) -> None:
    install_packages(BUILD_PACKAGES)
    install_wheels(BUILD_WHEELS)
    if cuda:
        install_cuda()
    arguments = [
        "-DHLOC_PORTABLE=OFF",
        *settings,
        *shlex.split(os.environ.get("HLOC_CMAKE_ARGS", "")),
    ]
    if not (folder / "CMakeCache.txt").exists():
        arguments += [
            "-GNinja",
            f"-DCMAKE_C_COMPILER={compilers[0]}",
            f"-DCMAKE_CXX_COMPILER={compilers[1]}",
        ]
    for line in output_of("cmake", "-S", ROOT, "-B", folder, *arguments).splitlines():
        if "CUDA" in line:
            announce(line.lstrip("- "))


def make(*targets: str, folder: Path = BUILD) -> None:
    run("ninja", "-C", folder, f"-j{JOBS}", *targets)


def has_target(name: str, folder: Path = BUILD) -> bool:
    return f"{name}: phony" in output_of("ninja", "-C", folder, "-t", "targets", "all").splitlines()


def build(cuda: bool = False) -> bool:
    configure(cuda=cuda)
    make()
    return True


def build_with_gcc() -> bool:
    """The runtime alone, which then serves a program that clang built."""
    install_packages(["g++"])
    folder = ROOT / "build-gcc"
    parts = [f"-DHLOC_BUILD_{part}=OFF" for part in ("COMPILER", "TOOLS", "GPUSIM", "TESTS")]
    configure(folder, [*parts, "-DCMAKE_COMPILE_WARNING_AS_ERROR=ON"], compilers=("gcc", "g++"))
    make("hloc_runtime", "hloc_sharding", folder=folder)
    configure()
    make("hloc_from_c")
    library = folder / "lib/libhloc_runtime.so.1"
    return succeeds("env", f"LD_PRELOAD={library}", BUILD / "test-bin/hloc_from_c")


def demo() -> bool:
    configure()
    make("gp_demo")
    program = BUILD / "examples/gaussian_process/gp_demo"
    announce("On the CPU")
    run(program)
    if has_target("hloc-gpusim"):
        make("hloc-gpusim")
        announce("On a simulated GPU: the result counts, the timing does not")
        run(BUILD / "bin/hloc-gpusim", program, "gpu:0")
    return True


def bench_models(script: str, arguments: Sequence[str]) -> bool:
    wheels = (ROOT / "examples/models/requirements.txt").read_text().split()
    if script == "llm":
        install_llama(ROOT / "build-bench/llama")
        make("hloc", "hloc-run", "hloc-machine", "hloc_runtime_static")
    else:
        wheels += ["onnx==1.24.0", "onnxruntime==1.32.0", "onnxscript", "openvino==2026.5.1"]
        make("hloc", "hloc-run", "hloc-first-result")
    python = install_wheels(wheels, ROOT / "build-bench/torch")
    return succeeds(python, "-B", ROOT / f"bench/{script}.py", *arguments)


def bench(arguments: Sequence[str]) -> bool:
    configure()
    jax = ["jax==0.10.2", "flatbuffers"]
    if list(arguments) == ["gpu"]:
        configure(cuda=True)
        make("hloc", "hloc-gpusim")
        install_wheels(jax, ROOT / "build-bench/jax")
        return succeeds(install_wheels(TEST_WHEELS), "-B", ROOT / "bench/gpu_counts.py")
    if list(arguments) in (["sizes"], ["threads"]) or list(arguments[:1]) in (
        ["avx2"],
        ["sharded"],
    ):
        make("hloc")
        install_packages(MPI_PACKAGES if arguments[0] == "sharded" else [])
        python = install_wheels(jax, ROOT / "build-bench/jax")
        return succeeds(python, "-B", ROOT / f"bench/{arguments[0]}.py", *arguments[1:])
    if list(arguments) == ["calls"]:
        make()
        stage()
        path = f"PYTHONPATH={STAGE / 'python'}"
        return succeeds("env", path, install_wheels(TEST_WHEELS), "-B", ROOT / "bench/calls.py")
    if list(arguments) == ["compile"]:
        make("hloc")
        return succeeds(install_wheels(TEST_WHEELS), "-B", ROOT / "bench/scaling.py")
    if arguments and arguments[0] in ("llm", "shipped"):
        return bench_models(arguments[0], arguments[1:])
    make("hloc", "hloc-machine", "hloc-overheads")
    peers = {
        "jax": jax,
        "jax-0.4.31": ["jax==0.4.31", "jaxlib==0.4.31", "numpy<2.2"],
    }
    if "--iree" in arguments:
        peers["iree"] = ["iree-base-compiler==3.14.0", "iree-base-runtime==3.14.0"]
    for name, wheels in peers.items():
        install_wheels(wheels, ROOT / "build-bench" / name)
    return succeeds(install_wheels(TEST_WHEELS), "-B", ROOT / "bench/compare.py", *arguments)
