"""A table from any source, as a header and blocks of rows."""

import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import polars as pl

from peakmix.errors import InputError
from peakmix.reading.cells import SHEET_ERROR, UNCALCULATED
from peakmix.reading.layout import name_key
from peakmix.reading.options import as_list, flag

# A block's columns are named by their place, from "0", so that no header is read as a pattern.
ROW = "row"  # the row's number as the user sees it
EXTRA = "extra"  # a cell to the right of the last column

Blocks = Iterator[tuple[pl.DataFrame, bool]]  # with whether it is the last


@dataclass(frozen=True, eq=False)
class Table:
    """The first block is held whole, and the rest is streamed once."""

    source: str
    headers: list[str]  # "" where there is none
    head: pl.DataFrame
    # Given the places of the columns needed. The last block has every column.
    rest: Callable[[list[int]], Blocks] | None = None
    other_headers: tuple[list[str], ...] = ()  # further rows of a header
    separator: str | None = None
    notes: tuple[str, ...] = ()
    doubt: str = ""  # a guess that may be the cause of a refusal, and the option that settles it
    is_frame: bool = False  # in which an empty row is a missing value, and not layout
    # By place, the rows whose cell was copied from the top of a merged range.
    merged: Mapping[int, list[int]] = field(default_factory=dict)

    def name(self, place: int) -> str:
        """A column's header, or its number from 1 if it has none."""
        return self.headers[place] or str(place + 1)

    def shown(self, places: list[int]) -> str:
        """Columns as they are listed in a message."""
        names = [repr(self.headers[p][:60]) if self.headers[p] else str(p + 1) for p in places]
        return ", ".join(names[:30]) + (f" and {len(names) - 30:,} more" if names[30:] else "")

    def pasted(self, place: int, after: str = "") -> str:
        """A column, and any text `after` it, as one word for a shell."""
        name = self.name(place)
        is_clear = self.matches(name) == [place] and name[0] != "-" and len(name) <= 60
        return shlex.quote((name if is_clear else str(place + 1)) + after)

    def matches(self, name: str | int) -> list[int]:
        """The columns that a name could mean: a header, however spelled, or a number from 1."""
        text = str(name).strip()
        for places in self._places_by_key:
            if found := places.get(name_key(text)):
                return [p for p in found if self.headers[p] == text] or found
        is_number = re.fullmatch(r"[1-9][0-9]{0,5}", text) and int(text) <= len(self.headers)
        return [int(text) - 1] if is_number else []

    def find(self, name: str | int, option: str) -> int:
        found = self.matches(name)
        if len(found) > 1:
            numbers = " or ".join(str(place + 1) for place in found)
            raise InputError(
                f"{self.source} has several columns called {name!r}. "
                f"Give {flag(option)} the number of one: {numbers}."
            )
        if not found:
            raise InputError(
                f"{self.source} has no column {name!r} for {flag(option)}. "
                f"Its columns are {self.shown(list(range(len(self.headers))))}."
            )
        return found[0]

    def listed(self, option: Any) -> list[str]:
        """The names in an option that takes a list, or text with commas."""
        return [
            name.strip()
            for item in as_list(option)
            for name in ([str(item)] if self.matches(item) else str(item).split(","))
        ]

    @cached_property
    def _places_by_key(self) -> list[dict[str, list[int]]]:
        rows = []
        for row in (self.headers, *self.other_headers):
            rows.append(places := defaultdict[str, list[int]](list))
            for place, header in enumerate(row):
                if header:
                    places[name_key(header)].append(place)
        return [dict(places) for places in rows]


def numbered(frame: pl.DataFrame, first_row: int) -> pl.DataFrame:
    return frame.hstack([pl.int_range(first_row, first_row + frame.height, eager=True).alias(ROW)])


def cell_error(source: str, row: int, column: str, problem: str) -> InputError:
    if UNCALCULATED in problem:
        problem = (
            "this is a formula that was never calculated. "
            "Open the workbook in a spreadsheet, and save it again."
        )
    elif error := re.search(SHEET_ERROR, problem):
        problem = (
            f"{error[0]} is a spreadsheet's error value. Mend its formula or, to skip such cells, "
            f"give --missing-text {shlex.quote(error[0])}."
        )
    return InputError(f"{source}, row {row}, column {column}: {problem}")
