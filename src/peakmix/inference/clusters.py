"""Rows that are not independent: refits that leave out one cluster at a time."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from peakmix import policy
from peakmix.arrays import Floats, Ints
from peakmix.fitting import Problem, Solution, refit


@dataclass(frozen=True, eq=False)
class Clusters:
    solution: Solution
    of_row: Ints

    dispersion = 1.0  # the jackknife has allowed for it

    @cached_property
    def _totals(self) -> Floats:
        return np.bincount(self.of_row, self.solution.rows.weight).astype(float)

    @property
    def count(self) -> int:
        return int(np.count_nonzero(self._totals))

    @property
    def df(self) -> float:
        return effective_df(self._totals)

    @property
    def note(self) -> str:
        return (
            f"Intervals allow for cases that rise and fall together: they come from leaving out "
            f"each of {self.count} seasons in turn or, with under {policy.LEAST_SEASONS} seasons, "
            "stretches of time."
        )

    def jackknife_states(self, state: Floats) -> Floats:
        """(fold, slot)"""
        rows, folds = self.solution.rows, []
        for cluster in np.flatnonzero(self._totals):
            watched = rows.watched and rows.watched[rows.watched.cluster != cluster]
            folds.append(replace(rows[self.of_row != cluster], watched=watched))
        problem = Problem(self.solution.plan, folds)
        return refit(problem, len(folds), state, self.solution.unidentified)[0]


def effective_df(totals: Floats) -> float:
    """For a jackknife. Unequal clusters tell less than as many equal ones."""
    return max(float(totals.sum() ** 2 / (totals @ totals)), policy.LEAST_SEASONS) - 1
