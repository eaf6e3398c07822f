"""The busiest months of monthly counts, where they belie the top of a smooth curve."""

from dataclasses import replace

import numpy as np
from scipy import special

from peakmix import policy
from peakmix.arrays import TAU, Floats, centred
from peakmix.fitting.seasons import Typical
from peakmix.inference.records import Busiest, Estimates, Findings
from peakmix.inference.seasons.between import ordinary_seasons

_MIDDLES = (np.arange(12) + 0.5) * (TAU / 12)


def checked_by_months(found: Findings, typical: Typical, estimates: Estimates) -> Findings:
    """A month is too coarse for two close humps to be fitted, so the top can fall between them."""
    (peak, *others), rates = found.peaks, _monthly_rates(typical)
    if len(rates) < policy.SEASONS_FOR_DRIFT:
        return found
    unit, coming = typical.link.plan.per_radian, estimates.find(None, "next_peak")
    places = np.array([peak.at, peak.lower, peak.upper]) / unit
    higher = np.zeros(0) if others else _higher_months(rates, *places)
    latest = rates[-policy.RECENT_SEASONS :]
    busiest: tuple[Busiest, ...] = (_busiest(rates),) if len(higher) else ()
    if coming is not None and len(rates) >= 2 * policy.RECENT_SEASONS:
        first, last = _busiest(rates[: policy.RECENT_SEASONS]), _busiest(latest)
        foretold = np.array([coming.estimate, coming.lower, coming.upper]) / unit
        has_moved = found.recent or (len(higher) and last.months[0][0] not in dict(first.months))
        busiest = (first, last) if has_moved or len(_higher_months(latest, *foretold)) else busiest
    if not len(higher):
        return replace(found, busiest=busiest)
    before, after = -((places[0] - places[1]) % TAU), (places[2] - places[0]) % TAU
    ends = places[0] + np.array([min(before, *higher), max(after, *higher)])
    lower, upper = (ends % TAU * unit).tolist()
    peaks = (replace(peak, lower=lower, upper=upper),)
    return replace(found, peaks=peaks, widened=True, between_months=True, busiest=busiest)


def _monthly_rates(typical: Typical) -> Floats:
    """(season, month) beside its level, for each whole and ordinary season of monthly counts."""
    calendar, own = typical.calendar, ordinary_seasons(typical)
    own = own[np.count_nonzero(calendar.level[own], axis=1) == 12]
    if calendar.n_arcs != 12 or not len(own):
        return np.zeros((0, 12))
    rates = calendar.cases[own, :12] / (calendar.level[own, :12] * calendar.totals[own, None])
    return np.take_along_axis(rates, (calendar.middle[own, :12] % 1).argsort(axis=1), axis=1)


def _higher_months(rates: Floats, at: float, lower: float, upper: float) -> Floats:
    """In radians from a place: the months that are surely busier than any in its interval."""
    if np.isnan(upper - lower):
        return np.zeros(0)
    apart = centred(_MIDDLES - at)
    inside = ((_MIDDLES - lower) % TAU <= (upper - lower) % TAU) | (abs(apart) <= TAU / 24)
    leads = rates[:, :, None] - rates[:, None, inside]
    errors = leads.std(axis=0, ddof=1) / np.sqrt(len(rates))
    margins = -special.stdtrit(len(rates) - 1, policy.BUSIER_MONTH) * errors
    higher = apart[(leads.mean(axis=0) > margins).all(axis=1)]
    return higher if (abs(higher) > policy.OTHER_MONTH * TAU).any() else np.zeros(0)


def _busiest(rates: Floats) -> Busiest:
    """The fewest months that were the busiest in most seasons."""
    wins = np.bincount(rates.argmax(axis=1), minlength=12)
    order = (-wins).argsort(kind="stable")
    count = int((wins[order].cumsum() <= policy.MOST_SEASONS * len(rates)).sum()) + 1
    return Busiest(tuple((int(each), int(wins[each])) for each in order[:count]), len(rates))
