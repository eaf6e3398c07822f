"""A series folded onto its cycle: how far its seasons differ, and refits that leave one out."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from peakmix import policy
from peakmix.arrays import TAU, Floats, Ints, pooled
from peakmix.core import Evaluation, Rows, arcs, evaluate, rows_of
from peakmix.data.series import Series
from peakmix.fitting import Problem, Solution
from peakmix.fitting.seasons import Calendar, from_the_start
from peakmix.inference.clusters import Jackknife
from peakmix.inference.curves.outline import outline


@dataclass(frozen=True)
class Overdispersion:
    """How much more the seasons differ in shape than independent cases would."""

    total: float  # the sum of the variances of standardised residuals
    directions: float  # how many independent ones share that total
    seasons: int
    units: str = "seasons"

    @property
    def each(self) -> float:
        return self.total / self.directions

    @property
    def note(self) -> str:
        return f"The p-value allows for the differences among {self.seasons:,} {self.units}."

    @property
    def df(self) -> float:
        """Of the estimate of `total`."""
        return self.directions * (self.seasons - 1)

    def p_value(self, statistic: float) -> float:
        return float(special.fdtrc(self.directions, self.df, statistic / self.total))


@dataclass(frozen=True, eq=False)
class Folded(Jackknife):
    """A series beside a fit to it."""

    series: Series
    solution: Solution

    @cached_property
    def numbers(self) -> Ints:
        """(span,): its season, cut at the trough. Very many with cases are taken in runs."""
        typical = self.solution.typical
        cut = fitted_trough(self.solution) / TAU % 1 if typical is None else typical.calendar.cut
        numbers = self.series.season_numbers(cut)
        if numbers.max() < policy.MOST_JACKKNIFE_BLOCKS:
            return numbers
        ranks = np.maximum((np.bincount(numbers, self.series.cases) > 0).cumsum(), 1) - 1
        count = int(ranks[-1]) + 1
        runs: Ints = ranks[numbers] * min(count, policy.MOST_JACKKNIFE_BLOCKS) // count
        return runs

    @cached_property
    def totals(self) -> Floats:
        """(season,): its cases."""
        return np.bincount(self.numbers, self.series.cases).astype(float)

    @cached_property
    def _arcs(self) -> tuple[Problem, Ints]:
        """The distinct arcs of the cycle, and the arc of each span."""
        centre, width = self.series.arcs()
        own, arc_of_span = np.unique(centre + 1j * width, return_inverse=True)
        rows = arcs(own.real, own.imag, np.ones(len(own)))
        return Problem(self.solution.plan, [rows], merge=False), arc_of_span

    def _evaluate(self, states: Floats) -> Evaluation:
        with np.errstate(all="ignore"):
            return evaluate(self.solution.plan, self._arcs[0].nodes_for(states), states)

    def expected_at(self, states: Floats) -> Floats:
        """(member, span): the cases expected. The seasons of a typical one keep their own ways."""
        typical = self.solution.typical
        if typical is None:
            logs, amount = self._evaluate(states).log_cells, self.series.amount
        else:
            logs = self._evaluate(np.vstack([states, self.solution.state])).log_cells
            logs, amount = logs[:-1] - logs[-1], typical.calendar.spans(typical.expected)
        expected = np.exp(logs)[:, self._arcs[1]] * amount + 1e-300
        scaled: Floats = expected * (self.series.cases.sum() / expected.sum(axis=1, keepdims=True))
        return scaled

    @cached_property
    def expected(self) -> Floats:
        expected: Floats = self.expected_at(self.solution.state[None])[0]
        return expected

    def _scores(self) -> Floats:
        """(parameter, span), for those that are not on a bound."""
        inside = ~(self.solution.on_bound | self.solution.unidentified)
        if not inside.any():
            return np.zeros((0, len(self.series.cases)))
        with np.errstate(all="ignore"):
            scores: Floats = self._evaluate(self.solution.state[None]).scores()[0]
        return scores[inside][:, self._arcs[1]]

    @cached_property
    def dispersion(self) -> float:
        """Pearson's χ² over its degrees of freedom, before the series is folded; at least 1.

        Three cycles or more are compared with each other, and fewer with the fit.
        """
        if self.count >= policy.LEAST_SEASONS:
            return _between_cycles(from_the_start(self.series))
        run = pooled(self.expected, policy.LEAST_EXPECTED)
        observed, expected = np.bincount(run, self.series.cases), np.bincount(run, self.expected)
        df = len(observed) - 1 - self.solution.plan.n_parameters
        pearson = float(((observed - expected) ** 2 / expected).sum())
        # The fit saw the spans unpooled, so its parameters take up less than their number.
        return max(pearson / max(df, (len(observed) - 1) / 2), 1.0) if df > 0 else 1.0

    @cached_property
    def jitter(self) -> float:
        """The dispersion from span to span, where most cases are. It omits smooth misfit."""
        if self.count >= policy.LEAST_SEASONS:
            return 1.0
        steps = np.diff(self.series.cases - self.expected)
        return max(float(steps @ steps / (2 * self.expected.sum())), 1.0)

    def overdispersion(self, bins: Ints) -> Overdispersion | None:
        """Among residuals in these `bins` of the spans.

        None if the seasons are too few to tell, or differ no more than chance would have them.
        """
        if self.count < policy.LEAST_SEASONS:
            return None
        residuals = self._residuals(bins)
        most = max(residuals.shape[1] - 1 - self.solution.plan.n_parameters, 1)
        directions = directions_of(residuals, most)
        return self._if_beyond_chance(float((residuals**2).sum()), directions, most)

    def overdispersion_towards(self, other: "Folded", bins: Ints) -> Overdispersion | None:
        """Like `overdispersion`, in the one direction in which another fit departs from this."""
        direction = np.bincount(bins, other.expected - self.expected) / self._roots(bins)
        if self.count < policy.LEAST_SEASONS or not direction.any():
            return None
        along = self._residuals(bins) @ direction / np.linalg.norm(direction)
        return self._if_beyond_chance(float(along @ along), 1.0, 1)

    def _if_beyond_chance(
        self, total: float, directions: float, size: int
    ) -> Overdispersion | None:
        df = self.count - 1
        differ = special.chdtrc(size * df, total * df) < policy.SEASONS_DIFFER
        return Overdispersion(total, directions, self.count) if differ else None

    def _roots(self, bins: Ints) -> Floats:
        roots: Floats = np.sqrt(np.bincount(bins, self.expected) + 1e-300)
        return roots

    def _residuals(self, bins: Ints) -> Floats:
        """(season, bin): standardised, less what the parameters absorb and what seasons share."""
        root, cases, totals = self._roots(bins), self.series.cases, self.totals
        own = self.expected * (totals / np.bincount(self.numbers, self.expected))[self.numbers]
        cell = self.numbers * len(root) + bins
        found = (
            np.bincount(cell, cases - own, len(totals) * len(root)).reshape(-1, len(root)) / root
        )
        absorbed = np.array(
            [root] + [np.bincount(bins, self.expected * s) / root for s in self._scores()]
        )
        absorbed /= np.linalg.norm(absorbed, axis=1, keepdims=True) + 1e-300
        found = (found - found @ np.linalg.pinv(absorbed, 1e-9) @ absorbed)[totals > 0]
        share = (totals / totals.sum())[totals > 0, None]
        apart: Floats = (found - share * found.sum(axis=0)) / np.sqrt(1 - share)
        return apart

    @property
    def largest_share(self) -> float:
        return float(self.totals.max() / self.totals.sum())

    @cached_property
    def folds(self) -> list[Rows]:
        """The rows with each season left out in turn."""
        folds = [rows_of(self.series.fold(self.numbers != k)) for k in np.flatnonzero(self.totals)]
        if all(each.watched is None for each in folds):
            return folds
        evenly = arcs(np.ones(1), TAU, np.ones(1))
        return [replace(each, watched=each.watched or evenly) for each in folds]


def directions_of(residuals: Floats, most: int) -> float:
    """How many independent ones the residuals (season, bin) have, by Huynh and Feldt (1976).

    One large season would pass for one large direction, so the seasons' lengths are partly evened
    out; how far was set by simulation.
    """
    evened = residuals / np.cbrt(np.linalg.norm(residuals, axis=1, keepdims=True) + 1e-300)
    products, df = evened.T @ evened, len(residuals) - 1
    seen = float(np.trace(products)) ** 2 / (float((products**2).sum()) + 1e-300)
    return min(max(((df + 1) * seen - 2) / max(df - seen, 1e-9), 1.0), most)


def _between_cycles(calendar: Calendar) -> float:
    """From the table of cycles by arcs. It holds for sparse counts too, and needs no model."""
    count = min(calendar.n_arcs, policy.DISPERSION_ARCS)
    cell = np.arange(len(calendar.totals))[:, None], (calendar.middle % 1 * count).astype(np.intp)
    cases, level = np.zeros((2, len(calendar.totals), count))
    np.add.at(cases, cell, calendar.cases)
    np.add.at(level, cell, calendar.level * calendar.totals[:, None])
    expected = level * (cases.sum(axis=0) / (level.sum(axis=0) + 1e-300))
    expected *= (calendar.totals / (expected.sum(axis=1) + 1e-300))[:, None]
    used = expected > 0
    df = used.sum() - used.any(axis=0).sum() - used.any(axis=1).sum() + 1
    return max(float(((cases - expected)[used] ** 2 / expected[used]).sum()) / max(df, 1), 1.0)


def fitted_trough(solution: Solution) -> float:
    """In radians, and 0 for a flat fit."""
    with np.errstate(all="ignore"):
        shape = outline(solution.plan, solution.state[None], None, [])
    return float(np.nan_to_num(shape.trough[0]))
