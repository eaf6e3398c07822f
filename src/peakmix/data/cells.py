"""Cells: a sample's values, tallied. The engine makes its rows from them."""

from dataclasses import dataclass

from peakmix.arrays import Floats


@dataclass(frozen=True, eq=False)
class CountCells:
    """A frequency table, sorted by value. A single count has `first == last`."""

    first: Floats  # (cell,)
    last: Floats  # (cell,) infinite for an open class such as "10+"
    weights: Floats  # (cell,)
    exposure: Floats | None = None  # (cell,)
    window: tuple[float, float] | None = None  # ends included; the upper one may be infinite


@dataclass(frozen=True, eq=False)
class Watched:
    """The arcs of the cycle in which a value could have been seen. They may overlap."""

    centre: Floats  # (arc,) radians in [0, 2π)
    width: Floats  # (arc,) radians in (0, 2π]
    amount: Floats  # (arc,) time spent watching the arc × exposure, in any one unit


@dataclass(frozen=True, eq=False)
class CycleCells:
    """Points or arcs of the full cycle, sorted by centre. An exact point has width 0."""

    centre: Floats  # (cell,) radians in [0, 2π)
    width: Floats  # (cell,) radians
    weights: Floats  # (cell,)
    watched: Watched | None = None  # None if every part of the cycle was watched equally
    nontargets: Floats | None = None  # (cell, non-target) radians from the target; NaN if unused


Cells = CountCells | CycleCells
