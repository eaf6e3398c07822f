"""Rows: all that the likelihood knows of a sample."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from peakmix.arrays import TAU, Bools, Floats, Ints
from peakmix.data.cells import Cells, CountCells


@dataclass(frozen=True, eq=False)
class Rows:
    """Each row says that `weight` values lay from `lower` to `upper`, in counts or radians.

    A point has the two equal. What was `watched` is rows too, weighted by the time spent on each,
    and the likelihood is conditional on it.
    """

    lower: Floats  # (row,)
    upper: Floats  # (row,) included for counts, and infinite for a class such as "10+"
    weight: Floats  # (row,)
    offset: Floats | None = None  # (row, copy) the log exposure, or each non-target; NaN if unused
    label: Bools | None = None  # (row, component) true for its own, where that is known
    watched: "Rows | None" = None

    def __len__(self) -> int:
        return len(self.weight)

    def __getitem__(self, index: Any) -> "Rows":
        own = {each.name: getattr(self, each.name) for each in fields(self)}
        return replace(self, **{k: v[index] for k, v in own.items() if isinstance(v, np.ndarray)})

    @cached_property
    def n(self) -> float:
        return float(self.weight.sum())

    @cached_property
    def centre(self) -> Floats:
        return self.lower if self.lower is self.upper else (self.lower + self.upper) / 2

    @cached_property
    def width(self) -> Floats:
        return self.upper - self.lower

    @property
    def window(self) -> tuple[float, float] | None:
        """For counts: the range that could have been seen."""
        seen = self.watched
        return None if seen is None else (float(seen.lower[0]), float(seen.upper[0]))

    @property
    def varies(self) -> bool:
        """Whether rows have predictors, and so may differ in their distribution."""
        return self.offset is not None

    def tallied(self) -> "Rows":
        """With equal rows merged, and in order of value, whatever order they came in."""
        keys = [self.lower] if self.lower is self.upper else [self.lower, self.upper]
        keys += [_fingerprint(each) for each in (self.offset, self.label) if each is not None]
        order = np.lexsort(keys[::-1]) if keys[1:] else keys[0].argsort()
        ordered = np.array([key[order] for key in keys])
        firsts = np.append(True, (ordered[:, 1:] != ordered[:, :-1]).any(axis=0)).nonzero()[0]
        weight = np.add.reduceat(self.weight[order], firsts)
        return replace(self[order[firsts[weight > 0]]], weight=weight[weight > 0])

    @cached_property
    def distinct(self) -> "Rows":
        """One row for each set of equal predictors, with the weight of them all."""
        weight = np.bincount(self.alike[1], self.weight).astype(float)
        return replace(self[self.alike[0]], weight=weight)

    @cached_property
    def alike(self) -> tuple[Ints, Ints]:
        """Sets of rows with equal predictors: the first row of each, and the set of each row."""
        if self.offset is None:
            return np.zeros(1, np.intp), np.zeros(len(self), np.intp)
        return np.unique(self.offset[:, 0], return_index=True, return_inverse=True)[1:]

    @cached_property
    def coverage(self) -> tuple[Floats, Floats]:
        """For arcs: edges from 0 to 2π, and the share of the weight per radian between them."""
        start = self.lower % TAU
        end, level = start + self.width, self.weight / (self.width * self.n)
        wraps = end > TAU
        places = np.concatenate([[0.0, TAU], start, end - TAU * wraps]).round(11).clip(0, TAU)
        edges, index = np.unique(places, return_inverse=True)
        changes = np.concatenate([[level[wraps].sum(), 0.0], level, -level])
        share = np.bincount(index, changes).cumsum()[:-1]
        return edges, np.where(share > 1e-9 * level.min() + 1e-13 * level.max(), share, 0.0)

    def watching(self, radians: Floats) -> Floats:
        """How much each of these places was watched, beside an average of 1."""
        if self.watched is None:
            return np.ones(radians.shape)
        edges, share = self.watched.coverage
        found: Floats = share[(np.searchsorted(edges, radians % TAU) - 1).clip(0, len(share) - 1)]
        return TAU * found


def _fingerprint(columns: Any) -> Floats:
    """(row,): one number that tells unequal rows apart, as sorting by every column is slow."""
    found = np.zeros(len(columns))
    for index, column in enumerate(columns.T):
        found += np.nan_to_num(column, nan=-1e3) * (1 + (index + 2) ** 0.5 % 1 + index / 7)
    return found


def arcs(centre: Floats, width: Floats | float, weight: Floats, **rest: Any) -> Rows:
    if not np.any(width):
        return Rows(centre, centre, weight, **rest)
    return Rows(centre - width / 2, centre + width / 2, weight, **rest)


def rows_of(cells: Cells) -> Rows:
    if isinstance(cells, CountCells):
        offset = None if cells.exposure is None else np.log(cells.exposure)[:, None]
        return Rows(cells.first, cells.last, cells.weights, offset, None, between(cells.window))
    seen, others = cells.watched, cells.nontargets
    return arcs(
        cells.centre,
        cells.width,
        cells.weights,
        offset=None if others is None or np.isnan(others).all() else others,
        watched=seen and arcs(seen.centre, seen.width, seen.amount),
    )


def between(window: tuple[float, float] | None) -> Rows | None:
    """A window of counts as what was watched."""
    return None if window is None else Rows(np.array(window[:1]), np.array(window[1:]), np.ones(1))
