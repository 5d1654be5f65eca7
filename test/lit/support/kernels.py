"""Runs programs in the simulator, for the tests of what GPU kernels count."""

from harness import check

# The most instructions that a program's slowest threads may run, one after another.
MAX_SERIAL = 30_000


def count(body, inputs, expected, **options):
    """As `check`, and gives the simulator's counts."""
    stats = {}
    check(body, inputs, expected, stats=stats, **options)
    return stats


def list_kinds(stats):
    return {kernel["name"].rpartition("_")[0] for kernel in stats["kernels"]}


def expect_short(body, inputs, expected, *kinds, **options):
    """The numbers are right, kernels of these kinds ran, and no thread is long."""
    stats = count(body, inputs, expected, **options)
    serial = sum(kernel["launches"] * kernel["longest_thread"] for kernel in stats["kernels"])
    assert 0 < serial <= MAX_SERIAL, stats
    assert list_kinds(stats) >= set(kinds), stats
    return stats


def region(element, op):
    """A body that applies `op`; or with "second", gives its second argument."""
    scalar = f"tensor<{element}>"
    line = "" if op == "second" else f"%r = stablehlo.{op} %a, %b : {scalar}"
    return f"""{{
      ^bb0(%a: {scalar}, %b: {scalar}):
        {line}
        stablehlo.return {"%r" if line else "%b"} : {scalar}
    }}"""
