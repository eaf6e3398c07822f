"""Figures of angles and times."""

import math
from typing import Any, cast

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.projections.polar import PolarAxes

from peakmix.arrays import TAU, Floats
from peakmix.core import Curve
from peakmix.display.bars import bars_of
from peakmix.display.plots.style import (
    BAR,
    BAR_EDGE,
    COLOURS,
    INK,
    Named,
    axis_title,
    component_label,
    cycle_ticks,
    frame,
    legend,
    line_style,
)
from peakmix.errors import InputError
from peakmix.fitting import Fitted
from peakmix.inference.seasons.folded import Folded

_MOST_DOTS = 14  # in one stack


def places(fitted: Fitted, low: float, high: float) -> Floats:
    """Enough places, in the data's unit, to draw the sharpest peak."""
    axis = fitted.sample.axis
    with np.errstate(all="ignore"):
        near = Curve(fitted.solution.plan, fitted.solution.state[None], 97).x[0]
    near = (near * axis.per_radian - low) % (TAU * axis.per_radian) + low
    return np.union1d(np.linspace(low, high, 361), near[near < high])


def _curves(
    fitted: Fitted, rivals: Named, low: float, high: float
) -> list[tuple[Floats, Floats, str, dict[str, Any]]]:
    """The fit, then its rivals or else its components."""
    x = places(fitted, low, high)
    parts = fitted.mixture.component_pdfs(x)
    curves = [
        (
            x,
            parts.sum(axis=0),
            rivals[0][0] if rivals else "Fit",
            {"color": INK, "linewidth": 1.6, "zorder": 3},
        )
    ]
    for index, (name, rival) in enumerate(rivals[1:]):
        own = places(rival, low, high)
        curves.append((own, rival.mixture.pdf(own), name, line_style(index)))
    present = np.flatnonzero(parts.any(axis=1)).tolist()
    if not rivals and len(present) > 1:
        curves += [(x, parts[k], component_label(fitted, k), line_style(k)) for k in present]
    return curves


def histogram(
    ax: Axes, fitted: Fitted, rivals: Named = (), cut: float | None = None, small: bool = False
) -> None:
    axis, bars = fitted.sample.axis, bars_of(fitted, 36 if small else 72, cut)
    period = TAU * axis.per_radian
    low = float(bars.left[0]) if cut is None else cut * axis.per_radian
    high = max(low + period, float(bars.right[-1])) if cut is None else low + period
    drawn = ax.bar(
        bars.left,
        bars.observed * bars.per_case,
        bars.right - bars.left,
        align="edge",
        color=BAR,
        edgecolor=BAR_EDGE,
        linewidth=0.4,
    )
    entries: list[tuple[Any, str]] = [(drawn, "Data")]
    for x, y, label, style in _curves(fitted, rivals, low, high):
        entries.append((ax.plot(x, y, **style)[0], label))
    opens, closes = np.append(low, bars.right), np.append(bars.left, high)
    unwatched = closes - opens > 0.9 * np.median(bars.right - bars.left)
    for count, (start, end) in enumerate(zip(opens[unwatched], closes[unwatched], strict=True)):
        span = ax.axvspan(start, end, facecolor="none", edgecolor=BAR, hatch="///", linewidth=0)
        entries += [] if count else [(span, "Not watched")]
    frame(ax, axis_title(axis), density_title(fitted))
    cycle_ticks(ax, axis, low, high, (3 if axis.cycle == "year" else 2) if small else 1)
    if not small:
        legend(ax, entries)


def density_title(fitted: Fitted) -> str:
    return f"Density (per {(fitted.sample.axis.unit or 'units').removesuffix('s')})"


def overlay(ax: Axes, fits: Named, cut: float) -> None:
    """Fits, with the overlap of them all shaded."""
    axis = fits[0][1].sample.axis
    low, high = cut * axis.per_radian, (cut + TAU) * axis.per_radian
    x = np.unique(np.concatenate([places(each, low, high) for _, each in fits]))
    heights, entries = [], list[tuple[Any, str]]()
    for index, (name, each) in enumerate(fits):
        ratio = each.sample.axis.per_radian / axis.per_radian
        heights.append(each.mixture.pdf(x * ratio) * ratio)
        style = line_style(index, solid=index == 0)
        entries.append((ax.plot(x, heights[-1], **style)[0], name))
    shaded = ax.fill_between(x, np.min(heights, axis=0), color=BAR, linewidth=0)
    entries.append((shaded, "Overlap"))
    frame(ax, axis_title(axis), density_title(fits[0][1]))
    ax.set_ylim(bottom=0)
    cycle_ticks(ax, axis, low, high)
    legend(ax, entries)


def rose(ax: Axes, fitted: Fitted, rivals: Named = ()) -> None:
    """Each sector's area, and the area within each curve, is in proportion to its cases."""
    axis, polar = fitted.sample.axis, cast(PolarAxes, ax)
    unit, bars = axis.per_radian, bars_of(fitted, 24, 0.0)
    if axis.unit != "radians" or axis.about_target:
        polar.set_theta_zero_location("N")
        polar.set_theta_direction(-1)
    radii = np.sqrt(bars.observed * bars.per_case)
    curves = _curves(fitted, rivals, 0.0, TAU * unit)[: max(len(rivals), 1)]
    rim = 1.05 * max(
        radii.max(), min(math.sqrt(max(y.max() for _, y, _, _ in curves)), 2 * radii.max())
    )
    drawn = ax.bar(
        bars.left / unit,
        radii / rim,
        (bars.right - bars.left) / unit,
        align="edge",
        color=BAR,
        edgecolor=BAR_EDGE,
        linewidth=0.5,
    )
    entries: list[tuple[Any, str]] = [(drawn, "Data (by area)")]
    for x, y, label, style in curves:
        entries.append((ax.plot(x / unit, np.sqrt(y) / rim, **style)[0], label))
    ax.plot(np.linspace(0, TAU, 361), np.ones(361), color=BAR_EDGE, linewidth=0.7)

    stacks = bars_of(fitted, 120, 0.0, least=120)
    each = max(math.ceil(stacks.observed.max() / _MOST_DOTS), 1)
    dots = np.rint(stacks.observed / each).astype(np.intp)
    height = np.arange(dots.sum()) - (dots.cumsum() - dots).repeat(dots)
    points = ax.scatter(
        stacks.middle.repeat(dots) / unit, 1.035 + 0.035 * height, 5, COLOURS[0], linewidths=0
    )
    entries.append((points, "1 case" if each == 1 else f"{each:,} cases"))
    ticks, labels = axis.ticks()
    offset = {"year": 15.2, "week": 0.5}.get(axis.cycle or "", 0.0)
    ax.set_xticks((np.array(ticks) + offset) / unit % TAU, labels)
    ax.set(xlim=(0, TAU), ylim=(0, 1.05 + 0.035 * dots.max()), yticks=[])
    ax.grid(color="#E6E6E6", linewidth=0.5)
    ax.set_axisbelow(True)
    ax.spines["polar"].set_visible(False)
    legend(ax, entries, loc="upper left", bbox_to_anchor=(1.06, 1.0))


def series(ax: Axes, fitted: Fitted, rivals: Named = ()) -> None:
    """Cases over time, beside the fit: each season's own curve, or the one curve on its level."""
    own = fitted.sample.series
    if own is None:
        raise InputError("A series can be drawn only for dated times. Use the histogram.")
    run = max(len(own.start) // 700, 1)
    run = next((k for k in (1, 7, 14, 28) if k >= run), run) if own.cycle == "year" else run
    firsts = np.arange(0, len(own.start), run)
    start, end = (
        own.datetimes(own.start[firsts]),
        own.datetimes(np.maximum.reduceat(own.end, firsts)),
    )
    days = np.add.reduceat(
        (own.datetimes(own.end) - own.datetimes(own.start)) / np.timedelta64(1, "D"), firsts
    )
    per = 1.0 if own.cycle == "year" else 24.0
    gaps = np.flatnonzero(start[1:] - end[:-1] > np.timedelta64(1, "s")) + 1
    when = np.insert(start + (end - start) / 2, gaps, end[gaps - 1])

    def rate(cases: Floats) -> Floats:
        return np.insert(np.add.reduceat(cases, firsts) / (days * per), gaps, np.nan)

    drawn = ax.fill_between(
        when, rate(own.cases), step="mid", facecolor=BAR, edgecolor=BAR_EDGE, linewidth=0.4
    )
    entries: list[tuple[Any, str]] = [(drawn, "Data")]
    label = "Fit at the average covariates" if fitted.formulas else "Fit"
    for index, (name, each) in enumerate(rivals or [(label, fitted)]):
        style = line_style(index - 1) if index else {"color": INK, "linewidth": 1.2}
        entries.append(
            (
                ax.plot(when, rate(Folded(each.series or own, each.solution).expected), **style)[0],
                name,
            )
        )
    frame(ax, "Date", f"Cases per {'day' if own.cycle == 'year' else 'hour'}")
    locator = cast(Any, dates).AutoDateLocator()
    ax.xaxis.set(
        major_locator=locator, major_formatter=cast(Any, dates).ConciseDateFormatter(locator)
    )
    ax.set(xlim=(start[0], end[-1]), ylim=(0, None))
    legend(ax, entries, loc="lower left", bbox_to_anchor=(0, 1), ncols=3)
