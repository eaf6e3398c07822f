"""Cells that mean "as above": ditto marks, and labels that are written only where they change."""

import polars as pl

from peakmix.reading.cells import as_text, text_cells
from peakmix.reading.table import Table


class Repeats:
    """Fills a table's blocks in turn. Only the columns `labels` may leave a repeat empty."""

    def __init__(self, table: Table, labels: set[int]) -> None:
        self.table, self.labels = table, labels
        self.marks: dict[int, str | None] = {}  # how each column writes a repeat, if it does
        self.above: dict[int, pl.Series] = {}
        self.notes: list[str] = []

    def filled(self, column: pl.Series) -> pl.Series:
        place = int(column.name)
        if self.marks.get(place) is None:
            self.marks[place] = mark = self._mark(column, is_first=place not in self.marks)
            if mark is not None:
                what, shown = "a ditto mark" if mark else "an empty cell", self.table.shown([place])
                self.notes.append(f"In column {shown}, {what} was read as the cell above it.")
        if self.marks[place] is None:
            self.above[place] = column.tail(1)
            return column
        cells = pl.concat([self.above.get(place, column.clear()), column])
        own = pl.int_range(len(cells), eager=True).set(as_text(cells) == self.marks[place], None)
        cells = cells.gather(own.fill_null(strategy="forward").fill_null(0))
        self.above[place] = cells.tail(1)
        return cells.tail(len(column))

    def _mark(self, column: pl.Series, is_first: bool) -> str | None:
        if (text := text_cells(column)) is not None and (text == '"').any():
            return '"'
        cells = as_text(column.head(10_000 * (is_first and int(column.name) in self.labels)))
        written = cells.filter(cells != "")
        if len(cells) < 3 or not cells[0] or cells[1] or 2 * len(written) > len(cells):
            return None
        return "" if (written != written.shift()).all() else None
