"""The test command: ctest and lit, with one total."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

from building import build
from prerequisites import TEST_WHEELS, install_wheels
from shell import BUILD, JOBS, succeeds


def classify(case: ElementTree.Element) -> str:
    skipped = case.find("skipped")
    # ctest also files a test that it could not start under "skipped".
    if skipped is not None and "Unable to find" not in skipped.get("message", ""):
        return "skipped"
    return "passed" if skipped is None and case.find("failure") is None else "failed"


def count_results(report: Path, *command: object) -> Counter[str]:
    """Runs a command that takes the path of its JUnit report last."""
    report.unlink(missing_ok=True)
    succeeded = succeeds(*command, report)
    counts: Counter[str] = Counter()
    if report.exists():
        counts.update(classify(case) for case in ElementTree.parse(report).iter("testcase"))
    if not succeeded and not counts["failed"]:
        counts["failed"] = 1
    return counts


def test() -> bool:
    python = install_wheels(TEST_WHEELS)
    build()
    ctest = ["ctest", "--test-dir", BUILD, f"-j{JOBS}", "--output-on-failure", "--no-tests=error"]
    counts = count_results(BUILD / "ctest.xml", *ctest, "--timeout", 600, "--output-junit")
    lit = [python, python.with_name("lit"), "-sv", f"-j{JOBS}", BUILD / "test/lit"]
    counts += count_results(BUILD / "lit.xml", *lit, "--xunit-xml-output")
    skipped = f", {counts['skipped']} skipped" if counts["skipped"] else ""
    print(f"{counts['passed']} passed, {counts['failed']} failed{skipped}")
    return not counts["failed"]
