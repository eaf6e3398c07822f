"""The papers' procedure (their start, plain EM, their stop) and the complete-data estimate."""

from dataclasses import dataclass

import numpy as np

from peakmix.arrays import Floats, Ints
from peakmix.engine.grid import Grid
from peakmix.engine.layout import Layout
from peakmix.engine.likelihood import Evaluation, chunks, logliks
from peakmix.engine.moments import moment_step, set_moments
from peakmix.engine.newton import climb
from peakmix.engine.problem import Members, Problem
from peakmix.engine.starts import lowest_counts, quantiles, whole_sample_states
from peakmix.errors import InputError
from peakmix.model.parameters import NARROWEST

LEAST_GAIN = 1e-9
MOST_ITERATIONS = 100


@dataclass(frozen=True, eq=False)
class Trace:
    states: Floats  # (iteration, slot); row 0 is the start
    loglik: Floats  # (iteration,)


def run_em(problem: Problem, start: Floats | None = None) -> tuple[Members, list[Trace]]:
    """Iterate until the log-likelihood gains less than 1e-9, or 100 times."""
    layout, samples = problem.layout, len(problem.samples)
    _refuse_unknown_shifts(layout, 'method="em"')
    states = _paper_start(problem) if start is None else np.tile(start, (samples, 1))
    history = np.zeros((samples, MOST_ITERATIONS + 1, states.shape[1]))
    scores = np.zeros((samples, MOST_ITERATIONS + 1))
    lengths, moving = np.zeros(samples, np.intp), np.arange(samples)
    gain = np.full(samples, np.inf)
    for iteration in range(MOST_ITERATIONS + 1):
        parts = chunks(layout, problem.grid_for(states), states, moving)
        loglik, following = map(
            np.concatenate, zip(*((each.loglik, _m_step(each)) for each in parts), strict=True)
        )
        history[moving, iteration], scores[moving, iteration] = states, loglik
        lengths[moving] += 1
        if iteration:
            gain[moving] = loglik - scores[moving, iteration - 1]
        going = gain[moving] >= LEAST_GAIN
        moving, states = moving[going], following[going]
        if not len(moving):
            break
    everyone = np.arange(samples)
    final = history[everyone, lengths - 1]
    members = Members(
        everyone,
        final,
        scores[everyone, lengths - 1],
        np.where(gain < LEAST_GAIN, 0.0, gain),
        layout.widths(final).min(axis=1) < max(1.01 * NARROWEST, 0.7 * problem.floor),
    )
    return members, [Trace(history[i, :size], scores[i, :size]) for i, size in enumerate(lengths)]


def complete_data(problem: Problem, labels: list[Ints]) -> Members:
    """The maximum when each cell's component is known. The problem must not merge cells."""
    layout = problem.layout
    _refuse_unknown_shifts(layout, "An estimate from labels")
    everyone = np.arange(len(labels))
    states = whole_sample_states(problem)
    result = Members.untried(everyone, states)
    grid = None
    # A sharp peak may call for a finer grid than its start did.
    while grid is not (grid := problem.grid_for(result.states)) and not result.collapsed.all():
        assert grid.source is not None
        own = np.array([label[index] for label, index in zip(labels, grid.source, strict=True)])
        shares = (own[:, None] == np.arange(len(layout.families))[:, None]).astype(float)
        labelled = grid.labelled(shares)
        states = result.states
        if result.loglik[0] == -np.inf:
            states = _seeded_by_labels(layout, labelled, states)
        top = climb(layout, labelled, states)
        result.states[:] = top.states
        result.promise[:] = np.where(top.converged, 0.0, top.gain + 1e-9)
        result.loglik[:] = logliks(layout, grid, top.states, everyone)
        result.collapsed[:] = layout.widths(top.states).min(axis=1) < 1.01 * NARROWEST
    return result


def _seeded_by_labels(layout: Layout, labelled: Grid, states: Floats) -> Floats:
    """Moments of each component's own cells, begun in whichever way suits them best."""
    assert labelled.log_allowed is not None
    shares = np.exp(labelled.log_allowed[:, layout.term_components]) / labelled.order
    states = moment_step(
        layout, labelled, states, shares / layout.gather.sum(1)[layout.term_components, None]
    )
    one = np.ones(())
    ways = max(len(family.seeds(one, one)) for family in layout.families)
    if ways == 1:
        return states
    mean, sd = layout.moments(states)
    tries = [
        climb(layout, labelled, set_moments(layout, states, mean, sd, seed=way))
        for way in range(ways)
    ]
    best = np.argmax([each.loglik for each in tries], axis=0)
    chosen: Floats = np.array([each.states for each in tries])[best, np.arange(len(states))]
    return chosen


def _m_step(expected: Evaluation) -> Floats:
    """The complete-data estimate, with the responsibilities in place of labels."""
    layout, grid = expected.layout, expected.grid
    closed_form = (
        all(family.moments_are_mle for family in layout.families)
        and grid.last is None
        and layout.uses.sum(axis=0).max() <= 1
    )
    if closed_form:
        return moment_step(layout, grid, expected.states, expected.responsibilities())
    return climb(layout, grid.labelled(expected.memberships()), expected.states).states


def _paper_start(problem: Problem) -> Floats:
    """Cut the data at the shifts and take each part's moments.

    Where shifts do not tell the components apart, they take equal shares of the data in turn.
    """
    layout = problem.layout
    states = whole_sample_states(problem)
    grid = problem.grid_for(states)
    placed = np.flatnonzero([len(slots) > 0 for slots in layout.slots])
    if layout.circular and len(placed) < 2:
        mean, sd = layout.moments(states)
        return set_moments(layout, states, np.nan_to_num(mean), sd / min(len(layout.families), 2))
    cuts = lowest_counts(layout, states)[:, placed]
    if layout.circular or len(np.unique(cuts[0])) < len(placed):
        ranks = np.argsort(np.argsort(cuts[0], kind="stable"))
        cuts = np.where(ranks > 0, quantiles(grid, ranks / len(placed)), -np.inf)
    values = grid.x if grid.exposure is None else grid.x / grid.exposure
    reached = np.where(values[:, None] >= cuts[:, :, None], cuts[:, :, None].clip(-1e300), -np.inf)
    shares = np.zeros((len(states), len(layout.families), values.shape[1]))
    shares[:, placed] = reached.argmax(axis=1)[:, None] == np.arange(len(placed))[:, None]
    shares[:, np.setdiff1d(np.arange(len(layout.families)), placed)] = 1 / len(layout.families)
    # A part that holds no data, or only its lowest value, would never be left by EM.
    empty = np.vecdot(shares, grid.per_node(grid.weights)[:, None].clip(0)) == 0
    shares[empty] = 1e-3
    states = moment_step(layout, grid, states, shares[:, layout.term_components])
    rates = layout.estimated("rate")
    states[:, rates] = np.maximum(states[:, rates], 1e-3)
    return states


def _refuse_unknown_shifts(layout: Layout, what: str) -> None:
    if len(layout.shift_slots):
        raise InputError(
            f"{what} needs known shifts, as in shiftedpoisson(shift=4). "
            "The default method estimates them."
        )
