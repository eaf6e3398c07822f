"""Which values of an unknown shift the data allow."""

import numpy as np

from peakmix.arrays import Floats
from peakmix.engine.ascent import finish
from peakmix.engine.problem import Members, Problem, best_of_each
from peakmix.engine.shifts import survey
from peakmix.engine.solution import Solution

_MOST_LISTED = 32  # a wider set is given by its ends
_MOST_BASES = 5  # for each shift, the values from which other intervals are drawn


def plausible_shifts(
    problem: Problem, top: Members, drop: float
) -> tuple[Members, list[dict[int, tuple[int, ...]]]]:
    """Maxima across the plausible shifts, and for each member of `top`, each slot's values."""
    found = survey(problem, top, drop)
    best = best_of_each(top.sample, top.loglik, len(problem.samples))
    found = found[found.loglik >= best[found.sample] - drop]
    found = found[np.lexsort((-found.loglik, found.sample))]
    starts, ends = (np.searchsorted(found.sample, top.sample, side) for side in ("left", "right"))
    bases, sets = set(), []
    for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
        own = {}
        for slot in problem.layout.shift_slots.tolist():
            values, first = np.unique(found.states[start:end, slot], return_index=True)
            spread = np.rint(np.linspace(0, len(values) - 1, _MOST_BASES)).astype(np.intp)
            bases |= {start, *(start + first[spread]).tolist()}
            if values[-1] - values[0] < _MOST_LISTED:
                own[slot] = tuple(values.astype(int).tolist())
        sets.append(own)
    chosen = found[np.array(sorted(bases))]
    return finish(problem, chosen.sample, chosen.states), sets


def shift_profiles(solution: Solution, drop: float) -> dict[int, tuple[Floats, Floats]]:
    """For each unknown shift's slot, its values and the fall in log-likelihood at each."""
    with np.errstate(all="ignore"):
        top = finish(solution.problem, np.zeros(1, np.intp), solution.state[None])
        found = survey(solution.problem, top, drop)
    found = found[np.argsort(-found.loglik)]
    found = found[found.loglik > top.loglik - 2 * drop]
    profiles = {}
    for slot in solution.layout.shift_slots.tolist():
        values, first = np.unique(found.states[:, slot], return_index=True)
        profiles[slot] = values, (top.loglik - found.loglik[first]).clip(0)
    return profiles
