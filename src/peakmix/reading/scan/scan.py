"""One source, streamed into a tally for each group. This is the piece of work for an executor."""

from dataclasses import dataclass, field
from typing import Any

import polars as pl

from peakmix.errors import InputError
from peakmix.limits import MAX_GROUPS
from peakmix.reading.layout import name_key
from peakmix.reading.options import Options
from peakmix.reading.scan.account import Account
from peakmix.reading.scan.rows import Rows, open_rows
from peakmix.reading.scan.select import Key, Selection
from peakmix.reading.scan.tallies import Tally, covariates, tally_groups
from peakmix.reading.scan.time_rows import TimeRows
from peakmix.reading.sources import Source

_ROWS_PER_GROUP = 300
_MOST_BATCH_ROWS = 1 << 22


@dataclass(eq=False)
class Scan:
    """What was read from one source or several."""

    sources: list[str]
    columns: dict[str, str]  # as they are shown, by their use
    season_at: int | None
    by: list[str]  # the name of each part of a key
    account: Account
    doubt: str
    tallies: dict[Key, Tally] = field(default_factory=dict)  # counts and angles
    time_rows: TimeRows | None = None
    keys: set[Key] = field(default_factory=set)
    doubled: dict[Key, InputError] = field(default_factory=dict)  # groups with parts and totals
    nothing_kept: InputError | None = None
    notes: list[str] = field(default_factory=list)

    def batch_rows(self) -> int:
        """Enough rows to be worth merging into what is held."""
        held = 0 if self.time_rows is None else min(self.time_rows.frame.height, 1 << 19)
        held = self.account.kept // 4 if "covariates" in self.columns else held
        return min(max(_ROWS_PER_GROUP * len(self.keys), held), _MOST_BATCH_ROWS)

    def absorb(self, other: "Scan") -> None:
        """Add another source's rows to these."""
        mine, theirs = (
            ", ".join(f"{use} from {shown}" for use, shown in each.columns.items())
            for each in (self, other)
        )
        if name_key(mine) != name_key(theirs) and not (
            self.account.is_wide and other.account.is_wide
        ):
            raise InputError(
                f"The files differ: {self.sources[0]} gives {mine}, but {other.sources[0]} gives "
                f"{theirs}. Name the columns with --column and --weights, or read the files apart."
            )
        if len(self.sources) == 1:
            self.notes = [f"{self.sources[0]}: {note}" for note in self.notes]
        self.notes += [f"{other.sources[0]}: {note}" for note in other.notes]
        self.sources += other.sources
        self.doubled |= other.doubled
        self.account.absorb(other.account)
        self.add(other.keys, other.tallies, other.time_rows)

    def add(self, keys: set[Key], tallies: dict[Key, Tally], time_rows: TimeRows | None) -> None:
        """Add tallied rows."""
        self.keys |= keys
        if len(self.keys) > MAX_GROUPS:
            raise too_many_groups()
        for key, tally in tallies.items():
            earlier: Any = self.tallies.get(key)
            self.tallies[key] = tally if earlier is None else earlier + tally
        if time_rows is not None:
            self.time_rows = time_rows if self.time_rows is None else self.time_rows + time_rows


def too_many_groups() -> InputError:
    """The refusal for passing the limit on groups."""
    return InputError(
        f"--by makes more than {MAX_GROUPS:,} groups. Check that it names the right columns."
    )


def scan(source: Source, options: Options, alone: bool) -> Scan:
    """Read a source. Its rows are kept if it is small and read `alone`, or has covariates."""
    with open_rows(source, options) as rows:
        table, selection = rows.table, rows.selection
        columns = rows.written.describe(table)
        result = Scan(
            [table.source], columns, selection.season_at, selection.names, rows.account, table.doubt
        )
        keep_rows = (alone and table.rest is None) or bool(rows.plan.covariates)
        for batch in rows.batches(result.batch_rows):
            _add_batch(result, rows, batch, keep_rows)
    result.doubled = rows.totals.doubled()
    result.nothing_kept = selection.nothing_kept() if selection.conditions else None
    result.notes = rows.notes()
    return result


def _add_batch(result: Scan, rows: Rows, batch: pl.DataFrame, keep_rows: bool) -> None:
    plan, selection = rows.plan, rows.selection
    kept = selection.kept(batch)
    keys = _keys_in(kept, selection)
    if plan.kind == "times":
        coarse = result.time_rows is not None and result.time_rows.coarse
        others = covariates(batch, rows, selection.keeps())
        found = TimeRows.of(batch, plan, selection, rows.converter, keep_rows, coarse, others)
        result.add(keys, {}, found)
    elif keys:
        result.add(keys, tally_groups(kept, rows, selection.key_names, keep_rows), None)


def _keys_in(rows: pl.DataFrame, selection: Selection) -> set[Key]:
    if not selection.by:
        return {()} if rows.height else set()
    keys = rows.select(selection.key_names).unique()
    if keys.height > MAX_GROUPS:
        raise too_many_groups()
    return set(keys.rows())
