"""Stretches in which a list of dates was not kept, such as a year whose file is missing."""

import numpy as np

from peakmix import policy
from peakmix.arrays import Bools, Floats
from peakmix.data.times.spans import Spans
from peakmix.data.times.window import Window
from peakmix.parsing.dates.clock import DAY, WEEK, Times

_YEAR = round(365.2425 * DAY)
_MOST_NAMED = 3


def lapses_in(records: Spans) -> tuple[Window, ...]:
    """Where a busy list stops and later resumes, at dates when it is busy in other years.

    An outbreak fades before it ends, and an off-season is as quiet in other years.
    """
    seen = records[records.cases > 0]
    if len(seen.cases) < 2:
        return ()
    fortnight = max(2 * WEEK, int((seen.end - seen.start).max()))
    first, last = seen.start[0], seen.end[-1]
    middle, totals = seen.middle, np.append(0, seen.cases.cumsum())

    def counts(starts: Times) -> Floats:
        opens, closes = middle.searchsorted([starts, starts + fortnight])
        return np.asarray(totals[closes] - totals[opens])

    found, two, years = [], fortnight * np.arange(2), (last - first) // _YEAR + 1
    pauses = seen.start[1:] - seen.end[:-1]
    for before in np.flatnonzero(pauses >= 2 * fortnight):
        start, end = int(seen.end[before]), int(seen.start[before + 1])
        least = max(policy.LEAST_CASES, policy.LAPSED_CASES * fortnight / (end - start))
        if counts(np.append(start - fortnight - two, end + two)).min() < least:
            continue
        # Records that come in visits always pause.
        near = pauses[slice(*seen.end.searchsorted([start - 2 * fortnight, end + 2 * fortnight]))]
        if (policy.LAPSE_OVER_PAUSE * near > end - start).sum() > 1:
            continue
        # (fortnight, year): its first two and its last two, in the years that could show them.
        same = np.append(start + two, end - fortnight - two)[:, None]
        same = same + _YEAR * np.arange(-years, years + 1)
        shows = (same >= first) & (same + fortnight <= last)
        shows &= (same + fortnight <= start) | (same >= end)
        others = [counts(each[own]) for each, own in zip(same, shows, strict=True)]
        if all(2 * (each >= least).sum() > len(each) for each in others):
            found.append(Window(start, end))
    whole = [e for e in _missed_years(seen) if not any(o.start <= e.start < o.end for o in found)]
    return (*found, *whole)


def _missed_years(seen: Spans) -> list[Window]:
    """Whole years with no record, if the others are all busy, and either most or busy all round.

    Outbreaks may skip most years, but not a list that is busy in every month of the rest.
    """
    pauses = seen.start[1:] - seen.end[:-1]
    missed, starts = pauses // _YEAR, (seen.end[:-1] + pauses % _YEAR // 2) // DAY * DAY
    if missed.sum() < 2:  # one season may truly pass with no outbreak
        return []
    cut = starts[missed > 0][(pauses % _YEAR)[missed > 0].argmin()]  # the most closely known
    years = np.unique((seen.middle - cut) // _YEAR, return_inverse=True)[1]
    totals = np.bincount(years, seen.cases)
    least = max(policy.LAPSED_CASES, policy.LEAST_OF_USUAL_YEAR * np.median(totals))
    months = np.bincount(seen.middle % _YEAR * 12 // _YEAR, seen.cases, 12)
    are_most = len(totals) > 2 * missed.sum() and np.quantile(totals, 0.1) >= least
    is_endemic = np.mean(totals >= least) >= policy.ENDEMIC_YEARS
    is_endemic &= months.min() >= policy.ENDEMIC_MONTH * months.mean()
    if len(totals) <= policy.LEAST_SEASONS or not (are_most or is_endemic):
        return []
    if is_endemic:  # such a list has no off-season either
        return [Window(int(seen.end[i]), int(seen.start[i + 1])) for i in np.flatnonzero(missed)]
    return [
        Window(int(start), int(start + count * _YEAR) // DAY * DAY)
        for start, count in zip(starts[missed > 0], missed[missed > 0], strict=True)
    ]


def without_lapses(spans: Spans, lapses: tuple[Window, ...]) -> Spans:
    is_watched: Bools = np.ones(len(spans.cases), bool)
    for each in lapses:
        is_watched[slice(*spans.middle.searchsorted([each.start, each.end]))] = False
    return spans[is_watched | (spans.cases > 0)] if lapses else spans


def words_on_lapses(spans: Spans) -> str:
    """For the spans of a list, which have no other holes."""
    holes = np.flatnonzero(spans.start[1:] > spans.end[:-1])
    named = [f"from {Window(spans.end[i], spans.start[i + 1])}" for i in holes[:_MOST_NAMED]]
    named += [f"in other stretches ({len(holes):,} in all)"] * (len(holes) > _MOST_NAMED)
    return (
        f"There is no record {' or '.join(named)}, though the same "
        "dates in other years have many, so that time was taken as not watched. If there truly "
        "were no cases, give --absent zero."
    ) * bool(named)
