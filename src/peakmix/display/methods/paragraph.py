"""What was done, in the past tense. Each sentence is there only if it was."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from peakmix import policy
from peakmix.data.times import TimeSample
from peakmix.display.figures import level_of, listed
from peakmix.display.headline.clusters import clusters_named
from peakmix.display.methods.references import Methods
from peakmix.display.terms import family_name
from peakmix.fitting import Fitted
from peakmix.inference.effects.means import has_narrow_classes
from peakmix.inference.effects.sandwich import OWN_SPREAD
from peakmix.inference.records import PairContrast, Pairing, Summary
from peakmix.inference.tests.classical import RAYLEIGH
from peakmix.model.components import Component, Many
from peakmix.model.strings import NAMED_MODELS, ORIENTATION_MODELS, as_model
from peakmix.version import __version__

_Step = Callable[[Summary], list[str]]

_NUMBERS = ("a", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_CRITERIA = {
    "aic": "Akaike's information criterion (Akaike 1974)",
    "aicc": "the small-sample form of Akaike's information criterion (Hurvich and Tsai 1989)",
    "bic": "the Bayesian information criterion (Schwarz 1978)",
}
_SOURCES = {
    "wrappedskewnormal": "Pewsey 2000",
    "katojones": "Kato and Jones 2015",
    "shiftedpoisson": "Lee and Oh 2006",
}
_MEMORY = {
    "guess": "a von Mises distribution about the target and uniform guesses (Zhang and Luck 2008)",
    "swap": "von Mises distributions of one concentration about the target and the non-targets, "
    "and uniform guesses (Bays et al. 2009)",
    "opposite": "von Mises distributions of one concentration about the target and its opposite, "
    "and uniform guesses",
}
_ESTIMATION = {
    "auto": "by maximum likelihood, from several starting values",
    "em": "by the EM algorithm",
    "labels": "by maximum likelihood, given the known component of each case",
}
_INTERVALS = {
    "profile": "by profile likelihood (Venzon and Moolgavkar 1988)",
    "wald": "from standard errors (Wald)",
    "bootstrap": "from the percentiles of {replicates:,} bootstrap refits",
    "cycles": "from a jackknife that left out each cycle, or stretch of time, in turn",
}
_PAIRINGS: dict[Pairing, str] = {
    "seasons": "Groups that shared their seasons were compared within them.",
    "units": "Groups were compared within the units that they shared, with a jackknife "
    "over those units.",
    "clusters": "The jackknife left each cluster out of both groups at once.",
    "independent": "Differences between independent groups had intervals built from "
    "those of each (Zou and Donner 2008).",
}


def methods_of(
    summaries: Sequence[Summary], replicates: int, pairs: Sequence[PairContrast] = ()
) -> Methods | None:
    """For one fit, or one for each group. `pairs` are those of a contrast."""
    if not summaries:
        return None
    # Groups differ in their heaps and their candidates, so only a lone fit has those details.
    recording, choice = (partial(e, is_lone=len(summaries) == 1) for e in (_recording, _choice))
    steps: list[_Step] = [recording, _daylight, choice, _covariates, _random_effects, _seasons]
    sentences = [
        _data_and_model(summaries),
        *(e for step in steps for e in _among(summaries, step)),
    ]
    sentences += _among(summaries, lambda each: _intervals(each, replicates))
    sentences += _among(summaries, _mean_effects)
    sentences += _weekdays(summaries[0]) * (len(summaries) == 1)
    sentences += _among(summaries, _tests)
    sentences += _contrast(summaries[0], pairs)
    return Methods(" ".join([*sentences, f"The analysis used peakmix {__version__}."]))


def _among(summaries: Sequence[Summary], step: _Step) -> list[str]:
    """Each sentence once, with how many groups it holds for if not all."""
    counts, total = (
        Counter(sentence for each in summaries for sentence in step(each)),
        len(summaries),
    )
    return [
        sentence
        if count == total
        else f"In {count:,} of the groups, {sentence[0].lower()}{sentence[1:]}"
        for sentence, count in counts.items()
    ]


def _data_and_model(summaries: Sequence[Summary]) -> str:
    first, axis = summaries[0].fitted, summaries[0].fitted.sample.axis
    n = sum(each.fitted.sample.as_recorded.n for each in summaries)
    cycle = axis.cycle or "day" * ((axis.unit, axis.period) == ("hours", 24))
    what = f"{n:,.12g} {'response errors' if axis.about_target else axis.kind}"
    what = f"the time of {cycle} of {n:,.12g} cases" if cycle and not axis.about_target else what
    models = {_model(each.fitted) for each in summaries}
    model = models.pop() if len(models) == 1 else "finite mixtures"
    apart = f", separately in each of {len(summaries):,} groups," * (len(summaries) > 1)
    by_season = all(each.fitted.solution.typical is not None for each in summaries)
    how = _ESTIMATION[first.solution.method]
    how = "by maximum marginal likelihood" if first.solution.mixed else how
    how = "" if by_season else f" The fit was {how}."
    return f"We modelled {what}{apart} with {model}.{how}"


def _model(fitted: Fitted) -> str:
    model = fitted.model
    if isinstance(model, Many):
        return "a Poisson mixture of as many components as raised the likelihood (Lindsay 1983)"
    for name, words in _MEMORY.items():
        if model == as_model(NAMED_MODELS[name]):
            return f"a mixture of {words}"
    parts = [_components(*each) for each in Counter(map(type, model.terms)).items()]
    words = "a mixture of " * (len(model.terms) > 1) + listed(parts)
    # Fixed and shared values are shortest, and exact, as the model was written.
    return words + f", constrained as in “{model}”" * ("(" in str(model))


def _components(family: type[Component], count: int) -> str:
    if family.family == "zero":
        return "a point mass at zero"
    source = f" ({_SOURCES[family.family]})" if family.family in _SOURCES else ""
    number = _NUMBERS[count - 1] if count <= len(_NUMBERS) else str(count)
    return f"{number} {family_name(family)} distribution{'s' * (count > 1)}{source}"


def _recording(summary: Summary, is_lone: bool) -> list[str]:
    fitted, rows, found = summary.fitted, summary.fitted.solution.rows, []
    if isinstance(sample := fitted.sample, TimeSample) and sample.reading.new_event:
        found.append(
            f"Records were thinned to events: a new one starts {sample.reading.new_event}."
        )
    if (rows.width > 0).any():
        found.append(
            "Values that were recorded to a period or a step entered the likelihood as intervals."
            if fitted.model.circular
            else "Classes of counts entered the likelihood as intervals."
        )
    if fitted.has_exposure and fitted.model.trials_column is None:
        found.append("Rates were per unit of exposure.")
    if not fitted.model.circular and rows.watched is not None:
        found.append("The likelihood was truncated to the counts that could have been seen.")
    elif rows.watched is not None and fitted.solution.typical is None:
        found.append("The likelihood allowed for how long each part of the cycle was watched.")
    if fitted.sample.unscaled is not None:
        found.append("Weights were relative, and were scaled to an effective number of cases.")
    if fitted.sample.with_heaps is not None:
        found.append(
            "Heaps of cases that arose from how values were recorded did not shape the fit."
        )
        found += [fitted.sample.left_out] * is_lone
    return found


def _daylight(summary: Summary) -> list[str]:
    found = []
    if (sun := summary.fitted.sample.axis.sun) is not None:
        found.append(
            f"Times were anchored to the average sunrise and sunset at {sun.site} (Vazquez et al. "
            "2019). Shares of day, twilight and night are of the records themselves, with score "
            f"intervals. Twilight was when the sun was down by less than {-policy.TWILIGHT:g}°."
        )
    level = summary.estimates.find(None, "activity_level")
    if level and level.estimate > 0 and not summary.fitted.formulas:
        curve = "fitted" if summary.ranking is None else "model-averaged"
        top = (
            "maximum"
            if summary.ranking is None
            else "busiest hour, or a shorter top if activity is brief"
        )
        found.append(
            f"The activity level is the mean of the {curve} curve over its {top} (after "
            "Rowcliffe et al. 2014)."
        )
    return found


def _choice(summary: Summary, is_lone: bool) -> list[str]:
    ranking = summary.ranking
    if ranking is None or len(ranking.entries) < 2:
        return []
    names = {each.name for each in ranking.entries}
    among = f" among {len(names)} candidates" * is_lone
    if len(names & set(ORIENTATION_MODELS)) > 1:
        among = " among models of orientation (Schnute and Groot 1992)"
    clustered = ", allowing for the clusters" * (
        summary.fitted.solution.rows.by_cluster is not None
    )
    tested = ", once a likelihood-ratio test had rejected the uniform" * ranking.overruled_uniform
    return [f"The model was chosen{among} by {_CRITERIA[ranking.criterion]}{clustered}{tested}."]


def _covariates(summary: Summary) -> list[str]:
    fitted = summary.fitted
    if not fitted.formulas:
        return []
    formulas = [
        f"“{e}”{' (with slopes shared by the components)' * e.shared}" for e in fitted.formulas
    ]
    own = {link: listed([*dict.fromkeys(names)]) for link, names in _by_link(fitted).items()}
    on = listed(
        [
            f"{'an' if link[0] in 'aeiou' else 'a'} {link} link for {names}"
            for link, names in own.items()
        ]
    )
    return [f"The parameters followed {listed(formulas)}" + f", with {on}" * bool(on) + "."]


def _by_link(fitted: Fitted) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for each in (entry.parameter for entry in fitted.solution.coefficients.entries):
        link, name = (
            ("multinomial logit", "the weights")
            if each.name == "weight"
            else (each.link.name, each.name)
        )
        found.setdefault(link, []).append(name)
    return found


def _random_effects(summary: Summary) -> list[str]:
    solution = summary.fitted.solution
    if solution.mixed is None:
        return []
    grouping = solution.grouping
    nodes = policy.QUADRATURE_ORDERS[0] ** len(grouping.spreads)
    rule = (
        "Gauss-Hermite quadrature"
        if nodes <= policy.MOST_QUADRATURE_NODES
        else "quasi-Monte Carlo sampling"
    )
    found = [
        f"The random effects of the {len(grouping.labels):,} levels of “{grouping.column}” were "
        f"normal and independent on the link scale, and were integrated out by adaptive {rule}."
    ]
    waves = "Cases were weighted down for the overdispersion of each level's seasons."
    return found + [waves] * bool(grouping.waves)


def _seasons(summary: Summary) -> list[str]:
    fitted, estimates, found = summary.fitted, summary.estimates, []
    if (typical := fitted.solution.typical) is not None and typical.units is not None:
        found.append(
            "Each season had its own total, and its own timing, width and height about those of "
            "the typical season, as random effects with Student's t distribution (after Lindstrom "
            "and Bates 1990)."
        )
        found.append(
            "The fit was by quasi-likelihood, with a dispersion for each season that allowed for "
            "serial correlation (after Nelder and Pregibon 1987)."
        )
    elif fitted.levelled is not None:
        found.append("The cycles were folded into one curve, allowing for their sizes and trend.")
    between = {"growth": "the trend in the level", "drift": "the drift of the peak"}
    terms = [words for term, words in between.items() if estimates.find(None, term)]
    if terms and typical is not None:
        words = listed(terms)
        found += [
            f"{words[0].upper()}{words[1:]} came from meta-regression over the seasons, "
            "leaving out any unusual ones (Knapp and Hartung 2003)."
        ]
    if fitted.sample.axis.cycle == "year" and not fitted.formulas:
        found.append(
            "A season's extent is the shortest stretch that holds "
            f"{level_of(estimates.season_share)} of its fitted cases."
        )
    return found


def _intervals(summary: Summary, replicates: int) -> list[str]:
    estimates, fitted, typical = summary.estimates, summary.fitted, summary.fitted.solution.typical
    if estimates.method == "none":
        return []
    how = _INTERVALS.get(estimates.method, "").format(replicates=replicates)
    if typical is not None:
        how = "from a sandwich estimate of the variation between seasons"
        how += ", widened for the choice of shape (Buckland et al. 1997)" * bool(typical.rivals)
    elif estimates.dependence == "dispersion":
        how += ", widened for overdispersion"
    if fitted.solution.mixed is not None:
        how = (
            "from standard errors, with a restricted-likelihood correction of the variances and "
            "approximate degrees of freedom (after Satterthwaite 1946)"
        )
    elif fitted.solution.rows.by_cluster is not None:
        jackknife = f"from a jackknife over the {clusters_named(fitted)}, with Student's t"
        by_cycle = how if typical else _INTERVALS["cycles"] * (estimates.dependence == "cycles")
        how = f"the wider of those {jackknife}, and those {by_cycle}" if by_cycle else jackknife
    if OWN_SPREAD in estimates.notes:
        how += (
            ", and were rescaled to sandwich (HC2) or quasi-likelihood errors, whichever were "
            "larger, for a mean or an effect on it whose spread the model did not match"
        )
    return [f"Confidence intervals ({level_of(estimates.level)}) were {how}."]


def _mean_effects(summary: Summary) -> list[str]:
    if not summary.estimates.mean_effects:
        return []
    rows = summary.fitted.solution.rows
    if not has_narrow_classes(rows):
        return [
            "Effects on the mean of all cases came from a least-squares regression of the logs of "
            "the fitted means, with standard errors by the delta method."
        ]
    return [
        f"Effects on the mean of {'all cases' if rows.watched is None else 'those seen'} came from "
        "a quasi-likelihood regression of the counts, with a log link, a negative binomial's "
        "variance and sandwich standard errors."
    ]


def _weekdays(summary: Summary) -> list[str]:
    return [
        "Days of the week were compared by their own rates, with no model. Their intervals were "
        "exact binomial ones for the effective number of cases."
    ] * (summary.fitted.sample.axis.whole_days and summary.findings is not None)


def _tests(summary: Summary) -> list[str]:
    made = [each.name for each in summary.tests if not math.isnan(each.p_value)]
    found = ["Fit was checked by a χ² test, with sparse bins pooled."] * ("chi-squared" in made)
    if "Watson's U²" in made:
        found.append("The p-value of Watson's U² came from a parametric bootstrap.")
    return found + ["One mean direction was tested by Rayleigh's test."] * (RAYLEIGH in made)


def _contrast(summary: Summary, pairs: Sequence[PairContrast]) -> list[str]:
    if not pairs:
        return []
    fitted = summary.fitted
    used = {pairing for each in pairs for pairing in each.pairings}
    found = [sentence for pairing, sentence in _PAIRINGS.items() if pairing in used]
    found += ["The p-values of the pairs were adjusted for their number (Holm 1979)."] * (
        len(pairs) > 1
    )
    if pairs[0].estimates.find(None, "absolute_error"):
        found.append(
            "Groups were tested on the model's terms and on their mean absolute errors, and the "
            "p-values were joined by Simes's rule (Simes 1986)."
        )
    source = " (Ridout and Linkie 2009)" * fitted.model.circular
    found.append(f"Overlap is the area under the lower of two fitted densities{source}.")
    if summary.ranking is not None and fitted.solution.typical is None:
        kernel = ", and blended with a kernel estimate" * fitted.model.circular
        found.append(f"For that, each was averaged over the candidate models{kernel}.")
    return found
