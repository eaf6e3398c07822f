"""Documents as HTML: a fragment for a notebook, or one self-contained page."""

import base64
import io
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

import jinja2

from peakmix.display.document import Document, harmless
from peakmix.display.plots import draw, style
from peakmix.fitting import Fitted
from peakmix.inference.records import Ranking
from peakmix.version import __version__

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Captioned = tuple["Figure | Axes", str]

_CAPTIONS = {
    "rose": "The data as sectors true to area and as stacked dots, with the fitted density.",
    "histogram": "The data, with the fitted mixture and its components.",
    "series": "The cases over time, with the fitted curve of each cycle.",
    "rootogram": "Bars that end far from the line at 0 are counts that the model misses.",
    "shifts": "The best log-likelihood at each value of an unknown shift.",
    "residuals": "Observed less expected cases, in units of their chance variation.",
    "trace": "The log-likelihood at each iteration of EM.",
}


def figures_of(
    fitted: Fitted, ranking: Ranking | None, first_only: bool = False
) -> list[Captioned]:
    if fitted.solution.status == "degenerate":
        return []
    kinds = [draw.usual_kind(fitted), "histogram"]
    kinds += ["series"] * (fitted.sample.series is not None)
    kinds += ["shifts"] * bool(len(fitted.solution.plan.shift_slots))
    kinds += ["residuals" if fitted.model.circular else "rootogram"]
    kinds += ["trace"] * (fitted.solution.trace is not None)
    wanted = list(dict.fromkeys(kinds))[: 1 if first_only else None]
    figures: list[Captioned] = [
        (draw.draw_fit(fitted, kind, None, False), _CAPTIONS[kind]) for kind in wanted
    ]
    if ranking is not None and len(ranking.entries) > 1 and not first_only:
        ax = draw.draw_fit(fitted, "histogram", None, False, draw.rivals_of(ranking))
        figures.insert(1, (ax, "The leading models, best first."))
    return figures


def as_html(document: Document, figures: Sequence[Captioned], command: str | None = None) -> str:
    """With the `command` that repeats it, a whole page; without, a fragment."""
    images = [(_image(each), caption) for each, caption in figures]
    template = _templates().get_template("fragment.html" if command is None else "report.html")
    return template.render(document=document, images=images, command=command, version=__version__)


def _image(drawn: "Figure | Axes") -> str:
    stream = io.BytesIO()
    style.write(style.figure_of(drawn), stream, "svg")
    return base64.b64encode(stream.getvalue()).decode()


@cache
def _templates() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("peakmix.display"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: harmless(value) if type(value) is str else value,
    )
