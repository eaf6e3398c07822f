"""Documents and small charts as plain text."""

import textwrap
import unicodedata

import numpy as np

from peakmix.data.axis import Axis, figure
from peakmix.display.bars import Bars, bars_of
from peakmix.display.document import Document, Table, harmless
from peakmix.fitting import Fitted

_WIDTH = 88
_CHART_COLUMNS, _CHART_ROWS = 72, 7
_EIGHTHS = " ▁▂▃▄▅▆▇█"


def as_text(document: Document, charted: Fitted | None = None) -> str:
    blocks = [
        "\n".join(map(_wrapped, document.sources)),
        _wrapped(document.answer),
        "\n".join(_wrapped(line, "", "  ") for line in document.details),
    ]
    if charted is not None and charted.solution.status != "degenerate":
        blocks.append(_chart(charted))
    for section in document.sections:
        lines = [] if section.table is None else _table(section.table)
        lines += [_wrapped(point, "  - ", "    ") for point in section.points]
        if lines:
            blocks.append("\n".join([harmless(section.title), *lines]))
    return "\n\n".join(filter(None, blocks))


def _wrapped(text: str, first: str = "", later: str = "") -> str:
    return textwrap.fill(
        harmless(text),
        _WIDTH,
        initial_indent=first,
        subsequent_indent=later,
        break_long_words=False,
        break_on_hyphens=False,
    )


def _cells_wide(text: str) -> int:
    return len(text) + (
        0 if text.isascii() else sum(unicodedata.east_asian_width(c) in "WF" for c in text)
    )


def _table(table: Table) -> list[str]:
    rows = [[harmless(cell) for cell in row] for row in (table.headers, *table.rows)]
    widths = [
        max(_cells_wide(row[i]) for row in rows if len(row) > max(i, 1))
        for i in range(len(table.headers))
    ]
    indent = "    " if any(len(row) == 1 for row in rows) else "  "
    lines = []
    for row in rows:
        gaps = [" " * (width - _cells_wide(cell)) for cell, width in zip(row, widths, strict=False)]
        cells = [
            gap + cell if i in table.numeric else cell + gap
            for i, (cell, gap) in enumerate(zip(row, gaps, strict=False))
        ]
        lines.append(f"  {row[0]}" if len(row) == 1 else (indent + "  ".join(cells)).rstrip())
    return lines


def _chart(fitted: Fitted) -> str:
    bars = bars_of(fitted, _CHART_COLUMNS)
    columns = len(bars.left) * max(min(_CHART_COLUMNS // len(bars.left), 6), 1)
    low, high = float(bars.left[0]), float(bars.right[-1])
    places = low + (np.arange(columns) + 0.5) * (high - low) / columns
    bar = np.searchsorted(bars.right, places).clip(0, len(bars.left) - 1)
    heights = np.array([bars.observed, bars.expected]) * bars.per_case
    data, fit = (
        heights[:, bar]
        * (_CHART_ROWS / (heights.max() or 1.0))
        * (places > bars.left[bar] - (high - low) / columns)
    )
    marked = np.zeros(columns, bool)
    marked[abs(places[:, None] - bars.middle).argmin(axis=0)] = True
    lines = []
    for row in reversed(range(_CHART_ROWS)):
        cells = [_EIGHTHS[eighth] for eighth in np.rint((data - row).clip(0, 1) * 8).astype(int)]
        for column in np.flatnonzero(
            marked & (np.minimum(fit, _CHART_ROWS - 0.5) // 1 == row) & (fit > 0.06)
        ):
            cells[column] = "•"
        lines.append("".join(cells))
    lines.append(_scale(fitted.sample.axis, bars, columns))
    beyond = f"; {bars.beyond:,.12g} beyond the last bar" * (bars.beyond > 0)
    lines.append(f"(bars: data; dots: fit{beyond})")
    return "\n".join(f"  {line}".rstrip() for line in lines)


def ticks_within(axis: Axis, low: float, high: float) -> list[tuple[float, str]]:
    """The axis's own ticks, repeated round the cycle, from `low` to `high`."""
    period, ticks = axis.period or 0.0, list(zip(*axis.ticks(), strict=True))
    repeated = [(place + turn * period, label) for turn in (-1, 0, 1, 2) for place, label in ticks]
    return [tick for tick in repeated if low - 1e-6 * period <= tick[0] <= high + 1e-6 * period]


def _scale(axis: Axis, bars: Bars, columns: int) -> str:
    low, high = float(bars.left[0]), float(bars.right[-1])
    if axis.period is None:
        ticks = [
            ((a + 0.5 if b - a > 1 else (a + b) / 2), figure(a + 0.5))
            for a, b in zip(bars.left, bars.right, strict=True)
        ]
        ticks[-1] = (ticks[-1][0], ticks[-1][1] + "+" * bars.open_ended)
    else:
        ticks = ticks_within(axis, low, high)
    line = ""
    for place, label in ticks:
        column = int((place - low) / (high - low) * columns + 0.3)
        if column < columns and (not line or column > len(line) + (axis.period is None)):
            line = line.ljust(column) + label
    return line
