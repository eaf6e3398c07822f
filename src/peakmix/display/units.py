"""Random effects in words: how much the units differ, and each one's own values."""

import math

import numpy as np

from peakmix.arrays import Ints, centred
from peakmix.core.regression import INTERCEPT
from peakmix.display.document import Section, Table
from peakmix.display.figures import bracketed, interval_title, listed, percent, significant
from peakmix.fitting import Fitted
from peakmix.inference.records import Estimates, SpreadEstimate, UnitValues
from peakmix.inference.units import cases_of_units, unit_values

_MOST_LISTED = 30  # units; of more, the lowest and the highest are shown
_SCALES = {"ratio": "log {}", "odds": "the log-odds of {}", "place": "the peak"}
_MOST_NAMED = 4  # spreads in the headline


def spreads_answer(fitted: Fitted, estimates: Estimates) -> str:
    grouping, rows = fitted.solution.grouping, estimates.spreads
    named = rows if len(rows) <= _MOST_NAMED else [e for e in rows if e.lower > 0][:_MOST_NAMED]
    opening = f"the {len(grouping.labels):,} levels of {grouping.column}"
    if not named:
        return f"None of the {len(rows)} spreads between {opening} is clear."
    each = [f"{_with_interval(fitted, row)} in {_what(fitted, row)}" for row in named]
    return f"Between {opening}, the SD is {listed(each)}." + _range_of_peaks(fitted, estimates)


def of_typical_unit(fitted: Fitted, effects: list[str]) -> list[str]:
    """Where slopes vary, or on the odds, an effect within a unit is not that on the whole mean."""
    if fitted.solution.mixed is None or fitted.model.circular or not effects:
        return effects
    grouping, (first, *rest) = fitted.solution.grouping, effects
    if not (grouping.columns[1:] or fitted.model.trials_column):
        return effects
    return [
        f"Within a typical level of {grouping.column}, {first[0].lower()}{first[1:]}",
        *rest,
        "Over all cases the effects may differ: for those, give --cluster and no random effects.",
    ]


def _range_of_peaks(fitted: Fitted, estimates: Estimates) -> str:
    if not any(each.scale == "place" and each.estimate for each in estimates.spreads):
        return ""
    places = [each for each in unit_values(fitted, None) if each.role == "location"]
    if len(places) != 1:
        return ""
    labels, axis = fitted.solution.grouping.labels, fitted.sample.axis
    peak, own = (estimates.find(places[0].component, e) for e in ("peak", places[0].parameter))
    ahead = 0.0 if peak is None or own is None else peak.estimate - own.estimate  # by its skew
    ends = _in_order(fitted, places[0])[[0, -1]].tolist()
    first, last = (f"{axis.label(places[0].estimate[i] + ahead)} ({labels[i]})" for i in ends)
    return f" Their own peaks run from {first} to {last}."


def _in_order(fitted: Fitted, values: UnitValues) -> Ints:
    """The units from lowest to highest, or on a cycle from the side opposite their mean."""
    if values.role != "location":
        return values.estimate.argsort(kind="stable")
    turns = values.estimate / fitted.sample.axis.per_radian
    return centred(turns - np.angle(np.exp(1j * turns).sum())).argsort(kind="stable")


def _what(fitted: Fitted, row: SpreadEstimate) -> str:
    """As in "the log-odds of target" or "the effect of dose on log rate"."""
    model, name = fitted.model, row.parameter
    if name == "weight":
        own = "the weights" if row.component is None else model.called(row.component, "{}")
        what = f"the log-odds of {own}"
    else:
        what = _SCALES.get(row.scale, "{}").format(name)
        if row.component is not None and sum(name in e for e in fitted.solution.plan.free) > 1:
            what += f" of {model.called(row.component)}"
    return what if row.predictor == INTERCEPT else f"the effect of {row.predictor} on {what}"


def _size(fitted: Fitted, row: SpreadEstimate, value: float) -> str:
    if row.scale == "place":
        return fitted.sample.axis.label_length(value)
    return significant(value)


def _interval(fitted: Fitted, row: SpreadEstimate) -> str:
    ends = (_size(fitted, row, each) for each in (row.lower, row.upper))
    return "" if math.isnan(row.lower) else " to ".join(ends)


def _with_interval(fitted: Fitted, row: SpreadEstimate) -> str:
    return bracketed(_size(fitted, row, row.estimate), _interval(fitted, row))


def spreads_section(fitted: Fitted, estimates: Estimates) -> Section:
    rows = [
        [_what(fitted, each), _size(fitted, each, each.estimate), _interval(fitted, each)]
        for each in estimates.spreads
    ]
    points = [
        "An SD of 0 means that these units differ no more than chance would make them. The other "
        "estimates stand."
    ] * any(each.estimate == 0 for each in estimates.spreads)
    heading = f"Spread between the levels of {fitted.solution.grouping.column}"
    return Section(heading, Table(["", "SD", interval_title(estimates)], rows, (1,)), points)


def units_section(fitted: Fitted, estimates: Estimates) -> Section:
    values, cases = unit_values(fitted, estimates.asked_level), cases_of_units(fitted.solution)
    grouping, shown = fitted.solution.grouping, [e for e in values if e.predictor is None]
    order, points = np.arange(len(cases)), list[str]()
    if len(order) > _MOST_LISTED:
        order = _in_order(fitted, shown[0])[[*range(5), *range(-5, 0)]]
        points.append(
            f"These are the five lowest and the five highest of {len(cases):,}. All are in --json "
            "and in units()."
        )
    headers = [grouping.column, "n", *(_heading(fitted, each) for each in shown)]
    rows = [
        [grouping.labels[i], f"{cases[i]:,.12g}", *(_cell(fitted, each, i) for each in shown)]
        for i in order.tolist()
    ]
    points.append(
        "Each is drawn towards the typical value, the more so the less its own cases say."
    )
    if any(each.meaning for each in estimates.coefficients):
        points.append("They are at the average of any covariate that changes within a unit.")
    return Section("Each unit, partly pooled", Table(headers, rows, (1,)), points)


def _heading(fitted: Fitted, values: UnitValues) -> str:
    alone = sum(values.parameter in own for own in fitted.solution.plan.free) == 1
    own = fitted.model.called(values.component, "{}")
    return values.parameter if alone else f"{values.parameter} of {own}"


def _cell(fitted: Fitted, values: UnitValues, unit: int) -> str:
    axis = fitted.sample.axis
    words = {"location": axis.label, "length": axis.label_length, "weight": percent}
    word = words.get(values.role, significant)
    value, lower, upper = (float(e[unit]) for e in (values.estimate, values.lower, values.upper))
    return word(value) + ("" if math.isnan(lower) else f" ({word(lower)} to {word(upper)})")
