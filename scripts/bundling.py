"""The dist command: a bundle, a .deb and a wheel, whose tools need only glibc."""

from __future__ import annotations

import platform
import re
import shutil
from pathlib import Path

from building import configure, make
from gpu_check import DEMO, GPU_TEST
from installing import install, make_wheel
from prerequisites import DIST_PACKAGES, install_packages
from shell import BUILD, JOBS, ROOT, DevError, announce, output_of, run

DIST = ROOT / "dist"
SIZE_LIMIT = 40_000_000
TARGETS = ("hloc", "hloc-run", "hloc-gpusim", "hloc_sharding", "gp_demo", GPU_TEST)
# The bundle also holds what gpu-check needs.
BUILT_FILES = (DEMO, f"test-bin/{GPU_TEST}", "test-bin/gpu-models/*")
SOURCE_FILES = ("README.md", "dev", "scripts/*.py")
GLIBC = re.compile(r"(lib(c|m|dl|rt|pthread)|ld-linux.*)\.so")
RUNTIME = ("libhloc_runtime.so.1", "libhloc_sharding.so.1")
CXX_LIBRARIES = re.compile(r"lib(stdc\+\+|gcc_s)\.so")
CONTROL = """\
Package: hloc
Version: {version}
Architecture: {architecture}
Maintainer: The hloc project
Installed-Size: {kilobytes}
Depends: libc6 (>= {glibc}), libstdc++6 (>= 12)
Recommends: libopenblas0-pthread | liblapack3
Suggests: cmake, g++, pkgconf
Section: devel
Priority: optional
Description: ahead-of-time compiler for JAX, PyTorch, ONNX and TensorFlow graphs
 Turns a saved graph into a native library for CPUs and NVIDIA GPUs. Holds the
 tools, the runtime, its headers, and its CMake, pkg-config and Go packages.
"""


def is_elf(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def check_self_contained(binary: Path, bundle: Path) -> None:
    for name, place in re.findall(r"(\S+) => (.*)", output_of("ldd", binary)):
        is_allowed = GLIBC.match(name) or (binary.name in RUNTIME and CXX_LIBRARIES.match(name))
        if not is_allowed and not place.startswith(f"{bundle}/"):
            raise DevError(f"{binary.relative_to(bundle)} needs {name}, which is not in the bundle")


def add_gpu_check(bundle: Path) -> None:
    for origin, patterns in ((BUILD, BUILT_FILES), (ROOT, SOURCE_FILES)):
        for path in (path for pattern in patterns for path in origin.glob(pattern)):
            copy = bundle / path.relative_to(origin)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, copy)
            if is_elf(copy):
                run("strip", copy)


def pack_deb(prefix: Path, version: str) -> Path:
    architecture = output_of("dpkg", "--print-architecture").strip()
    tree, package = DIST / "deb", DIST / f"hloc_{version}_{architecture}.deb"
    shutil.rmtree(tree, ignore_errors=True)
    shutil.copytree(prefix, tree / "usr", symlinks=True)
    (tree / "DEBIAN").mkdir()
    control = CONTROL.format(
        version=version,
        architecture=architecture,
        kilobytes=output_of("du", "-sk", prefix).split()[0],
        glibc=platform.libc_ver()[1],
    )
    (tree / "DEBIAN/control").write_text(control)
    (tree / "DEBIAN/triggers").write_text("activate-noawait ldconfig\n")
    run("chmod", "-R", "u+rwX,go+rX,go-w", tree)
    flags = ["--root-owner-group", "-Zxz", "-z1", f"--threads-max={JOBS}"]
    output_of("dpkg-deb", *flags, "--build", tree, package)
    shutil.rmtree(tree)
    return package


def pack_bundle(bundle: Path) -> Path:
    archive = Path(f"{bundle}.tar.xz")
    machine_code = "--x86" if platform.machine() == "x86_64" else "--arm64"
    packer = f"--use-compress-program=xz {machine_code} --lzma2=preset=9"
    owner = ("--owner=0", "--group=0", "--numeric-owner")
    run("tar", "-C", bundle.parent, packer, "--sort=name", *owner, "-cf", archive, bundle.name)
    size = archive.stat().st_size
    if size > SIZE_LIMIT:
        archive.unlink()
        raise DevError(f"the bundle is {size / 1e6:.1f} MB, over {SIZE_LIMIT / 1e6:.0f} MB")
    return archive


def dist() -> bool:
    install_packages(DIST_PACKAGES)
    # This only links again. The next command links as before.
    configure(settings=["-DHLOC_PORTABLE=ON"], cuda=True)
    make(*TARGETS)
    version = output_of(BUILD / "bin/hloc-run", "--version").split()[1]
    bundle = DIST / f"hloc-{version}-linux-{platform.machine()}"
    install(bundle)

    announce(f"Packing into {DIST}")
    packages = [make_wheel(bundle, DIST)]
    if shutil.which("dpkg-deb"):
        packages.append(pack_deb(bundle, version))
    add_gpu_check(bundle)
    for binary in filter(is_elf, bundle.rglob("*")):
        check_self_contained(binary, bundle)
    packages.append(pack_bundle(bundle))
    for package in packages:
        print(f"{package}: {package.stat().st_size / 1e6:.1f} MB")
    return True
