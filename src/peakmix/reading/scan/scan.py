"""One source, streamed into a tally for each group. This is the piece of work for an executor."""

from typing import Any

import polars as pl
import polars.selectors as cs

from peakmix.errors import InputError
from peakmix.limits import MAX_GROUPS
from peakmix.reading.columns.week_ends import are_ends
from peakmix.reading.layout import name_key
from peakmix.reading.options import ReadOptions
from peakmix.reading.rows import Key, TableRows
from peakmix.reading.scan.tallies import Tally, covariates, tally_groups
from peakmix.reading.scan.time_tally import LABEL, TimeTally
from peakmix.reading.sources import Source, open_table
from peakmix.reading.table import ROW
from peakmix.work import doing

_ROWS_PER_GROUP = 300
_MOST_BATCH_ROWS = 1 << 22
_MOST_LABELS = 50


class Scan:
    """What was read from one source, and from any that it absorbs."""

    def __init__(self, source: Source, options: ReadOptions, alone: bool) -> None:
        """Rows are kept if the source is small and read `alone`, or if they have covariates."""
        self.keys: set[Key] = set()
        self.tallies: dict[Key, Tally] = {}  # counts and angles
        self.times: TimeTally | None = None
        with doing(f"Reading {source.name}") as task, open_table(source, options) as table:
            rows = TableRows(table, options)
            self.sources, self.doubt, self.account = [table.source], table.doubt, rows.account
            self.kind, self.columns = rows.plan.kind, rows.written.describe(rows.table)
            self.per_row = rows.plan.per_row
            self.dated = options.dated or ("end" if are_ends(rows.profile, rows.written) else None)
            keep_rows = (alone and table.rest is None) or bool(rows.plan.covariates)
            is_whole = alone and table.rest is None and self.kind == "times"
            self.cells = _other_cells(rows) if is_whole else None
            for batch in rows.batches(self._batch_rows):
                self._add_batch(rows, batch, keep_rows)
                task.finished += batch.height
        self.by, self.season_at = rows.selection.names, rows.selection.season_at
        self.unit_columns = tuple(rows.unit_columns)
        self.species_column = rows.species_column
        self.doubled = rows.totals.refusals()
        self.nothing_kept = None if self.keys else rows.selection.nothing_kept()
        notes = [*table.notes, table.doubt, *rows.repeats.notes, *rows.converter.notes.values()]
        self.notes = [note if alone else f"{table.source}: {note}" for note in notes if note]

    def absorb(self, other: "Scan") -> None:
        a, b = (", ".join(map(" from ".join, each.columns.items())) for each in (self, other))
        are_wide = self.columns["values"] == other.columns["values"] and self.account.is_wide
        if name_key(a) != name_key(b) and not are_wide:
            raise InputError(
                f"The files differ: {self.sources[0]} gives {a}, but {other.sources[0]} gives {b}. "
                "Name the columns with --column and --weights, or read the files apart."
            )
        self.notes += other.notes
        self.sources += other.sources
        self.doubled |= other.doubled
        self.account.absorb(other.account)
        self.keys |= other.keys
        check_groups(len(self.keys))
        self._add(other.tallies, other.times)

    def _batch_rows(self) -> int:
        """Enough rows to be worth merging into what is held."""
        held = 0 if self.times is None else min(self.times.frame.height, 1 << 19)
        held = self.account.kept // 4 if {"covariates", "clusters"} & {*self.columns} else held
        return min(max(_ROWS_PER_GROUP * len(self.keys), held), _MOST_BATCH_ROWS)

    def _add_batch(self, rows: TableRows, batch: pl.DataFrame, keep_rows: bool) -> None:
        plan, selection = rows.plan, rows.selection
        if (kept := selection.kept(batch)).height:
            self.keys |= set(kept[selection.key_names].unique().rows()) if selection.by else {()}
            check_groups(len(self.keys))
        if plan.kind == "times":
            coarse = self.times is not None and self.times.coarse
            others, converter = covariates(batch, rows), rows.converter
            self._add(
                {}, TimeTally.of(batch, plan, selection, converter, keep_rows, coarse, others)
            )
        elif kept.height:
            self._add(tally_groups(kept, rows, selection.key_names, keep_rows), None)

    def _add(self, tallies: dict[Key, Any], times: TimeTally | None) -> None:
        for key, tally in tallies.items():
            self.tallies[key] = self.tallies[key] + tally if key in self.tallies else tally
        if times is not None:
            self.times = times if self.times is None else self.times + times


def _other_cells(rows: TableRows) -> pl.DataFrame | None:
    """The columns that may part the rows, such as a year or a camera."""
    table, plan = rows.table, rows.written
    plain = rows.head.select(cs.string() | cs.numeric() | cs.categorical() | cs.enum()).columns
    places = [p for p in range(len(table.headers)) if str(p) in plain and p not in plan.places]
    named = {LABEL + table.name(place): str(place) for place in places[:_MOST_LABELS]}
    return rows.head.select(ROW, **named) if named and not plan.wide else None


def check_groups(n_groups: int) -> None:
    if n_groups > MAX_GROUPS:
        raise InputError(f"--by makes more than {MAX_GROUPS:,} groups. Check its columns.")
