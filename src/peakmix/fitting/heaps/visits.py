"""Records that fall on the few days of a survey's visits, such as first flowers."""

from dataclasses import replace
from functools import partial

import numpy as np

from peakmix import policy
from peakmix.arrays import TAU, Ints
from peakmix.core import Rows
from peakmix.fitting.heaps.dial import Dial
from peakmix.fitting.heaps.heap import Heap
from peakmix.fitting.heaps.rounding import as_watched

_WORDS = "The records fall on {} days, taken as visits, so each stands for the days nearest to it."


def visits(dial: Dial) -> Heap | None:
    """Most cases are on well filled days with none beside them, which come at a steady pace."""
    days = np.flatnonzero(dial.cases)
    if len(days) < policy.LEAST_VISITS:
        return None
    is_lone = dial.around(dial.cases, days - 1) + dial.around(dial.cases, days + 1) == 0
    lone = dial.cases[days[is_lone & (dial.cases[days] >= policy.LEAST_AT_VISIT)]]
    if len(lone) < policy.LEAST_VISITS or lone.sum() < policy.LONE_MARKS * dial.cases.sum():
        return None
    days = np.roll(days, -int(np.diff(days, prepend=days[-1] - dial.size).argmax()))
    gaps = np.diff(days) % dial.size
    if gaps.max() > policy.STEADY_VISITS * np.median(gaps):
        return None
    # The outer visits reach as far outwards as inwards.
    before = np.concatenate([gaps[:1], gaps, gaps[-1:]])
    starts = (np.append(days, days[-1] + gaps[-1]) - (before - 1) // 2) % dial.size
    onward = (np.arange(dial.size) - starts[0]) % dial.size
    classes = onward[starts].searchsorted(onward, "right") - 1
    classes = np.where(classes < len(days), classes, onward)  # other days stay apart
    undo = partial(_in_visits, dial, starts, classes)
    return Heap(_WORDS.format(len(days)), undo, widens=True, classes=classes)


def _in_visits(dial: Dial, starts: Ints, classes: Ints, rows: Rows) -> Rows:
    own = classes[dial.marks(rows)].clip(max=len(starts) - 2)
    lower, upper = (dial.day_starts(rows, starts[each]) for each in (own, own + 1))
    lower, upper = as_watched(rows, lower, lower + (upper - lower) % (TAU))
    return replace(rows, lower=lower, upper=upper)
