"""The plain records of a fit, which the layers above share."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from peakmix.arrays import TAU, Bools, Floats
from peakmix.core import Mixture, Offsets, Plan, Rows, merge_points
from peakmix.data.sample import Sample
from peakmix.data.series import Series
from peakmix.fitting.em import Trace
from peakmix.fitting.problem import Problem
from peakmix.fitting.seasons import Typical
from peakmix.model.components import Model

Status = Literal["converged", "boundary", "degenerate", "unconverged"]
Method = Literal["auto", "em", "labels"]


@dataclass(frozen=True, eq=False)
class Solution:
    plan: Plan
    rows: Rows
    state: Floats  # (slot,)
    loglik: float
    status: Status
    notes: tuple[str, ...]
    on_bound: Bools  # (free slot,) on a bound of its domain, or as near to one as the data can say
    unidentified: Bools  # (free slot,) the data do not settle it, and `notes` says why
    edges: int  # runaway parameters; each counts as one more parameter when models compete
    charge: float  # for narrow peaks, off the log-likelihood when models compete
    method: Method = "auto"
    trace: Trace | None = None
    typical: Typical | None = None  # if `state` is that of the typical season

    @cached_property
    def problem(self) -> Problem:
        return Problem(self.plan, [self.rows])

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "problem"}


@dataclass(frozen=True, eq=False)
class Fitted:
    """A sample with its solution: what inference and display are given."""

    sample: Sample
    solution: Solution
    levelled: Series | None = None  # if its cycles were folded, each on its own level

    @property
    def series(self) -> Series | None:
        """As it was fitted."""
        return self.levelled or self.sample.series

    @property
    def model(self) -> Model:
        """As it was asked for."""
        return self.solution.plan.model

    @cached_property
    def mixture(self) -> Mixture:
        """The model with its fitted values, in the data's unit."""
        plan, rows = self.solution.plan, self.solution.rows
        values, components = plan.public(self.solution.state), []
        for index, each in enumerate(plan.model.terms):
            own = zip(each.parameters, plan.slots[index], strict=True)
            given: dict[str, Any] = {parameter.name: values[slot] for parameter, slot in own}
            weight = min(values[plan.weight_slots[index]], 1.0)
            components.append(replace(each, weight=weight, **given))
        window = None if plan.circular else rows.window
        offsets = _pooled_offsets(rows) if plan.circular and plan.origin is not None else None
        return Mixture(Model(tuple(components)), self.sample.axis, window, offsets)


def _pooled_offsets(rows: Rows) -> Offsets:
    """The non-targets of all trials together. A trial with none has only its target."""
    assert rows.offset is not None
    places = rows.offset.copy()
    places[np.isnan(places).all(axis=1), 0] = 0.0
    used = ~np.isnan(places)
    shares = used * (rows.weight / used.sum(axis=1) / rows.n)[:, None]
    return merge_points(places[used] % TAU, shares[used], 90)
