"""A block's cells as numbers. Polars converts the plain ones, and the strict parsers the rest."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from peakmix.arrays import Floats
from peakmix.errors import CellError
from peakmix.parsing.classes import parse_counts
from peakmix.parsing.compass import AngleColumn, parse_angles
from peakmix.parsing.numbers import blank_missing, decimal_mark, parse_numbers
from peakmix.reading.options import Options
from peakmix.reading.spelling import DASHES
from peakmix.reading.table import Table

# (odd cells, decimal mark, the mark to assume if the cells do not settle it) to columns of numbers
_Parse = Callable[[pl.Series, str | None, str | None], tuple[Floats, ...]]


@dataclass
class Converter:
    """Converts one table's columns, and holds each to the decimal mark that it first shows."""

    table: Table
    options: Options
    marks: dict[str, str | None] = field(default_factory=dict)
    examples: dict[str, tuple[str, float]] = field(default_factory=dict)

    def numbers(self, column: pl.Series, argument: str) -> Floats:
        """Weights or exposures."""

        def parse(odd: pl.Series, mark: str | None, assumed: str | None) -> tuple[Floats]:
            return (parse_numbers(odd, argument, mark, assumed),)

        return self._convert(column, argument, parse)[0]

    def counts(self, column: pl.Series) -> tuple[Floats, Floats]:
        """The first and last count of each class: the same array twice if there are no classes."""
        ends = self._convert(column, "values", parse_counts)
        return ends[0], ends[-1]

    def angles(self, column: pl.Series, argument: str) -> AngleColumn:
        """Angles, in which a dash can only mean that there is none."""
        parsed = []

        def parse(odd: pl.Series, mark: str | None, _: str | None) -> tuple[Floats]:
            odd = odd.set(odd.str.strip_chars().is_in(DASHES), None)
            parsed.append(parse_angles(odd, argument, mark))
            return (parsed[0].values,)

        (values,) = self._convert(column, argument, parse)
        if not parsed:
            return AngleColumn(values)
        compass = parsed[0].compass and column.cast(pl.Float64, strict=False).is_finite().sum() == 0
        return AngleColumn(values, parsed[0].in_degrees, compass)

    def with_stand_ins(self, column: pl.Series) -> pl.Series:
        """The column with the user's words for "missing" and for zero put into effect."""
        for words, meaning in ((self.options.missing_text, None), (self.options.zero_text, 0)):
            if words:
                text = column.cast(pl.String).str.strip_chars().fill_null("").str.to_lowercase()
                codes = pl.Series(words).cast(pl.Float64, strict=False).drop_nulls().to_list()
                found = text.is_in([word.lower() for word in words])
                if codes:
                    found |= text.cast(pl.Float64, strict=False).is_in(codes).fill_null(False)
                column = (
                    pl.Series(column.name, [meaning]).cast(column.dtype).zip_with(found, column)
                )
        return column

    def notes(self) -> list[str]:
        """How numbers were understood, where that is not the plain way."""
        return [
            f"In column {self.table.shown([int(name)])}, {cell!r} was read as {number:.12g}."
            for name, (cell, number) in self.examples.items()
        ]

    def _convert(self, column: pl.Series, argument: str, parse: _Parse) -> tuple[Floats, ...]:
        column = self.with_stand_ins(column)
        if column.dtype.is_numeric():
            return (column.cast(pl.Float64).to_numpy(),)
        text = column.cast(pl.String)
        mark = self.options.decimal or self.marks.get(text.name)
        mark = mark or decimal_mark(text.head(1000).str.strip_chars())
        values = _plain_numbers(text, mark)
        is_odd = ~np.isfinite(values)
        if is_odd.any() and text.has_nulls():
            is_odd &= text.is_not_null().to_numpy()
        if not is_odd.any():
            self.marks[text.name] = mark
            return (values,)

        odd = text.filter(is_odd)
        distinct = odd.unique(maintain_order=True)
        which = odd.replace_strict(distinct, pl.int_range(len(distinct), eager=True)).to_numpy()
        mark = self.marks[text.name] = mark or decimal_mark(distinct.str.strip_chars())
        assumed = None if mark else self._likely_mark(distinct, bool(np.isfinite(values).any()))
        try:
            parsed = parse(distinct, mark, assumed)
        except CellError as error:
            index = int(is_odd.nonzero()[0][(which == error.index).argmax()])
            raise CellError(_with_advice(error.problem, text[index]), index, argument) from None
        marked = distinct.str.contains(r"^[^,]*,|^\s*\d+\.\d{3}(\.|\s*$)").arg_true()
        if len(marked) and np.isfinite(number := parsed[0][marked[0]]):
            self.examples.setdefault(text.name, (distinct[marked[0]], float(number)))
        columns = tuple(values.copy() for _ in parsed)
        for filled, found in zip(columns, parsed, strict=True):
            filled[is_odd] = found[which]
        return columns

    def _likely_mark(self, odd: pl.Series, beside_whole_numbers: bool) -> str | None:
        """The decimal mark that the rest of the file implies for a column of "1.234" or "1,234"."""
        if not odd.str.contains("[.,]").any():
            return None
        if self._mark_elsewhere:
            return self._mark_elsewhere
        # Files that separate cells with commas, and workbooks, write a decimal point. But 1.234
        # among whole numbers may have been typed by someone who means a thousand times that.
        has_commas = odd.str.contains(",", literal=True).any()
        if self.table.separator is None:
            return None if has_commas else "."
        return (
            "."
            if self.table.separator == "," and (has_commas or not beside_whole_numbers)
            else None
        )

    @cached_property
    def _mark_elsewhere(self) -> str | None:
        top = self.table.head.head(1000)
        marks = {decimal_mark(blank_missing(cells)) for cells in top if cells.dtype == pl.String}
        marks.discard(None)
        return marks.pop() if len(marks) == 1 else None


def _plain_numbers(text: pl.Series, mark: str | None) -> Floats:
    """The cells that need no judgement; NaN for the others."""
    if mark == ",":
        text = text.str.replace(".", "?", literal=True).str.replace(",", ".", literal=True)
    return text.cast(pl.Float64 if mark else pl.Int64, strict=False).cast(pl.Float64).to_numpy()


def _with_advice(problem: str, cell: str) -> str:
    cell = cell.strip()
    if len(cell) > 20 or any(letter.isdigit() for letter in cell):
        return problem
    quoted = cell if cell in DASHES else repr(cell)
    return (
        f"{problem} If it means zero, give --zero-text={quoted}; "
        f"if it means not observed, give --missing-text={quoted}."
    )
