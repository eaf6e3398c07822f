"""Climbing to the nearest maximum by Newton's method, within bounds, for a batch of members."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from peakmix.arrays import Bools, Floats, Ints
from peakmix.engine.grid import Grid
from peakmix.engine.layout import Layout
from peakmix.engine.likelihood import IMPOSSIBLE, chunks, logliks
from peakmix.engine.tether import Tether

# Given members' indices, states, log-likelihoods and expected further gains: which to abandon.
GiveUp = Callable[[Ints, Floats, Floats, Floats], Bools]

# A member is sent to a finer grid once it is within this factor of what its own can resolve.
_HEADROOM = 1.3


@dataclass(frozen=True, eq=False)
class Climb:
    states: Floats  # (member, slot)
    loglik: Floats  # (member,)
    gain: Floats  # (member,) what one more Newton step was expected to add
    converged: Bools  # (member,)
    too_sharp: Bools  # (member,) stopped because it needs a finer grid


def climb(
    layout: Layout,
    grid: Grid,
    states: Floats,
    samples: Ints | None = None,
    *,
    held: Bools | None = None,
    tolerance: float = 1e-8,
    most_steps: int = 300,
    give_up: GiveUp | None = None,
    tether: Tether | None = None,
) -> Climb:
    """Raise each member's log-likelihood until a further step would gain under `tolerance`.

    `samples` is each member's row of the grid; by default they pair off in order. `held` is
    (member, free slot), true for those that must not move.
    """
    count, free = len(states), layout.n_free
    samples = np.arange(count) if samples is None else samples
    if not free or not count:
        loglik = logliks(layout, grid, states, samples) if count else np.zeros(0)
        return Climb(states, loglik, np.zeros(count), loglik > IMPOSSIBLE, np.zeros(count, bool))

    result = Climb(states.copy(), *np.zeros((2, count)), *np.zeros((2, count), bool))
    members = np.arange(count)
    movable = np.ones((count, free), bool) if held is None else ~held
    radius = np.ones(count)
    sharp = np.zeros(count, bool)
    with np.errstate(all="ignore"):
        loglik, gradient, hessian = measure(layout, grid, states, samples, tether)
        # Rounding in the log-likelihood hides gains smaller than this.
        noise = 4e-15 * abs(grid.weights).sum(axis=1)[samples % len(grid.weights)]
        noise += np.where(loglik > IMPOSSIBLE, 1e-15 * abs(loglik), 0.0)
        for step in range(most_steps + 1):
            trial, gain, reach = _propose(layout, states, gradient, hessian, movable, radius)
            settled = gain < tolerance + noise
            stuck = radius < 1e-9
            done = settled | stuck | sharp | (loglik <= IMPOSSIBLE) | (step == most_steps)
            if give_up is not None:
                done |= give_up(members, states, loglik, gain)
            if done.any():
                # So close in, the step is safe to take unseen, and it doubles the digits.
                last = (settled & (reach < 1e-3))[done]
                leaving = members[done]
                result.states[leaving] = np.where(last[:, None], trial[done], states[done])
                result.loglik[leaving] = loglik[done] + np.where(last, gain[done], 0.0)
                result.gain[leaving] = gain[done]
                close = settled | (stuck & (gain < 1e-4 + 1e4 * noise))
                result.converged[leaving] = (close & ~sharp & (loglik > IMPOSSIBLE))[done]
                result.too_sharp[leaving] = sharp[done]
                if done.all():
                    break
                keep = np.flatnonzero(~done)
                members, samples, movable = members[keep], samples[keep], movable[keep]
                radius, noise, reach, sharp = radius[keep], noise[keep], reach[keep], sharp[keep]
                states, trial, loglik = states[keep], trial[keep], loglik[keep]
                gradient, hessian = gradient[keep], hessian[keep]
                tether = None if tether is None else tether[keep]

            new = measure(layout, grid, trial, samples, tether)
            better = new[0] > loglik - noise
            if grid.finest:
                detail = layout.details(trial).min(axis=1)
                sharpening = detail < layout.details(states).min(axis=1) * (1 - 1e-3)
                better &= (detail >= grid.finest) | ~sharpening
                sharp = better & sharpening & (detail < _HEADROOM * grid.finest)
            radius = np.where(new[0] > loglik, np.minimum(2 * radius, 1.0), radius / 2)
            if better.all():
                states, (loglik, gradient, hessian) = trial, new
                continue
            radius = np.where(better, radius, np.minimum(reach, radius) / 3)
            states = np.where(better[:, None], trial, states)
            loglik = np.where(better, new[0], loglik)
            gradient = np.where(better[:, None], new[1], gradient)
            hessian = np.where(better[:, None, None], new[2], hessian)
    return result


def measure(
    layout: Layout, grid: Grid, states: Floats, samples: Ints, tether: Tether | None = None
) -> tuple[Floats, Floats, Floats]:
    """Each member's log-likelihood, gradient and Hessian."""
    parts = [
        (each.loglik, *each.derivatives()[:2]) for each in chunks(layout, grid, states, samples)
    ]
    loglik, gradient, hessian = (
        parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts, strict=True))
    )
    if tether is not None:
        tether.pull(layout, states, loglik, gradient, hessian)
    broken = ~np.isfinite(hessian.sum(axis=(1, 2)) + loglik)
    if broken.any():
        loglik[broken], gradient[broken], hessian[broken] = -np.inf, 0.0, 0.0
    return loglik, gradient, hessian


def simplex_directions(layout: Layout, states: Floats, movable: Bools) -> Floats:
    """(member, free, free): columns that move one slot and keep the weights summing to 1.

    The largest movable weight makes up the difference, so its own column is zero.
    """
    size, weights = layout.n_free, layout.n_weights
    directions = np.zeros((len(states), size, size))
    directions.reshape(len(states), -1)[:, :: size + 1] = 1.0
    if weights:
        largest = (states[:, :weights] + movable[:, :weights] * 2).argmax(axis=1)
        repeats = layout.weight_repeats
        directions[np.arange(len(states)), largest, :weights] -= repeats / repeats[largest, None]
    return directions


def _propose(
    layout: Layout,
    states: Floats,
    gradient: Floats,
    hessian: Floats,
    movable: Bools,
    radius: Floats,
) -> tuple[Floats, Floats, Floats]:
    """The next trial, the gain expected of a full Newton step, and the step's size in strides."""
    size, weights = layout.n_free, layout.n_weights
    x = states[:, :size]
    directions = simplex_directions(layout, states, movable)
    slope = (gradient[:, None] @ directions)[:, 0]
    at_lower, at_upper = x <= layout.lower, x >= layout.upper
    moves = movable & ~np.where(slope > 0, at_upper, at_lower)

    stretch = layout.stretch(states) * moves
    directions *= stretch[:, None]
    curvature = directions.transpose(0, 2, 1) @ hessian @ directions
    diagonal = curvature.reshape(len(x), -1)[:, :: size + 1]
    diagonal[:, weights:] += (slope * x * moves)[:, weights:]
    slope *= stretch

    scale = 1 / np.sqrt(abs(diagonal) + abs(slope) / layout.stride + 1e-12 / layout.stride**2)
    values, vectors = np.linalg.eigh(curvature * scale[:, None] * scale[:, :, None])
    vectors *= (scale * moves)[:, :, None]
    along = (slope[:, None] @ vectors)[:, 0]
    # Taking the curvature's size, whatever its sign, leads away from saddles. Each direction is
    # limited by itself, so that a flat one cannot starve the rest.
    lengths = along / (abs(values) + 1e-13)
    strides = (abs(vectors) / layout.stride[:, None]).max(axis=1) * abs(lengths)
    gain = np.vecdot(along, lengths / np.maximum(strides / 10, 1.0)) / 2
    lengths /= np.maximum(strides / radius[:, None], 1.0)
    step = (vectors @ lengths[:, :, None])[:, :, 0]
    step[np.where(step > 0, at_upper, at_lower)] = 0.0

    change = x * (np.cosh(step) - 1) + stretch * np.sinh(step)
    change[:, :weights] = (directions[:, :weights, :weights] @ step[:, :weights, None])[:, :, 0]
    # Stop at the first bound met, and land on it exactly.
    room = np.where(change < 0, layout.lower, layout.upper) - x
    part = np.fmin.reduce(abs(room / change), axis=1, initial=1.0)
    trial = states.copy()
    moved = x + change * (part[:, None] * (1 + 1e-12))
    np.minimum(np.maximum(moved, layout.lower), layout.upper, out=trial[:, :size])
    return trial, gain, (abs(step) / layout.stride).max(axis=1) * part
