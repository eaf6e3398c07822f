"""Simulate from a model, refit, and tabulate."""

import warnings
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from peakmix.arrays import TAU, Floats, Ints
from peakmix.data.cells import Cells, CountCells, CycleCells
from peakmix.data.tally import tally
from peakmix.engine.layout import Layout, layout_of
from peakmix.engine.mixture import Mixture
from peakmix.engine.ordering import matching
from peakmix.engine.problem import Problem
from peakmix.engine.solution import Method, Solution
from peakmix.engine.solve import Batch, solve_batch
from peakmix.errors import InputError
from peakmix.inference.bootstrap import pieces_of
from peakmix.inference.intervals import Request, find_limits
from peakmix.inference.quantities import Quantities
from peakmix.model.components import Component, Model
from peakmix.work import run_pieces

_PIECE_CASES = 60_000
_PIECE_REPLICATES = 500

Name = tuple[int | None, str]  # a component and a term


def freed(model: Model) -> Model:
    """The same components with everything estimated but their shifts."""

    def free(component: Component) -> Component:
        cleared: dict[str, Any] = {
            p.name: None for p, _ in component.settings() if p.role != "shift"
        }
        return replace(component, **cleared)

    return Model(tuple(map(free, model.terms)))


@dataclass(frozen=True)
class Study:
    truth: Mixture
    n: int
    model: Model  # the one that is fitted
    method: Method
    request: Request

    def run(self, replicates: int, executor: Executor | None) -> list[dict[str, Any]]:
        """A row for each quantity that is estimated."""
        size = _PIECE_CASES // self.n if self.model.circular else 25 * _PIECE_CASES // self.n
        pieces = pieces_of(replicates, min(max(size, 1), _PIECE_REPLICATES), self.request.seed)
        figures, complete = map(
            np.concatenate,
            zip(*run_pieces(self._piece, pieces, executor, "Simulating"), strict=True),
        )
        if not len(figures):
            raise InputError(
                f"{self.model} could not be fitted to any sample of {self.truth.model}."
            )
        quantities = self._quantities(self._layout(self.model))
        known = self._quantities(self.truth.layout)
        with np.errstate(all="ignore"):
            values = known.to_public(
                known.values(self.truth.layout.template[None], np.zeros(1, np.intp))
            )
        truths = dict(zip(_names(known), values[0].tolist(), strict=True))
        rows = []
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            for index, (component, term) in enumerate(_names(quantities)):
                if not quantities.fixed[index]:
                    truth = (
                        truths.get((component, term), np.nan)
                        if component is None or self._alike
                        else np.nan
                    )
                    period = self.truth.axis.period if quantities.places[index] else None
                    own = _summary(truth, period, figures[:, :, index], complete[:, index])
                    if quantities.terms[index].parameter.role != "shift":
                        own["recovered"] = np.nan
                    rows.append(
                        {
                            "component": component,
                            "term": term,
                            **own,
                            "failed": replicates - len(figures),
                        }
                    )
        return rows

    @property
    def _alike(self) -> bool:
        return [c.family for c in self.model.terms] == [c.family for c in self.truth.model.terms]

    def _layout(self, model: Model) -> Layout:
        return layout_of(model, self.truth.axis.per_radian, 1.0, 0)

    def _quantities(self, layout: Layout) -> Quantities:
        return Quantities(Problem(layout, [self._cells(np.zeros(1))[0]]), self.request.season_share)

    def _cells(self, values: Floats, labels: Floats | None = None) -> tuple[Cells, Ints]:
        keys, weights = tally([values] if labels is None else [values, labels], None)
        if not self.model.circular:
            return CountCells(keys[0], keys[0], weights), keys[-1].astype(np.intp)
        radians = keys[0] / self.truth.axis.per_radian
        return CycleCells(radians, np.zeros(len(weights)), weights), keys[-1].astype(np.intp)

    def _piece(self, piece: tuple[int, list[int]]) -> tuple[Floats, Floats]:
        """Figures (replicate, figure, term) and complete-data estimates (replicate, term)."""
        count, seed = piece
        values, labels = self.truth.draw(np.random.default_rng(seed), count * self.n)
        values, labels = values.reshape(count, -1), labels.reshape(count, -1)
        layout = self._layout(self.model)
        samples = [self._cells(row)[0] for row in values]
        solutions = _sound(solve_batch(Batch([], layout, samples, self.method, (), None)))
        size = len(self._quantities(layout).terms)
        figures, complete = np.zeros((0, 3, size)), np.full((count, size), np.nan)
        if solutions:
            if self._alike:
                solutions = self._matched(solutions)
            limits = find_limits(solutions, [None] * len(solutions), self.request)
            estimate, _, lower, upper = limits.public()
            figures = np.stack([estimate, lower, upper], axis=1)
        if self._alike:
            cells, own = zip(*map(self._cells, values, labels.astype(float)), strict=True)
            known = self._layout(self._with_true_shifts())
            solutions = _sound(solve_batch(Batch([], known, list(cells), "labels", (), list(own))))
            states = np.array([each.state for each in solutions]).reshape(-1, len(known.parameters))
            quantities = self._quantities(known)
            with np.errstate(all="ignore"):
                complete = quantities.to_public(
                    quantities.values(states, np.zeros(len(states), np.intp))
                )
        return figures, complete

    def _with_true_shifts(self) -> Model:
        terms = []
        for own, true in zip(self.model.terms, self.truth.model.terms, strict=True):
            shifts: dict[str, Any] = {
                p.name: value for p, value in true.settings() if p.role == "shift"
            }
            terms.append(replace(own, **shifts))
        return Model(tuple(terms))

    def _matched(self, solutions: list[Solution]) -> list[Solution]:
        """Relabelled so that each component estimates the true one that it is most like."""
        layout, true = solutions[0].layout, self.truth.layout
        if len(set(layout.kinds)) == len(layout.kinds):
            return solutions
        reference = layout.template.copy()
        for own, theirs in zip(layout.slots, true.slots, strict=True):
            reference[own] = true.template[theirs]
        with np.errstate(all="ignore"):
            sources = matching(layout, np.array([each.state for each in solutions]), reference)
        return [
            replace(
                each,
                state=each.state[source],
                on_bound=each.on_bound[source[: layout.n_free]],
                unidentified=each.unidentified[source[: layout.n_free]],
            )
            for each, source in zip(solutions, sources, strict=True)
        ]


def _names(quantities: Quantities) -> list[Name]:
    return [(each.component, each.parameter.name) for each in quantities.terms]


def _sound(solved: list[Solution | InputError]) -> list[Solution]:
    return [each for each in solved if isinstance(each, Solution) and each.status != "degenerate"]


def _summary(
    truth: float, period: float | None, figures: Floats, complete: Floats
) -> dict[str, float]:
    values, lower, upper = figures.T
    if period is not None:
        centre = truth = truth % period
        if np.isnan(truth):
            centre = np.angle(np.nansum(np.exp(1j * TAU * values / period))) % TAU * period / TAU
        turns, complete_turns = (
            period * np.rint((each - centre) / period) for each in (values, complete)
        )
        values, complete = values - turns, complete - complete_turns
        covered = (truth - lower) % period <= upper - lower
    else:
        slack = 1e-9 * abs(np.nan_to_num(truth, posinf=0.0))
        covered = (lower <= truth + slack) & (truth - slack <= upper)
    has = ~np.isnan(lower)
    known = values[~np.isnan(values)]
    low, median, high = (
        np.quantile(known, [0.025, 0.5, 0.975], method="nearest") if len(known) else [np.nan] * 3
    )
    found = {
        "truth": truth,
        "mean": np.nanmean(values),
        "sd": np.nanstd(values, ddof=1),
        "bias": np.nanmean(values) - truth,
        "rmse": np.sqrt(np.nanmean((values - truth) ** 2)),
        "median": median,
        "low": low,
        "high": high,
        "coverage": np.nan if np.isnan(truth) else covered[has].mean(),
        "width": np.median((upper - lower)[has]),
        "with_interval": has.mean(),
        "recovered": np.nan if np.isnan(truth) else np.mean(values == truth),
        "complete_mean": np.nanmean(complete),
        "complete_sd": np.nanstd(complete, ddof=1),
    }
    return {name: float(value) for name, value in found.items()}
