"""Zero inflation."""

from dataclasses import dataclass

import numpy as np

from peakmix.arrays import Floats
from peakmix.model.families.base import CountFamily, Density, Values, no_derivatives


@dataclass(frozen=True, repr=False)
class Zero(CountFamily):
    """P(0) = 1.

    >>> from peakmix import Poisson
    >>> Zero() + Poisson()
    zero + poisson
    """

    family = "zero"
    moments_are_mle = True

    @classmethod
    def density(cls, x: Floats, values: Values) -> Density:
        return np.where(x == 0, 0.0, -np.inf), no_derivatives

    @classmethod
    def tails(cls, count: Floats, values: Values) -> tuple[Floats, Floats]:
        return np.ones_like(count), np.zeros_like(count)

    @classmethod
    def draw(cls, rng: np.random.Generator, n: int, values: Values) -> Floats:
        return np.zeros(n)

    @classmethod
    def moments(cls, values: Values) -> tuple[Floats, Floats]:
        return np.zeros(()), np.zeros(())
