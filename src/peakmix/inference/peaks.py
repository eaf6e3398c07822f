"""The peaks of a fitted cycle: its local maxima that stand above a dip the data support."""

import math

import numpy as np

from peakmix import policy
from peakmix.arrays import TAU, Floats, Ints
from peakmix.core import densities
from peakmix.fitting import Fitted
from peakmix.fitting.basins import basins
from peakmix.inference.intervals import Request, limits_of, quantile
from peakmix.inference.records import Estimates, Peak

_STEP = TAU / 1440
_PLACES = np.arange(1440, dtype=float) * _STEP
_NUDGE = 0.01  # standard errors


@np.errstate(all="ignore")
def peaks_of(fitted: Fitted, estimates: Estimates) -> tuple[Peak, ...]:
    """Highest first. A peak's share is that of the cases between the dips on each side of it."""
    highest, plan, state = estimates.find(None, "peak"), fitted.solution.plan, fitted.solution.state
    if highest is None or math.isnan(highest.estimate):
        return ()
    curve = densities(plan, state[None], _PLACES[None])[0].sum(axis=0) + 1e-300

    def prominence(tops: Ints, dips: Ints) -> Floats:
        found: Floats = (curve[tops] - curve[dips]) / (policy.LEAST_PROMINENCE * np.ptp(curve))
        return found

    if len(basins(curve, prominence)[0]) < 2:
        return (Peak(highest.estimate, highest.lower, highest.upper, 1.0),)
    limits = limits_of([fitted], Request(level=estimates.level))
    values, vectors = np.linalg.eigh(limits.covariance[0])
    steps = _NUDGE * (vectors * np.sqrt(values.clip(0))).T
    nudged = plan.space.clipped(plan.space.moved(np.tile(state, (len(steps), 1)), steps))
    changes = (densities(plan, nudged, _PLACES[None]).sum(axis=1) - curve) / _NUDGE

    def support(tops: Ints, dips: Ints) -> Floats:
        se = np.linalg.norm(changes[:, tops] - changes[:, dips], axis=0)
        sure = (curve[tops] - curve[dips]) / (se * quantile(policy.DIP_LEVEL, limits.df[0]))
        found: Floats = np.fmin(prominence(tops, dips), sure)
        return found

    tops, dips = basins(curve, support)
    before, after = tops - 1, (tops + 1) % len(curve)
    bend = 2 * (2 * curve[tops] - curve[before] - curve[after]) / _STEP
    places = _PLACES[tops] + (curve[after] - curve[before]) / bend
    reach = np.linalg.norm(changes[:, after] - changes[:, before], axis=0) / bend
    reach *= quantile(estimates.level, limits.df[0])
    reach[~(reach < np.pi) | (estimates.method == "none")] = np.nan
    below = curve.cumsum() / curve.sum()
    shares = (below[dips] - below[np.roll(dips, 1)]) % 1 if len(tops) > 1 else np.ones(1)
    figures = np.array([places, places - reach, places + reach]).T % TAU * plan.per_radian
    order = np.argsort(-curve[tops])
    figures[order[0]] = highest.estimate, highest.lower, highest.upper
    return tuple(Peak(*each) for each in np.column_stack([figures, shares])[order].tolist())
