"""The Poisson family."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from peakmix.arrays import Floats
from peakmix.model.families.base import CountFamily, Density, Derivatives, Values
from peakmix.model.families.stirling import by_count, factorial_excess
from peakmix.model.parameters import Value, rate

# Stands in for a rate of 0, where the slope of the mass is finite but the score is not.
ALMOST_ZERO = 1e-100


@dataclass(frozen=True, repr=False)
class Poisson(CountFamily):
    """P(x) = rate^x · exp(−rate) / x!

    >>> 2 * Poisson()
    2*poisson
    """

    family = "poisson"
    parameters = (rate("rate"),)
    moments_are_mle = True

    rate: Value = None

    @classmethod
    def density(cls, x: Floats, values: Values) -> Density:
        mean = np.maximum(values[0], ALMOST_ZERO)
        excess = x - mean
        score = excess / mean

        def derivatives() -> Derivatives:
            return [score], [score * score - x / (mean * mean)]

        # Written in x − rate, so that nothing cancels at a rate of 1e9.
        log_ratio = np.log1p(np.maximum(score, -1 + 1e-16))
        return excess - x * log_ratio - by_count(factorial_excess, x), derivatives

    @classmethod
    def tails(cls, count: Floats, values: Values) -> tuple[Floats, Floats]:
        mean = np.maximum(values[0], ALMOST_ZERO)
        return special.gammaincc(count + 1, mean), special.gammainc(count + 1, mean)

    @classmethod
    def nudges(cls, values: Values) -> Values:
        mean = np.maximum(values[0], ALMOST_ZERO * 1e4)
        return [1e-4 * mean / np.sqrt(1 + mean)]

    @classmethod
    def draw(cls, rng: np.random.Generator, n: int, values: Values) -> Floats:
        return rng.poisson(values[0], n).astype(float)

    @classmethod
    def moments(cls, values: Values) -> tuple[Floats, Floats]:
        return values[0], np.sqrt(values[0])

    @classmethod
    def match(cls, mean: Floats, sd: Floats, values: Values) -> Values:
        return [np.maximum(mean, 0.0)]
