"""A mixture by itself, with no data."""

import numpy as np
from matplotlib.axes import Axes

from peakmix.arrays import TAU
from peakmix.display.bars import trough_of
from peakmix.display.plots import cycles, style
from peakmix.fitting import Fitted


def draw_mixture(fitted: Fitted, label: str, ax: Axes | None, managed: bool) -> Axes:
    """One curve. Each call on the same axis adds another, so that settings can be compared."""
    axis, mixture = fitted.sample.axis, fitted.mixture
    with style.styled():
        ax = style.new_figure(style.SIZE, managed).add_subplot() if ax is None else ax
        drawn = len(ax.lines)
        if axis.period is None:
            mean, sd = mixture.plan.moments(mixture.plan.template[None])
            low, high = (
                min((mean - 4 * sd).min(), 0.0 if mean.min() < 50 else np.inf),
                (mean + 4 * sd).max(),
            )
            x = np.unique(np.rint(np.linspace(max(low, 0.0), max(high, 3.0), 400)))
            style.frame(ax, "Count", "Share of cases")
            style.whole_ticks(ax)
        else:
            low = ax.get_xlim()[0] if drawn else trough_of(fitted) * axis.per_radian
            x = cycles.places(fitted, low, low + TAU * axis.per_radian)
            style.frame(ax, style.axis_title(axis), cycles.density_title(fitted))
            style.cycle_ticks(ax, axis, x[0], x[-1])
        marker = "o" if len(x) <= 40 else None
        line = style.line_style(drawn, solid=not drawn)
        ax.plot(x, mixture.pdf(x), marker=marker, markersize=3, label=label, **line)
        ax.autoscale(axis="y")
        ax.set_ylim(bottom=0)
        style.legend(ax, [(each, str(each.get_label())) for each in ax.lines])
    return ax
