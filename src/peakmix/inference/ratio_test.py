"""The bootstrap likelihood-ratio test. Between mixtures, the ratio does not follow χ²."""

import math
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from peakmix.arrays import Floats
from peakmix.engine.fitted import Fitted
from peakmix.engine.solution import Solution
from peakmix.engine.solve import solve_each
from peakmix.errors import InputError
from peakmix.inference.bins import Bins, SeriesBins, bins_of
from peakmix.inference.bootstrap import pieces_of, tail_share
from peakmix.inference.pooling import pooled
from peakmix.inference.records import Test
from peakmix.inference.seasons import LEAST_SEASONS, Seasons
from peakmix.inference.simulation import piece_size, simulate_like
from peakmix.model.components import Model
from peakmix.model.families import Poisson, VonMises
from peakmix.work import run_pieces


def with_one_more(model: Model) -> Model:
    """The model with one more peak, like its last but with everything estimated."""
    peaks = [each for each in model.terms if each.parameters]
    extra = type(peaks[-1])() if peaks else VonMises() if model.circular else Poisson()
    if all(isinstance(each.weight, float) for each in model.terms):
        freed: dict[str, Any] = {"weight": None}
        model = Model(tuple(replace(each, **freed) for each in model.terms))
    return model + extra


def ratio_test(
    name: str,
    simpler: Fitted,
    richer: Fitted,
    replicates: int,
    seed: int,
    executor: Executor | None = None,
) -> Test:
    """Both models are fitted in full to each of `replicates` samples drawn from the simpler."""
    df = richer.solution.layout.n_parameters - simpler.solution.layout.n_parameters
    if df < 1:
        raise InputError(
            f"{richer.model} has no more parameters than {simpler.model}, so there is nothing to "
            "test. Give the simpler model first."
        )
    statistic = _ratio(simpler.solution, richer.solution)
    if math.isnan(statistic):
        return Test(name, statistic, df, math.nan, ("A fit is degenerate.",))
    bins = bins_of(simpler)
    pieces = pieces_of(replicates, piece_size(bins), seed)
    work = partial(_piece, bins, richer.model)
    simulated = np.concatenate(list(run_pieces(work, pieces, executor, "Testing")))
    simulated = simulated[~np.isnan(simulated)]
    notes = [
        f"{richer.model} against {simpler.model}, with the p-value from {len(simulated):,} "
        "samples drawn from the simpler fit."
    ]
    if failed := replicates - len(simulated):
        notes.append(f"{failed:,} more samples had no regular maximum, and were left out.")
    if isinstance(bins, SeriesBins):
        simulated, allowance = _for_seasons(simulated, bins, richer, seed)
        notes += allowance
    return Test(name, statistic, df, tail_share(simulated, statistic), tuple(notes))


def _for_seasons(
    simulated: Floats, bins: SeriesBins, richer: Fitted, seed: int
) -> tuple[Floats, list[str]]:
    """Stretch the ratios of independent cases by how much more the seasons vary."""
    beside_richer = Seasons(bins.seasons.series, richer.solution)
    if bins.seasons.count < LEAST_SEASONS:
        dispersion = beside_richer.dispersion
        return simulated * dispersion, [f"It allows for a dispersion of {dispersion:.3g}."] * (
            dispersion > 1
        )
    runs = pooled(bins.expected, max(5.0, bins.expected.sum() / 26))
    excess = bins.seasons.excess_towards(beside_richer, runs[bins.of_span])
    if excess is None:
        return simulated, []
    doubt = np.random.default_rng([seed, 1, 1]).chisquare(excess.df, len(simulated)) / excess.df
    return simulated * excess.each / doubt, [excess.note]


def _ratio(simpler: Solution | InputError, richer: Solution | InputError) -> float:
    if isinstance(simpler, InputError) or isinstance(richer, InputError):
        return math.nan
    if "degenerate" in (simpler.status, richer.status):
        return math.nan
    return max(2 * (richer.loglik - simpler.loglik), 0.0)


def _piece(bins: Bins, richer: Model, piece: tuple[int, list[int]]) -> Floats:
    count, seed = piece
    with np.errstate(all="ignore"):
        drawn = simulate_like(bins, np.random.default_rng(seed), count)
    samples = [(bins.fitted.sample.axis, cells) for cells in drawn]
    fits = (solve_each(model, samples) for model in (bins.fitted.model, richer))
    return np.array(list(map(_ratio, *fits)))
