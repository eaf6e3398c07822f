"""The plain record of a fit, which the engine returns and the layers above it share."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from peakmix.arrays import Bools, Floats
from peakmix.data.cells import Cells
from peakmix.engine.em import Trace
from peakmix.engine.grid import Grid
from peakmix.engine.layout import Layout
from peakmix.engine.problem import Problem

Status = Literal["converged", "boundary", "degenerate", "unconverged"]
Method = Literal["auto", "em", "labels"]


@dataclass(frozen=True, eq=False)
class Solution:
    layout: Layout
    cells: Cells
    state: Floats  # (slot,)
    loglik: float
    status: Status
    notes: tuple[str, ...]
    on_bound: Bools  # (free slot,) on a bound of its domain, or as near to one as the data can say
    unidentified: Bools  # (free slot,) the data do not settle it, and `notes` says why
    edges: int  # runaway parameters; each counts as one more parameter when models compete
    price: float  # for narrow peaks, off the log-likelihood when models compete
    method: Method = "auto"
    trace: Trace | None = None

    @cached_property
    def problem(self) -> Problem:
        return Problem(self.layout, [self.cells])

    @property
    def grid(self) -> Grid:
        """A precise grid for this state, which also serves the states near it."""
        return self.problem.grid_for(self.state[None])

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "problem"}
