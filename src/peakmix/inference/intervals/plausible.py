"""From every plausible maximum, across shifts and skews, to the limits of profile intervals."""

import numpy as np

from peakmix import policy
from peakmix.arrays import Bools, Floats, Ints
from peakmix.fitting import Candidates, Problem, Solution, matched, polish, set_moments, survey
from peakmix.inference.intervals import validity
from peakmix.inference.intervals.limits import Limits
from peakmix.inference.intervals.profile import find_contour


def include_profiles(
    limits: Limits, fits: Ints, states: Floats, held: Bools, drop: Floats, wanted: Bools
) -> None:
    """Widen these fits' intervals to all values within their `drop` of the maximum."""
    quantities, problem, plan = limits.quantities, limits.quantities.problem, limits.quantities.plan
    tops, floor = polish(problem, fits, states[fits], np.ones_like(held[fits])), -drop
    floor[fits] += tops.loglik
    if len(plan.shift_slots):
        tops = _other_shifts(problem, tops, floor, limits.plausible)
    if plan.can_run_away:
        tops += _other_skews(problem, tops, held, floor)
    fit, states, endless = tops.sample, tops.states, np.zeros((*limits.why.shape, 2), bool)
    if plan.n_free:
        base, states, unbounded = find_contour(quantities, tops, held[fit], floor[fit], wanted[fit])
        np.logical_or.at(endless, fit, unbounded)
        fit, states = fit[base], matched(plan, states, tops.states[base])
    values = quantities.values(states, fit)
    limits.include(fit, values)
    validity.rule_out_by_plausible(limits, fit, states, values)
    # Only a place that really went far can have gone all the way round.
    arms = np.stack([limits.estimate - limits.lower, limits.upper - limits.estimate], 2)
    endless &= ~quantities.places[:, None] | (arms > np.pi / 2)
    limits.lower[:] = np.where(endless[..., 0], quantities.lower, limits.lower)
    limits.upper[:] = np.where(endless[..., 1], quantities.upper, limits.upper)
    # A large upper bound only stands for infinity.
    limits.upper[(limits.upper >= 0.99 * quantities.upper) & (quantities.upper > 10)] = np.inf


def _other_shifts(
    problem: Problem, tops: Candidates, floor: Floats, sets: list[dict[int, tuple[int, ...]]]
) -> Candidates:
    """Maxima spread across the plausible shifts, whose values are put in each fit's `sets`."""
    found = survey(problem, tops, float((tops.loglik - floor[tops.sample]).max()))
    found = found[found.loglik >= floor[found.sample]]
    found, bases = found[np.lexsort((-found.loglik, found.sample))], set()
    for fit in tops.sample.tolist():
        start, end = found.sample.searchsorted([fit, fit + 1])
        for slot in problem.plan.shift_slots.tolist():
            values, first = np.unique(found.states[start:end, slot], return_index=True)
            spread = np.rint(np.linspace(0, len(values) - 1, policy.PROFILED_SHIFTS)).astype(int)
            bases |= {start, *(start + first[spread]).tolist()}
            if values[-1] - values[0] < policy.LISTED_SHIFTS:
                sets[fit][slot] = tuple(values.astype(int).tolist())
    chosen = found[np.array(sorted(bases))]
    return polish(problem, chosen.sample, chosen.states)


def _other_skews(problem: Problem, tops: Candidates, held: Bools, floor: Floats) -> Candidates:
    """Plausible maxima that a profile from the best would not reach, as across a skew of 0."""
    plan, start = problem.plan, tops[np.arange(len(tops)).repeat(len(policy.OTHER_SKEWS))]
    mean, sd = plan.moments(start.states)
    skews = np.tile(policy.OTHER_SKEWS, len(tops))[:, None]
    start.states[:, np.flatnonzero(plan.runaway < np.inf)] = skews
    states = set_moments(plan, start.states, np.nan_to_num(mean), sd, validity.skewed(plan)[None])
    found = polish(problem, start.sample, states, held[start.sample], tolerance=1e-5, most_steps=30)
    is_new = (found.loglik > floor[found.sample]) & (abs(found.loglik - start.loglik) > 1e-2)
    return found[found.top(np.where(is_new & ~found.collapsed, found.loglik, -np.inf), 2, 1e-2)]


@np.errstate(all="ignore")
def shift_profiles(solution: Solution, drop: float) -> dict[int, tuple[Floats, Floats]]:
    """For each unknown shift's slot, its values and the fall in log-likelihood at each."""
    top = polish(solution.problem, np.zeros(1, np.intp), solution.state[None])
    found, profiles = survey(solution.problem, top, drop), {}
    found = found[
        found.top(np.where(found.loglik > top.loglik - 2 * drop, found.loglik, -np.inf), len(found))
    ]
    for slot in solution.plan.shift_slots.tolist():
        values, first = np.unique(found.states[:, slot], return_index=True)
        profiles[slot] = values, (top.loglik - found.loglik[first]).clip(0)
    return profiles
