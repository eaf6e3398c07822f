"""Each component's density at given places, for many states at once."""

from typing import cast

import numpy as np

from peakmix.arrays import TAU, Floats
from peakmix.data.cells import Cells, CycleCells
from peakmix.engine.cycle_grids import merge_points
from peakmix.engine.layout import Layout
from peakmix.model.families import CountFamily

# Where non-targets lie, in radians from the target, and the share of trials at each place.
Offsets = tuple[Floats, Floats]


def component_densities(
    layout: Layout, states: Floats, x: Floats, offsets: Offsets | None = None
) -> Floats:
    """(member, component, node): weight × density per radian, or weight × mass.

    `x` is (member or 1, node), in radians or counts. A component round the non-targets is averaged
    over their `offsets`; with none given, they are taken to lie anywhere.
    """
    found = np.empty((len(states), len(layout.families), x.shape[1]))
    for block in layout.blocks:
        values = [each[:, :, None] for each in block.values(states)]
        found[:, block.components] = np.exp(block.family.density(x[:, None], values)[0])
    for index, component in enumerate(layout.model.terms):
        if component.around == "nontargets":
            values = [states[:, slot, None] for slot in layout.slots[index]]
            found[:, index] = 1 / TAU if offsets is None else 0.0
            for offset, share in zip(*offsets, strict=True) if offsets else ():
                found[:, index] += share * np.exp(
                    layout.families[index].density(x - offset, values)[0]
                )
    return found * layout.weights(states)[:, :, None]


def masses_between(layout: Layout, states: Floats, first: Floats, last: Floats) -> Floats:
    """(member, component, class): weight × P(first ≤ X ≤ last). Ends are (member or 1, class)."""
    found = np.empty((len(states), len(layout.families), first.shape[1]))
    for block in layout.blocks:
        family = cast(type[CountFamily], block.family)
        values = [each[:, :, None] for each in block.values(states)]
        log_mass = family.class_density(first[:, None], last[:, None], values)[0]
        found[:, block.components] = np.exp(log_mass)
    return found * layout.weights(states)[:, :, None]


def offsets_of(cells: Cells) -> Offsets | None:
    """The non-targets of all trials together. A trial with none has only its target."""
    if not isinstance(cells, CycleCells) or cells.nontargets is None:
        return None
    places = np.hstack([cells.nontargets, np.full((len(cells.weights), 1), np.nan)])
    places[np.isnan(places).all(axis=1), -1] = 0.0
    used = ~np.isnan(places)
    shares = used * (cells.weights / used.sum(axis=1) / cells.weights.sum())[:, None]
    return merge_points(places[used] % TAU, shares[used], 90)
