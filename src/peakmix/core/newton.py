"""Newton's method within bounds, for a batch of members. It knows nothing of mixtures."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from peakmix.arrays import Bools, Floats, Ints

# Given members' indices and states: their values, gradients and Hessians. −∞ rejects a state.
Objective = Callable[[Ints, Floats], tuple[Floats, Floats, Floats]]
# Given members' indices, states, values and expected further gains: which to stop.
Stop = Callable[[Ints, Floats, Floats, Floats], Bools]


@dataclass(frozen=True, eq=False)
class Space:
    """Where the first `size` values of a state may go. The first few are shares on a simplex.

    Steps are taken in asinh(value / knee), which reaches a bound at 0 yet crosses orders of
    magnitude. Shares stay linear.
    """

    lower: Floats  # (free,)
    upper: Floats
    knee: Floats
    stride: Floats  # the longest step
    repeats: Floats  # (share,) how often each counts towards their total
    total: float = 1.0

    @property
    def size(self) -> int:
        return len(self.lower)

    def coordinates(self, states: Floats) -> Floats:
        """(member, free)"""
        found: Floats = np.arcsinh(states[:, : self.size] / self.knee)
        found[:, : len(self.repeats)] = states[:, : len(self.repeats)]
        return found

    def stretch(self, states: Floats) -> Floats:
        """(member, free): how fast each value changes with its coordinate."""
        found: Floats = np.hypot(states[:, : self.size], self.knee)
        found[:, : len(self.repeats)] = 1.0
        return found

    def moved(self, states: Floats, steps: Floats) -> Floats:
        """States after steps (member, free) in their coordinates, with no regard to bounds."""
        states, shares = states.copy(), len(self.repeats)
        change = states[:, : self.size] * (np.cosh(steps) - 1)
        change += self.stretch(states) * np.sinh(steps)
        change[:, :shares] = steps[:, :shares]
        states[:, : self.size] += change
        return states

    def clipped(self, states: Floats) -> Floats:
        states = states.copy()
        states[:, : self.size] = states[:, : self.size].clip(self.lower, self.upper)
        if shares := len(self.repeats):
            states[:, :shares] *= self.total / (states[:, :shares] @ self.repeats)[:, None]
        return states

    def directions(self, states: Floats, movable: Bools) -> Floats:
        """(member, free, free): columns that move one value and keep the shares' total.

        The largest movable share makes up the difference, so its own column is zero.
        """
        size, shares, repeats = self.size, len(self.repeats), self.repeats
        found = np.zeros((len(states), size, size))
        found.reshape(len(states), size * size)[:, :: size + 1] = 1.0
        if shares:
            largest = (states[:, :shares] + movable[:, :shares] * 2).argmax(axis=1)
            found[np.arange(len(states)), largest, :shares] -= repeats / repeats[largest, None]
        return found


@dataclass(frozen=True, eq=False)
class Result:
    states: Floats  # (member, slot)
    value: Floats  # (member,)
    gain: Floats  # (member,) what one more step was expected to add
    converged: Bools  # (member,)


def maximise(
    objective: Objective,
    space: Space,
    states: Floats,
    tolerance: float,
    most_steps: int,
    held: Bools | None = None,
    stop: Stop | None = None,
    noise: Floats | float = 0.0,
) -> Result:
    """Raise each member's value until a further step would gain under `tolerance`.

    `held` is (member, free), true for those that must not move. `noise` is the size of the
    rounding in each member's value.
    """
    count = len(states)
    members, radius = np.arange(count), np.ones(count)
    value, gradient, hessian = objective(members, states)
    if not space.size:
        return Result(states, value, np.zeros(count), value > -np.inf)
    result = Result(states.copy(), np.zeros(count), np.zeros(count), np.zeros(count, bool))
    movable = np.ones((count, space.size), bool) if held is None else ~held
    noise = noise + np.where(value > -np.inf, 1e-15 * abs(value), 0.0)
    for step in range(most_steps + 1):
        trial, gain, reach = _step(space, states, gradient, hessian, movable, radius)
        settled, stuck = gain < tolerance + noise, radius < 1e-9
        done = settled | stuck | (step == most_steps)
        if stop is not None:
            done |= stop(members, states, value, gain)
        if done.any():
            # So close in, the step is safe to take unseen, and it doubles the digits.
            last, leaving = settled & (reach < 1e-3), members[done]
            close = settled | (stuck & (gain < 1e-4 + 1e4 * noise))
            result.states[leaving] = np.where(last[:, None], trial, states)[done]
            result.value[leaving] = (value + gain * last)[done]
            result.gain[leaving] = gain[done]
            result.converged[leaving] = (close & (value > -np.inf))[done]
            if len(leaving) == len(members):
                break
            keep = (~done).nonzero()[0]
            members, movable, radius = members[keep], movable[keep], radius[keep]
            states, trial, noise, reach = states[keep], trial[keep], noise[keep], reach[keep]
            value, gradient, hessian = value[keep], gradient[keep], hessian[keep]

        new = objective(members, trial)
        better = new[0] > value - noise
        fell = (new[0] <= value) & (new[0] > -np.inf)
        radius = np.where(fell, radius / 2, np.minimum(2 * radius, 1.0))
        if not better.all():
            worse = (~better).nonzero()[0]
            radius[worse] = np.minimum(reach, radius)[worse] / 3
            for now, before in zip((trial, *new), (states, value, gradient, hessian), strict=True):
                now[worse] = before[worse]
        states, (value, gradient, hessian) = trial, new
    return result


def _step(
    space: Space, states: Floats, gradient: Floats, hessian: Floats, movable: Bools, radius: Floats
) -> tuple[Floats, Floats, Floats]:
    """The next trial, the gain expected of a full Newton step, and the step's size in strides."""
    size, shares, stride = space.size, len(space.repeats), space.stride
    x = states[:, :size]
    directions = space.directions(states, movable)
    slope = (gradient[:, None] @ directions)[:, 0]
    at_lower, at_upper = x <= space.lower, x >= space.upper
    moves = movable & ~np.where(slope > 0, at_upper, at_lower)

    stretch = space.stretch(states) * moves
    directions *= stretch[:, None]
    curvature = directions.transpose(0, 2, 1) @ hessian @ directions
    diagonal = curvature.reshape(len(x), -1)[:, :: size + 1]
    diagonal[:, shares:] += (slope * x * moves)[:, shares:]
    slope *= stretch

    scale = (abs(diagonal) + (abs(slope) + 1e-12 / stride) / stride) ** -0.5
    values, vectors = np.linalg.eigh(curvature * scale[:, None] * scale[:, :, None])
    vectors *= (scale * moves)[:, :, None]
    along = (slope[:, None] @ vectors)[:, 0]
    # Taking the curvature's size, whatever its sign, leads away from saddles. Each direction is
    # limited by itself, so that a flat one cannot starve the rest.
    lengths = along / (abs(values) + 1e-13)
    strides = np.maximum.reduce(abs(vectors) / stride[:, None], axis=1) * abs(lengths)
    gain = np.vecdot(along, lengths / np.maximum(strides / 10, 1.0)) / 2
    lengths /= np.maximum(strides / radius[:, None], 1.0)
    step = (vectors @ lengths[:, :, None])[:, :, 0]
    step[np.where(step > 0, at_upper, at_lower)] = 0.0

    change = x * (np.cosh(step) - 1) + stretch * np.sinh(step)
    change[:, :shares] = (directions[:, :shares, :shares] @ step[:, :shares, None])[:, :, 0]
    # Stop at the first bound met, and land on it exactly.
    room = np.where(change < 0, space.lower, space.upper) - x
    part = np.fmin.reduce(abs(room / change), axis=1, initial=1.0)
    trial = states.copy()
    moved = x + change * (part[:, None] * (1 + 1e-12))
    np.minimum(np.maximum(moved, space.lower), space.upper, out=trial[:, :size])
    return trial, gain, np.maximum.reduce(abs(step) / stride, axis=1) * part
