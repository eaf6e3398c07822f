"""Two fits side by side."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Unpack

from peakmix.display.document import Document
from peakmix.display.pages import contrast_page
from peakmix.files import PathLike
from peakmix.inference import records
from peakmix.inference.contrast import contrast
from peakmix.inference.intervals import Request
from peakmix.results.fit import Fit
from peakmix.results.options import Options, request_of
from peakmix.results.saved import FORMAT, estimates_dict, test_dict
from peakmix.results.shown import Shown, save_plot

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes

    from peakmix.display.html import Captioned


@dataclass(frozen=True, eq=False, repr=False)
class Contrast(Shown):
    """The result of `contrast`. Differences are the second less the first."""

    first: Fit
    second: Fit
    names: tuple[str, str]
    _known: dict[Request, records.Contrast] = field(default_factory=dict)

    def table(self, **options: Unpack[Options]) -> "pl.DataFrame":
        """A row for each difference, and one for the overlap."""
        from peakmix.results.tables import estimate_rows, frame

        return frame(estimate_rows(self.first._fitted, self._record(options).estimates)).drop(
            "component", "name"
        )

    def test(self, **options: Unpack[Options]) -> records.Test:
        """That the peak, or for counts the mean, is the same in both."""
        return self._record(options).test

    def to_dict(self, **options: Unpack[Options]) -> dict[str, Any]:
        """The differences, the test and both fits, ready for `json.dump`."""
        record = self._record(options)
        return {
            "format": FORMAT,
            "names": list(self.names),
            "notes": list(record.estimates.notes),
            **estimates_dict(record.estimates),
            "test": test_dict(record.test),
            "fits": [each.to_dict(**options) for each in (self.first, self.second)],
        }

    def plot(self, ax: "Axes | None" = None, *, path: PathLike | None = None) -> "Axes":
        """Both fits on one axis, saved to any `path`."""
        drawn = self._drawn(ax, path is None)
        save_plot(drawn, path)
        return drawn

    def _drawn(self, ax: "Axes | None", managed: bool) -> "Axes":
        from peakmix.display.plots.draw import draw_pair

        return draw_pair(
            list(zip(self.names, (self.first._fitted, self.second._fitted), strict=True)),
            ax,
            managed,
        )

    def _record(self, options: Options) -> records.Contrast:
        request = request_of(options, self.first._seed)
        if request not in self._known:
            self._known[request] = contrast(self.first._fitted, self.second._fitted, request)
        return self._known[request]

    def _page(self, options: Options) -> Document:
        both = [
            each._summary(options | {"intervals": "none"}, False).estimates
            for each in (self.first, self.second)
        ]
        return contrast_page(self._record(options), self.names, both)

    def _figures(self, first_only: bool) -> list["Captioned"]:
        figures: list[Captioned] = [(self._drawn(None, False), "The two fits.")]
        if not first_only:
            for name, fit in zip(self.names, (self.first, self.second), strict=True):
                figures += [(drawn, f"{name}. {caption}") for drawn, caption in fit._figures(True)]
        return figures

    def _call(self) -> str:
        second = self.second._call().replace("(data", "(other", 1)
        return f"contrast(peakmix.{self.first._call()}, peakmix.{second})"
