"""The models that are tried when none is given."""

import math
from collections.abc import Mapping

import numpy as np

from peakmix import policy
from peakmix.core import Rows
from peakmix.data.counts import CountSample
from peakmix.fitting import Fitted, Prepared
from peakmix.inference.clusters.agreement import agreement
from peakmix.inference.seasons.verdict import verdict_of
from peakmix.limits import MAX_BETA_TRIALS
from peakmix.model.components import Model
from peakmix.model.families import BetaBinomial, Binomial

# Rounds of model strings. A round is tried only if the one before it improved the criterion.
Ladder = list[list[str]]
AXIS = "M3A"  # two equal and opposite peaks


def usual_ladders(prepared: Prepared) -> list[Ladder]:
    """For dated data the verdict says whether there is a curve, and the criterion finds it."""
    sample, rows = prepared.sample, prepared.rows
    # More components would only trace how the units differ.
    several = [f"{k}*" for k in range(2, policy.MOST_PEAKS + 1) if rows.unit is None]
    if isinstance(sample, CountSample) and sample.trials is not None:
        return _ladders_of_successes(sample, several)
    if sample.axis.period is None:
        families = ["poisson", "negativebinomial"] + ["shiftedpoisson"] * (not rows.varies)
        ladders = [[[times + each] for times in ("", *several)] for each in families]
        return ladders + ([[others]] if (others := _other_count_models(rows)) else [])
    if sample.axis.about_target:
        swaps = ["swap", "swap_opposite"] * (rows.offset is not None)
        return [[["uniform", "vonmises(mu=0)", "guess", "opposite", *swaps, "vonmises + uniform"]]]
    verdict = "unclear" if sample.series is None else verdict_of(sample.series)
    if verdict == "even":
        return [[["uniform"]]]
    shared = rows.by_cluster and agreement(rows.by_cluster).p_value < policy.PLAINLY_UNEVEN
    flat = ["uniform"] * (verdict == "unclear" and not (shared and sample.series is None))
    if sample.series is not None and sample.series.has_few_visits:
        return [[[*flat, "vonmises"]]]
    if prepared.calendar is not None:
        one = [*flat, "vonmises", "vonmises + uniform"]
        more = [[f"{times}vonmises + uniform"] for times in several[: policy.MOST_SHAPES - 1]]
        # Components that only trace a peak would each get slopes of their own, which mean nothing.
        more = more if rows.design is None else []
        return [[one]] if flat else [[one, *more], [["wrappedskewnormal + uniform"]]]
    # In a day its edge runs to a cliff, which with covariates takes minutes to integrate.
    is_slow = rows.design is not None and sample.axis.cycle == "day"
    skewed = ["wrappedskewnormal"] * (sample.n >= policy.CASES_FOR_SKEW and not is_slow)
    rounds = [["vonmises", *skewed], *([times + "vonmises"] for times in several)]
    ladder = [[peak + rest for peak in each for rest in ("", " + uniform")] for each in rounds]
    return [[[*flat, *ladder[0]], *ladder[1:]]]


def _ladders_of_successes(sample: CountSample, several: list[str]) -> list[Ladder]:
    trials, column = sample.cells.exposure, sample.trials
    assert trials is not None
    plain = Binomial(trials=column)
    Model((plain,)).check_trials(trials)
    if trials.max() == 1:  # single trials show nothing but their mean
        return [[[str(plain)]]]
    names = [
        str(plain),
        *[str(BetaBinomial(trials=column))] * bool(trials.max() <= MAX_BETA_TRIALS),
    ]
    ladders = [[[times + each] for times in ("", *several)] for each in names]
    return ladders + [[[f"zero + {each}" for each in names]]] * bool(sample.cells.last.min() == 0)


def _other_count_models(rows: Rows) -> list[str]:
    """Single shapes that several components would only trace, where each can make sense."""
    lowest, highest = rows.upper.min(), rows.upper.max()
    needs_tails = rows.watched is not None or rows.width.any()
    cut_off = rows.window is not None and rows.window[1] < math.inf
    bounded = not (rows.varies or cut_off) and 0 < highest <= policy.MOST_TRIALS
    # A lone largest count among scattered ones is no ceiling, yet a U shape would make it a peak.
    has_ceiling = highest < rows.n or rows.weight @ (rows.upper == highest) > 1
    wanted = {
        "poissonlognormal": not (rows.varies and needs_tails) and rows.unit is None,  # too slow
        "shiftednegativebinomial": not rows.varies and lowest > 0,
        "binomial": bounded,
        "betabinomial": bounded and has_ceiling,
        "zero + binomial": bounded and lowest == 0,
        "zero + poisson": lowest == 0,
        "zero + negativebinomial": lowest == 0,
    }
    return [name for name, makes_sense in wanted.items() if makes_sense]


def no_spread(prepared: Prepared) -> str | None:
    """Why no model can be chosen for these cases, if none can."""
    rows, axis = prepared.rows, prepared.sample.axis
    if axis.period is None:
        # A few equal counts, or any number of zeros, are what a Poisson may well give.
        if rows.varies or rows.n < 2 * policy.LEAST_CASES or not rows.lower[0] == rows.upper[0] > 0:
            return None
    elif prepared.sample.n < policy.LEAST_ON_CYCLE:
        are_shares = bool((rows.weight % 1).any())
        return (
            f"With n = {prepared.sample.n:.3g}, there are too few cases to show a peak and its "
            f"width: it takes {policy.LEAST_ON_CYCLE:.0f}."
            + " If the weights are shares, give counts."
            * are_shares
        )
    series = prepared.sample.series
    if series is not None and series.has_few_visits and len(series.cases) < policy.LEAST_VISITS:
        days = f"{len(series.cases)} day" + "s" * (len(series.cases) > 1)
        return (
            f"Counts on {days} cannot show a season: it takes "
            f"{policy.LEAST_VISITS}. If there were no cases on the other days, give --absent zero."
        )
    if series is None and np.ptp(rows.centre) == 0:
        return (
            f"Every value is the same, {axis.label(rows.centre[0] * axis.per_radian)}, so there "
            "is no spread to fit. Check that this is the right column."
        )
    return None


def shifts_pay(scores: Mapping[str, float]) -> bool:
    """Whether any number of shifted Poissons has beaten as many plain ones."""
    shifted = (name for name in scores if name.endswith("shiftedpoisson"))
    return any(scores[e] < scores.get(e.replace("shifted", ""), math.inf) for e in shifted)


def suggests_axis(prepared: Prepared) -> bool:
    """Whether headings pass Rayleigh's test when doubled, and gather more than they do as given."""
    rows, axis = prepared.rows, prepared.sample.axis
    if axis.kind != "angles" or axis.about_target or rows.regression or rows.varies:
        return False
    once, twice = (abs(rows.weight @ np.exp(1j * k * rows.centre)) for k in (1, 2))
    return bool(twice > once and math.exp(-(twice**2) / rows.n) < policy.UNEVEN_HARMONICS)


def has_only_zeros(fitted: Fitted | None) -> bool:
    """Whether a component does little but hold zeros. Its idle parameters would spoil intervals."""
    if fitted is None or fitted.solution.rows.upper.min() != 0:
        return False
    means = fitted.solution.plan.moments(fitted.solution.state[None])[0]
    return bool(means.min() < policy.ALMOST_ONLY_ZEROS)
