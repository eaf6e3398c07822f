"""Turning a maximum into a record that says what kind of maximum it is."""

import numpy as np

from peakmix.arrays import TAU, Bools, Floats
from peakmix.data.cells import CycleCells
from peakmix.engine.cycle_grids import CycleGrids
from peakmix.engine.em import MOST_ITERATIONS, Trace
from peakmix.engine.layout import Layout
from peakmix.engine.likelihood import evaluate
from peakmix.engine.ordering import in_order
from peakmix.engine.problem import Members, Problem
from peakmix.engine.regularity import LEAST_COUNT, at_edge, narrow_peaks
from peakmix.engine.solution import Method, Solution, Status
from peakmix.model.parameters import NARROWEST

_UNBOUNDED_SHAPE = 1e3
_LEAST_SEEN = 1e-3


def describe(
    problem: Problem,
    best: Members,
    method: Method,
    traces: list[Trace] | None = None,
    spikes: Floats | None = None,
) -> list[Solution]:
    """A solution for each sample. `spikes` is the log-likelihood of any that was set aside."""
    layout, free = problem.layout, problem.layout.n_free
    if method == "auto":
        best.states[:] = in_order(layout, best.states)
    states = best.states
    weights = layout.weights(states)
    absent = (weights == 0) & (layout.weight_slots < layout.n_weights)
    idle = ~((weights > 0) @ layout.uses[:, :free])
    idle[:, : layout.n_weights] = False
    low, high = states[:, :free] <= layout.lower, states[:, :free] >= layout.upper
    pinched = _pinched(problem, best)
    edge = np.zeros_like(idle)
    if layout.can_run_away:
        stopped = best.collapsed[:, None] | (abs(states[:, :free]) > _UNBOUNDED_SHAPE)
        edge = at_edge(problem, best) & stopped & ~idle
    shapes = layout.estimated("length", "plain")[:free]
    narrowed = (pinched @ layout.uses[:, :free]) & shapes
    flat = (layout.widths(states) > 10) & (weights > 0) & layout.circular
    adrift = (
        ~((~flat & (weights > 0)) @ layout.uses[:, :free]) & layout.estimated("location")[:free]
    )
    on_bound = ((low | high) & ~idle) | edge | narrowed
    unidentified = idle | edge | narrowed | adrift
    hidden, seen = _out_of_sight(problem, states)
    unidentified |= hidden.any(axis=1, keepdims=True)
    price = narrow_peaks(problem, states)[1].sum(axis=1) + _shift_prices(problem, best)
    exact = problem.grids.exact
    unusual = on_bound.any(axis=1) | (best.promise > 0) | hidden.any(axis=1)

    solutions = []
    for i, cells in enumerate(problem.samples):
        notes: list[str] = []
        status: Status = "converged"
        if unusual[i]:
            notes += _absences(layout, absent[i])
            plain = on_bound[i] & ~edge[i] & ~narrowed[i]
            notes += _bounds(layout, plain, low[i])
            notes += [_edge_note(layout, slot) for slot in np.flatnonzero(edge[i]).tolist()]
            notes += [_pinch_note(layout, k, exact) for k in np.flatnonzero(pinched[i]).tolist()]
            notes += [_hidden_note(layout, hidden[i], seen[i])] if hidden[i].any() else []
            status = "boundary"
            if exact and pinched[i].any():
                status = "degenerate"
            elif best.promise[i] > 0 and not (edge[i].any() or (pinched | hidden)[i].any()):
                status = "unconverged"
                notes.append(_unconverged_note(method))
        if spikes is not None and spikes[i] > best.loglik[i] + 5 and status != "degenerate":
            notes.append(
                "A spike on a few neighbouring or tied values has a higher likelihood, but it "
                "cannot be told from chance or rounding, so it was set aside."
            )
        if isinstance(cells, CycleCells) and cells.watched is not None and layout.n_free:
            notes += _unwatched_notes(float(cells.watched.width.sum()) / TAU)
        solutions.append(
            Solution(
                layout,
                cells,
                states[i],
                float(best.loglik[i]),
                status,
                tuple(notes),
                on_bound[i],
                unidentified[i],
                int(edge[i].sum()),
                float(price[i]),
                method,
                None if traces is None else traces[i],
            )
        )
    return solutions


def component_name(layout: Layout, index: int) -> str:
    """How messages refer to a component. People count from 1."""
    component = layout.model.components[index]
    if component.name is not None:
        return f"the {component.name} component"
    if sum(each.family == component.family for each in layout.model.components) == 1:
        return f"the {component.family} component"
    return f"component {index + 1}"


def _pinched(problem: Problem, best: Members) -> Bools:
    """(member, component): a peak so narrow that the data put no lower limit on its width."""
    layout = problem.layout
    widths = layout.widths(best.states)
    widths[:, ~layout.uses[:, layout.estimated("length", "plain")].any(axis=1)] = np.inf
    pinched: Bools = widths < max(1.01 * NARROWEST, problem.grids.floor) * best.collapsed[:, None]
    if isinstance(problem.grids, CycleGrids):
        for i in np.flatnonzero((widths < problem.grids.narrowest / 2).any(axis=1)):
            state = best.states[i : i + 1]
            grid = problem.grid_for(state).take(slice(i, i + 1))
            counts = evaluate(layout, grid, state).memberships()[0] * grid.observed
            beyond_two_cells = np.sort(counts, axis=1)[:, :-2].sum(axis=1)
            pinched[i] |= (widths[i] < problem.grids.narrowest / 2) & (beyond_two_cells < 1e-4)
    return pinched


def _out_of_sight(problem: Problem, states: Floats) -> tuple[Bools, Floats]:
    """(member, component): whether a window hides nearly all of it; its share of the cases seen."""
    weights = problem.layout.weights(states)
    if getattr(problem.samples[0], "window", None) is None or not problem.layout.n_weights:
        return np.zeros(weights.shape, bool), weights
    log_seen = problem.log_seen(states)
    shares = weights * np.exp(log_seen)
    shares /= shares.sum(axis=1, keepdims=True)
    return (log_seen < np.log(_LEAST_SEEN)) & (shares > 0), shares


def _shift_prices(problem: Problem, best: Members) -> Floats:
    """A few counts can always be picked out by a shift: charge for narrowness, as for a spike."""
    layout = problem.layout
    if not len(layout.shift_slots):
        return np.zeros(len(best))
    sd, weights = np.maximum(layout.moments(best.states)[1], 1.0), layout.weights(best.states)
    few = (weights * problem.sizes[:, None] < LEAST_COUNT) & (weights > 0)
    few &= layout.uses[:, layout.shift_slots].any(axis=1)
    widest = np.where(weights > 0, sd, 1.0).max(axis=1, keepdims=True)
    prices: Floats = np.where(few, np.log(widest / sd), 0.0).sum(axis=1)
    return prices


def _owner(layout: Layout, slot: int) -> str:
    return component_name(layout, int(layout.uses[:, slot].argmax()))


def _absences(layout: Layout, absent: Bools) -> list[str]:
    return [
        f"The weight of {component_name(layout, index)} is 0: these data do not need it, and the "
        "model without it fits as well."
        for index in np.flatnonzero(absent).tolist()
    ]


def _bounds(layout: Layout, on_bound: Bools, low: Bools) -> list[str]:
    notes = []
    for slot in np.flatnonzero(on_bound).tolist():
        parameter = layout.parameters[slot]
        if parameter.role != "weight":
            meaning = parameter.at_lower if low[slot] else parameter.at_upper
            notes.append(f"The {parameter.name} of {_owner(layout, slot)} {meaning}.")
    return notes


def _edge_note(layout: Layout, slot: int) -> str:
    name = layout.parameters[slot].name
    return (
        f"The {name} of {_owner(layout, slot)} is not identified: the likelihood keeps rising as "
        f"the peak becomes one-sided. Report its mean direction, not its {name} or location."
    )


def _hidden_note(layout: Layout, hidden: Bools, seen: Floats) -> str:
    return (
        f"Nearly all of {component_name(layout, int(hidden.argmax()))} lies outside the window, so "
        "the weights and the number unseen are not identified. Of the cases seen, the components "
        f"hold {', '.join(f'{share:.1%}' for share in seen)}. Narrow the window or use fewer."
    )


def _unwatched_notes(share: float) -> list[str]:
    if share >= 0.5:
        return []
    return [
        f"Only {share:.0%} of the cycle was watched. The true peak may lie in the rest, where the "
        "fit is guesswork."
    ]


def _pinch_note(layout: Layout, index: int, exact: bool) -> str:
    name = component_name(layout, index)
    if exact:
        return (
            f"No regular maximum exists: {name} collapses onto one value. If the values were "
            "rounded, give their resolution; otherwise fix its width or use fewer components."
        )
    return (
        f"The peak of {name} is narrower than the data's resolution. Its place is known only to "
        "that resolution and its width not at all; finer data would settle both."
    )


def _unconverged_note(method: Method) -> str:
    if method == "em":
        return (
            f"EM was still moving at iteration {MOST_ITERATIONS}. The default method goes on to "
            "the maximum."
        )
    return (
        "The search stopped while the likelihood was still rising, as happens along a ridge. "
        "Try fewer components, or fix a parameter."
    )
