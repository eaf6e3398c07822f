"""Each fit's estimates and intervals, as records in the data's unit."""

import math
from collections.abc import Sequence
from concurrent.futures import Executor
from functools import partial
from typing import Any

import numpy as np

from peakmix.arrays import Floats, centred
from peakmix.core import Rows
from peakmix.data.axis import Axis
from peakmix.fitting import Fitted, batches
from peakmix.inference.intervals.limits import REASONS, Limits, Request, Why, quantile
from peakmix.inference.intervals.methods import find_limits
from peakmix.inference.records import Estimate, Estimates
from peakmix.inference.seasons import Seasons, jackknife_deviations
from peakmix.work import run_pieces

_BATCH_ROWS = 20_000
_BATCH_FITS = 200


def estimate_each(
    fits: Sequence[Fitted], request: Request, executor: Executor | None = None
) -> list[Estimates]:
    """Fits that are alike are done together. A lone fit has the executor for its bootstrap."""
    if len(fits) == 1:
        return _estimate_batch(request, fits, executor)
    planned = {i: (each.solution.plan, each.solution.rows) for i, each in enumerate(fits)}
    most = 1 if request.intervals == "bootstrap" else _BATCH_FITS
    groups = list(batches(planned, _BATCH_ROWS, most))
    pieces = [[fits[place] for place in own] for own in groups]
    done = run_pieces(partial(_estimate_batch, request), pieces, executor, "Intervals")
    found = {
        i: e for own, each in zip(groups, done, strict=True) for i, e in zip(own, each, strict=True)
    }
    return [found[place] for place in range(len(fits))]


def limits_of(fits: Sequence[Fitted], request: Request, executor: Executor | None = None) -> Limits:
    solutions, series = [each.solution for each in fits], [each.sample.series for each in fits]
    return find_limits(solutions, series, request, executor)


def _estimate_batch(
    request: Request, fits: Sequence[Fitted], executor: Executor | None = None
) -> list[Estimates]:
    limits, found = limits_of(fits, request, executor), []
    terms, fixed = limits.quantities.terms, limits.quantities.fixed.tolist()
    figures, why = np.stack(limits.public(), axis=2).tolist(), limits.why
    for i, fitted in enumerate(fits):
        axis, rows = fitted.sample.axis, []
        exact = fitted.solution.plan.public(fitted.solution.state)
        for j, (k, parameter, slot) in enumerate(terms):
            numbers = figures[i][j] if slot < 0 else [exact[slot], *figures[i][j][1:]]
            rest = fixed[j], REASONS.get(why[i, j]), limits.plausible[i].get(slot)
            rows.append(record(axis, k, parameter.name, parameter.role, numbers, *rest))
        if fitted.model.circular:
            rows += _data_moments(fitted, limits.methods[i], request.level)
        settings = limits.methods[i], request.level, request.season_share
        found.append(Estimates(tuple(rows), *settings, tuple(limits.notes[i])))
    return found


def record(
    axis: Axis, component: int | None, term: str, role: str, figures: Sequence[float], *rest: Any
) -> Estimate:
    """`figures` are the estimate, its standard error and its limits. Places are wrapped here."""
    (value, se, lower, upper), label = figures, None
    if role == "location" and axis.period is not None:
        value, lower, upper = (_wrapped(each, axis.period) for each in (value, lower, upper))
        label = axis.label(value) if math.isfinite(value) else None
    elif role == "length" and math.isfinite(value):
        label = axis.label_length(value)
    return Estimate(component, term, value, label, se, lower, upper, role, *rest)


def _wrapped(place: float, period: float) -> float:
    place = place % period if math.isfinite(place) else math.nan
    return 0.0 if min(place, period - place) < 1e-9 * period else place


def _data_moments(fitted: Fitted, method: str, level: float) -> list[Estimate]:
    """The data's own mean direction and circular variance, which need no model."""
    series, axis = fitted.sample.series, fitted.sample.axis
    (values, se), df = _moments(fitted.solution.rows), math.inf
    if series is not None and method == "cycles":
        seasons = Seasons(series, fitted.solution)
        apart = centred(np.array([_moments(each)[0] for each in seasons.folds]) - values)
        se, df = np.sqrt((jackknife_deviations(apart) ** 2).sum(axis=0)), seasons.df
    elif series is not None and method == "profile":
        se = se * math.sqrt(Seasons(series, fitted.solution).dispersion)
    se = se * np.nan if method == "none" else se
    (mean, variance), reach = values.tolist(), (quantile(level, df) * se).tolist()
    # The interval for a direction widens to the whole cycle as the resultant shrinks.
    turn = math.asin(reach[0]) if reach[0] < 1 else math.nan
    direction = np.array([mean, se[0] + 0 * turn, mean - turn, mean + turn]) * axis.per_radian
    ends = np.clip([variance - reach[1], variance + reach[1]], 0, 1).tolist()
    note = REASONS[Why.ANYWHERE] if reach[0] >= 1 else None
    return [
        record(axis, None, "data_mean", "location", direction.tolist(), False, note),
        record(axis, None, "data_variance", "plain", (variance, float(se[1]), *ends)),
    ]


def _moments(rows: Rows) -> tuple[Floats, Floats]:
    """The two values, and their standard errors for independent cases.

    Cases count inversely to how long their part of the cycle was watched. If some part never was,
    neither is defined.
    """
    if rows.watched is not None:
        edges, share = rows.watched.coverage
        if np.diff(edges)[share == 0].sum() > 0.02:
            return np.full(2, np.nan), np.full(2, np.nan)
    watching, turns = rows.watching(rows.centre), np.exp(1j * rows.centre)
    each = 1 / np.where(watching > 0, watching, watching.max())
    each /= each @ rows.weight
    if (length := abs(resultant := turns @ (each * rows.weight))) < 1e-12:
        return np.array([np.nan, 1.0]), np.full(2, np.nan)
    turns *= length / resultant
    deviations = np.array([turns.imag / length, turns.real - length]) * each
    return np.array([np.angle(resultant), max(1 - length, 0.0)]), np.sqrt(
        deviations**2 @ rows.weight
    )
