"""Choosing a figure for a fit, a comparison, a contrast or groups."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from peakmix.arrays import TAU
from peakmix.display.bars import trough_of
from peakmix.display.plots import checks, counts, cycles
from peakmix.display.plots.style import SIZE, Named, new_figure, shortened, styled
from peakmix.errors import InputError
from peakmix.fitting import Fitted
from peakmix.inference.records import Ranking

MOST_PANELS = 60
_MOST_RIVALS = 4
_CHECKS = {"pp": checks.pp, "residuals": checks.residuals, "trace": checks.trace}
_OF_COUNTS = {"rootogram": counts.rootogram, "shifts": counts.shifts}
_OF_CYCLES = {"rose": cycles.rose, "series": cycles.series}


def rivals_of(ranking: Ranking) -> list[tuple[str, Fitted]]:
    regular = [each for each in ranking.entries if each.fitted.solution.status != "degenerate"]
    return [(each.name, each.fitted) for each in (regular or ranking.entries)[:_MOST_RIVALS]]


def usual_kind(fitted: Fitted) -> str:
    axis = fitted.sample.axis
    is_direction = axis.kind == "angles" and axis.period in (360, TAU) and not axis.about_target
    return "rose" if is_direction else "histogram"


def draw_fit(
    fitted: Fitted, kind: str | None, ax: Axes | None, managed: bool, rivals: Named = ()
) -> Axes:
    """`rivals` starts with the fit itself."""
    if kind is None:
        kind = usual_kind(fitted) if ax is None else "rose" if ax.name == "polar" else "histogram"
    own = _OF_CYCLES if fitted.model.circular else _OF_COUNTS
    if kind not in (kinds := ["histogram", *own, *_CHECKS]):
        raise InputError(
            f"The plots of {fitted.sample.axis.kind} are {', '.join(kinds)}; not {kind!r}."
        )
    if ax is not None and (ax.name == "polar") != (kind == "rose"):
        raise InputError('A rose, and only a rose, needs an axis made with projection="polar".')
    with styled():
        if ax is None:
            size = {"rose": (6.5, 4.6), "pp": (4.2, 4.0)}.get(kind, SIZE)
            ax = new_figure(size, managed).add_subplot(
                projection="polar" if kind == "rose" else None
            )
        if kind in _OF_CYCLES:
            _OF_CYCLES[kind](ax, fitted, rivals)
        elif kind == "histogram":
            (cycles.histogram if fitted.model.circular else counts.histogram)(ax, fitted, rivals)
        else:
            (_CHECKS | _OF_COUNTS)[kind](ax, fitted)
    return ax


def draw_pair(fits: Named, ax: Axes | None, managed: bool) -> Axes:
    with styled():
        ax = new_figure(SIZE, managed).add_subplot() if ax is None else ax
        if fits[0][1].model.circular:
            cycles.overlay(ax, fits, _shared_cut(fits))
        else:
            counts.overlay(ax, fits)
    return ax


def draw_panels(fits: Named, managed: bool) -> Figure:
    """A small histogram for each group."""
    if not 0 < len(fits) <= MOST_PANELS:
        raise InputError(
            f"A figure has 1 to {MOST_PANELS} panels, and there are {len(fits):,} fitted groups. "
            "Choose some, as with --where."
        )
    columns = min(math.ceil(math.sqrt(len(fits))), 4)
    rows, cut = math.ceil(len(fits) / columns), _shared_cut(fits)
    with styled():
        figure = new_figure(
            (7.2, min(1.55, 7.0 / columns) * rows + (0.5 if rows > 2 else 1.4)), managed
        )
        for index, (name, fitted) in enumerate(fits):
            ax = figure.add_subplot(rows, columns, index + 1)
            if fitted.model.circular:
                cycles.histogram(ax, fitted, cut=cut, small=True)
            else:
                counts.histogram(ax, fitted, small=True)
            titles = (
                ax.get_xlabel().partition(" (")[0]
                if not fitted.model.circular
                else ax.get_xlabel(),
                ax.get_ylabel(),
            )
            ax.set(xlabel="", ylabel="", title=shortened(name, 100 // columns))
            ax.tick_params(labelsize=7)
            ax.locator_params(axis="y", nbins=3)
        figure.supxlabel(titles[0], fontsize=9)
        figure.supylabel(titles[1], fontsize=9)
    return figure


def _shared_cut(fits: Named) -> float:
    """The tick nearest the fits' typical trough, so that every panel has the same axis."""
    axis = fits[0][1].sample.axis
    if axis.period is None or axis.about_target:
        return -math.pi
    trough = np.exp(1j * np.array([trough_of(each) for _, each in fits])).sum()
    ticks = np.array(axis.ticks()[0]) / axis.per_radian
    return float(ticks[(np.exp(-1j * ticks) * trough).real.argmax()])
