"""The engine's front: fit one model to any number of samples."""

from collections.abc import Hashable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from peakmix.arrays import Floats, Ints
from peakmix.data.axis import Axis
from peakmix.data.cells import Cells, CountCells
from peakmix.engine.diagnosis import describe
from peakmix.engine.em import complete_data, run_em
from peakmix.engine.layout import Layout
from peakmix.engine.likelihood import IMPOSSIBLE, evaluate
from peakmix.engine.moments import set_weights
from peakmix.engine.problem import Problem, layout_for, likeness
from peakmix.engine.solution import Method, Solution
from peakmix.engine.stand_ins import search_easily
from peakmix.engine.starts import whole_sample_states
from peakmix.errors import InputError
from peakmix.model.components import Model
from peakmix.work import run_pieces

_BATCH_CELLS = 40_000
_BATCH_SAMPLES = 1_000


@dataclass(frozen=True, eq=False)
class Batch:
    """An independent piece of work, small enough for one worker."""

    places: list[int]  # of its samples among all that were asked for
    layout: Layout
    samples: list[Cells]
    method: Method
    starts: Sequence[Model]
    labels: list[Ints] | None


def solve(
    model: Model,
    axis: Axis,
    cells: Cells,
    method: Method = "auto",
    starts: Sequence[Model] = (),
    labels: Ints | None = None,
) -> Solution:
    """Fit one sample. The values given in each of `starts` are tried as well as the usual ones."""
    layout = layout_for(model, axis, cells)
    batch = Batch([0], layout, [cells], method, starts, None if labels is None else [labels])
    solution = solve_batch(batch)[0]
    if isinstance(solution, InputError):
        raise solution
    return solution


def solve_each(
    model: Model,
    samples: Sequence[tuple[Axis, Cells]],
    method: Method = "auto",
    starts: Sequence[Model] = (),
    labels: Sequence[Ints] | None = None,
    executor: Executor | None = None,
) -> list[Solution | InputError]:
    """Fit each sample by itself, many at a time. One that cannot be fitted gets its refusal.

    With `method="labels"`, `labels` gives the component of each cell of each sample.
    """
    results: dict[int, Solution | InputError] = {}
    alike: dict[tuple[Layout, Hashable], list[int]] = {}
    for place, (axis, cells) in enumerate(samples):
        try:
            alike.setdefault((layout_for(model, axis, cells), likeness(cells)), []).append(place)
        except InputError as refusal:
            results[place] = refusal
    batches = []
    for (layout, _), places in alike.items():
        longest = max(len(samples[place][1].weights) for place in places)
        size = min(max(_BATCH_CELLS // longest, 1), _BATCH_SAMPLES)
        for first in range(0, len(places), size):
            own = places[first : first + size]
            own_labels = None if labels is None else [labels[place] for place in own]
            cells_of = [samples[place][1] for place in own]
            batches.append(Batch(own, layout, cells_of, method, starts, own_labels))
    for batch, solved in zip(
        batches, run_pieces(solve_batch, batches, executor, "Fitting"), strict=True
    ):
        results.update(zip(batch.places, solved, strict=True))
    return [results[place] for place in range(len(samples))]


def solve_batch(batch: Batch) -> list[Solution | InputError]:
    layout = batch.layout
    problem = Problem(layout, batch.samples, merge=batch.labels is None)
    starts = np.array([start_state(problem, each) for each in batch.starts])
    with np.errstate(all="ignore"):
        if batch.labels is not None:
            solutions = describe(problem, complete_data(problem, batch.labels), "labels")
        elif batch.method == "em":
            members, traces = run_em(problem, starts[0] if len(starts) else None)
            solutions = describe(problem, members, "em", traces)
        else:
            leaders = search_easily(problem, starts)
            solutions = describe(problem, leaders.members, "auto", spikes=leaders.spike)
        return [each if each.loglik > IMPOSSIBLE else _impossible(each) for each in solutions]


def start_state(problem: Problem, start: Model) -> Floats:
    """The values that `start` gives, in the problem's slots. Fixed slots keep their own."""
    layout = problem.layout
    if [each.family for each in start.terms] != [each.family for each in layout.model.terms]:
        raise InputError(
            f"The start, {start}, must have the families of the model, {layout.model}, in order."
        )
    state = whole_sample_states(problem)[:1]
    for own, component in zip(layout.slots, start.terms, strict=True):
        for slot, (_, value) in zip(own, component.settings(), strict=False):
            if isinstance(value, float) and slot < layout.n_estimated:
                state[0, slot] = layout.to_working(slot, np.array(value))
    given = np.array([w if isinstance(w := each.weight, float) else np.nan for each in start.terms])
    rest = max(1 - np.nansum(given), 1e-3) / max(np.isnan(given).sum(), 1)
    set_weights(layout, state, np.where(np.isnan(given), rest, given)[None])
    state[0, : layout.n_free] = state[0, : layout.n_free].clip(layout.lower, layout.upper)
    found: Floats = state[0]
    return found


def _impossible(solution: Solution) -> InputError:
    """Name a value that the model cannot produce."""
    layout, cells = solution.layout, solution.cells
    if not isinstance(cells, CountCells):
        return InputError(f"{layout.model} cannot be evaluated on these data. Fix fewer values.")
    state = layout.template[None].copy()
    state[:, layout.shift_slots] = 0.0
    grid = Problem(layout, [cells]).grid_for(state)
    worst = evaluate(layout, grid, state).log_cells[0, : grid.n_observed].argmin()
    value = grid.x[0, worst]
    if solution.method == "labels":
        return InputError("A value's label names a component that cannot produce it.")
    return InputError(
        f"The count {value:.0f} is impossible under {layout.model}: no component reaches it. "
        "Lower a shift, add a component that does, or leave the value out with a window."
    )
