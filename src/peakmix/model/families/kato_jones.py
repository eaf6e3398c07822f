"""The Kato-Jones family (Kato and Jones 2015): one peak, of any skew and sharpness."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from peakmix.arrays import TAU, Floats
from peakmix.model.families.base import CycleFamily, Density, Derivatives, Values, pairs
from peakmix.model.families.wrapped_cauchy import RHO, WrappedCauchy, from_odds
from peakmix.model.parameters import Parameter, Value, is_share, location

_RHO = replace(RHO, at_lower="is 0, so the component is a cardioid")
_SKEW = Parameter("skew", lower=-TAU, upper=TAU)
_HEIGHT = Parameter(
    "height",
    allowed="from 0 to 1",
    accepts=is_share,
    lower=0.0,
    upper=1.0,
    at_lower="is 0, so the component is flat",
    at_upper="is 1: the density falls to 0 at its trough",
)


@dataclass(frozen=True, repr=False)
class KatoJones(CycleFamily):
    """f(θ) = (1 + 2γ (cos(θ − μ) − ρ cos λ) / (1 + ρ² − 2ρ cos(θ − μ − λ))) / 2π

    `skew` is λ, in radians, and `loc` is μ + λ, where the density is sharpest. The largest γ that
    keeps f positive is (1 − ρ²) / (2 − 2ρ cos λ), and `height` is γ's share of that.

    >>> KatoJones(skew=0)
    katojones(skew=0)
    """

    family = "katojones"
    parameters = (location("loc"), _RHO, _SKEW, _HEIGHT)
    symmetric = False

    loc: Value = None
    rho: Value = None
    skew: Value = None
    height: Value = None

    @classmethod
    def density(cls, x: Floats, values: Values) -> Density:
        # 2πf = 1 + height · Re(p), where p = 2 γ_max e^(iλ) z / (1 − ρz) and z = e^(i(θ − loc)).
        loc, odds, skew, height = values
        rho, z = from_odds(odds), np.exp(1j * (x - loc))
        u = 1 / (1 - rho * z)
        w = z * u
        p = 2 * _most_gamma(rho, skew) * np.exp(1j * skew) * w
        total = np.maximum(1 + height * p.real, 1e-30)

        def derivatives() -> Derivatives:
            cosine, sine, rest = np.cos(skew), np.sin(skew), 1 - rho * rho
            q, rise = 1 - rho * cosine, (1 - rho) ** 2  # `rise` is dρ by the odds
            by_rho = w - 2 * rho / rest + cosine / q
            by_rho_twice = w * w - 2 * (1 + rho * rho) / rest**2 + (cosine / q) ** 2
            slopes = [-1j * u, rise * by_rho, 1j - rho * sine / q]  # of log p
            bends = {
                (0, 0): -rho * w * u,
                (0, 1): -1j * rise * w * u,
                (1, 1): rise * (rise * by_rho_twice - 2 * (1 - rho) * by_rho),
                (1, 2): -rise * sine / q**2,
                (2, 2): (rho * sine / q) ** 2 - rho * cosine / q,
            }
            first = [(p * slope).real / total for slope in slopes]
            second = [
                height * (p * (slopes[i] * slopes[j] + bends.get((i, j), 0))).real / total
                if j < 3
                else [*first, 0 * total][i]
                for i, j in pairs(4)
            ]
            return [*(height * each for each in first), p.real / total], second

        return np.log(total / TAU), derivatives

    @classmethod
    def draw(cls, rng: np.random.Generator, n: int, values: Values) -> Floats:
        """By bisection on the integral of the density, which has a closed form."""
        loc, odds, skew, height = values
        rho = np.maximum(from_odds(odds), 1e-7)
        factor = 2j * height * _most_gamma(rho, skew) * np.exp(1j * skew) / rho
        wanted, angle = rng.uniform(0, TAU, n), np.zeros(n)
        for step in TAU / 2 ** np.arange(1, 45):
            z = np.exp(1j * (angle + step))
            angle += step * (
                angle + step + (factor * np.log((1 - rho * z) / (1 - rho))).real < wanted
            )
        return loc + angle

    @classmethod
    def moments(cls, values: Values) -> tuple[Floats, Floats]:
        loc, odds, skew, height = values
        gamma = np.minimum(height, 1.0) * _most_gamma(from_odds(odds), skew)
        return loc - skew, np.sqrt(-2 * np.log(np.maximum(gamma, 1e-300)))

    @classmethod
    def width(cls, values: Values) -> Floats:
        return np.where(values[3] > 1e-12, np.minimum(WrappedCauchy.width(values[:2]), 1.5), np.inf)

    @classmethod
    def detail(cls, values: Values) -> Floats:
        return cls.width(values) / 2

    @classmethod
    def match(cls, mean: Floats, sd: Floats, values: Values) -> Values:
        (_, odds), skew = WrappedCauchy.match(mean, sd, values), values[2]
        rho = from_odds(odds)
        return [mean + skew, odds, skew, np.minimum(rho / _most_gamma(rho, skew), 0.98)]

    @classmethod
    def seeds(cls, mean: Floats, sd: Floats) -> Sequence[Values]:
        return [[mean, sd, np.full_like(mean, skew), sd] for skew in (0.0, 0.8, -0.8)]


def _most_gamma(rho: Floats, skew: Floats) -> Floats:
    gamma: Floats = (1 - rho * rho) / (2 - 2 * rho * np.cos(skew))
    return gamma
