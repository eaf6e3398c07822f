"""A typical season's drift, set against the seasons' own cases.

Seasons share one shape, so a change in theirs can pass for a move, or hide one.
"""

from dataclasses import replace

import numpy as np
from scipy import special

from peakmix import policy
from peakmix.arrays import TAU, Floats
from peakmix.fitting.seasons import Typical
from peakmix.inference.records import Estimates, Findings
from peakmix.inference.seasons.between.scatter import Scatter
from peakmix.inference.seasons.between.timing import mean_dates
from peakmix.inference.seasons.top import dates_of_tops, leads_surely
from peakmix.inference.seasons.verdict import departures, harmonics


def with_checked_drift(found: Findings, typical: Typical, estimates: Estimates) -> Findings:
    drift, peak = estimates.find(None, "drift"), estimates.find(None, "peak")
    if drift is None or peak is None or not drift.lower < drift.upper or found.extrapolated:
        return found
    unit = typical.link.plan.per_radian
    tops, slope = dates_of_tops(typical, peak.estimate / unit), drift.estimate / unit
    belied = replace(found, trends=tuple(e for e in found.trends if e != "drift"), misdrifts=True)
    if tops is not None and tops.slope_stands(estimates.level):
        own, _, lower, upper = tops.slope(policy.OTHER_DRIFT_LEVEL)
        if (unit * upper < drift.lower or unit * lower > drift.upper) and _keeps_up(tops, own):
            first, last = ((_ends(tops.values) * unit + peak.estimate) % (TAU * unit)).tolist()
            return replace(belied, moved_tops=(first, last))
    if "drift" not in found.trends or _is_borne_out(typical, tops, slope):
        return found
    # The typical peak may then be only the middle of a long sweep that did not happen.
    is_far = abs(slope) * found.cycles > policy.VAGUE_PEAK * TAU
    if is_far and not leads_surely(typical, peak.estimate / unit, policy.MEAN_DATES_LEVEL):
        return replace(belied, verdict="uneven", may_recur=False)
    return belied


def _is_borne_out(typical: Typical, tops: Scatter | None, slope: float) -> bool:
    """A faint season has no sure mean date, so its harmonics and its tops must speak."""
    if (dates := mean_dates(typical)) is None:
        return tops is None or (_aligns(typical, slope) and _keeps_up(tops, slope))
    _, _, lower, upper = dates.slope(policy.MEAN_DATES_LEVEL)
    return lower > 0 if slope > 0 else upper < 0


def _aligns(typical: Typical, slope: float) -> bool:
    """Whether the seasons add up to a surely stronger one, once this drift is taken out."""
    calendar = typical.calendar
    excess = calendar.cases - calendar.level * calendar.totals[:, None]
    places = TAU * calendar.middle - np.array([0, slope])[:, None, None] * calendar.years[:, None]
    waves = np.vecmat(excess, harmonics(places, calendar.n_arcs)).sum(axis=1)
    gain = np.diff((abs(waves) ** 2).sum(axis=1)).item() / calendar.totals.sum()
    return bool(
        special.chdtrc(1, max(2 * gain / departures(calendar.series).noise, 0)) < policy.TEST_LEVEL
    )


def _keeps_up(tops: Scatter, slope: float) -> bool:
    """By medians, since a few seasons with another hump on top would tilt a line."""
    moved, years = (np.diff(_ends(each)).item() for each in (tops.values, tops.design[:, 1]))
    return bool(moved / (slope * years) > policy.TOPS_KEEP_UP)


def _ends(values: Floats) -> Floats:
    """The medians of the first and the last third."""
    return np.array([np.median(each) for each in np.array_split(values, 3)[::2]])
