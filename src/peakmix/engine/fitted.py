"""A sample with its solution: what inference and display are given."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from peakmix.data.cells import CountCells
from peakmix.data.sample import Sample
from peakmix.engine.densities import offsets_of
from peakmix.engine.mixture import Mixture
from peakmix.engine.solution import Solution
from peakmix.model.components import Model


@dataclass(frozen=True, eq=False)
class Fitted:
    sample: Sample
    solution: Solution

    @property
    def model(self) -> Model:
        """As it was asked for."""
        return self.solution.layout.model

    @cached_property
    def mixture(self) -> Mixture:
        """The model with its fitted values, in the data's unit."""
        layout, cells = self.solution.layout, self.sample.cells
        values = layout.public(self.solution.state)
        components = []
        for component, slots, weight in zip(
            layout.model.terms, layout.slots, layout.weight_slots, strict=True
        ):
            own = zip(component.parameters, slots, strict=True)
            given: dict[str, Any] = {parameter.name: values[slot] for parameter, slot in own}
            components.append(replace(component, weight=min(values[weight], 1.0), **given))
        return Mixture(
            Model(tuple(components)),
            self.sample.axis,
            cells.window if isinstance(cells, CountCells) else None,
            offsets_of(cells) if layout.nontargets else None,
        )
