"""How a parameter changes from row to row: by an offset, on the scale of its link."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from peakmix.arrays import Floats
from peakmix.core.nodes import Nodes
from peakmix.model.families.base import Derivatives, pairs


@dataclass(frozen=True, eq=False)
class Predictor:
    """For one parameter of a block. The state holds its value at the typical row."""

    parameter: int
    is_place: bool  # it is added to; any other is multiplied

    def linear(self, nodes: Nodes) -> Floats | None:
        """(member or 1, component or copy, node): the change on the link scale, if any."""
        return nodes.offset


def chained(derivatives: Callable[[], Derivatives], index: int, factor: Floats) -> Derivatives:
    """Derivatives by the typical row's value, of which each row's is `factor` times."""
    first, second = derivatives()
    return (
        [each * factor if i == index else each for i, each in enumerate(first)],
        [
            each * factor ** pair.count(index) if index in pair else each
            for pair, each in zip(pairs(len(first)), second, strict=True)
        ],
    )


def exposure_of(nodes: Nodes) -> Floats | float:
    """(sample, 1, node): for counts, beside the typical row's."""
    return 1.0 if nodes.offset is None else np.exp(nodes.offset)
