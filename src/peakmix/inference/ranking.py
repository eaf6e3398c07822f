"""Ranking models by an information criterion, for any number of samples at once."""

import math
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor

import numpy as np

from peakmix import policy
from peakmix.arrays import TAU
from peakmix.core import Rows, plan_of, rows_of
from peakmix.data.sample import Sample
from peakmix.errors import InputError
from peakmix.fitting import Fitted, Method, Solution, solve_each
from peakmix.inference.criteria import CRITERIA
from peakmix.inference.records import Ranked, Ranking
from peakmix.inference.seasons import Seasons
from peakmix.model.components import Model
from peakmix.model.strings import as_model

# Rounds of model strings. A round is tried only if the one before it improved the criterion.
Ladder = list[list[str]]


def _usual_ladders(sample: Sample, rows: Rows) -> list[Ladder]:
    """The models that are tried when none is given."""
    several = [f"{k}*" for k in range(2, policy.MOST_PEAKS + 1)]
    if sample.axis.period is None:
        families = ["poisson", "negativebinomial"] + ["shiftedpoisson"] * (not rows.varies)
        return [[[times + each] for times in ("", *several)] for each in families]
    if sample.axis.about_target:
        swaps = ["swap"] * (rows.offset is not None)
        return [[["uniform", "vonmises(mu=0)", "guess", *swaps, "vonmises + uniform"]]]
    rounds = [["vonmises", "wrappedskewnormal"], *([times + "vonmises"] for times in several)]
    ladder = [[peak + rest for peak in each for rest in ("", " + uniform")] for each in rounds]
    return [[["uniform", *ladder[0]], *ladder[1:]]]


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
    contests = [_Contest(each, criterion, list(models or ())) for each in samples]
    for step in range(policy.MOST_PEAKS):
        wanted: dict[str, list[_Contest]] = {}
        for contest in contests:
            for name in contest.next_round(step):
                wanted.setdefault(name, []).append(contest)
        for name, own in wanted.items():
            model = as_model(name) if models is None else models[name]
            size = plan_of(model).n_parameters
            own = [each for each in own if size <= each.most_parameters]
            found = solve_each(model, [(e.sample.axis, e.rows) for e in own], method, (), executor)
            for contest, solved in zip(own, found, strict=True):
                if isinstance(solved, InputError):
                    contest.refusals[name] = solved
                else:
                    contest.solutions[name] = solved
    return [each.result() for each in contests]


class _Contest:
    def __init__(self, sample: Sample, criterion: str, names: list[str]) -> None:
        self.sample, self.rows, self.criterion = sample, rows_of(sample.cells), criterion
        self.ladders = [[names]] if names else _usual_ladders(sample, self.rows)
        self.most_parameters = math.inf
        if sample.axis.period and not (names or sample.axis.about_target):
            self.most_parameters = TAU / max(float(self.rows.width.min()), 1e-9) - 0.5  # its arcs
        self.solutions: dict[str, Solution] = {}
        self.refusals: dict[str, InputError] = {}

    def next_round(self, step: int) -> list[str]:
        scores = self._scores(self._dispersion()) if step > 1 else {}
        names: list[str] = []
        for ladder in self.ladders:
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
        scores = dict.fromkeys(self.solutions, math.inf)
        for name, each in self.solutions.items():
            if each.status != "degenerate":
                size, loglik = each.plan.n_parameters + each.edges, each.loglik / divisor
                scores[name] = CRITERIA[self.criterion](loglik - each.charge, size, self.rows.n)
        return scores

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
        if any(each.charge or each.edges for each in self.solutions.values()):
            notes.append(
                "A score includes a charge for any very narrow peak, and for a skew that runs to "
                "its limit, as chance alone can produce these."
            )
        if len(self.ladders[0]) > 1 and names[0].startswith(f"{policy.MOST_PEAKS}*"):
            notes.append(
                f"No more than {policy.MOST_PEAKS} peaks were tried. With this many cases, extra "
                "ones may only be tracing a shape that the family does not have."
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
        flat = [name for name, each in self.solutions.items() if not each.plan.uses.any()]
        recurs = seasons.count >= policy.LEAST_SEASONS and seasons.recurs()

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
                "independent cases would, so each log-likelihood was divided by that for the "
                "ranking."
            )
        if recurs and flat_wins(divisor) and not flat_wins(1.0):
            notes.append(
                f"The uniform is ruled out: cases gather at one time {cycle} after {cycle}."
            )
            return self._scores(divisor) | dict.fromkeys(flat, math.inf)
        return self._scores(divisor)
