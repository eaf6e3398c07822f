"""Joining neighbouring cells that expect too few cases."""

import numpy as np

from peakmix.arrays import Floats, Ints


def pooled(expected: Floats, least: float) -> Ints:
    """(cell,): the run that each joins, so that every run expects at least `least`."""
    if expected.min() >= least:
        return np.arange(len(expected))
    total = expected.cumsum()
    following = (np.searchsorted(total, total - expected + least * (1 - 1e-9)) + 1).tolist()
    starts, cell = np.zeros(len(expected), np.intp), following[0]
    # What is left over at the end joins the last full run.
    while cell < len(expected) and following[cell] <= len(expected):
        starts[cell] = 1
        cell = max(following[cell], cell + 1)
    return starts.cumsum()
