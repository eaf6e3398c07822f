"""Fits side by side."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Unpack

from peakmix.display.contrast import contrast_page
from peakmix.display.document import Document
from peakmix.files import PathLike
from peakmix.inference import records
from peakmix.inference.contrast import contrasts, overall_test
from peakmix.inference.intervals import Request
from peakmix.results.fit import Fit
from peakmix.results.options import Options, request_of
from peakmix.results.saved import FORMAT, estimates_dict, test_dict
from peakmix.results.shown import Shown, save_plot

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes

    from peakmix.display.html import Captioned


Pairs = dict[tuple[int, int], records.Contrast]


@dataclass(frozen=True, eq=False, repr=False)
class Contrast(Shown):
    """The result of `contrast`. Each difference is the later group less the earlier."""

    fits: tuple[Fit, ...]
    names: tuple[str, ...]
    _known: dict[Request, Pairs] = field(default_factory=dict)

    @property
    def first(self) -> Fit:
        return self.fits[0]

    @property
    def second(self) -> Fit:
        return self.fits[1]

    def table(self, **options: Unpack[Options]) -> "pl.DataFrame":
        """A row for each difference, and one for the overlap.

        With three groups or more, each row also has its pair's `first`, `second` and `p_value`.
        """
        from peakmix.results.tables import estimate_rows, frame

        rows: list[dict[str, Any]] = []
        for (i, j), each in self._pairs(options).items():
            pair = {"first": self.names[i], "second": self.names[j], "p_value": each.test.p_value}
            own = estimate_rows(each.first, each.estimates)
            rows += [pair | row for row in own] if self.fits[2:] else own
        return frame(rows, ("first", "second")).drop("component", "name")

    def test(self, **options: Unpack[Options]) -> records.Test:
        """That the peak, or for counts the mean, is the same in all."""
        return overall_test(list(self._pairs(options).values()))

    def to_dict(self, **options: Unpack[Options]) -> dict[str, Any]:
        """The differences, the test and the fits, ready for `json.dump`."""
        pairs = [
            {
                "names": [self.names[i], self.names[j]],
                "notes": list(each.estimates.notes),
                **estimates_dict(each.estimates),
                "test": test_dict(each.test),
            }
            for (i, j), each in self._pairs(options).items()
        ]
        whole = {"names": list(self.names), "test": test_dict(self.test(**options)), "pairs": pairs}
        return {
            "format": FORMAT,
            **(whole if pairs[1:] else pairs[0]),
            "fits": [each.to_dict(**options) for each in self.fits],
        }

    def plot(self, ax: "Axes | None" = None, *, path: PathLike | None = None) -> "Axes":
        """The fits on one axis, saved to any `path`."""
        drawn = self._drawn(ax, path is None)
        save_plot(drawn, path)
        return drawn

    def _drawn(self, ax: "Axes | None", managed: bool) -> "Axes":
        from peakmix.display.plots.draw import draw_pair

        named = [(name, fit._fitted) for name, fit in zip(self.names, self.fits, strict=True)]
        return draw_pair(named, ax, managed)

    def _pairs(self, options: Options) -> Pairs:
        request = request_of(options, self.first._seed)
        if request not in self._known:
            fits, rankings = [e._fitted for e in self.fits], [e._ranking for e in self.fits]
            self._known[request] = contrasts(fits, rankings, request)
        return self._known[request]

    def _page(self, options: Options) -> Document:
        plain = request_of(options | {"intervals": "none"}, self.first._seed)
        own = [each._estimates(plain, None) for each in self.fits]
        return contrast_page(self._pairs(options), self.names, own)

    def _figures(self, first_only: bool) -> list["Captioned"]:
        figures: list[Captioned] = [(self._drawn(None, False), "The fits.")]
        if not first_only:
            for name, fit in zip(self.names, self.fits, strict=True):
                figures += [(drawn, f"{name}. {caption}") for drawn, caption in fit._figures(True)]
        return figures

    def _call(self) -> str:
        if self.fits[2:]:
            return "contrast(fits)"
        second = self.second._call().replace("(data", "(other", 1)
        return f"contrast(peakmix.{self.first._call()}, peakmix.{second})"
