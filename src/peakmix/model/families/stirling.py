"""Pieces of Stirling's series, which keep count densities exact where log-factorials are huge."""

import numpy as np
from scipy import special

from peakmix.arrays import TAU, Floats

_SERIES_FROM = 20.0


def factorial_excess(y: Floats) -> Floats:
    """log y! − y log y + y, for y ≥ 0."""
    if y.max(initial=0) < 1e3:
        direct: Floats = special.gammaln(y + 1) - special.xlogy(y, y) + y
        return direct
    large = np.maximum(y, 1e3)
    found = np.asarray(0.5 * np.log(TAU * large) + (1 / 12 - 1 / (360 * large * large)) / large)
    found[y < 1e3] = factorial_excess(y[y < 1e3])
    return found


def stirling_error(t: Floats) -> Floats:
    """δ(t) = log t! − t log t + t − ½ log 2πt, for t > 0."""
    direct = special.gammaln(t) - (t - 0.5) * np.log(t) + t - 0.5 * np.log(TAU)
    return np.where(t < _SERIES_FROM, direct, _series(t))


def stirling_slopes(t: Floats) -> tuple[Floats, Floats]:
    """δ′(t) and δ″(t)."""
    u = 1 / t
    v = u * u
    first = v * (-1 / 12 + v * (1 / 120 + v * (-1 / 252 + v / 240)))
    second = u * v * (1 / 6 + v * (-1 / 30 + v * (1 / 42 - v / 30)))
    small = t < _SERIES_FROM
    t, u = t[small], u[small]
    first[small] = special.digamma(t) - np.log(t) + u / 2
    second[small] = special.zeta(2, t) - u - u * u / 2
    return first, second


def _series(t: Floats) -> Floats:
    v = 1 / (t * t)
    return (1 / 12 + v * (-1 / 360 + v * (1 / 1260 - v / 1680))) / t
