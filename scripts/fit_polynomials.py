"""Prints compiler/import/expand/Polynomials.h, before clang-format. Needs mpmath.

Each polynomial is the Chebyshev series of its function, cut to the fewest
terms that keep the error below a fraction of the type's last place.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from mpmath import mp

mp.dps = 60
NODES = 96
Real = Any
ROOT_OF_DIGAMMA = mp.findroot(mp.digamma, 1.46)


@dataclass
class Fit:
    name: str
    comment: str
    function: Callable[[Real], Real]
    low: float
    high: float
    bits: int

    def find_terms(self) -> list[Real]:
        """In powers of the distance from the middle of the interval."""
        center, radius = (self.low + self.high) / 2, mp.mpf(self.high - self.low) / 2
        angles = [mp.pi * (i + 0.5) / NODES for i in range(NODES)]
        values = [self.function(center + radius * mp.cos(angle)) for angle in angles]
        series = [
            mp.fdot(values, [mp.cos(k * angle) for angle in angles]) * (2 if k else 1) / NODES
            for k in range(NODES)
        ]
        dropped = 0
        while (dropped := dropped + abs(series[-1])) < mp.ldexp(1, -self.bits - 2):
            series.pop()
        if len(series) == NODES:
            raise ValueError(f"{self.name} does not converge")
        terms = [0] * len(series)
        previous, chebyshev = [0, 1], [1]
        for weight in series:
            for power, factor in enumerate(chebyshev):
                terms[power] += weight * factor / radius**power
            pairs = zip_longest([0, *chebyshev], previous, fillvalue=0)
            previous, chebyshev = chebyshev, [2 * a - b for a, b in pairs]
        return terms

    def declare(self) -> str:
        center = (self.low + self.high) / 2
        digits = 9 if self.bits < 32 else 17
        listed = ", ".join(f"{float(c):.{digits}g}" for c in self.find_terms())
        return (
            f"/// {self.comment}, on [{self.low}, {self.high}].\n"
            f"constexpr double k{self.name}Terms[] = {{{listed}}};\n"
            f"constexpr Polynomial k{self.name} = {{{center}, k{self.name}Terms}};\n"
        )


def erf_near_zero(s: Real) -> Real:
    return mp.hyp1f1(0.5, 1.5, -s) * 2 / mp.sqrt(mp.pi) - 1


def erf_tail(x: Real) -> Real:
    return mp.log(mp.erfc(x)) + x * x


def erfc_scaled(t: Real) -> Real:
    x = 3 * (1 + t) / (1 - t)
    return (1 + 2 * x) * mp.exp(x * x) * mp.erfc(x) - 1


def erf_inv_scaled(w: Real) -> Real:
    x = mp.sqrt(-mp.expm1(-w))
    return mp.erfinv(x) / x


def bessel_scaled(t: Real) -> Real:
    x = 8 * (1 + t) / (1 - t)
    return mp.besseli(1, x) * mp.exp(-x) * (1 + x) ** 1.5 / x


def lgamma_scaled(u: Real) -> Real:
    x = mp.exp(u)
    return mp.loggamma(x) * (x + 1) / ((x - 1) * (x - 2))


def digamma_scaled(u: Real) -> Real:
    x = mp.exp(u)
    return mp.digamma(x) * x / (x - ROOT_OF_DIGAMMA)


def list_fits() -> list[Fit]:
    fits = []
    for suffix, bits, erf_end, root_end in ("32", 24, 4, 4), ("64", 53, 6, 6.125):
        fits += [
            Fit(f"ErfSmall{suffix}", "erf(x) / x - 1 in x^2", erf_near_zero, 0, 1, bits),
            Fit(f"ErfTail{suffix}", "log(erfc(x)) + x^2", erf_tail, 1, erf_end, bits - 2),
            Fit(
                f"Erfc{suffix}",
                "(1 + 2x) exp(x^2) erfc(x) - 1 in (x - 3) / (x + 3)",
                erfc_scaled, -1, 0.8125, bits,
            ),
            Fit(
                f"ErfInvMiddle{suffix}", "erfinv(x) / x in w = -log(1 - x^2)",
                erf_inv_scaled, 0, 6.25, bits,
            ),
            Fit(
                f"ErfInvTail{suffix}", "erfinv(x) / x in sqrt(w)",
                lambda r: erf_inv_scaled(r * r), 2.5, root_end, bits - 1,
            ),
            Fit(
                f"BesselNear{suffix}", "i1e(x) (1 + x)^1.5 / x in (x - 8) / (x + 8)",
                bessel_scaled, -1, 0, bits,
            ),
            Fit(f"BesselFar{suffix}", "The same", bessel_scaled, 0, 1, bits),
        ]  # fmt: skip
    comment = "lgamma(x) (x + 1) / ((x - 1) (x - 2)) in log(x)"
    fits.append(Fit("Lgamma", comment, lgamma_scaled, -0.75, 2.375, 53))
    comment = "digamma(x) x / (x - its root) in log(x)"
    fits.append(Fit("Digamma", comment, digamma_scaled, 0, 2.375, 53))
    return fits


def main() -> None:
    guard = "HLOC_COMPILER_IMPORT_EXPAND_POLYNOMIALS_H"
    high = float(ROOT_OF_DIGAMMA)
    print("// Written by scripts/fit_polynomials.py.\n")
    print(f"#ifndef {guard}\n#define {guard}\n")
    print('#include "compiler/import/builder/Expr.h"\n\nnamespace hloc {\n')
    print("/// The positive root of digamma is their sum.")
    print(f"constexpr double kDigammaRoot[] = {{{high}, {float(ROOT_OF_DIGAMMA - high)}}};\n")
    for fit in list_fits():
        print(fit.declare())
    print(f"}} // namespace hloc\n\n#endif // {guard}")


if __name__ == "__main__":
    main()
