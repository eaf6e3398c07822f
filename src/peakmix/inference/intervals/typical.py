"""Intervals for the typical season."""

import numpy as np

from peakmix import policy
from peakmix.arrays import TAU, Floats
from peakmix.fitting import Problem, Solution
from peakmix.fitting.seasons import Typical
from peakmix.inference.intervals.information import variances
from peakmix.inference.intervals.level_top import peak_slopes, rival_humps
from peakmix.inference.intervals.limits import Limits, Request, Why
from peakmix.inference.quantities import COEFFICIENT, Quantities
from peakmix.inference.records import Note
from peakmix.inference.seasons.sandwich import Sandwich
from peakmix.inference.seasons.top import range_of_top
from peakmix.inference.student import quantile

_NUDGE = 1e-3


@np.errstate(all="ignore")
def typical_limits(solution: Solution, typical: Typical, request: Request) -> Limits:
    quantities, units = Quantities(solution.problem, request.season_share), typical.units
    estimate, slopes = values_and_slopes(quantities, typical)
    asked = request.intervals != "none"
    limits = Limits(quantities, estimate[None], ["cycles" if asked else "none"])
    limits.rule_out(quantities.fixed[None] | (not asked), Why.UNASKED)
    limits.rule_out(np.array([[solution.status == "degenerate"]]), Why.DEGENERATE)
    if units is None or not asked:
        return limits
    sandwich, size = Sandwich(units), len(slopes)
    slopes = np.pad(slopes, [(0, len(units.coefficients) - size), (0, 0)])
    se, least = (np.sqrt(variances(slopes.T, c)) for c in (sandwich.covariance, sandwich.by_chance))
    df, normal = sandwich.df(slopes), quantile(request.level)
    _, doubt = shape_uncertainty(quantities, typical, estimate)
    reach = np.maximum(quantile(request.level, df) * se, normal * least)
    limits.se[0] = np.hypot(np.maximum(se, least), doubt)
    reach = np.hypot(reach, normal * doubt)
    limits.include_errors(np.zeros(1, np.intp), reach[None])
    _span_rival_humps(limits, typical, request.level)
    if typical.chosen:
        _span_own_top(limits, typical, request.level)
    # Near 1, this share's log-odds grow with κ. Their log is the scale on which errors are even.
    above = quantities.named("share_above_trough")
    depth = -np.log1p(-estimate[above])
    factor = np.exp(reach[above] / ((1 - estimate[above]) * depth))
    limits.lower[0, above], limits.upper[0, above] = -np.expm1([-depth / factor, -depth * factor])
    limits.rule_out_whole_cycles()
    limits.rule_out(~(limits.upper > limits.lower), Why.UNSETTLED)
    limits.df[0] = df[quantities.of_whole("peak")]
    # A coefficient's p-value has these degrees of freedom, and must agree with its interval.
    own = quantities.named(COEFFICIENT)
    usual = np.maximum(quantile(0.95, df) * se, quantile(0.95) * least)
    limits.se[0, own] = usual[own] / quantile(0.95, limits.df[0])
    coordinates = solution.plan.space.coordinates(_nudged(typical))
    by_link = (coordinates[1:] - coordinates[0]).T / _NUDGE
    values, vectors = np.linalg.eigh(sandwich.covariance - sandwich.by_chance)
    covariance = sandwich.by_chance + (vectors * values.clip(0)) @ vectors.T
    limits.covariance[0] = by_link @ covariance[:size, :size] @ by_link.T
    limits.notes[0] += _notes(typical, request)
    return limits


def _span_rival_humps(limits: Limits, typical: Typical, level: float) -> None:
    """Each is taken to be placed as surely as the peak itself."""
    term = limits.quantities.of_whole("peak")
    peak, lower, upper = limits.estimate[0, term], limits.lower[0, term], limits.upper[0, term]
    if np.isnan(upper - lower):
        return
    if len(humps := rival_humps(typical, _nudged(typical), _NUDGE, float(peak), level)):
        limits.lower[0, term] += min(humps.min(), 0.0)
        limits.upper[0, term] += max(humps.max(), 0.0)
        limits.notes[0] += [
            "The top has humps of about one height, so the peak's interval spans them."
        ]


def _span_own_top(limits: Limits, typical: Typical, level: float) -> None:
    """Any shape has a top, and is sure of it, even where the seasons are level or lean away."""
    term = limits.quantities.of_whole("peak")
    peak, lower, upper = limits.estimate[0, term], limits.lower[0, term], limits.upper[0, term]
    if np.isnan(upper - lower):
        return
    before, after = range_of_top(typical, float(peak), level)
    is_flat = after - before > min(policy.LOOSE_TOP * (upper - lower), policy.ROAMING_TOP * TAU)
    is_elsewhere = before * after > 0 and not lower <= peak + before <= peak + after <= upper
    if is_flat or is_elsewhere:
        limits.lower[0, term] = min(lower, peak + before)
        limits.upper[0, term] = max(upper, peak + after)
        limits.notes[0] += [
            f"The season's top is {'flat' if is_flat else 'not quite that of this shape'}, so the "
            "peak's interval spans the places where the average season is highest when the "
            "seasons are resampled."
        ]


def values_and_slopes(quantities: Quantities, typical: Typical) -> tuple[Floats, Floats]:
    """Each term, and its slopes by the linked values (free, term)."""
    states = _nudged(typical)
    values = quantities.values(states, np.zeros(len(states), np.intp))
    slopes = quantities.differences(values[1:], values[0]) / _NUDGE
    term = quantities.of_whole("peak")
    slopes[:, term] = peak_slopes(typical, states, _NUDGE, float(values[0, term]), slopes[:, term])
    return values[0], slopes


def _nudged(typical: Typical) -> Floats:
    """The state, and then one for a step in each linked value."""
    size = len(typical.linked)
    return typical.states(typical.linked + _NUDGE * np.eye(size + 1, size, -1))


def shape_uncertainty(quantities: Quantities, typical: Typical, estimate: Floats) -> Floats:
    """(2, term): how far the rival shapes would move the whole mixture's terms.

    The mean and the root mean square, over the chance of each shape (Buckland and others 1997).
    """
    whole, (mean, squares) = quantities.owners < 0, np.zeros((2, len(estimate)))
    for rival, chance in typical.rivals:
        problem = Problem(rival.link.plan, quantities.problem.samples)
        own, values = Quantities(problem, quantities.season_share), estimate.copy()
        values[whole] = own.values(rival.state[None], np.zeros(1, np.intp))[0, own.owners < 0]
        apart = quantities.differences(values, estimate)
        if abs(apart[whole & quantities.named("peak")]) < policy.SAME_PEAK:
            apart = np.where(np.isfinite(apart), apart, 0.0)
            mean, squares = mean + chance * apart, squares + chance * apart**2
    return np.array([mean, np.sqrt(squares)])


def _notes(typical: Typical, request: Request) -> list[str | Note]:
    drift = ", at the middle of the record" * typical.drifts
    shape = ", and allow for the choice of shape" * bool(typical.rivals)
    wording = (
        f"These are the values of the typical season{drift}. Intervals come from how much the "
        f"{{}} seasons differ{shape}."
    )
    notes: list[str | Note] = [Note(wording, (typical.calendar.count,))]
    if typical.link.plan.slopes is not None:
        notes.append("Each season has its own timing, so groups are compared within seasons.")
    if request.intervals not in ("auto", "cycles"):
        notes.append(
            f"The {request.intervals} intervals that were asked for treat cases as independent, "
            "and are for one folded curve (--seasons pooled)."
        )
    return notes
