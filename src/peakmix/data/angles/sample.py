"""Samples of angles: directions, phases, and errors about a target."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from peakmix.arrays import TAU, Floats
from peakmix.data import arcs
from peakmix.data.angle_tally import AngleTally
from peakmix.data.angles import own_item
from peakmix.data.angles.doubts import doubts, refuse_missing_codes
from peakmix.data.angles.nontargets import NontargetCoding, coding_of
from peakmix.data.angles.readings import Readings
from peakmix.data.angles.scale import Scale, to_length
from peakmix.data.axis import Axis
from peakmix.data.cells import CycleCells
from peakmix.data.covariates import Columns, pooled_columns, to_columns
from peakmix.data.sample import Sample
from peakmix.data.tally import MAX_KEPT_ROWS, divided, kept, no_data, pooled_rows, tally
from peakmix.data.weighing import Weighing
from peakmix.errors import CellError, InputError
from peakmix.limits import MAX_CYCLES
from peakmix.parsing.columns import check_length
from peakmix.parsing.compass import AngleColumn, to_angles
from peakmix.parsing.grid import Grid, find_grid
from peakmix.parsing.numbers import refuse_unexposed_cases, to_weights

_ARCS_OF_READINGS = 24


def angles(
    values: Any,
    weights: Any = None,
    *,
    unit: str | None = None,
    period: float | None = None,
    axial: bool = False,
    resolution: float | str = "auto",
    exposure: Any = None,
    target: Any = None,
    nontargets: Any = None,
    covariates: Any = None,
    cluster: Any = None,
) -> "AngleSample":
    """A sample of angles: numbers, or compass points.

    Numbers need a `unit` ("degrees", "radians" or "hours"), the `period` of one cycle, or both.
    `axial` data repeat after half a turn. A value stands for an interval `resolution` wide: "auto"
    takes the grid that the values lie on, and 0 means exact points. With `target`, the sample holds
    value − target, and `nontargets` (a row for each trial) are on the same scale as `target`.
    If they include the target's own item throughout, it is left out, with a note. If the swaps show
    that they are errors from the response, or the like, they are read so, with a note.
    With `exposure`, the weights are counts that were read at those angles, each with that effort.
    Rows with a missing value, weight or target are skipped. `covariates` is a frame or a mapping
    of other columns, for formulas. Rows that share a `cluster` (a label for each, or a covariate's
    name) are not independent.

    >>> angles([350, 10, 20, 20, 30, 50], unit="degrees").resolution
    10.0
    """
    column = to_angles(values, "values")
    scale = Scale.of(unit, period, axial, column.in_degrees)
    others = None if nontargets is None else _as_columns(nontargets, len(column.values))
    table = AngleTable.of(column, weights, scale, target, others, covariates, exposure)
    return table.sample(resolution).clustered(cluster)


@dataclass(frozen=True, eq=False)
class AngleTable:
    """Tallied angles before their resolution is settled. Tables add, and may be empty."""

    scale: Scale
    tallied: AngleTally
    responses: AngleTally | None  # before the target was taken off; None without a target
    compass: bool
    skipped: int
    rows: AngleTally | None  # in the input's order, NaN if missing
    columns: Columns
    weighing: Weighing
    exposure: AngleTally | None = None  # at each value, if the weights are readings of a count
    notes: tuple[str, ...] = ()  # on how the non-targets were read
    readings: Readings = field(default_factory=Readings)

    @classmethod
    def of(
        cls,
        column: AngleColumn,
        weights: Any,
        scale: Scale,
        target: Any = None,
        nontargets: list[Any] | None = None,
        covariates: Any = None,
        exposure: Any = None,
        coding: NontargetCoding | None = None,
    ) -> Self:
        """Check and tally rows. `nontargets` is a list of columns, in a `coding` if it is known."""
        responses, any_missing = scale.checked(column, "values")
        n_rows = len(responses)
        weights = to_weights(weights, n_rows)
        values, others, note = responses, None, ""
        if target is not None:
            targets = _companion(target, "target", scale, n_rows)
            values = (responses - targets) % scale.period
            if nontargets is not None:
                places = [_companion(c, "nontargets", scale, n_rows) for c in nontargets]
                cells = np.stack(places or [np.full(n_rows, np.nan)], axis=1)
                coding = coding or coding_of(cells, responses, targets, scale.period)
                others = coding.places(cells, responses, targets) - targets[:, None]
                others = np.nan_to_num(others % scale.period, nan=np.inf)
                note = coding.note
        elif nontargets is not None:
            raise InputError("Non-targets need a target. For errors, give the target 0.")
        if (exposure := to_weights(exposure, n_rows, "exposure")) is not None:
            if weights is None or target is not None:
                raise InputError("An exposure on angles needs counts as weights, and no target.")
            refuse_unexposed_cases(weights, exposure)
            weights = np.where(np.isnan(exposure), np.nan, weights)
        if weights is not None:
            values = np.where(np.isnan(weights), np.nan, values)
        used = slice(None) if not any_missing and values is responses else ~np.isnan(values)
        present, often = values[used], None if weights is None else weights[used]
        rows, columns = None, to_columns(covariates, n_rows)
        if n_rows <= MAX_KEPT_ROWS or columns:
            each = np.ones(n_rows) if weights is None else weights.copy()
            rows = AngleTally(values.copy(), each, others)
        period = scale.period
        tallied = AngleTally.of(present, often, period, None if others is None else others[used])
        seen = None if target is None else AngleTally.of(responses[used], often, period)
        compass = column.compass or not len(present)
        effort = None if exposure is None else AngleTally.of(present, exposure[used], period)
        skipped, notes = n_rows - len(present), (note,) * bool(note)
        weighing = Weighing.of(often, len(present))
        found = cls(scale, tallied, seen, compass, skipped, rows, columns, weighing, effort, notes)
        if exposure is None or often is None:
            return found
        return replace(found, readings=Readings.of(often, exposure[used]))

    def __add__(self, other: Self) -> Self:
        period = self.scale.period
        if (self.scale.unit, period) != (other.scale.unit, other.scale.period):
            raise InputError("Angles can be pooled only if they have the same unit and period.")
        if (self.responses is None) != (other.responses is None):
            raise InputError("Errors about a target cannot be pooled with plain angles.")
        if (self.exposure is None) != (other.exposure is None):
            raise InputError("Angles with an exposure cannot be pooled with angles that have none.")
        a, b, columns = self.rows, other.rows, pooled_columns(self.columns, other.columns)
        return type(self)(
            self.scale,
            self.tallied.pooled(other.tallied, period),
            self.responses and other.responses and self.responses.pooled(other.responses, period),
            self.compass and other.compass,
            self.skipped + other.skipped,
            pooled_rows(a and a.as_wide_as(b), b and b.as_wide_as(a), bool(columns)),
            columns,
            self.weighing + other.weighing,
            self.exposure and other.exposure and self.exposure.pooled(other.exposure, period),
            tuple(dict.fromkeys(self.notes + other.notes)),
            self.readings + other.readings,
        )

    def sample(self, resolution: float | str = "auto") -> "AngleSample":
        """The sample whose values stand for intervals `resolution` wide."""
        if not len(self.tallied.values):
            raise no_data(self.skipped)
        refuse_missing_codes(self._seen, self.scale)
        if not own_item.includes_target(self.tallied, self.scale.period):
            return self._at(resolution)
        found = self._without_own_item()._at(resolution)
        return replace(found, notes=(own_item.LEFT_OUT, *found.notes))

    @property
    def _seen(self) -> AngleTally:
        """The values as they were written, with weights that can be judged as counts."""
        seen = self.responses or self.tallied
        return divided(seen, self.weighing.kish) if self.weighing.is_relative else seen

    def _without_own_item(self) -> Self:
        period = self.scale.period
        rest = own_item.without_target(self.tallied, period)
        return replace(
            self,
            tallied=AngleTally.of(rest.values, rest.weights, period, rest.nontargets),
            rows=self.rows and own_item.without_target(self.rows, period),
        )

    def _at(self, resolution: float | str) -> "AngleSample":
        if isinstance(resolution, str) and resolution == "auto":
            grid = self.grid()
            if self.exposure is not None:
                return self._readings(grid, True)
            return self._on(grid.step if grid else 0.0, None if self.responses else grid, True)
        width = to_length(resolution, "resolution")
        if width > self.scale.period / 2:
            raise InputError(
                f"The resolution {width:g} is more than half of the cycle, {self.scale.period:g}."
            )
        if self.exposure is not None:
            return self._readings(Grid(width) if width else None, False)
        return self._on(width, None, False)

    def _readings(self, grid: Grid | None, automatic: bool) -> "AngleSample":
        """Counts and their exposure, gathered into the same arcs."""
        assert self.exposure is not None
        period = self.scale.period
        count = round(period / grid.step) if grid else _ARCS_OF_READINGS
        is_whole = grid and abs(count * grid.step - period) < 1e-6 * period
        grid = grid if grid and is_whole else Grid(period / count)
        places = _radians(grid.nearest(self.exposure.values) - grid.step / 2, period) / TAU
        watched = arcs.coverage(places, np.full(len(places), 1 / count), self.exposure.weights)
        found = self._on(grid.step, grid, False)
        note = f"Counts were taken per unit of exposure, in {count:,} arcs (--resolution)."
        notes, cells = (note, *found.notes), replace(found.cells, watched=watched)
        cases, effort = (
            np.bincount(
                (grid.nearest(e.values) % period / grid.step + 0.25).astype(np.intp) % count,
                e.weights,
                count,
            ).astype(float)
            for e in (self.tallied, self.exposure)
        )
        found = replace(found, dispersion=self.readings.dispersion(cases, effort))
        return replace(
            found, cells=cells, arcs=grid, automatic=automatic, notes=notes, own_notes=notes
        )

    def grid(self) -> Grid | None:
        """The grid to which the values (or the responses) were rounded, if that is clear."""
        seen = self.exposure or self._seen
        if self.compass:
            turn = TAU if self.scale.unit == "radians" else 360.0
            points = np.rint(seen.values * (32 / turn)).astype(int)
            return Grid(turn / 32 * int(np.gcd.reduce(points, initial=8)))
        return None if seen.binned else find_grid(seen.values, seen.weights, self.scale.period)

    def _on(self, width: float, grid: Grid | None, automatic: bool) -> "AngleSample":
        tallied, scale = self.tallied, self.scale
        centre = _radians(grid.nearest(tallied.values) if grid else tallied.values, scale.period)
        weights = tallied.weights
        if tallied.nontargets is None and not (centre[1:] > centre[:-1]).all():
            turn = -int(centre.argmin())  # signed angles are in order again once they are turned
            centre, weights = np.roll(centre, turn), np.roll(weights, turn)
            if not (centre[1:] > centre[:-1]).all():
                (centre,), weights = tally([centre], weights)
        notes = self.notes + doubts(self._seen, scale)
        notes += own_item.doubt_of_ties(tallied, scale.period)
        if automatic and width:
            size = f"{width:.4g}" + {"degrees": "°", None: ""}.get(scale.unit, f" {scale.unit}")
            note = f"The values lie on a grid of {size}, so each stands for an interval that wide."
            notes = (note, *notes)
        return AngleSample(
            axis=Axis("angles", scale.unit, scale.period, about_target=self.responses is not None),
            cells=_cells(centre, weights, tallied.nontargets, width, scale.period),
            skipped=self.skipped,
            notes=notes,
            table=self,
            resolution=width,
            automatic=automatic,
            own_notes=notes,
            columns=self.columns,
            weighing=self.weighing,
        )


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class AngleSample(Sample):
    """Angles, made by `angles` or `read`."""

    cells: CycleCells
    table: AngleTable
    resolution: float  # the width of each value's interval, in the data's unit
    automatic: bool  # the resolution was found, not given
    arcs: Grid | None = None  # into which readings were gathered

    def __repr__(self) -> str:
        return f"<angles: n = {self.n:,.12g} in {len(self.cells.centre):,} cells>"

    def __add__(self, other: Sample) -> "AngleSample":
        if not isinstance(other, AngleSample):
            raise InputError("Angles can be pooled only with other angles.")
        automatic = self.automatic and other.automatic
        if not automatic and self.resolution != other.resolution:
            raise InputError(
                f"Angles of resolution {self.resolution:g} and {other.resolution:g} cannot be "
                "pooled. Give both the same resolution."
            )
        pooled = (self.table + other.table).sample("auto" if automatic else self.resolution)
        return pooled._with_notes_of(self, other)

    def rows(self) -> CycleCells:
        """One cell for each input row."""
        rows, period = kept(self.table.rows), self.table.scale.period
        centre = _radians(self.arcs.nearest(rows.values) if self.arcs else rows.values, period)
        cells = _cells(centre, rows.weights, rows.nontargets, self.resolution, period)
        return replace(cells, watched=self.cells.watched)

    def weight_of_case(self) -> float:
        cells, weighing = self.cells, self.weighing
        if cells.nontargets is not None or len(cells.centre) < 3:
            return weighing.kish
        steps = np.diff(cells.centre, append=cells.centre[0] + TAU)
        if not self.resolution and np.ptp(steps) > 0.1 * steps.min():
            return weighing.kish
        return weighing.in_cells(cells.weights, steps / steps.min(), is_ring=True)

    def divided(self, by: float) -> Self:
        table = self.table
        table = replace(table, tallied=divided(table.tallied, by), rows=divided(table.rows, by))
        return replace(self, cells=divided(self.cells, by), table=table)

    def _with_columns(self, columns: Columns) -> Self:
        return replace(self, columns=columns, table=replace(self.table, columns=columns))

    def like(self, values: Any) -> "AngleSample":
        """Other angles on this scale and of this resolution; with a target, they are errors."""
        scale = Scale.of(self.axis.unit, self.axis.period, False)
        scale = replace(scale, reach=MAX_CYCLES * scale.period)
        table = AngleTable.of(to_angles(values, "values"), None, scale)
        return replace(table._on(self.resolution, None, False), axis=self.axis)


def _radians(values: Floats, period: float) -> Floats:
    # A remainder is slow, and most values need none.
    radians = np.remainder(
        values, period, out=values + 0.0, where=(values < 0) | (values >= period)
    )
    radians *= TAU / period
    radians[radians >= TAU] = 0.0
    return radians


def _cells(
    centre: Floats, weights: Floats, nontargets: Floats | None, width: float, period: float
) -> CycleCells:
    if nontargets is not None:
        nontargets = _radians(np.where(np.isinf(nontargets), np.nan, nontargets), period)
    return CycleCells(centre, np.full(len(centre), width * TAU / period), weights, None, nontargets)


def _companion(column: Any, argument: str, scale: Scale, n_rows: int) -> Floats:
    values, _ = scale.checked(to_angles(column, argument), argument)
    if np.isscalar(column):
        return np.repeat(values, n_rows)
    check_length(len(values), n_rows, argument)
    return values


def _as_columns(nontargets: Any, n_rows: int) -> list[Any]:
    """Non-targets given as a frame, one column, a list of columns, or a row for each trial."""
    if hasattr(nontargets, "columns"):
        return [nontargets[name] for name in nontargets.columns]
    if isinstance(nontargets, np.ndarray) and nontargets.ndim == 2 and len(nontargets) == n_rows:
        return list(nontargets.T)
    if isinstance(nontargets, str) or not np.iterable(nontargets):
        return [nontargets]
    items = list(nontargets)
    is_list = [np.iterable(item) and not isinstance(item, str) for item in items]
    if not any(is_list):
        return [items] if items else []
    are_series = isinstance(nontargets, list | tuple) and all(hasattr(i, "name") for i in items)
    if len(items) != n_rows or are_series:
        return items
    if stray := [i for i, item in enumerate(items) if not is_list[i] and item is not None]:
        raise CellError(f"{items[stray[0]]!r} is not a list of angles.", stray[0], "nontargets")
    trials = [[] if item is None else list(item) for item in items]
    places = range(max(map(len, trials)))
    return [[trial[k] if k < len(trial) else None for trial in trials] for k in places]
