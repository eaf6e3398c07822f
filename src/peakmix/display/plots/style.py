"""The look that every figure shares, and saving one."""

import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import Formatter, MaxNLocator

from peakmix.data.axis import Axis
from peakmix.display.document import harmless
from peakmix.display.text import ticks_within
from peakmix.files import PathLike, writing
from peakmix.fitting import Fitted

Named = Sequence[tuple[str, Fitted]]

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
DASHES: tuple[Any, ...] = ((0, (5, 2)), (0, (1, 1.5)), (0, (6, 2, 1, 2)), (0, (3, 1)), (0, (8, 3)))
BAR, BAR_EDGE, INK = "#D4D4D4", "#8C8C8C", "#1A1A1A"
SIZE = (6.5, 4.0)

_OTHER_SCRIPTS = (
    "Noto Sans CJK KR",
    "NanumGothic",
    "Malgun Gothic",
    "AppleGothic",
    "Arial Unicode MS",
)
_SURNAMES = ("Cauchy", "Jones", "Kato", "Mises", "Poisson")
_FORMATS = {"png": None, "svg": {"Date": None}, "pdf": {"CreationDate": None}}


@cache
def _settings() -> dict[Any, Any]:
    installed = set(font_manager.get_font_names())
    return {
        "font.family": [
            "DejaVu Sans",
            *(name for name in _OTHER_SCRIPTS if name in installed),
            "sans-serif",
        ],
        "font.size": 9,
        "text.parse_math": False,  # a label from a file may hold dollar signs
        "text.usetex": False,
        "legend.frameon": False,
        "legend.fontsize": 8,
        "axes.titlesize": 9,
        "svg.fonttype": "none",
        "svg.hashsalt": "peakmix",
        "pdf.fonttype": 42,
    }


@contextmanager
def styled() -> Iterator[None]:
    with mpl.rc_context(_settings()), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def new_figure(size: tuple[float, float], managed: bool) -> Figure:
    """A `managed` figure belongs to pyplot, so that a notebook or `plt.show` shows it."""
    if not managed:
        return Figure(figsize=size, layout="constrained")
    import matplotlib.pyplot as plt

    return plt.figure(figsize=size, layout="constrained")


def figure_of(drawn: Figure | Axes) -> Figure:
    return drawn if isinstance(drawn, Figure) else drawn.figure.figure


def write(figure: Figure, stream: BinaryIO, kind: str) -> None:
    with styled():
        figure.savefig(stream, format=kind, dpi=300, metadata=_FORMATS[kind])


def save(drawn: Figure | Axes, path: PathLike) -> None:
    with writing(path) as stream:
        write(figure_of(drawn), stream, Path(path).suffix.lower()[1:])


def line_style(index: int, solid: bool = False) -> dict[str, Any]:
    """Lines differ in their dashes too, for printing in grey."""
    return {
        "color": COLOURS[index % len(COLOURS)],
        "linestyle": "-" if solid else DASHES[index % len(DASHES)],
        "linewidth": 1.3,
    }


def frame(ax: Axes, x_label: str, y_label: str) -> None:
    ax.set(xlabel=x_label, ylabel=y_label)
    ax.spines[["top", "right"]].set_visible(False)
    ax.yaxis.set_major_formatter(_Even())


def whole_ticks(ax: Axes) -> None:
    ax.xaxis.set_major_locator(
        MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1)
    )
    ax.xaxis.set_major_formatter(_Even())


def legend(ax: Axes, entries: list[tuple[Any, str]], **where: Any) -> None:
    """Labels are passed in, as Matplotlib would hide one that starts with an underscore."""
    handles, labels = zip(*entries, strict=True)
    ax.legend(handles, [shortened(each) for each in labels], **where)


def shortened(label: str, most: int = 44) -> str:
    label = harmless(label)
    return label if len(label) <= most else label[: most - 1] + "…"


def cycle_ticks(ax: Axes, axis: Axis, low: float, high: float, every: int = 1) -> None:
    """Months and weekdays are marked at their ends and named in between."""
    ticks = ticks_within(axis, low, high)
    ax.set_xlim(low, high)
    if axis.cycle not in ("year", "week"):
        ax.set_xticks(
            [place for place, _ in ticks[::every]], [label for _, label in ticks[::every]]
        )
        return
    half = 15.2 if axis.cycle == "year" else 0.5
    names = ticks_within(axis, low - 0.7 * half, high - 1.3 * half)[::every]
    ax.set_xticks([place + half for place, _ in names], [label for _, label in names])
    ax.set_xticks([place for place, _ in ticks], minor=True)
    ax.tick_params(axis="x", which="major", length=0, pad=6)
    ax.tick_params(axis="x", which="minor", length=3.5)


def axis_title(axis: Axis) -> str:
    if axis.cycle is not None:
        return "Day of the week" if axis.cycle == "week" else f"Time of {axis.cycle}"
    if axis.period is None:
        return "Count"
    is_clock = axis.unit == "hours" and axis.period == 24
    name = (
        "Error"
        if axis.about_target
        else "Time of day"
        if is_clock
        else "Direction"
        if axis.period == 360
        else "Angle"
        if axis.unit in ("degrees", "radians")
        else "Phase"
    )
    return name + (f" ({axis.unit})" if axis.unit not in ("degrees", None) and not is_clock else "")


def component_label(fitted: Fitted, index: int) -> str:
    """As a journal would print it: "von Mises 2"."""
    terms = fitted.model.terms
    words = re.sub("(?<=.)(?=[A-Z])", " ", type(terms[index]).__name__).split()
    family = " ".join(w if w in _SURNAMES else w.lower() for w in words)
    return terms[index].name or (
        family if fitted.model.is_alone(index) else f"{family} {index + 1}"
    )


class _Even(Formatter):
    """Ticks with the same number of decimals, and thousands set apart."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return f"{x:,.10g}"

    def format_ticks(self, values: list[float]) -> list[str]:
        largest = max(map(abs, values), default=0)
        size, mark = (1e6, " M") if largest >= 2e6 else (1.0, "")
        scaled = [value / size for value in values]
        exact = (d for d in range(12) if all(abs(round(x, d) - x) < 1e-6 * 10**-d for x in scaled))
        decimals = next(exact, 6)
        return [f"{x:,.{decimals}f}{mark}".replace("-", "−") if x else "0" for x in scaled]
