"""The dist command: a relocatable bundle that needs only glibc."""

from __future__ import annotations

import platform
import re
import shutil
from pathlib import Path

from building import configure, has_target, make
from gpu_check import GPU_TEST, HOST_TESTS
from prerequisites import DIST_PACKAGES, install_packages
from shell import ROOT, DevError, announce, output_of, run

FOLDER = ROOT / "build-dist"
SIZE_LIMIT = 40_000_000
TOOLS = ("hloc", "hloc-run", "hloc-gpusim")
STATIC_CXX = "-static-libstdc++ -static-libgcc"
SETTINGS = (
    "-DCMAKE_BUILD_TYPE=Release",
    "-DHLOC_STATIC_LLVM=ON",
    "-DZLIB_USE_STATIC_LIBS=ON",
    f"-DCMAKE_EXE_LINKER_FLAGS={STATIC_CXX}",
    f"-DCMAKE_SHARED_LINKER_FLAGS={STATIC_CXX}",
    f"-DCMAKE_PROJECT_INCLUDE={ROOT / 'scripts/StaticAbseil.cmake'}",
)
BUILT_FILES = (
    *(f"bin/{name}" for name in TOOLS),
    *(f"test-bin/{name}" for name in (*HOST_TESTS, GPU_TEST, "*sample*")),
    "lib/libhloc_runtime.*",
    "lib/gpusim/*",
)
SOURCE_FILES = ("README.md", "docs/*", "dev", "scripts/*.py", ".ci/suites")
GLIBC = re.compile(r"(lib(c|m|dl|rt|pthread)|ld-linux.*)\.so")


def gather(bundle: Path) -> None:
    for origin, patterns in ((FOLDER, BUILT_FILES), (ROOT, SOURCE_FILES)):
        for path in (path for pattern in patterns for path in origin.glob(pattern)):
            copy = bundle / path.relative_to(origin)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, copy, follow_symlinks=False)
    shutil.copytree(ROOT / "runtime/include", bundle / "include")


def is_elf(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def check_self_contained(binary: Path, bundle: Path) -> None:
    for name, place in re.findall(r"(\S+) => (.*)", output_of("ldd", binary)):
        if not GLIBC.match(name) and not place.startswith(f"{bundle}/"):
            raise DevError(f"{binary.relative_to(bundle)} needs {name}, which is not in the bundle")


def dist() -> bool:
    install_packages(DIST_PACKAGES)
    configure(FOLDER, SETTINGS, cuda=True)
    tools = [name for name in TOOLS if has_target(name, FOLDER)]
    for name in sorted(set(TOOLS) - set(tools)):
        announce(f"HLOC_CMAKE_ARGS leaves {name} out of the bundle")
    make(*tools, *HOST_TESTS, GPU_TEST, "hloc_runtime", folder=FOLDER)

    version = output_of(FOLDER / "bin/hloc-run", "--version").split()[1]
    bundle = ROOT / "dist" / f"hloc-{version}-linux-{platform.machine()}"
    archive = Path(f"{bundle}.tar.xz")
    shutil.rmtree(bundle, ignore_errors=True)
    gather(bundle)
    for binary in filter(is_elf, bundle.rglob("*")):
        run("strip", binary)
        check_self_contained(binary, bundle)

    announce(f"Packing {archive.relative_to(ROOT)}")
    machine_code = "--x86" if platform.machine() == "x86_64" else "--arm64"
    packer = f"--use-compress-program=xz {machine_code} --lzma2=preset=9"
    owner = ("--owner=0", "--group=0", "--numeric-owner")
    run("tar", "-C", bundle.parent, packer, "--sort=name", *owner, "-cf", archive, bundle.name)
    size = archive.stat().st_size
    if size > SIZE_LIMIT:
        archive.unlink()
        raise DevError(f"the bundle is {size / 1e6:.1f} MB, over {SIZE_LIMIT / 1e6:.0f} MB")
    print(f"{archive}: {size / 1e6:.1f} MB")
    return True
