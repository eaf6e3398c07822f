"""From the rim of each plausible maximum to the limits of intervals."""

import numpy as np

from peakmix.arrays import Bools, Floats, Ints
from peakmix.engine.ascent import finish
from peakmix.engine.moments import set_moments
from peakmix.engine.ordering import matched
from peakmix.engine.problem import Members, Problem, top_of_each
from peakmix.inference.limits import Limits
from peakmix.inference.profile import find_rim
from peakmix.inference.shift_sets import plausible_shifts
from peakmix.inference.withholding import skewed, withhold_by_plausible

_OTHER_SHAPES = (-8.0, -1.5, 1.5, 8.0)


def include_profiles(limits: Limits, fits: Ints, states: Floats, held: Bools, drop: Floats) -> None:
    """Widen these fits' intervals to all values within their `drop` of the maximum."""
    quantities = limits.quantities
    problem, layout = quantities.problem, quantities.layout
    tops = finish(problem, fits, states[fits], np.ones_like(held[fits]))
    floor = np.zeros(len(states))
    floor[fits] = tops.loglik - drop[fits]
    if len(layout.shift_slots):
        tops, sets = plausible_shifts(problem, tops, float(drop.max()))
        for fit, own in zip(fits.tolist(), sets, strict=True):
            limits.plausible[fit] = own
    if layout.can_run_away:
        tops += _other_skews(problem, tops, held, floor)
    _include(limits, tops.sample, tops.states)
    if not layout.n_free:
        return

    rim = find_rim(quantities, tops.sample, tops.states, held[tops.sample], floor[tops.sample])
    _include(limits, tops.sample[rim.base], matched(layout, rim.states, tops.states[rim.base]))
    endless = np.zeros((*limits.estimate.shape, 2), bool)
    np.logical_or.at(endless, tops.sample, rim.endless)
    # Only a place that really went far can have gone all the way round.
    arms = np.stack([limits.estimate - limits.lower, limits.upper - limits.estimate], 2)
    endless &= ~quantities.places[:, None] | (arms > np.pi / 2)
    limits.lower[:] = np.where(endless[..., 0], quantities.lower, limits.lower)
    limits.upper[:] = np.where(endless[..., 1], quantities.upper, limits.upper)
    # A large upper bound is only the engine's stand-in for infinity.
    limits.upper[(limits.upper >= 0.99 * quantities.upper) & (quantities.upper > 10)] = np.inf


def _include(limits: Limits, fit: Ints, states: Floats) -> None:
    values = limits.quantities.values(states, fit)
    limits.include(fit, values)
    withhold_by_plausible(limits, fit, states, values)


def _other_skews(problem: Problem, tops: Members, held: Bools, floor: Floats) -> Members:
    """Plausible maxima that a profile from the best would not reach, as across a skew of 0."""
    layout = problem.layout
    start = tops[np.arange(len(tops)).repeat(len(_OTHER_SHAPES))]
    mean, sd = layout.moments(start.states)
    shapes = np.tile(_OTHER_SHAPES, len(tops))[:, None]
    start.states[:, np.flatnonzero(layout.runaway < np.inf)] = shapes
    changed = np.tile(skewed(layout), (len(start), 1))
    states = set_moments(layout, start.states, np.nan_to_num(mean), sd, changed)
    found = finish(problem, start.sample, states, held[start.sample], tolerance=1e-5, most_steps=30)
    is_new = (found.loglik > floor[found.sample]) & (abs(found.loglik - start.loglik) > 1e-2)
    score = np.where(is_new & ~found.collapsed, found.loglik, -np.inf)
    return found[top_of_each(found.sample, score, 2, 1e-2)]
