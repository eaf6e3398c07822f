"""Profile-likelihood intervals, for parameters and derived quantities alike.

The interval of a quantity is its range over the states whose likelihood is high enough. For each
quantity and side, one member is drawn along that quantity's gradient to the rim of those states.
"""

from dataclasses import dataclass

import numpy as np

from peakmix.arrays import Bools, Floats, Ints
from peakmix.engine.ascent import finish
from peakmix.engine.tether import Tether
from peakmix.inference.information import Information, gradients, hessians, variances
from peakmix.inference.quantities import Quantities

_STIFFNESS = 30.0  # of a tether, over that of the likelihood
_CLOSE = 0.004  # to the rim, as a share of the way there
_MOST_ROUNDS = 14
_TURNING_ROUNDS = (0, 1, 3, 6)  # after these, a derived quantity's gradient is taken afresh
_MOST_STEPS = 25
_MOST_BEND = 3.0  # more than this is a jump or a kink, and no guide
_FURTHEST = 100.0
_FINEST = 0.02  # radians


@dataclass(frozen=True, eq=False)
class Rim:
    base: Ints  # (member,) the maximum that it set out from
    states: Floats  # (member, slot) on the rim, or on the way there
    endless: Bools  # (base, term, side): no limit was met below (side 0) or above


def find_rim(
    quantities: Quantities, sample: Ints, states: Floats, held: Bools, floor: Floats
) -> Rim:
    """From each maximum, the furthest states whose log-likelihood is still `floor`."""
    walk = _Walk(quantities, sample, states, held, floor)
    going = np.arange(len(walk.base))
    for count in range(_MOST_ROUNDS):
        if not len(going):
            break
        going = walk.advance(going)
        if count in _TURNING_ROUNDS:
            walk.turn(going[quantities.slots[walk.term[going]] < 0])
    return walk.rim()


class _Walk:
    """Distances are scaled so that the rim would be 1 away, were the log-likelihood quadratic.

    `depth` is the root of the fall in log-likelihood, scaled so that the rim is at 1.
    """

    def __init__(
        self, quantities: Quantities, sample: Ints, states: Floats, held: Bools, floor: Floats
    ) -> None:
        self.quantities, self.problem = quantities, quantities.problem
        if quantities.layout.circular and quantities.problem.grids.floor > 0:
            # A peak far sharper than the fit's is a spike, and following it takes ever finer grids.
            detail = float(quantities.layout.details(states).min())
            self.problem = self.problem.no_finer_than(min(detail / 4, _FINEST))
        information = Information(quantities.problem, sample, states, held)
        room = information.loglik - floor
        spread = information.spread()
        slopes = gradients(quantities, states, sample, spread)
        self.leader, self.opposed = _leaders(slopes, spread)
        leads = (self.leader == np.arange(slopes.shape[1])) & (room > 1e-6)[:, None]
        self.base, self.term, self.side = base, term, _ = np.nonzero(leads[..., None].repeat(2, 2))
        self.sample, self.states, self.held = sample[base], states[base], held[base]
        self.top, self.room, self.spread = information.loglik[base], room[base], spread[base]

        scale = self._scale(slice(None), slopes[base, term])
        self.slope = slopes[base, term] * scale[:, None]
        self.bend = hessians(quantities, states, sample, spread)[base, term] * scale[:, None, None]
        whitened = self.bend @ self.spread * (2 * self.room)[:, None, None]
        size = np.sqrt(np.einsum("mij,mji->m", whitened, whitened).clip(0))
        self.bend /= np.maximum(size / _MOST_BEND, 1.0)[:, None, None] ** 2
        # A place that has gone half way round could be anywhere.
        self.furthest = np.where(quantities.places[term], np.pi * abs(scale), np.inf)
        self.depth, self.travelled = np.zeros((2, len(base)))
        self.step, self.longest = np.ones((2, len(base)))
        self.slack = np.full(len(base), 1 / _STIFFNESS)
        self.inside = [(np.arange(len(states)), states)]

    def _scale(self, members: Ints | slice, slope: Floats) -> Floats:
        variance = variances(slope[:, None], self.spread[members])[:, 0] * 2 * self.room[members]
        scale: Floats = (2.0 * self.side[members] - 1) / (np.sqrt(variance) + 1e-300)
        return scale

    def advance(self, m: Ints) -> Ints:
        """Take one step, and return the members that have further to go."""
        problem, layout = self.problem, self.quantities.layout
        origin, step = layout.coordinates(self.states[m]), self.step[m]
        stiffness = 2 * _STIFFNESS * self.room[m]
        tether = Tether(origin, self.slope[m], self.bend[m], step + self.slack[m], stiffness)
        found = finish(
            problem, self.sample[m], self.states[m], self.held[m], None, tether, 1e-5, _MOST_STEPS
        )
        slack, self.slope[m] = tether.slack(layout, found.states)
        moved = tether.target - slack
        fall = self.top[m] - (found.loglik + stiffness * slack * slack / 2)
        depth = np.sqrt(np.clip(fall / self.room[m], 0, 1e6))

        arrived = abs(depth - 1) < _CLOSE
        within = arrived | (depth < 1)
        last_bit = ((1 - depth) / (depth - self.depth[m] + 1e-300)).clip(-0.5, 0.5) * arrived
        ends = layout.moved(
            found.states, (layout.coordinates(found.states) - origin) * last_bit[:, None]
        )
        self.inside.append((self.base[m[within]], layout.within_bounds(ends[within])))
        # A derived quantity's first heading is only that of the maximum, so it tries once more.
        arrived &= (self.travelled[m] != 0) | (self.quantities.slots[self.term[m]] >= 0)
        done = arrived | (within & (step > 0) & (moved < 1e-3 * step))

        # Newton's method on the depth. The tether's slack gives the profile's slope.
        rate = np.maximum(_STIFFNESS * slack / np.maximum(depth, 0.05), 1e-6)
        wanted, overshot = (1 - depth) / rate, (depth > 1) != (step < 0)
        longest = np.where(overshot, 0.7 * abs(moved), 2 * np.maximum(self.longest[m], abs(moved)))
        self.step[m], self.longest[m] = wanted.clip(-longest, longest), longest
        self.slack[m] = np.where(abs(wanted) <= longest, rate / _STIFFNESS, slack.clip(0))
        self.states[m], self.depth[m] = found.states, np.where(done, 1.0, depth)
        self.travelled[m] += moved
        # A peak that can collapse and stay plausible leaves no limit to find.
        escaped = found.collapsed & (depth < 1 - _CLOSE)
        self.depth[m[escaped]], self.travelled[m[escaped]] = 0.0, np.inf
        return m[~done & ~escaped & ~(within & (self.travelled[m] > self.furthest[m]))]

    def turn(self, m: Ints) -> None:
        if len(m):
            slopes = gradients(self.quantities, self.states[m], self.sample[m], self.spread[m])
            slope = slopes[np.arange(len(m)), self.term[m]]
            m, slope = m[slope.any(axis=1)], slope[slope.any(axis=1)]
            # The quantity keeps its length of gradient, and so the slack keeps its meaning.
            scale = self._scale(m, slope) / abs(self._scale(m, self.slope[m]))
            self.slope[m] = slope * scale[:, None]

    def rim(self) -> Rim:
        leader = self.leader
        endless = np.zeros((*leader.shape, 2), bool)
        far = self.travelled > np.minimum(self.furthest, _FURTHEST)
        endless[self.base, self.term, self.side] = far & (self.depth < 1)
        endless = endless[np.arange(len(leader))[:, None], leader] & (leader >= 0)[:, :, None]
        base, states = map(np.concatenate, zip(*self.inside, strict=True))
        return Rim(base, states, np.where(self.opposed[:, :, None], endless[:, :, ::-1], endless))


def _leaders(slopes: Floats, spread: Floats) -> tuple[Ints, Bools]:
    """(base, term): the first term that moves in step with it, or −1, and whether against it."""
    covariance = slopes @ spread @ slopes.transpose(0, 2, 1)
    sd = np.sqrt(np.einsum("mii->mi", covariance).clip(0))
    correlation = covariance / (sd[:, None] * sd[:, :, None] + 1e-300)
    leader = (abs(correlation) > 1 - 1e-7).argmax(axis=2)
    opposed = np.take_along_axis(correlation, leader[:, :, None], 2)[:, :, 0] < 0
    return np.where(sd > 1e-10, leader, -1), opposed
