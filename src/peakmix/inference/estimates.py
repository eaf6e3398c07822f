"""Each fit's estimates and intervals, as records in the data's unit."""

import math
from collections.abc import Hashable, Sequence
from concurrent.futures import Executor
from functools import partial

import numpy as np

from peakmix.arrays import centred
from peakmix.data.axis import Axis
from peakmix.data.cells import CycleCells
from peakmix.engine.fitted import Fitted
from peakmix.engine.problem import likeness
from peakmix.inference.intervals import Request, find_limits
from peakmix.inference.limits import Limits, Why, quantile
from peakmix.inference.own_moments import own_moments
from peakmix.inference.records import Estimate, Estimates
from peakmix.inference.seasons import Seasons, jackknife_deviations
from peakmix.work import run_pieces

_REASONS = {
    Why.ABSENT: "the component has no weight",
    Why.UNSURE: "the data do not establish this component",
    Why.ANYWHERE: "it could lie anywhere on the cycle",
    Why.SKEW: "too few cases to settle the skew; use the mean and SD",
    Why.UNSETTLED: "the data do not settle it",
    Why.DEGENERATE: "there is no regular maximum",
    Why.LABELLED: "the estimate is from known labels",
}
_BATCH_CELLS = 20_000
_BATCH_FITS = 200


def estimate(fitted: Fitted, request: Request, executor: Executor | None = None) -> Estimates:
    return _estimate_batch([fitted], request, executor)[0]


def estimate_each(
    fits: Sequence[Fitted], request: Request, executor: Executor | None = None
) -> list[Estimates]:
    """Fits that are alike are done together."""
    if len(fits) == 1:
        return [estimate(fits[0], request, executor)]
    alike: dict[Hashable, list[int]] = {}
    for place, each in enumerate(fits):
        alike.setdefault((each.solution.layout, likeness(each.solution.cells)), []).append(place)
    batches = []
    for places in alike.values():
        longest = max(len(fits[place].solution.cells.weights) for place in places)
        size = (
            1 if request.intervals == "bootstrap" else min(_BATCH_CELLS // longest + 1, _BATCH_FITS)
        )
        batches += [places[first : first + size] for first in range(0, len(places), size)]
    pieces = [[fits[place] for place in batch] for batch in batches]
    done = run_pieces(partial(_estimate_batch, request=request), pieces, executor, "Intervals")
    found: dict[int, Estimates] = {}
    for batch, estimates in zip(batches, done, strict=True):
        found.update(zip(batch, estimates, strict=True))
    return [found[place] for place in range(len(fits))]


def limits_of(fits: Sequence[Fitted], request: Request, executor: Executor | None = None) -> Limits:
    return find_limits(
        [f.solution for f in fits], [f.sample.series for f in fits], request, executor
    )


def _estimate_batch(
    fits: Sequence[Fitted], request: Request, executor: Executor | None = None
) -> list[Estimates]:
    limits = limits_of(fits, request, executor)
    terms, fixed = limits.quantities.terms, limits.quantities.fixed.tolist()
    figures = np.stack(limits.public(), axis=2).tolist()
    found = []
    for i, fitted in enumerate(fits):
        axis, rows = fitted.sample.axis, []
        exact = fitted.solution.layout.public(fitted.solution.state)
        for term, (value, *rest), why, is_fixed in zip(
            terms, figures[i], limits.why[i].tolist(), fixed, strict=True
        ):
            rows.append(
                record(
                    axis,
                    term.component,
                    term.parameter.name,
                    term.parameter.role,
                    (value if term.slot is None else exact[term.slot], *rest),
                    fixed=is_fixed,
                    note=_REASONS.get(why),
                    plausible=limits.plausible[i].get(-1 if term.slot is None else term.slot),
                )
            )
        rows += _own_rows(fitted, limits.methods[i], request.level)
        found.append(
            Estimates(
                tuple(rows),
                limits.methods[i],
                request.level,
                request.season_share,
                tuple(limits.notes[i]),
            )
        )
    return found


def record(
    axis: Axis,
    component: int | None,
    term: str,
    role: str,
    figures: tuple[float, ...],
    fixed: bool = False,
    note: str | None = None,
    plausible: tuple[int, ...] | None = None,
) -> Estimate:
    """`figures` are the estimate, its standard error and its limits. Places are wrapped here."""
    value, se, lower, upper = figures
    label = None
    if role == "location" and axis.period is not None:
        value, lower, upper = (_wrapped(each, axis.period) for each in (value, lower, upper))
        label = axis.label(value) if math.isfinite(value) else None
    elif role == "length" and math.isfinite(value):
        label = axis.label_length(value)
    return Estimate(component, term, value, label, se, lower, upper, role, fixed, note, plausible)


def _wrapped(place: float, period: float) -> float:
    if not math.isfinite(place):
        return math.nan
    place %= period
    return 0.0 if min(place, period - place) < 1e-9 * period else place


def _own_rows(fitted: Fitted, method: str, level: float) -> list[Estimate]:
    cells, series, axis = fitted.sample.cells, fitted.sample.series, fitted.sample.axis
    if not isinstance(cells, CycleCells):
        return []
    (values, se), df = own_moments(cells), math.inf
    if series is not None and method in ("cycles", "profile"):
        seasons = Seasons(series, fitted.solution)
        if method == "cycles":
            apart = centred(np.array([own_moments(each)[0] for each in seasons.folds]) - values)
            se, df = np.sqrt((jackknife_deviations(apart) ** 2).sum(axis=0)), seasons.df
        else:
            se = se * math.sqrt(seasons.dispersion)
    if method == "none":
        se = se * np.nan
    (mean, variance), reach = values.tolist(), (quantile(level, df) * se).tolist()
    # The interval for a direction widens to the whole cycle as the resultant shrinks.
    turn = math.asin(reach[0]) if reach[0] < 1 else math.nan
    direction = (mean, se[0] + 0 * turn, mean - turn, mean + turn)
    ends = np.clip([variance - reach[1], variance + reach[1]], 0, 1).tolist()
    return [
        record(
            axis,
            None,
            "data_mean",
            "location",
            tuple(float(x) * axis.per_radian for x in direction),
            note=_REASONS[Why.ANYWHERE] if reach[0] >= 1 else None,
        ),
        record(axis, None, "data_variance", "plain", (variance, float(se[1]), *ends)),
    ]
