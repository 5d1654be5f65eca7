# RUN: %python %s
"""What is past a limit is refused within 2 s and 2 GB, and what is just inside it compiles."""

import resource
import subprocess
import tempfile
from pathlib import Path

from graphs import const, node, typed

SCALAR = "tensor<f32>"


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))


def attempt(text, flags):
    """The exit status, the messages, and the processor time, which a busy machine leaves alone."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with tempfile.TemporaryDirectory() as scratch:
        words = ["hloc", *(flags or ["-o", "m.so"]), "-"]
        done = subprocess.run(
            words,
            input=text.encode(),
            cwd=scratch,
            capture_output=True,
            preexec_fn=cap_memory,
            timeout=60,
        )
        assert done.returncode == 0 or not list(Path(scratch).iterdir())
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return done.returncode, done.stderr.decode(errors="replace")[:2000], seconds


def refuse(text, words, *flags):
    status, messages, seconds = attempt(text, flags)
    assert status == 1 and words in messages and seconds < 2, (words, status, seconds, messages)


def accept(text, *flags):
    status, messages, _ = attempt(text, flags)
    assert status == 0, messages


def main(body, tensor=SCALAR, name="main"):
    return f"func.func @{name}(%x: {tensor}) -> {tensor} {{\n{body}\n  return %y : {tensor}\n}}\n"


def negate(tensor):
    return main(f"%y = stablehlo.negate %x : {tensor}", tensor)


def call(result, callee, operand):
    return f"{result} = call @{callee}({operand}) : ({SCALAR}) -> {SCALAR}\n"


def nest_branches(depth):
    body = "%v0 = stablehlo.negate %x : tensor<i32>"
    for level in range(depth):
        body = f"""%v{level + 1} = "stablehlo.case"(%x) ({{ {body}
          stablehlo.return %v{level} : tensor<i32> }}, {{ stablehlo.return %x : tensor<i32> }})
          : (tensor<i32>) -> tensor<i32>"""
    return main(f"{body}\n%y = stablehlo.negate %v{depth} : tensor<i32>", "tensor<i32>")


def chain_aliases(first, step, count):
    return first + "\n" + "".join(step.format(n + 1, n) + "\n" for n in range(count))


def chain_calls(count, calls_each):
    text = main("%y = stablehlo.negate %x : tensor<f32>", name="f0")
    for n in range(count):
        body = call("%a", f"f{n}", "%x") + call("%y", f"f{n if calls_each == 2 else 0}", "%a")
        text += main(body, name=f"f{n + 1}")
    return text + main(call("%y", f"f{count}", "%x"))


def function(name, callee):
    def calling(name, edge):
        return node(
            name, "PartitionedCall", edge, kind="node_def", f=f'func {{ name: "{callee}" }}'
        )

    body = calling("a", "x") + calling("y", "a:output:0")
    body = body if callee else node("y", "Neg", "x", kind="node_def")
    return f"""function {{
      signature {{ name: "{name}" input_arg {{ name: "x" }} output_arg {{ name: "y" }} }}
      {body} ret {{ key: "y" value: "y:{"output" if callee else "y"}:0" }} }}"""


def library(functions, first):
    start = const("x", 1) + node("y", "PartitionedCall", "x", f=f'func {{ name: "{first}" }}')
    return f"{start} library {{ {''.join(functions)} }}"


# Nesting.
accept(nest_branches(100))
refuse(nest_branches(200), "nested more than 256 deep")
refuse("module attributes {a = " + "[" * 100000, "nested more than 256 deep")
refuse(negate("tuple<" * 100000), "nested more than 256 deep")
refuse("HloModule m\nENTRY e { x = " + "(" * 100000, "nested more than 256 deep")
refuse("node { attr { value {" + "func { attr { value {" * 100000, "error")
refuse("module attributes {a = affine_map<(x) -> (" + "-" * 100000, "not part of StableHLO")
located = main("%y = stablehlo.negate %x : tensor<f32> loc(#l{})")
frames = '#l0 = loc("f.py":1:1)', "#l{0} = loc(callsite(#l0 at #l{1}))"
accept(chain_aliases(*frames, 1000) + located.replace("{}", "1000"))
refuse(chain_aliases(*frames, 100000) + located.replace("{}", "100000"), "alias expands")
doubling = chain_aliases("!t0 = tensor<f32>", "!t{0} = tuple<!t{1}, !t{1}>", 60)
refuse(doubling + negate("!t60"), "alias expands")

# Rank and size.
accept(negate(f"tensor<{'1x' * 62}2x3xf32>"))
refuse(negate(f"tensor<{'1x' * 65}f32>"), "65 dimensions, but may have 64")
refuse(negate(f"tensor<{'1x' * 1000000}f32>"), "but may have 64")
refuse(negate(f"tensor<{2**62}x{2**62}xf32>"), "too large")
refuse(negate(f"tensor<{2**64}xf32>"), "error")
matrix = f"tensor<{2**20}x{2**20}xf32>"
refuse(main(f"%y = stablehlo.cholesky %x, lower = true : {matrix}", matrix), "up to order 65536")
refuse(negate(f"tensor<{2**45}xf32>"), "64 TiB")
refuse(f"HloModule m\nENTRY e {{ x = f32[{2**62},4] parameter(0) }}", "64 TiB")
refuse("HloModule m\nENTRY e { x = " + "(" * 100, "nested more than 64 deep")
refuse(typed("y", "Placeholder", [2**62, 4]), "2^40 elements", "--fetch", "y", "-o", "m.o")
sizes = f"tensor<{2**36}xi32>"
pad = f"""%s = stablehlo.constant dense<1> : {sizes}
  %y = stablehlo.dynamic_pad %x, %x, %s, %s, %s
      : ({SCALAR}, {SCALAR}, {sizes}, {sizes}, {sizes}) -> {SCALAR}"""
refuse(main(pad), "stablehlo.dynamic_pad")

# Op count, recursion and cycles.
many = "".join(f"%v{n} = stablehlo.negate %x : !t\n" for n in range(1000001))
refuse(main(many), "more than 1000000 ops")
refuse(main(many.replace("\n", " ")), "more than 1000000 ops")
refuse(main('"stablehlo.after_all"() : () -> ()' * 1000001), "more than 1000000 ops")
refuse("HloModule m\nENTRY e {" + " y = f32[] negate(x)" * 1000001, "more than 1000000 ops")
refuse(main("%y = stablehlo.negate %x#2000000000 : tensor<f32>"), "that many results")
refuse(chain_calls(60, calls_each=2), "more than 1000000 ops")
accept(chain_calls(200, calls_each=1))
refuse(chain_calls(5000, calls_each=1), "more than 256 deep")
refuse(main(call("%y", "main", "%x")), "recursive")
refuse(main("%y = stablehlo.negate %y : tensor<f32>"), "dominate")
fetching = ("--fetch", "y", "-o", "m.so")
refuse(node("y", "Neg", "y") * 1000001, "more than 1000000 ops", *fetching)
binary_node = "\n\x0b\n\x01y\x12\x03Neg\x1a\x01y"
refuse(binary_node * 1000001, "more than 1000000 ops", *fetching)
refuse(node("y", "Neg", "z") + node("z", "Neg", "y"), "cycle", *fetching)
refuse(library([function("f", "f")], "f"), "recursive", *fetching)
doubling = [function(f"f{n}", f"f{n - 1}" if n else "") for n in range(41)]
accept(library(doubling, "f3"), *fetching)
refuse(library(doubling, "f40"), "more than 1000000", *fetching)
negations = "".join(node(f"n{n + 1}", "Identity", f"n{n}") for n in range(50000))
accept(const("n0", 1) + negations + node("y", "Neg", "n50000"), *fetching)

# Memory, while compiling and while running.
huge = f"tensor<{2**38}xf32>"
splat = f"func.func @main() -> {huge} {{ %y = stablehlo.constant dense<1.0> : {huge}\n"
splat += f"return %y : {huge} }}"
refuse(splat, "out of memory", "run")
for count, words in [(2**30, "larger than 2 GB"), (2**29, "out of memory")]:
    values = f"dtype: DT_FLOAT tensor_shape {{ dim {{ size: {count} }} }} float_val: [1, 2]"
    constant = node("y", "Const", value=f"tensor {{ {values} }}", dtype="type: DT_FLOAT")
    refuse(constant, words, *fetching)
