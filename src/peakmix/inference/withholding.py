"""Which quantities get no interval, because none would hold."""

from collections.abc import Sequence

import numpy as np

from peakmix.arrays import Bools, Floats, Ints
from peakmix.engine.layout import Layout
from peakmix.engine.solution import Solution
from peakmix.inference.limits import Limits, Why
from peakmix.inference.quantities import Quantities

# Below this many cases in a component, intervals for a parameter that can run away do not hold.
_CASES_FOR_SKEW = 200.0


def skewed(layout: Layout) -> Bools:
    """(component,): whether it has a parameter that can run away."""
    found: Bools = layout.uses[:, : layout.n_free] @ (layout.runaway < np.inf)
    return found


def running_away(layout: Layout, states: Floats) -> Bools:
    """(member, component)"""
    far = abs(states[:, : layout.n_free]) >= 0.99 * layout.runaway
    found: Bools = far @ layout.uses[:, : layout.n_free].T
    return found


def too_few_for_skew(quantities: Quantities, states: Floats) -> Bools:
    """(fit, component)"""
    cases = quantities.layout.weights(states) * quantities.problem.sizes[:, None]
    return (cases > 0) & (cases < _CASES_FOR_SKEW) & skewed(quantities.layout)


def withhold_at_the_maximum(
    limits: Limits, solutions: Sequence[Solution], states: Floats, held: Bools
) -> None:
    """`held` is (fit, free), true for what the data do not settle."""
    quantities, layout = limits.quantities, limits.quantities.layout
    for why, flags in (
        (Why.DEGENERATE, [each.status == "degenerate" for each in solutions]),
        (Why.LABELLED, [each.method == "labels" for each in solutions]),
    ):
        limits.rule_out(np.array(flags)[:, None], why)

    absent = layout.weights(states) == 0
    idle = _own_terms(quantities, absent) & ~quantities.fixed
    limits.estimate[idle & (quantities.slots < 0)] = np.nan
    # With no place or width of its own, an absent component's weight has no upper limit.
    loose = (absent & (held @ layout.uses[:, : layout.n_free].T))[:, quantities.owners]
    limits.rule_out(idle | (loose & quantities.named("weight")), Why.ABSENT)

    if layout.can_run_away:
        few = too_few_for_skew(quantities, states)
        unsure = _own_terms(quantities, few | running_away(layout, states))
        whole = (few.sum(axis=1, keepdims=True) > 0) & (quantities.owners < 0)
        outlines = quantities.named("peak", "season_start", "season_end")
        limits.rule_out(unsure & (quantities.slots >= 0), Why.SKEW)
        limits.rule_out(outlines & (whole | _own_terms(quantities, few)), Why.SKEW)

    # The extra last column is false, for the derived terms, whose slot is −1.
    unsettled = np.pad(held, ((0, 0), (0, len(layout.parameters) - layout.n_free + 1)))
    pinched = unsettled[:, :-1] @ (layout.uses & layout.estimated("length", "plain")).T
    widths = _own_terms(quantities, pinched) & quantities.named("sd", "variance")
    everything = (held.sum(axis=1, keepdims=True) == layout.n_free) & (layout.n_free > 1)
    limits.rule_out(unsettled[:, quantities.slots] | widths | everything, Why.UNSETTLED)
    limits.rule_out(np.isnan(limits.estimate), Why.ANYWHERE)


def withhold_by_plausible(limits: Limits, fit: Ints, states: Floats, values: Floats) -> None:
    """For what these plausible states of each `fit`, with their `values`, leave open."""
    quantities, layout = limits.quantities, limits.quantities.layout

    def rule_out(flags: Bools, why: Why) -> None:
        in_any = np.zeros(limits.why.shape, bool)
        np.logical_or.at(in_any, fit, flags)
        limits.rule_out(in_any, why)

    rule_out(_own_terms(quantities, layout.weights(states) < 1e-12), Why.UNSURE)
    flat = _own_terms(quantities, layout.widths(states) > 10) | np.isnan(values)
    rule_out(flat & quantities.places, Why.ANYWHERE)
    unsure = _own_terms(quantities, running_away(layout, states))
    rule_out(unsure & (quantities.slots >= 0), Why.SKEW)


def _own_terms(quantities: Quantities, flags: Bools) -> Bools:
    """(member, component) to (member, term), for all but weights and what others share."""
    own = flags[:, quantities.owners] & (quantities.owners >= 0)
    shared = (~flags @ quantities.layout.uses)[:, quantities.slots] & (quantities.slots >= 0)
    found: Bools = own & ~shared & ~quantities.named("weight")
    return found
