"""A column of times, understood as a whole, from which samples of any of its rows are made."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from peakmix.arrays import Bools, Floats, Ints
from peakmix.data import arcs
from peakmix.data.covariates import Columns, columns_at, to_columns
from peakmix.data.tally import MAX_KEPT_ROWS, no_data, rows_at
from peakmix.data.times.gaps import with_gaps
from peakmix.data.times.running_totals import new_cases, refuse_running_total
from peakmix.data.times.sample import Reading, TimeRows, TimeSample
from peakmix.data.times.spans import Spans
from peakmix.data.times.step import check_cycle, find_step
from peakmix.data.times.window import Window, refuse_strays, settle_window
from peakmix.errors import InputError
from peakmix.parsing.columns import refuse_first
from peakmix.parsing.dates import Stamps, Style, read_stamps
from peakmix.parsing.dates.clock import (
    DAY,
    FIRST_MONDAY,
    HOUR,
    WEEK,
    Cycle,
    Times,
    cycles_later,
    in_cycles,
)
from peakmix.parsing.numbers import to_weights

_CHOICES = {
    "cycle": ("year", "week", "day"),
    "date_order": ("dmy", "mdy", "ymd"),
    "weeks": ("iso", "mmwr"),
    "dated": ("start", "end"),
    "absent": ("zero", "unobserved"),
}


@dataclass(frozen=True)
class Keywords(Style):
    """The keywords of `times` that are not columns."""

    window: Any = None
    absent: str | None = None
    dated: str | None = None
    cumulative: bool | None = None

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        """Those among `given`, checked."""
        own: dict[str, Any] = {field.name: given.get(field.name) for field in fields(cls)}
        for name, allowed in _CHOICES.items():
            own[name] = None if own[name] is None else str(own[name]).strip().lower()
            if own[name] not in (None, *allowed):
                words = f"{', '.join(allowed[:-1])} or {allowed[-1]}"
                raise InputError(f"{name} must be {words}, not {given[name]!r}.")
        if own["cumulative"] not in (None, True, False):
            raise InputError(f"cumulative must be True or False, not {own['cumulative']!r}.")
        if isinstance(own["window"], str) and own["window"].strip().lower() == "cycle":
            own["window"] = "cycle"
        return cls(**own)


@dataclass(frozen=True, eq=False)
class _Entries:
    period: Ints  # (row,)
    weights: Floats  # (row,) NaN if the row has no value
    repeats: Ints  # (row,) how many of the user's rows it stands for
    has_time: Bools  # (row,)
    exposure: Floats | None  # (row,)


@dataclass(frozen=True, eq=False)
class TimeTable:
    """Rows of times. Their spelling, their step and the window of events hold for any part."""

    reading: Reading
    keywords: Keywords
    start: Times  # (period,) each distinct span, in order
    end: Times  # (period,)
    rows: _Entries
    columns: Columns
    window: Window
    is_series: bool
    writes_zeros: bool
    notes: tuple[str, ...]

    @classmethod
    def of(
        cls,
        values: Any,
        weights: Any,
        exposure: Any,
        covariates: Any,
        keywords: Keywords,
        repeats: Ints | None = None,
    ) -> Self:
        """Read the rows, each merged from `repeats` of the user's. See `times` for the rest."""
        stamps, is_series = read_stamps(values, keywords), weights is not None
        rows = _entries(stamps, weights, exposure, repeats)
        stamps, cycle = _settle_cycle(replace(stamps, present=rows.has_time), is_series)
        at, period = _distinct(stamps)
        step = find_step(stamps, at, cycle, is_series, keywords.dated == "end")
        check_cycle(stamps, step, cycle)
        start, end = step.spans(at)
        is_given = keywords.window is not None and str(keywords.window) != "cycle"
        if not is_given:
            refuse_strays(start, end, period, stamps.present)
        window = settle_window(keywords.window, stamps, step, cycle, start, end, is_series)
        if stamps.repeats and (early := np.maximum(end, start + 1) <= window.start).any():
            start, end = np.where(
                early, cycles_later([start, end], 1, stamps.repeats), [start, end]
            )
            order = start.argsort(kind="stable")
            start, end, period = start[order], end[order], order.argsort()[period]

        writes_zeros, must_be_series = bool((rows.weights == 0).any()), exposure is not None
        must_be_series |= bool(keywords.cumulative)
        # Counts at scattered moments, such as the size of each herd seen, are events.
        is_scattered = (
            step.typical < HOUR and 2 * len(at) * step.typical < window.end - window.start
        )
        is_scattered &= not (writes_zeros or must_be_series or keywords.absent)
        is_series &= bool(step.typical) and not is_scattered
        if must_be_series and not is_series:
            raise InputError(
                f"{'A running total' if exposure is None else 'An exposure'} needs a series of "
                "counts. Give a row for each period, such as a week, with its count as the weight."
            )
        if not is_series and not stamps.repeats and keywords.window is None:
            window.refuse_short(cycle)
        note = f"Each value stands for its {step}." if step.typical else "Times are exact."
        if step.back and keywords.dated == "end":
            note = f"Each value stands for the {step} ending then."
        is_dated = stamps.repeats is None
        reading = Reading(cycle, stamps.style, stamps.names, step, is_dated, exposure is not None)
        rows, columns = replace(rows, period=period), to_columns(covariates, len(period))
        notes = (*stamps.notes, note)
        return cls(
            reading, keywords, start, end, rows, columns, window, is_series, writes_zeros, notes
        )

    def where(self, chosen: Any) -> Self:
        """The table of some rows (a mask or indices). Only they say whether zeros are written."""
        part = self._part(chosen)
        return replace(part, writes_zeros=bool((part.rows.weights == 0).any()))

    def sample(self, chosen: Any = None) -> TimeSample:
        """The sample of some rows (a mask or indices), or of all."""
        if chosen is not None:
            return replace(self._part(chosen).sample(), first_to_last=False)
        if not (self.rows.weights > 0).any():
            raise no_data(int(self.rows.repeats[np.isnan(self.rows.weights)].sum()))
        if self.keywords.cumulative:
            return self._differenced().sample()
        rows, window, reading = self.rows, self.window, self.reading
        has_value = ~np.isnan(rows.weights)
        if self.is_series and self.keywords.cumulative is None:
            refuse_running_total(self._totals()[0], reading.cycle)
        inside, start, end = window.cut(self.start, self.end)
        counted, notes = has_value & inside[rows.period], self.notes
        weights = np.where(counted, rows.weights, 0.0)
        periods = Spans.unexposed(start, end, self._by_period(weights))
        if not periods.cases.any():
            raise InputError("There are no data: every case lies outside the window.")
        if (outside := has_value & ~counted).any():
            sizes = (
                f"{rows.repeats[outside].sum():,} rows, {rows.weights[outside].sum():,.12g} cases"
            )
            notes += (f"Left out as outside the window: {sizes}.",)
        if (start != self.start).any() or (end != self.end).any():
            notes += ("The window cuts through a period, whose cases all count as within it.",)
        if self.is_series:
            spans, gap_notes = self._watched(periods, inside, counted)
            notes += gap_notes
        else:
            spans = periods.as_events(reading.step, reading.cycle, window.start, window.end)
        centre, width = arcs.of_spans(start, end, reading.cycle)
        kept_rows = None
        if self.columns or (len(weights) <= MAX_KEPT_ROWS and (rows.repeats == 1).all()):
            middle = periods.middle[rows.period]
            amounts = periods.amount[rows.period] * (1 if rows.exposure is None else rows.exposure)
            kept_rows = TimeRows(
                np.where(has_value, centre[rows.period], np.nan),
                width[rows.period],
                weights,
                np.where(rows.has_time, in_cycles(middle, reading.cycle), np.nan),
                middle if self.is_series else spans.middle_around(middle),
                np.where(counted, amounts, 0.0),
                counted,
            )
        is_whole = str(self.keywords.window) == "cycle"
        is_open = self.keywords.window is None and not self.is_series
        return TimeSample.of(
            reading,
            arcs.merged_cells(centre, width, periods.cases),
            spans,
            notes,
            is_even=(is_whole and not self.is_series) or (is_open and not reading.is_dated),
            skipped=int(rows.repeats[~has_value].sum()),
            kept_rows=kept_rows,
            columns=self.columns,
            first_to_last=is_open and reading.is_dated,
            over_own_rows=self.is_series and (reading.exposed or self._absent != "zero"),
        )

    @property
    def _absent(self) -> str | None:
        return self.keywords.absent or ("zero" if str(self.keywords.window) == "cycle" else None)

    def _part(self, chosen: Any) -> Self:
        used, period = np.unique(self.rows.period[chosen], return_inverse=True)
        rows, columns = rows_at(self.rows, chosen), columns_at(self.columns, chosen)
        return replace(rows_at(self, used), rows=replace(rows, period=period), columns=columns)

    def _by_period(self, values: Any) -> Floats:
        period = self.rows.period
        # Sums of fractions depend on their order in the last digit, so those are sorted first.
        if len(values) > len(self.start) and (values % 1).any():
            order = values.argsort()
            period, values = period[order], values[order]
        return np.bincount(period, values, len(self.start)).astype(float, copy=False)

    def _totals(self) -> tuple[Spans, Bools]:
        """The periods that have a count, and which those are."""
        seen = self._by_period(~np.isnan(self.rows.weights)) > 0
        totals = self._by_period(np.nan_to_num(self.rows.weights))
        return Spans.unexposed(self.start, self.end, totals)[seen], seen

    def _differenced(self) -> Self:
        """The table of new cases. Where rows share a period, the first of them has its cases."""
        (totals, seen), rows, start = self._totals(), self.rows, self.start.copy()
        (valued,) = (~np.isnan(rows.weights)).nonzero()
        if self.columns and len(valued) > seen.sum():
            raise InputError("With covariates, a running total must have one row for each period.")
        bridge = self.keywords.absent != "zero"
        cases, start[seen], notes = new_cases(totals, self.reading.cycle, bridge)
        _, firsts, place = np.unique(rows.period[valued], return_index=True, return_inverse=True)
        weights = rows.weights.copy()
        weights[valued] = 0 * cases[place]
        weights[valued[firsts]] = cases
        return replace(
            self,
            keywords=replace(self.keywords, cumulative=False),
            start=start,
            rows=replace(rows, weights=weights),
            writes_zeros=True,
            notes=self.notes + notes,
        )

    def _watched(
        self, periods: Spans, inside: Bools, counted: Bools
    ) -> tuple[Spans, tuple[str, ...]]:
        rows, window, notes = self.rows, self.window, []
        n_rows = self._by_period(rows.repeats * rows.has_time)
        if rows.exposure is not None:
            share = self._by_period(np.where(counted, rows.exposure, 0.0))
        else:
            share = self._by_period(rows.repeats * counted) / np.maximum(n_rows, 1)
            if n_partial := int(((share > 0) & (share < 1)).sum()):
                notes.append(
                    f"{n_partial:,} periods have both filled and empty rows. Each counts as "
                    "watched in proportion to its filled rows."
                )
        listed = replace(periods, amount=periods.amount * share)[inside & (n_rows > 0)]
        if self.reading.is_dated and self.keywords.window is None:
            window = Window.of(listed.start, listed.end)
        absent = self._absent or ("unobserved" if self.writes_zeros else None)
        spans, gap_notes = with_gaps(listed, window, self.reading, absent)
        return spans, (*notes, *gap_notes)


def _entries(stamps: Stamps, weights: Any, exposure: Any, repeats: Ints | None) -> _Entries:
    """The rows, before their periods are known. One whose time or exposure is missing is NaN."""
    n_rows = len(stamps.at)
    repeats = np.broadcast_to(1, n_rows) if repeats is None else repeats
    given, exposure = to_weights(weights, n_rows), to_weights(exposure, n_rows, "exposure")
    cases = np.where(stamps.present, repeats if given is None else given, np.nan)
    # Tables with a place for every week give some years a week 53 that holds nothing.
    stamps.refuse_unreal(cases > 0)
    has_time = stamps.present & ~stamps.unreal
    cases[~has_time] = np.nan
    if exposure is not None:
        problem = "{} cases cannot occur where the exposure is 0."
        refuse_first((exposure == 0) & (cases > 0), cases, problem, "exposure")
        cases[np.isnan(exposure)] = np.nan
    if not (cases > 0).any():
        raise no_data(int(repeats[np.isnan(cases)].sum()))
    return _Entries(np.empty(0, np.intp), cases, repeats, has_time, exposure)


def _settle_cycle(stamps: Stamps, is_series: bool) -> tuple[Stamps, Cycle]:
    """The cycle, and the stamps without a time of day that is no part of the data."""
    cycle = stamps.style.cycle or stamps.repeats
    if stamps.names not in ("hour", "time"):
        return stamps, cycle or "year"
    at = stamps.at[stamps.present]
    # Daily rows are often stamped at noon, or at a midnight that another time zone has moved.
    is_daily = not stamps.repeats and len(at) > 2 and not ((at - at[0]) % DAY).any()
    if cycle is None and not is_daily and not Window.of(at, at).is_short("year"):
        raise InputError(
            f"Timestamps over a year or more ({Window.of(at, at)}) can be placed on three cycles. "
            'Give cycle="year", "week" or "day" (--cycle).'
        )
    cycle = cycle or ("year" if is_daily else "day")
    is_mixed = not is_series and stamps.untimed.any()
    if (is_daily and cycle != "day") or (is_mixed and cycle == "year"):
        return replace(stamps, at=stamps.at // DAY * DAY, names="day", rounding=None), cycle
    if is_mixed:
        problem = "This value has no time of day, though others do. Give it one, or blank it."
        refuse_first(stamps.untimed, stamps.at, problem, "values")
    return stamps, cycle


def _distinct(stamps: Stamps) -> tuple[Times, Ints]:
    """The distinct times in order, and each row's place among them."""
    at = stamps.at
    if not stamps.present.all():
        at = np.where(stamps.present, at, at[stamps.present.argmax()])
    if stamps.repeats == "week":
        at = (at - FIRST_MONDAY) % WEEK + FIRST_MONDAY
    return np.unique(at, return_inverse=True)
