"""A plan: where each parameter of a model lives in a state, and what a state says of each peak."""

import copy
import itertools
import math
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, cast

import numpy as np

from peakmix.arrays import TAU, Bools, Floats, Ints
from peakmix.core.newton import Space
from peakmix.core.predictor import Predictor
from peakmix.core.rows import Rows
from peakmix.data.axis import Axis
from peakmix.errors import InputError
from peakmix.model.components import Model
from peakmix.model.families import CycleFamily, Family
from peakmix.model.parameters import Parameter


@dataclass(frozen=True, eq=False)
class Block:
    """Neighbouring components of one family, evaluated together."""

    family: type[Family]
    components: slice
    slots: Ints  # (parameter, component)
    turn: Floats | None  # (parameter, 1, component) added in every row: π for an opposite peak
    predictors: tuple[Predictor, ...]

    def values(self, states: Floats) -> Any:
        """(parameter, member, component)"""
        values = states[:, self.slots].swapaxes(0, 1)
        return values if self.turn is None else values + self.turn

    def having(self, role: str) -> list[int]:
        return [i for i, each in enumerate(self.family.parameters) if each.role == role]


class Plan:
    """A model, set out for data in one unit. Get one from `plan_for` or `plan_of`.

    `origin` is the offset of a typical row, so that rates are of ordinary size whatever the unit
    of exposure. It is None if rows have no offsets, or the model has no use for them.
    """

    def __init__(self, model: Model, per_radian: float, origin: float | None) -> None:
        self.model, self.per_radian, self.origin = model, per_radian, origin
        self.key = model, per_radian, origin  # equal for plans that are, as after pickling
        self.circular = model.circular
        self.families = [cast(type[Family], type(each)) for each in model.components]
        self._assign_slots()
        self.blocks = self._blocks()
        self.template = self._template()
        # (component, slot): whether the slot is one of its parameters, the weight aside.
        self.uses = np.array([np.isin(range(len(self.parameters)), own) for own in self.slots])

    def _assign_slots(self) -> None:
        """Shared parameters have one slot between them."""
        entries: dict[Hashable, tuple[Parameter, float | None]] = {}
        keys: list[list[Hashable]] = []
        for index, component in enumerate(self.model.components):
            if component.around == "nontargets" and self.origin is None and not component.weight:
                component = replace(component, weight=0.0)
            keys.append([])
            for parameter, value in component.settings():
                key: Hashable = value if isinstance(value, str) else (index, parameter.name)
                entries[key] = parameter, value if isinstance(value, float) else None
                keys[-1].append(key)
        open_weights = [own[-1] for own in keys if entries[own[-1]][1] is None]
        free_share = max(0.0, 1 - sum(entries[own[-1]][1] or 0.0 for own in keys))
        if len(set(open_weights)) == 1 or free_share < 1e-12:
            for key in open_weights:
                entries[key] = entries[key][0], free_share / len(open_weights)
        present = {key for own in keys if entries[own[-1]][1] != 0 for key in own}

        def rank(key: Hashable) -> int:
            parameter, value = entries[key]
            fixed = value is not None or key not in present
            return 3 if fixed else {"weight": 0, "shift": 2}.get(parameter.role, 1)

        order = sorted(entries, key=rank)
        ranks = [rank(key) for key in order]
        self.parameters = [entries[key][0] for key in order]
        self._given = [entries[key][1] for key in order]
        self.slots = [np.array([order.index(key) for key in own[:-1]], np.intp) for own in keys]
        self.weight_slots = np.array([order.index(own[-1]) for own in keys])
        self.n_weights = ranks.count(0)
        self.n_free = self.n_weights + ranks.count(1)
        self.n_estimated = self.n_free + ranks.count(2)
        self.n_parameters = self.n_estimated - (self.n_weights > 0)
        self.shift_slots = np.arange(self.n_free, self.n_estimated)
        free = self.parameters[: self.n_free]
        self.runaway = np.array([each.runaway for each in free])
        self.can_run_away = bool((self.runaway < np.inf).any())
        lower, upper, knee = np.array([(p.lower, p.upper, p.knee) for p in free]).reshape(-1, 3).T
        stride = np.array([1 / p.knee if p.role == "location" else 1.5 for p in free])  # 1 radian
        repeats = np.bincount(self.weight_slots)[: self.n_weights].astype(float)
        self.space = Space(lower, upper, knee, stride, repeats, free_share)

    def _blocks(self) -> list[Block]:
        def kind(index: int) -> object:
            # One that is copied round the non-targets needs the component axis for its copies.
            return index if self.model.terms[index].around == "nontargets" else self.families[index]

        blocks = []
        for key, run in itertools.groupby(range(len(self.families)), kind):
            own = list(run)
            family, slots = self.families[own[0]], np.array([self.slots[k] for k in own]).T
            roles = [each.role for each in family.parameters]
            opposite = [math.pi * (self.model.terms[k].around == "opposite") for k in own]
            turn = np.outer([role == "location" for role in roles], opposite)[:, None]
            moved = None if self.origin is None else "location" if isinstance(key, int) else "rate"
            predictors = [Predictor(i, r == "location") for i, r in enumerate(roles) if r == moved]
            span = slice(own[0], own[-1] + 1)
            blocks.append(Block(family, span, slots, turn if turn.any() else None, (*predictors,)))
        return blocks

    def _template(self) -> Floats:
        """A state with the fixed values, equal free weights and broad components."""
        state, one = np.zeros(len(self.parameters)), np.ones(())
        for family, slots in zip(self.families, self.slots, strict=True):
            state[slots] = family.match(one, one, [0 * one] * len(slots))
        for slot, value in enumerate(self._given):
            if value is not None:
                state[slot] = self.to_working(slot, value)
        state[: self.n_weights] = self.space.total / max(self.space.repeats.sum(), 1)
        return state

    def bounded(self, **changes: Floats) -> "Plan":
        """The same, in a space with other bounds."""
        other = copy.copy(self)
        other.space = replace(self.space, **changes)  # type: ignore[arg-type]
        return other

    @cached_property
    def capped(self) -> "Plan":
        """The same, with a bound on each parameter where it would run away."""
        lower, upper = (
            self.space.lower.clip(-self.runaway),
            self.space.upper.clip(None, self.runaway),
        )
        return self.bounded(lower=lower, upper=upper) if self.can_run_away else self

    def with_role(self, *roles: str) -> Bools:
        """(slot,)"""
        return np.array([each.role in roles for each in self.parameters])

    def estimated(self, *roles: str) -> Bools:
        """(slot,): whether it is estimated and has one of these roles."""
        return self.with_role(*roles) & (np.arange(len(self.parameters)) < self.n_estimated)

    @cached_property
    def shapes(self) -> Bools:
        """(slot,): the estimated widths and skews."""
        return self.estimated("length", "plain")

    @cached_property
    def placed(self) -> Bools:
        """(component,): whether its location or rate is estimated."""
        placed: Bools = self.uses @ self.estimated("location", "rate")
        return placed

    @cached_property
    def ways(self) -> int:
        """The most ways to begin that any of its families has."""
        return max(len(each.seeds(np.ones(()), np.ones(()))) for each in self.families)

    @cached_property
    def ties(self) -> tuple[Floats, Floats, Bools]:
        """Which pairs of components share a location, which share a width, and whose is fixed."""

        def sharing(slots: Bools) -> Floats:
            uses = self.uses[:, slots]
            return ((uses @ uses.T) | np.eye(len(uses), dtype=bool)).astype(float)

        located = self.with_role("location")
        fixed = self.uses @ (located & ~self.estimated("location"))
        return sharing(located), sharing(self.shapes), fixed

    @cached_property
    def kinds(self) -> list[int]:
        """For each component, the first one that it could trade places with."""
        return [self.model.terms.index(each) for each in self.model.terms]

    def weights(self, states: Floats) -> Floats:
        """(member, component)"""
        return states[:, self.weight_slots]

    def moments(self, states: Floats) -> tuple[Floats, Floats]:
        """Each component's mean and SD, as (member, component), in radians or counts."""
        mean, sd = np.empty((2, len(states), len(self.families)))
        for block in self.blocks:
            own = block.family.moments(block.values(states))
            mean[:, block.components], sd[:, block.components] = own
        return mean, sd

    def widths(self, states: Floats, sharpest: bool = False) -> Floats:
        """(member, component): the width of each peak on a cycle, or of its `sharpest` feature.

        It is infinite for counts, and for a component with no peak or no weight.
        """
        found = np.full((len(states), len(self.families)), np.inf)
        for block in self.blocks if self.circular else ():
            if len(block.slots):
                family = cast(type[CycleFamily], block.family)
                measure = family.detail if sharpest else family.width
                found[:, block.components] = measure(block.values(states))
        found[states[:, self.weight_slots] == 0] = np.inf
        return found

    def detail(self, states: Floats) -> Floats:
        """(member,): the width of the sharpest feature, which quadrature must resolve."""
        found: Floats = np.minimum.reduce(self.widths(states, True), axis=1)
        return found

    def at(self, states: Floats, rows: Rows) -> Floats:
        """(member, row or 1, slot): the values of the parameters in each row."""
        if self.circular or rows.offset is None:
            return states[:, None]
        factor = np.exp(rows.offset - (self.origin or 0.0))
        return states[:, None] * np.where(self.with_role("rate"), factor, 1.0)

    def unit(self, role: str) -> float:
        """What one of the working scale is in the data's unit."""
        if role == "rate":
            return math.exp(-(self.origin or 0.0))
        return self.per_radian if role in ("location", "length") else 1.0

    def to_working(self, slot: int, public: float) -> Floats:
        parameter = self.parameters[slot]
        return parameter.to_working(np.array(public / self.unit(parameter.role)))

    def to_public(self, slot: int, working: Floats) -> Floats:
        parameter = self.parameters[slot]
        if parameter.role == "location":
            working = working % TAU
            working = np.where(np.minimum(working, TAU - working) < 1e-11, 0.0, working)
        return parameter.to_public(working) * self.unit(parameter.role)

    def public(self, state: Floats) -> list[float]:
        """(slot,): one state in the data's unit. Fixed values come back exactly as given."""
        values, is_place = [], self.with_role("location")
        for slot, given in enumerate(self._given):
            if given is None or (is_place[slot] and not 0 <= given < self.per_radian * TAU):
                given = float(self.to_public(slot, state[slot]))
            values.append(given)
        return values


@lru_cache(maxsize=256)
def plan_of(model: Model, per_radian: float = 1.0, origin: float | None = None) -> Plan:
    return Plan(model, per_radian, origin)


def plan_for(model: Model, axis: Axis, rows: Rows) -> Plan:
    """Set a model out for one sample, or refuse the pair."""
    if model.circular != (axis.period is not None):
        kinds = ("angles or times", "counts", "2*poisson")
        kinds = kinds if model.circular else ("counts", "cycles", "vonmises + uniform")
        raise InputError(
            f"{model} is a model for {kinds[0]}, but the data are {axis.kind}. "
            f'Use one for {kinds[1]}, such as "{kinds[2]}".'
        )
    swaps = any(each.around == "nontargets" for each in model.terms)
    if swaps and not axis.about_target:
        raise InputError(f"{model} needs each trial's target and nontargets. Give them.")
    if rows.offset is None or (model.circular and not swaps):
        return plan_of(model, axis.per_radian, None)
    if model.circular:
        return plan_of(model, axis.per_radian, 0.0)
    for component in model.terms:
        if any(each.role == "shift" and value != 0 for each, value in component.settings()):
            raise InputError(
                f"Exposure multiplies a rate, and has no meaning beside the shift of {component}. "
                "Use a family with no shift, or leave the exposure out."
            )
    # A round one, so that groups of a like size share a plan.
    typical = float(np.exp(rows.offset[:, 0]) @ rows.weight) / rows.n
    return plan_of(model, 1.0, math.log(4) * round(math.log(typical, 4)))
