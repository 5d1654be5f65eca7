"""A program under construction, for the random-program test."""

import math
import re
from dataclasses import dataclass

import numpy as np
from harness import DTYPES, tensor

SIZES = [1, 1, 2, 2, 3, 3, 4, 5, 7, 8, 9, 16, 17, 24, 33, 64, 130]
ELEMENTS = ["f32"] * 6 + ["i32"] * 3 + ["f64", "bf16", "f16", "i1", "i8", "ui8", "ui32", "i64"]
SPECIAL_FLOATS = [np.nan, np.inf, -np.inf, -0.0, 0.0, 1e-40, 0.3, 2.5, -1.5, 3e9, 6e4]
MAX_ELEMENTS = 3000


@dataclass(frozen=True)
class Value:
    name: str
    shape: tuple
    element: str
    # Holds only small whole numbers, whose sums and products are exact in any order.
    is_tame: bool = False

    @property
    def type(self):
        return tensor(self.shape, DTYPES[self.element])

    @property
    def rank(self):
        return len(self.shape)

    @property
    def is_float(self):
        return "f" in self.element


@dataclass
class Statement:
    results: list
    text: str

    def uses(self):
        return set(re.findall(r"%\w+", self.text))


@dataclass
class Program:
    inputs: dict
    statements: list
    outputs: list

    def pruned(self):
        needed, kept = {value.name for value in self.outputs}, []
        for statement in reversed(self.statements):
            if any(value.name in needed for value in statement.results):
                kept.insert(0, statement)
                needed |= statement.uses()
        inputs = {value: array for value, array in self.inputs.items() if value.name in needed}
        return Program(inputs, kept, self.outputs)

    def text(self):
        body = "".join(f"  {statement.text}\n" for statement in self.statements)
        return (
            f"func.func @main({declare(self.inputs)}) -> ({types(self.outputs)}) {{\n{body}"
            f"  return {names(self.outputs)} : {types(self.outputs)}\n}}\n"
        )


def names(values):
    return ", ".join(value.name for value in values)


def types(values):
    return ", ".join(value.type for value in values)


def declare(values):
    return ", ".join(f"{value.name}: {value.type}" for value in values)


def array(numbers):
    return f"array<i64: {', '.join(map(str, numbers))}>" if len(numbers) else "array<i64>"


class Builder:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.prefix, self.count = f"%p{seed}_", 0
        self.inputs, self.statements, self.visible = {}, [], []

    def integer(self, low, high):
        return int(self.rng.integers(low, high + 1))

    def chance(self, probability):
        return self.rng.random() < probability

    def choose(self, options):
        return options[self.integer(0, len(options) - 1)]

    def permutation(self, count):
        return [int(i) for i in self.rng.permutation(count)]

    def shape(self, rank=None, limit=MAX_ELEMENTS):
        while True:
            shape = [self.choose(SIZES) for _ in range(rank or self.choose([0, 1, 2, 2, 2, 3, 4]))]
            if math.prod(shape) <= limit:
                return shape

    def fresh(self, shape, element, is_tame=False):
        self.count += 1
        return Value(f"{self.prefix}{self.count}", tuple(shape), element, is_tame)

    def emit(self, op, operands, results, attributes="", regions=()):
        self.statements.append(
            Statement(
                results,
                f'{names(results)} = "stablehlo.{op}"({names(operands)})'
                + (f" ({', '.join(regions)})" if regions else "")
                + f" {{{attributes}}} : ({types(operands)}) -> ({types(results)})",
            )
        )
        self.visible += results
        return results[0]

    def apply(self, op, operands, attributes="", shape=None, element=None, is_tame=False):
        like = operands[-1]
        shape = like.shape if shape is None else shape
        result = self.fresh(shape, element or like.element, is_tame)
        return self.emit(op, operands, [result], attributes)

    def move(self, op, operands, shape, attributes=""):
        x = operands[0]
        return self.apply(op, operands, attributes, shape, x.element, x.is_tame)

    def region(self, like, build):
        """`build` takes an argument for each (shape, element), and gives what is returned."""
        outer = self.statements, self.visible
        arguments = [self.fresh(*kind) for kind in like]
        self.statements, self.visible = [], self.visible + arguments
        results = build(*arguments)
        body = "".join(f"    {statement.text}\n" for statement in self.statements)
        self.statements, self.visible = outer
        header = f"^bb0({declare(arguments)}):" if arguments else ""
        return f"{{ {header}\n{body}    stablehlo.return {names(results)} : {types(results)} }}"

    def constant(self, shape, element, number):
        literal = float(number) if "f" in element else abs(number) if "u" in element else number
        literal = str(bool(number)).lower() if element == "i1" else literal
        result = self.fresh(shape, element, abs(number) < 9)
        return self.emit("constant", [], [result], f"value = dense<{literal}> : {result.type}")

    def data(self, shape, element, is_tame):
        numbers = self.rng.integers(0 if element[0] == "u" else -4, 5, shape)
        if element == "i1":
            return np.asarray(numbers > 0)
        if is_tame:
            return np.asarray(numbers).astype(DTYPES[element])
        if "f" in element:
            wild = self.rng.choice(SPECIAL_FLOATS, shape)
        else:
            limits = np.iinfo(DTYPES[element])
            wild = self.rng.choice([limits.min, limits.max, limits.bits, 100], shape)
        with np.errstate(all="ignore"):
            return np.where(self.rng.random(shape) < 0.1, wild, numbers).astype(DTYPES[element])

    def source(self, shape, element, is_tame=False):
        value = self.fresh(shape, element, is_tame or self.chance(0.3))
        kind, data = self.rng.random(), self.data(shape, element, value.is_tame)
        if kind < 0.1:
            return self.constant(shape, element, self.integer(-1, 2))
        if kind < 0.2 and element != "i1":
            literal = f'value = dense<"0x{data.tobytes().hex()}"> : {value.type}'
            return self.emit("constant", [], [value], literal)
        if kind < 0.27 and shape and element != "i1" and max(shape) < 128:
            dim = self.integer(0, len(shape) - 1)
            return self.emit("iota", [], [value], f"iota_dimension = {dim} : i64")
        self.inputs[value] = data
        self.visible.append(value)
        return value

    def any(self, min_rank=0):
        """Mostly a recent value, so that ops form chains."""
        known = [x for x in self.visible if x.rank >= min_rank and math.prod(x.shape) > 1]
        if not known or self.chance(0.08):
            return self.source(self.shape(self.integer(max(min_rank, 1), 3)), self.choose(ELEMENTS))
        return self.choose(known[-self.choose([1, 1, 3, 99]) :])

    def convert(self, x, element):
        if x.element == element:
            return x
        is_tame = x.is_tame and not element.startswith("u")
        return self.apply("convert", [x], element=element, is_tame=is_tame)

    def tame(self, x):
        if x.is_tame or not x.is_float:
            return x
        whole = self.apply("and", [self.convert(x, "i32"), self.constant(x.shape, "i32", 7)])
        return self.apply("convert", [whole], element=x.element, is_tame=True)

    def of(self, shape, element):
        """Any value of that type, made from a known one if one fits."""
        shape = tuple(shape)
        for x in [self.choose(self.visible) for _ in range(6 * bool(self.visible))]:
            dims = self.find_broadcast(x.shape, shape)
            if x.shape == shape:
                return self.convert(x, element)
            if math.prod(x.shape) == math.prod(shape):
                return self.convert(self.move("reshape", [x], shape), element)
            if dims is not None and x.rank:
                attributes = f"broadcast_dimensions = {array(dims)}"
                return self.convert(self.move("broadcast_in_dim", [x], shape, attributes), element)
        return self.source(shape, element)

    def find_broadcast(self, source, shape):
        dims = []
        for size in source:
            free = [d for d in range(len(shape)) if d not in dims and size in (1, shape[d])]
            if not free:
                return None
            dims.append(self.choose(free))
        return dims
