"""Taking out the rows that are not data, and writing out the cells that mean "as above"."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from peakmix.errors import InputError
from peakmix.reading.cells import as_text, narrowed, rough_numbers, text_cells
from peakmix.reading.columns import Plan
from peakmix.reading.layout.spelling import (
    NOTE,
    RULE,
    STATISTIC,
    TOTAL,
    has_figures,
    is_blank,
    is_value,
)
from peakmix.reading.options import SEPARATORS
from peakmix.reading.scan.account import Account
from peakmix.reading.scan.select import Selection
from peakmix.reading.table import EXTRA, ROW, Table, cell_error

_MOST_FOOTER_ROWS = 200


@dataclass
class Tidier:
    """Tidies a table's blocks in turn, and enters what it takes out in the `account`."""

    table: Table
    plan: Plan
    selection: Selection
    account: Account = field(default_factory=Account)
    sums: float = 0.0  # of the amounts in earlier blocks
    n_summed: int = 0

    def tidy(self, block: pl.DataFrame, is_last: bool) -> pl.DataFrame:
        """The block's rows of data."""
        if is_last:
            block = self._without_footer(block)
        block = self._without_blank_rows(self._without_labelled_rows(block))
        self._check_cells(block)
        if 0 not in self.plan.amounts and not self._first_column_has_figures:
            block = self._without_closing_sum(block, is_last)
        return block

    def _without_blank_rows(self, block: pl.DataFrame) -> pl.DataFrame:
        """A blank line between rows is only layout, but in a lone column it is a missing value."""
        width = len(self.table.headers)
        if width == 1 or block.width <= width:
            return block
        last = block[str(width - 1)]
        if self.table.rest and not last.has_nulls():
            return block
        rows = block.filter(last.is_null() if last.dtype.is_numeric() else as_text(last) == "")
        for place in range(width - 1):
            if not (rows := rows.filter(as_text(rows[str(place)]) == "")).height:
                return block
        return block.filter(~block[ROW].is_in(rows[ROW].implode()))

    def _without_labelled_rows(self, block: pl.DataFrame) -> pl.DataFrame:
        for place in dict.fromkeys([0, *self.plan.placing]):
            if (column := text_cells(block[str(place)])) is None:
                continue
            # Most cells start with a digit, and the comparisons pass over those quickly.
            cell = pl.first()
            odd = cell.is_between(pl.lit("-.", pl.String), pl.lit(":"), "left").not_()
            odd &= ~cell.is_between(pl.lit("-."), pl.lit("-:"))
            labels = (
                column.to_frame().lazy().select(cell.filter(odd).unique()).collect().to_series()
            )
            if labels.is_empty():
                continue
            kinds = {"remark": labels.str.contains(RULE) | labels.str.contains(r"^\s*#(\s|$)")}
            if place in self.plan.placing and (header := self.table.headers[place]):
                kinds["repeated header"] = labels.str.strip_chars("\ufeff ") == header
            if place in self.plan.placing or self._first_column_has_totals:
                kinds["total"] = labels.str.contains(TOTAL)
            for what, is_that in kinds.items():
                if is_that.any():
                    found = column.is_in(labels.filter(is_that).to_list()).fill_null(False)
                    self.account.leave_out(what, block[ROW].filter(found))
                    block, column = block.filter(~found), column.filter(~found)
        return block

    @cached_property
    def _first_column_has_totals(self) -> bool:
        """Beside a list of events, "total" is a category like any other, as of eclipses."""
        if not self.plan.amounts or 0 in self.selection.picking():
            return False
        return not as_text(self.table.head["0"].head(1000)).str.contains(TOTAL).all()

    @cached_property
    def _first_column_has_figures(self) -> bool:
        cells = as_text(self.table.head["0"].head(9)).to_list()
        return 2 * sum(map(has_figures, cells)) > len(cells)

    def _without_footer(self, block: pl.DataFrame) -> pl.DataFrame:
        tail = block.tail(_MOST_FOOTER_ROWS)
        columns = (as_text(tail[str(place)]).to_list() for place in range(len(self.table.headers)))
        rows = list(zip(*columns, strict=True))
        uses = Counter(row[0] for row in rows)
        kinds: list[str] = []
        for row in reversed(rows):
            kind = self._kind_of_row(row, uses[row[0]] == 1)
            if kind == "data":
                break
            kinds.insert(0, kind)
        # Rows straight below the data that are merely unreadable stay, to be skipped or refused.
        while kinds and kinds[0] == "unreadable":
            del kinds[0]
        numbers = block[ROW].tail(len(kinds)).to_list()
        for what, matching in (("total", ("total",)), ("footnote", ("footnote", "unreadable"))):
            found = [n for n, kind in zip(numbers, kinds, strict=True) if kind in matching]
            self.account.leave_out(what, found)
        return block.head(block.height - len(kinds))

    def _kind_of_row(self, row: tuple[str, ...], label_is_new: bool) -> str:
        label = next((cell for cell in row if cell), "")
        if not label:
            return "blank"
        values = [row[place] for place in self.plan.measured]
        placed = self.plan.placing and all(is_value(row[place]) for place in self.plan.placing)
        is_statistic = re.match(STATISTIC, label) and (label_is_new or not row[0])
        # Max may be a person, but then the table holds no sums.
        is_sure = re.match(TOTAL, label) or self.plan.amounts or self._first_column_has_figures
        if is_statistic and 0 not in self.selection.picking() and (is_sure or not placed):
            return "total"
        is_starred = re.match(r"\s*[*†‡]", label) and any(map(has_figures, row[1:]))
        if is_starred and (placed or self.plan.wide):
            return "data"
        if re.match(NOTE, label) or re.match(RULE, label):
            return "footnote"
        is_prose = len(re.findall(r"[^\W\d]{2,}", label)) >= 3 and not is_value(label)
        if (
            is_prose
            and not self._other_separator(row[0])
            and (self._first_column_has_figures or not any(row[1:]))
        ):
            return "footnote"
        if any(is_value(cell) or cell[:1].isdigit() for cell in values):
            return "data"
        return "data" if all(map(is_blank, values)) and sum(map(bool, row)) > 1 else "unreadable"

    def _without_closing_sum(self, block: pl.DataFrame, is_last: bool) -> pl.DataFrame:
        """Leave out a last row that, whatever its label, is the sum of all those above it."""
        if self.plan.weights is not None or not self.plan.amounts or not block.height:
            return block
        cells = (narrowed(block[str(place)]) for place in self.plan.amounts)
        numbers = (
            rough_numbers(c) if c.dtype.is_nested() else c.cast(pl.Float64, strict=False)
            for c in cells
        )
        sums = sum(each.fill_null(0).to_numpy() for each in numbers)
        assert isinstance(sums, np.ndarray)
        self.sums, self.n_summed = self.sums + sums.sum(), self.n_summed + int((sums != 0).sum())
        is_telling = self.n_summed >= (3 if self.plan.wide else 5) and sums[-1] >= 20
        if is_last and is_telling and np.isclose(self.sums, 2 * sums[-1], rtol=1e-12, atol=0):
            self.account.leave_out("total", block[ROW][-1:])
            return block[:-1]
        return block

    def _other_separator(self, cell: str) -> str | None:
        """The separator, not the file's own, that would cut a cell into a whole row."""
        width = len(self.table.headers)
        for separator in ",;\t|" if self.table.separator and width > 1 else "":
            cells = cell.split(separator)
            if (
                separator != self.table.separator
                and len(cells) == width
                and any(map(has_figures, cells))
            ):
                return separator
        return None

    def _check_cells(self, block: pl.DataFrame) -> None:
        """Refuse the rows whose cells are not where the header says."""
        table = self.table
        if EXTRA in block and (long := block.filter(as_text(block[EXTRA]) != "")).height:
            raise InputError(
                f"{table.source}, row {long[ROW][0]}: {long[EXTRA][0][:60]!r} lies to the right of "
                "the last header. Give its column a header or, if a cell holds the separator, put "
                "that cell in quotation marks."
            )
        last = block[str(max(self.plan.places))]
        if table.separator and last.has_nulls():
            short = block.filter(last.is_null() & block["0"].str.contains("[,;\t|]"))
            for cell, row in short.select("0", ROW).head(1000).rows():
                if other := self._other_separator(cell):
                    raise InputError(
                        f"{table.source}, row {row}: the separator changes to a {SEPARATORS[other]}"
                        f" in {cell[:60]!r}. Use one separator throughout."
                    )
        for place in self.plan.amounts if table.merged else ():
            if rows := set(table.merged.get(place, ())).intersection(block[ROW]):
                problem = "this number is merged over several rows. Give each row its own."
                raise cell_error(table.source, min(rows), table.shown([place]), problem)
