"""Installs what a command needs, if it is missing."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from shell import ROOT, DevError, announce, output_of, run, succeeds

VENV = ROOT / ".venv"

BUILD_PACKAGES = (
    "binutils",
    "ccache",
    "clang-22",
    "cmake",
    "libabsl-dev",
    "libgmock-dev",
    "libgtest-dev",
    "liblapacke-dev",
    "liblld-22-dev",
    "libmlir-22-dev",
    "libopenblas0-pthread",
    "libprotobuf-dev",
    "libsnappy-dev",
    "libzstd-dev",
    "lld-22",
    "llvm-22-dev",
    "llvm-22-tools",
    "mlir-22-tools",
    "ninja-build",
    "protobuf-compiler",
    "zlib1g-dev",
)
MPI_PACKAGES = ("libmpich-dev", "libopenmpi-dev", "mpich", "openmpi-bin")
TEST_PACKAGES = ("chromium-headless-shell", "fonts-dejavu-core", "graphviz", *MPI_PACKAGES)
LINT_PACKAGES = ("clang-format-22", "clang-tidy-22", "git")
DIST_PACKAGES = ("libpolly-22-dev", "xz-utils")
SANITIZER_PACKAGES = ("libclang-rt-22-dev",)
BINDING_PACKAGES = ("g++", "golang-go", "make", "pkgconf", "python3-dev")

# For the header of XLA's FFI.
BUILD_WHEELS = ("jaxlib==0.10.2",)
TEST_WHEELS = (
    "diffrax==0.7.2",
    "equinox==0.13.8",
    "flatbuffers",
    "flax==0.12.8",
    "jax==0.10.2",
    "lit",
    "ml_dtypes",
    "mpmath",
    "numpy",
    "onnx==1.24.0",
    "onnxruntime==1.32.0",
    "optax==0.2.9",
)
# Pinned, so that a new release cannot fail code that passed.
LINT_WHEELS = ("mypy==1.18.2", "ruff==0.14.0")
# As in pyproject.toml.
BINDING_WHEELS = ("nanobind==3.1.0", "scikit-build-core==1.2.1")
CUDA_HEADERS = ("cuda.h", "cudnn_graph.h", "cufft.h", "cusolverDn.h", "nccl.h")
CUDA_WHEELS = (
    "nvidia-cublas==13.1.0.3",
    "nvidia-cuda-cccl==13.0.85",
    "nvidia-cuda-crt==13.0.88",
    "nvidia-cuda-nvcc==13.0.88",
    "nvidia-cuda-nvrtc==13.0.88",
    "nvidia-cuda-runtime==13.0.96",
    "nvidia-cudnn-cu13==9.19.0.56",
    "nvidia-cufft==12.0.0.61",
    "nvidia-cusolver==12.0.4.66",
    "nvidia-cusparse==12.6.3.3",
    "nvidia-nccl-cu13==2.28.9",
    "nvidia-nvjitlink==13.0.88",
    "nvidia-nvvm==13.0.88",
)


def install_packages(packages: Sequence[str]) -> None:
    if not shutil.which("dpkg-query"):
        announce(f"Not Debian: assuming the equivalents of {' '.join(packages)}")
        return
    listing = output_of("dpkg-query", "--show", "--showformat=${Package} ${db:Status-Status}\n")
    known = set(listing.splitlines())
    missing = [name for name in packages if f"{name} installed" not in known]
    if not missing:
        return
    announce(f"Installing {' '.join(missing)}")
    apt = [] if os.geteuid() == 0 else ["sudo"]
    apt += ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-o", "DPkg::Lock::Timeout=300"]
    # One unreachable repository fails the update, yet may not matter.
    succeeds(*apt, "-qq", "update")
    run(*apt, "-qq", "install", "--no-install-recommends", *missing)


def install_wheels(wheels: Sequence[str], venv: Path = VENV) -> Path:
    """Returns the Python of a virtual environment that has them."""
    python, record = venv / "bin/python", venv / "installed.txt"
    if not (python.exists() and record.exists()):
        if not find_spec("ensurepip"):
            install_packages(["python3-venv"])
        run(sys.executable, "-m", "venv", venv)
        record.write_text("")
    installed = record.read_text().split()
    if missing := [wheel for wheel in wheels if wheel not in installed]:
        announce(f"Installing {' '.join(missing)} in {venv.name}")
        run(python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *missing)
        record.write_text("\n".join([*installed, *missing]))
    return python


def install_llama(prefix: Path) -> None:
    if (prefix / "bin/llama-bench").exists():
        return
    if not shutil.which("micromamba"):
        raise DevError(
            "llama.cpp comes from conda-forge, but micromamba is not on PATH; install micromamba,"
            f" or install a build of llama.cpp in {prefix}"
        )
    announce(f"Installing llama.cpp in {prefix.name}")
    channel = "--override-channels", "--channel", "conda-forge"
    run("micromamba", "create", "--yes", "--prefix", prefix, *channel, "llama.cpp=9222=cpu*")


def install_cuda() -> None:
    """Installs NVIDIA's wheels, unless third_party/Cuda.cmake will find a toolkit."""
    for root in filter(None, [os.environ.get("CUDA_HOME"), "/usr/local/cuda"]):
        header = Path(root, "include/cuda.h")
        complete = all(header.with_name(name).exists() for name in CUDA_HEADERS)
        if complete and "#define CUDA_VERSION 13" in header.read_text(errors="replace"):
            return
    install_wheels(CUDA_WHEELS)
