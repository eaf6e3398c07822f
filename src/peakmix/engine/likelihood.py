"""The one likelihood: Σ weight · log(the mixture summed over a cell's nodes), and its slopes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import cast

import numpy as np

from peakmix.arrays import Floats, Ints
from peakmix.engine.grid import Grid
from peakmix.engine.layout import Block, Layout
from peakmix.model.families.base import CountFamily, Density, Derivatives, Values, pairs

IMPOSSIBLE = -1e150  # a log-likelihood below this means that some value has no mass
_NO_MASS = -1e200
_CHUNK = 40_000  # terms × nodes evaluated at once, to stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The mixture at each member's state. `grid` has a row for each member, or one for all."""

    layout: Layout
    grid: Grid
    states: Floats  # (member, slot)
    log_cells: Floats  # (member, cell) the mass, or the mean density over an arc
    ratios: Floats  # (member, term, node) the term's unweighted density over its cell's mixture
    slopes: list[Callable[[], Derivatives]]  # for each block

    @property
    def loglik(self) -> Floats:
        loglik: Floats = np.vecdot(self.log_cells, self.grid.weights)
        return loglik

    def responsibilities(self) -> Floats:
        """The E-step: (member, term, node), summing to 1 over each cell."""
        return self.ratios * self.states[:, self.layout.term_weight_slots, None]

    def memberships(self) -> Floats:
        """(member, component, observed cell)"""
        cells = self.grid.per_cell(self.layout.gather @ self.responsibilities())
        return cells[..., : self.grid.n_observed]

    def derivatives(self) -> tuple[Floats, Floats, Floats]:
        """The gradient (member, free), the Hessian, and each cell's score (member, free, cell).

        Free weights are treated as unconstrained.
        """
        layout, grid, ratios = self.layout, self.grid, self.ratios
        members, terms, nodes = ratios.shape
        rows, firsts = layout.rows, len(layout.rows.first)
        table = np.empty((members, rows.count, nodes))
        table[:, :terms] = ratios
        first_row, second_row = terms, firsts
        for block, slopes in zip(layout.blocks, self.slopes, strict=True):
            if not block.moving:
                continue
            own = ratios[:, block.terms]
            size = own.shape[1]
            first, second = slopes()
            for index in block.moving:
                np.multiply(own, first[index], out=table[:, first_row : first_row + size])
                first_row += size
            for (i, j), bend in zip(pairs(len(first)), second, strict=True):
                if i in block.moving and j in block.moving:
                    np.multiply(own, bend, out=table[:, second_row : second_row + size])
                    second_row += size

        factors = np.ones((members, rows.count))
        factors[:, terms:] = self.states[:, rows.weight_slot]
        sums = (table @ grid.per_node(grid.weights)[:, :, None])[:, :, 0]
        weighted = sums * factors
        scores = grid.per_cell((rows.first.T * factors[:, None, :firsts]) @ table[:, :firsts])
        bends = np.concatenate([sums[:, terms:firsts], weighted[:, terms:]], axis=1) @ rows.second
        outer = (scores * grid.weights[:, None]) @ scores.transpose(0, 2, 1)
        return weighted[:, :firsts] @ rows.first, bends.reshape(outer.shape) - outer, scores


def evaluate(layout: Layout, grid: Grid, states: Floats) -> Evaluation:
    log_terms = np.empty((len(states), len(layout.term_components), grid.x.shape[1]))
    slopes = []
    for block in layout.blocks:
        log_terms[:, block.terms], block_slopes = _block_density(block, grid, states)
        slopes.append(block_slopes)
    if grid.log_share is not None:
        log_terms += grid.log_share[:, None]
    if grid.log_allowed is not None:
        log_terms += grid.log_allowed[:, layout.term_components]

    weights = states[:, layout.term_weight_slots]
    with np.errstate(divide="ignore"):
        log_weights = np.log(weights)
    top = np.maximum.reduce(log_terms + log_weights[:, :, None], axis=1, initial=_NO_MASS)
    top = grid.per_cell(top, np.maximum)
    log_terms -= grid.per_node(top)[:, None]
    # A component with no weight may be far likelier than the mixture: keep its ratio finite.
    ratios = np.exp(np.minimum(log_terms, 200.0, out=log_terms), out=log_terms)
    total = grid.per_cell((weights[:, None] @ ratios)[:, 0]) + 1e-100
    ratios /= grid.per_node(total)[:, None]
    log_cells = np.log(total) + top
    if grid.window_of is not None:
        windows = log_cells[:, grid.n_observed :]
        np.maximum(windows, IMPOSSIBLE, out=windows)
    return Evaluation(layout, grid, states, log_cells, ratios, slopes)


def log_components(layout: Layout, grid: Grid, states: Floats) -> Floats:
    """(member, component, node): each one's own log density, where none has copies."""
    found = np.empty((len(states), len(layout.families), grid.x.shape[1]))
    for block in layout.blocks:
        found[:, block.components] = _block_density(block, grid, states)[0]
    return found


def chunks(layout: Layout, grid: Grid, states: Floats, samples: Ints) -> Iterator[Evaluation]:
    """Evaluate members a few at a time. `samples` is each member's row of the grid."""
    size = max(1, _CHUNK // (len(layout.term_components) * grid.x.shape[1]))
    for start in range(0, len(states), size):
        part = slice(start, start + size)
        yield evaluate(layout, grid.take(samples[part]), states[part])


def logliks(layout: Layout, grid: Grid, states: Floats, samples: Ints) -> Floats:
    return np.concatenate([each.loglik for each in chunks(layout, grid, states, samples)])


def block_nodes(block: Block, grid: Grid) -> Floats:
    """(sample, term or 1, node): where the block's family is evaluated."""
    x = grid.x[:, None]
    return x - grid.offsets if block.copied and grid.offsets is not None else x


def _block_density(block: Block, grid: Grid, states: Floats) -> Density:
    values = [each[:, :, None] for each in block.values(states)]
    x = block_nodes(block, grid)
    if grid.exposure is not None and values:
        return _exposed_density(block, grid, x, values, grid.exposure[:, None])
    log_density, slopes = _density(block, grid, x, values)
    if block.copied and grid.log_offset_share is not None:
        log_density = log_density + grid.log_offset_share
    return log_density, slopes


def _exposed_density(
    block: Block, grid: Grid, x: Floats, values: Values, exposure: Floats
) -> Density:
    roles = [each.role for each in block.family.parameters]
    scaled = [v * exposure if role == "rate" else v for v, role in zip(values, roles, strict=True)]
    log_density, slopes = _density(block, grid, x, scaled)

    def chained() -> Derivatives:
        first, second = slopes()
        factors = [exposure if role == "rate" else 1.0 for role in roles if role != "shift"]
        crossed = zip(pairs(len(first)), second, strict=True)
        return (
            [slope * factor for slope, factor in zip(first, factors, strict=True)],
            [bend * (factors[i] * factors[j]) for (i, j), bend in crossed],
        )

    return log_density, chained


def _density(block: Block, grid: Grid, x: Floats, values: Values) -> Density:
    if grid.last is None:
        return block.family.density(x, values)
    family = cast(type[CountFamily], block.family)
    split = x.shape[-1] - grid.last.shape[1]
    head = [each if each.shape[-1] == 1 else each[..., :split] for each in values]
    tail = [each if each.shape[-1] == 1 else each[..., split:] for each in values]
    log_points, point_slopes = family.density(x[..., :split], head)
    log_classes, class_slopes = family.class_density(x[..., split:], grid.last[:, None], tail)

    def joined() -> Derivatives:
        first, second = (
            [np.concatenate(both, axis=-1) for both in zip(points, classes, strict=True)]
            for points, classes in zip(point_slopes(), class_slopes(), strict=True)
        )
        return first, second

    density = np.concatenate([log_points, log_classes], axis=-1), joined
    return _truncated(*density) if grid.each_truncated else density


def _truncated(log_density: Floats, slopes: Callable[[], Derivatives]) -> Density:
    """Each component over its own mass in the window, which is the last node."""
    seen = log_density[..., -1:] > IMPOSSIBLE

    def divided() -> Derivatives:
        first, second = slopes()
        ends = [each[..., -1:] * seen for each in first]
        crossed = zip(pairs(len(first)), second, strict=True)
        scores = [each - end for each, end in zip(first, ends, strict=True)]
        return scores, [
            bend - bend[..., -1:] * seen - scores[i] * ends[j] - scores[j] * ends[i]
            for (i, j), bend in crossed
        ]

    return log_density - np.where(seen, log_density[..., -1:], 0.0), divided
