"""Runs the compiler. It is a process of its own, so its LLVM never meets a framework's."""

from __future__ import annotations

import os
import re
import subprocess
import sys
import tempfile
import warnings
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Literal, TypedDict, cast

import numpy as np

from hloc import _jax, _onnx, _torch
from hloc._checkpoints import PathLike, name_arrays
from hloc._model import Binding, Loaded, Model
from hloc._tensors import to_numpy
from hloc._trees import Roots, write_roots
from hloc.errors import CompileError, CompileWarning, InvalidArgumentError

if TYPE_CHECKING:
    from typing_extensions import Unpack

COMPILER = Path(__file__).with_name("bin") / "hloc"

# A size, or the least and the most of one that varies.
Size = int | tuple[int, int]


class Options(TypedDict, total=False):
    """The flags of `hloc compile`. A sequence repeats a flag; `flags` passes any other."""

    target: str | Sequence[str]
    input_shapes: Mapping[str, Sequence[Size]]
    dims: Mapping[str, Size]
    freeze: PathLike | Sequence[PathLike] | Mapping[str, Any]
    drop_prefix: str
    add_prefix: str
    ignore_extra: bool
    state: str | Sequence[str] | Mapping[str, str]
    donate: str | Sequence[str] | Mapping[str, str]
    fetch: str | Sequence[str]
    feed: str | Sequence[str]
    signature: str | Sequence[str]
    init: str | Sequence[str]
    checkpoint: PathLike
    freeze_variables: bool
    place: Mapping[str, str]
    strict_placement: bool
    ignore_sharding: bool
    copy_policy: Literal["explicit", "warn", "silent"]
    probe: str | Sequence[str]
    deterministic: bool
    weights: Literal["f32", "bf16", "f16", "int8", "int4"]
    matmul_precision: Literal["f32", "tf32"]
    libraries: Literal["auto", "always", "never"]
    handler: str | Sequence[str]
    op_results: Mapping[str, str]
    checkify: Literal["fail", "return"]
    check_message: Mapping[int, str]
    flags: Sequence[str]


class OptionsAndBinding(Options, Binding, total=False):  # type: ignore[misc]
    pass


def get_environment() -> dict[str, str]:
    """Tells the compiler of NVIDIA's wheels, if this Python has them."""
    wheels = [Path(folder, "nvidia/cu13") for folder in sys.path]
    found = [{"CUDA_HOME": str(folder)} for folder in wheels if (folder / "nvvm").exists()]
    return {**(found[0] if found else {}), **os.environ}


def get_path(scratch: IO[bytes]) -> str:
    """A scratch file has no name, so that nothing is left behind if the process is killed."""
    return f"/dev/fd/{scratch.fileno()}"


def save_arrays(arrays: Mapping[str, Any], scratch: IO[bytes]) -> str:
    # Not np.savez, whose own parameters would clash with some names.
    with zipfile.ZipFile(scratch, "w") as archive:
        for name, value in name_arrays(arrays).items():
            array = to_numpy(value)
            plain = array.view(f"V{array.itemsize}") if array.dtype.isbuiltin == 2 else array
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, plain)
    scratch.flush()
    return get_path(scratch)


def spell_size(size: Size) -> str:
    return "..".join(map(str, size)) if isinstance(size, (tuple, list)) else str(size)


def spell_flags(options: Mapping[str, Any], scratch: IO[bytes]) -> Iterator[str]:
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if name not in Options.__annotations__:
            raise TypeError(f"unexpected keyword argument '{name}'")
        if name == "flags":
            yield from value
        elif name == "input_shapes":
            for key, shape in value.items():
                yield f"--input-shape={key}={'x'.join(map(spell_size, shape))}"
        elif name == "dims":
            yield from (f"--dim={key}={spell_size(size)}" for key, size in value.items())
        elif name == "freeze" and isinstance(value, Mapping):
            yield f"{flag}={save_arrays(value, scratch)}"
        elif isinstance(value, Mapping):
            yield from (f"{flag}={key}={item}" for key, item in value.items())
        elif isinstance(value, (str, os.PathLike)):
            yield f"{flag}={os.fspath(value)}"
        elif value is True:
            yield flag
        elif value:
            yield from (f"{flag}={item}" for item in value)


def get_content(source: object) -> bytes | None:
    """None for a path."""
    if _jax.is_exported(source):
        return _jax.serialize(source)
    if (model := _onnx.find_model(source)) is not None:
        return bytes(model.SerializeToString())
    if isinstance(source, (bytes, bytearray, memoryview)):
        return bytes(source)
    if isinstance(source, str) and ("\n" in source or "func.func" in source):
        return source.encode()
    if isinstance(source, (str, os.PathLike)):
        return None
    raise TypeError(
        f"cannot compile a {type(source).__name__}; give a path, a model's text or bytes, an "
        "ONNX model, torch.export.export(module, args) or jax.export.export(jax.jit(f))(*args)"
    )


def build(source: Any, output: PathLike, **options: Unpack[Options]) -> None:
    """Compiles to NAME.so, NAME.a or NAME.o, with NAME.h beside it, and loads nothing.

    `source` is a jax.export.Exported, a torch.export.ExportedProgram, an ONNX model, the path of
    a model, or its text or bytes. A dictionary of those gives an entry point for each.
    """
    run_compiler(source, output, options, describe_sources(source))


def list_entries(source: Any) -> Mapping[str, Any]:
    if not isinstance(source, Mapping):
        return {"main": source}
    if not source or not all(isinstance(name, str) and name.isidentifier() for name in source):
        raise InvalidArgumentError(f"entry points are named by identifiers, not by {list(source)}")
    return source


def describe_sources(source: Any) -> Roots:
    """The compiler itself adds the pytrees of a serialized export."""
    roots = {}
    for name, each in list_entries(source).items():
        if _jax.is_exported(each):
            roots[name] = _jax.describe_export(each)
        elif _torch.is_program(each):
            roots[name] = _torch.describe_program(each)
    return roots


def complete_for_exports(source: Any, options: Mapping[str, Any]) -> dict[str, Any]:
    exports = list(filter(_jax.is_exported, list_entries(source).values()))
    completed = dict(options)
    for exported in exports if "check_message" not in options else ():
        messages = _jax.find_check_messages(exported.out_tree)
        completed["check_message"] = completed.get("check_message", {}) | messages
    if exports and isinstance(frozen := options.get("freeze"), Mapping):
        completed["freeze"] = {key: _jax.drop_unused(x, exports) for key, x in frozen.items()}
    return completed


class Handover(ExitStack):
    """The files through which one run of the compiler gets what is in memory."""

    def __init__(self, *descriptors: int) -> None:
        super().__init__()
        self.descriptors = list(descriptors)
        self.environment = get_environment()

    def create(self, content: bytes = b"") -> IO[bytes]:
        file = self.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self.descriptors.append(file.fileno())
        file.write(content)
        file.seek(0)
        return file

    def add_source(self, source: Any) -> str | IO[bytes]:
        if _torch.is_program(source):
            archive = self.create()
            _torch.save(source, archive)
            archive.flush()
            return get_path(archive)
        if (model := _onnx.find_model(source)) is not None and _onnx.is_large(model):
            source = _onnx.save_with_data(model, self.enter_context(tempfile.TemporaryDirectory()))
            # The cache would know it by a path that never comes again.
            self.environment["HLOC_CACHE_SIZE"] = "0"
        content = get_content(source)
        return os.fspath(source) if content is None else self.create(content)


def run_compiler(
    source: Any, output: PathLike, options: Mapping[str, Any], roots: Roots, *files: int
) -> None:
    with Handover(*files) as handover:
        words = [str(COMPILER), "compile", f"-o={os.fspath(output)}"]
        words += spell_flags(complete_for_exports(source, options), handover.create())
        if roots:
            words.append(f"--trees={get_path(handover.create(write_roots(roots).encode()))}")
        words.append("--")
        stdin, labels = handover.create(), {}
        for name, each in list_entries(source).items():
            given = handover.add_source(each)
            path = given if isinstance(given, str) else get_path(given)
            if isinstance(source, Mapping):
                words.append(f"{name}={path}")
                labels[path] = f"<{name}>"
            elif isinstance(given, str):
                words.append(path)
            else:
                words.append("-")
                stdin = given
        done = subprocess.run(
            words,
            stdin=stdin,
            capture_output=True,
            env=handover.environment,
            pass_fds=handover.descriptors,
        )
    messages = done.stderr.decode(errors="replace").strip()
    messages = re.sub(r"/dev/fd/\d+", lambda path: labels.get(path[0], path[0]), messages)
    if done.returncode == 2:
        raise InvalidArgumentError(messages.partition("\n")[0].removeprefix("hloc: error: "))
    if done.returncode != 0:
        raise CompileError(messages or f"the compiler ended with status {done.returncode}")
    if messages := re.sub(r"(?m)^note: .* will load .*$", "", messages).strip():
        warnings.warn(messages, CompileWarning, stacklevel=3)


def compile(
    source: Any, output: PathLike | None = None, **options: Unpack[OptionsAndBinding]
) -> Model:
    """Compiles a model, as `build` does, and loads it, as `load` does, with the options of both.

    The target follows from the device unless it is given. `output` keeps the .so.
    """
    binding = {key: value for key, value in options.items() if key in Binding.__annotations__}
    flags = {key: value for key, value in options.items() if key not in binding}
    flags["deterministic"] = options.get("deterministic", False)
    if (options.get("device") or "").startswith("gpu") or options.get("device_map"):
        flags.setdefault("target", "cuda")
    if options.get("handlers") or options.get("plugins"):
        flags.setdefault("handler", "*")
    if any(map(_jax.is_exported, list_entries(source).values())):
        flags.setdefault("checkify", "fail" if "freeze" in options else "return")
    roots = describe_sources(source)
    with tempfile.TemporaryFile() as scratch:
        path = output or get_path(scratch)
        run_compiler(source, path, flags, roots, scratch.fileno())
        return Model(Loaded.open(path, roots), cast(Binding, binding))
