"""Uniform noise on a cycle."""

from dataclasses import dataclass

import numpy as np

from peakmix.arrays import TAU, Floats
from peakmix.model.families.base import CycleFamily, Density, Values, no_derivatives

_LOG_DENSITY = np.array(-np.log(TAU))


@dataclass(frozen=True, repr=False)
class Uniform(CycleFamily):
    """f(θ) = 1 / 2π.

    >>> Uniform(name="background")
    uniform(name=background)
    """

    family = "uniform"
    moments_are_mle = True

    @classmethod
    def density(cls, x: Floats, values: Values) -> Density:
        return _LOG_DENSITY, no_derivatives

    @classmethod
    def draw(cls, rng: np.random.Generator, n: int, values: Values) -> Floats:
        return rng.uniform(0, TAU, n)

    @classmethod
    def moments(cls, values: Values) -> tuple[Floats, Floats]:
        return np.array(np.nan), np.array(np.inf)
