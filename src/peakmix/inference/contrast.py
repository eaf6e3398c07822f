"""Fits side by side: what moved, and how much they overlap."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy import special

from peakmix.arrays import TAU
from peakmix.data.axis import Axis
from peakmix.errors import InputError
from peakmix.fitting import Fitted
from peakmix.inference.intervals import MOST_DF, Limits, Request, Why, limits_of, quantile, record
from peakmix.inference.overlap import Plausible, overlap, plausible_models
from peakmix.inference.records import Contrast, Estimates, Ranking, Test
from peakmix.inference.seasons.within import Within, within_seasons

_ON_CYCLES = ("peak", "mean", "season_start", "season_end", "season_length", "sd")
_ON_COUNTS = ("mean", "sd")


def check_comparable(axis: Axis, other: Axis) -> None:
    alike = (axis.unit, axis.period) == (other.unit, other.period)
    if (
        not (alike or axis.cycle == other.cycle == "year")
        or axis.about_target != other.about_target
    ):
        raise InputError("Two fits can be contrasted only with data of one kind, unit and cycle.")


def contrasts(
    fits: Sequence[Fitted], rankings: Sequence[Ranking | None], request: Request
) -> dict[tuple[int, int], Contrast]:
    """Every pair. With more than one, the p-values allow for their number, by Holm's rule."""
    limits = [limits_of([each], request) for each in fits]
    models = [
        plausible_models(*own, request, index)
        for index, own in enumerate(zip(fits, limits, rankings, strict=True))
    ]
    found = {
        (i, j): _contrast(
            (fits[i], fits[j]), [limits[i], limits[j]], [models[i], models[j]], request
        )
        for i, j in combinations(range(len(fits)), 2)
    }
    tested = [pair for pair, each in found.items() if not math.isnan(each.test.p_value)]
    p_value = 0.0
    for rank, pair in enumerate(sorted(tested, key=lambda pair: found[pair].test.p_value)):
        test = found[pair].test
        p_value = min(max(p_value, (len(tested) - rank) * test.p_value), 1.0)
        found[pair] = replace(found[pair], test=replace(test, p_value=p_value))
    return found


def overall_test(pairs: Sequence[Contrast]) -> Test:
    """That no pair differs: the test of the pair that differs the most plainly."""
    return min((each.test for each in pairs), key=lambda test: np.fmin(test.p_value, 2.0))


def _contrast(
    fits: tuple[Fitted, Fitted], both: list[Limits], models: list[list[Plausible]], request: Request
) -> Contrast:
    axis = fits[0].sample.axis
    wanted = _ON_COUNTS if axis.period is None else _ON_CYCLES
    names = [name for name in wanted if all(_place_of(each, name) is not None for each in both)]
    differences = [_difference(both, name, request.level) for name in names]
    notes = list(dict.fromkeys(note for each in both for note in each.notes[0]))
    typicals = [each.solution.typical for each in fits]
    within = within_seasons(typicals, [each.quantities for each in both], names)
    if within is not None and all((each.why != Why.DEGENERATE).all() for each in both):
        differences = [_paired(name, within, axis, request) for name in names]
        notes = [f"The groups are compared within each of the {within.count} seasons they share."]
        notes.append("Each group's own figures, and the overlap, are of all its seasons.")
    else:
        notes.insert(0, "The samples are taken to be independent.")
    rows = [
        record(axis, None, name, "plain" if axis.period is None else "length", figures, False, note)
        for name, (figures, note, _) in zip(names, differences, strict=True)
    ]
    unsure = request.intervals == "none" or any((e.why == Why.DEGENERATE).any() for e in both)
    rows.append(overlap(models, None if unsure else request.level))
    method = " and ".join(dict.fromkeys(each.methods[0] for each in both))
    estimates = Estimates(tuple(rows), method, request.level, request.season_share, tuple(notes))
    return Contrast(*fits, estimates, differences[0][2])


def _paired(
    name: str, within: Within, axis: Axis, request: Request
) -> tuple[tuple[float, ...], str | None, Test]:
    difference, se, df = within.differences[name]
    se = math.nan if request.intervals == "none" else se
    reach, statistic = float(quantile(request.level, df)) * se, difference / se
    figures = np.array([difference, se, difference - reach, difference + reach]) * axis.per_radian
    p_value = float(2 * special.stdtr(df, -abs(statistic)))
    return tuple(figures.tolist()), None, Test(f"no change in the {name}", statistic, df, p_value)


def _place_of(limits: Limits, name: str) -> int | None:
    found = np.flatnonzero(limits.quantities.named(name) & (limits.quantities.owners < 0))
    return int(found[0]) if len(found) else None


def _difference(
    both: list[Limits], name: str, level: float
) -> tuple[tuple[float, ...], str | None, Test]:
    """Each interval's arms give two standard errors, which add in quadrature (Zou and Donner)."""
    values, arms, df = [], [], np.array([each.df[0] for each in both])
    period = TAU * both[0].quantities.plan.per_radian
    for each in both:
        term, plan = _place_of(each, name), each.quantities.plan
        value, _, lower, upper = (
            figure[0, term] * period / (TAU * plan.per_radian) for figure in each.public()
        )
        if each.why[0, term] == Why.UNASKED and each.methods[0] != "none":
            lower = upper = value
        value = np.where(np.isfinite(value), value, np.nan)
        values.append(value)
        arms.append(np.array([value - lower, upper - value]) / quantile(level, each.df[0]))
    difference = float(values[1] - values[0])
    if both[0].quantities.places[_place_of(both[0], name)]:
        difference = (difference + period / 2) % period - period / 2
    with np.errstate(all="ignore"):
        variances = np.array([arms[0][::-1], arms[1]]) ** 2  # (fit, side)
        se = np.sqrt(variances.sum(axis=0))
        mean = variances.mean(axis=1)
        welch = float(mean.sum() ** 2 / (mean**2 / df).sum())
        statistic = float(difference / se[int(difference < 0)]) if difference else 0 * float(se[0])
    lower, upper = (difference + quantile(level, welch) * se * [-1, 1]).tolist()
    p_value = float(2 * special.stdtr(np.minimum(welch, MOST_DF), -abs(statistic)))
    note = None if np.isfinite(se).all() else "one of the two has no interval"
    notes = () if note is None else (f"There is no test, as {note}.",)
    test = Test(f"no change in the {name}", statistic, welch, p_value, notes)
    return (difference, float(se.mean()), lower, upper), note, test
