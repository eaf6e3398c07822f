"""Samples of counts: a frequency table, with classes, exposure and a window."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from peakmix.arrays import Floats
from peakmix.data.axis import Axis
from peakmix.data.cells import CountCells
from peakmix.data.sample import Sample
from peakmix.data.tally import MAX_KEPT_ROWS, chunks, no_data, rows_not_kept, tally
from peakmix.errors import InputError
from peakmix.limits import MAX_COUNT
from peakmix.parsing.classes import parse_counts, parse_window
from peakmix.parsing.columns import refuse_first, to_numeric, to_series
from peakmix.parsing.numbers import to_weights

_CHUNK = 1 << 16


def counts(
    values: Any, weights: Any = None, *, exposure: Any = None, window: Any = None
) -> "CountSample":
    """A sample of whole numbers, or of classes such as "10+" and "3-5".

    `weights` are frequencies. `exposure` multiplies each row's rate. `window=(first, last)` is the
    range of counts that could have been seen, ends included, with None for an open end; values
    outside it are left out, and `notes` says how many. Rows with a missing cell are skipped.

    >>> counts([0, 1, 2, "3+"], weights=[10, 20, 15, 5]).n
    50.0
    """
    numeric = to_numeric(values)
    first, last = (numeric, numeric) if numeric is not None else parse_counts(to_series(values))
    return CountTable.of(first, last, weights, exposure).sample(window)


@dataclass(frozen=True, eq=False)
class CountTable:
    """Tallied counts before a window is applied. Tables add, and may be empty."""

    cells: CountCells
    skipped: int
    rows: CountCells | None

    @classmethod
    def of(cls, first: NDArray[Any], last: NDArray[Any], weights: Any, exposure: Any) -> Self:
        """Check and tally rows. `last` is the same array as `first` if there are no classes."""
        n_rows = len(first)
        weights = to_weights(weights, n_rows)
        exposure = to_weights(exposure, n_rows, "exposure")
        cells = None
        if n_rows > MAX_KEPT_ROWS and last is first and weights is None and exposure is None:
            cells = _tally_small_counts(first)
        if cells is not None:
            return cls(cells, n_rows - int(cells.weights.sum()), None)

        lower = _whole(first)
        upper = lower if last is first else _whole(last, may_be_open=True)
        missing = np.isnan(lower)
        if weights is not None:
            missing |= np.isnan(weights)
        if exposure is not None:
            impossible = (exposure == 0) & (lower > 0) & (True if weights is None else weights > 0)
            refuse_first(impossible, lower, "the exposure is 0, but the count is {}.", "exposure")
            missing |= ~(exposure > 0)
        skipped = int(np.count_nonzero(missing))
        kept = ~missing if skipped else slice(None)
        cells = _merge(
            lower[kept],
            None if upper is lower else upper[kept],
            None if weights is None else weights[kept],
            None if exposure is None else exposure[kept],
        )
        if n_rows > MAX_KEPT_ROWS:
            return cls(cells, skipped, None)
        rows = CountCells(
            np.where(missing, np.nan, lower),
            np.where(missing, np.nan, upper),
            np.ones(n_rows) if weights is None else weights.copy(),
            None if exposure is None else np.where(missing, np.nan, exposure),
        )
        return cls(cells, skipped, rows)

    def __add__(self, other: Self) -> Self:
        if (self.cells.exposure is None) != (other.cells.exposure is None):
            raise InputError("Counts with an exposure cannot be pooled with counts that have none.")
        both = _joined(self.cells, other.cells)
        rows = None
        if (
            self.rows
            and other.rows
            and len(self.rows.first) + len(other.rows.first) <= MAX_KEPT_ROWS
        ):
            rows = _joined(self.rows, other.rows)
        cells = _merge(both.first, both.last, both.weights, both.exposure)
        return type(self)(cells, self.skipped + other.skipped, rows)

    def sample(self, window: Any = None) -> "CountSample":
        """The sample of the counts inside `window`."""
        if not len(self.cells.first):
            raise no_data(self.skipped)
        ends = parse_window(window)
        sample = self._within(ends)
        if ends and not len(sample.cells.first):
            raise InputError(f"No count lies inside the window, {_describe(ends)}.")
        return sample

    def _within(self, window: tuple[float, float] | None) -> "CountSample":
        cells, notes = self.cells, []
        if window is not None:
            inside = (cells.last >= window[0]) & (cells.first <= window[1])
            outside = cells.weights[~inside].sum()
            cells = _merge(
                np.maximum(cells.first[inside], window[0]),
                np.minimum(cells.last[inside], window[1]),
                cells.weights[inside],
                None if cells.exposure is None else cells.exposure[inside],
            )
            lowest = window[0] if window[0] > -np.inf else float(cells.first.min(initial=0))
            cells = replace(cells, window=(lowest, window[1]))
            notes.append(f"The fit is conditional on counts of {_describe(window)}.")
            if outside:
                notes.append(f"Observations outside that window were left out: {outside:,.12g}.")
        return CountSample(
            axis=Axis("counts"),
            cells=cells,
            skipped=self.skipped,
            notes=tuple(notes),
            table=self,
            window=window,
            n_own_notes=len(notes),
        )


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class CountSample(Sample):
    """Counts, made by `counts` or `read`."""

    cells: CountCells
    table: CountTable
    window: tuple[float, float] | None
    n_own_notes: int  # the last notes, which pooling writes afresh

    def __repr__(self) -> str:
        return f"<counts: n = {self.n:,.12g} in {len(self.cells.first):,} cells>"

    def __add__(self, other: Self) -> Self:
        if not isinstance(other, CountSample):
            raise InputError("Counts can be pooled only with other counts.")
        if self.window != other.window:
            raise InputError("Counts with different windows cannot be pooled.")
        pooled = (self.table + other.table)._within(self.window)
        sources = [n for s in (self, other) for n in s.notes[: len(s.notes) - s.n_own_notes]]
        return replace(self, **{**vars(pooled), "notes": (*dict.fromkeys(sources), *pooled.notes)})

    def rows(self) -> CountCells:
        """One cell for each input row. A count outside the window keeps its value."""
        rows = self.table.rows
        if rows is None:
            raise rows_not_kept()
        if self.cells.window is None:
            return rows
        lowest, highest = self.cells.window
        inside = (rows.last >= lowest) & (rows.first <= highest)
        return replace(
            rows,
            first=np.where(inside, np.maximum(rows.first, lowest), rows.first),
            last=np.where(inside, np.minimum(rows.last, highest), rows.last),
            window=self.cells.window,
        )

    def like(self, values: Any) -> Self:
        """Other counts under the same window, with no exposure. The sample may be empty."""
        numeric = to_numeric(values)
        first, last = (numeric, numeric) if numeric is not None else parse_counts(to_series(values))
        return replace(self, **vars(CountTable.of(first, last, None, None)._within(self.window)))


def _whole(column: NDArray[Any], may_be_open: bool = False) -> Floats:
    values = column.astype(float, copy=False)
    too_large = np.abs(values) > MAX_COUNT
    if may_be_open:
        too_large &= values != np.inf
    refuse_first(too_large, values, f"{{}} is beyond the largest count, {MAX_COUNT:.0e}.", "values")
    if column.dtype.kind == "f":
        refuse_first(
            np.floor(values) < values,
            values,
            "{} is not a whole number. For a rate, give the count and its exposure.",
            "values",
        )
    return values


def _tally_small_counts(values: NDArray[Any]) -> CountCells | None:
    """Tally without sorting, or None unless each value is missing or a small whole number."""
    totals = np.zeros(_CHUNK)
    for rows in chunks(len(values), _CHUNK):
        chunk = values[rows]
        highest = chunk.max()
        if np.isnan(highest):
            chunk = chunk[~np.isnan(chunk)]
            highest = chunk.max(initial=0)
        if highest >= _CHUNK or chunk.min(initial=0) < 0:
            return None
        whole = chunk.astype(np.intp, copy=False)
        if chunk.dtype.kind == "f" and (whole != chunk).any():
            return None
        found = np.bincount(whole)
        totals[: len(found)] += found
    seen = totals.nonzero()[0]
    return CountCells(seen.astype(float), seen.astype(float), totals[seen])


def _merge(
    first: Floats, last: Floats | None, weights: Floats | None, exposure: Floats | None
) -> CountCells:
    keys, totals = tally([key for key in (first, last, exposure) if key is not None], weights)
    return CountCells(
        keys[0], keys[0 if last is None else 1], totals, None if exposure is None else keys[-1]
    )


def _joined(a: CountCells, b: CountCells) -> CountCells:
    return CountCells(
        np.concatenate([a.first, b.first]),
        np.concatenate([a.last, b.last]),
        np.concatenate([a.weights, b.weights]),
        None
        if a.exposure is None or b.exposure is None
        else np.concatenate([a.exposure, b.exposure]),
    )


def _describe(window: tuple[float, float]) -> str:
    first, last = window
    if last == np.inf:
        return f"{first:.0f} or more"
    return f"{last:.0f} or less" if first == -np.inf else f"{first:.0f} to {last:.0f}"
