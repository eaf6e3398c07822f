"""Tallies of angles: exact while the distinct values are few, and binned beyond that."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from peakmix.arrays import Floats
from peakmix.data.moments import bin_moments, two_point_rule
from peakmix.data.tally import chunks, stacked, tally

MAX_EXACT = 1 << 17
N_BINS = 1 << 15


@dataclass(frozen=True, eq=False)
class AngleTally:
    """Sorted values in the data's unit, not yet brought within one cycle, and their weights."""

    values: Floats  # (value,)
    weights: Floats  # (value,)
    nontargets: Floats | None = None  # (value, non-target) from the target; infinite if unused
    binned: bool = False

    @classmethod
    def of(
        cls, values: Floats, weights: Floats | None, period: float, nontargets: Floats | None = None
    ) -> Self:
        """Tally rows, none of them missing. Trials with non-targets are never binned."""
        if nontargets is not None:
            keys, totals = tally([values, *np.sort(nontargets, axis=1).T], weights)
            n_used = max(1, sum(bool(np.isfinite(key).any()) for key in keys[1:]))
            return cls(keys[0], totals, np.stack(keys[1 : 1 + n_used], axis=1))
        found = None
        for rows in chunks(len(values), 2 * MAX_EXACT):
            (distinct,), totals = tally([values[rows]], None if weights is None else weights[rows])
            if found is not None:
                (distinct,), totals = tally(
                    [np.concatenate([found[0], distinct])], np.concatenate([found[1], totals])
                )
            if len(distinct) > MAX_EXACT:
                return cls._binned(values, weights, period)
            found = distinct, totals
        return cls(distinct, totals)

    def pooled(self, other: Self, period: float) -> Self:
        """The tally of both tallies' rows."""
        both = stacked(self.as_wide_as(other), other.as_wide_as(self))
        if both.nontargets is None and (self.binned or other.binned):
            return self._binned(both.values, both.weights, period)
        return self.of(both.values, both.weights, period, both.nontargets)

    def as_wide_as(self, other: "AngleTally | None") -> Self:
        """These rows, with unused places for as many non-targets as the other's have."""
        if other is None or other.nontargets is None:
            return self
        own = np.empty((len(self.values), 0)) if self.nontargets is None else self.nontargets
        more = max(other.nontargets.shape[1] - own.shape[1], 0)
        return replace(self, nontargets=np.pad(own, [(0, 0), (0, more)], constant_values=np.inf))

    @classmethod
    def _binned(cls, values: Floats, weights: Floats | None, period: float) -> Self:
        moments = np.zeros((4, N_BINS))
        for rows in chunks(len(values), 4 * N_BINS):
            offsets = values[rows] * (N_BINS / period)
            # Bins are centred on whole numbers, so that round values are not on their edges.
            nearest = np.rint(offsets)
            offsets -= nearest
            bins = nearest.astype(np.intp)
            bins &= N_BINS - 1
            moments += bin_moments(
                bins, offsets, None if weights is None else weights[rows], N_BINS
            )
        offsets, totals = two_point_rule(moments)
        places = (np.arange(N_BINS)[:, None] + offsets) * (period / N_BINS)
        return cls(places[totals > 0], totals[totals > 0], binned=True)
