"""Fits side by side: what moved, and how much they overlap."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy import special

from peakmix import policy
from peakmix.arrays import TAU, Floats
from peakmix.core import Curve, Plan, masses
from peakmix.data.axis import Axis
from peakmix.errors import InputError
from peakmix.fitting import Fitted
from peakmix.inference.intervals import MOST_DF, Limits, Request, Why, limits_of, quantile, record
from peakmix.inference.records import Contrast, Estimate, Estimates, Test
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


def contrasts(fits: Sequence[Fitted], request: Request) -> dict[tuple[int, int], Contrast]:
    """Every pair. With more than one, the p-values allow for their number, by Holm's rule."""
    limits = [limits_of([each], request) for each in fits]
    found = {
        (i, j): _contrast((fits[i], fits[j]), [limits[i], limits[j]], request)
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


def _contrast(fits: tuple[Fitted, Fitted], both: list[Limits], request: Request) -> Contrast:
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
    else:
        notes.insert(0, "The samples are taken to be independent.")
    rows = [
        record(axis, None, name, "plain" if axis.period is None else "length", figures, False, note)
        for name, (figures, note, _) in zip(names, differences, strict=True)
    ]
    rows.append(_overlap(fits, both, request))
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


@np.errstate(all="ignore")
def _overlap(fits: tuple[Fitted, Fitted], both: list[Limits], request: Request) -> Estimate:
    """The area under the lower of the two densities: 0 if they never meet, 1 if they are one."""
    rng = np.random.default_rng(request.seed)
    drawn = [
        (f.solution.plan, _plausible_states(f, own, rng)) for f, own in zip(fits, both, strict=True)
    ]
    edges = np.unique(np.concatenate([_edges(plan, states[:1]) for plan, states in drawn]))
    a, b = (_masses(plan, states, edges) for plan, states in drawn)
    values = np.minimum(a, b).sum(axis=1).clip(0, 1)
    value, apart = float(values[0]), values[1:] - values[0]
    if request.intervals == "none" or any((each.why == Why.DEGENERATE).any() for each in both):
        return Estimate(None, "overlap", value)
    # Noise can only lower an overlap near 1, so the estimate's own bias widens the upper arm.
    low, high = np.quantile(apart, [(1 - request.level) / 2, (1 + request.level) / 2]).tolist()
    lower, upper = max(value + low, 0.0), min(value + max(high, -low), 1.0)
    return Estimate(None, "overlap", value, None, float(apart.std()), lower, upper)


def _plausible_states(fitted: Fitted, limits: Limits, rng: np.random.Generator) -> Floats:
    """The fit's own state, then draws with its covariance. Rates are per unit of exposure."""
    plan, df, draws = fitted.solution.plan, float(limits.df[0]), policy.OVERLAP_DRAWS
    values, vectors = np.linalg.eigh(limits.covariance[0])
    steps = rng.normal(size=(draws, plan.n_free)) @ (vectors * np.sqrt(values.clip(0))).T
    if df < math.inf:
        steps *= np.sqrt(df / rng.chisquare(df, (draws, 1)))
    state = fitted.solution.state[None]
    moved = plan.space.clipped(plan.space.moved(state.repeat(draws, 0), steps.clip(-20, 20)))
    return np.vstack([state, moved]) * np.where(plan.with_role("rate"), plan.unit("rate"), 1.0)


def _edges(plan: Plan, state: Floats) -> Floats:
    if plan.circular:
        edges: Floats = Curve(plan, state, 257).edges[0]
        return edges
    mean, sd = plan.moments(state)
    near = mean.T + np.maximum(sd.T, 4.0) * np.linspace(-8, 8, 65)
    return np.append(np.rint(near).clip(min(mean.min(), 0.0) - 1), [-1e15, np.inf])


def _masses(plan: Plan, states: Floats, edges: Floats) -> Floats:
    if plan.circular:
        return np.diff(Curve(plan, states, 97).at(np.tile(edges, (len(states), 1)))[0])
    found: Floats = masses(plan, states, edges[None, :-1], edges[None, 1:] - 1).sum(axis=1)
    return found
