"""Where each parameter of a model lives in a state vector.

The axes used throughout the engine:

member     one start, candidate shift, group, profile point or replicate
slot       one distinct parameter. Free weights come first, then the other free parameters, then
           unknown shifts, then fixed values. Shared parameters have one slot between them.
component  as the user wrote them
term       a component, or one of its copies round the non-targets, grouped by family
"""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, cast

import numpy as np

from peakmix.arrays import TAU, Bools, Floats, Ints
from peakmix.model.components import Component, Model
from peakmix.model.families.base import CycleFamily, Family, Values, pairs
from peakmix.model.parameters import Parameter


@dataclass(frozen=True, eq=False)
class Block:
    """Components of one family, evaluated together."""

    family: type[Family]
    components: Ints  # (component,)
    terms: slice
    slots: Ints  # (parameter, component)
    turn: Floats | None  # (component,) radians added to the location
    copied: bool  # one component, with a term for each non-target
    moving: tuple[int, ...]  # which of the family's derivatives some free slot needs

    def values(self, states: Floats) -> list[Floats]:
        """Each parameter as (member, component), with the location turned into place."""
        values = [states[:, slots] for slots in self.slots]
        if self.turn is not None:
            for index in self.having("location"):
                values[index] = values[index] + self.turn
        return values

    def having(self, role: str) -> list[int]:
        return [i for i, each in enumerate(self.family.parameters) if each.role == role]


@dataclass(frozen=True, eq=False)
class Rows:
    """How rows of per-term derivatives add up to derivatives by free slot.

    The rows are each term's density, then its first derivatives, then its second.
    """

    count: int
    weight_slot: Ints  # (row after the densities,)
    first: Floats  # (density or first-derivative row, free)
    second: Floats  # (first-derivative row, then row after the densities, free × free)


class Layout:
    """A model, set out for data in one unit. Get one from `layout_of`."""

    def __init__(self, model: Model, per_radian: float, exposure: float, nontargets: int) -> None:
        self.model, self.per_radian = model, per_radian
        self.exposure, self.nontargets = exposure, nontargets
        self.circular = model.circular
        self.families = [cast(type[Family], type(each)) for each in model.components]
        self._assign_slots()
        self._form_blocks()
        self.template = self._template()

    def __reduce__(self) -> tuple[Any, ...]:
        return layout_of, (self.model, self.per_radian, self.exposure, self.nontargets)

    def _assign_slots(self) -> None:
        components = [self._without_nontargets(each) for each in self.model.components]
        entries: dict[Hashable, tuple[Parameter, float | None]] = {}
        keys: list[list[Hashable]] = []
        for index, component in enumerate(components):
            keys.append([])
            for parameter, value in component.settings():
                key: Hashable = value if isinstance(value, str) else (index, parameter.name)
                entries[key] = parameter, value if isinstance(value, float) else None
                keys[-1].append(key)

        open_weights = [own[-1] for own in keys if entries[own[-1]][1] is None]
        self.free_share = max(0.0, 1 - sum(entries[own[-1]][1] or 0.0 for own in keys))
        if len(set(open_weights)) == 1 or self.free_share < 1e-12:
            for key in open_weights:
                entries[key] = entries[key][0], self.free_share / len(open_weights)
        present = {key for own in keys if entries[own[-1]][1] != 0 for key in own}

        def rank(key: Hashable) -> int:
            parameter, value = entries[key]
            if value is not None or key not in present:
                return 3
            return {"weight": 0, "shift": 2}.get(parameter.role, 1)

        order = sorted(entries, key=rank)
        ranks = [rank(key) for key in order]
        self.parameters = [entries[key][0] for key in order]
        self._given = [entries[key][1] for key in order]
        self.slots = [np.array([order.index(key) for key in own[:-1]], np.intp) for own in keys]
        self.weight_slots = np.array([order.index(own[-1]) for own in keys])
        self.n_weights = ranks.count(0)
        self.n_free = self.n_weights + ranks.count(1)
        self.n_estimated = self.n_free + ranks.count(2)
        self.shift_slots = np.arange(self.n_free, self.n_estimated)
        self.n_parameters = self.n_estimated - (self.n_weights > 0)
        self.weight_repeats = np.bincount(self.weight_slots)[: self.n_weights].astype(float)
        free = self.parameters[: self.n_free]
        self.lower = np.array([each.lower for each in free])
        self.upper = np.array([each.upper for each in free])
        self.knee = np.array([each.knee for each in free])
        self.runaway = np.array([each.runaway for each in free])
        self.can_run_away = bool((self.runaway < np.inf).any())
        # Steps are measured in asinh(value / knee), so this is one radian for a location.
        self.stride = np.array([1 / p.knee if p.role == "location" else 1.5 for p in free])
        units = {"location": self.per_radian, "length": self.per_radian, "rate": 1 / self.exposure}
        self.units = np.array([units.get(each.role, 1.0) for each in self.parameters])

    def _without_nontargets(self, component: Component) -> Component:
        if component.around == "nontargets" and not self.nontargets and component.weight is None:
            return replace(component, weight=0.0)
        return component

    def _form_blocks(self) -> None:
        members: dict[object, list[int]] = {}
        for index, component in enumerate(self.model.components):
            copied = component.around == "nontargets" and self.nontargets > 0
            members.setdefault(index if copied else type(component), []).append(index)
        self.blocks: list[Block] = []
        of_term: list[int] = []
        for key, indices in members.items():
            family, copied = self.families[indices[0]], isinstance(key, int)
            slots = np.array([self.slots[index] for index in indices]).T
            turn = math.pi * np.array([self.model.terms[i].around == "opposite" for i in indices])
            smooth = slots[[each.role != "shift" for each in family.parameters]]
            terms = indices * self.nontargets if copied else indices
            self.blocks.append(
                Block(
                    family,
                    np.array(indices),
                    slice(len(of_term), len(of_term) + len(terms)),
                    slots,
                    turn if turn.any() else None,
                    copied,
                    tuple(i for i, own in enumerate(smooth) if own.min() < self.n_free),
                )
            )
            of_term += terms
        self.term_components = np.array(of_term)
        self.term_weight_slots = self.weight_slots[self.term_components]
        # (component, term)
        self.gather = np.equal.outer(np.arange(len(self.families)), of_term).astype(float)

    def _template(self) -> Floats:
        """A state with the fixed values, equal free weights and broad components."""
        state = np.zeros(len(self.parameters))
        for family, slots in zip(self.families, self.slots, strict=True):
            one = np.ones(())
            state[slots] = family.match(one, one, [0 * one] * len(slots))
        for slot, value in enumerate(self._given):
            if value is not None:
                state[slot] = self.to_working(slot, np.array(value))
        state[: self.n_weights] = self.free_share / max(self.weight_repeats.sum(), 1)
        return state

    @cached_property
    def rows(self) -> Rows:
        terms = len(self.term_components)
        firsts: list[tuple[int, int]] = []  # (weight slot, slot)
        seconds: list[tuple[int, int, int, int]] = []  # (weight slot, slot, slot, times)
        for block in self.blocks:
            weights = self.term_weight_slots[block.terms]
            smooth = block.slots[[each.role != "shift" for each in block.family.parameters]]
            slots = [np.broadcast_to(smooth[i], weights.shape) for i in block.moving]
            for own in slots:
                firsts += zip(weights, own, strict=True)
            for i, j in pairs(len(slots)):
                both = zip(weights, slots[i], slots[j], strict=True)
                seconds += [(weight, a, b, 1 + (i != j)) for weight, a, b in both]
        unit = np.eye(len(self.parameters))[:, : self.n_free]

        def symmetric(a: int, b: int, times: int) -> Floats:
            half: Floats = np.outer(unit[a], unit[b]) * (times / 2)
            return (half + half.T).ravel()

        second = [symmetric(weight, slot, 2) for weight, slot in firsts]
        second += [np.zeros(self.n_free**2)] * len(firsts)
        second += [symmetric(*row[1:]) for row in seconds]
        return Rows(
            terms + len(firsts) + len(seconds),
            np.array([row[0] for row in (*firsts, *seconds)], np.intp),
            unit[[*self.term_weight_slots, *(slot for _, slot in firsts)]],
            np.array(second).reshape(len(second), self.n_free**2),
        )

    @cached_property
    def uses(self) -> Bools:
        """(component, slot): whether the slot is one of its parameters, the weight aside."""
        uses = np.zeros((len(self.families), len(self.parameters)), bool)
        for index, slots in enumerate(self.slots):
            uses[index, slots] = True
        return uses

    def estimated(self, *roles: str) -> Bools:
        """(slot,): whether it is estimated and has one of these roles."""
        wanted = np.array([each.role in roles for each in self.parameters])
        wanted[self.n_estimated :] = False
        return wanted

    @cached_property
    def ties(self) -> tuple[Floats, Floats, Bools]:
        """Which pairs of components share a location, which share a width, and whose is fixed."""

        def sharing(slots: Bools) -> Floats:
            uses = self.uses[:, slots]
            return ((uses @ uses.T) | np.eye(len(uses), dtype=bool)).astype(float)

        located = np.array([each.role == "location" for each in self.parameters])
        pinned = self.uses @ (located & ~self.estimated("location"))
        return sharing(located), sharing(self.estimated("length", "plain")), pinned

    @cached_property
    def placed(self) -> Bools:
        """(component,): whether its location or rate is estimated."""
        placed: Bools = self.uses @ self.estimated("location", "rate")
        return placed

    @cached_property
    def kinds(self) -> list[int]:
        """For each component, the first one that it could trade places with."""

        def signature(index: int) -> object:
            component = self.model.components[index]
            return type(component), component.name, component.around, *component.settings()

        signatures = [signature(index) for index in range(len(self.families))]
        return [signatures.index(each) for each in signatures]

    def coordinates(self, states: Floats) -> Floats:
        """(member, free): the scale on which steps are taken.

        It is asinh(value / knee), which reaches a bound at 0 yet crosses orders of magnitude.
        Weights stay linear, since the log-likelihood is concave in them.
        """
        found: Floats = np.arcsinh(states[:, : self.n_free] / self.knee)
        found[:, : self.n_weights] = states[:, : self.n_weights]
        return found

    def stretch(self, states: Floats) -> Floats:
        """(member, free): how fast each value changes with its coordinate."""
        found: Floats = np.hypot(states[:, : self.n_free], self.knee)
        found[:, : self.n_weights] = 1.0
        return found

    def moved(self, states: Floats, steps: Floats) -> Floats:
        """States after steps (member, free) in their coordinates, with no regard to bounds."""
        states, weights = states.copy(), self.n_weights
        free = states[:, : self.n_free]
        change = free * (np.cosh(steps) - 1) + self.stretch(states) * np.sinh(steps)
        change[:, :weights] = steps[:, :weights]
        free += change
        return states

    def within_bounds(self, states: Floats) -> Floats:
        states = states.copy()
        states[:, : self.n_free] = states[:, : self.n_free].clip(self.lower, self.upper)
        if self.n_weights:
            weights = states[:, : self.n_weights]
            weights *= self.free_share / (weights @ self.weight_repeats)[:, None]
        return states

    @cached_property
    def tamed(self) -> "Layout":
        """The same, with a bound on each parameter where it would run away."""
        other = Layout(self.model, self.per_radian, self.exposure, self.nontargets)
        other.lower, other.upper = (
            self.lower.clip(-self.runaway),
            self.upper.clip(None, self.runaway),
        )
        return other

    @cached_property
    def in_sight(self) -> "Layout":
        """The same, for counts that start above 0: a rate of 0 would leave nothing to be seen."""
        other = Layout(self.model, self.per_radian, self.exposure, self.nontargets)
        shifted = self.uses @ np.array([each.role == "shift" for each in self.parameters])
        rates = (self.estimated("rate") & ~(shifted @ self.uses))[: self.n_free]
        other.lower, other.knee = np.where(rates, 1e-7, [self.lower, self.knee])
        return other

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

    def widths(self, states: Floats) -> Floats:
        """(member, component): the width of each peak on a cycle; infinite if it has no weight."""
        return self._measure(states, lambda family, values: family.width(values))

    def details(self, states: Floats) -> Floats:
        """Like `widths`, for each component's sharpest feature."""
        return self._measure(states, lambda family, values: family.detail(values))

    def _measure(
        self, states: Floats, measure: Callable[[type[CycleFamily], Values], Floats]
    ) -> Floats:
        found = np.full((len(states), len(self.families)), np.inf)
        for block in self.blocks:
            if len(block.slots) and issubclass(block.family, CycleFamily):
                found[:, block.components] = measure(block.family, block.values(states))
        found[self.weights(states) == 0] = np.inf
        return found

    def to_working(self, slot: int, public: Floats) -> Floats:
        return self.parameters[slot].to_working(public / float(self.units[slot]))

    def to_public(self, slot: int, working: Floats) -> Floats:
        """A slot's value as users see it, in the data's unit."""
        parameter = self.parameters[slot]
        if parameter.role == "location":
            working = working % TAU
            working = np.where(np.minimum(working, TAU - working) < 1e-11, 0.0, working)
        return parameter.to_public(working) * float(self.units[slot])

    def public(self, state: Floats) -> list[float]:
        """(slot,): one state in the data's unit. Fixed values come back exactly as given."""
        period = self.per_radian * TAU
        values = []
        for slot, given in enumerate(self._given):
            if given is None or (
                self.parameters[slot].role == "location" and not 0 <= given < period
            ):
                given = float(self.to_public(slot, state[slot]))
            values.append(given)
        return values


@lru_cache(maxsize=256)
def layout_of(
    model: Model, per_radian: float = 1.0, exposure: float = 1.0, nontargets: int = 0
) -> Layout:
    """`exposure` is a typical one, by which rates are held so that they are of ordinary size."""
    return Layout(model, per_radian, exposure, nontargets)
