"""Rows: all that the likelihood knows of a sample."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from peakmix.arrays import TAU, Bools, Floats, Ints
from peakmix.core.regression import Regression
from peakmix.data.cells import Cells, CountCells


@dataclass(frozen=True, eq=False)
class Rows:
    """Each row says that `weight` values lay from `lower` to `upper`, in counts or radians.

    A point has the two equal. What was `watched` is rows too, weighted by the time spent on each,
    and the likelihood is conditional on it.

    A sample can be clustered in two ways at once. Dated rows with covariates have their season, or
    a stretch of time, as `cluster`. The user's clusters are the `cluster` of the rows `by_cluster`.
    """

    lower: Floats  # (row,)
    upper: Floats  # (row,) included for counts, and infinite for a class such as "10+"
    weight: Floats  # (row,)
    offset: Floats | None = None  # (row, copy) the log exposure, or each non-target; NaN if unused
    label: Bools | None = None  # (row, component) true for its own, where that is known
    watched: "Rows | None" = None
    design: Floats | None = None  # (row, column) whitened by the regression
    regression: Regression | None = None
    stratum: Ints | None = None  # (row,) it is conditional on the watched rows of the same one
    cluster: Ints | None = None  # (row,) rows that share one are not independent
    by_cluster: "Rows | None" = None  # the same cases, in the clusters that the user named
    unit: Ints | None = None  # (row,) of the regression's grouping
    varying: Floats | None = None  # (row, column) the covariates whose slopes vary between units

    def __len__(self) -> int:
        return len(self.weight)

    def __getitem__(self, index: Any) -> "Rows":
        own: list[Any] = [getattr(self, name) for name in self.__dataclass_fields__]
        return Rows(*[each[index] if isinstance(each, np.ndarray) else each for each in own])

    @cached_property
    def n(self) -> float:
        return float(self.weight.sum())

    @cached_property
    def centre(self) -> Floats:
        return self.lower if self.lower is self.upper else (self.lower + self.upper) / 2

    @cached_property
    def width(self) -> Floats:
        return np.zeros(len(self)) if self.lower is self.upper else self.upper - self.lower

    @property
    def pooled_mean(self) -> float:
        """For counts: their total, over the cases or over the total exposure."""
        amount = self.n if self.offset is None else self.weight @ np.exp(self.offset[:, 0])
        return float(self.weight @ self.lower / amount)

    @property
    def window(self) -> tuple[float, float] | None:
        """For counts: the range that could have been seen."""
        seen = self.watched
        return None if seen is None else (float(seen.lower[0]), float(seen.upper[0]))

    @property
    def varies(self) -> bool:
        """Whether rows have predictors, and so may differ in their distribution."""
        return self.offset is not None or self.design is not None

    def tallied(self) -> "Rows":
        """With equal rows merged, and in order of value, whatever order they came in."""
        order, firsts = _runs_of(
            self.lower,
            [self.upper, *self._predictors(), self.label, self.cluster, self.unit, self.varying],
        )
        weight = np.add.reduceat(self.weight[order], firsts)
        return replace(self[order[firsts[weight > 0]]], weight=weight[weight > 0])

    def thinned(self, size: int, extremes: int = 0) -> "Rows":
        """`size` cases, spread evenly through the rows. Their weights sum to that, or to n.

        The rows with the highest values, as many as `extremes`, are all kept, at their due weight.
        """
        due = self.weight * (size / self.n)
        cases = np.diff(np.rint(due.cumsum()), prepend=0)
        if extremes:
            rates = self.lower if self.offset is None else self.lower / np.exp(self.offset[:, 0])
            kept = rates.argpartition(-extremes)[-extremes:]
            cases[kept] = due[kept]
        return replace(self[cases > 0], weight=cases[cases > 0] * min(self.n / size, 1.0))

    def _predictors(self) -> list[Any]:
        return [self.offset, self.design, self.stratum]

    @cached_property
    def distinct(self) -> "Rows":
        """One row for each set of equal predictors, with the weight of them all."""
        weight = np.bincount(self.alike[1], self.weight).astype(float)
        return replace(self[self.alike[0]], weight=weight)

    @cached_property
    def alike(self) -> tuple[Ints, Ints]:
        """`equal_rows`, by their predictors."""
        if self.varies:
            return equal_rows(self._predictors())
        sets = np.zeros(len(self), np.intp)
        return sets[:1], sets

    @cached_property
    def coverage(self) -> tuple[Floats, Floats]:
        """For arcs: edges from 0 to 2π, and the share of the weight per radian between them."""
        if not self.width.all() and self.width.any():  # a record may end a second into an hour
            return self[self.width > 0].coverage
        start = self.lower % TAU
        end, level = start + self.width, self.weight / (self.width * self.n)
        wraps = end > TAU
        places = np.concatenate([[0.0, TAU], start, end - TAU * wraps]).round(11).clip(0, TAU)
        edges, index = np.unique(places, return_inverse=True)
        changes = np.concatenate([[level[wraps].sum(), 0.0], level, -level])
        share = np.bincount(index, changes).cumsum()[:-1]
        return edges, np.where(share > 1e-9 * level.min() + 1e-13 * level.max(), share, 0.0)

    @property
    def unwatched(self) -> float:
        """For a cycle: the radians that nobody ever watched."""
        if self.watched is None:
            return 0.0
        edges, share = self.watched.coverage
        return float(np.diff(edges)[share == 0].sum())

    def watched_in(self, stratum: int) -> "Rows | None":
        seen = self.watched
        if seen is None or seen.stratum is None:
            return seen
        if stratum not in seen._strata:
            seen._strata[stratum] = seen[seen.stratum == stratum]
        return seen._strata[stratum]

    @cached_property
    def _strata(self) -> dict[int, "Rows"]:
        return {}

    def watching(self, radians: Floats, stratum: int | None = None) -> Floats:
        """How much each place was watched, in one stratum or all, beside an average of 1."""
        seen = self.watched if stratum is None else self.watched_in(stratum)
        if seen is None:
            return np.ones(radians.shape)
        edges, share = seen.coverage
        found: Floats = share[(np.searchsorted(edges, radians % TAU) - 1).clip(0, len(share) - 1)]
        return TAU * found


def equal_rows(arrays: Sequence[Any]) -> tuple[Ints, Ints]:
    """Sets of rows that agree in every array: the first row of each, and the set of each row."""
    order, firsts = _runs_of(None, arrays)
    sets = np.empty(len(order), np.intp)
    sets[order] = np.arange(len(firsts)).repeat(np.diff(firsts, append=len(order)))
    return order[firsts], sets


def _runs_of(lead: Floats | None, arrays: Sequence[Any]) -> tuple[Ints, Ints]:
    """An order, by `lead`, that brings equal rows together; and where each run of them starts."""
    columns = [c for each in (lead, *arrays) if each is not None for c in np.atleast_2d(each.T)]
    columns = [c if np.isfinite(c.sum()) else np.where(np.isfinite(c), c, -1e3) for c in columns]
    # Sorting by every column is slow, so one number stands for them all.
    mark = np.zeros(len(columns[0]))
    for index, each in enumerate(columns):
        mark += each * math.log(index + math.pi)
    order = np.lexsort([mark] if lead is None else [mark, lead])
    same = np.arange(len(order) - 1)
    for each in (mark, *columns):
        same = same[each[order[same]] == each[order[same + 1]]]
    return order, np.delete(np.arange(len(order)), same + 1)


def arcs(centre: Floats, width: Floats | float, weight: Floats, **rest: Any) -> Rows:
    if not np.asarray(width).any():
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
