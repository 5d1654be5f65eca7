"""rng_bit_generator against published and recorded answers, and rng's distributions."""
# RUN: %python %s cpu
# RUN: %if cuda %{ %python %s gpu %}

import numpy as np
from harness import check, run

ONES = 2**64 - 1


def generate(algorithm, state, next_state, output, dtype):
    check(
        f"""%out0, %out1 = stablehlo.rng_bit_generator %arg0, algorithm = {algorithm}
            : ($arg0) -> ($out0, $out1)""",
        [np.array(state, np.uint64)],
        [np.array(next_state, np.uint64), np.array(output, dtype)],
    )


# The known answers of the Random123 library, for all zeros and for all ones.
generate("THREE_FRY", [0, 0], [0, 1], [0x6B200159, 0x99BA4EFE], np.uint32)
generate("THREE_FRY", [ONES, ONES], [ONES, 0], [0x1CB996FC, 0xBB002BE7], np.uint32)
generate("THREE_FRY", [0, 0], [0, 1], 0x99BA4EFE6B200159, np.uint64)
words = [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]
generate("PHILOX", [0, 0, 0], [0, 1, 0], words, np.uint32)
generate("DEFAULT", [0, 0], [0, 1], [word & 0xFF for word in words[:3]], np.uint8)
words = [0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD]
generate("PHILOX", [ONES, ONES, ONES], [ONES, 0, 0], words, np.uint32)

# Where XLA puts the words of several draws, recorded from jax.lax.rng_bit_generator.
KEY = 0x0123456789ABCDEF
generate("THREE_FRY", [KEY, 5], [KEY, 8], [[670, 62529], [59186, 27449], [17943, 18798]], np.uint16)
generate("THREE_FRY", [KEY, 5], [KEY, 11], [[158, 50, 23], [65, 57, 110], [21, 75, 46]], np.uint8)
generate("PHILOX", [KEY, 5], [KEY, 7], [[5165, 16622, 58208], [28656, 31550, 35512]], np.uint16)
generate(
    "PHILOX",
    [KEY, 5],
    [KEY, 7],
    [3636446618748458029, 11584507220218340192, 10071327192898042686],
    np.uint64,
)

zeros = np.zeros(1, np.uint32)
check(
    """%out0, %out1 = stablehlo.custom_call @cu_threefry2x32_ffi(%arg0, %arg0, %arg0, %arg0)
        : ($arg0, $arg0, $arg0, $arg0) -> ($arg0, $arg0)""",
    [zeros],
    [zeros + 0x6B200159, zeros + 0x99BA4EFE],
)

DRAWS = """
func.func @main() -> (tensor<4000xf32>, tensor<4000xf64>, tensor<4000xi8>, tensor<4000xf32>,
                      tensor<4000xf32>, tensor<4000xf32>) {
  %n = stablehlo.constant dense<4000> : tensor<1xi64>
  %a = stablehlo.constant dense<2.0> : tensor<f32>
  %b = stablehlo.constant dense<5.0> : tensor<f32>
  %mean = stablehlo.constant dense<3.0> : tensor<f64>
  %deviation = stablehlo.constant dense<2.0> : tensor<f64>
  %low = stablehlo.constant dense<-2> : tensor<i8>
  %high = stablehlo.constant dense<4> : tensor<i8>
  %one = stablehlo.constant dense<1> : tensor<i8>
  %0 = stablehlo.rng %a, %b, %n, distribution = UNIFORM
      : (tensor<f32>, tensor<f32>, tensor<1xi64>) -> tensor<4000xf32>
  %1 = stablehlo.rng %mean, %deviation, %n, distribution = NORMAL
      : (tensor<f64>, tensor<f64>, tensor<1xi64>) -> tensor<4000xf64>
  %2 = stablehlo.rng %low, %high, %n, distribution = UNIFORM
      : (tensor<i8>, tensor<i8>, tensor<1xi64>) -> tensor<4000xi8>
  %3 = stablehlo.rng %a, %b, %n, distribution = UNIFORM
      : (tensor<f32>, tensor<f32>, tensor<1xi64>) -> tensor<4000xf32>
  %4:3 = stablehlo.while(%i = %one, %x = %0, %y = %0)
      : tensor<i8>, tensor<4000xf32>, tensor<4000xf32>
  cond {
    %more = stablehlo.compare LT, %i, %high : (tensor<i8>, tensor<i8>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %next = stablehlo.add %i, %one : tensor<i8>
    %drawn = stablehlo.rng %a, %b, %n, distribution = UNIFORM
        : (tensor<f32>, tensor<f32>, tensor<1xi64>) -> tensor<4000xf32>
    stablehlo.return %next, %drawn, %x : tensor<i8>, tensor<4000xf32>, tensor<4000xf32>
  }
  return %0, %1, %2, %3, %4#1, %4#2 : tensor<4000xf32>, tensor<4000xf64>, tensor<4000xi8>,
                                      tensor<4000xf32>, tensor<4000xf32>, tensor<4000xf32>
}"""
uniform, normal, dice, other, last, previous = run(DRAWS, flags=["--seed", "0"])
# Each limit is at least four standard errors.
assert uniform.min() >= 2 and uniform.max() < 5
assert abs(np.sort(uniform) - np.linspace(2, 5, 4000)).max() < 0.12
assert abs(normal.mean() - 3) < 0.13 and abs(normal.std() - 2) < 0.1
assert abs(np.mean(abs(normal - 3) < 2) - 0.6827) < 0.03
faces, counts = np.unique(dice, return_counts=True)
assert list(faces) == list(range(-2, 4)) and abs(counts - 4000 / 6).max() < 100
correlations = np.corrcoef([uniform, normal, dice, other, last, previous])
assert abs(correlations - np.eye(6)).max() < 0.07
