"""The data's own mean direction and circular variance, which need no model."""

import numpy as np

from peakmix.arrays import Floats
from peakmix.data.cells import CycleCells
from peakmix.engine.cycle_grids import watch_profile


def own_moments(cells: CycleCells) -> tuple[Floats, Floats]:
    """The two values, and their standard errors for independent cases.

    Cases count inversely to how long their part of the cycle was watched. If some part never was,
    neither is defined.
    """
    each = np.ones(len(cells.weights))
    if cells.watched is not None:
        edges, profile = watch_profile(cells.watched)
        if np.diff(edges)[profile == 0].sum() > 0.02:
            return np.full(2, np.nan), np.full(2, np.nan)
        level = profile[(np.searchsorted(edges, cells.centre) - 1).clip(0, len(profile) - 1)]
        each = 1 / np.where(level > 0, level, profile.max())
    each /= each @ cells.weights
    turns = np.exp(1j * cells.centre)
    resultant = turns @ (each * cells.weights)
    length = abs(resultant)
    if length < 1e-12:
        return np.array([np.nan, 1.0]), np.full(2, np.nan)
    turns *= length / resultant
    deviations = np.array([turns.imag / length, turns.real - length]) * each
    return np.array([np.angle(resultant), max(1 - length, 0.0)]), np.sqrt(
        deviations**2 @ cells.weights
    )
