"""From rows to nodes. Only rows with equal predictors are ever merged."""

from collections.abc import Sequence
from dataclasses import replace

from peakmix.core.plan import Plan
from peakmix.core.reduction.counts import CountReducer, merge_counts
from peakmix.core.reduction.cycles import CycleReducer, merge_points
from peakmix.core.rows import Rows

__all__ = ["CycleReducer", "merge_counts", "merge_points", "reducer_for"]


def reducer_for(
    plan: Plan, samples: Sequence[Rows], merge: bool = True
) -> CountReducer | CycleReducer:
    """With `merge=False`, every cell traces back to its row."""
    samples = [
        each
        if each.offset is None
        else replace(each, offset=None if plan.origin is None else each.offset - plan.origin)
        for each in samples
    ]
    if (
        merge
        and plan.slopes is None
        and samples[0].design is not None
        and samples[0].stratum is None
    ):
        samples = [replace(each, design=None).tallied() for each in samples]
    merge = merge and samples[0].label is None
    return CycleReducer(samples, merge) if plan.circular else CountReducer(samples, merge)
