"""A table from any source, as a header and blocks of rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

from peakmix.errors import InputError
from peakmix.reading.options import as_list, flag
from peakmix.reading.spelling import name_key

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

    def blocks(self, needed: list[int]) -> Blocks:
        """All the rows, with at least the columns at the places `needed`."""
        yield self.head, self.rest is None
        if self.rest is not None:
            yield from self.rest(needed)

    def name(self, place: int) -> str:
        """A column's header, or its number from 1 if it has none."""
        return self.headers[place] or str(place + 1)

    def shown(self, places: list[int]) -> str:
        """Columns as they are listed in a message."""
        names = [repr(self.headers[p][:60]) if self.headers[p] else str(p + 1) for p in places]
        return ", ".join(names[:30]) + (f" and {len(names) - 30:,} more" if names[30:] else "")

    def matches(self, name: str | int) -> list[int]:
        """The columns that a name could mean: a header, however spelled, or a number from 1."""
        text = str(name).strip()
        places = range(len(self.headers))
        exact = [p for p in places if self.headers[p] == text]
        for row in (self.headers, *self.other_headers):
            if found := exact or [
                p for p in places if row[p] and name_key(row[p]) == name_key(text)
            ]:
                return found
        return [p for p in places if str(p + 1) == text]

    def find(self, name: str | int, option: str) -> int:
        """The one column that a name means."""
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


def at(place: int) -> pl.Expr:
    """The column at a place."""
    return pl.col(str(place))


def text_at(place: int) -> pl.Expr:
    """The column at a place, as trimmed text with "" for an empty cell."""
    return at(place).cast(pl.String).str.strip_chars().fill_null("")


def numbered(frame: pl.DataFrame, first_row: int) -> pl.DataFrame:
    """A block with its rows' numbers."""
    return frame.with_columns(pl.int_range(first_row, first_row + frame.height).alias(ROW))


def cell_error(source: str, row: int, column: str, problem: str) -> InputError:
    """The refusal of one cell."""
    return InputError(f"{source}, row {row}, column {column}: {problem}")
