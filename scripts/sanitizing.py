"""The sanitize command: the runtime's tests under ASan with UBSan, and under TSan."""

from __future__ import annotations

from collections import Counter

from building import configure, has_target, make
from gpu_check import GPU_TEST
from prerequisites import SANITIZER_PACKAGES, install_packages
from shell import BUILD, ROOT, announce
from testing import count_results, report_total

# hloc_allocation_test replaces malloc, as the sanitizers do. The tools have no threads.
BUILDS = {
    "build-asan": ("address,undefined", ("hloc_runtime_test", "hloc_cli_test", GPU_TEST)),
    "build-tsan": ("thread", ("hloc_runtime_test", GPU_TEST)),
}
# Tests ask for more memory than there is, and expect to be told so.
OPTIONS = [f"{name}_OPTIONS=allocator_may_return_null=1" for name in ("ASAN", "TSAN")]
# These spoil the simulator's exit status, and take long.
GPU_SKIPPED = ["*Fault*", "*Large*"]
# cuDNN unloads NVRTC after such a plan, which leaks that library's pool for exceptions.
GPU_SKIPPED.append("*PlanOfAttention")
# TSan cannot follow the child of a process with threads. ASan runs these.
THREAD_SKIPPED = ["*Fork*"]


def sanitize() -> bool:
    install_packages(SANITIZER_PACKAGES)
    configure()
    if has_target("hloc-gpusim"):
        make("hloc-gpusim")
    counts: Counter[str] = Counter()
    for name, (sanitizers, tests) in BUILDS.items():
        folder = ROOT / name
        parts = ["-DHLOC_BUILD_COMPILER=OFF", "-DHLOC_BUILD_GPUSIM=OFF"]
        configure(folder, [f"-DHLOC_SANITIZE={sanitizers}", *parts])
        built = [test for test in tests if has_target(test, folder)]
        make(*built, folder=folder)
        for test in built:
            announce(f"{test} with -fsanitize={sanitizers}")
            command = [folder / "test-bin" / test, "--gtest_brief=1"]
            skipped = THREAD_SKIPPED if sanitizers == "thread" else []
            if test == GPU_TEST:
                command = [BUILD / "bin/hloc-gpusim", *command]
                skipped = [*skipped, *GPU_SKIPPED]
            command.append(f"--gtest_filter=-{':'.join(skipped)}")
            report = folder / f"{test}.xml"
            command.append(f"--gtest_output=xml:{report}")
            counts += count_results(report, "env", *OPTIONS, *command)
    return report_total(counts)
