"""Where things are, and how commands are run."""

from __future__ import annotations

import os
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
SHARED = ROOT.parent / "shared"
JOBS = int(os.environ.get("HLOC_JOBS") or len(os.sched_getaffinity(0)))


class DevError(Exception):
    """A failure whose message is all that the user needs."""


def announce(message: str) -> None:
    print(f"== {message}", file=sys.stderr, flush=True)


def succeeds(*command: object) -> bool:
    """Runs a command in the project's root, with its output shown."""
    return subprocess.run([str(word) for word in command], cwd=ROOT).returncode == 0


def run(*command: object) -> None:
    if not succeeds(*command):
        raise DevError(f"this command failed: {shlex.join(str(word) for word in command)}")


def output_of(*command: object) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, cwd=ROOT, capture_output=True, text=True)
    if done.returncode != 0:
        raise DevError(f"this command failed: {shlex.join(words)}\n{done.stdout}{done.stderr}")
    return done.stdout
