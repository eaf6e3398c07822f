"""Giving each distinct parameter of a model its slot in a state.

Free weights come first, then the other free values, the slopes, unknown shifts and fixed values.
"""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np

from peakmix.arrays import Ints
from peakmix.core.regression import Free, Regression, slope_keys
from peakmix.errors import InputError
from peakmix.model.components import Model
from peakmix.model.links import LOG
from peakmix.model.parameters import ODDS, SHIFT, SLOPE, WEIGHT, Parameter

# Each distinct parameter, and its value if that is fixed. Those that share a name share a key.
Entries = dict[Hashable, tuple[Parameter, float | None]]

_LOG_KNEE = 1e-6  # slopes multiply a value, so steps in it do too, down to this size


@dataclass(frozen=True, eq=False)
class Slots:
    parameters: list[Parameter]  # (slot,)
    given: list[float | None]  # (slot,) in the data's unit
    of_components: list[Ints]  # each one's parameters, then its weight
    slopes: Ints  # (slot, column); the last slot is 0, for a slope that is not there
    ends: list[int]  # of the weights on the simplex, other free values, slopes and unknown shifts
    free_share: float  # what the free weights sum to
    free: Free


def assign_slots(
    model: Model, has_offsets: bool, regression: Regression | None, trials: float
) -> Slots:
    entries: Entries = {}
    keys: list[dict[str, Hashable]] = []
    for index, component in enumerate(model.terms):
        if component.around == "nontargets" and not (has_offsets or component.weight):
            component = replace(component, weight=0.0)
        keys.append({})
        for parameter, value in component.settings():
            if parameter.role == "trials" and not isinstance(value, float):
                value = trials if value is None else 1.0  # each row's offset multiplies that
            key: Hashable = value if isinstance(value, str) else (index, parameter.name)
            keys[-1][parameter.name] = key
            entries[key] = parameter, value if isinstance(value, float) else None
    weights = [own["weight"] for own in keys]
    open_weights = [key for key in weights if entries[key][1] is None]
    free_share = max(0.0, 1 - sum(entries[key][1] or 0.0 for key in weights))
    if len(set(open_weights)) == 1 or free_share < 1e-12:
        entries |= dict.fromkeys(open_weights, (WEIGHT, free_share / max(len(open_weights), 1)))
    present = {key for own in keys if entries[own["weight"]][1] != 0 for key in own.values()}
    smooth = {key for key in present if entries[key][1] is None and entries[key][0] is not SHIFT}
    free = [{name: key for name, key in own.items() if key in smooth} for own in keys]
    slopes = {} if regression is None else _add_slopes(entries, regression, model, free)
    if free_share < 1 - 1e-9 and any(key in slopes for key in weights):
        raise InputError(f"The weights of {model} can have a formula only if none is fixed.")

    def rank(key: Hashable) -> int:
        parameter, value = entries[key]
        if value is not None or not (key in present or parameter is SLOPE):
            return 4
        return 0 if parameter is WEIGHT else {"slope": 2, "shift": 3}.get(parameter.role, 1)

    slot = {key: index for index, key in enumerate(sorted(entries, key=rank))}
    table = np.full((len(slot), 0 if regression is None else len(regression.origin)), len(slot) - 1)
    for key, own in slopes.items():
        table[slot[key]] = [slot[each] for each in own]
    return Slots(
        [entries[key][0] for key in slot],
        [entries[key][1] for key in slot],
        [np.array([slot[key] for key in own.values()]) for own in keys],
        table,
        np.bincount([rank(key) for key in slot], minlength=4).cumsum()[:4].tolist(),
        free_share,
        free,
    )


def _add_slopes(
    entries: Entries, regression: Regression, model: Model, free: Free
) -> dict[Hashable, list[Hashable]]:
    """Add an entry for each slope. Gives each parameter's slopes, by their keys."""
    slopes = slope_keys(regression, model, free)
    weights = [own["weight"] for own in free if "weight" in own]
    if any(key in slopes for key in weights):
        entries |= dict.fromkeys(weights, (ODDS, None)) | {weights[-1]: (ODDS, 1.0)}
        own = slopes.get(weights[-1], [None] * len(regression.origin))
        if not any(key in slopes for key in set(weights) - {weights[-1]}):
            raise InputError(
                f"The weights of {model} are odds against its last component, which so has no "
                "formula of its own. Write weight alone, or name another component."
            )
        # The last one's slopes are 0, but have slots, so that components can trade places.
        slopes[weights[-1]] = [each and ("last", column) for column, each in enumerate(own)]
        entries |= dict.fromkeys(filter(None, slopes[weights[-1]]), (SLOPE, 0.0))
    for key, own in slopes.items():
        parameter, value = entries[key]
        if parameter.link is LOG and parameter.knee > _LOG_KNEE:
            entries[key] = replace(parameter, knee=_LOG_KNEE), value
        entries |= {each: (SLOPE, None) for each in own if each and each not in entries}
    entries[None] = SLOPE, 0.0
    return slopes
