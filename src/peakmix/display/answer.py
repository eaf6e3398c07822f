"""The answer in a sentence or two."""

import math
from dataclasses import replace

import numpy as np

from peakmix.data.axis import figure
from peakmix.display.effects import effects_answer
from peakmix.display.figures import level_of, listed, percent, value_of, with_interval
from peakmix.display.seasons import dated_answer
from peakmix.fitting import Fitted
from peakmix.inference.bins import CountBins, bins_of
from peakmix.inference.records import Estimate, Estimates, Summary


def answer(summary: Summary) -> str:
    fitted, estimates = summary.fitted, summary.estimates
    if fitted.solution.status == "degenerate":
        return "This model has no regular maximum on these data. Do not report its estimates."
    if summary.findings is not None:
        text = dated_answer(fitted, estimates, summary.findings)
        return " ".join(filter(None, [text, fitted.sample.left_out]))
    if estimates.coefficients:
        return effects_answer(fitted, estimates)
    return " ".join(filter(None, [mixture_answer(fitted, estimates), fitted.sample.left_out]))


def mixture_answer(fitted: Fitted, estimates: Estimates) -> str:
    words = _Words(fitted, estimates)
    axis = fitted.sample.axis
    if axis.period is None:
        return words.of_counts()
    named = all(each.name for each in fitted.model.terms)
    return words.of_errors() if axis.about_target and named else words.of_cycle()


class _Words:
    def __init__(self, fitted: Fitted, estimates: Estimates) -> None:
        self.fitted, self.axis, self.estimates = fitted, fitted.sample.axis, estimates
        self.reasons: set[str | None] = set()
        self.components = fitted.mixture.model.terms
        self.present = [k for k, each in enumerate(self.components) if each.weight != 0]
        self.level: float | None = estimates.level

    def row(self, component: int | None, term: str) -> Estimate:
        return self.estimates.find(component, term) or Estimate(component, term, math.nan)

    def value(self, component: int | None, term: str) -> str:
        return value_of(self.axis, self.row(component, term))

    def ranged(self, component: int | None, term: str) -> str:
        """Only the first interval in an answer names its level, and each reason is given once."""
        row = self.row(component, term)
        row = replace(row, note=None) if row.note in self.reasons else row
        self.reasons.add(row.note)
        text = with_interval(self.axis, row, self.level)
        self.level = self.level if math.isnan(row.lower) else None
        return text

    def of_cycle(self) -> str:
        cycle = self.axis.cycle
        if math.isnan(self.row(None, "peak").estimate):
            return f"No peak: the cases are spread evenly over the {cycle or 'cycle'}."
        peaks = [k for k in self.present if self.components[k].parameters]
        if len(peaks) > 1:
            each = [f"{self.ranged(k, 'peak')} with {self.value(k, 'weight')}" for k in peaks]
            text = f"{len(peaks)} peaks: {listed(each)} of cases."
            if len({self.value(k, "peak") for k in [*peaks, None]}) > len(peaks):
                text += f" Together they are highest at {self.ranged(None, 'peak')}."
        elif self.row(peaks[0], "shape").note:
            text = f"Mean direction {self.ranged(peaks[0], 'mean')}."
        else:
            text = f"Peak {self.ranged(None, 'peak')}."
        start, end, length = (
            self.value(None, f"season_{part}") for part in ("start", "end", "length")
        )
        share = level_of(self.estimates.season_share)
        return f"{text} {share} of cases lie from {start} to {end} ({length})."

    def of_errors(self) -> str:
        shares = [
            f"{each.name} {self.ranged(k, 'weight')}" for k, each in enumerate(self.components)
        ]
        text = f"Responses: {listed(shares)}."
        if self.estimates.find(0, "sd") and 0 in self.present:
            text += (
                f" Errors about the {self.components[0].name} have an SD of {self.ranged(0, 'sd')}."
            )
        return text

    def of_counts(self) -> str:
        unseen = self.estimates.find(None, "unseen")
        shares = [self.value(k, "weight") for k in range(len(self.components))]
        # Where the number unseen is not identified, nor are the weights.
        if seen_only := unseen is not None and unseen.note is not None:
            bins = bins_of(self.fitted)
            assert isinstance(bins, CountBins)
            shares = [percent(each) for each in bins.by_component.sum(axis=1) / bins.expected.sum()]
        groups = [
            f"{shares[k]} with " * (len(self.present) > 1) + self._group(k) for k in self.present
        ]
        count = f"{len(groups)} groups" if groups[1:] else "One group"
        text = f"{count}{' among the cases seen' * seen_only}: {'; '.join(groups)}."
        if self.fitted.solution.plan.origin is not None:
            text += " Means are per unit of exposure."
        if unseen is not None and not seen_only:
            text += f" Unseen, outside the window: {self.ranged(None, 'unseen')}."
        return text

    def _group(self, k: int) -> str:
        if not self.components[k].parameters:
            return "only zeros"
        mean = self.ranged(k, "shifted_mean" if self.estimates.find(k, "shifted_mean") else "mean")
        start = (
            f", starting at {self.ranged(k, 'shift')}" if self.estimates.find(k, "shift") else ""
        )
        return f"mean {mean}{start}"


def likeliest_components(fitted: Fitted) -> list[str]:
    """Which component each range of counts most likely came from."""
    if fitted.model.circular or len(fitted.model.terms) < 2:
        return []
    bins = bins_of(fitted)
    if not isinstance(bins, CountBins) or bins.rows.varies:
        return []
    possible = bins.expected > 1e-200
    best, start, end = (
        bins.by_component.argmax(axis=0)[possible],
        bins.start[possible],
        bins.end[possible],
    )
    firsts = np.flatnonzero(np.diff(best, prepend=-1))
    ranges = []
    for first, last in zip(firsts, np.append(firsts[1:], len(best)) - 1, strict=True):
        low, high = figure(start[first]), figure(end[last])
        span = (
            f"{low} or more" if end[last] == np.inf else low if low == high else f"{low} to {high}"
        )
        ranges.append(f"component {best[first] + 1} for {span}")
    return [f"A count most likely belongs to {listed(ranges)}."]
