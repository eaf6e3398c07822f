"""Pieces of Stirling's series, which keep count densities exact where log-factorials are huge."""

from collections.abc import Callable

import numpy as np
from scipy import special

from peakmix.arrays import TAU, Floats

_SERIES_FROM = 20.0


def by_count(function: Callable[..., Floats], x: Floats, *others: Floats) -> Floats:
    """`function(x, *others)`, worked out once for each count where many rows share a few."""
    alike = x.shape[-1:] == (x.size,) and all(each.shape[-1:] == (1,) for each in others)
    if not alike or x.size < 100 or not 0 <= (most := x.max()) < x.size / 4:
        return function(x, *others)
    index = x.ravel().astype(np.intp)
    if (index != x).any():
        return function(x, *others)
    return function(np.arange(most + 1), *others).take(index, axis=-1)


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


def stirling_slopes(t: Floats) -> Floats:
    """δ′(t) and δ″(t), along a new first axis."""
    found, small = _series_slopes(t), t < _SERIES_FROM
    t = t[small]
    # SciPy's trigamma is slow, so its recurrence leads up to where the series holds.
    far, steps = t + _SERIES_FROM, 1 / (t + np.arange(_SERIES_FROM)[:, None])
    trigamma = (steps * steps).sum(axis=0) + _series_slopes(far)[1] + (1 + 0.5 / far) / far
    found[:, small] = special.digamma(t) - np.log(t) + 0.5 / t, trigamma - (1 + 0.5 / t) / t
    return found


def _series_slopes(t: Floats) -> Floats:
    v = 1 / (t * t)
    first = v * (-1 / 12 + v * (1 / 120 + v * (-1 / 252 + v / 240)))
    return np.array([first, v / t * (1 / 6 + v * (-1 / 30 + v * (1 / 42 - v / 30)))])


def _series(t: Floats) -> Floats:
    v = 1 / (t * t)
    return (1 / 12 + v * (-1 / 360 + v * (1 / 1260 - v / 1680))) / t
