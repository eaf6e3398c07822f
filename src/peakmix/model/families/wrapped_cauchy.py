"""The wrapped Cauchy family."""

from dataclasses import dataclass

import numpy as np

from peakmix.arrays import TAU, Floats
from peakmix.model.families.base import (
    CycleFamily,
    Density,
    Derivatives,
    Values,
    from_log_derivatives,
)
from peakmix.model.parameters import NARROWEST, Parameter, Value, location


def _is_below_one(rho: float) -> bool:
    return 0 <= rho < 1


def to_odds(rho: Floats) -> Floats:
    return rho / (1 - rho)


def from_odds(odds: Floats) -> Floats:
    return odds / (1 + odds)


# The working value is the odds ρ / (1 − ρ), which spreads out the sharp peaks near ρ = 1.
RHO = Parameter(
    "rho",
    allowed="from 0 to below 1",
    accepts=_is_below_one,
    lower=0.0,
    upper=1 / NARROWEST,
    at_lower="is 0, so the component is flat",
    at_upper="is 1",
    to_public=from_odds,
    to_working=to_odds,
)


@dataclass(frozen=True, repr=False)
class WrappedCauchy(CycleFamily):
    """f(θ) = (1 − ρ²) / (2π (1 + ρ² − 2ρ cos(θ − μ)))

    >>> WrappedCauchy(rho=0.8)
    wrappedcauchy(rho=0.8)
    """

    family = "wrappedcauchy"
    parameters = (location("mu"), RHO)

    mu: Value = None
    rho: Value = None

    @classmethod
    def density(cls, x: Floats, values: Values) -> Density:
        # In the odds t, f = (1 + 2t) / (2π (1 + 2t(1 + t)(1 − cos(θ − μ)))).
        mu, odds = values
        height, gain = 1 + 2 * odds, 2 * odds * (1 + odds)
        drop = 2 * np.sin((x - mu) / 2) ** 2
        below = 1 + gain * drop

        def derivatives() -> Derivatives:
            sine = np.sin(x - mu) / below
            by_mu, fall = gain * sine, 2 * height * drop / below
            bends = [
                by_mu * by_mu - gain * (1 - drop) / below,
                2 * height * sine - by_mu * fall,
                fall * fall - 4 * drop / below - 4 / height**2,
            ]
            return from_log_derivatives([by_mu, 2 / height - fall], bends)

        return np.log(height / (TAU * below)), derivatives

    @classmethod
    def draw(cls, rng: np.random.Generator, n: int, values: Values) -> Floats:
        mu, odds = values
        drawn: Floats = mu + 2 * np.arctan(rng.standard_cauchy(n) / (1 + 2 * odds))
        return drawn

    @classmethod
    def moments(cls, values: Values) -> tuple[Floats, Floats]:
        return values[0], np.sqrt(2 * np.log1p(1 / (values[1] + 1e-300)))

    @classmethod
    def width(cls, values: Values) -> Floats:
        width: Floats = np.log1p(1 / (values[1] + 1e-300))
        return width

    @classmethod
    def detail(cls, values: Values) -> Floats:
        return cls.width(values) / 2  # quadrature converges more slowly beside a pole

    @classmethod
    def match(cls, mean: Floats, sd: Floats, values: Values) -> Values:
        return [mean, 1 / (np.expm1(sd * sd / 2) + 1e-12)]
