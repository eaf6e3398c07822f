"""Starts and moves for a model with covariates. They come from one fixed seed."""

import numpy as np

from peakmix import policy
from peakmix.arrays import Bools, Floats, Ints
from peakmix.core import Plan
from peakmix.fitting.moments import set_moments, set_weights


def tilted(plan: Plan, sample: Ints, states: Floats) -> tuple[Ints, Floats]:
    """Each start as it is, with no slopes, and again with slopes in various directions."""
    copies = policy.TILTED_STARTS if plan.placed.sum() > 1 or plan.circular else 0
    tilts = _slopes(plan, np.random.default_rng(0), len(states) * copies)
    more = np.tile(states, (copies, 1)) + tilts * ~_of_weights(plan)
    return np.tile(sample, copies + 1), np.vstack([states, more])


def slope_moves(plan: Plan, sample: Ints, states: Floats, round_: int) -> tuple[Ints, Floats]:
    """Starts in which one component, or two, set out afresh from another's place and slopes."""
    assert plan.slopes is not None
    rng, size = np.random.default_rng(1 + round_), len(plan.families)
    sample, states = sample.repeat(policy.SLOPE_MOVES), states.repeat(policy.SLOPE_MOVES, axis=0)
    count, members = len(states), np.arange(len(states))
    movable = np.flatnonzero(plan.uses[:, : plan.n_free].any(axis=1))
    moved, donor = rng.choice(movable, (2, count))
    which = moved[:, None] == np.arange(size)
    mean, sd = (each[members, donor, None] + np.zeros(size) for each in plan.moments(states))
    noise = rng.normal(size=(count, 1))
    if plan.circular:
        mean, sd = mean + noise * (0.3 + sd.clip(0, 1)), rng.uniform(0.2, 0.9, (count, 1)) + 0 * sd
    else:
        mean, sd = (mean + 0.1) * np.exp(0.7 * noise), np.sqrt(sd * sd + 0.1 * mean * mean)
    for k in movable:
        own, theirs = plan.slopes.table[plan.slots[k]], moved == k
        for j in (each for each in movable if plan.families[each] is plan.families[k]):
            rows = np.flatnonzero(theirs & (donor == j))[:, None, None]
            states[rows, own] = states[rows, plan.slopes.table[plan.slots[j]]] * (own < plan.n_free)
    everything = rng.random((count, 1)) < 0.3
    tilts = _slopes(plan, rng, count)
    states += tilts * (everything | (which @ plan.uses))
    states = np.where(_of_weights(plan), 3 * tilts * (rng.random((count, 1)) < 0.5), states)
    states = set_moments(plan, states, mean, sd, which, rng.integers(6, size=(count, size)))
    set_weights(
        plan,
        states,
        np.where(which, rng.uniform(0.02, 0.5, (count, 1)), plan.weights(states) + 0.1),
    )
    return sample, states


def _slopes(plan: Plan, rng: np.random.Generator, count: int) -> Floats:
    """(start, slot): slopes that together move a parameter by about `policy.TILT`."""
    assert plan.slopes is not None
    found, table = np.zeros((count, len(plan.parameters))), plan.slopes.table
    for slot in plan.slopes.sloped:
        own = table[slot][table[slot] < plan.n_free]
        sizes = policy.TILT * np.exp(rng.uniform(-1, 1, (count, 1))) / np.sqrt(len(own))
        found[:, own] = sizes * rng.normal(size=(count, len(own)))
    return found


def _of_weights(plan: Plan) -> Bools:
    """(slot,): the weights' slopes."""
    found: Bools = plan.estimated("slope") & ~plan.uses.any(axis=0)
    return found
