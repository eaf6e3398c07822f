"""Wrapping a density with normal tails round the circle."""

import math

import numpy as np

from peakmix.arrays import TAU, Floats


def standard_turns(x: Floats, loc: Floats, scale: Floats) -> Floats:
    """(θ + 2πr − loc) / scale, with a leading axis for every r within seven scales."""
    reach = math.ceil(7.2 * float(np.max(scale)) / TAU)
    turns = (x - loc) / TAU
    turns -= np.floor(turns)
    return np.add.outer(np.arange(-reach, reach), turns) * (TAU / scale)


def sum_turns(log_terms: Floats) -> tuple[Floats, Floats]:
    """The log of the sum over the leading axis, and each term's share of it."""
    top = log_terms.max(axis=0)
    shares = np.exp(log_terms - top)
    total = shares.sum(axis=0)
    shares /= total
    return top + np.log(total), shares


def power_sums(weights: Floats, z: Floats, count: int) -> list[Floats]:
    """Σ weights · z^p over the leading axis, for p from 0 to count − 1."""
    sums = [weights.sum(axis=0)]
    for _ in range(count - 1):
        weights = weights * z
        sums.append(weights.sum(axis=0))
    return sums
