"""What each column of a table seems to hold, judged by its top rows."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import polars as pl

from peakmix.parsing.compass import is_direction
from peakmix.parsing.dates import looks_like_time, month_numbers, part_named
from peakmix.reading.options import Options
from peakmix.reading.spelling import CLASS, DEGREES, NOTE, NUMBER, STATISTIC, TOTAL, YEAR, is_blank
from peakmix.reading.table import Table, text_at

Content = Literal["empty", "numbers", "classes", "directions", "times", "text"]

_TOP_ROWS = 2000


@dataclass(frozen=True, eq=False)
class Profile:
    """The top rows that the user wants, without totals or notes."""

    table: Table
    options: Options
    keeps: pl.Expr

    @cached_property
    def top(self) -> pl.DataFrame:
        """Those rows, as text."""
        rows = self.table.head
        if rows.select(self.keeps.any()).item():
            rows = rows.filter(self.keeps)
        top = rows.head(_TOP_ROWS).select(text_at(p) for p in range(len(self.table.headers)))
        data = top.filter(~pl.first().str.contains(STATISTIC) & ~pl.first().str.contains(NOTE))
        return data if data.height else top

    @cached_property
    def contents(self) -> list[Content]:
        """What most of each column's cells are."""
        return [self._content(place) for place in range(len(self.table.headers))]

    @cached_property
    def parts(self) -> list[str | None]:
        """The part of a time that each header names, if any."""
        return [part_named(header) if header else None for header in self.table.headers]

    def holding(self, *contents: Content) -> list[int]:
        """The columns that hold any of these."""
        return [place for place, content in enumerate(self.contents) if content in contents]

    def cells(self, place: int) -> list[str]:
        """A column's cells that hold something."""
        stand_ins = {w.lower() for w in (*self.options.missing_text, *self.options.zero_text)}
        column = self.top[str(place)].to_list()
        return [cell for cell in column if not is_blank(cell) and cell.lower() not in stand_ins]

    def holds_years(self, place: int) -> bool:
        """Whether a column's cells are years."""
        return _mostly(YEAR, self.cells(place))

    def holds_whole_numbers(self, place: int) -> bool:
        """Whether a column could count things."""
        cells = self.cells(place)
        # One mistyped cell must not hide a short column, so that it is named later on.
        share = min(0.95, 1 - 1.5 / len(cells)) if len(cells) >= 6 else 1.0
        return _mostly(r"\d+([., '’\s]\d{3})*([.,]0+)?$|\d([.,]\d+)?[eE]\+?\d+$", cells, share)

    def year_columns(self) -> list[int]:
        """The columns of numbers that are headed by a year."""
        return [p for p in self.holding("numbers") if re.match(YEAR, self.table.headers[p])]

    def month_columns(self) -> dict[int, int]:
        """The month of each column, if the table has a column for each month."""
        headers = self.table.headers
        numbered = [p for p, header in enumerate(headers) if header.isdecimal()]
        if [headers[p].lstrip("0") for p in numbered] == [str(month) for month in range(1, 13)]:
            return dict(zip(numbered, range(1, 13), strict=True))
        if len(headers) < 12:
            return {}
        places = [
            place
            for place in self.holding("numbers", "empty")
            if headers[place] and not re.match(TOTAL, headers[place])
        ]
        # A short name can be a month in one language and something else in another.
        for start in range(min(len(places) - 11, 30)):
            twelve = places[start : start + 12]
            months = month_numbers([headers[place] for place in twelve])
            if months and len(set(months)) == 12:
                return dict(zip(twelve, months, strict=True))
        return {}

    def _content(self, place: int) -> Content:
        dtype = self.table.head.schema[str(place)]
        if dtype.is_temporal():
            return "times"
        cells = self.cells(place)
        if not cells:
            return "empty"
        cells = cells[:40] + cells[40 :: len(cells) // 40 + 1] + cells[40:][-5:]
        others = [cell for cell in cells if not re.match(NUMBER, cell)]
        if 2 * len(others) >= len(cells) or _mostly(r"\d\d?\.\d\d?\.\d|\d{4}\.\d\d?\.", cells):
            # One mistyped cell must not hide the column, so that it is named later on.
            trio = (cells[0], cells[len(cells) // 3], cells[len(cells) // 2])
            if sum(looks_like_time(pl.Series([cell])) for cell in trio) >= 2:
                is_class = _mostly(r"\d{1,3} *[-–] *\d{1,3}$", cells)
                return "classes" if is_class else "times"
        directions = [cell for cell in others if re.match(DEGREES, cell) or is_direction(cell)]
        classes = [cell for cell in others if re.match(CLASS, cell)]
        if 2 * (len(others) - len(directions) - len(classes)) > len(cells):
            return "text"
        return "directions" if directions else "classes" if classes else "numbers"


def _mostly(pattern: str, cells: list[str], share: float = 0.6) -> bool:
    return bool(cells) and sum(bool(re.match(pattern, c)) for c in cells) >= share * len(cells)
