"""A compiled model on its devices."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from hloc import _core, _handlers, _torch
from hloc._checkpoints import PathLike
from hloc._nodes import is_array, name_leaves
from hloc._paths import get_python_path
from hloc._pool import OutputPool
from hloc._results import Builder
from hloc._specs import TensorSpec, find_element_type, make_specs, with_shape
from hloc._tensors import (
    DEFAULT_STREAM,
    DeviceArray,
    borrow_array,
    borrow_input,
    borrow_output,
    convert,
    is_on_gpu,
    to_numpy,
    trim,
)
from hloc._trees import Roots, Trees, build_like, read_roots
from hloc._variables import Variables
from hloc._watches import Watch
from hloc.errors import HandlerError, InvalidArgumentError, SolverError

if TYPE_CHECKING:
    from typing_extensions import Unpack

# The keywords of a call that are its own, unless the function has such an argument.
CALL_OPTIONS = ("watch", "timeout")
MAX_LISTED_INPUTS = 12


class Binding(TypedDict, total=False):
    """How a model is bound to devices. These are the C API's session options."""

    device: str | None
    device_map: Mapping[int, int] | None
    threads: int
    deterministic: bool
    autotune: bool
    tuning_file: PathLike | None
    redzones: bool
    seed: int | None
    check_solvers: bool
    handlers: Mapping[str, Any]
    plugins: Sequence[PathLike]
    on_print: Callable[[str], object] | None
    types: Sequence[type]


@dataclass(frozen=True)
class Loaded:
    """An artifact, and what its description adds."""

    artifact: _core.Artifact
    libraries: tuple[str, ...]
    roots: Roots

    @staticmethod
    def open(path: PathLike, roots: Roots | None = None) -> Loaded:
        """`roots` still have their classes, which the stored ones have lost."""
        artifact = _core.Artifact.load(os.fsencode(path))
        info = json.loads(_core.read_info(os.fsencode(path)) or "{}")
        used = info.get("libraries") or sorted(
            {x["library"] for x in info.get("library_calls", ())}
        )
        return Loaded(artifact, tuple(used), read_roots(info.get("trees", "")) | (roots or {}))


@dataclass(frozen=True)
class SolverFailure:
    """A factorization that failed for one matrix of its batch. `info` is as in LAPACK."""

    name: str
    matrix: int
    info: int
    message: str


def arrange(given: Mapping[str, Any], specs: Sequence[TensorSpec], prefix: str) -> dict[int, Any]:
    """The values by index, from their names or from arg0, arg1, ..."""
    indices = {f"{prefix}{spec.position}": index for index, spec in enumerate(specs)}
    indices |= {spec.name: index for index, spec in enumerate(specs)}
    values = {}
    for name, value in given.items():
        if name not in indices:
            raise InvalidArgumentError(f"the model has no '{name}'")
        if indices[name] in values:
            raise InvalidArgumentError(f"'{specs[indices[name]].name}' is given twice")
        values[indices[name]] = value
    return values


class Model:
    """An artifact bound to devices, with variables of its own. See `load` and `compile`.

    Threads may share one: their runs take turns, and release the GIL. `bind` makes another,
    to run in parallel.
    """

    def __init__(self, loaded: Loaded, binding: Binding) -> None:
        if unknown := set(binding) - set(Binding.__annotations__):
            raise TypeError(f"unexpected keyword argument '{unknown.pop()}'")
        self._loaded = loaded
        artifact = self._artifact = loaded.artifact
        self._checks_solvers = binding.get("check_solvers", False)
        pairs = (binding.get("device_map") or {}).items()
        tuning_file, seed = binding.get("tuning_file"), binding.get("seed")
        if seed is not None and not 0 <= seed < 2**64:
            raise InvalidArgumentError(f"a seed is from 0 to 2**64 - 1, not {seed}")
        self._raised: _handlers.Raised = {}
        # The session only borrows these.
        self._handlers = _handlers.adapt(self._raised, binding.get("handlers", {}))
        self._printer = partial(_handlers.print_text, binding.get("on_print"))
        self._session = _core.Session(
            artifact,
            binding.get("device"),
            ",".join(f"gpu:{logical}={physical}" for logical, physical in pairs) or None,
            binding.get("threads", 0),
            binding.get("deterministic", False),
            binding.get("autotune", True),
            os.fspath(tuning_file) if tuning_file else None,
            binding.get("redzones", False),
            seed,
            get_python_path(),
            self._handlers,
            [os.fspath(path) for path in binding.get("plugins", ())],
            self._printer,
        )
        self.libraries = loaded.libraries
        self.device = self._session.device()
        self.target = self._session.target()
        self.targets = tuple(artifact.targets())
        self.entries = tuple(artifact.entries())
        self._signatures = [
            (make_specs(artifact.inputs(entry)), make_specs(artifact.outputs(entry)))
            for entry in range(len(self.entries))
        ]
        self.inputs, self.outputs = self._signatures[0]
        self._varies = [any(spec.dims for spec in (*ins, *outs)) for ins, outs in self._signatures]
        results = (spec for _, outputs in self._signatures for spec in outputs)
        self._pool = OutputPool(self._session, results)
        builder = Builder(binding.get("types", ()))
        self._trees = [
            Trees.fit(loaded.roots[name], *signature, builder) if name in loaded.roots else None
            for name, signature in zip(self.entries, self._signatures, strict=True)
        ]
        arguments = [node for trees in self._trees if trees for node in trees.arguments.all]
        as_tree = partial(build_like, arguments, builder=builder)
        self.variables = Variables(self._session, make_specs(artifact.variables()), as_tree)

    def bind(self, **binding: Unpack[Binding]) -> Model:
        """The same artifact on other devices, with fresh variables. Takes what `load` does."""
        return Model(self._loaded, binding)

    def signature(self, entry: str) -> tuple[tuple[TensorSpec, ...], tuple[TensorSpec, ...]]:
        """The inputs and the outputs of an entry point."""
        return self._signatures[self._find_entry(entry)]

    def donations(self, entry: str | None = None) -> dict[str, str]:
        """For each input that may be updated in place, the output that may share its memory."""
        index = 0 if entry is None else self._find_entry(entry)
        inputs, outputs = self._signatures[index]
        pairs = zip(self._artifact.donors(index), outputs, strict=True)
        return {inputs[donor].name: spec.name for donor, spec in pairs if donor >= 0}

    def dimensions(self, entry: str | None = None) -> dict[str, tuple[int, int]]:
        """The least and the most of each dimension that varies."""
        return self._artifact.dimensions(0 if entry is None else self._find_entry(entry))

    def output_shapes(
        self, shapes: Mapping[str, Sequence[int]], *, entry: str | None = None
    ) -> dict[str, tuple[int, ...]]:
        """What a run would give for inputs of these shapes. Those that are fixed may be left out.

        A size that depends on data is at its bound.
        """
        index = 0 if entry is None else self._find_entry(entry)
        inputs, outputs = self._signatures[index]
        given = arrange(shapes, inputs, "arg")
        found = self._artifact.output_shapes(
            index, [given.get(i, () if spec.dims else spec.shape) for i, spec in enumerate(inputs)]
        )
        return {spec.name: tuple(shape) for spec, shape in zip(outputs, found, strict=True)}

    def __call__(self, /, *args: Any, **named: Any) -> Any:
        """Runs the first entry point. Gives its one output, or a tuple of them all.

        A model from JAX or from an `ExportedProgram` takes and gives its pytrees, without what is
        frozen or state. The keywords `watch` and `timeout` are those of `run`.
        """
        return self._call(0, args, named)

    def entry(self, name: str) -> Callable[..., Any]:
        """Calls that entry point. So does `model.NAME`, unless Model has such a member itself."""
        index = self._find_entry(name)
        return lambda *args, **named: self._call(index, args, named)

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name not in vars(self).get("entries", ()):
            raise AttributeError(f"the model has no member or entry point '{name}'")
        return self.entry(name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.entries]

    def cancel(self) -> None:
        """Stops the run in progress, or else the next. For other threads and signal handlers."""
        self._session.cancel()

    def run(
        self,
        inputs: Mapping[str, Any] | Sequence[Any] = (),
        *,
        entry: str | None = None,
        out: Mapping[str, Any] | None = None,
        watch: Watch | Sequence[Watch] = (),
        timeout: float | None = None,
    ) -> dict[str, Any]:
        """Runs an entry point, and gives its outputs by name.

        Those named in `out` are written there. The others are new: PyTorch's tensors if any input
        is one, else DeviceArrays if any input is on a GPU, and else NumPy arrays. A run that
        lasts more than `timeout` seconds raises StoppedError.
        """
        index = 0 if entry is None else self._find_entry(entry)
        if isinstance(inputs, Mapping):
            named = spread(inputs, self._signatures[index][0])
            results = self._run(index, (), named, out, watch, timeout)
        else:
            results = self._run(index, inputs, None, out, watch, timeout)
        names = (spec.name for spec in self._signatures[index][1])
        return dict(zip(names, results, strict=True))

    def probes(self, entry: str | None = None) -> tuple[TensorSpec, ...]:
        """The tensors that a Watch can name."""
        return make_specs(self._session.probes(0 if entry is None else self._find_entry(entry)))

    def solver_failures(self) -> list[SolverFailure]:
        """The factorizations that failed in the last run."""
        return [SolverFailure(*failure) for failure in self._session.solver_failures()]

    def to_device(self, value: ArrayLike) -> DeviceArray:
        """A copy in the memory of this model's device."""
        array = to_numpy(value)
        spec = TensorSpec("value", 0, find_element_type(array, "value"), array.shape)
        copy = DeviceArray(self._session, spec)
        copy._memory.write(borrow_array(convert(array, spec)))
        return copy

    def memory_size(self, device: str | None = None) -> int:
        """The bytes of tensor memory that this model holds on a device."""
        return self._session.memory_size(device or self.device)

    @property
    def algorithms(self) -> str:
        """A line for each library call: what it calls, and why."""
        return self._session.algorithms()

    def __repr__(self) -> str:
        inputs, outputs = (", ".join(map(str, specs)) for specs in self._signatures[0])
        return f"<hloc.Model ({inputs}) -> ({outputs}) on {self.device}>"

    def _find_entry(self, name: str) -> int:
        if name not in self.entries:
            raise InvalidArgumentError(f"there is no entry point '{name}' among {self.entries}")
        return self.entries.index(name)

    def _refuse(self, entry: int, problem: object) -> InvalidArgumentError:
        inputs = self._signatures[entry][0]
        if len(inputs) > MAX_LISTED_INPUTS:
            return InvalidArgumentError(str(problem))
        lines = "".join(f"\n  {spec}" for spec in inputs)
        return InvalidArgumentError(f"{problem}\nThe model's inputs are:{lines or ' none'}")

    def _call(self, entry: int, args: Sequence[Any], named: dict[str, Any]) -> Any:
        trees, inputs = self._trees[entry], self._signatures[entry][0]
        options = {}
        if named:
            taken = {spec.name for spec in inputs} | (trees.arguments.names if trees else set())
            options = {x: named.pop(x) for x in CALL_OPTIONS if x in named and x not in taken}
        if trees:
            try:
                args, named = trees.arguments.flatten(args, named), {}
            except InvalidArgumentError:
                if not is_flat(args, named, inputs):
                    raise
                trees = None
        results = self._run(entry, args, named, **options)
        if not trees or not trees.results:
            return results[0] if len(results) == 1 else tuple(results)
        tree, extras = trees.results.build(results), trees.results.extras
        return (tree, *(results[index] for index in extras)) if extras else tree

    def _run(
        self,
        entry: int,
        values: Sequence[Any],
        named: Mapping[str, Any] | None = None,
        out: Mapping[str, Any] | None = None,
        watch: Watch | Sequence[Watch] = (),
        timeout: float | None = None,
    ) -> list[Any]:
        watches = [watch] if isinstance(watch, Watch) else watch
        if timeout is not None and not timeout >= 0:
            raise InvalidArgumentError(f"a timeout is a number of seconds, not {timeout}")
        limit = 0 if timeout is None else int(min(max(timeout * 1e9, 1), 1e18))
        inputs, outputs = self._signatures[entry]
        try:
            if named or len(values) != len(inputs):
                values = complete(values, named or {}, inputs)
            is_torch = any(map(_torch.is_tensor, values))
            if is_torch:
                values = [_torch.as_plain(x) if _torch.is_tensor(x) else x for x in values]
            given = [borrow_input(*pair, self.device) for pair in zip(values, inputs, strict=True)]
            varies, specs = self._varies[entry], outputs
            if varies:
                shapes = self._artifact.output_shapes(entry, [tensor.shape for tensor in given])
                specs = tuple(map(with_shape, outputs, shapes))
        except InvalidArgumentError as error:
            raise self._refuse(entry, error) from None

        places = arrange(out, outputs, "out") if out else {}
        unknown = [i for i, spec in enumerate(outputs) if spec.is_sized_by_data] if varies else []
        for index in unknown:
            if index in places:
                name = outputs[index].name
                raise InvalidArgumentError(f"'{name}' cannot be in `out`: data decides its size")
        stays = any(map(is_on_gpu, values))
        results, taken = [], []
        for index, spec in enumerate(specs):
            if index in places:
                results.append(places[index])
            elif stays:
                results.append(DeviceArray(self._session, spec, self._pool))
            else:
                results.append(np.empty(spec.shape, spec.dtype))
            taken.append(borrow_output(results[-1], spec, self.device))

        stream = DEFAULT_STREAM if stays or any(map(is_on_gpu, places.values())) else 0
        handles = [each._watch for each in watches]
        try:
            failures, shapes = self._session.run(
                entry,
                given,
                taken,
                stream,
                handles,
                self._checks_solvers,
                varies,
                bool(unknown),
                limit,
            )
        except HandlerError as error:
            raise _handlers.find_cause(self._raised, error) from None
        finally:
            for each in watches:
                each._collect()
        if failures:
            raise SolverError(SolverFailure(*failures[0]).message)
        for index in unknown:
            results[index] = trim(results[index], with_shape(outputs[index], shapes[index]))
        if is_torch:
            return [x if i in places else _torch.as_tensor(x) for i, x in enumerate(results)]
        return results


def is_flat(args: Sequence[Any], named: Mapping[str, Any], specs: Sequence[TensorSpec]) -> bool:
    """Whether a call has one array for each input, as a model without pytrees takes them."""
    try:
        return all(map(is_array, complete(args, named, specs)))
    except InvalidArgumentError:
        return False


def spread(given: Mapping[str, Any], specs: Sequence[TensorSpec]) -> Mapping[str, Any]:
    """A pytree under its argument's name becomes its leaves."""
    known = {spec.name for spec in specs}
    if known.issuperset(given):
        return given
    known |= {f"arg{spec.position}" for spec in specs}
    return dict(
        pair
        for name, value in given.items()
        for pair in ([(name, value)] if name in known else name_leaves(value, name))
    )


def complete(
    first: Sequence[Any], named: Mapping[str, Any], specs: Sequence[TensorSpec]
) -> list[Any]:
    if len(first) > len(specs):
        raise InvalidArgumentError(f"{len(first)} inputs are too many")
    values = arrange(named, specs, "arg")
    for index, spec in enumerate(specs):
        if (index < len(first)) == (index in values):
            problem = "is given twice" if index in values else "is missing"
            raise InvalidArgumentError(f"input '{spec.name}' {problem}")
    return [*first, *(values[index] for index in range(len(first), len(specs)))]


def load(path: PathLike, **binding: Unpack[Binding]) -> Model:
    """Loads a .so that hloc compiled, which runs native code from it, and binds it to devices.

    `device` is "cpu" or "gpu:N"; the default is the CPU, if the artifact has code for it.
    `device_map` binds logical GPUs one by one, as in {0: 2, 1: 3}. `check_solvers` makes a failed
    factorization raise SolverError. `handlers` has for each custom call a function of NumPy arrays,
    the capsule of an XLA handler, or the name of one in `plugins`. `types` are the classes of
    the results' pytrees, which an artifact cannot hold.
    """
    return Model(Loaded.open(path), binding)
