"""A column of times, understood as a whole, from which samples of any of its rows are made."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from peakmix.arrays import Bools, Floats, Ints
from peakmix.data import arcs
from peakmix.data.tally import MAX_KEPT_ROWS, no_data
from peakmix.data.times.gaps import watch_series
from peakmix.data.times.sample import Reading, Rows, TimeSample, check_cycle
from peakmix.data.times.spans import Spans, grain_for
from peakmix.data.times.step import find_step
from peakmix.data.times.window import Window, is_whole_cycle, read_window
from peakmix.errors import CellError, InputError
from peakmix.parsing.columns import refuse_first
from peakmix.parsing.dates.clock import DAY, HOUR, LENGTH, Cycle, Times, cycles_later
from peakmix.parsing.dates.column import read_stamps
from peakmix.parsing.dates.stamps import Stamps, Style, choice
from peakmix.parsing.numbers import to_weights


@dataclass(frozen=True, eq=False)
class TimeTable:
    """Rows of times. Their spelling, their step and the window of events hold for any part."""

    reading: Reading
    periods: Spans  # each distinct span, in order, cut to the window
    inside: Bools  # (period,)
    clipped: Bools  # (period,)
    period_of_row: Ints  # (row,)
    weights: Floats  # (row,) NaN if the row has no value
    repeats: Ints  # (row,)
    has_time: Bools  # (row,)
    exposure: Floats | None  # (row,)
    is_series: bool
    is_dated: bool
    window: Window
    window_kind: str  # "given", "cycle", or "data" if it runs from the first value to the last
    absent: str | None
    writes_zeros: bool
    notes: tuple[str, ...]

    @classmethod
    def of(
        cls,
        values: Any,
        weights: Any = None,
        *,
        repeats: Ints | None = None,
        cycle: str | None = None,
        exposure: Any = None,
        window: Any = None,
        absent: str | None = None,
        dated: str | None = None,
        weeks: str | None = None,
        date_order: str | None = None,
    ) -> Self:
        """Read the rows, each merged from `repeats` of the user's. See `times` for the rest."""
        style = Style(
            choice(cycle, "cycle"), choice(date_order, "date_order"), choice(weeks, "weeks")
        )
        absent, ending = choice(absent, "absent"), choice(dated, "dated") == "end"
        stamps = read_stamps(values, style)
        is_series = weights is not None
        repeats = np.ones(len(stamps.at), np.intp) if repeats is None else repeats
        cases, exposure = _cases(stamps, weights if is_series else repeats, exposure, is_series)
        if not (cases > 0).any():
            raise no_data(int(repeats[np.isnan(cases)].sum()))
        stamps, own_cycle = _settle_cycle(stamps, is_series)
        at, period_of_row = _distinct(stamps)
        step = find_step(stamps, at, own_cycle, is_series, ending)
        check_cycle(stamps, step, own_cycle)
        start, end = step.spans(at)
        extent = Window(int(start[0]), max(int(end[-1]), int(start[-1]) + 1)).within_limit()
        kind = "data" if window is None else "cycle" if is_whole_cycle(window) else "given"
        if stamps.repeats:
            extent = _stand_in_cycle(extent, stamps.repeats)
            kind = "given" if kind == "given" else "data"
        if kind == "given":
            extent = read_window(window, stamps, step, extent, stamps.repeats or own_cycle)
            if is_series and not stamps.repeats:
                extent = _at_whole_periods(extent, start, end)
        elif kind == "cycle":
            extent = extent.whole_cycles(own_cycle)
        if stamps.repeats and (early := np.maximum(end, start + 1) <= extent.start).any():
            start, end = (
                np.where(early, cycles_later(t, 1, stamps.repeats), t) for t in (start, end)
            )
            order = start.argsort(kind="stable")
            start, end, period_of_row = start[order], end[order], order.argsort()[period_of_row]
        inside = (start < extent.end) & (np.maximum(end, start + 1) > extent.start)
        clipped = inside & ((start < extent.start) | (end > extent.end))
        start[clipped] = np.maximum(start[clipped], extent.start)
        end[clipped] = np.minimum(end[clipped], extent.end)
        writes_zeros = bool((cases == 0).any())
        # Counts at scattered moments, such as the size of each herd seen, are events.
        is_scattered = (
            step.typical < HOUR and 2 * len(at) * step.typical < extent.end - extent.start
        )
        if is_series and (not step.typical or (is_scattered and not absent and not writes_zeros)):
            is_series = exposure is not None
        if is_series and not step.typical:
            raise InputError("An exposure needs times that stand for periods, such as hours.")
        if not is_series and not stamps.repeats and kind == "data" and extent.is_short(own_cycle):
            raise _short_window(extent, own_cycle)
        note = f"Each value stands for its {step}." if step.typical else "Times are exact."
        if step.back and ending:
            note = f"Each value stands for the {step} ending then."
        return cls(
            Reading(own_cycle, stamps.style, stamps.names, step, exposure is not None),
            Spans(start, end, np.empty(0), np.empty(0)),
            inside,
            clipped,
            period_of_row,
            cases,
            repeats,
            stamps.present,
            exposure,
            is_series,
            stamps.repeats is None,
            extent,
            kind,
            absent or ("zero" if is_whole_cycle(window) else None),
            writes_zeros,
            (*stamps.notes, note),
        )

    def where(self, rows: Any) -> Self:
        """The table of some rows (a mask or indices). Only they say whether zeros are written."""
        part = self._part(rows)
        return replace(part, writes_zeros=bool((part.weights == 0).any()))

    def sample(self, rows: Any = None) -> TimeSample:
        """The sample of some rows (a mask or indices), or of all."""
        if rows is not None:
            return replace(self._part(rows).sample(), first_to_last=False)
        cycle, window = self.reading.cycle, self.window
        start, end = self.periods.start, self.periods.end
        has_value = ~np.isnan(self.weights)
        counted = has_value & self.inside[self.period_of_row]
        weights = np.where(counted, self.weights, 0.0)
        cases = _totals(self.period_of_row, weights, len(start))
        skipped = int(self.repeats[~has_value].sum())
        notes = self.notes + self._window_notes(has_value, counted)
        if not cases.any():
            if (self.weights > 0).any():
                raise InputError("There are no data: every case lies outside the window.")
            raise no_data(skipped)
        if self.is_series:
            spans, coverage, gap_notes = self._watch_series(cases, counted)
            notes += gap_notes
        else:
            grain = grain_for(self.reading.step, cycle, window.start, window.end)
            spans = Spans.of_events(self.periods.middle, cases, grain, window.start, window.end)
            is_even = self.window_kind == "cycle" or not (
                self.is_dated or self.window_kind == "given"
            )
            coverage = arcs.all_round(spans.amount.sum()) if is_even else spans.coverage(cycle)
        centre, width = arcs.in_radians(*arcs.fold(start, end, cycle))
        kept_rows = None
        if len(weights) <= MAX_KEPT_ROWS and (self.repeats == 1).all():
            kept_rows = Rows(centre, width, cases, self.periods.middle)[self.period_of_row]
            kept_rows = replace(kept_rows, weights=weights)
            kept_rows.centre[~has_value] = np.nan
        return TimeSample.of(
            self.reading,
            arcs.merged_cells(centre, width, cases),
            coverage,
            spans if self.is_dated else None,
            notes,
            Window(window.start, window.start + 1).days_in_year() if window.start > DAY else 365,
            skipped=skipped,
            kept_rows=kept_rows,
            first_to_last=self.is_dated and not self.is_series and self.window_kind == "data",
        )

    def _part(self, rows: Any) -> Self:
        used, period_of_row = np.unique(self.period_of_row[rows], return_inverse=True)
        return replace(
            self,
            periods=replace(
                self.periods, start=self.periods.start[used], end=self.periods.end[used]
            ),
            inside=self.inside[used],
            clipped=self.clipped[used],
            period_of_row=period_of_row,
            weights=self.weights[rows],
            repeats=self.repeats[rows],
            has_time=self.has_time[rows],
            exposure=None if self.exposure is None else self.exposure[rows],
        )

    def _window_notes(self, has_value: Bools, counted: Bools) -> tuple[str, ...]:
        notes = []
        if n_outside := int(self.repeats[has_value & ~counted].sum()):
            left_out = self.weights[has_value & ~counted].sum()
            notes.append(
                f"Left out as outside the window: {n_outside:,} rows, {left_out:,.12g} cases."
            )
        if self.clipped.any():
            notes.append("The window cuts through a period, whose cases all count as within it.")
        return tuple(notes)

    def _watch_series(self, cases: Floats, counted: Bools) -> Any:
        period, n_periods = self.period_of_row, len(cases)
        n_rows = np.bincount(period, self.repeats * self.has_time, n_periods)
        notes: tuple[str, ...] = ()
        if self.exposure is not None:
            share = _totals(period, np.where(counted, self.exposure, 0.0), n_periods)
        else:
            share = np.bincount(period, self.repeats * counted, n_periods) / np.maximum(n_rows, 1)
            if n_partial := int(((share > 0) & (share < 1)).sum()):
                notes = (
                    f"{n_partial:,} periods have both filled and empty rows. Each counts as "
                    "watched in proportion to its filled rows.",
                )
        rows = Spans.unexposed(self.periods.start, self.periods.end, cases)
        rows = replace(rows, amount=rows.amount * share)[self.inside & (n_rows > 0)]
        window = self.window
        if self.is_dated and self.window_kind == "data":
            window = Window(int(rows.start[0]), int(rows.end[-1]))
        reading = self.reading
        absent = self.absent or ("unobserved" if self.writes_zeros else None)
        spans, coverage, gap_notes = watch_series(
            rows, window, reading.step, reading.cycle, absent, reading.exposed, self.is_dated
        )
        return spans, coverage, notes + gap_notes


def _cases(stamps: Stamps, weights: Any, exposure: Any, is_series: bool) -> tuple[Floats, Any]:
    """Each row's weight, NaN if its time, weight or exposure is missing; and the exposures."""
    n_rows = len(stamps.at)
    given = to_weights(weights, n_rows)
    assert given is not None
    cases = np.where(stamps.present, given, np.nan)
    if (amounts := to_weights(exposure, n_rows, "exposure")) is None:
        return cases, None
    if not is_series:
        raise InputError(
            "An exposure needs a series of counts, as a list of events cannot give the exposure "
            "at times when nothing happened. Give a row for each period, with its count as weight."
        )
    problem = "{} cases cannot occur where the exposure is 0."
    refuse_first((amounts == 0) & (cases > 0), cases, problem, "exposure")
    cases[np.isnan(amounts)] = np.nan
    return cases, amounts


def _settle_cycle(stamps: Stamps, is_series: bool) -> tuple[Stamps, Cycle]:
    """The cycle, and the stamps without a time of day that is no part of the data."""
    cycle = stamps.style.cycle or stamps.repeats
    if stamps.names not in ("hour", "time") or stamps.repeats:
        cycle = cycle or "year"
    if stamps.names not in ("hour", "time"):
        return stamps, cycle or "year"
    at = stamps.at[stamps.present]
    # Daily rows are often stamped at noon, or at a midnight that another time zone has moved.
    is_daily = not stamps.repeats and len(at) > 2 and not ((at - at[0]) % DAY).any()
    if cycle is None and not is_daily:
        if not Window(int(at.min()), int(at.max())).is_short("year"):
            raise InputError(
                "Timestamps over a year or more can be placed on three cycles. "
                'Give cycle="year", "week" or "day" (--cycle).'
            )
        cycle = "day"
    cycle = cycle or "year"
    is_mixed = stamps.bare_date is not None and not is_series
    if (is_daily and cycle != "day") or (is_mixed and cycle == "year"):
        return replace(stamps, at=stamps.at // DAY * DAY, names="day", rounding=None), cycle
    if stamps.bare_date is not None and is_mixed:
        raise CellError(
            "This value has no time of day, though others do. Give it one, or blank it.",
            stamps.bare_date,
        )
    return stamps, cycle


def _distinct(stamps: Stamps) -> tuple[Times, Ints]:
    """The distinct times in order, and each row's place among them."""
    at = stamps.at
    if not stamps.present.all():
        at = np.where(stamps.present, at, at[stamps.present.argmax()])
    if stamps.repeats == "week":
        at = (at - 4 * DAY) % LENGTH["week"] + 4 * DAY
    return np.unique(at, return_inverse=True)


def _at_whole_periods(window: Window, start: Times, end: Times) -> Window:
    """Where rows go on past the window, a period that it cuts was watched whole: in or out."""
    ends = []
    for cut, goes_on in (
        (window.start, end[0] <= window.start),
        (window.end, start[-1] >= window.end),
    ):
        period = max(int(start.searchsorted(cut)) - 1, 0)
        first, last = int(start[period]), int(end[period])
        is_cut = goes_on and first < cut < last
        ends.append((first if cut - first <= last - cut else last) if is_cut else cut)
    return Window(*ends) if ends[0] < ends[1] else window


def _stand_in_cycle(extent: Window, cycle: Cycle) -> Window:
    """One whole cycle that holds undated values."""
    whole = Window(extent.start, extent.start + 1).whole_cycles(cycle)
    if whole.end >= extent.end:
        return whole
    return Window(extent.start, int(cycles_later(extent.start, 1, cycle)))


def _totals(groups: Ints, values: Floats, n_groups: int) -> Floats:
    # Sums of fractions depend on their order in the last digit, so those are sorted first.
    if len(values) > n_groups and (values != np.rint(values)).any():
        order = values.argsort()
        groups, values = groups[order], values[order]
    return np.bincount(groups, values, n_groups).astype(float, copy=False)


def _short_window(extent: Window, cycle: Cycle) -> InputError:
    return InputError(
        f"The events run from {extent}, which is less than a {cycle}, so it is not clear whether "
        "nothing happened in the rest of it or nobody looked. Give the time watched as "
        f'window=(first, last) (--window FIRST..LAST), or window="cycle" for the whole {cycle}.'
    )
