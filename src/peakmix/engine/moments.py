"""Setting components by their moments: the quick M-step, and the way every start is made."""

import numpy as np

from peakmix.arrays import Bools, Floats
from peakmix.engine.grid import Grid
from peakmix.engine.layout import Layout
from peakmix.engine.likelihood import block_nodes


def set_moments(
    layout: Layout,
    states: Floats,
    mean: Floats,
    sd: Floats,
    which: Bools | None = None,
    seed: int | Floats | None = None,
) -> Floats:
    """Give components this mean and SD, each (member, component), as far as their free slots can.

    `which` picks the components. With a `seed`, what the moments do not settle (a shift, a sign
    of skew) is chosen afresh: the number picks among the family's ways to begin.
    """
    states = states.copy()
    for block in layout.blocks:
        if not len(block.slots):
            continue
        own = block.components
        own_mean, own_sd = mean[:, own], sd[:, own]
        if block.turn is not None:
            own_mean = own_mean - block.turn
        old = states[:, block.slots].transpose(1, 0, 2)
        values = old
        if seed is not None:
            seeds = np.array(block.family.seeds(own_mean, own_sd))
            choice = np.broadcast_to(seed, mean.shape)[:, own].astype(np.intp) % len(seeds)
            values = np.take_along_axis(seeds, choice[None, None], axis=0)[0]
            values = np.where(block.slots[:, None] < layout.n_estimated, values, old)
            for index in block.having("shift"):
                own_mean = np.maximum(own_mean, values[index] + 0.2)  # EM cannot leave a rate of 0
        new = np.array(block.family.match(own_mean, own_sd, list(values)))
        changes = block.slots[:, None] < layout.n_estimated
        if which is not None:
            changes = changes & which[:, own]
        # A shared slot takes the value of the last component that changes it.
        for column in range(len(own)):
            slots = block.slots[:, column]
            states[:, slots] = np.where(
                changes[..., column].T, new[..., column].T, states[:, slots]
            )
    free = states[:, : layout.n_free]
    np.minimum(np.maximum(free, layout.lower), layout.upper, out=free)
    return states


def set_weights(layout: Layout, states: Floats, shares: Floats) -> None:
    """Make the free weights proportional to `shares` (member, component), in place."""
    if layout.n_weights:
        totals = shares @ np.equal.outer(layout.weight_slots, np.arange(layout.n_weights))
        totals += totals.sum(axis=1, keepdims=True) == 0
        totals *= layout.free_share / totals.sum(axis=1, keepdims=True)
        states[:, : layout.n_weights] = totals / layout.weight_repeats


def moment_step(
    layout: Layout, grid: Grid, states: Floats, responsibilities: Floats, reseed: bool = False
) -> Floats:
    """Move each component to the moments of the data that it is responsible for.

    This is the M-step for Poissons, and close to it for the rest. It ignores any window.
    """
    mass = responsibilities * np.maximum(grid.per_node(grid.weights), 0.0)[:, None]
    if layout.circular:
        totals, mean, sd = _circular_moments(layout, grid, states, mass)
    else:
        totals, mean, sd = _count_moments(grid, layout.gather @ mass)
    states = set_moments(layout, states, mean, sd, totals > 1e-80, 0 if reseed else None)
    set_weights(layout, states, totals)
    return states


def _count_moments(grid: Grid, mass: Floats) -> tuple[Floats, Floats, Floats]:
    x = grid.x[:, None]
    exposure = 1.0 if grid.exposure is None else grid.exposure[:, None]
    totals = mass.sum(axis=2)
    exposed = (totals if grid.exposure is None else np.vecdot(mass, exposure)) + 1e-300
    mean = np.vecdot(mass, x) / exposed
    return totals, mean, np.sqrt(np.vecdot(mass, (x - mean[:, :, None] * exposure) ** 2) / exposed)


def _circular_moments(
    layout: Layout, grid: Grid, states: Floats, mass: Floats
) -> tuple[Floats, Floats, Floats]:
    totals = mass.sum(axis=2) @ layout.gather.T
    resultant = np.zeros(totals.shape, complex)
    turn = np.ones(len(layout.families), complex)
    for block in layout.blocks:
        if len(block.slots):
            x, own = block_nodes(block, grid), mass[:, block.terms]
            sums = np.vecdot(own, np.cos(x)) + 1j * np.vecdot(own, np.sin(x))
            resultant[:, block.components] = (
                sums.sum(axis=1, keepdims=True) if block.copied else sums
            )
            if block.turn is not None:
                turn[block.components] = np.exp(1j * block.turn)

    same_place, same_width, pinned = layout.ties
    mean = np.angle(((resultant / turn) @ same_place) * turn)
    if pinned.any():
        mean = np.where(pinned, layout.moments(states)[0], mean)
    length = ((resultant * np.exp(-1j * mean)).real @ same_width) / (totals @ same_width + 1e-300)
    sd = np.sqrt(-2 * np.log(np.minimum(np.maximum(length, 0.02), 1 - 1e-12)))
    return totals, mean, np.maximum(sd, 1.5 * grid.finest)
