"""Everything that is estimated: a model's parameters, and what follows from them."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np

from peakmix.arrays import TAU, Bools, Floats, Ints, centred
from peakmix.engine.densities import component_densities
from peakmix.engine.likelihood import chunks
from peakmix.engine.problem import Problem
from peakmix.inference.outline import outline
from peakmix.model.families import CountFamily, CycleFamily
from peakmix.model.parameters import Parameter, location

SEASON_SHARE = 0.75

_AT_ONCE = 500
_STEEPEST = 690.0  # a log ratio that stands for infinity


def _ratio(log_ratio: Floats) -> Floats:
    return np.where(log_ratio < _STEEPEST, np.exp(np.minimum(log_ratio, _STEEPEST)), np.inf)


def _whole(value: Floats) -> Floats:
    return np.floor(value + 1e-9)


def _share(name: str) -> Parameter:
    return Parameter(name, lower=0.0, upper=1.0)


_DIRECTION = (location("mean"), Parameter("sd", "length", lower=0.0), _share("variance"))
_SEASON = (
    location("season_start"),
    location("season_end"),
    Parameter("season_length", "length", lower=0.0, upper=TAU),
    Parameter("peak_to_trough", lower=0.0, to_public=_ratio),
    _share("share_above_trough"),
)
_MODE = Parameter("peak", to_public=_whole)
_COUNT_SD = Parameter("sd", lower=0.0)


@dataclass(frozen=True)
class Term:
    component: int | None  # None for the whole mixture
    parameter: Parameter  # its name, role and domain
    slot: int | None = None  # None if it is derived


class Quantities:
    """Values are on the engine's working scale until `to_public` is asked."""

    def __init__(self, problem: Problem, season_share: float = SEASON_SHARE) -> None:
        self.problem, self.layout, self.season_share = problem, problem.layout, season_share
        first = problem.samples[0]
        self._exposed = getattr(first, "exposure", None) is not None
        self._truncated = getattr(first, "window", None) is not None
        self.terms = self._terms()
        self.slots = np.array([-1 if each.slot is None else each.slot for each in self.terms])
        self.owners = np.array([-1 if t.component is None else t.component for t in self.terms])
        self.places = np.array([each.parameter.role == "location" for each in self.terms])
        self.lower = np.array([each.parameter.lower for each in self.terms])
        self.upper = np.array([each.parameter.upper for each in self.terms])
        self.upper[self.named("season_length")] = season_share * TAU

    def named(self, *names: str) -> Bools:
        return np.array([each.parameter.name in names for each in self.terms])

    @cached_property
    def fixed(self) -> Bools:
        """(term,): whether the model as written settles it."""
        layout = self.layout
        free = layout.uses @ (np.arange(len(layout.parameters)) < layout.n_estimated)
        placed = layout.uses @ layout.estimated("location")
        shaped = layout.uses @ layout.estimated("length", "plain")
        fixed = []
        for term in self.terms:
            if term.slot is not None:
                fixed.append(term.slot >= layout.n_estimated)
            elif term.component is None:
                fixed.append(not layout.n_estimated)
            elif layout.circular and term.component not in self._lopsided:
                fixed.append(
                    not (placed if term.parameter.role == "location" else shaped)[term.component]
                )
            else:
                fixed.append(not free[term.component])
        return np.array(fixed)

    def values(self, states: Floats, sample: Ints) -> Floats:
        """(member, term)"""
        found = np.empty((len(states), len(self.terms)))
        found[:, self.slots >= 0] = states[:, self.slots[self.slots >= 0]]
        for start in range(0, len(states), _AT_ONCE):
            part = slice(start, start + _AT_ONCE)
            own = states[part]
            derived = (
                self._on_cycle(own) if self.layout.circular else self._on_counts(own, sample[part])
            )
            for index, term in enumerate(self.terms):
                if term.slot is None:
                    found[part, index] = derived[term.component, term.parameter.name]
        return found

    def differences(self, values: Floats, reference: Floats) -> Floats:
        """The short way round, for places on a cycle."""
        apart = values - reference
        apart[..., self.places] = centred(apart[..., self.places])
        return apart

    def to_public(self, working: Floats) -> Floats:
        """(…, term) in the data's unit. Places are not yet brought within one cycle."""
        layout = self.layout
        units = {
            "location": layout.per_radian,
            "length": layout.per_radian,
            "rate": 1 / layout.exposure,
        }
        found = np.empty_like(working)
        for index, term in enumerate(self.terms):
            unit = units.get(term.parameter.role, 1.0)
            found[..., index] = term.parameter.to_public(working[..., index]) * unit
        return found

    @cached_property
    def _lopsided(self) -> list[int]:
        families = enumerate(self.layout.families)
        return [i for i, each in families if issubclass(each, CycleFamily) and not each.symmetric]

    def _terms(self) -> list[Term]:
        layout, terms = self.layout, []
        for index, slots in enumerate(layout.slots):
            own = zip(
                layout.model.terms[index].settings(),
                (*slots, layout.weight_slots[index]),
                strict=True,
            )
            *shape, weight = (Term(index, parameter, int(slot)) for (parameter, _), slot in own)
            terms += [weight, *shape]
            if shape:
                terms += [Term(index, each) for each in self._derived([t.parameter for t in shape])]
        whole = self._derived([])
        if layout.circular:
            whole[1:1] = _SEASON
        elif self._truncated:
            whole += [Parameter("unseen", lower=0.0), Parameter("total", lower=0.0)]
        return terms + [Term(None, each) for each in whole]

    def _derived(self, parameters: list[Parameter]) -> list[Parameter]:
        if self.layout.circular:
            return [location("peak"), *_DIRECTION]
        names = [each.name for each in parameters]
        mean = (
            []
            if "mean" in names and "shift" not in names
            else [Parameter("shifted_mean" if "mean" in names else "mean", "rate")]
        )
        # A mode or an SD would be that of one exposure only.
        return mean if self._exposed else [_MODE, *mean, _COUNT_SD]

    def _on_cycle(self, states: Floats) -> dict[tuple[int | None, str], Floats]:
        layout = self.layout
        mean, sd = layout.moments(states)
        weights, length = layout.weights(states), np.exp(-sd * sd / 2)
        shape = outline(layout, states, self.season_share, self._lopsided)
        found: dict[tuple[int | None, str], Floats] = {}
        for k in range(len(layout.families)):
            found[k, "peak"] = shape.component_peaks.get(k, mean[:, k])
            found[k, "mean"], found[k, "sd"] = mean[:, k], sd[:, k]
            found[k, "variance"] = -np.expm1(-(sd[:, k] ** 2) / 2)
        length[:, [each.around == "nontargets" for each in layout.model.terms]] = 0.0
        resultant = (weights * length * np.exp(1j * np.nan_to_num(mean))).sum(axis=1)
        size = np.minimum(abs(resultant) / weights.sum(axis=1), 1.0)
        whole = {
            "peak": shape.peak,
            "season_start": shape.season_start,
            "season_end": shape.season_start + shape.season_length,
            "season_length": shape.season_length,
            "peak_to_trough": np.where(
                shape.lowest > 1e-299, np.log(shape.highest / shape.lowest).clip(0), _STEEPEST
            ),
            "share_above_trough": (1 - TAU * shape.lowest).clip(0, 1),
            "mean": np.where(size > 1e-9, np.angle(resultant), np.nan),
            "sd": np.where(size > 1e-9, np.sqrt(-2 * np.log(size + 1e-300)), np.inf),
            "variance": 1 - size,
        }
        return found | {(None, name): value for name, value in whole.items()}

    def _on_counts(self, states: Floats, sample: Ints) -> dict[tuple[int | None, str], Floats]:
        layout = self.layout
        mean, sd = layout.moments(states)
        mode = np.empty_like(mean)
        for block in layout.blocks:
            mode[:, block.components] = cast(type[CountFamily], block.family).mode(
                block.values(states)
            )
        found: dict[tuple[int | None, str], Floats] = {}
        for k in range(len(layout.families)):
            found[k, "mean"] = found[k, "shifted_mean"] = mean[:, k]
            found[k, "peak"], found[k, "sd"] = mode[:, k], sd[:, k]
        weights = layout.weights(states) / layout.weights(states).sum(axis=1, keepdims=True)
        found[None, "mean"] = overall = np.vecdot(weights, mean)
        found[None, "sd"] = np.sqrt(np.vecdot(weights, sd * sd + (mean - overall[:, None]) ** 2))
        found[None, "peak"] = self._likeliest(states, mode, sd)
        if self._truncated:
            unseen = [
                np.vecdot(
                    np.expm1(-e.log_cells[:, e.grid.n_observed :].clip(-600)),
                    -e.grid.weights[:, e.grid.n_observed :],
                )
                for e in chunks(
                    layout,
                    self.problem.grid_for(states, False),
                    layout.within_bounds(states),
                    sample,
                )
            ]
            found[None, "unseen"] = np.concatenate(unseen).clip(0)
            found[None, "total"] = found[None, "unseen"] + self.problem.sizes[sample]
        return found

    def _likeliest(self, states: Floats, mode: Floats, sd: Floats) -> Floats:
        """The mixture's mode: look round each component's, then close in on the best."""
        steps, rows = np.linspace(-2, 2, 17), np.arange(len(states))
        centres, spreads = _whole(mode), np.maximum(sd, 4.0)
        while True:
            x = np.rint(centres[:, :, None] + spreads[:, :, None] * steps).reshape(len(rows), -1)
            x = x.clip(min(0.0, float(centres.min())))
            best = component_densities(self.layout, states, x).sum(axis=1).argmax(axis=1)
            centres, spreads = x[rows, best, None], spreads[rows, best // len(steps), None]
            if not (spreads > 4).any() or not math.isfinite(spreads.max()):
                return centres[:, 0]
            spreads = np.maximum(spreads / 8, 4.0)
