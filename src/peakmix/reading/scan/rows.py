"""One source, opened and planned, as batches of tidy rows."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import polars as pl

from peakmix.errors import InputError
from peakmix.reading.cells import as_text, narrowed, stacked
from peakmix.reading.columns import Plan, Profile, make_plan
from peakmix.reading.options import Options
from peakmix.reading.scan.account import FILTERED
from peakmix.reading.scan.convert import Converter, naming_cells
from peakmix.reading.scan.doubts import TotalsWatch, refuse_calms
from peakmix.reading.scan.repeats import Repeats
from peakmix.reading.scan.select import Selection
from peakmix.reading.scan.tidy import Tidier
from peakmix.reading.sources import Source, open_table
from peakmix.reading.table import ROW, Table

# Rows are tallied in batches of several blocks, so that each of many groups has some to tally.
BATCH_ROWS = 1 << 18


class Rows:
    """A batch's columns are those of `plan`, in which a wide table has been made long."""

    def __init__(self, table: Table, options: Options) -> None:
        if not table.head.height or not table.headers:
            raise InputError(f"{table.source} has no rows of values: there are no data.")
        self.table, self.selection = table, (selection := Selection.of(table, options))
        self.profile = Profile(table, options, selection.kept(selection.marked(table.head)))
        self.written = plan = make_plan(self.profile, selection.labels)
        if selection.season_at is not None and plan.kind != "times":
            raise InputError(f"--by season needs dates, but the data are {plan.kind}.")
        refuse_calms(self.profile, plan, selection)
        self.plan = _long_plan(plan, len(table.headers)) if plan.wide else plan
        more = [plan.across or "header", "cases"] if plan.wide else []
        self.converter = Converter(replace(table, headers=[*table.headers, *more]), options)
        self.tidier = Tidier(table, plan, selection)
        self.account = self.tidier.account
        self.account.is_wide = bool(plan.wide)
        coarse = [plan.parts[part] for part in ("year", "date") if part in plan.parts]
        self.repeats = Repeats(table, {*selection.labels, *coarse[: len(self.plan.parts) - 1]})
        self.totals = TotalsWatch(selection, {})

    def batches(self, size: Callable[[], int] = int) -> Iterator[pl.DataFrame]:
        """The rows of data, marked by the selection, at least `size()` at a time."""
        plan, selection = self.written, self.selection
        used = {*plan.places, *plan.covariates.values(), *selection.places}
        needed = sorted({0, *used})
        held: list[pl.DataFrame] = []
        for block, is_last in self.table.blocks(needed):
            block = self.tidier.tidy(block, is_last)
            filled = {str(place): self.repeats.filled(block[str(place)]) for place in used}
            block = pl.DataFrame(block.to_dict() | filled)
            if self.repeats.is_first:
                first = selection.kept(selection.marked(block))
                self.totals = TotalsWatch.of(self.profile, plan, selection, first)
                needed[:] = sorted({*needed, *self.totals.totals})  # before `blocks` reads on
                self.repeats.is_first = False
            held.append(pl.DataFrame([block[name] for name in (*map(str, needed), ROW)]))
            if is_last or sum(map(len, held)) * max(len(plan.wide), 1) >= max(size(), BATCH_ROWS):
                batch, held = pl.DataFrame(map(narrowed, pl.concat(held))), []
                yield self._selected(batch)

    def notes(self) -> list[str]:
        """What was assumed of the table, once it has been read."""
        doubt = [self.table.doubt] if self.table.doubt else []
        return [*self.table.notes, *doubt, *self.repeats.notes(), *self.converter.notes()]

    def _selected(self, batch: pl.DataFrame) -> pl.DataFrame:
        def numbers(column: pl.Series) -> pl.Series:
            with naming_cells(self.table, batch, int(column.name)):
                return pl.Series(self.converter.numbers(column, "where"), nan_to_null=True)

        batch = self.selection.marked(batch, numbers)
        kept = self.selection.kept(batch)
        self.account.kept += kept.height
        self.account.left_out[FILTERED] += batch.height - kept.height
        self.totals.watch(kept)
        return self._long(kept) if self.written.wide else batch

    def _long(self, rows: pl.DataFrame) -> pl.DataFrame:
        """A row for each cell of a wide table, one column after another."""
        wide, width = self.written.wide, len(self.table.headers)
        cells = stacked([rows[str(place)] for place in wide]).alias(str(width + 1))
        with naming_cells(self.table, rows, *wide):
            cases = pl.Series(self.converter.amounts(cells, "weights"), nan_to_null=True)
        order = pl.int_range(len(cells), eager=True)
        headers = pl.Series(list(wide.values())).gather(order // max(rows.height, 1))
        others = pl.DataFrame(c for c in rows if not (c.name.isdigit() and int(c.name) in wide))
        long = others[order % max(rows.height, 1)].hstack(
            [headers.alias(str(width)), cases.alias(cells.name)]
        )
        # Such tables keep a column for the week 53 that few years have, and 99 for the unknown.
        is_spare = as_text(headers).str.contains(r"(^|\D)(53|99)$") & ~headers.str.contains(
            r"\d[-/.]\d"
        )
        return long.filter(~(is_spare & cases.is_null()))


@contextmanager
def open_rows(source: Source, options: Options) -> Iterator[Rows]:
    """The rows of a source."""
    with open_table(source, options) as table, with_doubt(table.doubt):
        yield Rows(table, options)


@contextmanager
def with_doubt(doubt: str) -> Iterator[None]:
    """Add to any refusal a guess that may be its cause."""
    try:
        yield
    except InputError as refusal:
        if not doubt:
            raise
        raise InputError(f"{refusal}  ({doubt})") from None


def _long_plan(plan: Plan, width: int) -> Plan:
    if plan.across is None:
        return replace(plan, wide={}, value=width, weights=width + 1)
    return replace(plan, wide={}, parts={**plan.parts, plan.across: width}, weights=width + 1)
