"""What a fit to dated data has found: its verdict, its peaks and its seasons."""

import math

import numpy as np

from peakmix.fitting import Fitted
from peakmix.fitting.seasons import Calendar, Typical, fit_typical, from_the_start
from peakmix.inference.peaks import peaks_of
from peakmix.inference.records import Estimates, Findings
from peakmix.inference.seasons.table import season_table
from peakmix.inference.seasons.verdict import verdict_of


@np.errstate(all="ignore")
def findings_of(fitted: Fitted, estimates: Estimates) -> Findings | None:
    series, solution = fitted.sample.series, fitted.solution
    if series is None or solution.rows.design is not None:
        return None
    verdict, calendar = verdict_of(series), from_the_start(series)
    regular, peak = solution.status != "degenerate", estimates.find(None, "peak")
    peaks = peaks_of(fitted, estimates) if verdict == "peaked" and regular else ()
    typical, seasons = solution.typical or _pair(fitted, calendar), []
    if typical is not None and peak is not None:
        shared = peak.se / solution.plan.per_radian
        seasons = season_table(typical, shared, estimates.level, estimates.season_share)
    cycles = (calendar if solution.typical is None else solution.typical.calendar).count
    if peak is None or math.isnan(peak.estimate):
        return Findings(verdict, peaks, tuple(seasons), cycles, False)
    arc = int(peak.estimate / fitted.sample.axis.per_radian / (2 * np.pi) * calendar.n_arcs)
    unwatched = (
        not calendar.folded(calendar.length).take(range(arc - 1, arc + 2), mode="wrap").all()
    )
    return Findings(verdict, peaks, tuple(seasons), cycles, unwatched)


def _pair(fitted: Fitted, calendar: Calendar) -> Typical | None:
    """Two seasons cannot say what is typical, but each still has a curve of its own."""
    if fitted.levelled is None or calendar.series.cycle != "year":
        return None
    by_season = Calendar(calendar.series, calendar.quietest())
    if np.count_nonzero(by_season.totals) < 2:
        return None
    return fit_typical(by_season, fitted.solution.plan, fitted.solution.state)
