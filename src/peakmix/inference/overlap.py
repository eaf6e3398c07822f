"""The area under the lower of two densities: 0 if they never meet, 1 if they are one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from peakmix import policy
from peakmix.arrays import Floats
from peakmix.core import Curve, Plan, masses
from peakmix.fitting import Fitted
from peakmix.inference.criteria import aicc
from peakmix.inference.intervals import Limits, Request, limits_of, principal_steps
from peakmix.inference.records import Estimate, Ranking


@dataclass(frozen=True, eq=False)
class Plausible:
    """One model of a sample: its share of the support, then its own state and draws about it."""

    plan: Plan
    share: float
    states: Floats


@np.errstate(all="ignore")
def plausible_models(
    fitted: Fitted, limits: Limits, ranking: Ranking | None, request: Request, seed: int
) -> list[Plausible]:
    """A chosen model stands with its rivals, so that a small sample is not taken to be flat.

    A curve is wanted here, and no count of components, so they are weighed by AIC.
    """
    rng = np.random.default_rng([request.seed, seed])
    if ranking is None or fitted.series is not None:
        return [Plausible(fitted.solution.plan, 1.0, _states(fitted, limits, rng, 1.0))]
    fits = [each.fitted for each in ranking.entries if each.delta < math.inf] or [fitted]
    scores = np.array([_gain(each) for each in fits])
    shares = np.exp(scores - scores.max())
    shares *= shares > policy.LEAST_CHANCE * shares.sum()
    wald = Request("wald", request.level)
    return [
        Plausible(each.solution.plan, share, _states(each, limits_of([each], wald), rng, share))
        for each, share in zip(fits, (shares / shares.sum()).tolist(), strict=True)
        if share
    ]


def _gain(fitted: Fitted) -> float:
    """−AICc / 2, after the charges for spikes and edges."""
    solution = fitted.solution
    return -aicc(solution.loglik - solution.charge, solution.charged_size, fitted.sample.n) / 2


@np.errstate(all="ignore")
def overlap(both: Sequence[Sequence[Plausible]], level: float | None) -> Estimate:
    """Of each sample's average curve. With no `level`, it has no interval."""
    edges = np.unique(np.concatenate([_edges(e.plan, e.states[:1]) for own in both for e in own]))
    rng = np.random.default_rng(0)
    (a, a_drawn), (b, b_drawn) = (_curves(own, edges, rng) for own in both)
    gap = float(abs(a - b).sum() / 2)
    if level is None:
        return Estimate(None, "overlap", 1 - gap)
    count = min(len(a_drawn), len(b_drawn))
    drawn = a_drawn[:count] - b_drawn[:count]
    apart = abs(drawn).sum(axis=1) / 2 - gap
    low, high = np.quantile(apart, [(1 - level) / 2, (1 + level) / 2]).tolist()
    # Noise alone sets equal curves this far apart, so a gap that is no wider may be none.
    noise = float(np.quantile(abs(drawn - (a - b)).sum(axis=1) / 2, (1 + level) / 2))
    least = min(gap + min(low, -high), math.sqrt(max(gap * gap - noise * noise, 0.0)))
    limits = max(1 - gap - high, 0.0), min(1 - least, 1.0)
    return Estimate(None, "overlap", 1 - gap, None, float(apart.std()), *limits)


def _curves(
    models: Sequence[Plausible], edges: Floats, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """The mass between each two edges: on average, and (draw, piece) in a shuffled order."""
    found = [_masses(each.plan, each.states, edges) for each in models]
    drawn = np.concatenate([each[1:] for each in found])
    average = np.array([each.share for each in models]) @ [each[0] for each in found]
    return average, rng.permutation(drawn)


def _states(fitted: Fitted, limits: Limits, rng: np.random.Generator, share: float) -> Floats:
    """The fit's own state, then draws with its covariance. Rates are per unit of exposure."""
    plan, df, draws = fitted.solution.plan, float(limits.df[0]), round(share * policy.OVERLAP_DRAWS)
    steps = rng.normal(size=(draws, plan.n_free)) @ principal_steps(limits.covariance[0])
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
