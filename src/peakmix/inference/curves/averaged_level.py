"""The activity level of a model that was chosen. A flat winner's own would be 1."""

import math
from dataclasses import replace

import numpy as np

from peakmix import policy
from peakmix.arrays import Floats
from peakmix.fitting import Fitted
from peakmix.inference.curves.averaging import averaged_curve
from peakmix.inference.curves.kernel import DAY_EDGES, counted_masses
from peakmix.inference.records import Estimate, Estimates, Ranking


@np.errstate(all="ignore")
def averaged_level(own: Estimate, fitted: Fitted, ranking: Ranking) -> Estimate:
    """That of the curve which an overlap uses, with the winner's `own` interval made to hold it.

    Its top is the busiest hour, as a shorter one is often a single herd in front of one camera.
    Where nearly all activity is that brief, it is the busiest quarter of the active time.
    """
    if np.isnan(own.estimate):
        return own
    masses = averaged_curve(fitted, ranking)
    active = 1 + np.sort(masses)[::-1].cumsum().searchsorted(policy.ACTIVE_SHARE * masses.sum())
    top = int(np.clip(active // 4, 1, len(masses) // 24))
    by_curve = min(float(masses.mean() * top / _busiest(masses, top)), 1.0)
    level = min(by_curve, _most_by_cases(fitted))
    # A limit that the level has passed moves with it, so that it is never its own limit.
    lower = own.lower * (level / own.estimate if level <= own.lower else level / by_curve)
    upper = min(own.upper * (level / own.estimate if level >= own.upper else 1.0), 1.0)
    return replace(own, estimate=level, lower=lower, upper=upper, fixed=False)


def _most_by_cases(fitted: Fitted) -> float:
    """What the busiest hour of the records surely allows. Few clusters favour too flat a model."""
    rows = fitted.solution.rows
    if (masses := counted_masses(rows, DAY_EDGES)) is None:
        return 1.0
    cases = rows.n * _busiest(masses, len(masses) // 24)
    least = max(math.sqrt(cases / masses.sum()) - policy.SURE_DIP / 2, 0.0) ** 2
    return min(rows.n / (24 * least + 1e-300), 1.0)


def _busiest(masses: Floats, length: int) -> float:
    """The most that so many pieces in a row hold, round the day."""
    return float(np.convolve(np.append(masses, masses[:length]), np.ones(length), "valid").max())


def with_averaged_level(estimates: Estimates, fitted: Fitted, ranking: Ranking) -> Estimates:
    """A model with covariates keeps the level of its own curve."""
    own = estimates.find(None, "activity_level")
    if own is None or fitted.solution.rows.design is not None:
        return estimates
    row = averaged_level(own, fitted, ranking)
    return replace(estimates, rows=tuple(row if each is own else each for each in estimates.rows))
