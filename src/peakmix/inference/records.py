"""The plain records that inference returns and display shows. NaN is undefined."""

import datetime as dt
import math
from dataclasses import dataclass, field
from typing import Literal

from peakmix import policy
from peakmix.arrays import Floats
from peakmix.fitting import Fitted
from peakmix.model.meaning import Meaning
from peakmix.model.parameters import Scale

Course = Literal[
    "steady", "unsteady", "at a changing pace", "rises and then falls", "falls and then rises"
]
Dependence = Literal["cycles", "dispersion"]
Oddity = Literal["time", "size", "surge"]
Pairing = Literal["units", "seasons", "clusters", "independent"]
Verdict = Literal["peaked", "uneven", "unclear", "even"]


@dataclass(frozen=True)
class Estimate:
    """One parameter or derived quantity, in the data's unit."""

    component: int | None  # None for the whole mixture
    term: str
    estimate: float
    label: str | None = None  # in the user's terms: "14 Nov"
    se: float = math.nan
    lower: float = math.nan  # for a place on a cycle, the interval runs forward from here
    upper: float = math.nan
    role: str = "plain"  # "location" and "length" are labelled by the axis; see `parameters.Role`
    fixed: bool = False
    note: str | None = None  # why it has no interval
    plausible: tuple[int, ...] | None = None  # the values of a shift that the data allow


@dataclass(frozen=True)
class Coefficient:
    """An intercept or a slope, on its link's scale. A place's is in the data's unit."""

    component: int | None  # None if it is shared
    parameter: str
    predictor: str
    estimate: float
    se: float
    lower: float
    upper: float
    p_value: float
    note: str | None  # why it has no interval
    scale: Scale  # how its effect is reported
    meaning: Meaning | None  # None for an intercept


@dataclass(frozen=True, eq=False)
class Joint:
    """How the errors of some coefficients go together."""

    covariances: tuple[Floats, ...]  # the model's, then any sandwich; only correlations are used
    df: Floats  # (coefficient,)
    widths: Floats  # (coefficient,) of the model's own intervals


@dataclass(frozen=True)
class JointEffect:
    """Terms that have a clear effect together and none alone, as correlated covariates do."""

    labels: tuple[str, ...]
    p_value: float


@dataclass(frozen=True)
class TermEffects:
    """One term of a formula, for one parameter."""

    label: str
    slopes: tuple[Coefficient, ...]  # its own, and any others that `by_level` adds to them
    p_value: float  # Wald's, that its own are all 0
    by_level: tuple[Coefficient, ...] = ()  # in an interaction, one variable's effect at each level
    jointly: JointEffect | None = None  # if it is one of those


@dataclass(frozen=True)
class Turn:
    """Where a response to a covariate is highest or lowest. NaN unless a quadratic places that."""

    covariate: str
    predictors: tuple[str, ...]  # the two of a quadratic; none if the fit has a straight slope
    is_top: bool
    p_value: float  # of the square
    at: float = math.nan
    lower: float = math.nan
    upper: float = math.nan
    is_lopsided: bool = False  # the counts do not follow its parabola
    unconfirmed: float = math.nan  # the parabola's sure turn, where the counts may only level off
    trend: int = 0  # with no turn: the sign of a clear slope
    component: int | None = None
    parameter: str = "mean"


@dataclass(frozen=True)
class SpreadEstimate:
    """The SD of one random effect, on its link's scale. A place's is in the data's unit."""

    component: int | None  # None if it is shared
    parameter: str
    predictor: str
    estimate: float
    lower: float
    upper: float
    scale: Scale


@dataclass(frozen=True, eq=False)
class UnitValues:
    """Every unit's own value of a parameter, in the data's unit, or of its slope on a predictor."""

    component: int
    parameter: str
    predictor: str | None
    role: str
    estimate: Floats  # (unit,)
    lower: Floats
    upper: Floats


@dataclass(frozen=True)
class TermTest:
    """That a parameter does not depend on one term of its formula."""

    parameter: str
    term: str
    statistic: float
    df: float
    p_value: float


@dataclass(frozen=True)
class Note:
    """A remark on intervals. Groups may share its wording, and differ in its count."""

    wording: str  # with "{}" for any count
    counts: tuple[int, ...] = ()  # of seasons or clusters; several are given as their range

    def __str__(self) -> str:
        ends = sorted({min(self.counts), max(self.counts)}) if self.counts else []
        return self.wording.replace("{}", " to ".join(f"{each:,}" for each in ends), bool(ends))


@dataclass(frozen=True)
class Estimates:
    rows: tuple[Estimate, ...]
    method: str  # the one that was used; never "auto"
    level: float
    season_share: float
    notes: tuple[str, ...] = ()
    coefficients: tuple[Coefficient, ...] = ()
    spreads: tuple[SpreadEstimate, ...] = ()
    dependence: Dependence | None = None  # how the intervals of a folded fit allow for its dates
    mean_effects: tuple[Coefficient, ...] = ()  # of a whole mixture, where no slope is that
    dissent: tuple[str, Coefficient] | None = None  # a close rival, and its most different effect
    turns: tuple[Turn, ...] = ()
    dispersion: float | None = None  # the counts' variance over the model's, if intervals use that
    joint: Joint | None = field(default=None, compare=False)  # of the coefficients
    terms: tuple[TermEffects, ...] = ()  # of the mean's effects, and of the coefficients

    @property
    def asked_level(self) -> float | None:
        """None if no intervals were asked for."""
        return None if self.method == "none" else self.level

    def find(self, component: int | None, term: str) -> Estimate | None:
        return next((r for r in self.rows if (r.component, r.term) == (component, term)), None)


@dataclass(frozen=True)
class Peak:
    """A local maximum that the data support, in the data's unit."""

    at: float
    lower: float
    upper: float
    share: float  # of the cases, between the dips on each side
    plateau: bool = False  # the counts are level from `lower` to `upper`, and `at` is their middle
    start: float = math.nan  # with several on a cycle: the dip before it...
    end: float = math.nan  # ...and the dip after it

    @property
    def is_sure(self) -> bool:
        """A top that is not established, but that a contrast must allow for, has no share."""
        return not math.isnan(self.share)


def is_vague(peak: Estimate | Peak, period: float | None) -> bool:
    """Whether a peak on a cycle is given as a range, with no place."""
    return bool(period and (peak.upper - peak.lower) % period > policy.VAGUE_PEAK * period)


@dataclass(frozen=True)
class Season:
    """One season's own curve. Places are in days from 1 January, and NaN if it was not seen."""

    season: str
    n: float
    peak: float
    lower: float
    upper: float
    season_start: float
    season_end: float
    season_length: float
    complete: bool
    unusual: bool
    forecast: bool  # it is not over
    oddity: Oddity | None  # the first way in which it is unusual
    own_time: bool  # its own cases say when it peaked
    dates: tuple[dt.date, ...]  # of its peak, its start and its end
    weeks: tuple[int, ...]  # of those dates, if the data are weekly
    highest: dt.date | None = None  # by its smoothed cases, if it may be named


@dataclass(frozen=True)
class Surge:
    middle: float  # in years
    first: dt.date
    last: dt.date
    cases: float
    usual: float  # on those dates, at that year's level or in the nearest years, whichever is more


@dataclass(frozen=True)
class Busiest:
    months: tuple[tuple[int, int], ...]  # each from 0, with the seasons in which it was the busiest
    seasons: int


@dataclass(frozen=True)
class Findings:
    verdict: Verdict | None  # for a cycle
    peaks: tuple[Peak, ...]  # highest first
    seasons: tuple[Season, ...] = ()
    cycles: int = 0  # that were watched, for dated cases
    extrapolated: bool = False  # the fit is highest where nobody watched
    trends: tuple[str, ...] = ()  # of growth and drift, those that rest on no one season
    misdrifts: bool = False  # the seasons' own cases belie the fitted drift...
    moved_tops: tuple[float, float] | None = None  # ...and may move: in the first and last third
    course: Course = "steady"  # of the level, where growth is among the trends
    calendar_share: float = math.nan  # of an average season, on the dates of the typical one
    calendar_ratio: float = math.nan  # the peak ÷ trough of the seasons, averaged by date
    busiest: tuple[Busiest, ...] = ()  # that belie the curve: of all seasons, or the first and last
    between_months: bool = False  # they are not those of the typical peak, whose date is then open
    next_season: str | None = None  # that of the first typical peak after the data
    recent: Peak | None = None  # the top of the latest seasons, if it belies the next peak
    most_peaks: int = 0  # with those that are in doubt, if any were looked for
    widened: bool = False  # the highest peak's interval is no longer the model's
    from_counts: bool = False  # the counts overruled the model on where they are highest
    may_recur: bool = False  # an uneven cycle shows some sign of a steady time
    unshared: bool = False  # dated cases have a peak, but their clusters do not agree on it
    odd_year: int | None = None  # the one without which that time would be established
    surge: Surge | None = None
    jagged: bool = False  # the frequencies vary by more than chance from one count to the next
    exposure: float | None = None  # the typical one, at which the peaks are those of the counts


@dataclass(frozen=True)
class Test:
    """The outcome of a test. A small `p_value` speaks against the fit, or the simpler model."""

    __test__ = False  # pytest collects classes by this name

    name: str
    statistic: float
    df: float
    p_value: float
    notes: tuple[str, ...] = ()
    by_cluster: bool = field(default=False, repr=False)  # their differences decided `p_value`


def no_test(name: str, reason: str) -> Test:
    return Test(name, math.nan, math.nan, math.nan, (reason,))


@dataclass(frozen=True, eq=False)
class Ranked:
    fitted: Fitted
    name: str  # "M2C", "swap" or the model string
    score: float  # the criterion as it was ranked, after any allowance that the notes name
    delta: float
    weight: float


@dataclass(frozen=True, eq=False)
class Ranking:
    entries: tuple[Ranked, ...]  # best first
    criterion: str
    notes: tuple[str, ...] = ()
    overruled_uniform: bool = False  # it had the best score, but a test rejected it
    dispersion: float = 1.0  # by which the log-likelihoods were divided


@dataclass(frozen=True, eq=False)
class PairContrast:
    """Two fits side by side. The rows are differences, second less first, and the overlap."""

    first: Fitted
    second: Fitted
    estimates: Estimates
    test: Test  # that the two do not differ
    tests: tuple[Test, ...]  # of each row but the overlap
    in_shared: Fitted | None = None  # if paired: the first, in the units that the two share
    pairings: tuple[Pairing, ...] = ()  # what the two share, that the intervals allow for
    matched: tuple[float, float] | None = None  # the peaks compared, if they are not the main ones


@dataclass(frozen=True, eq=False)
class Contrasts:
    pairs: dict[tuple[int, int], PairContrast]
    test: Test  # that no two differ
    tested: tuple[int, ...]  # the rows that it is of; none if it is of the whole curves
    paired: bool
    without_peak: tuple[int, ...] = ()  # groups whose data show none where their model has it
    notes: dict[Note, tuple[int, ...]] = field(default_factory=dict)  # with groups, if not all's
    peaks: tuple[tuple[Peak, ...], ...] = ()  # each group's main one and its twins, if it has any
    unplaced: tuple[int, ...] = ()  # groups whose own headlines give no peak
    stronger: dict[tuple[int, int], Test] = field(default_factory=dict)  # one season than another
    at_chance: tuple[int, ...] = ()  # groups whose errors cannot be told from uniform
    open_ended: tuple[int, ...] = ()  # groups whose means rest on what a window hid
    absolute_errors: tuple[float, ...] = ()  # each group's mean, if that is tested
    turned: bool = False  # each unit's bearings are measured from its own direction

    @property
    def of_accuracy(self) -> list[int]:
        """The row of the absolute error, if there is one. It follows the model's terms."""
        return [len(self.pairs[0, 1].tests) - 1] * bool(self.absolute_errors)

    @property
    def overlaps(self) -> list[list[float]]:
        """Of each group with each."""
        size = 1 + max(j for _, j in self.pairs)
        found = [[1.0] * size for _ in range(size)]
        for (i, j), each in self.pairs.items():
            found[i][j] = found[j][i] = each.estimates.rows[-1].estimate
        return found


@dataclass(frozen=True, eq=False)
class Summary:
    """All that is shown of one fit."""

    fitted: Fitted
    estimates: Estimates
    tests: tuple[Test, ...]  # the χ² first
    ranking: Ranking | None = None  # if the model was chosen by one
    findings: Findings | None = None
    term_tests: tuple[TermTest, ...] = ()
