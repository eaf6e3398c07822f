"""A series laid out with a row for each season, and the slow level on which the seasons ride."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from peakmix import policy
from peakmix.arrays import TAU, Bools, Floats, Ints
from peakmix.data.series import Series

_PLACES = 360


class Calendar:
    """Seasons start at the fraction `cut` of a cycle. Tables are (season, span), padded with 0."""

    def __init__(self, series: Series, cut: float) -> None:
        self.series, self.cut = series, cut
        self.starts, self.season_of = np.unique(series.cycles_from(cut), return_inverse=True)
        order = self.season_of.argsort(kind="stable")
        self._column = np.empty(len(order), np.intp)
        firsts = np.searchsorted(self.season_of[order], self.season_of[order])
        self._column[order] = np.arange(len(order)) - firsts
        self.cases, self.amount = self.table(series.cases), self.table(series.amount)
        self.middle = self.table((series.start + series.end) / 2)
        self.length = self.table(series.end - series.start)
        self.totals: Floats = self.cases.sum(axis=1)
        self.step = float(np.median(series.end - series.start))
        self.n_arcs = min(max(round(1 / self.step), 2), 365)

    def table(self, values: Floats) -> Floats:
        found = np.zeros((len(self.starts), self._column.max() + 1))
        found[self.season_of, self._column] = values
        return found

    def spans(self, table: Floats) -> Floats:
        """The reverse of `table`."""
        return table[self.season_of, self._column]

    def time_of(self, start: Any, radians: Any) -> Any:
        """When a place comes, in the season that starts in this cycle."""
        return start + self.cut + (radians / TAU - self.cut) % 1

    def folded(self, table: Floats) -> Floats:
        """(arc,): sums over equal arcs of the cycle, each about as long as a span."""
        return np.bincount(self._arc_of, table.ravel(), self.n_arcs).astype(float)

    def at_arcs(self, values: Floats) -> Floats:
        """(season, span): the value of the arc, among those of `folded`, that holds each span."""
        return values[self._arc_of].reshape(self.middle.shape)

    @cached_property
    def _arc_of(self) -> Ints:
        return (self.middle.ravel() % 1 * self.n_arcs + 1e-6).astype(np.intp) % self.n_arcs

    @cached_property
    def ever_watched(self) -> float:
        """The share of the cycle that was watched in any season."""
        return float((self.folded(self.length) > 0).mean())

    @cached_property
    def watched(self) -> Floats:
        """(season,): how much of that share each one had.

        Visits fall on other days each year, so each stands for the usual time between two.
        """
        start, lengths, ever = self.series.start, self.length, self.ever_watched
        gaps = np.diff(start, append=np.inf)
        usual = np.median(gaps) if self.series.cycle == "year" else 0.0
        if policy.VISITS_APART * self.step < usual < policy.MOST_APART:
            reach = np.minimum(gaps, usual)
            days = (start[:, None] + np.linspace(0, 1, 32, endpoint=False) * reach[:, None]) % 1
            lengths, ever = self.table(reach), len(np.unique((365 * days).astype(int))) / 365
        found: Floats = np.minimum(lengths.sum(axis=1) / ever, 1.0)
        return found

    @cached_property
    def whole(self) -> Bools:
        return self.watched > policy.WHOLE_SEASON

    @cached_property
    def count(self) -> int:
        """The seasons that have cases. Two halves count as one."""
        return round(float(self.watched[self.totals > 0].sum()))

    @cached_property
    def has_few_cases(self) -> bool:
        """Only a few cases a season, as in a record of first flowering."""
        totals = self.totals[self.totals > 0]
        return bool(self.count >= policy.LEAST_SEASONS and totals.mean() < policy.CASES_A_SEASON)

    @cached_property
    def years(self) -> Floats:
        """(season,): from the middle of the record, which is what is typical."""
        middle = np.average(self.starts, weights=self.watched * (self.totals > 0))
        return (self.starts - middle).astype(float)

    @cached_property
    def sizes(self) -> tuple[Floats, Floats, Floats]:
        """Of the whole seasons: the middle time, the log rate, and its variance by chance."""
        amounts, cases = self.amount.sum(axis=1), self.totals + 0.5
        times = np.vecdot(self.middle, self.amount) / amounts
        return times[self.whole], np.log(cases / amounts)[self.whole], 1 / cases[self.whole]

    @cached_property
    def level(self) -> Floats:
        """(season, span): the share of each season's cases that its level alone would give.

        The level slopes as the neighbouring totals do. A slope is drawn towards the overall trend
        where totals are small, and limited where they leap: that is an outbreak, and no trend.
        """
        times, sizes, chance = self.sizes
        log_level = np.zeros(self.cases.shape)
        if len(times) > 1:
            wander, steepest = policy.LEVEL_WANDER**2, policy.STEEPEST_LEVEL
            trend = np.polyfit(times - times[0], sizes, 1, w=(chance + wander) ** -0.5)[0]
            trend, apart = trend.clip(-steepest, steepest), np.diff(times)
            trust = wander / (wander + (chance[1:] + chance[:-1]) / apart**2)
            own = (trust * (np.diff(sizes) / apart - trend)).clip(-steepest, steepest)
            slope = trend + np.interp(self.middle, times[1:] - apart / 2, own)
            rises = (slope[:, 1:] + slope[:, :-1]) / 2 * np.diff(self.middle)
            log_level[:, 1:] = (rises * (self.length[:, 1:] > 0)).cumsum(axis=1)
        level = self.amount * np.exp(log_level)
        shares: Floats = level / level.sum(axis=1, keepdims=True)
        return shares

    @cached_property
    def say(self) -> Floats:
        """(season, 1): a weight for cases that gives all but small seasons an equal say."""
        return (self.watched**2 / (self.totals + policy.SMALL_SEASON))[:, None]

    @cached_property
    def votes(self) -> Bools:
        """(season,): those that say what is typical. A tail seen alone would pass for a peak."""
        cases, steady = self.profile(self.say * self.whole[:, None])
        usual = (cases / (steady + 1e-300))[self._arc_of].reshape(self.length.shape)
        seen = np.vecdot(usual, self.length)
        enough: Bools = self.whole | (seen >= policy.GLIMPSE * seen.max())
        spare = np.count_nonzero(self.totals[enough & self.whole]) >= policy.LEAST_SEASONS
        return enough | (not spare)

    def profile(self, weight: Floats | float) -> tuple[Floats, Floats]:
        """(arc,): the weighted cases, and those that the level alone would give."""
        steady = self.level * self.totals[:, None]
        return self.folded(self.cases * weight), self.folded(steady * weight)

    def tilt(self) -> Floats:
        """(span,): its level, beside its season's average."""
        flat = self.amount / self.amount.sum(axis=1, keepdims=True)
        return self.spans(self.level) / self.spans(flat)

    def levelled(self) -> Series:
        """The series with its level as an exposure, so that size and trend cannot pass for a peak.

        A partial season is as busy as the whole one nearest to it.
        """
        amounts = self.amount.sum(axis=1)
        rates = (self.totals / amounts)[self.whole]
        near = np.interp(self.starts, self.starts[self.whole], rates) * amounts
        sizes = np.maximum(self.totals, near) + 1e-9 * self.totals.max()
        return replace(self.series, amount=self.spans(self.level * sizes[:, None]))

    def quietest(self) -> float:
        """Where nobody looked, or else where a cut would split the fewest cases.

        Those of the usual season count, and so do those of the largest ones. The present cut
        stays if it is nearly as quiet.
        """
        places = (np.arange(_PLACES) + 0.5) / _PLACES
        apart = TAU * (places[:, None] - (np.arange(self.n_arcs) + 0.5) / self.n_arcs)
        kernel = np.exp(policy.CUT_SMOOTHING * np.cos(apart))
        time = kernel**2 @ self.folded(self.length)
        rates = [
            (kernel @ a) / (kernel @ b) for a, b in (self.profile(self.say), self.profile(1.0))
        ]
        if time.min() < policy.UNWATCHED_CUT * time.max():
            return float(places[time.argmin()])
        busy = np.sum([each / each.mean() for each in rates], axis=0)
        here = busy[int(self.cut * _PLACES)] - busy.min()
        return self.cut if here < policy.QUIET * np.ptp(busy) else float(places[busy.argmin()])


def from_the_start(series: Series) -> Calendar:
    """Cut where the watching began, which gives the most whole cycles."""
    return Calendar(series, float(series.start[0] % 1))


@np.errstate(all="ignore")
def by_seasons(series: Series) -> Calendar:
    """Years are cut at their quietest, and shorter cycles at their trough."""
    yearly = series.cycle == "year"
    return Calendar(series, from_the_start(series).quietest() if yearly else series.trough())
