"""What any mixture with known values can do, whether it was just fitted or loaded again."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from peakmix.arrays import Floats
from peakmix.core import Mixture, rows_of
from peakmix.data.sample import Sample
from peakmix.errors import InputError
from peakmix.limits import MAX_SIMULATED, check_seed, check_whole
from peakmix.model.components import Component, Model

if TYPE_CHECKING:
    import polars as pl


def draw(mixture: Mixture, n: int, seed: int, exposure: float = 1.0) -> NDArray[Any]:
    check_whole("n", n, 0, MAX_SIMULATED)
    check_seed(seed)
    values = mixture.draw(np.random.default_rng(seed), int(n), exposure)[0]
    return values if mixture.model.circular else values.astype(np.int64)


def column_names(model: Model) -> list[str]:
    """A distinct name for each component."""
    names = [each.name or each.family for each in model.terms]
    return [name if names.count(name) == 1 else f"{name}_{i}" for i, name in enumerate(names)]


class Predictions(ABC):
    @property
    @abstractmethod
    def model(self) -> Model:
        """The model as it was asked for."""

    @property
    @abstractmethod
    def _mixture(self) -> Mixture: ...

    @abstractmethod
    def _as_sample(self, data: Any) -> Sample: ...

    @property
    def components(self) -> tuple[Component, ...]:
        """Each component with its fitted values, in the data's unit."""
        return self._mixture.model.terms

    def pdf(self, x: ArrayLike, *, exposure: float = 1.0) -> Floats:
        """The density per unit of the data; for counts, the mass within any window.

        >>> import peakmix as pm
        >>> pm.fit(pm.counts([1, 2, 3]), "poisson").pdf([0, 2]).round(4).tolist()
        [0.1353, 0.2707]
        """
        return self._mixture.pdf(x, exposure)

    def cdf(self, x: ArrayLike, *, exposure: float = 1.0) -> Floats:
        """P(X ≤ x). A cycle is measured from zero.

        >>> import peakmix as pm
        >>> pm.fit(pm.counts([1, 2, 3]), "poisson").cdf([2]).round(4).tolist()
        [0.6767]
        """
        return self._mixture.cdf(x, exposure)

    def simulate(self, n: int, *, seed: int = 0, exposure: float = 1.0) -> NDArray[Any]:
        """`n` values from the fitted mixture, in the data's unit.

        >>> import peakmix as pm
        >>> pm.fit(pm.counts([1, 2, 3]), "poisson").simulate(5).shape
        (5,)
        """
        return draw(self._mixture, n, seed, exposure)

    def memberships(self, data: Any = None) -> "pl.DataFrame":
        """For each row of `data`, its chance of having come from each component.

        `data` is a sample or plain values, and by default the rows that were fitted. A row with
        no value has nulls.

        >>> import peakmix as pm
        >>> fit = pm.fit(pm.counts([0, 1, 1, 2, 19, 20, 21]), "2*poisson")
        >>> fit.memberships([1, 20]).to_numpy().round(3).tolist()
        [[1.0, 0.0], [0.0, 1.0]]
        """
        import polars as pl

        sample, own = self._as_sample(data), self._mixture.axis
        if own.cycle and sample.axis.cycle not in (None, own.cycle):
            raise InputError(
                f"The fit is to times of the {own.cycle}, and these are of the {sample.axis.cycle}."
            )
        shares = self._mixture.memberships(rows_of(sample.rows()))
        return pl.DataFrame(shares, column_names(self.model), orient="row").fill_nan(None)
