"""The headline of dated data."""

import datetime as dt
import math
from dataclasses import replace

import numpy as np

from peakmix import policy
from peakmix.data.sample import Sample
from peakmix.data.times.sample import TimeSample
from peakmix.display.figures import (
    as_place,
    fixed_point,
    full_date,
    higher_or_lower,
    interval_of,
    level_of,
    listed,
    percent,
    value_of,
    with_interval,
)
from peakmix.display.headline.clusters import clusters_named
from peakmix.display.headline.months import busiest_months
from peakmix.display.headline.seen import seen_extent
from peakmix.display.headline.several import count_in_doubt, several_peaks
from peakmix.display.headline.unusual import unusual_seasons
from peakmix.display.headline.waves import waves_answer
from peakmix.fitting import Fitted
from peakmix.fitting.seasons import by_seasons
from peakmix.inference.intervals import REASONS, Why
from peakmix.inference.records import Estimate, Estimates, Findings, Season, Test, is_vague
from peakmix.inference.reported import has_unsteady_date
from peakmix.inference.seasons.between import has_few_cases, stages_of_drift, stages_of_level
from peakmix.inference.seasons.slight import slight_season
from peakmix.inference.seasons.table import first_weekday
from peakmix.inference.seasons.top import busiest_times

EXTRAPOLATED = "The cases were not watched on both sides of the peak, so it is an extrapolation."

_MOST_NAMED = 5  # seasons in one sentence


def dated_answer(fitted: Fitted, estimates: Estimates, findings: Findings, misfit: Test) -> str:
    words = _Words(fitted, estimates, findings)
    if findings.verdict == "even":
        opening = words.without_marked_peak(misfit.p_value <= policy.TEST_LEVEL)
        return " ".join([*opening, *words.unusual()])
    if findings.verdict != "peaked" or not findings.peaks:
        return " ".join([*words.no_steady_peak(), *words.growth(), *words.unusual()])
    if fitted.solution.typical is None:
        if has_few_cases(fitted) and not (findings.peaks[1:] or findings.widened):
            return " ".join([*words.typical_date(), *words.drift("date"), *words.growth()])
        parts = [words.one_curve(), count_in_doubt(findings), words.drift("date"), words.growth()]
        return " ".join(sentence for part in parts for sentence in part)
    parts = [words.typical(), count_in_doubt(findings)]
    parts += [busiest_months(findings) or words.changed() or [*words.coming(), *words.drift()]]
    parts += [words.growth(), words.unusual()]
    return " ".join(sentence for part in parts for sentence in part)


class _Words:
    """Each method gives the sentences that apply, which may be none."""

    def __init__(self, fitted: Fitted, estimates: Estimates, findings: Findings) -> None:
        self.fitted = fitted
        assert fitted.sample.series is not None
        self.series, self.axis = fitted.sample.series, fitted.sample.axis
        self.estimates, self.findings = estimates, findings
        self.counted = _counted(fitted.sample)
        self.typical_season, self.seen = fitted.solution.typical, seen_extent(fitted, estimates)

    def row(self, term: str) -> Estimate:
        return self.estimates.find(None, term) or Estimate(None, term, math.nan)

    def value(self, term: str) -> str:
        return value_of(self.axis, self.row(term))

    def place(self, row: Estimate | None = None) -> str:
        """The highest peak, which names the level and the week."""
        row = row or self.row("peak")
        text, bracket, rest = with_interval(self.axis, row, self.estimates.level).partition(" (")
        if first_weekday(self.series) is not None and not math.isnan(row.estimate):
            text += f", in week {typical_week(row.estimate)}"
        return text + bracket + rest

    def place_or_range(self) -> str:
        return self.range() if is_vague(self.row("peak"), self.axis.period) else self.place()

    def range(self) -> str:
        row, level = self.row("peak"), level_of(self.estimates.level)
        return f"some time from {interval_of(self.axis, row)} ({level} interval)"

    def several(self) -> str:
        """Each with its own interval. That of the term `peak` may reach from one to another."""
        peaks = self.findings.peaks
        first, *others = (as_place(each.at, each.lower, each.upper) for each in peaks)
        each = [self.place(first), *(with_interval(self.axis, row) for row in others)]
        return several_peaks(self.fitted, peaks, each, self.findings.from_counts)

    def stretch(self) -> str:
        share, start, end = self.estimates.season_share, "season_start", "season_end"
        return f"{level_of(share)} of cases lie from {self.value(start)} to {self.value(end)}"

    def is_faint(self) -> bool:
        """Whether the season is nearly as long as the same share of a flat cycle."""
        flat = self.estimates.season_share * (self.axis.period or 1.0)
        return self.row("season_length").estimate > policy.FAINT_SEASON * flat

    def moves(self) -> bool:
        """Whether the typical season's dates hold plainly less than its share."""
        return self.findings.calendar_share < self.estimates.season_share - policy.SHORT_OF_SHARE

    def extent(self) -> str:
        if self.seen:
            return self.seen
        if self.is_faint():
            row = self.row("peak_to_trough")
            limits = f" ({fixed_point(row.lower)} to {fixed_point(row.upper)})"
            limits *= math.isfinite(row.upper)
            ratio = f"{fixed_point(row.estimate)} times as high as"
            if self.findings.calendar_ratio - 1 < policy.SHORT_OF_RATIO * (row.estimate - 1):
                return (
                    f"A season's own peak is typically {ratio} its trough{limits}. Seasons "
                    "differ, so averaged by date the ratio is only "
                    f"{fixed_point(self.findings.calendar_ratio)}."
                )
            return f"The peak is {ratio} the trough{limits}."
        if self.moves():
            share, held = level_of(self.estimates.season_share), self.findings.calendar_share
            peak = "peaks" if self.findings.peaks[1:] else "peak"
            return (
                f"A season typically has {share} of its cases in {self.value('season_length')} "
                f"about its own {peak}. Seasons differ, so the dates from "
                f"{self.value('season_start')} to {self.value('season_end')} hold only "
                f"{held:.0%} on average."
            )
        return f"{self.stretch()} ({self.value('season_length')})."

    def one_curve(self) -> list[str]:
        (first, *others), row = self.findings.peaks, self.row("peak")
        if not others and row.note == REASONS[Why.ANYWHERE]:
            return [f"The cases are uneven over the {self.axis.cycle}, but do not place one peak."]
        if not others and (outside := self.outside_record(row)):
            return [outside, self.extent()]
        if not row.note and (waves := waves_answer(self.fitted, self.estimates, self.findings)):
            return waves + self.edge()
        opening = self.several() if others else f"Peak {self.place()}"
        if is_vague(row, self.axis.period) and not others:
            opening = f"The data place the peak only at {self.place_or_range()}"
        if first.plateau and not others:
            opening = f"No single peak: the data have a plateau from {interval_of(self.axis, row)}"
        found = [f"{opening}.", self.extent()]
        if row.note:
            found.insert(1, f"The mean direction is {with_interval(self.axis, self.row('mean'))}.")
        return found + self.edge()

    def outside_record(self, peak: Estimate) -> str:
        """The date of a peak that lies outside a short record is only its curve's guess."""
        first, last = self.series.start[0], self.series.end[-1]
        place = peak.estimate / (self.axis.period or 1.0)
        after, before = (place - last) % 1, (first - place) % 1
        is_short = self.series.cycle == "year" and last - first <= policy.NEARLY_A_CYCLE
        if not (is_short and after + before < 1):
            return ""
        course = "still rising at the end" if after < before else "already falling at the start"
        top = (self.series.cases / self.series.amount).argmax()
        ends = self.series.days_from(self.series.start[top], self.series.end[top])
        days = dict.fromkeys(map(full_date, ends))
        return (
            f"The data do not place the peak: the fitted curve is {course} of the record, and "
            "the date in the tables is an extrapolation. The cases themselves were highest "
            f"{'from' if len(days) > 1 else 'on'} {' to '.join(days)}."
        )

    def typical_date(self) -> list[str]:
        opening = (
            f"With so few records a year, the years are pooled: the typical date is {self.place()}."
        )
        return [opening, self.extent(), *self.edge()]

    def edge(self) -> list[str]:
        if self.findings.extrapolated:
            return [EXTRAPOLATED]
        when = beyond_record(self.fitted, self.row("peak"))
        return [f"The interval reaches beyond the record, so the peak {when}."] * bool(when)

    def typical(self) -> list[str]:
        if self.findings.peaks[1:]:
            return [f"The typical season has {self.several()}.", self.extent()]
        if is_vague(self.row("peak"), self.axis.period) or self.findings.between_months:
            when = self.range()
            text = f"The typical season peaks at {when}: the data do not fix the date."
            return [text, *self.extremes(), self.extent(), *self.edge()]
        if self.seen or self.is_faint() or self.moves():
            return [f"The typical season peaks on {self.place()}.", self.extent(), *self.edge()]
        length = self.value("season_length")
        text = f"The typical season peaks on {self.place()} and lasts {length}: {self.stretch()}."
        return [text, *self.edge()]

    def changed(self) -> list[str]:
        if (top := self.findings.recent) is None:
            return []
        place = with_interval(self.axis, as_place(top.at, top.lower, top.upper))
        return [
            f"But the last {policy.RECENT_SEASONS} ordinary seasons were highest on {place}, so "
            "the typical one does not foretell the next."
        ]

    def coming(self) -> list[str]:
        """The season in progress, from a little before its start until its peak is surely past."""
        last, found, is_past = self.findings.seasons[-1], [], True
        if last.forecast:
            today = self.series.datetimes(self.series.end.max()).astype("M8[D]").item()
            to_peak, to_start = ((day - today).days for day in last.dates[:2])
            is_past = -to_peak > (last.upper - last.peak) % 365
            # A season can begin before the year that it is named for.
            latest = self.series.datetimes((self.series.start + self.series.end)[-1] / 2)
            is_reached = last.season[:4] <= str(latest)[:4]
            if to_start < policy.ALMOST_BEGUN and is_reached and not is_past:
                found = [self.in_progress(last, to_peak > 0)]
                if to_peak > 0:
                    return found
        row, period = self.row("next_peak"), self.axis.period or 1.0
        season = self.findings.next_season
        is_unknown = math.isnan(row.lower) or self.findings.extrapolated or self.findings.misdrifts
        if is_unknown or (season == last.season and (found or is_past)):
            return found
        if not (row.upper - row.lower) % period <= policy.UNFORETOLD * period:
            return [*found, "The seasons differ too much to say when the next peak will come."]
        usual = self.row("peak")
        if (usual.upper - usual.lower) % period > 2 * ((row.upper - row.lower) % period):
            return found  # it is of one hump, where the typical peak may be another
        which = "highest peak" if self.findings.peaks[1:] else "peak"
        which += f", that of {season}," * bool(found)
        return [*found, f"Expect the next {which} from {interval_of(self.axis, row)}."]

    def in_progress(self, last: Season, is_ahead: bool) -> str:
        peak = with_interval(self.axis, as_place(last.peak, last.lower, last.upper))
        if not (is_ahead or _is_list(self.fitted.sample)):
            return f"{last.season} is in progress, and its peak is provisional: {peak}."
        if not _is_list(self.fitted.sample):
            return f"{last.season} is in progress, and its peak is a forecast: {peak}."
        # A list does not say whether watching went on after its last record.
        return f"If {last.season} went on after the last record, expect its peak on {peak}."

    def extremes(self) -> list[str]:
        """Where it is the seasons' own moves that leave the date open, the earliest and latest."""
        own = [each for each in self.findings.seasons if _is_dated(each)]
        period, usual = self.axis.period or 1.0, self.row("peak").estimate
        own.sort(key=lambda each: (each.peak - usual + period / 2) % period)
        ends = [f"{self.axis.label(each.peak)} ({each.season})" for each in own[:1] + own[-1:]]
        are_most = 2 * len(own) > len(self.findings.seasons)
        return [f"The peaks ran from {' to '.join(ends)}."] * (are_most and self.moves())

    def drift(self, what: str = "peak") -> list[str]:
        if self.findings.misdrifts:
            return self.moved_tops()
        row = self.row("drift")
        is_long = self.findings.cycles >= policy.YEARS_FOR_NO_DRIFT
        if is_long and row.lower < 0 < row.upper and not self.findings.extrapolated:
            ends = f"{-row.lower:.2g} days earlier to {row.upper:.2g} days later"
            return [f"The {what} shows no clear drift ({ends} each year)."]
        if "drift" not in self.findings.trends or math.isnan(row.lower):
            return []
        low, high = sorted([abs(row.lower), abs(row.upper)])
        way, days = "later" if row.estimate > 0 else "earlier", abs(row.estimate)
        text = f"The {what} comes {days:.2g} days {way} each year ({low:.2g} to {high:.2g})"
        if not (runs := stages_of_drift(self.fitted)):
            return [f"{text}."]
        first, between, last = (years for years, _ in runs)
        moves = [
            f"{self.axis.label_length(abs(each) * self.axis.per_radian)} "
            + ("later" if each > 0 else "earlier")
            for _, each in runs[1:]
        ]
        return [
            f"{text} on average, but not steadily.",
            f"Compared with the first {first} years, it was {moves[0]} in the next {between}, and "
            f"{moves[1]} in the last {last}.",
        ]

    def moved_tops(self) -> list[str]:
        if self.findings.moved_tops is None:
            return ["The seasons' own cases do not confirm the drift in the tables."]
        first, last = map(self.axis.label, self.findings.moved_tops)
        return [
            f"The busiest time has moved: its median was {first} in the first third of the "
            f"seasons, and {last} in the last.",
            "The shape changes too, so the drift in the tables does not describe that.",
        ]

    def growth(self) -> list[str]:
        found, sample = self._change_of_level(), self.fitted.sample
        ratio = sample.more_rows if isinstance(sample, TimeSample) else 1.0
        # More rows cannot explain fewer cases.
        along = math.log(ratio) * (1 if self.row("growth").estimate > 1 else -1)
        if not found or along < math.log(policy.OTHER_EFFORT):
            return found
        return [
            *found,
            "That may be effort: compared with the first third of the years, the number of rows is "
            f"{higher_or_lower(ratio)} in the last. For cases per row, give --exposure rows.",
        ]

    def _change_of_level(self) -> list[str]:
        row = self.row("growth")
        course = self.findings.course
        if "growth" not in self.findings.trends or math.isnan(row.lower):
            return []
        way, size = "rises" if row.estimate > 1 else "falls", percent(abs(row.estimate - 1))
        if course not in ("steady", "unsteady"):
            moves = f"{way} {course}" if course == "at a changing pace" else course
            stages = stages_of_level(self.fitted, turns="then" in course)
            first, base = next(each for each in stages if each[1] > 0)
            levels = listed(
                [
                    f"{higher_or_lower(level / base) if level else 0} in {years}"
                    for years, level in stages
                    if years != first
                ]
            )
            return [
                f"The {self.counted} {moves}, so no one yearly change describes it.",
                f"Compared with {first}, its mean was {levels}.",
            ]
        change = [percent(abs(each - 1)) for each in sorted([row.lower, row.upper], key=_from_one)]
        text = f"The {self.counted} {way} by {size} a year ({change[0]} to {change[1]})"
        return [text + " on average, but not steadily" * (course == "unsteady") + "."]

    def unusual(self) -> list[str]:
        usual = math.nan if self.is_faint() else self.row("peak").estimate
        found = self.findings
        if empty := self.empty_seasons():  # they have a sentence of their own
            found = replace(found, seasons=tuple(each for each in found.seasons if each.n))
        return unusual_seasons(self.fitted, found, usual) + empty

    def empty_seasons(self) -> list[str]:
        seasons = [each for each in self.findings.seasons if not each.forecast]
        empty = [i for i, each in enumerate(seasons) if not each.n]
        if len(empty) < max(2, policy.MANY_EMPTY * len(seasons)):
            return []
        is_run = empty[-1] - empty[0] < len(empty)
        which = f" ({seasons[empty[0]].season} to {seasons[empty[-1]].season})" * is_run
        what = "records" if _is_list(self.fitted.sample) else "cases"
        return [f"{len(empty):,} of the {len(seasons):,} seasons have no {what}{which}."]

    def without_marked_peak(self, misfits: bool) -> list[str]:
        """The verdict allows a slight season, or a trend, which the data may yet show."""
        growth, cycle = self.growth(), self.axis.cycle
        opening = (
            "No marked peak: apart from any trend, the data rule out a peak ÷ trough over "
            f"{policy.EVEN_RATIO:g}."
        )
        slight = slight_season(self.series, self.estimates.level)
        if slight.high is not None and self.fitted.solution.rows.by_cluster is None:
            return [opening, self.slight_high(slight.high), *growth]
        if not (misfits or slight.is_uneven):
            return [*no_peak_shown("even", str(cycle), None), *growth]
        if misfits and growth and self.typical_season is None and self.fitted.levelled is None:
            return [opening, *growth, "That trend tilts the years when they are pooled."]
        return [opening, f"But the cases are not quite even over the {cycle}.", *growth]

    def slight_high(self, radians: tuple[float, float, float]) -> str:
        """Where the fitted curve is highest, or the first harmonic if that curve is flat."""
        row = self.row("peak")
        if math.isnan(row.estimate):
            row = as_place(*(each * self.axis.per_radian for each in radians))
        swing = "season" if self.axis.cycle == "year" else "rhythm"
        is_bare = self.estimates.asked_level is None
        level = self.estimates.level
        place = value_of(self.axis, row) if is_bare else with_interval(self.axis, row, level)
        return f"But there is a slight {swing}, highest about {place}."

    def no_steady_peak(self) -> list[str]:
        verdict, cycle, count = self.findings.verdict, self.axis.cycle, self.findings.cycles
        has_peak = not math.isnan(self.row("peak").estimate)
        if self.findings.unshared and has_peak:
            together = f"Taken together, the cases are highest at {self.place()}."
            return [
                self.outside_record(self.row("peak")) or together,
                f"But the {clusters_named(self.fitted)} do not establish that they share that "
                "time. For the peak of each, give --by in place of --cluster.",
            ]
        if verdict != "uneven" or not has_peak:
            place = self.place() if has_peak else None
            return no_peak_shown(verdict, str(cycle), place)
        curve = "typical season" if self.typical_season else "fitted curve"
        too_few = f"{count:,} {cycle}s do not" if count > 1 else f"one {cycle} does not"
        if (seen_in := sum(each.n > 0 for each in self.findings.seasons)) > 2 * count:
            too_few = f"{seen_in:,} seasons, watched only in part, do not"
        opening = f"The cases are plainly uneven over the {cycle}, but {too_few} establish"
        found = [
            f"{opening} a steady time for the peak.",
            f"The {curve} is highest at {self.place_or_range()}.",
        ]
        if not has_unsteady_date(self.findings) or self.row("peak").note == REASONS[Why.ANYWHERE]:
            del found[1]
        elif (odd := self.findings.odd_year) is not None:
            found = [
                found[1],
                f"Without {odd} the years agree on that time, but with it {count:,} years do not "
                "establish a steady time for the peak.",
            ]
        elif self.findings.may_recur:
            found = [
                found[1],
                f"The {cycle}s lean towards that time, but {too_few} establish a steady time for "
                "the peak.",
            ]
        if self.findings.peaks[1:]:
            found = [
                f"The {curve} has {self.several()}.",
                f"{opening} that the peaks keep these times.",
            ]
        if not self.findings.seasons and (top := self.belying_top()) is not None:
            return [
                f"{opening} a steady time for the peak.",
                f"The smoothed cases were highest about {full_date(top)}.",
            ]
        return found + self.busiest_dates()

    def belying_top(self) -> dt.date | None:
        """Of a short record with one peak: that of its cases, if the interval leaves it out."""
        row, period = self.row("peak"), self.axis.period or 1.0
        is_short = self.axis.cycle == "year" and self.findings.cycles < policy.LEAST_SEASONS
        if not is_short or self.findings.peaks[1:]:
            return None
        calendar = by_seasons(self.series)
        top = busiest_times(calendar)[calendar.totals.argmax()]
        if not (top % 1 * period - row.lower) % period > (row.upper - row.lower) % period:
            return None
        day: dt.date = self.series.datetimes(top).astype("M8[D]").item()
        return day

    def busiest_dates(self) -> list[str]:
        """Of the largest seasons, but for any that are highest where their watch ends."""
        own = [e for e in self.findings.seasons if _has_cases(e) and not e.forecast]
        largest = sorted(own, key=lambda each: -each.n)[:_MOST_NAMED]
        seen = sorted(each.highest for each in largest if each.highest)
        are_most = sum(e.n for e in largest) >= policy.ONE_WAVE * sum(e.n for e in own)
        if len(seen) < 2 or not (largest[0].highest and are_most):
            return []
        which, dates = "largest " * (len(own) > len(largest)), listed([*map(full_date, seen)])
        return [f"The {which}seasons' smoothed cases were highest about {dates}."]


def beyond_record(fitted: Fitted, peak: Estimate) -> str:
    """What may be so of a peak whose interval passes an end of a record of under a year."""
    series, period = fitted.sample.series, fitted.sample.axis.period or 1.0
    if series is None or series.cycle != "year":
        return ""
    ends = np.array([series.start[0], series.end[-1]])
    early, late = (ends * period - peak.lower) % period < (peak.upper - peak.lower) % period
    if np.ptp(ends) > policy.NEARLY_A_CYCLE or not (early or late):
        return ""
    is_nearer_end = (peak.estimate / period - ends[0]) % 1 > np.ptp(ends) / 2
    return (
        "may be still to come" if late and (is_nearer_end or not early) else "may have come earlier"
    )


def _counted(sample: Sample) -> str:
    """What grows or falls. A list of dates shows only how many records were made."""
    assert isinstance(sample, TimeSample)
    if sample.reading.exposed:
        return "rate"
    watched = sample.spans.amount / np.maximum(sample.spans.end - sample.spans.start, 1)
    if watched.std() > policy.SHORT_OF_SHARE * watched.mean():
        return "number of cases, allowing for empty rows,"
    return "number of records" if _is_list(sample) else "number of cases"


def _is_list(sample: Sample) -> bool:
    return isinstance(sample, TimeSample) and sample.first_to_last


def _is_dated(season: Season) -> bool:
    """Whether its own cases say when it peaked."""
    return bool(season.dates and season.own_time and _has_cases(season) and not season.forecast)


def _has_cases(season: Season) -> bool:
    return season.n >= 2 * policy.CASES_A_SEASON


def no_peak_shown(verdict: str | None, cycle: str, highest: str | None) -> list[str]:
    """`highest` is where the fitted curve is so, unless it is flat."""
    if verdict == "even":
        return [
            f"No peak: the cases are spread evenly over the {cycle}, and the data rule out a "
            f"peak ÷ trough over {policy.EVEN_RATIO:g}."
        ]
    if verdict == "unclear":
        guess = f"The fitted curve is highest at {highest}, but that may be chance."
        return ["The data neither show a peak nor rule one out.", *[guess] * bool(highest)]
    return [f"The cases are uneven over the {cycle}, but show no one peak."]


def typical_week(day: float) -> int:
    """The week in which that day of the year most often falls, counted from 0 on 1 January."""
    return min(int(day // 7) + 1, 52)


def _from_one(ratio: float) -> float:
    return abs(ratio - 1)
