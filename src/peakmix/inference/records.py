"""The plain records that inference returns and display shows. NaN is undefined."""

import math
from dataclasses import dataclass

from peakmix.fitting import Fitted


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
class Estimates:
    rows: tuple[Estimate, ...]
    method: str  # the one that was used; never "auto"
    level: float
    season_share: float
    notes: tuple[str, ...] = ()

    def find(self, component: int | None, term: str) -> Estimate | None:
        return next((r for r in self.rows if (r.component, r.term) == (component, term)), None)


@dataclass(frozen=True)
class Test:
    """The outcome of a test. A small `p_value` speaks against the fit, or the simpler model."""

    __test__ = False  # pytest collects classes by this name

    name: str
    statistic: float
    df: float
    p_value: float
    notes: tuple[str, ...] = ()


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


@dataclass(frozen=True, eq=False)
class Contrast:
    """Two fits side by side. The rows are differences, second less first, and the overlap."""

    first: Fitted
    second: Fitted
    estimates: Estimates
    test: Test  # that the peak did not move


@dataclass(frozen=True, eq=False)
class Summary:
    """All that is shown of one fit."""

    fitted: Fitted
    estimates: Estimates
    tests: tuple[Test, ...]  # the χ² first
    ranking: Ranking | None = None  # if the model was chosen by one
