"""Ranking models by an information criterion, for any number of samples at once."""

import math
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from itertools import takewhile

import numpy as np
from scipy import special

from peakmix import policy
from peakmix.arrays import TAU
from peakmix.core import Rows, plan_for, plan_of
from peakmix.errors import InputError
from peakmix.fitting import (
    Fitted,
    Method,
    Prepared,
    Solution,
    check_capacity,
    check_formulas,
    fit_prepared,
    free_cells,
)
from peakmix.fitting.seasons import by_seasons
from peakmix.inference.clusters import Clusters
from peakmix.inference.clusters.components import adds_components, dispersion_without
from peakmix.inference.criteria import CRITERIA
from peakmix.inference.ranking.candidates import (
    AXIS,
    has_only_zeros,
    no_spread,
    shifts_pay,
    suggests_axis,
    usual_ladders,
)
from peakmix.inference.ranking.dispersion import between_clusters, between_seasons, between_steps
from peakmix.inference.records import Ranked, Ranking
from peakmix.inference.seasons.left_out import scores_without_one_season
from peakmix.inference.tests.bias import has_false_bias
from peakmix.inference.tests.goodness import chi_squared
from peakmix.inference.tests.spread import hides_effect_in_zeros, misses_mean
from peakmix.model.components import Model
from peakmix.model.strings import as_model

_WEEK = 1 / 53
_NEEDS_ONE_SEASON = (
    "{} needs one season to beat a simpler shape, so it is scored without that lead."
)
_UNFIT = "{} {}, so it is scored without its lead."
_FURTHER_KIND = (
    " The gain from a further kind of response is divided only by what the clusters that go "
    "against it show."
)
_NO_MIXTURES = (
    "Mixtures were not tried, as χ² does not reject one component. A further one could lie "
    "mostly outside the window, and then the data would not settle the effects on the mean."
)
_OVERRULED = (
    "uniform was left out. It had the best score, but {} beats it by likelihood ratio (p < {:g})."
)
_AXIS_TRIED = (
    f"{AXIS} is two equal peaks, half a cycle apart. It was tried as the doubled angles gather."
)
# The models that may overrule the uniform, each in words and with its level.
_OVERRULING = {
    "vonmises": ("one von Mises", policy.BEATS_UNIFORM),
    AXIS: (AXIS, policy.MIXTURE_BEATS_UNIFORM),
}


def rank_each(
    samples: Sequence[Prepared],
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
            own = [each for each in own if each.suits(name, model)]
            found = fit_prepared(model, [each.prepared for each in own], method, (), executor)
            for contest, fitted in zip(own, found, strict=True):
                if isinstance(fitted, InputError):
                    contest.refusals[name] = fitted
                else:
                    contest.fits[name] = fitted
    return [each.result() for each in contests]


class _Contest:
    def __init__(self, prepared: Prepared, criterion: str, names: list[str]) -> None:
        self.prepared, self.criterion, axis = prepared, criterion, prepared.sample.axis
        self.ladders = [[names]] if names else usual_ladders(prepared)
        self.most_parameters, self.named = math.inf, bool(names)
        cells, n = free_cells(prepared.rows, axis.period is not None), prepared.rows.n
        if not (names or axis.about_target):
            each = policy.CASES_PER_PARAMETER if axis.period else policy.COUNTS_PER_PARAMETER
            self.most_parameters = max(min(cells, n, max(n / each, 2)), 1)
        self.fits: dict[str, Fitted] = {}
        self.stopped_at_one, self.between_steps = False, between_steps(prepared)
        self.step = _step_of_seasons(prepared)
        self.refusals: dict[str, InputError] = {}
        if not names and (reason := no_spread(prepared)):
            self.ladders, self.refusals["any"] = [], InputError(reason)
        self.unsuited = self.refusals if names else {}  # a usual model is passed over in silence

    def next_round(self, step: int) -> list[str]:
        if self.named and step:
            return []
        if step == 1 and self._one_component_serves():
            self.ladders, self.stopped_at_one = [each[:1] for each in self.ladders], True
        scores = self._scores(self._dispersion()) if step > 1 else {}
        names: list[str] = []
        for ladder in self.ladders:
            best = [min(scores.get(name, math.inf) for name in own) for own in ladder[:step]]
            if step < len(ladder) and (step < 2 or best[-1] < min(best[:-1])):
                names += ladder[step]
        if step >= policy.IDLE_SHIFTS and not shifts_pay(scores):
            names = [each for each in names if "shifted" not in each]
        if step > 2 and has_only_zeros(self.fits.get(f"{step}*negativebinomial")):
            names.append(f"zero + {step - 1}*negativebinomial")
        # Two free peaks cost five parameters, so they may lose where an axis, with two, is plain.
        if step == 2 and scores and suggests_axis(self.prepared):
            names += [AXIS] * (min(scores, key=scores.__getitem__) in self.ladders[0][0])
        return names

    def _one_component_serves(self) -> bool:
        """For a regression of counts in a window, where a mixture is a last resort."""
        rows = self.prepared.rows
        if self.prepared.sample.axis.period or rows.window is None or rows.regression is None:
            return False
        asks_for_shares = any(each.parameter == "weight" for each in rows.regression.effects)
        if asks_for_shares or not (self.fits and self.ladders[0][1:]):
            return False
        scores = self._scores(self._dispersion())
        best = self.fits[min(scores, key=scores.__getitem__)]
        return best.solution.status == "converged" and chi_squared(best).p_value >= policy.MISFIT

    def suits(self, name: str, model: Model) -> bool:
        """Whether the data bear it, and it has what any formulas name, but for a lone weight."""
        prepared = self.prepared
        try:
            if any(each.parameters for each in model.terms):
                check_formulas(model, prepared, ["weight"] * (len(model.terms) == 1))
            if self.named:
                check_capacity(model, prepared)
            elif prepared.rows.regression and model.n_shaped > 1:
                size = plan_for(model, prepared.sample.axis, prepared.rows).n_parameters
                is_slow = model.n_shaped > 2 and size > policy.MOST_COEFFICIENTS
                return size <= prepared.rows.n / policy.CASES_PER_COEFFICIENT and not is_slow
        except InputError as refusal:
            self.unsuited[name] = refusal
        return name not in self.unsuited

    def _dispersion(self) -> float:
        """That of seasons, of clusters or of jagged weeks, whichever is the most."""
        found = (
            each(self.prepared, self.fits.values()) for each in (between_seasons, between_clusters)
        )
        return max(*found, self.between_steps)

    def _scores(self, divisor: float) -> dict[str, float]:
        scores = {name: self._score(name, divisor) for name in self.fits}
        rows = self.prepared.rows.by_cluster
        if rows is not None and self.prepared.sample.axis.about_target:
            self._step_by_step(scores, rows, divisor)
        return scores

    def _score(self, name: str, divisor: float) -> float:
        each, n = self.fits[name].solution, self.prepared.sample.n
        if each.status == "degenerate" or self._too_fine(each):
            return math.inf
        if (rows := self.prepared.rows.by_cluster) is not None and rows.cluster is not None:
            n = max(n / divisor, min(n, len(np.unique(rows.cluster))))
        n = n if each.typical is None else min(n, each.typical.n_weeks)
        return CRITERIA[self.criterion](each.loglik / divisor - each.charge, each.charged_size, n)

    def _step_by_step(self, scores: dict[str, float], rows: Rows, divisor: float) -> None:
        """Score each model of errors by its lead over the best of those with fewer parameters.

        A lead that comes from a further kind of response has a design effect of its own.
        """
        fits = {name: self.fits[name].solution for name in scores if scores[name] < math.inf}
        sizes = {name: each.plan.n_parameters for name, each in fits.items()}
        clusters = {name: Clusters(each, rows) for name, each in fits.items()}
        for name in sorted(fits, key=sizes.__getitem__):
            if simpler := [each for each in fits if sizes[each] < sizes[name]]:
                base, own = min(simpler, key=scores.__getitem__), divisor
                if adds_components(self.fits[base].model, self.fits[name].model):
                    own = dispersion_without(clusters[base], clusters[name])
                scores[name] = scores[base] + self._score(name, own) - self._score(base, own)
        if fits:  # only differences matter, so the winner keeps its plain score
            best = min(fits, key=scores.__getitem__)
            shift = self._score(best, divisor) - scores[best]
            scores |= {name: scores[name] + shift for name in fits}

    def _too_fine(self, solution: Solution) -> bool:
        """A usual shape must not put its peak on a cliff or a bump that falls within one span."""
        plan = solution.plan
        # In pooled years of days, a spike over a background is one day's event.
        are_days = not self.prepared.calendar and self.step < _WEEK
        shapes = len(plan.model.terms) if are_days else plan.placed.sum()
        if self.named or (shapes < 2 and not plan.can_run_away):
            return False
        return bool(plan.detail(solution.state[None])[0] < policy.FINEST_SHAPE * TAU * self.step)

    def result(self) -> Ranking | InputError:
        only_flat = self.prepared.rows.regression and self.unsuited and [*self.fits] == ["uniform"]
        if not self.fits or only_flat:
            return next(iter((self.refusals or self.unsuited).values()))
        divisor, fits = self._dispersion(), self.fits
        scores = self._scores(divisor)
        scores |= (penalised := self._without_one_season(scores))
        scores |= (unfit := self._unfit(scores))
        if overruled := self._overrules_uniform(scores):
            del scores["uniform"]
        names = sorted(scores, key=lambda x: (fits[x].solution.status == "degenerate", scores[x]))
        best = scores[names[0]]
        deltas = np.array([scores[x] - best if scores[x] < math.inf else math.inf for x in names])
        weights = np.exp(-deltas / 2)
        weights = weights / weights.sum() if weights.any() else weights * np.nan
        entries = [
            Ranked(fits[name], name, scores[name], delta, weight)
            for name, delta, weight in zip(names, deltas.tolist(), weights.tolist(), strict=True)
        ]
        entries[0] = replace(entries[0], fitted=_with_rivals(entries))
        notes = [_OVERRULED.format(*_OVERRULING[overruled])] if overruled else []
        notes += self._notes(names[0], divisor)
        notes += [_NEEDS_ONE_SEASON.format(name) for name in penalised]
        notes += [_UNFIT.format(name, self._flaw(name)) for name in unfit]
        return Ranking(tuple(entries), self.criterion, tuple(notes), bool(overruled), divisor)

    def _without_one_season(self, scores: Mapping[str, float]) -> dict[str, float]:
        """Among the usual shapes of a season. Whether there is one at all is for the verdict."""
        if self.named or self.prepared.rows.design is not None:
            return {}
        shapes = {
            name: typical
            for name, fitted in self.fits.items()
            if (typical := fitted.solution.typical) and typical.units and scores[name] < math.inf
        }
        return scores_without_one_season(scores, shapes)

    def _unfit(self, scores: Mapping[str, float]) -> dict[str, float]:
        """Usual models that lead but have a flaw go just behind, where they remain rivals."""
        names = [e for e in sorted(scores, key=scores.__getitem__) if e != "uniform"]
        flawed = [] if self.named else [*takewhile(self._flaw, names)]
        best = scores[names[len(flawed)]] if names[len(flawed) :] else math.inf
        flat = scores.get("uniform", math.inf)  # which must not win for want of a finished peak
        return dict.fromkeys(flawed, math.nextafter(best, math.inf)) if best < flat else {}

    def _flaw(self, name: str) -> str:
        fitted = self.fits[name]
        if fitted.solution.status == "unconverged":
            return "did not reach a maximum"
        diverging = fitted.solution.diverging
        if fitted.model.n_shaped > 1 and diverging is not None and diverging.any():
            return "puts no limit on an effect"
        if hides_effect_in_zeros(fitted):
            return "has one share of zeros, where the covariates move it"
        if has_false_bias(fitted):
            return "takes errors on one side for a bias, and those on the other for guesses"
        if self._is_slight_mixture(name):
            return "has few counts for so many parameters"
        return "misses the counts' own mean" * misses_mean(fitted)

    def _is_slight_mixture(self, name: str) -> bool:
        """A handful of counts can always be split in two, so that needs a strong lead."""
        fitted, n = self.fits[name], self.prepared.rows.n
        is_small = fitted.solution.plan.n_parameters > n / policy.CASES_PER_PARAMETER
        if fitted.model.circular or fitted.model.n_shaped < 2 or not is_small:
            return False
        single = [self._score(e, 1.0) for e, own in self.fits.items() if own.model.n_shaped == 1]
        return min(single, default=math.inf) - self._score(name, 1.0) < policy.STRONG_LEAD

    def _overrules_uniform(self, scores: Mapping[str, float]) -> str | None:
        """The model that beats the uniform at the verdict's level, though the uniform leads.

        BIC asks ever more of a peak as cases grow, and so would hide one that Rayleigh's test
        finds. Dated and clustered cases are not independent, and have tests of their own.
        """
        sample, rows = self.prepared.sample, self.prepared.rows
        if self.named or sample.series or rows.by_cluster or rows.regression:
            return None
        if min(scores, key=scores.__getitem__) != "uniform":
            return None
        for name, (_, level) in _OVERRULING.items():
            if scores.get(name, math.inf) < math.inf:
                flat, peak = self.fits["uniform"].solution, self.fits[name].solution
                gain = peak.loglik - peak.charge - flat.loglik
                if special.chdtrc(peak.plan.n_parameters, max(2 * gain, 0.0)) < level:
                    return name
        return None

    def _notes(self, winner: str, divisor: float) -> list[str]:
        notes = [f"{name} was left out. {refusal}" for name, refusal in self.refusals.items()]
        notes += [_NO_MIXTURES] * self.stopped_at_one
        notes += [_AXIS_TRIED] * (AXIS in self.fits and not self.named)
        if self.prepared.calendar is not None:
            notes.append(
                "Each season has its own size, timing, width, height and dispersion. The criterion "
                "counts weeks or months, or the cases if they are fewer."
            )
        if divisor > policy.NOTABLE_DISPERSION:
            notes.append(
                f"The {'counts' if self.prepared.rows.by_cluster is None else 'clusters'} vary "
                f"{divisor:,.{0 if divisor > 100 else 2}f} times as much as "
                "independent cases would, so each log-likelihood was divided by that for the "
                "ranking." + _FURTHER_KIND * self.prepared.sample.axis.about_target
            )
        if any(each.solution.charge or each.solution.edges for each in self.fits.values()):
            notes.append(
                "A score includes a charge for any very narrow peak, and for a skew that runs to "
                "its limit, as chance alone can produce these."
            )
        if len(self.ladders[0]) > 1 and winner.startswith(f"{policy.MOST_PEAKS}*"):
            notes.append(f"No more than {policy.MOST_PEAKS} components were tried.")
        return notes


def _step_of_seasons(prepared: Prepared) -> float:
    """As a share of the year, whether or not the seasons are pooled. 0 unless there are several."""
    calendar, series = prepared.calendar, prepared.sample.series
    if calendar is None and series is not None and series.cycle == "year":
        calendar = by_seasons(series)
        return calendar.step if calendar.count >= policy.LEAST_SEASONS else 0.0
    return 0.0 if calendar is None else calendar.step


def _with_rivals(entries: list[Ranked]) -> Fitted:
    """The winner, with the chance that each other shape would win on other seasons like these.

    A lead that one or two seasons gave is no sure one, however large it is.
    """
    winner = entries[0].fitted
    best, odds = winner.solution.typical, {}
    if best is None or winner.formulas:
        return winner
    for each in entries[1:]:
        rival = each.fitted.solution.typical
        if rival is not None and rival.units is not None and each.delta < math.inf:
            leads = 2 * (best.logliks - rival.logliks)[best.calendar.votes]
            chance = special.ndtr(-each.delta / (math.sqrt(len(leads)) * leads.std(ddof=1) + 1e-9))
            odds[rival] = max(float(chance / (1 - chance)), math.exp(-each.delta / 2))
    chances = [(rival, own / (1 + sum(odds.values()))) for rival, own in odds.items()]
    rivals = tuple(each for each in chances if each[1] > policy.LEAST_CHANCE)
    typical = replace(best, rivals=rivals, chosen=len(entries) > 1)
    return replace(winner, solution=replace(winner.solution, typical=typical))
