"""An optimiser for mixtures that shares no code with peakmix, to check the maxima that it finds.

All starts climb at once: first by EM's gradient steps (Lange 1995), then by BFGS. Every parameter
is a linear predictor on its link scale. Arrays are (start, row) or (start, coefficient).
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

EM_STEPS = 20
LONGEST_STEP = 1.5
COLLAPSED = 2000  # a peak with this κ is given up
RUN_AWAY = 40  # no coefficient of standardised covariates is this large at a regular maximum


# A family gives its log density, and for each parameter the score and the rough information.
def poisson(y, log_rate):
    rate = np.exp(log_rate)
    return y * log_rate - rate - special.gammaln(y + 1), [y - rate], [rate]


def negative_binomial(y, log_mean, log_size):
    # The Poisson limit is cut off where the differences of log-gammas still hold their digits.
    mean, size = np.exp(log_mean), np.exp(np.minimum(log_size, 14))
    log_p, p = -np.log1p(mean / size), size / (size + mean)
    counts, row = np.unique(y, return_inverse=True)
    ways = special.gammaln(counts + size) - special.gammaln(size) - special.gammaln(counts + 1)
    slope = special.digamma(counts + size) - special.digamma(size)
    log_mass = ways[:, row] + (size + y) * log_p + y * (log_mean - np.log(size))
    by_mean = (y - mean) * p
    by_size = (size * (slope[:, row] + log_p) - by_mean) * (log_size < 14)
    return log_mass, [by_mean, by_size], [mean * p, (1 - p) ** 2 / 2]


def zero(y):
    return np.where(y == 0, 0.0, -np.inf), [], []


def von_mises(y, mu, log_kappa):
    kappa = np.exp(log_kappa)
    bessel = special.i0e(kappa)
    length = special.i1e(kappa) / bessel
    cos_y, sin_y, cos_mu, sin_mu = np.cos(y), np.sin(y), kappa * np.cos(mu), kappa * np.sin(mu)
    along, across = cos_y * cos_mu + sin_y * sin_mu, sin_y * cos_mu - cos_y * sin_mu
    log_density = along - (kappa + np.log(2 * np.pi * bessel))
    return log_density, [across, along - kappa * length], [kappa * length, length / 2]


def uniform(y):
    return np.full(len(y), -np.log(2 * np.pi)), [], []


FAMILIES = {
    "poisson": (poisson, ["rate"]),
    "negativebinomial": (negative_binomial, ["mean", "size"]),
    "zero": (zero, []),
    "vonmises": (von_mises, ["mu", "kappa"]),
    "uniform": (uniform, []),
}


@dataclass(frozen=True)
class Predictor:
    component: int
    parameter: str
    places: np.ndarray  # of its coefficients among them all, the intercept first
    design: np.ndarray  # (row, coefficient), or one row if all are alike

    def __call__(self, theta):
        return theta[:, self.places] @ self.design.T

    def total(self, values, columns):
        """(start, column): the sum over rows of values times columns."""
        return (values.sum(axis=1, keepdims=True) if len(columns) == 1 else values) @ columns


class Mixture:
    """`own` and `shared` map a parameter to its covariates. A size can have none.

    Weights are log-odds against the last component.
    """

    def __init__(self, families, y, frequencies=None, own=None, shared=None, exposure=None):
        self.families, self.y = families, np.asarray(y, float)
        self.frequencies = np.ones(len(y)) if frequencies is None else frequencies
        self.offset = 0.0 if exposure is None else np.log(exposure)
        self.size, self.predictors = 0, []
        own, shared = own or {}, shared or {}
        shared_places = {name: self._new_places(x.shape[1]) for name, x in shared.items()}
        for k, family in enumerate(families):
            for name in FAMILIES[family][1] + ["weight"] * (k < len(families) - 1):
                blocks = [each[name] for each in (own, shared) if name in each]
                design = np.column_stack([np.ones(len(y) if blocks else 1), *blocks])
                common = shared_places.get(name, [])
                places = np.array(self._new_places(design.shape[1] - len(common)) + common)
                self.predictors.append(Predictor(k, name, places, design))

    def _new_places(self, count):
        self.size += count
        return list(range(self.size - count, self.size))

    def named(self, *parameters):
        return [each for each in self.predictors if each.parameter in parameters]

    def evaluate(self, theta, with_information=False):
        """The log-likelihood, its gradient, each component's cases, and EM's information."""
        odds = [each(theta) for each in self.named("weight")] + [np.zeros((len(theta), 1))]
        log_total, weights = normalised(odds)
        joint, derivatives = [], {}
        for k, family in enumerate(self.families):
            density, names = FAMILIES[family]
            own = [each for each in self.named(*names) if each.component == k]
            values = [each(theta) for each in own]
            if family in ("poisson", "negativebinomial"):
                values[0] = values[0] + self.offset
            log_density, scores, informations = density(self.y, *values)
            joint.append(log_density + (odds[k] - log_total))
            derivatives[k] = dict(zip(names, zip(scores, informations, strict=True), strict=True))
        log_density, shares = normalised(joint)
        cases = [share * self.frequencies for share in shares]

        gradient = np.zeros(theta.shape)
        information = np.zeros((*theta.shape, self.size)) if with_information else None
        for each in self.predictors:
            k, x = each.component, each.design
            if each.parameter == "weight":
                expected = weights[k] * self.frequencies
                score, curvature, times = cases[k] - expected, 1 - weights[k], expected
            else:
                score, curvature = derivatives[k][each.parameter]
                score, times = score * cases[k], cases[k]
            gradient[:, each.places] += each.total(score, x)
            if with_information:
                block = each.total(
                    curvature * times, (x[:, None] * x[..., None]).reshape(len(x), -1)
                )
                information[:, each.places[:, None], each.places] += block.reshape(
                    -1, x.shape[1], x.shape[1]
                )
        totals = np.column_stack([each.sum(axis=1) for each in cases])
        return log_density @ self.frequencies, gradient, totals, information

    def random_starts(self, rng, count):
        """Each component starts at a random row, with a random width, weight and slopes."""
        theta = rng.normal(size=(count, self.size)) * rng.uniform(0, 0.6, (count, 1))
        for each in self.predictors:
            # Half of the starts ignore frequencies, so that rare values are tried too.
            rows = rng.choice(len(self.y), count, p=self.frequencies / self.frequencies.sum())
            rows[::2] = rng.choice(len(self.y), len(rows[::2]))
            if each.parameter in ("rate", "mean"):
                jittered = self.y + rng.uniform(0.05, 1, (count, len(self.y)))
                intercept = (np.log(jittered) - self.offset)[np.arange(count), rows]
            elif each.parameter == "mu":
                intercept = self.y[rows] + rng.normal(0, 0.1, count)
            else:
                low, high = {"weight": (-1.5, 1.5), "kappa": (-0.5, 4), "size": (0.5, 5)}[
                    each.parameter
                ]
                intercept = rng.uniform(low, high, count)
            theta[:, each.places[0]] = intercept
        return theta


def normalised(logs):
    """The log of the sum of their exponentials, and each one's share of that sum."""
    top = logs[0]
    for each in logs[1:]:
        top = np.maximum(top, each)
    terms = [np.exp(each - top) for each in logs]
    total = sum(terms)
    return top + np.log(total), [each / total for each in terms]


def bfgs_update(inverse, step, fall):
    """`fall` is the drop in the gradient. A step with no curvature only lengthens the next."""
    curvature = np.vecdot(step, fall)[:, None, None]
    left = np.eye(step.shape[1]) - step[:, :, None] * fall[:, None] / curvature
    updated = left @ inverse @ left.mT + step[:, :, None] * step[:, None] / curvature
    return np.where(curvature > 1e-14, updated, 2 * inverse)


@np.errstate(all="ignore")
def climb(mixture, theta, steps=400, tolerance=1e-8, em_steps=EM_STEPS):
    """Where each start ends, its log-likelihood, and whether it came to rest."""
    theta, ridge = theta.copy(), 1e-2 * np.eye(mixture.size)
    loglik, gradient, _, information = mixture.evaluate(theta, with_information=True)
    inverse = np.linalg.inv(information + ridge)
    length, at_rest = np.ones(len(theta)), np.zeros(len(theta), bool)
    going = np.flatnonzero(np.isfinite(loglik))
    for count in range(steps):
        step = (inverse[going] @ gradient[going, :, None])[..., 0]
        at_rest[going] = abs(np.vecdot(step, gradient[going])) < tolerance
        step *= (length[going] / np.maximum(abs(step).max(axis=1) / LONGEST_STEP, 1))[:, None]
        alive = ~at_rest[going] & (length[going] > 1e-6) & (abs(theta[going]) < RUN_AWAY).all(1)
        going, step = going[alive], step[alive]
        if not len(going):
            break
        reached, slope, _, information = mixture.evaluate(theta[going] + step, count < em_steps)
        rose = (reached > loglik[going]) & np.isfinite(slope).all(axis=1)
        moved, step, slope = going[rose], step[rose], slope[rose]
        if count < em_steps:
            inverse[moved] = np.linalg.inv(information[rose] + ridge)
        else:
            inverse[moved] = bfgs_update(inverse[moved], step, gradient[moved] - slope)
        theta[moved] += step
        loglik[moved], gradient[moved] = reached[rose], slope
        length[going] = np.where(rose, np.minimum(4 * length[going], 1), length[going] / 4)
    return theta, np.nan_to_num(loglik, nan=-np.inf), at_rest


def distinct(loglik, apart):
    """Indices, best first, of those that lie this far below the one before."""
    order = np.argsort(-loglik)
    order = order[np.isfinite(loglik[order])]
    return order[np.diff(loglik[order], prepend=np.inf) < -apart]


def maxima(mixture, rng, starts, rough=None):
    """The distinct ends of random starts, best first. They first climb any `rough` mixture."""
    rough = rough or mixture
    theta, loglik, _ = climb(rough, rough.random_starts(rng, starts), steps=80, tolerance=1e-4)
    for each in mixture.named("kappa"):
        loglik[each(theta).max(axis=1) > np.log(COLLAPSED)] = -np.inf
    if not np.isfinite(loglik).any():
        return theta[:0], loglik[:0], np.zeros(0, bool)
    theta, loglik, at_rest = climb(mixture, theta[distinct(loglik, 1e-3)[:40]], em_steps=0)
    kept = distinct(loglik, 1e-6)
    return theta[kept], loglik[kept], at_rest[kept]
