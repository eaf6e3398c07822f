"""Samples of counts: a frequency table, with classes, exposure and a window."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from peakmix import policy
from peakmix.arrays import Bools, Floats
from peakmix.data.axis import Axis
from peakmix.data.cells import CountCells
from peakmix.data.covariates import Columns, pooled_columns, to_columns
from peakmix.data.sample import Sample
from peakmix.data.tally import (
    MAX_KEPT_ROWS,
    chunks,
    divided,
    kept,
    no_data,
    pooled_rows,
    rows_at,
    stacked,
    tally,
)
from peakmix.data.weighing import Weighing
from peakmix.errors import InputError
from peakmix.limits import MAX_COUNT
from peakmix.parsing.classes import parse_counts, parse_window
from peakmix.parsing.columns import refuse_first, to_numeric, to_series
from peakmix.parsing.numbers import to_weights, without_noise

_CHUNK = 1 << 16


def counts(
    values: Any,
    weights: Any = None,
    *,
    exposure: Any = None,
    window: Any = None,
    covariates: Any = None,
    cluster: Any = None,
    trials: Any = None,
) -> "CountSample":
    """A sample of whole numbers, or of classes such as "10+" and "3-5".

    `weights` are frequencies, or relative if most are fractions and the rows are single records,
    or are shares that sum to 1 or 100.
    `exposure` multiplies each row's rate. `window=(first, last)` is the
    range of counts that could have been seen, ends included, with None for an open end; values
    outside it are left out, and `notes` says how many. Rows with a missing cell are skipped.
    `covariates` is a frame or a mapping of other columns, for formulas. Rows that share a
    `cluster` (a label for each, or a covariate's name) are not independent. With `trials` (a
    number for each row, or a covariate's name), the counts are successes.

    >>> counts([0, 1, 2, "3+"], weights=[10, 20, 15, 5]).n
    50.0
    """
    first, last = _ends(values)
    if trials is not None and not isinstance(trials, str):
        own = np.full(len(first), trials) if np.isscalar(trials) else trials
        if "trials" in (covariates := to_columns(covariates, len(first))):
            raise InputError('A covariate is named "trials". Rename it, or give trials="trials".')
        covariates, trials = covariates | {"trials": own}, "trials"
    table = CountTable.of(first, last, weights, exposure, covariates)
    sample = table.sample(window).clustered(cluster)
    return sample if trials is None else sample.out_of(trials)


@dataclass(frozen=True, eq=False)
class CountTable:
    """Tallied counts before a window is applied. Tables add, and may be empty."""

    cells: CountCells
    skipped: int
    rows: CountCells | None  # in the input's order, NaN if missing
    columns: Columns
    weighing: Weighing
    blanks: tuple[float, ...] = ()  # values whose frequency is missing

    @classmethod
    def of(
        cls,
        first: NDArray[Any],
        last: NDArray[Any],
        weights: Any,
        exposure: Any,
        covariates: Any = None,
        keep_rows: bool = True,
    ) -> Self:
        """Check and tally rows. `last` is the same array as `first` if there are no classes."""
        n_rows = len(first)
        weights, exposure = to_weights(weights, n_rows), to_weights(exposure, n_rows, "exposure")
        columns = to_columns(covariates, n_rows)
        keeps_rows = (keep_rows and n_rows <= MAX_KEPT_ROWS) or bool(columns)
        is_plain = last is first and weights is None and exposure is None
        if (
            is_plain
            and not keeps_rows
            and n_rows > _CHUNK
            and (cells := _tally_small_counts(first))
        ):
            n = int(cells.weights.sum())
            return cls(cells, n_rows - n, None, columns, Weighing.of(None, n))

        lower = _whole(first)
        upper = lower if last is first else _whole(last, may_be_open=True)
        missing = np.isnan(lower) | (weights is not None and np.isnan(weights))
        if exposure is not None:
            impossible = (exposure == 0) & (lower > 0) & (True if weights is None else weights > 0)
            refuse_first(impossible, lower, "the exposure is 0, but the count is {}.", "exposure")
            missing |= ~(exposure > 0)
        used = ~missing if missing.any() else slice(None)
        given = (None if upper is lower else upper, weights, exposure)
        cells = _merge(lower[used], *(None if x is None else x[used] for x in given))
        rows = None
        if keeps_rows:
            rows = CountCells(
                np.where(missing, np.nan, lower),
                np.where(missing, np.nan, upper),
                np.ones(n_rows) if weights is None else weights.copy(),
                None if exposure is None else np.where(missing, np.nan, exposure),
            )
        skipped = int(missing.sum())
        weighing = Weighing.of(None if weights is None else weights[used], n_rows - skipped)
        blanks = () if weights is None else np.unique(lower[np.isnan(weights)]).tolist()
        return cls(cells, skipped, rows, columns, weighing, tuple(blanks))

    def __add__(self, other: Self) -> Self:
        if (self.cells.exposure is None) != (other.cells.exposure is None):
            raise InputError("Counts with an exposure cannot be pooled with counts that have none.")
        both = stacked(self.cells, other.cells)
        columns = pooled_columns(self.columns, other.columns)
        cells = _merge(both.first, both.last, both.weights, both.exposure)
        rows = pooled_rows(self.rows, other.rows, bool(columns))
        skipped, weighing = self.skipped + other.skipped, self.weighing + other.weighing
        return type(self)(cells, skipped, rows, columns, weighing, self.blanks + other.blanks)

    def sample(self, window: Any = None) -> "CountSample":
        """The sample of the counts inside `window`."""
        if not len(self.cells.first):
            raise no_data(self.skipped)
        ends = parse_window(window)
        sample = self._within(ends)
        if ends and not len(sample.cells.first):
            raise InputError(f"No count lies inside the window, {_describe(ends)}.")
        if ends is None:
            _refuse_blanks_for_zeros(sample.cells, self.skipped - len(self.blanks))
        if self.blanks and sample.cells.exposure is None:
            _refuse_holes(sample.cells, np.unique(self.blanks))
        return sample

    def _within(self, window: tuple[float, float] | None) -> "CountSample":
        cells, notes = self.cells, []
        if window is not None:
            inside, cut = _cut_to(window, cells)
            outside, cut = cells.weights[~inside].sum(), rows_at(cut, inside)
            cells = _merge(cut.first, cut.last, cut.weights, cut.exposure)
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
            own_notes=tuple(notes),
            columns=self.columns,
            weighing=self.weighing.for_counts(len(np.unique(self.cells.first))),
        )


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class CountSample(Sample):
    """Counts, made by `counts` or `read`."""

    cells: CountCells
    table: CountTable
    window: tuple[float, float] | None
    trials: str | None = None  # the column that stands in for the exposure

    def __repr__(self) -> str:
        return f"<counts: n = {self.n:,.12g} in {len(self.cells.first):,} cells>"

    def __add__(self, other: Sample) -> "CountSample":
        if not isinstance(other, CountSample):
            raise InputError("Counts can be pooled only with other counts.")
        if self.window != other.window:
            raise InputError("Counts with different windows cannot be pooled.")
        if self.trials != other.trials:
            raise InputError("Counts can be pooled only if their trials are in the same column.")
        both = (self.table + other.table)._within(self.window)._with_notes_of(self, other)
        return replace(both, trials=self.trials)

    def rows(self) -> CountCells:
        """One cell for each input row. A count outside the window keeps its value."""
        rows, window = kept(self.table.rows), self.cells.window
        return rows if window is None else _cut_to(window, rows)[1]

    def weight_of_case(self) -> float:
        cells = self.table.cells
        if len(cells.first) < 3 or cells.exposure is not None:
            return self.weighing.kish
        return self.weighing.in_cells(cells.weights, cells.first[1:] - cells.last[:-1])

    def divided(self, by: float) -> Self:
        table = self.table
        table = replace(table, cells=divided(table.cells, by), rows=divided(table.rows, by))
        return replace(self, cells=divided(self.cells, by), table=table)

    def _with_columns(self, columns: Columns) -> Self:
        return replace(self, columns=columns, table=replace(self.table, columns=columns))

    def out_of(self, column: str) -> "CountSample":
        """These counts as successes, with each row's trials in the place of its exposure."""
        if self.trials == column:
            return self
        if self.cells.exposure is not None:
            raise InputError("Counts have trials or an exposure, not both. Leave the exposure out.")
        if column not in self.columns:
            raise InputError(f"The trials are in {column!r}, which is not among the covariates.")
        rows, trials = kept(self.table.rows), self.columns[column]
        if trials.dtype == object:
            raise InputError(f"The trials, in {column!r}, must be numbers.")
        problem = "there are {} successes, which is more than the trials."
        refuse_first(rows.first > trials, rows.first, problem, "values")
        last = np.minimum(rows.last, trials)
        table = CountTable.of(rows.first, last, rows.weights, trials, self.columns)
        found, lost = table.sample(self.window), table.skipped - self.table.skipped
        note = f"Rows with no trials in {column!r} were left out: {lost:,}." * bool(lost)
        return replace(
            self,
            cells=found.cells,
            table=table,
            trials=column,
            skipped=self.skipped + lost,
            notes=(*self.notes, *filter(None, [note])),
        )

    def like(self, values: Any) -> "CountSample":
        """Other counts under the same window, with no exposure. The sample may be empty."""
        return CountTable.of(*_ends(values), None, None)._within(self.window)


def _ends(values: Any) -> tuple[NDArray[Any], NDArray[Any]]:
    numeric = to_numeric(values)
    return (numeric, numeric) if numeric is not None else parse_counts(to_series(values))


def _cut_to(window: tuple[float, float], cells: CountCells) -> tuple[Bools, CountCells]:
    """Which cells reach into the window, and all cells with those cut to it."""
    inside = (cells.last >= window[0]) & (cells.first <= window[1])
    first, last = (np.where(inside, end.clip(*window), end) for end in (cells.first, cells.last))
    return inside, replace(cells, first=first, last=last, window=window)


def _whole(column: NDArray[Any], may_be_open: bool = False) -> Floats:
    values = column.astype(float, copy=False)
    too_large = np.abs(values) > MAX_COUNT
    if may_be_open:
        too_large &= values != np.inf
    refuse_first(too_large, values, f"{{}} is beyond the largest count, {MAX_COUNT:.0e}.", "values")
    if column.dtype.kind == "f" and (np.floor(values) < values).any():
        values = without_noise(values, near_zero=1e-12)
        problem = "{} is not a whole number. For a rate, give the count and its exposure."
        refuse_first(np.floor(values) < values, values, problem, "values")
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


def _refuse_blanks_for_zeros(cells: CountCells, blanks: int) -> None:
    """Field sheets leave a count of none empty. Counts that are often 1 are often 0 too."""
    zeros, ones = (cells.weights[cells.last == each].sum() for each in (0, 1))
    are_small = ones >= max(policy.LEAST_TICKS, policy.MANY_ONES * cells.weights.sum())
    if are_small and 2 * blanks >= ones and zeros <= policy.STRAY_ZEROS * ones:
        raise InputError(
            f"{ones:,.0f} counts are 1 and {'hardly any' if zeros else 'none'} is 0, but "
            f'{blanks:,} are empty. If those mean 0, write that, or give --zero-text "". If they '
            "are missing, and a count of 0 could not be seen, give --window 1.. to say so."
        )


def _refuse_holes(cells: CountCells, blanks: Floats) -> None:
    """A fit takes a value with no frequency to have none, which a run among high ones has not."""
    starts, ends = cells.last[:-1], cells.first[1:]
    n_blank = blanks.searchsorted(ends) - blanks.searchsorted(starts, "right")
    sides = np.minimum(cells.weights[:-1], cells.weights[1:])
    is_hole = (n_blank >= policy.LEAST_HOLE) & (sides >= policy.BESIDE_HOLE)
    if is_hole.any():
        first, last = starts[is_hole][0] + 1, ends[is_hole][0] - 1
        raise InputError(
            f"The values from {first:.0f} to {last:.0f} have no frequency, though those beside "
            "them have many cases, and a fit would take the gap for a dip. Fill them in, with 0 if "
            f"there were none, or fit one side, as with --window {last + 1:.0f}.."
        )


def _describe(window: tuple[float, float]) -> str:
    first, last = window
    if last == np.inf:
        return f"{first:.0f} or more"
    return f"{last:.0f} or less" if first == -np.inf else f"{first:.0f} to {last:.0f}"
