"""A column of text as times."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from peakmix.arrays import Ints
from peakmix.errors import CellError
from peakmix.parsing.dates.from_parts import assemble
from peakmix.parsing.dates.parts import Parts
from peakmix.parsing.dates.shapes import Layout, layout_of
from peakmix.parsing.dates.stamps import Stamps, Style
from peakmix.parsing.numbers import MISSING_WORDS

if TYPE_CHECKING:
    import polars as pl

_TO_SHAPE = bytes.maketrans(b"123456789", b"0" * 9)
_NOT_DIGITS = bytes(set(range(256)) - set(b"0123456789"))
_NUMBER = re.compile(r"[+-]?(0+[.,]?0*|[.,]0+)([eE][+-]?0+)?")
_MONTH_AND_YEAR = ("00.0000", "0000.00")
_COMPACT = ("0" * 8, "0" * 12, "0" * 14)
_EXAMPLES = "2020-03-15, 2020-03, 2020-W11, Mar, 14:30 or 2020-03-15 14:30"


@dataclass(frozen=True, eq=False)
class ShapedText:
    """A column split into its shapes and its digits."""

    text: pl.Series
    shapes: list[str | None]  # (shape,) in order of first use; None for a missing value
    shape_of_row: Ints  # (row,)
    digits: bytes  # every row's digits, end to end

    @classmethod
    def of(cls, text: pl.Series) -> ShapedText:
        cells = text.fill_null("").to_list()
        joined = "\0".join(cells)
        if joined.count("\0") >= len(cells):
            joined = "\0".join(cell.replace("\0", "?") for cell in cells)
        data = unicodedata.normalize("NFKC", joined).encode()
        shapes = data.translate(_TO_SHAPE).split(b"\0")
        number = {shape: i for i, shape in enumerate(dict.fromkeys(shapes))}
        trimmed = (shape.decode().strip() for shape in number)
        return cls(
            text,
            [None if shape.lower() in MISSING_WORDS else shape for shape in trimmed],
            np.fromiter(map(number.__getitem__, shapes), np.intp, len(cells)),
            data.translate(None, _NOT_DIGITS),
        )

    def is_numbers(self, style: Style) -> bool:
        """Whether the column starts as plain numbers, as opposed to 20200315 or 03.2020."""
        first = next((shape for shape in self.shapes if shape is not None), "")
        if first in _COMPACT:
            return False
        if style.cycle != "day" and first in _MONTH_AND_YEAR:
            return False
        return _NUMBER.fullmatch(first) is not None

    def stamps(self, style: Style) -> Stamps:
        """The times, if every cell is one and all are of one kind."""
        layouts = self._layouts()
        known = [layout for layout in layouts if layout]
        if not known:
            nothing = np.zeros(len(self.text), dtype=np.int64)
            return Stamps(nothing, nothing > 0, "day", style)
        names = max((layout.names for layout in known), key=lambda n: (n == "time", n == "hour"))
        stamps = assemble(self._parts(layouts), names, known[0].repeats, style)
        for number, layout in enumerate(layouts):
            if layout and layout.names == "day" != names:
                return replace(stamps, bare_date=self._first_row(number))
        return stamps

    def _first_row(self, shape_number: int) -> int:
        return int((self.shape_of_row == shape_number).argmax())

    def _layouts(self) -> list[Layout | None]:
        layouts: list[Layout | None] = []
        first_of_kind: dict[tuple[object, ...], int] = {}
        for number, shape in enumerate(self.shapes):
            layouts.append(layout := None if shape is None else layout_of(shape))
            if shape is None:
                continue
            problem = f"is not a date or time that can be read. Write it like {_EXAMPLES}."
            if layout:
                span = "day" if layout.names in ("hour", "time") else layout.names
                first_of_kind.setdefault((span, layout.repeats, "beside" in layout.digits), number)
                if len(first_of_kind) == 1:
                    continue
                other = self.text[self._first_row(min(first_of_kind.values()))]
                problem = f"is not the same kind of time as {other!r}. Use one kind throughout."
            row = self._first_row(number)
            raise CellError(f"{self.text[row][:60]!r} {problem}", row)
        return layouts

    def _parts(self, layouts: list[Layout | None]) -> Parts:
        digits = np.frombuffer(self.digits, np.uint8) - ord("0")
        n_digits = np.array([(shape or "").count("0") for shape in self.shapes])[self.shape_of_row]
        starts = n_digits.cumsum() - n_digits
        order = self.shape_of_row.argsort(kind="stable")
        ends = np.bincount(self.shape_of_row).cumsum().tolist()
        present = np.array([layout is not None for layout in layouts])[self.shape_of_row]
        parts = Parts(present, self.text)
        for layout, start, end in zip(layouts, [0, *ends], ends, strict=False):
            if layout is None:
                continue
            rows = order[start:end]
            row_starts = starts[rows]
            for part, value in layout.given.items():
                parts.put(part, rows, value)
            for part, (first, length) in layout.digits.items():
                number = digits[first:][row_starts].astype(np.int32)
                for place in range(first + 1, first + length):
                    number = number * 10 + digits[place:][row_starts]
                parts.put(part, rows, number)
        return parts
