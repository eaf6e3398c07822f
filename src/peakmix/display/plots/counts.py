"""Figures of counts."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from peakmix.display.bars import Bars, bars_of
from peakmix.display.plots.style import (
    BAR,
    BAR_EDGE,
    INK,
    Named,
    component_label,
    frame,
    legend,
    line_style,
    whole_ticks,
)
from peakmix.errors import InputError
from peakmix.fitting import Fitted
from peakmix.inference.intervals import quantile, shift_profiles

_MOST_BARS = 120


def histogram(ax: Axes, fitted: Fitted, rivals: Named = (), small: bool = False) -> None:
    bars = bars_of(fitted, _MOST_BARS)
    marker: dict[str, Any] = {
        "marker": "o",
        "markersize": 3 if len(bars.left) <= 40 and not small else 0,
    }
    drawn = ax.bar(
        bars.middle,
        bars.observed * bars.per_case,
        _widths(bars),
        color=BAR,
        edgecolor=BAR_EDGE,
        linewidth=0.4,
    )
    entries: list[tuple[Any, str]] = [(drawn, "Data")]
    lines: list[tuple[Bars, Any, str, dict[str, Any]]] = [
        (
            bars,
            bars.expected,
            rivals[0][0] if rivals else "Fit",
            {"color": INK, "linewidth": 1.4, "zorder": 3},
        )
    ]
    for index, (name, rival) in enumerate(rivals[1:]):
        own = bars_of(rival, _MOST_BARS)
        lines.append((own, own.expected, name, line_style(index)))
    present = np.flatnonzero(bars.parts.any(axis=1)).tolist()
    if not rivals and len(present) > 1:
        lines += [(bars, bars.parts[k], component_label(fitted, k), line_style(k)) for k in present]
    for own, cases, label, style in lines:
        entries.append((ax.plot(own.middle, cases * own.per_case, **style, **marker)[0], label))
    count_axis(ax, bars, "Cases" if (bars.per_case == 1).all() else "Cases per count")
    if not small:
        legend(ax, entries)


def rootogram(ax: Axes, fitted: Fitted) -> None:
    """The data hang from the fit, so that any misfit shows against the line at 0."""
    bars = bars_of(fitted, _MOST_BARS)
    observed, expected = np.sqrt(bars.observed), np.sqrt(bars.expected)
    drawn = ax.bar(
        bars.middle,
        observed,
        _widths(bars),
        expected - observed,
        color=BAR,
        edgecolor=BAR_EDGE,
        linewidth=0.4,
    )
    (line,) = ax.plot(
        bars.middle,
        expected,
        color=INK,
        marker="o",
        markersize=3 * (len(observed) <= 40),
        linewidth=1.4,
    )
    ax.axhline(0, color=INK, linewidth=0.7)
    ax.use_sticky_edges = False
    count_axis(ax, bars, "Square root of cases")
    legend(ax, [(drawn, "Data, hung from the fit"), (line, "Fit")])


def shifts(ax: Axes, fitted: Fitted) -> None:
    plan, drop = fitted.solution.plan, float(quantile(0.95)) ** 2 / 2
    if not len(plan.shift_slots):
        raise InputError(f"{fitted.model} has no unknown shift to draw the profile of.")
    entries: list[tuple[Any, str]] = []
    for slot, (values, fall) in shift_profiles(fitted.solution, 3 * drop).items():
        owner = int(plan.uses[:, slot].argmax())
        (line,) = ax.plot(values, -fall, marker="o", markersize=4, **line_style(owner))
        entries.append((line, component_label(fitted, owner)))
    entries.append((ax.axhline(-drop, color=BAR_EDGE, linewidth=0.8), "Limit of the 95% set"))
    frame(ax, "Shift", "Log-likelihood, from its maximum")
    whole_ticks(ax)
    legend(ax, entries)


def overlay(ax: Axes, fits: Named) -> None:
    entries: list[tuple[Any, str]] = []
    for index, (name, each) in enumerate(fits):
        bars = bars_of(each, _MOST_BARS)
        style = line_style(index, solid=index == 0)
        shares = bars.per_case / each.sample.n
        ax.bar(bars.middle, bars.observed * shares, _widths(bars), color=style["color"], alpha=0.2)
        entries.append((ax.plot(bars.middle, bars.expected * shares, **style)[0], name))
    frame(ax, "Count", "Share of cases")
    whole_ticks(ax)
    legend(ax, entries)


def count_axis(ax: Axes, bars: Bars, y_label: str) -> None:
    last = f"{bars.right[-1] - 0.5:,.0f}"
    remark = (
        f" ({bars.beyond:,.12g} above {last} not shown)"
        if bars.beyond
        else f" (the last is {last} or more)" * bars.open_ended
    )
    frame(ax, f"Count{remark}", y_label)
    ax.set_xlim(bars.left[0] - 0.2, bars.right[-1] + 0.2)
    whole_ticks(ax)


def _widths(bars: Bars) -> Any:
    return bars.right - bars.left - (0.15 if len(bars.left) <= 40 else 0.0)
