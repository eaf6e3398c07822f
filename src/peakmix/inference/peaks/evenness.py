"""Whether independent cases on a cycle have a peak at all."""

import math

import numpy as np
from scipy import special

from peakmix import policy
from peakmix.arrays import TAU
from peakmix.inference.bins import CycleBins
from peakmix.inference.records import Test, Verdict
from peakmix.inference.seasons.verdict import Departures, beyond_noise, harmonics, most_ratio


def verdict_of_undated(bins: CycleBins, has_peak: bool, misfit: Test) -> Verdict:
    """The harmonics need no model, the fit sees narrow peaks, and a flat fit's χ² sees the rest."""
    solution, n = bins.fitted.solution, bins.rows.n
    if n < policy.LEAST_ON_CYCLE:
        return "unclear"
    turns = harmonics((bins.start + bins.end) / 2, len(bins.start))
    waves, totals = np.array([(bins.observed - bins.even) @ turns], complex), np.array([n])
    all_round = bool((bins.end - bins.start) @ (bins.even > 0) > policy.WHOLE_SEASON * TAU)
    found = Departures(waves, totals, np.ones(1), 1.0, math.inf, 1, all_round)
    uneven = beyond_noise(found, waves, totals) < policy.UNEVEN_HARMONICS
    if has_peak:
        gain = solution.loglik - solution.charge + n * math.log(TAU)
        # With several components, a place that vanishes under evenness acts as one more parameter.
        df = max(solution.plan.n_parameters, 1) + (len(solution.plan.families) > 1)
        if uneven or special.chdtrc(df, max(2 * gain, 0.0)) < policy.BEATS_UNIFORM:
            return "peaked"
    elif uneven or misfit.p_value < policy.PLAINLY_UNEVEN:
        return "uneven"
    is_even = all_round and most_ratio(found) < policy.EVEN_RATIO and not misfit.p_value < 0.05
    return "even" if is_even else "unclear"
