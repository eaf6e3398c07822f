"""The wrapped normal family."""

from dataclasses import dataclass

import numpy as np

from peakmix.arrays import TAU, Floats
from peakmix.model.families.base import CycleFamily, Density, Derivatives, Values
from peakmix.model.families.wrapping import power_sums, standard_turns, sum_turns
from peakmix.model.parameters import SCALE, Value, location


@dataclass(frozen=True, repr=False)
class WrappedNormal(CycleFamily):
    """f(θ) = Σ_r φ(z_r) / scale, with z_r = (θ + 2πr − loc) / scale.

    >>> WrappedNormal(scale=20)
    wrappednormal(scale=20)
    """

    family = "wrappednormal"
    parameters = (location("loc"), SCALE)

    loc: Value = None
    scale: Value = None

    @classmethod
    def density(cls, x: Floats, values: Values) -> Density:
        loc, scale = values
        z = standard_turns(x, loc, scale)
        log_sum, shares = sum_turns(-0.5 * z * z)

        def derivatives() -> Derivatives:
            _, z1, z2, z3, z4 = power_sums(shares, z, 5)
            bends = [z2 - 1, z3 - 3 * z1, z4 - 5 * z2 + 2]
            return [z1 / scale, (z2 - 1) / scale], [bend / scale**2 for bend in bends]

        return log_sum - np.log(scale * np.sqrt(TAU)), derivatives

    @classmethod
    def draw(cls, rng: np.random.Generator, n: int, values: Values) -> Floats:
        return rng.normal(values[0], values[1], n)

    @classmethod
    def moments(cls, values: Values) -> tuple[Floats, Floats]:
        return values[0], values[1]

    @classmethod
    def match(cls, mean: Floats, sd: Floats, values: Values) -> Values:
        return [mean, np.minimum(sd, 3.0)]
