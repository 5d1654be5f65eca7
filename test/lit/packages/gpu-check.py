# RUN: rm -rf %t && mkdir %t && %python %s %source %t
"""How gpu-check counts and keeps to its time, with a `check` that does as it is told."""

import argparse
import os
import sys
import time
from pathlib import Path

sys.path.insert(0, f"{sys.argv[1]}/scripts")

import gpu_check

shared = Path(sys.argv[2])
(shared / "check").write_text("import sys, time; exec(sys.argv[-1])")


def run_suites(*programs, seconds=60):
    suites = [f'"{program}"' for program in programs]
    options = {"sim": False, "parts": [], "python": sys.executable, "shared": shared}
    part = gpu_check.Part(argparse.Namespace(**options, suites=suites), seconds)
    gpu_check.run_suites(part)
    return part.describe(), part.has_failed()


GOOD = "print('3 passed, 0 failed, 0 skipped')"
ONE_FAILS = "print('FAIL a: {}'); print('1 passed, 1 failed'); sys.exit(1)"
assert run_suites(GOOD, GOOD) == ("6 passed, 0 failed", False)
assert run_suites(GOOD, ONE_FAILS.format("2 of 3 differ")) == ("4 passed, 1 failed", True)
assert run_suites(ONE_FAILS.format("it needs LAPACK")) == ("1 passed, 0 failed, 1 skipped", False)
# As when a sanitizer around `check` objects.
assert run_suites(f"{GOOD}; sys.exit(1)") == ("3 passed, 1 failed", True)

start = time.monotonic()
late = run_suites(GOOD, "print('FAIL b: wrong', flush=True); time.sleep(99)", GOOD, seconds=8)
assert late == ("3 passed, 1 failed, 2 steps not reached", True), late
assert time.monotonic() - start < 30
assert run_suites(GOOD, seconds=0) == ("0 passed, 0 failed, 1 steps not reached", True)

# One that cannot run a kernel is reported, and fails nothing.
sanitizer = shared / "compute-sanitizer"
sanitizer.write_text("#!/bin/sh\nexit 255\n")
sanitizer.chmod(0o755)
os.environ["PATH"] = f"{shared}:{os.environ['PATH']}"
part = gpu_check.Part(argparse.Namespace(sim=False, parts=[]), 60)
gpu_check.run_sanitizer(part)
assert "not run: compute-sanitizer cannot run" in part.describe() and not part.has_failed()

budgets = [seconds for _, seconds in gpu_check.PARTS.values()]
assert budgets[0] < 5 * 60 and sum(budgets) < 25 * 60
