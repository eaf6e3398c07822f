"""The beta-binomial family."""

from dataclasses import dataclass, replace

import numpy as np

from peakmix.arrays import Floats
from peakmix.limits import MAX_BETA_TRIALS
from peakmix.model.families.base import (
    CountFamily,
    Density,
    Derivatives,
    Values,
    from_log_derivatives,
)
from peakmix.model.families.binomial import Binomial, inside
from peakmix.model.families.negative_binomial import NegativeBinomial
from peakmix.model.parameters import CHANCE, TRIALS, Parameter, Value, is_share


def _is_few_trials(value: float) -> bool:
    return TRIALS.accepts(value) and value <= MAX_BETA_TRIALS


FEW_TRIALS = replace(
    TRIALS, allowed=f"a whole number from 1 to {MAX_BETA_TRIALS:,}", accepts=_is_few_trials
)
RHO = Parameter(
    "rho",
    allowed="from 0 to 1",
    accepts=is_share,
    lower=0.0,
    upper=1.0,
    knee=0.02,
    at_lower="is 0, the binomial limit: the counts vary no more than a binomial's",
    at_upper="is 1: the trials of a case all agree",
)


@dataclass(frozen=True, repr=False)
class BetaBinomial(CountFamily):
    """P(x) = C(trials, x) · B(x + a, trials − x + b) / B(a, b)

    The mean chance is p = a / (a + b), and two trials of one case have the correlation
    rho = 1 / (a + b + 1).

    >>> BetaBinomial(trials=12)
    betabinomial(trials=12)
    """

    family = "betabinomial"
    parameters = (FEW_TRIALS, CHANCE, RHO)

    trials: Value = None
    p: Value = None
    rho: Value = None

    @classmethod
    def density(cls, x: Floats, values: Values) -> Density:
        n, p, odds = _with_odds(values)
        # Successes and failures are two negative binomial counts, given their sum.
        parts = [(x, p), (np.maximum(n - x, 0.0), 1 - p), (n, np.ones_like(p))]
        found = [
            NegativeBinomial.density(np.asarray(count), [n * share, odds / share])
            for count, share in parts
        ]

        def derivatives() -> Derivatives:
            up, down, both = (
                _by_share_and_odds(own[1](), n, share, odds)
                for own, (_, share) in zip(found, parts, strict=True)
            )
            by_odds, speed = up[1] + down[1] - both[1], (1 + odds) ** 2
            by_rho_twice = (up[4] + down[4] - both[4]) * speed + 2 * by_odds * (1 + odds)
            bends = [up[2] + down[2], (up[3] - down[3]) * speed, by_rho_twice * speed]
            return from_log_derivatives([up[0] - down[0], by_odds * speed], bends)

        return np.where(x > n, -np.inf, found[0][0] + found[1][0] - found[2][0]), derivatives

    @classmethod
    def tails(cls, count: Floats, values: Values) -> tuple[Floats, Floats]:
        shape = np.broadcast(count, *values).shape
        every = np.arange(np.max(values[0]) + 2)
        masses = np.exp(cls.density(every, [np.asarray(each)[..., None] for each in values])[0])
        place = np.broadcast_to(np.minimum(count, every[-2]), shape).astype(np.intp)[..., None]

        def at(sums: Floats) -> Floats:
            sums = np.broadcast_to(sums, (*shape, sums.shape[-1]))
            return np.minimum(np.take_along_axis(sums, place, -1)[..., 0], 1.0)

        return at(masses.cumsum(-1)), at(masses[..., :0:-1].cumsum(-1)[..., ::-1])

    @classmethod
    def nudges(cls, values: Values) -> Values:
        n, _, rho = values
        return [*Binomial.nudges(values[:2]), 1e-4 * (rho + 1 / n) * (1.0001 - rho)]

    @classmethod
    def draw(cls, rng: np.random.Generator, n: int, values: Values) -> Floats:
        trials, p, odds = _with_odds(values)
        size = 1 / np.maximum(odds, 1e-15)
        return Binomial.draw(rng, n, [trials, rng.beta(p * size, (1 - p) * size, n)])

    @classmethod
    def moments(cls, values: Values) -> tuple[Floats, Floats]:
        n, p, rho = values
        return n * p, np.sqrt(n * p * (1 - p) * (1 + (n - 1) * rho))

    @classmethod
    def mode(cls, values: Values) -> Floats:
        n, p, odds = _with_odds(values)
        humped = (n + 1) * (p - odds) / np.maximum(1 - 2 * odds, 1e-300)
        return np.where(odds < 0.5, np.clip(humped, 0.0, n), n * (p > 0.5))

    @classmethod
    def match(cls, mean: Floats, sd: Floats, values: Values) -> Values:
        n, p = Binomial.match(mean, sd, values[:2])
        excess = sd * sd / (n * p * (1 - p) + 1e-12) - 1
        return [n, p, np.clip(excess / np.maximum(n - 1, 1.0), 0.0, 0.9)]


def _with_odds(values: Values) -> Values:
    """The trials, p, and the odds of rho, which are 1 / (a + b)."""
    n, p, rho = values
    return n, inside(p), rho / np.maximum(1 - rho, 1e-12)


def _by_share_and_odds(found: Derivatives, n: Floats, share: Floats, odds: Floats) -> Values:
    """The two first and three second derivatives of one negative binomial's log mass.

    Its mean is n × share, and its 1 / size is odds / share.
    """
    (m, d), (mm, md, dd) = found
    mm, md, dd, fall = mm - m * m, md - m * d, dd - d * d, -odds / share**2
    return [
        n * m + fall * d,
        d / share,
        n * n * mm + 2 * n * fall * md + fall * fall * dd - 2 * fall * d / share,
        (n * md + fall * dd - d / share) / share,
        dd / share**2,
    ]
