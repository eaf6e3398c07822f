"""A sample of times: what it holds, and how samples are pooled and split into seasons."""

import datetime as dt
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from peakmix.arrays import TAU, Floats
from peakmix.data import arcs
from peakmix.data.axis import Axis
from peakmix.data.cells import CycleCells, Watched
from peakmix.data.sample import Sample
from peakmix.data.tally import MAX_KEPT_ROWS, no_data, rows_not_kept
from peakmix.data.times.spans import Spans, grain_for
from peakmix.data.times.step import Step, named_step
from peakmix.data.times.window import Window
from peakmix.errors import InputError
from peakmix.limits import MAX_GROUPS
from peakmix.parsing.columns import to_numeric
from peakmix.parsing.dates.clock import DAY, LENGTH, Cycle, Times, cycle_start, written
from peakmix.parsing.dates.column import read_stamps
from peakmix.parsing.dates.stamps import Stamps, Style
from peakmix.parsing.numbers import to_floats

# A season that starts within this share of a cycle from the calendar's own start takes its name.
_NEAR_THE_START = 0.2


@dataclass(frozen=True)
class Reading:
    """How a sample's values were understood."""

    cycle: Cycle
    style: Style
    names: str
    step: Step
    exposed: bool = False


@dataclass(frozen=True, eq=False)
class Rows:
    """The input's rows, in order. The centre of a row with no value is NaN."""

    centre: Floats  # (row,)
    width: Floats  # (row,)
    weights: Floats  # (row,) 0 outside the window
    middle: Times  # (row,)

    def __getitem__(self, keep: Any) -> "Rows":
        return Rows(*(column[keep] for column in vars(self).values()))


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class TimeSample(Sample):
    """Times, made by `times` or `read`."""

    cells: CycleCells
    reading: Reading
    coverage: Watched  # as `cells.watched`, but kept when it is even, for pooling
    spans: Spans | None  # `series` in exact time; None if undated
    kept_rows: Rows | None
    first_to_last: bool = False  # events whose window is only that of their own dates

    @classmethod
    def of(
        cls,
        reading: Reading,
        cells: CycleCells,
        coverage: Watched,
        spans: Spans | None,
        notes: tuple[str, ...],
        days_in_year: int = 365,
        **fields: Any,
    ) -> Self:
        """The sample with its axis, its series and the note on its window worked out."""
        cycle = reading.cycle
        if spans is not None:
            days_in_year = _extent(spans).days_in_year()
            notes = (*notes, _window_note(spans))
        period = {"year": days_in_year, "week": 7, "day": 24}[cycle]
        return cls(
            axis=Axis("times", "hours" if cycle == "day" else "days", float(period), cycle),
            cells=replace(cells, watched=arcs.if_uneven(coverage)),
            series=None if spans is None else spans.series(cycle),
            notes=notes,
            reading=reading,
            coverage=coverage,
            spans=spans,
            **fields,
        )

    def __repr__(self) -> str:
        when = "" if self.spans is None else f", {_extent(self.spans)}"
        return f"<times of the {self.reading.cycle}: n = {self.n:,.12g}{when}>"

    @property
    def window(self) -> tuple[dt.date, dt.date] | None:
        """The first and last day (or instant) watched, as `times` takes them; None if undated."""
        if self.spans is None:
            return None
        extent = _extent(self.spans)
        unit = "D" if extent.start % DAY == 0 == extent.end % DAY else "us"
        ends = np.array([extent.start, extent.end - 1]).astype("M8[us]").astype(f"M8[{unit}]")
        return ends[0].item(), ends[1].item()

    def __add__(self, other: Self) -> Self:
        """Both samples' cases. Time that both watched counts twice, as with two sites.

        Lists of events that were given no window become one list, watched from first to last.
        """
        self._check_poolable(other)
        cycle = self.reading.cycle
        reading = max(self.reading, other.reading, key=lambda reading: reading.step.typical)
        spans, coverage, as_one = None, arcs.combined(self.coverage, other.coverage), False
        if self.spans is not None and other.spans is not None:
            hull = _extent(self.spans).hull(_extent(other.spans))
            spans = self.spans + other.spans
            if as_one := self.first_to_last and other.first_to_last:
                grain = grain_for(reading.step, cycle, hull.start, hull.end)
                spans = Spans.of_events(spans.middle, spans.cases, grain, hull.start, hull.end)
                coverage = spans.coverage(cycle)
        a, b, rows = self.kept_rows, other.kept_rows, None
        if a and b and len(a.weights) + len(b.weights) <= MAX_KEPT_ROWS:
            rows = Rows(*map(np.append, vars(a).values(), vars(b).values()))
        columns = (
            (cells.centre, cells.width, cells.weights) for cells in (self.cells, other.cells)
        )
        return self.of(
            reading,
            arcs.merged_cells(*map(np.append, *columns)),
            coverage,
            spans,
            tuple(dict.fromkeys(self._lasting_notes() + other._lasting_notes())),
            366 if self.axis.period == other.axis.period == 366 else 365,
            skipped=self.skipped + other.skipped,
            kept_rows=rows,
            first_to_last=as_one,
        )

    def rows(self) -> CycleCells:
        """One cell for each input row."""
        if (rows := self.kept_rows) is None:
            raise rows_not_kept()
        return CycleCells(rows.centre, rows.width, rows.weights, self.cells.watched)

    def like(self, values: Any) -> Self:
        """Other times on this cycle. Plain numbers are exact points, in the axis's unit."""
        if to_numeric(values) is not None:
            place = to_floats(values) / (self.axis.per_radian * TAU) % 1.0
            length, middle = np.zeros(len(place)), np.zeros(len(place), np.int64)
        else:
            place, length, middle = self._place(read_stamps(values, self.reading.style))
        present = ~np.isnan(place)
        if not present.any():
            raise no_data(len(place))
        rows = Rows(*arcs.in_radians(place, length), np.ones(len(place)), middle)
        seen = rows[present]
        return replace(
            self,
            cells=arcs.merged_cells(seen.centre, seen.width, seen.weights),
            series=None,
            skipped=int((~present).sum()),
            notes=(),
            coverage=arcs.all_round(LENGTH[self.reading.cycle] / DAY),
            spans=None,
            kept_rows=rows,
            first_to_last=False,
        )

    def seasons(self) -> dict[str, Self]:
        """The sample cut at its trough, by name: "2009/10", or "2009" if cut near New Year.

        A partial season keeps its own window. A season with no cases is left out, with a note.
        """
        if self.series is None or self.spans is None:
            raise InputError("Only dated times can be split into seasons, and these have no dates.")
        cycle, cut = self.reading.cycle, self.series.trough()
        numbers = self.series.cycles_from(cut)
        order = numbers.argsort(kind="stable")
        starts, firsts = np.unique(numbers[order], return_index=True)
        if len(starts) > MAX_GROUPS:
            raise InputError(f"There are {len(starts):,} seasons; the limit is {MAX_GROUPS:,}.")
        parts = {
            _season_name(int(start), cut, cycle): self.spans[rows]
            for start, rows in zip(starts, np.split(order, firsts[1:]), strict=True)
        }
        place = self.axis.label(cut * TAU * self.axis.per_radian)
        notes = (*self._lasting_notes(), f"Seasons were cut at the trough, about {place}.")
        if empty := [name for name, spans in parts.items() if not spans.cases.any()]:
            listed = ", ".join(empty[:10]) + (f" and {len(empty) - 10:,} more" * (len(empty) > 10))
            notes += (f"Seasons with no cases were left out: {listed}.",)
        rows = self.kept_rows and self.kept_rows[self.kept_rows.middle.argsort(kind="stable")]
        return {
            name: self._season(spans, rows, notes)
            for name, spans in parts.items()
            if spans.cases.any()
        }

    def _season(self, spans: Spans, sorted_rows: Rows | None, notes: tuple[str, ...]) -> Self:
        cycle, extent = self.reading.cycle, _extent(spans)
        centre, width = arcs.in_radians(*arcs.fold(spans.start, spans.end, cycle))
        weights, rows = spans.cases, None
        if sorted_rows is not None:
            rows = sorted_rows[slice(*sorted_rows.middle.searchsorted([extent.start, extent.end]))]
            rows = rows[~np.isnan(rows.centre)]
            # Rows are finer than spans, but those of pooled samples may straddle the cut.
            if np.isclose(rows.weights.sum(), weights.sum(), rtol=1e-12, atol=0):
                centre, width, weights = rows.centre, rows.width, rows.weights
            else:
                rows = None
        cells = arcs.merged_cells(centre, width, weights)
        return self.of(self.reading, cells, spans.coverage(cycle), spans, notes, kept_rows=rows)

    def _place(self, stamps: Stamps) -> tuple[Floats, Floats, Times]:
        at, reading = stamps.at[stamps.present], self.reading
        if not len(at):
            raise no_data(len(stamps.at))
        step = replace(reading.step, ragged=False)
        if stamps.names != reading.names or not step.holds(at):
            step = named_step(stamps, at)
        check_cycle(stamps, step, reading.cycle)
        start, end = step.spans(np.where(stamps.present, stamps.at, at[0]))
        place, length = arcs.fold(start, end, reading.cycle)
        return np.where(stamps.present, place, np.nan), length, start + (end - start) // 2

    def _lasting_notes(self) -> tuple[str, ...]:
        stale = None if self.spans is None else _window_note(self.spans)
        return tuple(note for note in self.notes if note != stale)

    def _check_poolable(self, other: object) -> None:
        if not isinstance(other, TimeSample):
            raise InputError("Times can be pooled only with other times.")
        if self.reading.cycle != other.reading.cycle:
            raise InputError(
                f"Times of the {self.reading.cycle} cannot be pooled with times of the "
                f"{other.reading.cycle}. Give both the same cycle."
            )
        if self.reading.exposed != other.reading.exposed:
            raise InputError("Times with an exposure cannot be pooled with times that have none.")
        if (self.spans is None) != (other.spans is None) and (
            self.cells.watched or other.cells.watched
        ):
            raise InputError(
                "Dated and undated times can be pooled only if both cover the cycle evenly, "
                "as it is not known for how long the undated ones were watched."
            )


def check_cycle(stamps: Stamps, step: Step, cycle: Cycle) -> None:
    """Refuse values that say nothing of their place in the cycle."""
    if step.typical >= LENGTH[cycle] or (step.months and cycle != "year"):
        raise InputError(
            f"Each value stands for a whole {step}, so it says nothing about the time of the "
            f"{cycle}. Use finer times{'' if cycle == 'year' else ', or a longer cycle'}."
        )
    if stamps.repeats not in (None, cycle) and (stamps.repeats, cycle) != ("week", "day"):
        raise InputError(
            f"The values are times of the {stamps.repeats} with no date, so the cycle cannot be "
            f"a {cycle}. Give dates, or the cycle {stamps.repeats}."
        )


def _extent(spans: Spans) -> Window:
    return Window(int(spans.start[0]), int(spans.end.max()))


def _window_note(spans: Spans) -> str:
    return f"Watched from {_extent(spans)}."


def _season_name(start: int, cut: float, cycle: Cycle) -> str:
    start += cut > 1 - _NEAR_THE_START
    if cycle != "year":
        return written(int(cycle_start(start, cycle)))
    straddles = _NEAR_THE_START <= cut <= 1 - _NEAR_THE_START
    return f"{start}/{(start + 1) % 100:02d}" if straddles else str(start)
