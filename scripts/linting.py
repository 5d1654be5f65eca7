"""The lint command."""

from __future__ import annotations

from pathlib import Path

from building import COMPILERS, build
from installing import STAGE, WHEEL_BUILD, stage
from prerequisites import (
    LINT_PACKAGES,
    LINT_WHEELS,
    MPI_PACKAGES,
    TEST_WHEELS,
    install_packages,
    install_wheels,
)
from shell import BUILD, ROOT, announce, output_of, succeeds
from tidy import run_tidy


def list_files(*suffixes: str) -> list[Path]:
    """The files that git tracks, or would."""
    names = output_of("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    paths = (ROOT / name for name in names.split("\0"))
    return sorted(path for path in paths if path.suffix in suffixes and path.exists())


def is_formatted(sources: list[Path]) -> bool:
    changes = output_of("gofmt", "-d", *sources)
    print(changes, end="")
    return not changes


def build_example(name: str, python: Path) -> Path:
    """These export their models as they build, so the project's own build leaves them out."""
    folder = BUILD / f"example-{name}"
    settings = {
        "CMAKE_PREFIX_PATH": STAGE,
        "CMAKE_CXX_COMPILER": COMPILERS[1],
        "CMAKE_EXPORT_COMPILE_COMMANDS": "ON",
        "Python_EXECUTABLE": python,
    }
    flags = [f"-D{key}={value}" for key, value in settings.items()]
    output_of("cmake", "-GNinja", "-S", ROOT / "examples" / name, "-B", folder, *flags)
    output_of("cmake", "--build", folder)
    return folder


def lint() -> bool:
    install_packages([*LINT_PACKAGES, *MPI_PACKAGES])
    python = install_wheels([*LINT_WHEELS, *TEST_WHEELS])
    # clang-tidy needs the generated and the precompiled headers, and go vet an installation.
    build()
    stage()
    go = ["env", f"PKG_CONFIG_PATH={STAGE / 'lib/pkgconfig'}", "GOFLAGS=-buildvcs=false"]
    modules = [path.parent for path in list_files(".mod")]
    examples = [build_example(name, python) for name in ("controller", "sharded", "training")]
    native = list_files(".c", ".cpp", ".cu", ".h", ".hpp")
    results = {
        "clang-format": succeeds("clang-format-22", "--dry-run", "--Werror", *native),
        "ruff check": succeeds(python, "-m", "ruff", "check"),
        "ruff format": succeeds(python, "-m", "ruff", "format", "--diff", "--quiet"),
        "mypy": succeeds(python, "-m", "mypy"),
        "gofmt": is_formatted(list_files(".go")),
        "go vet": all(succeeds("env", "-C", module, *go, "go", "vet") for module in modules),
        "clang-tidy": run_tidy(set(list_files(".c", ".cpp")), [BUILD, WHEEL_BUILD, *examples]),
    }
    failed = [name for name, passed in results.items() if not passed]
    announce(f"Failed: {', '.join(failed)}" if failed else "The linters found nothing")
    return not failed
