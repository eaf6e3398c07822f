"""Ranking models by an information criterion, for any number of samples at once."""

import math
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field

import numpy as np

from peakmix.data.sample import Sample
from peakmix.engine.fitted import Fitted
from peakmix.engine.layout import layout_of
from peakmix.engine.solution import Method, Solution
from peakmix.engine.solve import solve_each
from peakmix.errors import InputError
from peakmix.inference.candidates import MOST_PEAKS, Candidates, default_candidates
from peakmix.inference.criteria import CRITERIA
from peakmix.inference.records import Ranked, Ranking
from peakmix.inference.seasons import LEAST_SEASONS, Seasons
from peakmix.model.components import Model
from peakmix.model.strings import as_model


def rank_each(
    samples: Sequence[Sample],
    models: Mapping[str, Model] | None,
    criterion: str,
    method: Method = "auto",
    executor: Executor | None = None,
) -> list[Ranking | InputError]:
    """With no `models`, each sample gets the usual ones for its kind."""
    if criterion not in CRITERIA:
        raise InputError(f"The criterion must be one of {', '.join(CRITERIA)}, not {criterion!r}.")
    given = None if models is None else Candidates(((tuple(models),),))
    contests = [_Contest(each, criterion, given or default_candidates(each)) for each in samples]
    for step in range(MOST_PEAKS):
        wanted: dict[str, list[_Contest]] = {}
        for contest in contests:
            for name in contest.next_round(step):
                wanted.setdefault(name, []).append(contest)
        for name, own in wanted.items():
            model = as_model(name) if models is None else models[name]
            size = layout_of(model).n_parameters
            own = [each for each in own if size <= each.candidates.most_parameters]
            pairs = [(each.sample.axis, each.sample.cells) for each in own]
            for contest, solved in zip(
                own, solve_each(model, pairs, method, executor=executor), strict=True
            ):
                if isinstance(solved, InputError):
                    contest.refusals[name] = solved
                else:
                    contest.solutions[name] = solved
    return [each.result() for each in contests]


@dataclass(eq=False)
class _Contest:
    sample: Sample
    criterion: str
    candidates: Candidates
    solutions: dict[str, Solution] = field(default_factory=dict)
    refusals: dict[str, InputError] = field(default_factory=dict)

    def next_round(self, step: int) -> list[str]:
        scores = self._scores(self._dispersion()) if step > 1 else {}
        names: list[str] = []
        for ladder in self.candidates.ladders:
            best = [min(scores.get(name, math.inf) for name in own) for own in ladder[:step]]
            if step < len(ladder) and (step < 2 or best[-1] < min(best[:-1])):
                names += ladder[step]
        return names

    def _seasons(self) -> Seasons | None:
        """Beside the fit that follows the series most closely."""
        if self.sample.series is None or not self.solutions:
            return None
        return Seasons(
            self.sample.series, max(self.solutions.values(), key=lambda each: each.loglik)
        )

    def _dispersion(self) -> float:
        seasons = self._seasons()
        return 1.0 if seasons is None else seasons.dispersion

    def _scores(self, divisor: float) -> dict[str, float]:
        score = CRITERIA[self.criterion]
        return {
            name: math.inf
            if each.status == "degenerate"
            else score(
                each.loglik / divisor - each.price,
                each.layout.n_parameters + each.edges,
                self.sample.n,
            )
            for name, each in self.solutions.items()
        }

    def result(self) -> Ranking | InputError:
        if not self.solutions:
            return next(iter(self.refusals.values()))
        notes = [f"{name} was left out. {refusal}" for name, refusal in self.refusals.items()]
        scores = self._allowing_for_seasons(notes)
        names = sorted(
            scores, key=lambda name: (self.solutions[name].status == "degenerate", scores[name])
        )
        best = scores[names[0]]
        deltas = np.array(
            [scores[name] - best if scores[name] < math.inf else math.inf for name in names]
        )
        weights = np.exp(-deltas / 2)
        weights = weights / weights.sum() if weights.any() else weights * np.nan
        if any(each.price or each.edges for each in self.solutions.values()):
            notes.append(
                "A score includes a charge for any very narrow peak, and for a skew that runs to "
                "its limit, as chance alone can produce these."
            )
        if self.candidates.grows and names[0].startswith(f"{MOST_PEAKS}*"):
            notes.append(
                f"No more than {MOST_PEAKS} peaks were tried. With this many cases, extra ones may "
                "only be tracing a shape that the family does not have."
            )
        entries = tuple(
            Ranked(Fitted(self.sample, self.solutions[name]), name, scores[name], delta, weight)
            for name, delta, weight in zip(names, deltas.tolist(), weights.tolist(), strict=True)
        )
        return Ranking(entries, self.criterion, tuple(notes))

    def _allowing_for_seasons(self, notes: list[str]) -> dict[str, float]:
        seasons = self._seasons()
        if seasons is None:
            return self._scores(1.0)
        divisor, cycle = seasons.dispersion, seasons.series.cycle
        flat = [name for name, each in self.solutions.items() if not each.layout.uses.any()]
        recurs = seasons.count >= LEAST_SEASONS and seasons.recurs()

        def flat_wins(divisor: float) -> bool:
            scores = self._scores(divisor)
            return min(scores, key=scores.__getitem__) in flat

        if flat and seasons.count > 1 and not recurs:
            between = seasons.harmonic_excess()
            if between > divisor and flat_wins(between):
                notes.append(
                    f"No pattern repeats from {cycle} to {cycle} beyond how they differ, so each "
                    f"log-likelihood was divided by {between:.3g} for the ranking."
                )
                return self._scores(between)
        if divisor > 1.005:
            notes.append(
                f"The counts vary {divisor:,.{0 if divisor > 100 else 2}f} times as much as "
                "independent "
                "cases would, so each log-likelihood was divided by that for the ranking."
            )
        if recurs and flat_wins(divisor) and not flat_wins(1.0):
            notes.append(
                f"The uniform is ruled out: cases gather at one time {cycle} after {cycle}."
            )
            return self._scores(divisor) | dict.fromkeys(flat, math.inf)
        return self._scores(divisor)
