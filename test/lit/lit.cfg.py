"""How lit finds and runs the tests. It defines `config` and `lit_config` before reading this."""
# ruff: noqa: F821

import os
import shutil
import sys
from pathlib import Path

import lit.formats

here = Path(config.hloc_source, "test", "lit")
build = Path(config.hloc_build)

config.name = "hloc"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test", ".py"]
config.excludes = ["Inputs", "lit.cfg.py", "support"]
config.test_source_root = str(here)
config.test_exec_root = str(build / "test" / "lit")

folders = [build / "bin", build / "test-bin", Path(config.llvm_root, "bin")]
if config.cuda_root:
    config.available_features.add("cuda")
    folders.append(Path(config.cuda_root, "bin"))
if shutil.which("chromium-headless-shell") and shutil.which("dot"):
    config.available_features.add("browser")
config.environment["PATH"] = os.pathsep.join([*map(str, folders), os.environ["PATH"]])
config.environment["PYTHONPATH"] = str(here / "support")
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"
config.environment["HLOC_CACHE_SIZE"] = "0"
config.environment["ORT_DISABLE_TELEMETRY"] = "1"
for name in ("OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM"):
    config.environment[name] = "1"
config.environment["OMPI_MCA_rmaps_base_oversubscribe"] = "1"

# `./dev test` installs hloc there, and its wheel.
if (build / "stage/python").exists():
    config.available_features.add("installed")

# For source/passes-matter.py.
if left_out := lit_config.params.get("without_pass"):
    config.test_exec_root = lit_config.params["scratch"]
    config.recursiveExpansionLimit = 2
    config.substitutions.append((rf"--{left_out}(=('[^']*'|\S*))?(?![\w-])", ""))

config.substitutions += [
    ("%installed", str(build / "stage")),
    ("%python", sys.executable),
    ("%cc", config.c_compiler),
    ("%cxx", config.cxx_compiler),
    ("%source", config.hloc_source),
    ("%build", config.hloc_build),
]
