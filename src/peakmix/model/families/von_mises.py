"""The von Mises family."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from peakmix.arrays import TAU, Floats
from peakmix.model.families.base import (
    CycleFamily,
    Density,
    Derivatives,
    Values,
    from_log_derivatives,
)
from peakmix.model.parameters import NARROWEST, Parameter, Value, is_nonnegative, location

KAPPA = Parameter(
    "kappa",
    allowed="0 or more",
    accepts=is_nonnegative,
    lower=0.0,
    upper=NARROWEST**-2,
    at_lower="is 0, so the component is flat",
    at_upper="is infinite",
)


@dataclass(frozen=True, repr=False)
class VonMises(CycleFamily):
    """f(θ) = exp(κ cos(θ − μ)) / (2π I₀(κ))

    >>> VonMises(mu=0, kappa="k")
    vonmises(mu=0, kappa=k)
    """

    family = "vonmises"
    parameters = (location("mu"), KAPPA)

    mu: Value = None
    kappa: Value = None

    @classmethod
    def density(cls, x: Floats, values: Values) -> Density:
        mu, kappa = values
        # Half angles keep cos(θ − μ) − 1 exact beside a sharp peak, and the sum formulas take the
        # sines of θ and μ apart, not of every pair.
        sin_x, cos_x, sin_mu, cos_mu = np.sin(x / 2), np.cos(x / 2), np.sin(mu / 2), np.cos(mu / 2)
        half_sine = sin_x * cos_mu - cos_x * sin_mu
        drop = 2 * half_sine * half_sine  # 1 − cos(θ − μ)
        bessel = special.i0e(kappa)

        def derivatives() -> Derivatives:
            sine = half_sine * (cos_x * (2 * cos_mu) + sin_x * (2 * sin_mu))
            k = kappa + 1e-100
            length = special.i1e(k) / bessel
            variance = np.where(k < 1e5, 1 - length / k - length * length, 0.5 / (k * k))
            scores = [kappa * sine, (1 - length) - drop]
            return from_log_derivatives(scores, [kappa * drop - kappa, sine, -variance])

        return -np.log(TAU * bessel) - kappa * drop, derivatives

    @classmethod
    def draw(cls, rng: np.random.Generator, n: int, values: Values) -> Floats:
        return rng.vonmises(values[0], values[1], n)

    @classmethod
    def moments(cls, values: Values) -> tuple[Floats, Floats]:
        mu, kappa = values
        return mu, np.sqrt(2 * np.log(special.i0e(kappa) / special.i1e(kappa + 1e-300)))

    @classmethod
    def width(cls, values: Values) -> Floats:
        return 1 / np.sqrt(values[1] + 1e-100)

    @classmethod
    def match(cls, mean: Floats, sd: Floats, values: Values) -> Values:
        # Banerjee and others (2005) approximate the inverse of I₁/I₀ in this way.
        square = np.exp(-sd * sd)
        return [mean, np.sqrt(square) * (2 - square) / (1e-12 - np.expm1(-sd * sd))]
