"""A grid: samples as weighted sets of nodes, which is all that the likelihood sees.

A point is one node, and an arc is its quadrature nodes. A class of counts is one node with two
ends. A window is one more such set, with minus the weight of the cells seen through it.
"""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from peakmix.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Grid:
    """Each array's first axis runs over samples, or has length 1 if they all share it.

    The nodes are `order` runs of one node for each observed cell, then the windows' nodes.
    Shorter samples are padded with cells of weight 0.
    """

    x: Floats  # (sample, node)
    weights: Floats  # (sample, cell) the observed cells, then the windows
    n_observed: int
    order: int = 1
    finest: float = 0.0  # the sharpest feature, in radians, for which the nodes are enough
    source: Ints | None = None  # (sample, observed cell) its place in the sample; None if merged
    window_of: Ints | None = None  # (sample, observed cell)
    log_share: Floats | None = None  # (sample, node); None if each node is a cell
    last: Floats | None = None  # (sample, class) the upper ends of the final nodes
    exposure: Floats | None = None  # (sample, node)
    offsets: Floats | None = None  # (sample, non-target, node)
    log_offset_share: Floats | None = None  # (sample, non-target, node)
    each_truncated: bool = False  # weights are shares of the cases seen, not of all cases
    log_allowed: Floats | None = None  # (sample, component, node) −∞ where a label rules it out

    @property
    def observed(self) -> Floats:
        """(sample, observed cell): the weights."""
        return self.weights[:, : self.n_observed]

    def take(self, samples: Ints | slice) -> "Grid":
        if len(self.weights) == 1:
            return self
        arrays = {name: getattr(self, name) for name in _FIELDS}
        for name, array in arrays.items():
            if isinstance(array, np.ndarray) and len(array) > 1:
                arrays[name] = array[samples]
        return Grid(**arrays)

    def with_weights(self, observed: Floats) -> "Grid":
        """The same cells under other weights, a row for each sample, as when resampling."""
        if self.window_of is None:
            return replace(self, weights=observed)
        windows = self.weights.shape[1] - self.n_observed
        index = self.window_of + windows * np.arange(len(observed))[:, None]
        seen = np.bincount(index.ravel(), observed.ravel(), windows * len(observed))
        return replace(self, weights=np.hstack([observed, -seen.reshape(-1, windows)]))

    def labelled(self, shares: Floats) -> "Grid":
        """The complete data: each cell split by `shares` (sample, component, observed cell)."""
        components, cells = shares.shape[1], self.n_observed

        def split(array: Any, runs: int) -> Any:
            if array is None:
                return None
            head, tail = array[..., : runs * cells], array[..., runs * cells :]
            return np.concatenate([head.repeat(components, axis=-1), tail], axis=-1)

        x = split(self.x, self.order)
        allowed = np.ones((1, components, x.shape[1]), bool)
        own = np.tile(np.eye(components, dtype=bool), self.order * cells)
        allowed[0, :, : own.shape[1]] = own
        last = self.last
        if last is not None:
            points = self.x.shape[1] - last.shape[1]
            last = split(np.pad(last, ((0, 0), (points, 0))), 1)[:, points * components :]
        grid = replace(
            self,
            x=x,
            weights=split(self.weights, 1),
            n_observed=cells * components,
            source=None,
            window_of=split(self.window_of, 1),
            log_share=split(self.log_share, self.order),
            last=last,
            exposure=split(self.exposure, 1),
            offsets=split(self.offsets, self.order),
            log_offset_share=split(self.log_offset_share, self.order),
            log_allowed=np.where(allowed, 0.0, -np.inf),
        )
        weights = (shares * self.observed[:, None]).transpose(0, 2, 1)
        return grid.with_weights(weights.reshape(len(weights), -1))

    def per_cell(self, array: Floats, combine: np.ufunc = np.add) -> Floats:
        """(..., node) to (..., cell)."""
        if self.log_share is None:
            return array
        split = self.order * self.n_observed
        runs = array[..., :split].reshape(*array.shape[:-1], self.order, self.n_observed)
        cells: Floats = combine.reduce(runs, axis=-2)
        if self.window_of is None:
            return cells
        window = combine.reduce(array[..., split:], axis=-1, keepdims=True)
        return np.concatenate([cells, window], axis=-1)

    def per_node(self, array: Floats) -> Floats:
        """(..., cell) to (..., node)."""
        if self.log_share is None:
            return array
        nodes = np.empty((*array.shape[:-1], self.x.shape[1]))
        split = self.order * self.n_observed
        runs = nodes[..., :split].reshape(*array.shape[:-1], self.order, self.n_observed)
        runs[...] = array[..., None, : self.n_observed]
        nodes[..., split:] = array[..., -1:]
        return nodes


_FIELDS = [field.name for field in fields(Grid)]


def padded(rows: list[Any], fill: float | None = None) -> Any:
    """Stack arrays whose last axes differ in length. The default fill repeats the last value."""
    if len(rows) == 1:
        return rows[0][None]
    size = max(row.shape[-1] for row in rows)
    stacked = np.empty((len(rows), *rows[0].shape[:-1], size), rows[0].dtype)
    for target, row in zip(stacked, rows, strict=True):
        target[..., : row.shape[-1]] = row
        target[..., row.shape[-1] :] = row[..., -1:] if fill is None else fill
    return stacked
