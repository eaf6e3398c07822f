"""Count families moved right by a whole number (Lee and Oh 2006)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from peakmix.arrays import Floats
from peakmix.model.families.base import CountFamily, Density, Values
from peakmix.model.families.negative_binomial import NegativeBinomial
from peakmix.model.families.poisson import Poisson
from peakmix.model.parameters import SHIFT, Value


class Shifted(CountFamily):
    """X = shift + Y, where Y follows `unshifted`. The shift is the first parameter."""

    unshifted: ClassVar[type[CountFamily]]

    @classmethod
    def density(cls, x: Floats, values: Values) -> Density:
        y = x - values[0]
        log_mass, derivatives = cls.unshifted.density(np.maximum(y, 0.0), values[1:])
        return np.where(y < 0, -np.inf, log_mass), derivatives

    @classmethod
    def class_density(cls, first: Floats, last: Floats, values: Values) -> Density:
        return cls.unshifted.class_density(first - values[0], last - values[0], values[1:])

    @classmethod
    def tails(cls, count: Floats, values: Values) -> tuple[Floats, Floats]:
        return cls.unshifted._tails_anywhere(count - values[0], values[1:])

    @classmethod
    def draw(cls, rng: np.random.Generator, n: int, values: Values) -> Floats:
        return values[0] + cls.unshifted.draw(rng, n, values[1:])

    @classmethod
    def moments(cls, values: Values) -> tuple[Floats, Floats]:
        mean, sd = cls.unshifted.moments(values[1:])
        return values[0] + mean, sd

    @classmethod
    def mode(cls, values: Values) -> Floats:
        return values[0] + cls.unshifted.mode(values[1:])

    @classmethod
    def match(cls, mean: Floats, sd: Floats, values: Values) -> Values:
        return [values[0], *cls.unshifted.match(mean - values[0], sd, values[1:])]

    @classmethod
    def seeds(cls, mean: Floats, sd: Floats) -> Sequence[Values]:
        shift = np.maximum(np.rint(mean - sd * sd), 0.0)  # a Poisson's variance is its mean
        return [[shift, *rest] for rest in cls.unshifted.seeds(mean - shift, sd)]


@dataclass(frozen=True, repr=False)
class ShiftedPoisson(Shifted):
    """P(x) = Poisson(x − shift; rate), and 0 below the shift.

    >>> ShiftedPoisson(shift=0) + ShiftedPoisson()
    shiftedpoisson(shift=0) + shiftedpoisson
    """

    family = "shiftedpoisson"
    unshifted = Poisson
    parameters = (SHIFT, *Poisson.parameters)
    moments_are_mle = True

    shift: Value = None
    rate: Value = None


@dataclass(frozen=True, repr=False)
class ShiftedNegativeBinomial(Shifted):
    """P(x) = NegativeBinomial(x − shift; mean, size), and 0 below the shift.

    >>> ShiftedNegativeBinomial(shift=1)
    shiftednegativebinomial(shift=1)
    """

    family = "shiftednegativebinomial"
    unshifted = NegativeBinomial
    parameters = (SHIFT, *NegativeBinomial.parameters)

    shift: Value = None
    mean: Value = None
    size: Value = None
