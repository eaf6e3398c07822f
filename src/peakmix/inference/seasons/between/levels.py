"""How large each year was: the growth, its changes of course, and the years of unusual size."""

import math
from dataclasses import replace

import numpy as np

from peakmix import policy
from peakmix.arrays import TAU, Bools, Floats
from peakmix.data.times.sample import season_name
from peakmix.fitting import Fitted
from peakmix.fitting.seasons import Calendar, from_the_start
from peakmix.inference.records import Course
from peakmix.inference.seasons.between.scatter import Figures, Scatter


def growth(fitted: Fitted, level: float) -> Figures | None:
    """The level's ratio from one year to the next, among the years of ordinary size."""
    if (sizes := ordinary_sizes(fitted)) is None:
        return None
    slope, se, lower, upper = sizes.slope(level)
    ratio, lower, upper = np.exp([slope, lower, upper]).tolist()
    return ratio, ratio * se, lower, upper


def course_of_level(fitted: Fitted) -> Course:
    """Whether one rate of growth describes the years: set against a cubic, and against a step."""
    sizes = _course(fitted)[0]
    count = len(sizes.values)
    if count < policy.SEASONS_FOR_DRIFT:
        return "steady"
    time = sizes.design[:, 1:] / np.ptp(sizes.design[:, 1])
    steps = (np.arange(count)[:, None] >= np.arange(2, count - 1)).astype(float)
    beyond = steps - sizes.design @ np.linalg.lstsq(sizes.design, steps)[0]
    best = (abs(sizes.values @ beyond) / np.linalg.norm(beyond, axis=0)).argmax()
    (cubic, p_cubic), (step, p_step) = sizes.bend(time ** [2, 3]), sizes.bend(steps[:, [best]])
    p_value = min(p_cubic, p_step * steps.shape[1])
    apart = abs((cubic if p_value == p_cubic else step) - sizes.values + sizes.residuals).max()
    is_wide = p_value < policy.TEST_LEVEL and apart > policy.WIDE_BEND
    if not is_wide and not (p_value < policy.LEVEL_BENDS and apart > policy.NOTABLE_BEND):
        return "unsteady" if sizes.spread(0.5)[0] > policy.UNSTEADY_SPREAD else "steady"
    # A turn must show in the totals too, as a curve overshoots where they only level off.
    thirds = np.array_split(sizes.values, 3)
    if turn := _turn([float(np.median(each)) for each in thirds], _least_turn(thirds)):
        return "rises and then falls" if turn > 0 else "falls and then rises"
    return "at a changing pace" if is_wide else "unsteady"


def _turn(three: list[float], least: float) -> int:
    """1 if the middle stands above both ends, −1 if it lies below both, and else 0."""
    rises = three[1] - np.array(three[::2])
    return int(rises.min() > least) - int(rises.max() < -least)


def _least_turn(thirds: list[Floats]) -> float:
    """About two standard errors of a step between thirds, by the changes from year to year."""
    noise = float(np.median(abs(np.diff(np.concatenate(thirds)))))
    return max(policy.NOTABLE_BEND, 2 * noise * math.sqrt(math.pi / len(thirds[0])))


def stages_of_level(fitted: Fitted, turns: bool) -> list[tuple[str, float]]:
    """The three runs of years within which the level differs least, and the mean level of each.

    If the level `turns` and those do not show it, they are the thirds.
    """
    sizes, names, levels = _course(fitted)
    runs = sizes.runs()
    if turns and not _turn([float(levels[a:b].mean()) for a, b in runs], 0.0):
        runs = [(own[0], own[-1] + 1) for own in np.array_split(np.arange(len(levels)), 3)]
    return [(f"{names[a]} to {names[b - 1]}", float(levels[a:b].mean())) for a, b in runs]


def _course(fitted: Fitted) -> tuple[Scatter, list[str], Floats]:
    """Each year's log size beside what its watched part usually holds, its name, and that ratio.

    Years that are odd or partial count too: as cases die out, so do the reports of them. One
    that is still in progress does not, as a late season would pass for a small one.
    """
    calendar = _yearly_calendar(fitted)
    rates = calendar.folded(calendar.cases) / np.maximum(calendar.folded(calendar.amount), 1e-300)
    usual = calendar.at_arcs(rates)
    expected = np.vecdot(usual, calendar.amount)
    seen = np.vecdot(usual, calendar.length)
    keep = calendar.whole | (seen > seen.max() / 2)
    keep &= _is_reported(calendar.totals)
    if keep[:-1].sum() > 1 and _is_in_progress(calendar, rates):
        keep[-1] = False
    starts = calendar.starts[keep]
    sizes = Scatter.of_counts(calendar.totals[keep], expected[keep], starts)
    levels = calendar.totals[keep] / expected[keep]
    # One odd year is no change of course, but a run of them is.
    odd = np.pad(_odd_sizes(sizes), 1)
    keep = ~odd[1:-1] | odd[:-2] | odd[2:]
    names = [season_name(each, calendar.cut, "year") for each in starts[keep].tolist()]
    return sizes[keep], names, levels[keep]


def _is_in_progress(calendar: Calendar, rates: Floats) -> bool:
    """Whether the record ends with much of its last season to come, by the usual `rates` (arc,)."""
    places = TAU * (np.arange(calendar.n_arcs) + 0.5) / calendar.n_arcs
    is_past = calendar.time_of(calendar.starts[-1], places) < calendar.series.end.max()
    return bool(rates[is_past].sum() < policy.WHOLE_SEASON * rates.sum())


def ordinary_sizes(fitted: Fitted) -> Scatter | None:
    series = fitted.sample.series
    if series is None or series.cycle != "year":
        return None
    calendar = _yearly_calendar(fitted)
    if calendar.count >= policy.LEAST_SEASONS and 2 * calendar.whole.sum() < calendar.count:
        sizes = _course(fitted)[0]  # the few whole years cannot speak for a watch that varies
    elif calendar.whole.sum() < 2 or not calendar.totals[calendar.whole].any():
        return None
    else:
        sizes = _sizes(calendar)[_is_reported(calendar.totals[calendar.whole])]
    return sizes[~_odd_sizes(sizes)] if len(sizes.values) > 1 else None


def _yearly_calendar(fitted: Fitted) -> Calendar:
    series, typical = fitted.sample.series, fitted.solution.typical
    assert series is not None
    calendar = from_the_start(series)
    if typical is None:
        return calendar
    # A cut at the start is worth its odd names only for the whole years that it gains.
    gains = (
        typical.calendar.whole.sum() < policy.LEAST_SEASONS
        and calendar.count < policy.SEASONS_FOR_DRIFT
    )
    return calendar if gains else typical.calendar


def _is_reported(totals: Floats) -> Bools:
    """Among large seasons, one with no case at all was not reported, or is no part of a trend."""
    found: Bools = totals > 0
    busy, empty = np.flatnonzero(found), np.flatnonzero(~found)
    nearest = abs(empty[:, None] - busy).argsort(axis=1, kind="stable")
    usual = np.median(totals[busy][nearest[:, : policy.NEAREST_SEASONS]], axis=1)
    found[empty] = usual < policy.SMALL_SEASON
    return found


def unusual_sizes(calendar: Calendar) -> Bools:
    """(season,): far off the rest, larger than all of them together, or all but missing."""
    found = np.zeros(len(calendar.totals), bool)
    if calendar.count >= policy.LEAST_SEASONS:
        found = calendar.totals > policy.HUGE_SEASON * np.sort(calendar.totals)[-2]
        found &= calendar.totals > calendar.totals.sum() / 2
    if calendar.whole.sum() > policy.LEAST_SEASONS:
        found[calendar.whole] |= _odd_sizes(_sizes(calendar))
    if len(totals := calendar.totals[calendar.whole]) >= policy.SEASONS_FOR_DRIFT:
        least = min(
            np.sort(totals)[1] / policy.HUGE_SEASON, policy.MISSED_SEASON * np.median(totals)
        )
        found[calendar.whole] |= (totals < least) & (least > policy.CASES_A_SEASON)
    return found


def _sizes(calendar: Calendar) -> Scatter:
    whole = calendar.whole
    amounts = calendar.amount[whole].sum(axis=1)
    return Scatter.of_counts(calendar.totals[whole], amounts, calendar.sizes[0])


def _odd_sizes(sizes: Scatter) -> Bools:
    """Off the trend, or off a flat line: lean years at one end would pass for a trend."""
    found = np.zeros(len(sizes.values), bool)
    for each in (sizes, replace(sizes, design=sizes.design[:, :1])):
        odd = each.outliers(policy.UNUSUAL_SIZES)
        line = each.design @ np.linalg.lstsq(each.design[~odd], each.values[~odd])[0]
        found |= odd & (abs(each.values - line) > math.log(policy.HUGE_SEASON))
    return found
