"""Cells that mean "as above": ditto marks, and labels that are written only where they change."""

from dataclasses import dataclass, field

import polars as pl

from peakmix.reading.cells import as_text, text_cells
from peakmix.reading.table import Table

_DITTO = '"'


@dataclass
class Repeats:
    """Fills a table's blocks in turn. Only the columns `labels` may leave a repeat empty."""

    table: Table
    labels: set[int]
    # For each column that has repeats: how they are written, and its last cell so far.
    found: dict[int, tuple[str, pl.Series]] = field(default_factory=dict)
    is_first: bool = True

    def filled(self, column: pl.Series) -> pl.Series:
        """The column with each repeat written out."""
        place = int(column.name)
        if self.is_first and (mark := self._mark(column)) is not None:
            self.found[place] = (mark, column.clear())
        if place not in self.found:
            return column
        mark, above = self.found[place]
        cells = pl.concat([above, column])
        own = pl.int_range(len(cells), eager=True).set(as_text(cells) == mark, None)
        cells = cells.gather(own.fill_null(strategy="forward").fill_null(0))
        self.found[place] = (mark, cells.tail(1))
        return cells[len(above) :]

    def notes(self) -> list[str]:
        """Which columns were filled."""
        return [
            f"In column {self.table.shown([place])}, {'a ditto mark' if mark else 'an empty cell'} "
            "was read as the cell above it."
            for place, (mark, _) in self.found.items()
        ]

    def _mark(self, column: pl.Series) -> str | None:
        if (text := text_cells(column)) is not None and (text == _DITTO).any():
            return _DITTO
        if int(column.name) not in self.labels:
            return None
        cells = as_text(column.head(10_000))
        written = cells.filter(cells != "")
        starts_filled = len(cells) > 2 and cells[0] != "" and cells[1] == ""
        changes = (written != written.shift()).all() and 2 * len(written) <= len(cells)
        return "" if starts_filled and changes else None
