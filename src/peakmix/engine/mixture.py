"""A mixture with every value known: its density, its distribution function and its sampler."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from peakmix.arrays import TAU, Floats
from peakmix.data.axis import Axis
from peakmix.data.cells import Cells, CycleCells
from peakmix.engine.curve import Curve
from peakmix.engine.densities import Offsets, component_densities, masses_between
from peakmix.engine.layout import Layout, layout_of
from peakmix.engine.likelihood import IMPOSSIBLE, evaluate
from peakmix.engine.problem import Problem, layout_for
from peakmix.errors import InputError
from peakmix.model.components import Model

_FINE_RUNGS = 1025
_AT_ONCE = 50_000
_LEAST_SEEN = 1e-4


@dataclass(frozen=True, eq=False)
class Mixture:
    """Values and densities are in the axis's unit. Counts are conditional on their `window`."""

    model: Model  # with every parameter given
    axis: Axis
    window: tuple[float, float] | None = None
    offsets: Offsets | None = None

    def __post_init__(self) -> None:
        if self.layout.n_estimated:
            missing = dict.fromkeys(
                parameter.name
                for component in self.model.terms
                for parameter, value in component.settings()
                if not isinstance(value, float)
                and (parameter.role != "weight" or self.layout.n_weights)
            )
            raise InputError(
                f"{self.model} leaves {', '.join(missing)} open. Give every parameter a number, "
                'as in "vonmises(mu=3, kappa=5, weight=0.6) + uniform".'
            )

    @cached_property
    def layout(self) -> Layout:
        return layout_of(self.model, self.axis.per_radian)

    def component_pdfs(self, x: ArrayLike, exposure: float = 1.0) -> Floats:
        """(component, *x.shape): each one's part of `pdf`."""
        values = _numbers(x)
        flat, state = values.ravel(), self._state(exposure)
        possible = np.isfinite(flat)
        if not self.layout.circular:
            low, high = self.window or (-np.inf, np.inf)
            possible &= (flat == np.floor(flat)) & (flat >= max(low, self._lowest)) & (flat <= high)
        nodes = np.where(possible, flat, 0.0) / self.axis.per_radian
        with np.errstate(all="ignore"):
            parts = [
                component_densities(self.layout, state, part[None], self.offsets)[0]
                for part in np.array_split(nodes, len(nodes) // _AT_ONCE + 1)
                if len(part)
            ] or [np.zeros((len(self.model.terms), 0))]
        found = np.hstack(parts) / (self.axis.per_radian * self._seen(state))
        found = np.where(possible, found, np.where(np.isnan(flat), np.nan, 0.0))
        return found.reshape(len(found), *values.shape)

    def pdf(self, x: ArrayLike, exposure: float = 1.0) -> Floats:
        density: Floats = self.component_pdfs(x, exposure).sum(axis=0)
        return density

    def cdf(self, x: ArrayLike, exposure: float = 1.0) -> Floats:
        """P(X ≤ x). A cycle is measured from zero, and each whole turn adds 1."""
        values = _numbers(x)
        flat = values.ravel()
        if self.layout.circular:
            radians = np.where(np.isfinite(flat), flat, 0.0) / self.axis.per_radian
            found = self._curve.at(radians[None])[0][0]
        else:
            state = self._state(exposure)
            low, high = self.window or (self._lowest, np.inf)
            last = np.clip(np.floor(np.nan_to_num(flat, posinf=np.inf)), low, high)
            with np.errstate(all="ignore"):
                masses = masses_between(
                    self.layout, state, np.full((1, len(last)), low), last[None]
                )
            found = np.minimum(masses[0].sum(axis=0) / self._seen(state), 1.0) * (flat >= low)
        shaped: Floats = np.where(np.isnan(flat), np.nan, found).reshape(values.shape)[()]
        return shaped

    def draw(
        self, rng: np.random.Generator, n: int, exposure: float = 1.0
    ) -> tuple[Floats, NDArray[np.int64]]:
        """`n` values, and the component that each came from."""
        state = self._state(exposure)
        if self.window is None:
            return self._draw(rng, n, state[0])
        seen = self._seen(state)
        if seen < _LEAST_SEEN:
            raise InputError(f"Too little of {self.model} lies within its window to simulate it.")
        kept, wanted = [self._draw(rng, 0, state[0])], n
        while wanted > 0:
            values, labels = self._draw(rng, min(math.ceil(1.1 * wanted / seen), 10**7), state[0])
            inside = np.flatnonzero((values >= self.window[0]) & (values <= self.window[1]))[
                :wanted
            ]
            kept.append((values[inside], labels[inside]))
            wanted -= len(inside)
        return np.concatenate([each[0] for each in kept]), np.concatenate(
            [each[1] for each in kept]
        )

    def memberships(self, cells: Cells) -> Floats:
        """(cell, component): the chance of each component. NaN with no value or no mass."""
        arrays = {k: v for k, v in vars(cells).items() if isinstance(v, np.ndarray)}
        value = cells.centre if isinstance(cells, CycleCells) else cells.first
        found = np.full((len(value), len(self.model.terms)), np.nan)
        known = ~np.isnan(value)
        if "exposure" in arrays:
            known &= arrays["exposure"] > 0
        rows = np.flatnonzero(known)
        for part in np.array_split(rows, len(rows) // _AT_ONCE + 1) if len(rows) else ():
            own: dict[str, Any] = {name: array[part] for name, array in arrays.items()}
            own |= {"weights": np.ones(len(part))}
            own |= {"watched": None} if isinstance(cells, CycleCells) else {}
            piece = replace(cells, **own)
            layout = layout_for(self.model, self.axis, piece)
            state = layout.template[None]
            grid = Problem(layout, [piece], merge=False).grid_for(state)
            assert grid.source is not None
            with np.errstate(all="ignore"):
                result = evaluate(layout, grid, state)
            possible = result.log_cells[0, : grid.n_observed, None] > IMPOSSIBLE
            found[part[grid.source[0]]] = np.where(possible, result.memberships()[0].T, np.nan)
        return found

    @cached_property
    def _lowest(self) -> float:
        shifts = [each.role == "shift" for each in self.layout.parameters]
        return float(self.layout.template[shifts].min(initial=0.0))

    def _state(self, exposure: float) -> Floats:
        if not 0 < exposure < math.inf:
            raise InputError(f"The exposure must be above 0, not {exposure!r}.")
        rates = [each.role == "rate" for each in self.layout.parameters]
        return (self.layout.template * np.where(rates, exposure, 1.0))[None]

    def _seen(self, state: Floats) -> float:
        if self.window is None:
            return 1.0
        low, high = np.array(self.window, float)[:, None, None]
        with np.errstate(all="ignore"):
            return float(masses_between(self.layout, state, low, high).sum())

    def _draw(
        self, rng: np.random.Generator, n: int, state: Floats
    ) -> tuple[Floats, NDArray[np.int64]]:
        layout = self.layout
        weights = layout.weights(state[None])[0]
        labels = rng.choice(len(weights), n, p=weights / weights.sum())
        values = np.empty(n)
        for index, component in enumerate(self.model.terms):
            own = np.flatnonzero(labels == index)
            drawn = layout.families[index].draw(rng, len(own), list(state[layout.slots[index]]))
            if component.around == "opposite":
                drawn += math.pi
            elif component.around == "nontargets" and self.offsets is None:
                drawn += rng.uniform(0, TAU, len(own))
            elif component.around == "nontargets" and self.offsets is not None:
                drawn += rng.choice(self.offsets[0], len(own), p=self.offsets[1])
            values[own] = drawn
        if self.axis.period is not None:
            # The second remainder catches a tiny negative value that rounds up to a whole period.
            values = values * self.axis.per_radian % self.axis.period % self.axis.period
        return values, labels

    @cached_property
    def _curve(self) -> Curve:
        return Curve(self.layout, self.layout.template[None], _FINE_RUNGS, self.offsets)


def _numbers(x: ArrayLike) -> Floats:
    try:
        return np.asarray(x, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"Give numbers in the data's unit, not {x!r:.60}.") from None
