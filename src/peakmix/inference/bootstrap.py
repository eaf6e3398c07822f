"""Refits to resampled cases."""

from collections.abc import Iterator
from concurrent.futures import Executor
from functools import partial

import numpy as np

from peakmix.arrays import Bools, Floats
from peakmix.engine.ascent import explore, finish
from peakmix.engine.cycle_grids import CycleGrids
from peakmix.engine.ordering import matched
from peakmix.engine.problem import Members, Problem, top_of_each
from peakmix.engine.shifts import Walker
from peakmix.engine.solution import Solution
from peakmix.work import run_pieces

_PIECE_CELLS = 200_000
_PIECE_REPLICATES = 1_000


def pieces_of(replicates: int, size: int, seed: int) -> list[tuple[int, list[int]]]:
    """The size and seed of each piece of work."""
    starts = range(0, replicates, size)
    return [(min(size, replicates - start), [seed, start]) for start in starts]


def tail_share(simulated: Floats, observed: float) -> float:
    """A bootstrap p-value, which counts the observed sample among the others."""
    return float((1 + (simulated >= observed - 1e-6).sum()) / (1 + len(simulated)))


def multinomial(rng: np.random.Generator, n: float, shares: Floats, count: int) -> Floats:
    """(replicate, cell): weights that sum to `n`, which may be a fraction."""
    cases = min(max(round(n), 1), 10**15)
    if cases > 2 * len(shares) or shares.min() < shares.max():
        drawn = rng.multinomial(cases, shares / shares.sum(), count)
    else:
        # Picking among equals is several times quicker than a binomial draw for each.
        picks = rng.integers(len(shares), size=(count, cases))
        picks += len(shares) * np.arange(count)[:, None]
        drawn = np.bincount(picks.ravel(), minlength=count * len(shares)).reshape(count, -1)
    weights: Floats = drawn.astype(float) * float(n / cases)
    return weights


def refit(problem: Problem, count: int, state: Floats, held: Bools) -> tuple[Floats, Bools]:
    """Each sample's maximum near `state`, with its components matched, and whether it was found."""
    layout, everyone = problem.layout, np.arange(count)
    found = Members.untried(everyone, np.tile(state, (count, 1)))
    if len(layout.shift_slots):
        tried = Walker(problem).walk(explore(problem, everyone, found.states, em_steps=0))
        best = tried[top_of_each(tried.sample, tried.loglik, 1)]
        found[best.sample] = best
    found = finish(problem, everyone, found.states, np.tile(held, (count, 1)), tolerance=1e-5)
    sound = (found.promise < 1e-3) & ~(found.collapsed & problem.grids.exact)
    return matched(layout, found.states, state), sound


def resampled_states(
    solution: Solution, state: Floats, replicates: int, seed: int, executor: Executor | None
) -> Iterator[Floats]:
    """The refits that succeeded, a piece at a time."""
    grids, cells = solution.problem.grids, solution.cells
    if isinstance(grids, CycleGrids):
        (cells,) = grids.merged(float(solution.problem.levels(state[None], True)[0]))
    size = min(max(_PIECE_CELLS // len(cells.weights), 1), _PIECE_REPLICATES)
    work = partial(
        _resample, Problem(solution.layout, [cells], merge=False), state, solution.unidentified
    )
    return run_pieces(work, pieces_of(replicates, size, seed), executor, "Resampling")


def _resample(problem: Problem, state: Floats, held: Bools, piece: tuple[int, list[int]]) -> Floats:
    count, seed = piece
    problem = problem.using(problem.layout.tamed)
    observed = problem.grid_for(state[None]).observed[0]
    weights = multinomial(np.random.default_rng(seed), observed.sum(), observed, count)
    with np.errstate(all="ignore"):
        states, sound = refit(problem.reweighted(weights), count, state, held)
    return states[sound]
