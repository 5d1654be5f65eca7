"""Convolutions as StableHLO text and in NumPy, and their gradients as frameworks write them."""

from dataclasses import dataclass, replace

import numpy as np
from harness import type_of


@dataclass
class Convolution:
    """Of x [n, sizes..., c] and w [sizes..., c / groups, k], unless `layout` permutes them."""

    strides: tuple
    padding: tuple
    dilations: tuple
    input_dilations: tuple
    groups: int = 1
    batch_groups: int = 1
    is_reversed: bool = False
    layout: str = "[b, @, f]x[@, i, o]->[b, @, f]"

    def spell(self, result, x, w, types):
        spatial = ", ".join(map(str, range(len(self.strides))))
        reversal = ", ".join([str(self.is_reversed).lower()] * len(self.strides))
        return (
            f"{result} = stablehlo.convolution({x}, {w})"
            f" dim_numbers = {self.layout.replace('@', spatial)},"
            f" window = {{stride = {list(self.strides)}, pad = {list(map(list, self.padding))},"
            f" lhs_dilate = {list(self.input_dilations)}, rhs_dilate = {list(self.dilations)},"
            f" reverse = [{reversal}]}} {{feature_group_count = {self.groups} : i64,"
            f" batch_group_count = {self.batch_groups} : i64}}"
            f" : ({type_of(types[0])}, {type_of(types[1])}) -> {type_of(types[2])}"
        )

    def index_windows(self, x, w):
        """For each offset in the window: where x is read, and which results that reaches."""
        sizes = []
        for d, (low, high) in enumerate(self.padding):
            spread = (x.shape[d + 1] - 1) * self.input_dilations[d] + 1 + low + high
            sizes.append((spread - (w.shape[d] - 1) * self.dilations[d] - 1) // self.strides[d] + 1)
        meetings = []
        for offset in np.ndindex(w.shape[:-2]):
            reads, writes = [], []
            for d, size in enumerate(sizes):
                at = np.arange(size) * self.strides[d] + offset[d] * self.dilations[d]
                at, rest = np.divmod(at - self.padding[d][0], self.input_dilations[d])
                inside = (rest == 0) & (at >= 0) & (at < x.shape[d + 1])
                reads.append(at[inside])
                writes.append(np.flatnonzero(inside))
            meetings.append(
                (offset, (slice(None), *np.ix_(*reads)), (slice(None), *np.ix_(*writes)))
            )
        return sizes, meetings

    def evaluate(self, x, w, make_dy):
        """y, and the gradients of sum(y * dy): y, dy, dx, dw."""
        sizes, meetings = self.index_windows(x, w)
        y = np.zeros((x.shape[0], *sizes, w.shape[-1]))
        dy, dx, dw = make_dy(y.shape), np.zeros(x.shape), np.zeros(w.shape)
        depth, width = w.shape[-2], w.shape[-1] // self.groups
        for offset, reads, writes in meetings:
            for group in range(self.groups):
                c, k = (
                    slice(group * depth, (group + 1) * depth),
                    slice(group * width, (group + 1) * width),
                )
                inputs, taps = x[(*reads, c)].astype(float), w[offset][:, k].astype(float)
                grads = dy[(*writes, k)].astype(float)
                y[(*writes, k)] += inputs @ taps
                dx[(*reads, c)] += grads @ taps.T
                dw[offset][:, k] += inputs.reshape(-1, depth).T @ grads.reshape(-1, width)
        return y.astype(x.dtype), dy, dx.astype(x.dtype), dw.astype(x.dtype)

    def get_slack(self, x, w, y, d):
        """The reach of the window, and the padding after x that it needs."""
        reach = (w.shape[d] - 1) * self.dilations[d]
        end = (y.shape[d + 1] - 1) * self.strides[d] + reach + 1
        return reach, end - (x.shape[d + 1] - 1) * self.input_dilations[d] - 1 - self.padding[d][0]

    def backward_data(self, x, w, y):
        """The convolution of dy that gives dx, and its kernel."""
        slack = [self.get_slack(x, w, y, d) for d in range(len(self.strides))]
        padding = [(r - low, r - high) for (r, high), (low, _) in zip(slack, self.padding)]
        grouped = np.moveaxis(w.reshape(*w.shape[:-1], self.groups, -1), -2, -3)
        return replace(
            self,
            strides=self.input_dilations,
            input_dilations=self.strides,
            padding=padding,
            is_reversed=True,
            layout="[b, @, f]x[@, o, i]->[b, @, f]",
        ), grouped.reshape(*w.shape[:-2], x.shape[-1], -1)

    def backward_filter(self, x, w, y):
        """The convolution of x and dy that gives dw."""
        padding = [(low, self.get_slack(x, w, y, d)[1]) for d, (low, _) in enumerate(self.padding)]
        return replace(
            self,
            strides=self.dilations,
            dilations=self.strides,
            padding=padding,
            groups=1,
            batch_groups=self.groups,
            layout="[f, @, b]x[i, @, o]->[@, b, f]",
        )

    def list_directions(self, x, w, make_dy):
        """(convolution, lhs, rhs, result) for y, dx and dw."""
        y, dy, dx, dw = self.evaluate(x, w, make_dy)
        backward, kernel = self.backward_data(x, w, y)
        return [
            (self, x, w, y),
            (backward, dy, kernel, dx),
            (self.backward_filter(x, w, y), x, dy, dw),
        ]


def assemble(cases):
    """The body, the inputs and the results of one function for all `cases`."""
    lines = [
        convolution.spell(f"%out{i}", f"%arg{2 * i}", f"%arg{2 * i + 1}", arrays)
        for i, (convolution, *arrays) in enumerate(cases)
    ]
    return "\n".join(lines), [x for case in cases for x in case[1:3]], [case[3] for case in cases]
