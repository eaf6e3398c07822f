"""Whether errors lean to one side of their target as much as a fit says."""

import math

import numpy as np

from peakmix import policy
from peakmix.fitting import Fitted
from peakmix.inference.bins import ArcBins


def has_false_bias(fitted: Fitted) -> bool:
    """Of two humps, one on each side, a free peak takes one and leaves the other to guesses."""
    plan, rows = fitted.solution.plan, fitted.solution.rows
    if not (fitted.sample.axis.about_target and plan.placed.any()) or rows.regression:
        return False
    bins, sines = ArcBins(fitted), np.sin(rows.centre)
    seen, expected = rows.weight @ sines, bins.expected @ np.sin((bins.start + bins.end) / 2)
    least = max(policy.PLAIN_CAUSE * math.sqrt(rows.weight @ sines**2), float(abs(expected)) / 2)
    return bool(abs(expected) - seen * np.sign(expected) > least)
