"""Searching an easier problem that has the same maxima, for long or truncated tables of counts."""

from typing import cast

import numpy as np

from peakmix.arrays import Floats
from peakmix.data.cells import CountCells
from peakmix.engine.ascent import finish
from peakmix.engine.count_grids import shortened
from peakmix.engine.layout import Layout
from peakmix.engine.likelihood import IMPOSSIBLE
from peakmix.engine.moments import set_weights
from peakmix.engine.problem import Problem
from peakmix.engine.search import Leaders, search

_FINE_BINS = 250


def search_easily(problem: Problem, extra: Floats) -> Leaders:
    """`search`, by way of a stand-in where there is one.

    Under a window, a component that slides out of sight must gain weight to hold its cases, and
    Newton's method crawls along that curved ridge. Its share of the cases seen hardly moves, so
    those shares stand in for the weights.
    """
    layout = problem.layout
    if layout.circular:
        return search(problem, extra)
    samples = cast(list[CountCells], problem.samples)
    truncated = samples[0].window is not None and samples[0].exposure is None
    truncated &= layout.n_weights == len(layout.families)
    short = samples if len(layout.shift_slots) else [shortened(c, _FINE_BINS) for c in samples]
    if not truncated and short == samples:
        return search(problem, extra)
    if truncated and all(each.window and each.window[0] > 0 for each in samples):
        layout = layout.in_sight
    extra = layout.within_bounds(extra) if len(extra) else extra
    leaders = search(Problem(layout, short, each_truncated=truncated), extra)
    best = leaders.members
    if short != samples:
        exact = Problem(layout, samples, each_truncated=truncated)
        best[best.sample] = finish(exact, best.sample, best.states)
    if truncated:
        _weigh_all_cases(layout, problem.log_seen(best.states), best.states)
    return leaders


def _weigh_all_cases(layout: Layout, log_seen: Floats, states: Floats) -> None:
    log_weights = np.where(
        log_seen > IMPOSSIBLE, np.log(layout.weights(states)) - log_seen, -np.inf
    )
    set_weights(layout, states, np.exp(log_weights - log_weights.max(axis=1, keepdims=True)))
