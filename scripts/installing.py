"""Installations and wheels, made from the objects of the one build."""

from __future__ import annotations

import shutil
from pathlib import Path

from prerequisites import BINDING_PACKAGES, BINDING_WHEELS, install_packages, install_wheels
from shell import BUILD, JOBS, ROOT, output_of

# Where the tests and the linters find hloc as a user has it.
STAGE = BUILD / "stage"
WHEEL_BUILD = BUILD / "wheel"
PIP = ("-m", "pip", "--disable-pip-version-check")


def install(prefix: Path) -> None:
    shutil.rmtree(prefix, ignore_errors=True)
    output_of("cmake", "--install", BUILD, "--prefix", prefix, "--strip")


def make_wheel(prefix: Path, folder: Path) -> Path:
    """Takes the compiler and the runtime from the installation at `prefix`."""
    install_packages(BINDING_PACKAGES)
    python = install_wheels(BINDING_WHEELS)
    for stale in folder.glob("hloc-*.whl"):
        stale.unlink()
    settings = [f"HLOC_PREFIX={prefix}", f"SKBUILD_BUILD_DIR={WHEEL_BUILD}"]
    settings += [f"CMAKE_BUILD_PARALLEL_LEVEL={JOBS}"]
    flags = ["--no-build-isolation", "--no-deps", "--wheel-dir", folder]
    output_of("env", *settings, python, *PIP, "wheel", *flags, ROOT)
    return next(folder.glob("hloc-*.whl"))


def stage() -> None:
    install(STAGE)
    wheel = make_wheel(STAGE, STAGE)
    flags = ["--no-deps", "--no-compile", "--target", STAGE / "python"]
    output_of(install_wheels([]), *PIP, "install", *flags, wheel)
