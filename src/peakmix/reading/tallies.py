"""A batch of rows as a tally of counts or angles for each group."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import polars as pl

from peakmix.arrays import Floats, Ints
from peakmix.data.angles import AngleTable, Scale
from peakmix.data.counts import CountTable
from peakmix.errors import CellError
from peakmix.parsing.compass import AngleColumn
from peakmix.parsing.numbers import to_weights
from peakmix.reading.convert import Converter
from peakmix.reading.plan import Plan
from peakmix.reading.select import Key, Selection
from peakmix.reading.table import ROW, Table, cell_error

Tally = CountTable | AngleTable

_Rows = Ints | slice


def tally_groups(
    rows: pl.DataFrame,
    plan: Plan,
    selection: Selection,
    converter: Converter,
    in_degrees: bool,
    keep_rows: bool,
) -> dict[Key, Tally]:
    """Convert each column once, then tally each group's part of it."""
    weights = amounts(rows, plan.weights, converter, "weights")
    if plan.kind == "counts":
        tally = _count_tally(rows, plan, converter, weights)
    else:
        tally = _angle_tally(rows, plan, converter, weights, in_degrees)
    tallies = {}
    for key, chosen in groups_of(rows, selection.key_names):
        try:
            tallies[key] = tally(chosen) if keep_rows else replace(tally(chosen), rows=None)
        except CellError as error:
            place = plan.exposure if error.argument == "exposure" else plan.value
            with naming_cells(converter.table, rows[chosen], place or 0):
                raise
    return tallies


def groups_of(rows: pl.DataFrame, key_names: list[str]) -> Iterator[tuple[Key, _Rows]]:
    """Each group's key, and the places of its rows in order."""
    if not key_names:
        yield (), slice(None)
        return
    groups = rows.select(key_names).with_row_index().group_by(key_names, maintain_order=True).all()
    places = groups["index"].explode().to_numpy()
    end = 0
    for key, size in zip(groups.select(key_names).rows(), groups["index"].list.len(), strict=True):
        end += size
        yield key, places[end - size : end]


def amounts(
    rows: pl.DataFrame, place: int | None, converter: Converter, argument: str
) -> Floats | None:
    """A column of weights or exposures, if there is one."""
    if place is None:
        return None
    with naming_cells(converter.table, rows, place):
        return to_weights(converter.numbers(rows[str(place)], argument), rows.height, argument)


@contextmanager
def naming_cells(table: Table, rows: pl.DataFrame, place: int) -> Iterator[None]:
    """Turn the refusal of a value into one that names its row and column."""
    try:
        yield
    except CellError as error:
        raise cell_error(
            table.source, rows[ROW][error.index], table.shown([place]), error.problem
        ) from None


def _part(column: Any, chosen: _Rows) -> Any:
    return None if column is None else column[chosen]


def _count_tally(
    rows: pl.DataFrame, plan: Plan, converter: Converter, weights: Floats | None
) -> Callable[[_Rows], Tally]:
    (place,) = plan.placing
    with naming_cells(converter.table, rows, place):
        first, last = converter.counts(rows[str(place)])
    exposure = amounts(rows, plan.exposure, converter, "exposure")

    def tally(chosen: _Rows) -> Tally:
        lower = first[chosen]
        upper = lower if last is first else last[chosen]
        return CountTable.of(lower, upper, _part(weights, chosen), _part(exposure, chosen))

    return tally


def _angle_tally(
    rows: pl.DataFrame, plan: Plan, converter: Converter, weights: Floats | None, in_degrees: bool
) -> Callable[[_Rows], Tally]:
    options = converter.options
    scale = Scale.of(options.unit, options.period, options.axial, in_degrees)

    def column(place: int, argument: str) -> AngleColumn:
        with naming_cells(converter.table, rows, place):
            angles = converter.angles(rows[str(place)], argument)
            return AngleColumn(scale.checked(angles, argument)[0], compass=angles.compass)

    values = column(plan.placing[0], "values")
    target = None if plan.target is None else column(plan.target, "target").values
    nontargets = [column(place, "nontargets").values for place in plan.nontargets]

    def tally(chosen: _Rows) -> Tally:
        return AngleTable.of(
            replace(values, values=values.values[chosen]),
            _part(weights, chosen),
            scale,
            _part(target, chosen),
            [other[chosen] for other in nontargets] or None,
        )

    return tally
