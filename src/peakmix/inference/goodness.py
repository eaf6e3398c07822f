"""Tests of a fit against its data."""

import math
from concurrent.futures import Executor
from functools import partial

import numpy as np
from scipy import special

from peakmix.arrays import Floats
from peakmix.data.cells import Cells, CycleCells
from peakmix.engine.curve import Curve
from peakmix.engine.fitted import Fitted
from peakmix.engine.problem import Problem
from peakmix.errors import InputError
from peakmix.inference.bins import Bins, CountBins, CycleBins, SeriesBins, bins_of
from peakmix.inference.bootstrap import pieces_of, refit, tail_share
from peakmix.inference.information import Information
from peakmix.inference.pooling import pooled
from peakmix.inference.records import Test
from peakmix.inference.simulation import piece_size, simulate_like
from peakmix.work import run_pieces

LEAST_EXPECTED = 5.0
_FEW_BINS = 60
_FINE_ENOUGH = 0.036  # radians: angles rounded to 2° serve as exact for Watson's test


class _ChiSquared:
    """Pearson's statistic, less the part that refitting to the pooled bins would remove.

    That part (Dzhaparidze and Nikulin) is 0 when nothing was pooled. Without it, a fit to
    finer data than the bins would be rejected too often.
    """

    def __init__(self, bins: Bins) -> None:
        self.bins = bins
        self.run = pooled(bins.expected, _least_expected(bins))
        self.firsts = np.flatnonzero(np.diff(self.run, prepend=-1))
        expected = self._pooled(bins.expected)
        covariance = np.diag(expected) - np.outer(expected, expected) / expected.sum()
        if isinstance(bins, CountBins) and bins.cells.exposure is not None:
            # Cases with unequal exposures are not draws from one distribution, and vary less.
            shares = self._pooled(bins.shares(bins.fitted.solution.state[None])[0].sum(axis=1))
            covariance = np.diag(expected) - (shares.T * bins.exposures[1]) @ shares
        root = np.sqrt(expected)
        values, vectors = np.linalg.eigh(covariance / np.outer(root, root))
        whiten = (vectors / np.sqrt(values.clip(1e-9)) / root[:, None])[:, values > 1e-9]
        absorbed = self._pooled(_slopes(bins)) @ whiten
        absorbed /= np.linalg.norm(absorbed, axis=1, keepdims=True) + 1e-300
        free = (
            np.linalg.svd(absorbed)[2][len(absorbed) :]
            if absorbed.size
            else np.eye(whiten.shape[1])
        )
        self.contrasts = whiten @ free.T  # (run, degree of freedom)

    def _pooled(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.firsts, axis=-1)

    def of(self, observed: Floats, expected: Floats) -> Floats:
        found: Floats = ((self._pooled(observed - expected) @ self.contrasts) ** 2).sum(axis=-1)
        return found

    def __call__(self, samples: list[Cells], states: Floats) -> Floats:
        observed = np.array([self.bins.tally(each) for each in samples])
        expected = self.bins.expected_at(states)
        return self.of(observed, expected * (observed.sum(axis=1) / expected.sum(axis=1))[:, None])


def _least_expected(bins: Bins) -> float:
    expected, n = bins.expected, float(bins.expected.sum())
    if len(expected) > _FEW_BINS and (
        isinstance(bins, CycleBins) or (expected >= LEAST_EXPECTED).sum() > _FEW_BINS
    ):
        return max(LEAST_EXPECTED, n / min(2 * n**0.4, _FEW_BINS))  # Moore's number of bins
    # Twelve well-filled months stand as they are, though one or two expect few.
    is_dense = isinstance(bins, CycleBins) and len(expected) <= 24 and n >= 10 * len(expected)
    return 1.0 if is_dense and expected.min() >= 1 else LEAST_EXPECTED


def _slopes(bins: Bins) -> Floats:
    """(parameter, bin): how the expected cases move with each parameter that is not on a bound."""
    solution = bins.fitted.solution
    layout, state = solution.layout, solution.state[None]
    held = (solution.on_bound | solution.unidentified)[None]
    if held.all():
        return np.zeros((0, len(bins.start)))
    information = Information(solution.problem, np.zeros(1, np.intp), state, held)
    steps = 1e-3 * information.axes()
    moved = layout.moved(state.repeat(2 * len(steps), axis=0), np.vstack([steps, -steps]))
    above, below = (
        np.split(bins.expected_at(layout.within_bounds(moved)), 2)
        if len(steps)
        else np.zeros((2, 0, len(bins.start)))
    )
    slopes: Floats = above - below
    return slopes


def chi_squared(
    fitted: Fitted, replicates: int | None = None, seed: int = 0, executor: Executor | None = None
) -> Test:
    """With `replicates`, the p-value is by parametric bootstrap."""
    if fitted.solution.status == "degenerate":
        return Test("chi-squared", math.nan, math.nan, math.nan, ("The fit is degenerate.",))
    bins = bins_of(fitted)
    with np.errstate(all="ignore"):
        test = _ChiSquared(bins)
    statistic, df = float(test.of(bins.observed, bins.expected)), test.contrasts.shape[1]
    if df < 1:
        note = "The data have too few well-filled bins to test so many parameters."
        return Test("chi-squared", statistic, 0, math.nan, (note,))
    p_value, notes = float(special.chdtrc(df, statistic)), []
    excess = bins.seasons.excess(test.run[bins.of_span]) if isinstance(bins, SeriesBins) else None
    if excess is not None:
        p_value = float(special.fdtrc(excess.directions, excess.df, statistic / excess.total))
        notes.append(excess.note)
    elif replicates is not None:
        simulated = _simulated(bins, test, replicates, seed, executor)
        p_value = tail_share(simulated, statistic)
        notes += _bootstrap_notes(len(simulated), replicates)
    return Test("chi-squared", statistic, df, p_value, tuple(notes))


class _Watson:
    def __init__(self, fitted: Fitted) -> None:
        self.layout, self.offsets = fitted.solution.layout, fitted.mixture.offsets

    def __call__(self, samples: list[Cells], states: Floats) -> Floats:
        """U² = n ∫ (Fₙ − F − their mean difference)² dF, summed exactly between the values."""
        found = []
        for cells, state in zip(samples, states, strict=True):
            assert isinstance(cells, CycleCells)
            order, n = cells.centre.argsort(), cells.weights.sum()
            curve = Curve(self.layout, state[None], offsets=self.offsets)
            u = np.concatenate([[0.0], curve.at(cells.centre[order][None])[0][0], [1.0]])
            steps = np.append(0.0, cells.weights[order].cumsum() / n)
            before, after = steps - u[:-1], steps - u[1:]
            mean = (before**2 - after**2).sum() / 2
            found.append(n * ((before**3 - after**3).sum() / 3 - mean * mean))
        return np.array(found)


def watson(fitted: Fitted, replicates: int, seed: int, executor: Executor | None = None) -> Test:
    """Watson's U². Its tables do not allow for estimated mixtures, so p is by bootstrap."""
    cells = fitted.sample.cells
    if not has_watson(fitted):
        raise InputError(
            "Watson's test needs exact or finely rounded angles, with no dates and the whole cycle "
            "watched evenly. Use the χ² test."
        )
    test = _Watson(fitted)
    with np.errstate(all="ignore"):
        statistic = float(test([cells], fitted.solution.state[None])[0])
    simulated = _simulated(bins_of(fitted), test, replicates, seed, executor)
    notes = _bootstrap_notes(len(simulated), replicates)
    return Test("Watson's U²", statistic, math.nan, tail_share(simulated, statistic), tuple(notes))


def has_watson(fitted: Fitted) -> bool:
    cells = fitted.sample.cells
    is_even = (
        isinstance(cells, CycleCells) and cells.watched is None and cells.width.max() < _FINE_ENOUGH
    )
    return bool(is_even) and fitted.sample.series is None


def _simulated(
    bins: Bins, test: _ChiSquared | _Watson, replicates: int, seed: int, executor: Executor | None
) -> Floats:
    pieces = pieces_of(replicates, piece_size(bins), seed)
    return np.concatenate(
        list(run_pieces(partial(_piece, bins, test), pieces, executor, "Testing"))
    )


def _piece(bins: Bins, test: _ChiSquared | _Watson, piece: tuple[int, list[int]]) -> Floats:
    (count, seed), solution = piece, bins.fitted.solution
    layout = solution.layout.tamed
    with np.errstate(all="ignore"):
        samples = simulate_like(bins, np.random.default_rng(seed), count)
        start = layout.within_bounds(solution.state[None])[0]
        states, sound = refit(Problem(layout, samples), count, start, solution.unidentified)
        return test(samples, states)[sound]


def _bootstrap_notes(succeeded: int, replicates: int) -> list[str]:
    failed = f"; {replicates - succeeded:,} more found no regular maximum" * (
        succeeded < replicates
    )
    return [f"The p-value is from {succeeded:,} samples drawn from the fit{failed}."]
