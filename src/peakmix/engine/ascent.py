"""Taking members uphill on the right grids: roughly to find maxima, precisely to finish them."""

from collections.abc import Iterator

import numpy as np

from peakmix.arrays import Bools, Floats, Ints
from peakmix.engine.grid import Grid
from peakmix.engine.layout import Layout
from peakmix.engine.likelihood import IMPOSSIBLE, chunks
from peakmix.engine.moments import moment_step
from peakmix.engine.newton import GiveUp, climb
from peakmix.engine.problem import ROUGH_DETAIL, Members, Problem, best_of_each
from peakmix.engine.starts import cover
from peakmix.engine.tether import Tether
from peakmix.model.parameters import NARROWEST

UNFINISHED = 2.0  # what a member that was stopped early is assumed to have left to gain
_ROUGH_TOLERANCE = 1e-4
_ROUGH_STEPS = 40
_FAR_BELOW = 5.0


def explore(
    problem: Problem,
    sample: Ints,
    states: Floats,
    bar: Floats | None = None,
    em_steps: int = 3,
    reseed: bool = False,
    quorum: int = 0,
) -> Members:
    """Climb from each start to near its maximum, after a few EM steps.

    A member is dropped once it is clearly not going to reach its sample's `bar`, and paused once
    it heads for a spike or an edge. With `reseed`, the EM steps also move unknown shifts. Once
    a `quorum` of a sample's members have met at one maximum, those far below it are dropped too.
    """
    layout = problem.layout
    found = Members.untried(sample, states)
    for grid, own, level in _by_grid(problem, problem.levels(states, False), False):
        rows, start = sample[own], states[own]
        for _ in range(em_steps):
            steps = chunks(layout, grid, start, rows)
            start = np.concatenate(
                [moment_step(layout, e.grid, e.states, e.responsibilities(), reseed) for e in steps]
            )
            start = cover(problem, rows, start) if reseed else start
        give_up = _pause_rule(layout, level, None if bar is None else bar[rows])
        vote = _Vote(problem, rows, quorum, give_up)
        result = climb(
            layout,
            grid,
            start,
            rows,
            tolerance=_ROUGH_TOLERANCE,
            most_steps=_ROUGH_STEPS,
            give_up=vote if quorum else give_up,
        )
        paused = result.too_sharp | _heading_out(layout, result.states, level)
        promise = np.where(paused, UNFINISHED + result.gain, np.minimum(10 * result.gain, 1.0))
        loglik = np.where((result.loglik > IMPOSSIBLE) & ~vote.outvoted, result.loglik, -np.inf)
        found[own] = Members(rows, result.states, loglik, promise, np.zeros(len(rows), bool))
    return found


def finish(
    problem: Problem,
    sample: Ints,
    states: Floats,
    held: Bools | None = None,
    give_up: GiveUp | None = None,
    tether: Tether | None = None,
    tolerance: float = 1e-8,
    most_steps: int = 300,
) -> Members:
    """Climb to the maximum itself, moving to finer grids as peaks sharpen."""
    layout = problem.layout
    found = Members.untried(sample, states)
    held = np.zeros((len(states), layout.n_free), bool) if held is None else held.copy()
    levels = problem.levels(states, True)
    waiting = np.arange(len(states))
    while len(waiting):
        again = []
        for grid, own, _ in _by_grid(problem, levels[waiting], True):
            own = waiting[own]
            result = climb(
                layout,
                grid,
                found.states[own],
                sample[own],
                held=held[own],
                tolerance=tolerance,
                most_steps=most_steps,
                tether=None if tether is None else tether[own],
                give_up=None if give_up is None else _among(own, give_up),
            )
            found.states[own], found.loglik[own] = result.states, result.loglik
            found.promise[own] = np.where(result.converged, 0.0, result.gain + 1e-9)
            again.append(own[result.too_sharp])
        waiting = np.concatenate(again)
        if len(waiting):
            # At the finest level that the data can tell apart, hold the width and fit the rest.
            stopped = waiting[levels[waiting] <= problem.floor]
            holds = _sharpening(layout, found.states[stopped], problem.floor) & ~held[stopped]
            held[stopped] |= holds
            found.collapsed[stopped] = True
            waiting = np.setdiff1d(waiting, stopped[~holds.any(axis=1)])
            finer = np.minimum(levels[waiting] / 2, problem.levels(found.states[waiting], True))
            levels[waiting] = np.maximum(finer, problem.floor)
    if layout.circular:
        found.collapsed[:] |= layout.widths(found.states).min(axis=1) < 1.01 * NARROWEST
    return found


def runaways(layout: Layout, states: Floats) -> Bools:
    """(member, free slot): past the size at which a parameter is taken to be running away."""
    return abs(states[:, : layout.n_free]) > layout.runaway


def _among(own: Ints, give_up: GiveUp) -> GiveUp:
    return lambda members, states, loglik, gain: give_up(own[members], states, loglik, gain)


def _by_grid(
    problem: Problem, levels: Floats, precise: bool
) -> Iterator[tuple[Grid, Ints, Floats]]:
    """Each distinct grid, with its members and their levels."""
    wanted: dict[Grid, Bools] = {}
    for level in set(levels.tolist()):
        grid = problem.grid(level, precise)
        wanted[grid] = wanted.get(grid, False) | (levels == level)
    for grid, chosen in wanted.items():
        yield grid, np.flatnonzero(chosen), levels[chosen]


def _heading_out(layout: Layout, states: Floats, level: Floats) -> Bools:
    if not layout.circular:
        return np.zeros(len(states), bool)
    out: Bools = layout.widths(states).min(axis=1) < 0.6 * level
    return out | runaways(layout, states).any(axis=1) if layout.can_run_away else out


def _pause_rule(layout: Layout, level: Floats, bar: Floats | None) -> GiveUp:
    steps = 0

    def give_up(members: Ints, states: Floats, loglik: Floats, gain: Floats) -> Bools:
        nonlocal steps
        steps += 1
        out = _heading_out(layout, states, level[members])
        if bar is not None and steps > 2:
            out |= loglik + 8 * gain + 3 < bar[members]
        return out

    return give_up


class _Vote:
    """Without this, most of the time goes on starts that take the long way to the same top."""

    def __init__(self, problem: Problem, sample: Ints, quorum: int, other: GiveUp) -> None:
        self.layout, self.sample, self.quorum, self.other = problem.layout, sample, quorum, other
        self.samples = int(sample.max()) + 1
        self.tops = np.full(len(sample), -np.inf)
        self.outvoted = np.zeros(len(sample), bool)
        self.bar = np.full(self.samples, -np.inf)

    def __call__(self, members: Ints, states: Floats, loglik: Floats, gain: Floats) -> Bools:
        arrived = gain < 10 * _ROUGH_TOLERANCE
        if arrived.any():
            # A narrow peak may yet be set aside, and then the others will be needed.
            arrived &= self.layout.widths(states).min(axis=1) > 1.2 * ROUGH_DETAIL
            self.tops[members[arrived]] = loglik[arrived]
            best = best_of_each(self.sample, self.tops, self.samples)
            votes = np.bincount(self.sample, self.tops > best[self.sample] - 0.01)
            self.bar = np.where(votes >= self.quorum, best - _FAR_BELOW, -np.inf)
        behind = (loglik < self.bar[self.sample[members]]) & ~arrived
        self.outvoted[members[behind]] = True
        return behind | self.other(members, states, loglik, gain)


def _sharpening(layout: Layout, states: Floats, floor: float) -> Bools:
    """(member, free slot): what makes a component sharper than `floor`."""
    sharp = (layout.details(states) < floor) @ layout.uses[:, : layout.n_free]
    narrow = (layout.widths(states) < 2 * floor) @ layout.uses[:, : layout.n_free]
    shapes = layout.estimated("length", "plain")[: layout.n_free]
    return sharp & shapes & (narrow | (layout.runaway < np.inf))
