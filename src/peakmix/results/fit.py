"""One model fitted to one sample."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from peakmix.arrays import Floats
from peakmix.data.sample import Sample
from peakmix.engine.fitted import Fitted
from peakmix.engine.mixture import Mixture
from peakmix.engine.solution import Status
from peakmix.errors import InputError
from peakmix.inference import criteria
from peakmix.limits import MAX_SIMULATED
from peakmix.model import Component, Model

if TYPE_CHECKING:
    import polars as pl


def draw(mixture: Mixture, n: int, seed: int, exposure: float = 1.0) -> NDArray[Any]:
    if not isinstance(n, int | np.integer) or not 0 <= n <= MAX_SIMULATED:
        raise InputError(f"n must be a whole number from 0 to {MAX_SIMULATED:,}, not {n!r}.")
    values = mixture.draw(np.random.default_rng(seed), int(n), exposure)[0]
    return values if mixture.model.circular else values.astype(np.int64)


def column_names(model: Model) -> list[str]:
    """A distinct name for each component."""
    names = [each.name or each.family for each in model.terms]
    return [name if names.count(name) == 1 else f"{name}_{i}" for i, name in enumerate(names)]


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """The result of `fit`. It is immutable."""

    _fitted: Fitted
    _seed: int = 0

    @property
    def data(self) -> Sample:
        return self._fitted.sample

    @property
    def model(self) -> Model:
        """The model as it was asked for."""
        return self._fitted.model

    @property
    def components(self) -> tuple[Component, ...]:
        """Each component with its fitted values, in the data's unit."""
        return self._fitted.mixture.model.terms

    @property
    def loglik(self) -> float:
        return self._fitted.solution.loglik

    @property
    def n_parameters(self) -> int:
        return self._fitted.solution.layout.n_parameters

    @property
    def aic(self) -> float:
        return criteria.aic(self.loglik, self.n_parameters, self.data.n)

    @property
    def aicc(self) -> float:
        return criteria.aicc(self.loglik, self.n_parameters, self.data.n)

    @property
    def bic(self) -> float:
        return criteria.bic(self.loglik, self.n_parameters, self.data.n)

    @property
    def status(self) -> Status:
        return self._fitted.solution.status

    @property
    def notes(self) -> tuple[str, ...]:
        return self._fitted.solution.notes

    @property
    def trace(self) -> "pl.DataFrame | None":
        """With `method="em"`, a row for each iteration. Row 0 is the start."""
        import polars as pl

        layout, trace = self._fitted.solution.layout, self._fitted.solution.trace
        if trace is None:
            return None
        columns = {"iteration": np.arange(len(trace.loglik)), "loglik": trace.loglik}
        for index, slots in enumerate(layout.slots):
            for slot in (layout.weight_slots[index], *slots):
                name = f"{layout.parameters[slot].name}_{index}"
                columns[name] = layout.to_public(slot, trace.states[:, slot])
        return pl.DataFrame(columns)

    def pdf(self, x: ArrayLike, *, exposure: float = 1.0) -> Floats:
        """The density per unit of the data; for counts, the mass within any window."""
        return self._fitted.mixture.pdf(x, exposure)

    def cdf(self, x: ArrayLike, *, exposure: float = 1.0) -> Floats:
        """P(X ≤ x). A cycle is measured from zero."""
        return self._fitted.mixture.cdf(x, exposure)

    def simulate(self, n: int, *, seed: int = 0, exposure: float = 1.0) -> NDArray[Any]:
        """`n` values from the fitted mixture, in the data's unit."""
        return draw(self._fitted.mixture, n, seed, exposure)

    def memberships(self, data: Any = None) -> "pl.DataFrame":
        """For each row of `data` (by default the fitted rows), its chance of each component."""
        import polars as pl

        sample = self.data if data is None else data
        sample = sample if isinstance(sample, Sample) else self.data.like(sample)
        shares = self._fitted.mixture.memberships(sample.rows())
        return pl.DataFrame(shares, column_names(self.model), orient="row").fill_nan(None)
