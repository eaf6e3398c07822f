"""Rows that are not independent: refits that leave out one cluster at a time."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from peakmix import policy
from peakmix.arrays import Bools, Floats, Ints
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

    def resting_on_one(self) -> Bools:
        """(coefficient,): without some cluster, nothing would tell it from the others."""
        rows, entries = self.solution.rows, self.solution.coefficients.entries
        assert rows.design is not None
        assert rows.regression is not None
        design, lost = (
            np.column_stack([rows.design, np.ones(len(rows))]),
            np.zeros(len(entries), bool),
        )
        for index, effect in ((i, e.effect) for i, e in enumerate(entries) if e.column == 0):
            own = design[:, [*effect.columns, -1]]
            whitening = rows.regression.whitening[np.ix_(effect.columns, effect.columns)]
            whole = own.T @ own
            for cluster in np.flatnonzero(self._totals):
                left_out = own[self.of_row == cluster]
                sizes, axes = np.linalg.eigh(whole - left_out.T @ left_out)
                free = abs(whitening @ axes[:-1, sizes < 1e-9 * len(rows)]).sum(axis=1)
                lost[index : index + len(free)] |= free > 1e-6 * abs(whitening).sum(axis=1)
        return lost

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
