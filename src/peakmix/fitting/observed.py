"""A sample as rows, each with what else is known of it: its covariates, or its component."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from peakmix import policy
from peakmix.arrays import Bools, Floats, Ints
from peakmix.core import Regression, Rows, arcs, rows_of, runs_of
from peakmix.data.covariates import Columns
from peakmix.data.sample import Sample
from peakmix.data.series import Series
from peakmix.data.times.sample import TimeSample, season_name
from peakmix.errors import CellError, InputError
from peakmix.model.components import Model
from peakmix.model.design import design_of
from peakmix.model.formulas import Formula, listed, match_column
from peakmix.parsing.columns import check_length


def observe(
    sample: Sample, formulas: Sequence[Formula] = (), labels: Bools | None = None
) -> tuple[Sample, Rows]:
    """The rows that count, and the sample with a note of any that a missing covariate rules out."""
    if not formulas and labels is None:
        return sample, rows_of(sample.cells)
    rows = replace(rows_of(sample.rows()), label=labels)
    counted = _counted(sample, rows)
    if not formulas:
        return sample, rows[counted].tallied()
    columns = covariates_of(sample, [name for each in formulas for name in each.columns])
    for name in (name for name, each in columns.items() if np.array_equal(each, rows.lower)):
        raise InputError(f"{name!r} holds the values themselves, so it cannot explain them.")
    gaps = {name: _is_missing(each) for name, each in columns.items()}
    complete = ~np.any([np.zeros(len(rows), bool), *gaps.values()], axis=0)
    weight = np.where(counted & complete, rows.weight, 0.0)
    if not weight.any():
        raise InputError(f"No case has a value for each of {listed(columns)}. Use fewer of them.")
    found = {right: design_of(right, columns, weight) for right in {f.right: 0 for f in formulas}}
    regression = Regression.unscaled(formulas, [found[each.right][0] for each in formulas])
    matrices = list(dict(found.values()).values())
    matrix = np.hstack(matrices) if matrices[1:] else matrices[0]
    rows = _in_strata(sample, replace(rows, design=matrix), complete)
    rows = rows[weight > 0] if (weight <= 0).any() else rows
    rows = rows.tallied()
    assert rows.design is not None
    regression, design = regression.whitened(rows.design, rows.weight)
    notes = [note for each in regression.designs for note in each.notes]
    if (lost := counted & ~complete).any():
        names = [name for name, each in gaps.items() if (each & counted).any()]
        sample = _without(sample, lost, weight > 0, names)
    sample = replace(sample, notes=(*sample.notes, *notes))
    return sample, replace(rows, design=design, regression=regression)


def covariates_of(sample: Sample, names: Sequence[str]) -> Columns:
    """The columns that formulas name. Dated data also offer each row's `season` and `year`."""
    offered = dict(sample.columns)
    wanted = {name.lower() for name in names} - {name.lower() for name in offered}
    if isinstance(sample, TimeSample) and sample.series is not None and wanted & {"season", "year"}:
        series, times = sample.series, sample.row_times()
        cut, known = series.trough(), ~np.isnan(times)
        starts, index = np.unique(np.floor(times[known] - cut), return_inverse=True)
        season, year = np.full(len(times), None), np.full(len(times), np.nan)
        season[known] = np.array([season_name(int(e), cut, series.cycle) for e in starts])[index]
        middles = series.datetimes(starts + cut + 0.5).astype("M8[Y]").astype(float) + 1970
        year[known] = middles[index]
        offered |= {k: v for k, v in (("season", season), ("year", year)) if k in wanted}
    return {own: offered[own] for own in (match_column(name, offered) for name in names)}


def label_matrix(sample: Sample, labels: Any, model: Model) -> Bools:
    """(row, component), from each row's component by name or by number from 0."""
    rows, labels = rows_of(sample.rows()), list(labels)
    check_length(len(labels), len(rows), "labels")
    numbers: dict[Any, int] = {index: index for index in range(len(model.terms))}
    numbers |= {each.name: index for index, each in enumerate(model.terms) if each.name}
    found = np.zeros((len(rows), len(model.terms)), bool)
    for row in np.flatnonzero(_counted(sample, rows)).tolist():
        if labels[row] not in numbers:
            known = ", ".join(map(repr, numbers))
            raise CellError(f"{labels[row]!r} is no component. Use one of {known}.", row, "labels")
        found[row, numbers[labels[row]]] = True
    return found


def _counted(sample: Sample, rows: Rows) -> Bools:
    low, high = (None if sample.axis.period else rows.window) or (-np.inf, np.inf)
    return (rows.weight > 0) & (rows.upper >= low) & (rows.lower <= high)


def _is_missing(column: Any) -> Bools:
    found: Bools = np.equal(column, None) if column.dtype == object else np.isnan(column)  # type: ignore[call-overload]
    return found


def _without(sample: Sample, lost: Bools, kept: Bools, names: list[str]) -> Sample:
    cells, count = sample.rows(), int(lost.sum())
    cases = float(cells.weights[lost].sum())
    own = {k: v[kept] for k, v in vars(cells).items() if isinstance(v, np.ndarray)}
    note = f"{count:,} row{'s' * (count > 1)}" + f" ({cases:,.12g} cases)" * (cases != count)
    note += f" had no value for {listed(names)}, and {'were' if count > 1 else 'was'} left out."
    return replace(sample, cells=replace(cells, **own), left_out=note)  # type: ignore[arg-type]


def _in_strata(sample: Sample, rows: Rows, complete: Bools) -> Rows:
    """Times are conditional on the total of their season and, in a table, of their covariates.

    So a group that grows, or is watched for longer, cannot pass for one whose timing differs.
    """
    if not isinstance(sample, TimeSample):
        return rows
    series, amounts = sample.series, sample.row_amounts()
    if series is not None:
        season, cluster = _seasons(series, sample.row_times())
        rows = replace(rows, stratum=season, cluster=cluster)
        if amounts is None:
            season, cluster = _seasons(series, (series.start + series.end) / 2)
            watched = arcs(*series.arcs(), series.amount, stratum=season, cluster=cluster)
            return replace(rows, watched=watched)
    if amounts is None:
        return rows
    order, firsts = runs_of(None, [rows.design, rows.stratum])
    stratum = np.empty(len(rows), np.intp)
    stratum[order] = np.arange(len(firsts)).repeat(np.diff(firsts, append=len(rows)))
    watched = Rows(rows.lower, rows.upper, amounts, stratum=stratum, cluster=rows.cluster)
    seen = complete & (amounts > 0)
    if rows.weight[seen].any() and np.bincount(stratum[seen]).max() < 3:
        raise InputError(
            "The covariates change with nearly every period, so there is no stretch of time over "
            "which to see a peak. A formula moves a peak between groups or seasons: give a "
            "covariate that holds for a whole season, or for a group of cases."
        )
    return replace(rows, watched=watched[seen], stratum=stratum)


def _seasons(series: Series, times: Floats) -> tuple[Ints, Ints]:
    """Each time's season, and its cluster: that, a run of many, or a stretch where they are few."""
    start, end, cut = series.start[0], series.end.max(), series.trough()
    times = np.nan_to_num(times, nan=start).clip(start, end - 1e-9)
    first = math.floor(start - cut)
    number, count = ((times - cut) // 1 - first).astype(np.intp), math.ceil(end - cut) - first
    run = number * min(count, policy.MOST_JACKKNIFE_BLOCKS) // count
    if end - start < policy.LEAST_SEASONS - 0.1:
        return number, ((times - start) / (end - start) * policy.STRETCHES).astype(np.intp)
    return number if series.cycle == "year" else run, run
