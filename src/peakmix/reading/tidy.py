"""Taking out the rows that are not data: totals, footnotes, rules and repeated headers."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from peakmix.errors import InputError
from peakmix.reading.plan import Plan
from peakmix.reading.spelling import NOTE, RULE, STATISTIC, TOTAL, has_figures, is_blank, is_value
from peakmix.reading.table import EXTRA, ROW, Table, at, text_at

_MOST_FOOTER_ROWS = 200


@dataclass
class Tidier:
    """Tidies a table's blocks in turn, and remembers what it took out."""

    table: Table
    plan: Plan
    wanted_totals: set[int]  # columns whose totals the user asked for
    removed: Counter[str] = field(default_factory=Counter)
    first_rows: dict[str, int] = field(default_factory=dict)

    def tidy(self, block: pl.DataFrame, is_last: bool) -> pl.DataFrame:
        """The block's rows of data."""
        if is_last:
            block = self._without_footer(block)
        block = self._without_labelled_rows(block)
        last = len(self.table.headers) - 1
        # A blank line between rows is only layout, but in a lone column it is a missing value.
        if last and str(last) in block.columns and block[str(self.plan.measured[0])].has_nulls():
            places = [int(name) for name in block.columns if name.isdigit()]
            block = block.filter(pl.any_horizontal(text_at(p) != "" for p in places))
        if EXTRA in block.columns:
            self._check_width(block)
            block = block.drop(EXTRA)
        if is_last and self.table.rest is None and self._ends_with_sum(block):
            self._record("total", block[ROW][-1:])
            block = block[:-1]
        return block

    def notes(self) -> list[str]:
        """What was taken out."""
        return [
            f"Row {self.first_rows[what]} was left out as a {what}."
            if n == 1
            else f"{n:,} rows, from row {self.first_rows[what]} on, were left out as {what}s."
            for what, n in self.removed.items()
        ]

    def _record(self, what: str, rows: Any) -> None:
        if len(rows):
            self.removed[what] += len(rows)
            self.first_rows[what] = min(self.first_rows.get(what, rows[0]), rows[0])

    def _without_labelled_rows(self, block: pl.DataFrame) -> pl.DataFrame:
        for place in dict.fromkeys([0, *self.plan.placing]):
            column = block[str(place)]
            if column.dtype != pl.String:
                continue
            # Most cells start with a digit, and the comparisons pass over those quickly.
            odd = at(place).is_between(pl.lit("-.", pl.String), pl.lit(":"), "left").not_()
            negative = at(place).is_between(pl.lit("-."), pl.lit("-:"))
            labels = (
                block.lazy()
                .select(at(place).filter(odd & ~negative).unique())
                .collect()
                .to_series()
            )
            if labels.is_empty():
                continue
            kinds = {"remark": labels.str.contains(RULE) | labels.str.contains(r"^\s*#(\s|$)")}
            if place in self.plan.placing and (header := self.table.headers[place]):
                kinds["repeated header"] = labels.str.strip_chars("\ufeff ") == header
            if place in self.plan.placing or self._first_column_has_totals():
                kinds["total"] = labels.str.contains(TOTAL)
            for what, is_that in kinds.items():
                if is_that.any():
                    found = (
                        block[str(place)].is_in(labels.filter(is_that).to_list()).fill_null(False)
                    )
                    self._record(what, block[ROW].filter(found))
                    block = block.filter(~found)
        return block

    def _first_column_has_totals(self) -> bool:
        """Beside a list of events, "total" is a category like any other, as of eclipses."""
        if not self.plan.adds_up or 0 in self.wanted_totals:
            return False
        return not self.table.head.head(1000).select(text_at(0).str.contains(TOTAL).all()).item()

    def _without_footer(self, block: pl.DataFrame) -> pl.DataFrame:
        width = len(self.table.headers)
        rows = block.tail(_MOST_FOOTER_ROWS).select(text_at(p) for p in range(width)).rows()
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
            self._record(
                what, [n for n, kind in zip(numbers, kinds, strict=True) if kind in matching]
            )
        return block.head(block.height - len(kinds))

    def _kind_of_row(self, row: tuple[str, ...], label_is_new: bool) -> str:
        label = next((cell for cell in row if cell), "")
        if not label:
            return "blank"
        values = [row[place] for place in self.plan.measured]
        placed = self.plan.placing and all(is_value(row[place]) for place in self.plan.placing)
        if (
            re.match(STATISTIC, label)
            and (label_is_new or not row[0])
            and 0 not in self.wanted_totals
        ):
            # Max may be a person, but then the table holds no sums.
            is_sure = (
                re.match(TOTAL, label) or self.plan.adds_up or self._first_column_has_figures()
            )
            if is_sure or not placed:
                return "total"
        if (
            re.match(r"\s*[*†‡]", label)
            and any(map(has_figures, row[1:]))
            and (placed or self.plan.wide)
        ):
            return "data"
        if re.match(NOTE, label) or re.match(RULE, label):
            return "footnote"
        is_prose = len(re.findall(r"[^\W\d]{2,}", label)) >= 3 and not is_value(label)
        if is_prose and (self._first_column_has_figures() or not any(row[1:])):
            return "footnote"
        if any(is_value(cell) or cell[:1].isdigit() for cell in values):
            return "data"
        return "data" if all(map(is_blank, values)) and sum(map(bool, row)) > 1 else "unreadable"

    def _first_column_has_figures(self) -> bool:
        cells = self.table.head.head(9).select(text_at(0)).to_series().to_list()
        return 2 * sum(map(has_figures, cells)) > len(cells)

    def _ends_with_sum(self, block: pl.DataFrame) -> bool:
        """Whether the last row, whatever its label, is the sum of the rows above it."""
        summed = list(self.plan.wide) or (self.plan.placing if self.plan.kind == "counts" else [])
        if block.height < 5 or not summed or 0 in summed or self.plan.weights is not None:
            return False
        if has_figures(block.tail(1).select(text_at(0)).item()):
            return False
        numbers = block.select(at(p).cast(pl.Float64, strict=False).fill_null(0) for p in summed)
        above, last = numbers.to_numpy()[:-1], numbers.to_numpy()[-1]
        is_telling = np.count_nonzero(above) >= 4 and last.sum() >= 20
        return bool(is_telling and np.allclose(above.sum(axis=0), last, rtol=1e-12))

    def _check_width(self, block: pl.DataFrame) -> None:
        if block[EXTRA].null_count() < block.height:
            long = block.filter(pl.col(EXTRA).str.strip_chars() != "")
            if long.height:
                raise InputError(
                    f"{self.table.source}, row {long[ROW][0]}: {long[EXTRA][0][:60]!r} lies to the "
                    "right of the last header. Give its column a header or, if a cell holds the "
                    "separator, put that cell in quotation marks."
                )
