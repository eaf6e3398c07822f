"""Intervals for a batch of fits of one model, by whichever method was asked for or holds."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np
from scipy import special

from peakmix.arrays import TAU, Bools, Floats, Ints
from peakmix.data.series import Series
from peakmix.engine.ascent import finish
from peakmix.engine.moments import set_moments
from peakmix.engine.ordering import matched
from peakmix.engine.problem import Members, Problem, top_of_each
from peakmix.engine.solution import Solution
from peakmix.errors import InputError
from peakmix.inference.bootstrap import resampled_states
from peakmix.inference.information import Information, gradients, variances
from peakmix.inference.limits import Limits, Why, quantile
from peakmix.inference.profile import find_rim
from peakmix.inference.quantities import SEASON_SHARE, Quantities
from peakmix.inference.seasons import LEAST_SEASONS, Seasons, jackknife_deviations
from peakmix.inference.shift_sets import plausible_shifts
from peakmix.limits import check_replicates, check_seed

METHODS = ("auto", "profile", "wald", "bootstrap", "cycles", "none")

# Below this many cases in a component, intervals for a parameter that can run away do not hold.
_CASES_FOR_SKEW = 200.0
_OTHER_SHAPES = (-8.0, -1.5, 1.5, 8.0)


@dataclass(frozen=True)
class Request:
    intervals: str = "auto"
    level: float = 0.95
    replicates: int = 1000
    seed: int = 0
    season_share: float = SEASON_SHARE

    def __post_init__(self) -> None:
        if self.intervals not in METHODS:
            raise InputError(
                f"intervals must be one of {', '.join(METHODS)}, not {self.intervals!r}."
            )
        for name, value in (("level", self.level), ("season's share", self.season_share)):
            if not isinstance(value, float) or not 0 < value < 1:
                raise InputError(
                    f"The {name} must lie between 0 and 1, as 0.95 does, not {value!r}."
                )
        check_replicates(self.replicates)
        check_seed(self.seed)


def find_limits(
    solutions: Sequence[Solution],
    series: Sequence[Series | None],
    request: Request,
    executor: Executor | None = None,
) -> Limits:
    """The solutions must share a layout, and their samples a `likeness`."""
    with np.errstate(all="ignore"):
        return _Batch(solutions, series, request, executor).run()


class _Batch:
    def __init__(
        self,
        solutions: Sequence[Solution],
        series: Sequence[Series | None],
        request: Request,
        executor: Executor | None,
    ) -> None:
        self.solutions, self.request, self.executor = solutions, request, executor
        self.seasons = [
            None if own is None else Seasons(own, each)
            for own, each in zip(series, solutions, strict=True)
        ]
        count, layout = len(solutions), solutions[0].layout
        problem = (
            solutions[0].problem if count == 1 else Problem(layout, [s.cells for s in solutions])
        )
        self.layout = layout.tamed if layout.can_run_away else layout
        self.problem = problem.using(self.layout)
        self.quantities = Quantities(self.problem, request.season_share)
        self._skewed = layout.uses[:, : layout.n_free] @ (layout.runaway < np.inf)
        self.everyone = np.arange(count)
        self.states = np.array([each.state for each in solutions])
        self.held = np.array([each.unidentified for each in solutions])
        self.dispersion = np.ones(count)
        estimate = self.quantities.values(self.states, self.everyone)
        self.limits = Limits(
            self.quantities,
            estimate,
            np.full(estimate.shape, np.nan),
            estimate.copy(),
            estimate.copy(),
            np.zeros(estimate.shape, np.intp),
            np.full(count, np.inf),
            np.zeros((count, layout.n_free, layout.n_free)),
            [self._method(each) for each in self.seasons],
            [[] for _ in solutions],
            [{} for _ in solutions],
        )

    def run(self) -> Limits:
        limits, quantities = self.limits, self.quantities
        self._rule_out_at_once()
        fits = np.flatnonzero((limits.why == Why.HAS_ONE).any(axis=1))
        if not len(fits):
            return limits
        self._settle(fits)
        for fit in fits.tolist():
            self._allow_for_dependence(fit)
        methods = np.array(limits.methods)[fits]
        if self.layout.n_free:
            self._standard_errors(fits)
        by_errors = fits[(methods == "wald") | (methods == "cycles")]
        limits.include_errors(by_errors, quantile(self.request.level) * limits.se[by_errors])
        for fit in fits[methods == "cycles"].tolist():
            self._jackknife(fit)
        for fit in fits[methods == "bootstrap"].tolist():
            self._bootstrap(fit)

        # Standard errors and resampling both fail on a bound, and know nothing of other shifts.
        on_edge = (limits.estimate <= quantities.lower) | (limits.estimate >= quantities.upper)
        limits.se[on_edge] = np.nan
        stuck = (on_edge | ~(limits.upper > limits.lower)) & (limits.why == Why.HAS_ONE)
        stuck[fits[methods == "profile"]] = True
        stuck[by_errors] |= len(self.layout.shift_slots) > 0
        self._profile(fits[stuck[fits].any(axis=1)], stuck)
        self._widen_for_the_unseen()
        limits.rule_out(quantities.places & ~(limits.upper - limits.lower < TAU), Why.ANYWHERE)
        return limits

    def _method(self, seasons: Seasons | None) -> str:
        asked = self.request.intervals
        if asked not in ("auto", "cycles"):
            return asked
        if seasons is not None and seasons.count >= LEAST_SEASONS:
            return "cycles"
        if asked == "cycles":
            has = "have no dates" if seasons is None else f"have cases in {seasons.count}"
            raise InputError(
                f"Intervals from whole cycles need at least {LEAST_SEASONS} dated cycles, and "
                f"these data {has}. Use the default intervals."
            )
        return "profile"

    def _of_components(self, flags: Bools) -> Bools:
        """(fit, component) to (fit, term), for terms that no other component shares."""
        layout, quantities = self.layout, self.quantities
        own = flags[:, quantities.owners] & (quantities.owners >= 0)
        shared = (~flags @ layout.uses)[:, quantities.slots] & (quantities.slots >= 0)
        found: Bools = own & ~shared & ~quantities.named("weight")
        return found

    def _rule_out_at_once(self) -> None:
        limits, layout, quantities = self.limits, self.layout, self.quantities
        absent = layout.weights(self.states) == 0
        idle = self._of_components(absent) & ~quantities.fixed
        limits.estimate[idle & (quantities.slots < 0)] = np.nan
        limits.rule_out(quantities.fixed[None] | (self.request.intervals == "none"), Why.UNASKED)
        for why, flags in (
            (Why.DEGENERATE, [each.status == "degenerate" for each in self.solutions]),
            (Why.LABELLED, [each.method == "labels" for each in self.solutions]),
        ):
            limits.rule_out(np.array(flags)[:, None], why)
        # With no place or width of its own, an absent component's weight has no upper limit.
        loose = absent & (self.held @ layout.uses[:, : layout.n_free].T)
        limits.rule_out(
            idle | (loose[:, quantities.owners] & quantities.named("weight")), Why.ABSENT
        )
        if layout.can_run_away:
            few = layout.weights(self.states) * self.problem.sizes[:, None] < _CASES_FOR_SKEW
            few &= self._skewed & (layout.weights(self.states) > 0)
            self._rule_out_skew(self.everyone, few | self._running_away(self.states))
            outlines = quantities.named("peak", "season_start", "season_end")
            whole = (few.sum(axis=1, keepdims=True) > 0) & (quantities.owners < 0)
            limits.rule_out(outlines & (whole | self._of_components(few)), Why.SKEW)
            # A skew that the data cannot settle is free to chase noise, like one more parameter.
            tail = 1 - self.request.level
            self.dispersion[few.any(axis=1)] = special.chdtri(2, tail) / special.chdtri(1, tail)
        self.held &= layout.runaway == np.inf
        limits.rule_out(
            (~self.held).sum(axis=1, keepdims=True) < (layout.n_free > 1), Why.UNSETTLED
        )
        unsettled = np.pad(self.held, ((0, 0), (0, len(layout.parameters) - layout.n_free + 1)))
        limits.rule_out(unsettled[:, quantities.slots], Why.UNSETTLED)
        shapes = layout.uses & layout.estimated("length", "plain")
        widths = self._of_components(unsettled[:, :-1] @ shapes.T) & quantities.named(
            "sd", "variance"
        )
        limits.rule_out(widths, Why.UNSETTLED)
        limits.rule_out(np.isnan(limits.estimate), Why.ANYWHERE)

    def _running_away(self, states: Floats) -> Bools:
        """(member, component)"""
        far = abs(states[:, : self.layout.n_free]) >= 0.99 * self.layout.runaway
        found: Bools = far @ self.layout.uses[:, : self.layout.n_free].T
        return found

    def _rule_out_skew(self, fit: Ints, flags: Bools) -> None:
        """A skewed component's own parameters, which trade off against its shape."""
        found = np.zeros((len(self.states), len(self._skewed)), bool)
        np.logical_or.at(found, fit, flags & self._skewed)
        self.limits.rule_out(self._of_components(found) & (self.quantities.slots >= 0), Why.SKEW)

    def _settle(self, fits: Ints) -> None:
        """Move to the regular maximum, for fits that stopped short of it or ran to an edge."""
        short = np.array([self.solutions[fit].method == "em" for fit in fits])
        fits = fits[short | self._running_away(self.states[fits]).any(axis=1)]
        if len(fits):
            start = self.layout.within_bounds(self.states[fits])
            self.states[fits] = finish(self.problem, fits, start, self.held[fits]).states

    def _allow_for_dependence(self, fit: int) -> None:
        seasons, notes = self.seasons[fit], self.limits.notes[fit]
        if seasons is None:
            return
        cycle = seasons.series.cycle
        if self.request.intervals not in ("auto", "cycles"):
            notes.append(
                "These intervals treat cases as independent, which dated cases seldom are, so they "
                "may be far too narrow. The default allows for that."
            )
        elif seasons.count >= LEAST_SEASONS:
            notes.append(
                f"Intervals allow for differences from {cycle} to {cycle}: they come from leaving "
                f"out each of {seasons.count} {'seasons' if cycle == 'year' else 'spells'} in turn."
            )
            if seasons.largest_share > max(0.4, 2 / seasons.count):
                notes.append(
                    f"One of them holds {seasons.largest_share:.0%} of the cases, and so decides "
                    "the fit. Fit each by itself too (--by season)."
                )
        else:
            self.dispersion[fit] *= seasons.dispersion
            notes.append(
                f"Intervals allow for counts that vary more than chance, but not for differences "
                f"from {cycle} to {cycle}: it takes {LEAST_SEASONS} {cycle}s to see those."
            )
            if seasons.dispersion > 1.005:
                notes.append(f"The dispersion is {seasons.dispersion:.3g}.")

    def _standard_errors(self, fits: Ints) -> None:
        information = Information(self.problem, fits, self.states[fits], self.held[fits])
        spread, scale = information.spread(), self.dispersion[fits, None]
        slopes = gradients(self.quantities, self.states[fits], fits, spread)
        self.limits.se[fits] = np.sqrt(variances(slopes, information.covariance()) * scale)
        self.limits.covariance[fits] = spread * scale[:, :, None]

    def _jackknife(self, fit: int) -> None:
        seasons, limits, quantities = self.seasons[fit], self.limits, self.quantities
        assert seasons is not None
        states = seasons.jackknife_states(self.states[fit])
        values = quantities.values(states, np.full(len(states), fit))
        apart = jackknife_deviations(quantities.differences(values, limits.estimate[fit]))
        se = np.sqrt((apart**2).sum(axis=0))
        limits.rule_out(
            (self.everyone == fit)[:, None] & np.isnan(se) & quantities.places, Why.ANYWHERE
        )
        limits.df[fit] = seasons.df
        limits.se[fit] = np.fmax(se, limits.se[fit])
        limits.include_errors(np.array([fit]), quantile(self.request.level, seasons.df) * se[None])
        places = self.layout.estimated("location")
        turns = np.rint((states - self.states[fit]) / TAU) * places
        apart = jackknife_deviations(self.layout.coordinates(states - TAU * turns))
        limits.covariance[fit] = apart.T @ apart

    def _bootstrap(self, fit: int) -> None:
        request, limits, quantities = self.request, self.limits, self.quantities
        pieces = resampled_states(
            self.solutions[fit], self.states[fit], request.replicates, request.seed, self.executor
        )
        values = np.concatenate(
            [quantities.values(each, np.full(len(each), fit)) for each in pieces]
        )
        if failed := request.replicates - len(values):
            limits.notes[fit].append(
                f"{failed:,} of {request.replicates:,} bootstrap refits found no regular maximum, "
                "and were left out."
            )
        if len(values) < 2:
            return
        reference = np.where(np.isfinite(limits.estimate[fit]), limits.estimate[fit], 0.0)
        apart = quantities.differences(values, reference)
        tails = [(1 - request.level) / 2, (1 + request.level) / 2]
        # A replicate with no peak at all could have it anywhere.
        apart = np.where(np.isnan(apart), np.resize([np.pi, -np.pi], len(apart))[:, None], apart)
        low, high = reference + np.quantile(apart, tails, axis=0, method="closest_observation")
        limits.lower[fit] = np.fmin(limits.lower[fit], low.clip(quantities.lower))
        limits.upper[fit] = np.fmax(limits.upper[fit], high.clip(None, quantities.upper))
        limits.se[fit] = apart.std(axis=0, ddof=1)

    def _profile(self, fits: Ints, wanted: Bools) -> None:
        """Profile intervals for the `wanted` (fit, term)."""
        if not len(fits):
            return
        limits, layout, quantities = self.limits, self.layout, self.quantities
        kept = limits.lower.copy(), limits.upper.copy(), limits.why.copy()
        drop = float(quantile(self.request.level)) ** 2 / 2
        top = finish(self.problem, fits, self.states[fits], np.ones_like(self.held[fits]))
        floor = np.zeros(len(self.states))
        floor[fits] = top.loglik - drop * self.dispersion[fits]
        if len(layout.shift_slots):
            top, sets = plausible_shifts(self.problem, top, drop)
            for fit, own in zip(fits.tolist(), sets, strict=True):
                limits.plausible[fit] = own
        if layout.can_run_away:
            top += self._other_skews(top, floor)
        self._include_states(top)
        if layout.n_free:
            rim = find_rim(
                quantities, top.sample, top.states, self.held[top.sample], floor[top.sample]
            )
            states = matched(layout, rim.states, top.states[rim.base])
            self._include_states(Members.untried(top.sample[rim.base], states))
            endless = np.zeros((*limits.estimate.shape, 2), bool)
            np.logical_or.at(endless, top.sample, rim.endless)
            # Only a place that really went far can have gone all the way round.
            arms = np.stack([limits.estimate - limits.lower, limits.upper - limits.estimate], 2)
            endless &= ~quantities.places[:, None] | (arms > np.pi / 2)
            limits.lower[:] = np.where(endless[..., 0], quantities.lower, limits.lower)
            limits.upper[:] = np.where(endless[..., 1], quantities.upper, limits.upper)
        limits.upper[(limits.upper >= 0.99 * quantities.upper) & (quantities.upper > 10)] = np.inf
        for now, before in zip((limits.lower, limits.upper, limits.why), kept, strict=True):
            now[~wanted] = before[~wanted]

    def _other_skews(self, top: Members, floor: Floats) -> Members:
        """Plausible maxima that a profile from the best would not reach, as across a skew of 0."""
        layout = self.layout
        shapes = np.tile(_OTHER_SHAPES, len(top))[:, None]
        start = top[np.arange(len(top)).repeat(len(_OTHER_SHAPES))]
        mean, sd = layout.moments(start.states)
        start.states[:, np.flatnonzero(layout.runaway < np.inf)] = shapes
        states = set_moments(
            layout, start.states, np.nan_to_num(mean), sd, np.tile(self._skewed, (len(start), 1))
        )
        found = finish(
            self.problem,
            start.sample,
            states,
            self.held[start.sample],
            tolerance=1e-5,
            most_steps=30,
        )
        is_new = (found.loglik > floor[found.sample]) & (abs(found.loglik - start.loglik) > 1e-2)
        return found[
            top_of_each(
                found.sample, np.where(is_new & ~found.collapsed, found.loglik, -np.inf), 2, 1e-2
            )
        ]

    def _include_states(self, members: Members) -> None:
        """Widen the intervals to hold these plausible states, and see what they leave open."""
        limits, layout, quantities = self.limits, self.layout, self.quantities
        fit, states = members.sample, members.states
        values = quantities.values(states, fit)
        limits.include(fit, values)

        def in_any(flags: Bools) -> Bools:
            found = np.zeros((len(self.states), flags.shape[1]), bool)
            np.logical_or.at(found, fit, flags)
            return found

        limits.rule_out(in_any(self._of_components(layout.weights(states) < 1e-12)), Why.UNSURE)
        if layout.circular:
            flat = in_any(self._of_components(layout.widths(states) > 10) | np.isnan(values))
            limits.rule_out(flat & quantities.places, Why.ANYWHERE)
        if layout.can_run_away:
            self._rule_out_skew(fit, self._running_away(states))

    def _widen_for_the_unseen(self) -> None:
        """How many went unseen is itself a matter of chance, however well the model is known."""
        limits, terms = self.limits, self.quantities.named("unseen", "total")
        if terms.any():
            unseen, total = limits.estimate[:, terms].T[:, :, None]
            variance = unseen * total / (total - unseen)
            chance = quantile(self.request.level) * np.sqrt(variance)
            value = limits.estimate[:, terms]
            below = np.hypot(value - limits.lower[:, terms], chance)
            limits.lower[:, terms] = value - np.minimum(below, unseen)
            limits.upper[:, terms] = value + np.hypot(limits.upper[:, terms] - value, chance)
            limits.se[:, terms] = np.sqrt(limits.se[:, terms] ** 2 + variance)
