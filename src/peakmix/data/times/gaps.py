"""The time that a series of counts watched, given what its absent rows mean."""

import numpy as np

from peakmix.data.cells import Watched
from peakmix.data.times.spans import Spans, grain_for
from peakmix.data.times.step import Step
from peakmix.data.times.window import Window
from peakmix.errors import InputError
from peakmix.parsing.dates.clock import DAY, Cycle, written


def watch_series(
    rows: Spans,
    window: Window,
    step: Step,
    cycle: Cycle,
    absent: str | None,
    exposed: bool,
    is_dated: bool,
) -> tuple[Spans, Watched, tuple[str, ...]]:
    """The watched spans, their coverage of the cycle, and a note on any gaps.

    `rows` has a span for each period in the table, with an amount of 0 if its cell was empty.
    """
    grain = grain_for(step, cycle, window.start, window.end)
    opens, closes = rows.gaps(window.start, window.end)
    # The day that 52 weeks leave over is not an absent row.
    is_a_row = closes - opens > (DAY if step.last_end else 0)
    # Nor is the part of a period by which a window overhangs the rows.
    is_a_row &= (closes - opens > 0.9 * step.typical) | (
        (opens > window.start) & (closes < window.end)
    )
    spans, notes = rows[rows.amount > 0], []
    if is_a_row.any():
        count = int(np.maximum(np.rint((closes - opens)[is_a_row] / step.typical), 1).sum())
        gaps = f"{count:,} period{'s have' if count > 1 else ' has'} no row"
        if is_dated:
            gaps += f" (the first starts {written(opens[0])})"
        if absent is None:
            raise InputError(
                f"{gaps}, and no count is 0, so an absent row may mean no cases or no observation. "
                'Give absent="zero" or absent="unobserved" (--absent).'
            )
        if absent == "zero" and exposed:
            raise InputError(
                f"{gaps}, so the exposure then is not known. Add rows with a count of 0 and an "
                'exposure, or give absent="unobserved" (--absent).'
            )
        if absent == "zero":
            spans += rows.absent(grain, window.start, window.end)
        notes.append(f"{gaps}: counted as {absent}.")
    coverage = spans.coverage(cycle)
    return spans if grain is step else spans.coarsened(grain.length), coverage, tuple(notes)
