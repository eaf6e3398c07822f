"""Heaps that recur on round numbers: fives and tens, quarter hours, the first of each month."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import gcd

import numpy as np

from peakmix import policy
from peakmix.arrays import TAU, Floats, Ints, centred
from peakmix.core import Rows
from peakmix.fitting.heaps.dial import MONTH_OF, MONTH_STARTS, ROUND_DAYS, SMALL_STEPS, Dial
from peakmix.fitting.heaps.heap import Heap, reweighted, shared_out, sized, stands_alone, tally_at

_DAYS_APART = 30


@dataclass(frozen=True, eq=False)
class Rounding:
    name: str
    marks: Ints
    step: int  # between its marks
    finer: int  # between the marks that they are compared with, which may be heaped themselves
    excess: Floats  # (mark of its own,) the cases beyond those of the marks around
    is_unit: bool = False  # all values lie on it, or all but a few strays


def roundings(dial: Dial) -> list[Rounding]:
    """Finest first. Tens are a heap of their own only if they stand above the fives."""
    if dial.axis.cycle == "year":
        tried = [_tried(dial, *each, _DAYS_APART, 1) for each in ROUND_DAYS.items()]
        return [each for each in tried if each]
    unit = _unit(dial)
    found = _own(dial, dial.steps, unit)
    if dial.axis.period or any(each.step % 2 for each in found):
        return found
    return _own(dial, (*SMALL_STEPS, *dial.steps), unit)


def _own(dial: Dial, steps: Sequence[int], unit: Rounding | None) -> list[Rounding]:
    found = _nested(dial, steps, unit)
    # A heap on tens is one on fives too, but is named for them only if 5, 15 and 25 have their own.
    own = [e.step for k, e in enumerate(found) if _has_own_heaps(dial, e, found[k + 1 :])]
    return found if len(own) == len(found) else _nested(dial, own, unit) or found


def _unit(dial: Dial) -> Rounding | None:
    """Counts that all share a divisor were recorded in steps of it, and that is no heap."""
    values = np.flatnonzero(dial.cases)
    if (
        dial.axis.period
        or len(values) < policy.LEAST_IN_UNIT
        or dial.rows.n < policy.LEAST_BESIDE_HEAP
    ):
        return None
    step = max(int(np.gcd.reduce(values)), _factor_but_for_typos(dial, values[values > 0]))
    unseen = 1 - dial.cases.sum() / dial.rows.n  # beyond the dial
    if step == 1 or unseen > policy.TYPOS or dial.rows.width.any():
        return None
    marks = np.arange(step, dial.size, step)
    return Rounding(f"multiples of {step:,}", marks, step, 1, dial.cases[marks], is_unit=True)


def _factor_but_for_typos(dial: Dial, values: Ints) -> int:
    """As of eggs per gram. Round steps have their own tests, which allow for exact values too."""
    cases = dial.cases[values]
    step = int(np.gcd.reduce(values[cases.argsort(kind="stable")[-policy.LEAST_IN_UNIT :]]))
    is_own = step > 1 and step not in (*SMALL_STEPS, *dial.steps)
    return step if is_own and cases @ (values % step > 0) <= policy.TYPOS * cases.sum() else 1


def _nested(dial: Dial, steps: Sequence[int], unit: Rounding | None) -> list[Rounding]:
    found = [unit] if unit else []
    for step in steps:
        finer = gcd(step, found[-1].step) if found else 1
        first = 0 if dial.axis.period else step  # extra zeros are for the model to explain
        if unit and (step % unit.step or step <= unit.step):
            continue
        if (found and finer == 1) or not _is_likely(dial, dial.cases[first::step], step):
            continue
        is_daily = dial.axis.cycle == "week" and 7 * step == dial.size
        name = "midnight" if is_daily else f"multiples of {dial.label_step(step)}"
        if dial.axis.period or step not in SMALL_STEPS:
            found += filter(
                None, [_tried(dial, name, np.arange(first, dial.size, step), step, finer)]
            )
            continue
        # Evens and fours must show away from the fives, and small counts are not rounded to them.
        marks = np.arange(policy.LEAST_STEPS * step, dial.size, step)
        apart = replace(dial, hidden=np.arange(0, dial.size, 5))
        if step == 2 and _is_comb(dial):
            found += filter(None, [_tried(dial, name, np.arange(2, dial.size, 2), step, finer)])
        elif len(marks) and _tried(apart, name, marks, step, finer):
            found += filter(None, [_tried(dial, name, marks, step, finer)])
    return found


def _is_comb(dial: Dial) -> bool:
    """Whether 2, 4, 6 and 8 each stand far above their neighbours, as double lessons do."""
    cases = dial.around(dial.cases, np.arange(1, 10))
    sides = np.maximum(cases[:-1:2], cases[2::2])
    return bool((cases[1::2] > policy.PLACEHOLDER_RATIO * sides + policy.LEAST_CASES).all())


def _has_own_heaps(dial: Dial, rounding: Rounding, coarser: list[Rounding]) -> bool:
    own = np.all([rounding.marks % each.step > 0 for each in coarser], axis=0)
    return (
        not coarser or rounding.excess[own].sum() > 2 * dial.cases[rounding.marks[own]].sum() ** 0.5
    )


def _is_likely(dial: Dial, cases: Floats, step: int) -> bool:
    """A quick look, which spares most samples the test."""
    if len(cases) < 2 or (total := cases.sum()) < policy.LEAST_CASES:
        return False
    even = (dial.rows.n if dial.axis.period else dial.cases[step // 2 + 1 :].sum()) / step
    return bool(total > even + 2 * even**0.5)


def _tried(dial: Dial, name: str, marks: Ints, step: int, finer: int) -> Rounding | None:
    apart = step // finer
    if dial.axis.period and apart < 4 and len(marks) < policy.LEAST_ROUND_MARKS:
        return None
    reach = finer * np.arange(1, min(max((apart - 1) // 2, 1), policy.HEAP_NEIGHBOURS) + 1)
    cases, watched = dial.cases[marks], dial.watched[marks]
    around = marks[:, None] + np.append(-reach, reach)
    beside, seen = (dial.around(each, around).sum(axis=1) for each in (dial.cases, dial.watched))
    excess = (cases - watched * beside / np.maximum(seen, 1e-300)) * (seen > 0)
    if excess.clip(0).sum() < policy.LEAST_CASES:
        return None
    # A real peak may lie on a round number, and on a cycle so may its opposite.
    rest = excess.argsort()[: -2 if dial.axis.period else -1]
    rest = rest[seen[rest] > 0]
    own = marks[rest]
    top, sides = tally_at(dial, own), (tally_at(dial, own - finer), tally_at(dial, own + finer))
    beyond = tally_at(dial, own[:, None] + np.append(-reach[1:], reach[1:]))
    test = partial(stands_alone, top, sides, beyond, policy.HEAP_CHANCE)
    if not (test() and test(_dispersion(dial, marks, finer))):
        return None
    strays = dial.rows.n - dial.cases[::step].sum()
    is_unit = dial.axis.cycle != "year" and strays <= policy.STRAYS * cases.sum()
    return Rounding(name, marks, step, finer, excess, is_unit)


def _dispersion(dial: Dial, marks: Ints, finer: int) -> float:
    """Among the marks that are not round. Cases that come in clumps make heaps by chance."""
    others = dial.cases[np.setdiff1d(np.arange(0, dial.size, finer), marks)]
    if not dial.axis.period or not others.any():
        return 1.0
    return max(float((np.diff(others, 2) ** 2).sum() / (6 * others.sum())), 1.0)


def heaps_of(dial: Dial, found: list[Rounding]) -> list[Heap]:
    """Values become intervals as wide as the rounding, unless that would cost more than it keeps.

    So a few bearings on the four main points are set apart, and the exact ones stay exact.
    """
    n, heaps, widened = dial.rows.n, [], []
    for each in found:
        is_fine = not dial.axis.period or each.step * policy.FINE_ROUNDING <= dial.size
        # Midnight stands for its whole day, and not for the hours on each side.
        if is_fine or (each.excess.sum() > n / 2 and dial.axis.cycle != "week"):
            widened.append(each)
            continue
        kept, excess = np.ones(dial.size), each.excess.clip(0)
        kept[each.marks] -= excess / np.maximum(dial.cases[each.marks], 1e-300)
        words = f"A heap of {sized(excess.sum(), n)} on {each.name} was set apart."
        heaps.append(Heap(words, partial(reweighted, dial, kept)))
    if not widened:
        return heaps
    finest, widest = next((e for e in widened if not e.is_unit), widened[-1]), widened[-1]
    coarser = f", and most of all on {widest.name}" * (
        dial.axis.period is not None and finest.step < widest.step
    )
    words = f"A heap of {sized(finest.excess.sum(), n)} lies on {finest.name}{coarser}, so "
    if finest.is_unit:
        words = f"The values were recorded in steps of {dial.label_step(widest.step)}, so "
    width = dial.label_step(widest.step)
    if dial.axis.cycle == "year":
        return [Heap(words + "each date stands for its month.", partial(_in_months, dial), True)]
    if dial.axis.period:
        words += f"the values were fitted as intervals of {width}."
        return [*heaps, Heap(words, partial(_in_arcs, dial, widest.step), True)]
    if widest.step in SMALL_STEPS:
        words += f"each count was spread over a step of {width}."
        first = 0 if widened[0].is_unit or widened[0].marks[0] == 2 else widened[0].marks[0]
        return [Heap(words, partial(_spread, dial, widest.step, first), True)]
    widened = [each for each in widened if each.step not in SMALL_STEPS]
    starts, shared = _class_starts(dial, widened)
    return [Heap(words + _of_classes(dial, starts), partial(in_classes, starts, shared), True)]


def _of_classes(dial: Dial, starts: Floats) -> str:
    """What becomes of the counts, of which the small ones may stay exact."""
    widths = np.diff(starts)
    first = int((widths > 1).argmax())
    sizes = np.unique(widths[first + 1 :] if widths[first + 1 :].size else widths[first:])
    classes = f"were fitted in classes of {'up to ' * (len(sizes) > 1)}{sizes[-1]:,.0f}"
    rows, lowest = dial.rows, starts[first]
    if not (exact := rows.weight[rows.upper < lowest].sum()):
        return f"the counts {classes}."
    return f"counts from {lowest:,.0f} up {classes}. Those below ({exact / rows.n:.0%}) stay exact."


def _spread(dial: Dial, step: int, first: int, rows: Rows) -> Rows:
    """Each count is shared out over one step. A class of even width would shift the mean."""
    by = np.arange(-step // 2, step // 2 + 1)[:, None]
    moved = 1.0 * ((rows.width == 0) & (rows.lower >= first))
    # Extra zeros stay for the model to see.
    moved[rows.lower == 0] *= min(dial.cases[step] / max(dial.cases[0], 1e-300), 1.0)
    shares = moved * np.where(abs(by) == step // 2, 0.5, 1.0) / step + (1 - moved) * (by == 0)
    low, high = rows.window or (0, np.inf)
    lower, upper = ((each + by).clip(low, high).ravel() for each in (rows.lower, rows.upper))
    copies, weight = rows[np.tile(np.arange(len(rows)), len(by))], (shares * rows.weight).ravel()
    return replace(copies, lower=lower, upper=upper, weight=weight)[weight > 0]


def _in_months(dial: Dial, rows: Rows) -> Rows:
    month = MONTH_OF[dial.marks(rows)]
    lower, upper = (dial.day_starts(rows, MONTH_STARTS[each]) for each in (month, month + 1))
    return replace(rows, lower=lower, upper=upper)


def _in_arcs(dial: Dial, step: int, rows: Rows) -> Rows:
    """A value half way between two round ones is shared between them."""
    marks, width = dial.marks(rows), step * TAU / dial.size
    late = dial.cell / 2 * (dial.axis.kind == "times")  # a time names the start of its cell
    nearest = (
        (marks + each) // step % (dial.size // step) for each in (step // 2, (step - 1) // 2)
    )
    centres = [each * width + late for each in nearest]
    moved = 0.5 * (centres[0] != centres[1])
    ends = (as_watched(rows, each - width / 2, each + width / 2) for each in centres)
    return shared_out(rows, moved, *ends)


def as_watched(rows: Rows, lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
    """Arcs that stop where the watching around each row did."""
    if rows.watched is None or rows.watched.coverage[1].all():
        return lower, upper
    edges, share = rows.watched.coverage
    stops, resumes = (
        np.add.outer([-TAU, 0, TAU], e[share == 0]).ravel() for e in (edges[:-1], edges[1:])
    )
    middle = (lower + upper) / 2
    place = middle + centred(rows.centre - middle)
    gap = stops.searchsorted(place + 1e-9).clip(1, len(stops) - 1)
    first, last = np.maximum(lower, resumes[gap - 1]), np.minimum(upper, stops[gap])
    return np.where(first < last, first, lower), np.where(first < last, last, upper)


def _class_starts(dial: Dial, found: list[Rounding]) -> tuple[Floats, Floats]:
    """Where classes start, and those starts that are round themselves, and so lie in two.

    Small counts are seldom rounded, so each step holds only from the first of its heaps.
    """
    starts, shared, top = np.arange(dial.size), np.empty(0), dial.size + found[-1].step
    for each in found:
        cases = dial.cases[each.marks]
        heaped = (each.excess > cases * (1 - 1 / policy.HEAP_RATIO)) | (cases == 0)
        first = each.marks[heaped.argmax()]
        if first == each.step and each.finer == 1 and _rounds_to_zero(dial, each):
            first = 0
        own = np.arange(first, top + each.step, each.step)
        own = (own - each.step // 2).clip(0)
        starts = np.append(starts[starts <= own[0]], own[1:])
        shared = np.append(shared[shared < own[0]], own[1:][own[1:] % each.finer == 0])
        shared = shared if each.finer > 1 else np.empty(0)
    return starts.astype(float), shared


def _rounds_to_zero(dial: Dial, rounding: Rounding) -> bool:
    """Whether rounding made many of the zeros, and explains them. Others stay for the model."""
    if rounding.is_unit:
        return True
    zeros, small = dial.cases[0], dial.cases[1 : rounding.step // 2 + 1]
    exact = 1 - rounding.excess.sum() / (dial.rows.n - zeros)
    if (1 - exact) * small.sum() < policy.ROUNDED_ZEROS * zeros * exact:
        return False
    return bool(zeros * exact <= 2 * (small.sum() + small.mean()) + 1e-9)


def in_classes(starts: Floats, shared: Floats, rows: Rows) -> Rows:
    low, high = rows.window or (-np.inf, np.inf)

    def class_of(lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
        first = starts[starts.searchsorted(lower, "right") - 1]
        last = starts[starts.searchsorted(upper, "right") % len(starts)] - 1
        first = np.where((lower < 0) | (lower >= starts[-1]), lower, first)
        return first.clip(low, high), np.where(upper < 0, upper, last).clip(upper, high)

    moved = 0.5 * (np.isin(rows.lower, shared) & (rows.width == 0) & (rows.lower > low))
    below = class_of(rows.lower - 1, rows.upper - 1)
    return shared_out(rows, moved, class_of(rows.lower, rows.upper), below)
