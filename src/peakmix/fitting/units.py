"""Units, such as seasons, whose own parameters scatter about typical ones.

A unit's values on the link scale are `fixed @ coefficients + random @ effects`. Its effects are
independent, and follow Student's t, so that an odd unit counts for little. Two steps alternate
(Lindstrom and Bates 1990): a batch of penalised fits, one for each unit; and an outer step, which
takes each likelihood to be quadratic and updates the coefficients and the scales of the effects.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np
from scipy import special

from peakmix import policy
from peakmix.arrays import TAU, Bools, Floats, Ints
from peakmix.core import maximise, without_unsound
from peakmix.core.newton import Objective, Space
from peakmix.errors import InputError

_REWEIGHINGS = 3  # in each outer step; they cost less than another batch of fits
_LONGEST_STEP = 0.5  # of an effect
_NUDGE = 1e-3
_STEEPEST = 2.0  # information grows at most as the square of a height or a concentration
_STRAIGHT = 1e3  # a knee so far out that steps are additive

_UNBOUNDED = (
    "The curve leaves some season no chance of its cases. Try a simpler model, or --seasons pooled."
)


class Units(Protocol):
    def measure(self, units: Ints, linked: Floats) -> tuple[Floats, Floats, Floats]:
        """These units' log-likelihoods, gradients and information, by their linked values."""

    def dispersion(self, linked: Floats, absorbed: Floats) -> Floats:
        """(unit,): how much more than chance each varies, once `absorbed` effects are fitted."""


@dataclass(frozen=True, eq=False)
class UnitDesign:
    """The start is also the centre of a faint prior, which keeps a coefficient from infinity."""

    fixed: Floats  # (unit, free, coefficient)
    random: Floats  # (free, effect)
    start: Floats  # (coefficient,)
    usual: Floats  # (effect,) the scale that is assumed until the units show their own
    silent: Bools | None = None  # (unit,) these get effects, but move no coefficient or scale

    @cached_property
    def votes(self) -> Floats:
        """(unit, 1): 0 for a silent one, and otherwise 1."""
        silent = np.zeros(len(self.fixed), bool) if self.silent is None else self.silent
        return np.where(silent[:, None], 0.0, 1.0)


@dataclass(frozen=True, eq=False)
class UnitFit:
    """A point on the way to the fit, and the linear mixed model that holds near it."""

    design: UnitDesign
    coefficients: Floats  # (coefficient,)
    effects: Floats  # (unit, effect)
    scales: Floats  # (effect,) squared
    weights: Floats  # (unit, effect) about 1, and near 0 for an odd one
    gradient: Floats  # (unit, free) over the unit's dispersion, as is the information
    information: Floats  # (unit, free, free)
    sharpening: Floats  # (unit, free) what fitting its own effects adds to that gradient
    converged: bool = False

    @property
    def linked(self) -> Floats:
        """(unit, free)"""
        return self.design.fixed @ self.coefficients + self.effects @ self.design.random.T

    @cached_property
    def variances(self) -> Floats:
        """(unit, effect): of the normal distribution that each effect is taken to come from."""
        return self.scales / self.weights

    @cached_property
    def covariances(self) -> Floats:
        """(unit, effect, effect): what is left unknown of each unit's effects."""
        random = self.design.random
        prior = np.eye(len(self.scales)) / self.variances[:, None]
        return np.linalg.inv(random.T @ self.information @ random + prior).astype(float)

    @cached_property
    def shrinkage(self) -> Floats:
        """(unit, effect): 0 where its own data settle it, and 1 where they say nothing."""
        return np.diagonal(self.covariances, axis1=1, axis2=2) / self.variances

    @cached_property
    def kept(self) -> Floats:
        """(unit, free, free): takes from a gradient what the unit's own effects absorb."""
        random = self.design.random
        return np.eye(len(random)) - self.information @ random @ self.covariances @ random.T

    @cached_property
    def marginal(self) -> tuple[Floats, Floats]:
        """The gradient and the information, once each unit's effects are integrated out."""
        random, information, kept = self.design.random, self.information, self.kept
        at_typical = self.gradient + np.matvec(information @ random, self.effects)
        return np.matvec(kept, at_typical), kept @ information

    def by_coefficient(self, information: Floats) -> Floats:
        """(unit, coefficient, coefficient)"""
        return self.design.fixed.mT @ information @ self.design.fixed * self.design.votes[:, None]

    @cached_property
    def scores(self) -> Floats:
        """(unit, coefficient)"""
        gradient = self.marginal[0] - np.matvec(self.kept, self.sharpening)
        found: Floats = np.vecmat(gradient, self.design.fixed) * self.design.votes
        return found

    def precision(self, information: Floats) -> Floats:
        """Of the coefficients, from each unit's `information` and the prior."""
        prior = np.eye(len(self.coefficients)) / policy.COEFFICIENT_SD**2
        found: Floats = self.by_coefficient(information).sum(axis=0) + prior
        return found

    def log_prior(self, inflation: float = 1.0) -> Floats:
        """(unit,): what Laplace's method adds to a log-likelihood, to integrate the effects out.

        The information is taken to be `inflation` times as great.
        """
        tails, random = policy.EFFECT_TAILS, self.design.random
        density = -special.betaln(tails / 2, 0.5) - np.log(tails * self.weights / TAU) / 2
        density -= (tails + 1) / 2 * np.log1p(self.effects**2 / (tails * self.scales))
        known = inflation * random.T @ self.information @ random * self.variances[:, None]
        volume = np.linalg.slogdet(np.eye(len(self.scales)) + known)[1] / 2
        found: Floats = density.sum(axis=1) - volume
        return found


def fit_units(units: Units, design: UnitDesign, effects: Floats) -> UnitFit:
    """From the design's start, and these first `effects`."""
    try:
        return _alternated(units, design, effects)
    except np.linalg.LinAlgError:
        raise InputError(_UNBOUNDED) from None


def _alternated(units: Units, design: UnitDesign, effects: Floats) -> UnitFit:
    count, size = design.fixed.shape[:2]
    scales = design.usual**2 + np.median(effects**2, axis=0)
    weights = _t_weights(effects**2 / scales)
    nothing = np.zeros((count, size)), np.zeros((count, size, size)), np.zeros((count, size))
    fit = UnitFit(design, design.start, effects, scales, weights, *nothing)
    absorbed, damping, last = np.zeros(count), 1.0, np.zeros(len(design.start))
    for turn in range(policy.MOST_OUTER_STEPS):
        dispersion = units.dispersion(fit.linked, absorbed)
        _, gradient, information = units.measure(np.arange(count), fit.linked)
        if not np.isfinite(information.sum() + dispersion.sum()):
            raise InputError(_UNBOUNDED)
        fit = replace(
            fit,
            gradient=gradient / dispersion[:, None],
            information=information / dispersion[:, None, None],
        )
        fit = replace(fit, sharpening=_sharpening(units, fit))
        absorbed, moved = (1 - fit.shrinkage).sum(axis=1), _outer_step(fit, damping)
        step, precision = moved.coefficients - fit.coefficients, fit.precision(fit.marginal[1])
        length, change = step @ precision @ step, abs(np.log(moved.scales / fit.scales))
        settled = length / 2 < policy.OUTER_TOLERANCE and (change < policy.SCALE_TOLERANCE).all()
        if (turn and settled) or turn + 1 == policy.MOST_OUTER_STEPS:
            break
        # A step that turns back on the last one has overshot a curved ridge.
        turned = step @ precision @ last < -0.3 * np.sqrt(length * (last @ precision @ last))
        damping, last = 4 * damping + 1 if turned else damping / 1.5, step
        fit = replace(moved, effects=_penalised_fits(units, moved, dispersion))
    return replace(fit, converged=bool(length / 2 < policy.OUTER_ENOUGH))


def _sharpening(units: Units, fit: UnitFit) -> Floats:
    """Units that are aligned on their own noise look too peaked.

    Laplace's method charges for the information on each effect. This is the slope of that charge,
    as the best known unit shows it at the typical values.
    """
    design, size = fit.design, fit.gradient.shape[1]
    moves = design.random
    best = (design.votes * (1 - fit.shrinkage)).sum(axis=1).argmax()
    nudged = design.fixed[best] @ fit.coefficients + _NUDGE * np.eye(size + 1, size, -1)
    information = units.measure(np.full(size + 1, best), nudged)[2]
    logs = np.log(np.vecdot(moves.T, moves.T @ information) + 1e-12)
    slopes = np.nan_to_num((logs[1:] - logs[0]) / _NUDGE).clip(-_STEEPEST, _STEEPEST)
    found: Floats = (1 - fit.shrinkage) @ slopes.T / 2
    # It is a correction of the first order, and must not carry off what the data leave open.
    pull = (np.vecmat(np.matvec(fit.kept, found), design.fixed) * design.votes).sum(axis=0)
    shift = np.linalg.solve(fit.precision(fit.marginal[1]), pull)
    return found / max(float(abs(shift).max()) / policy.MOST_SHARPENING, 1.0)


def _outer_step(fit: UnitFit, damping: float) -> UnitFit:
    """Restricted maximum likelihood for the scales, by the update of Fellner and Schall."""
    design, now = fit.design, fit
    pull = (fit.coefficients - design.start) / policy.COEFFICIENT_SD**2
    for _ in range(_REWEIGHINGS):
        gradient, information = now.marginal
        precision = now.precision(information)
        step = np.linalg.solve(
            precision + damping * np.eye(len(pull)), now.scores.sum(axis=0) - pull
        )
        step /= max(abs(step).max(), 1.0)
        crossed = design.random.T @ information @ design.fixed
        effects = now.variances * (gradient @ design.random - crossed @ step)
        bias = now.variances * (np.matvec(now.kept, now.sharpening) @ design.random)
        effects -= bias.clip(-_LONGEST_STEP, _LONGEST_STEP)
        typical = np.vecdot(crossed @ np.linalg.inv(precision), crossed)
        unknown = now.shrinkage + now.variances * typical
        squares = (design.votes * now.weights * effects**2).sum(axis=0)
        squares += policy.USUAL_UNITS * design.usual**2
        scales = squares / ((design.votes * (1 - unknown)).sum(axis=0) + policy.USUAL_UNITS)
        distance = (effects**2 + unknown * now.variances) / scales
        now = replace(now, scales=scales, weights=_t_weights(distance))
    change = effects - fit.effects
    change /= np.maximum(abs(change).max(axis=1, keepdims=True, initial=0) / _LONGEST_STEP, 1.0)
    return replace(now, coefficients=fit.coefficients + step, effects=fit.effects + change)


def _t_weights(squares: Floats) -> Floats:
    """Under Student's t, of effects with these squares over their scales."""
    return (policy.EFFECT_TAILS + 1) / (policy.EFFECT_TAILS + squares)


def _penalised_fits(units: Units, fit: UnitFit, dispersion: Floats) -> Floats:
    """(unit, effect): the likeliest effects, given all else."""
    random, typical = fit.design.random, fit.design.fixed @ fit.coefficients

    def objective(members: Ints, effects: Floats) -> tuple[Floats, Floats, Floats]:
        value, gradient, information = units.measure(members, typical[members] + effects @ random.T)
        own, prior = dispersion[members], 1 / fit.variances[members]
        return (
            value / own - np.vecdot(effects, prior * effects) / 2,
            gradient @ random / own[:, None] - prior * effects,
            -(random.T @ information @ random) / own[:, None, None]
            - np.eye(len(fit.scales)) * prior[:, None],
        )

    return climb_each(objective, fit.effects, _LONGEST_STEP, policy.UNIT_TOLERANCE)


def climb_each(objective: Objective, effects: Floats, stride: float, tolerance: float) -> Floats:
    """(unit, effect): a batch of penalised fits, from these effects, which have no bounds."""
    ones = np.ones(effects.shape[1])
    space = Space(
        -np.inf * ones, np.inf * ones, _STRAIGHT * ones, stride / _STRAIGHT * ones, ones[:0]
    )

    def sound(members: Ints, states: Floats) -> tuple[Floats, Floats, Floats]:
        return without_unsound(*objective(members, states))

    return maximise(sound, space, effects, tolerance, policy.MOST_UNIT_STEPS).states
