"""Runs clang-tidy on everything that the build compiles, remembering what was clean.

A verdict's key holds no path of the checkout, so a fresh clone finds it again.
"""

from __future__ import annotations

import hashlib
import json
import os
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from shell import JOBS, ROOT, announce, output_of

TIDY = "clang-tidy-22"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "hloc/tidy-1")


@dataclass(frozen=True)
class Unit:
    source: Path
    build: Path
    # The file that exists if the source is known to be clean. None if it was never built.
    verdict: Path | None


def relocate(text: str) -> str:
    return text.replace(str(ROOT), "ROOT")


@cache
def fingerprint(path: Path) -> str:
    content = relocate(path.read_text(errors="surrogateescape"))
    digest = hashlib.sha256(content.encode(errors="surrogateescape")).hexdigest()
    return f"{relocate(str(path))} {digest}"


def read_includes(build: Path) -> dict[str, set[Path]]:
    """For each object file, the project's files that the compiler read for it."""
    includes: dict[str, set[Path]] = {}
    files: set[Path] = set()
    for line in output_of("ninja", "-C", build, "-t", "deps").splitlines():
        if ": #deps" in line:
            files = includes.setdefault(line.partition(": #deps")[0], set())
        elif line and not line.lstrip().startswith("/usr/"):
            path = Path(os.path.normpath(build / line.strip()))
            if path.is_relative_to(ROOT) and path.is_file() and path.suffix != ".pch":
                files.add(path)
    return includes


def list_units(sources: set[Path], build: Path) -> list[Unit]:
    version = output_of(TIDY, "--version").partition("Host CPU")[0]
    includes = read_includes(build)
    precompiled = {path for name, files in includes.items() if ".pch" in name for path in files}
    units = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source, words = Path(entry["file"]), shlex.split(entry["command"])
        if source not in sources:
            continue
        verdict = None
        if files := includes.get(words[words.index("-o") + 1]):
            files = files | (precompiled if "-include-pch" in words else set())
            configs = [folder / ".clang-tidy" for folder in source.parents]
            files |= {path for path in configs if path.is_relative_to(ROOT) and path.exists()}
            key = [version, relocate(entry["command"]), *sorted(map(fingerprint, files))]
            verdict = CACHE / hashlib.sha256("\n".join(key).encode()).hexdigest()
        units[source] = Unit(source, build, verdict)
    return list(units.values())


def check(unit: Unit) -> bool:
    command = [TIDY, "--quiet", "-p", str(unit.build), str(unit.source)]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode != 0:
        print(done.stdout + done.stderr, end="", flush=True)
    elif unit.verdict:
        CACHE.mkdir(parents=True, exist_ok=True)
        unit.verdict.touch()
    return done.returncode == 0


def run_tidy(sources: set[Path], builds: list[Path]) -> bool:
    units = [unit for build in builds for unit in list_units(sources, build)]
    pending = [unit for unit in units if not (unit.verdict and unit.verdict.exists())]
    announce(f"clang-tidy: {len(pending)} files, and {len(units) - len(pending)} known to be clean")
    for source in sorted(sources - {unit.source for unit in units}):
        print(f"not in this build, so not checked: {source.relative_to(ROOT)}")
    with ThreadPoolExecutor(JOBS) as pool:
        verdicts = list(pool.map(check, pending))
    return all(verdicts)
