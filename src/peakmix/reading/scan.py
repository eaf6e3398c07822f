"""One source, streamed into a tally for each group. This is the piece of work for an executor."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from peakmix.errors import InputError
from peakmix.limits import MAX_GROUPS
from peakmix.reading.convert import Converter
from peakmix.reading.options import Options
from peakmix.reading.plan import Plan, make_plan
from peakmix.reading.profile import Profile
from peakmix.reading.select import Key, Selection
from peakmix.reading.sources import open_table
from peakmix.reading.spelling import TOTAL, name_key
from peakmix.reading.table import ROW, text_at
from peakmix.reading.tallies import Tally, tally_groups
from peakmix.reading.tidy import Tidier
from peakmix.reading.time_rows import TimeRows

# Rows are tallied in batches of several blocks, so that each of many groups has some to tally.
_BATCH_ROWS = 1 << 18
_ROWS_PER_GROUP = 300
_MOST_BATCH_ROWS = 1 << 22


@dataclass(eq=False)
class Scan:
    """What was read from one source or several."""

    sources: list[str]
    columns: str  # the columns and their uses, in words
    season_at: int | None
    by: list[str]  # the name of each part of a key
    tallies: dict[Key, Tally] = field(default_factory=dict)  # counts and angles
    time_rows: TimeRows | None = None
    keys: set[Key] = field(default_factory=set)
    doubled: dict[Key, InputError] = field(default_factory=dict)  # groups with parts and totals
    nothing_kept: InputError | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def batch_rows(self) -> int:
        """Enough rows to be worth merging into what is held."""
        times = 0 if self.time_rows is None else min(self.time_rows.frame.height, 2 * _BATCH_ROWS)
        return min(max(_BATCH_ROWS, _ROWS_PER_GROUP * len(self.keys), times), _MOST_BATCH_ROWS)

    def absorb(self, other: "Scan") -> None:
        """Add another source's rows to these."""
        if name_key(other.columns) != name_key(self.columns):
            raise InputError(
                f"The files differ: {self.sources[0]} gives {self.columns}, but "
                f"{other.sources[0]} gives {other.columns}. Name the columns with --column and "
                "--weights, or read the files apart."
            )
        if len(self.sources) == 1:
            self.notes = [f"{self.sources[0]}: {note}" for note in self.notes]
        self.notes += [f"{other.sources[0]}: {note}" for note in other.notes]
        self.sources += other.sources
        self.doubled |= other.doubled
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


def scan(source: Any, options: Options, alone: bool) -> Scan:
    """Read a source. A small one that is read `alone` keeps its rows in order."""
    with open_table(source, options) as table:
        if not table.head.height or not table.headers:
            raise InputError(f"{table.source} has no rows of values: there are no data.")
        selection = Selection.of(table, options)
        profile = Profile(table, options, selection.keeps())
        plan = make_plan(profile, selection.places)
        if selection.season_at is not None and plan.kind != "times":
            raise InputError(f"--by season needs dates, but the data are {plan.kind}.")
        result = Scan([table.source], plan.describe(table), selection.season_at, selection.names)
        tidier = Tidier(table, plan, selection.wanted_totals())
        converter = Converter(table, options)
        totals = _TotalsWatch(selection, plan)
        in_degrees = plan.value is not None and profile.contents[plan.value] == "directions"
        keep_rows = alone and table.rest is None
        needed = sorted({0, *plan.places, *selection.places, *totals.places})

        def batches() -> Iterator[pl.DataFrame]:
            held: list[pl.DataFrame] = []
            for block, is_last in table.blocks(needed):
                held.append(tidier.tidy(block, is_last).select(*map(str, needed), ROW))
                if is_last or sum(map(len, held)) >= result.batch_rows:
                    yield pl.concat(held)
                    held = []

        for batch in batches():
            batch = batch.with_columns(selection.keys())
            kept = batch.filter(selection.keeps()) if selection.conditions else batch
            keys = _keys_in(kept, selection)
            totals.watch(kept)
            if plan.kind == "times":
                coarse = result.time_rows is not None and result.time_rows.coarse
                result.add(
                    keys, {}, TimeRows.of(batch, plan, selection, converter, keep_rows, coarse)
                )
            elif keys:
                tallies = tally_groups(kept, plan, selection, converter, in_degrees, keep_rows)
                result.add(keys, tallies, None)

    result.doubled = totals.doubled()
    result.nothing_kept = selection.nothing_kept() if selection.conditions else None
    result.notes = [*table.notes, *tidier.notes(), *converter.notes()]
    return result


def _keys_in(rows: pl.DataFrame, selection: Selection) -> set[Key]:
    if not selection.by:
        return {()} if rows.height else set()
    keys = rows.select(selection.key_names).unique()
    if keys.height > MAX_GROUPS:
        raise too_many_groups()
    return set(keys.rows())


class _TotalsWatch:
    """Finds groups in which a column has both "total" and its parts, which would count twice."""

    def __init__(self, selection: Selection, plan: Plan) -> None:
        self.selection = selection
        table = selection.table
        self.places = [
            place
            for place in range(1, len(table.headers) if plan.adds_up else 0)
            if place not in (*plan.places, *selection.by)
            and table.head.schema[str(place)] == pl.String
            and table.head[str(place)].head(20_000).unique().str.contains(TOTAL).any()
        ]
        self.seen: dict[tuple[Key, int], set[str]] = {}

    def watch(self, rows: pl.DataFrame) -> None:
        for place in self.places:
            label = text_at(place)
            total = pl.when(label.str.contains(TOTAL)).then(label).otherwise(pl.lit(""))
            labels = rows.select(*self.selection.key_names, str(place)).unique()
            for *key, word in labels.select(*self.selection.key_names, total).unique().rows():
                self.seen.setdefault((tuple(key), place), set()).add(word)

    def doubled(self) -> dict[Key, InputError]:
        table, refusals = self.selection.table, {}
        for (key, place), words in self.seen.items():
            if "" in words and len(words) > 1:
                name, word = table.name(place), max(words)
                refusals[key] = InputError(
                    f"Column {name!r} of {table.source} has rows for {word!r} beside rows for its "
                    f"parts, so cases would be counted twice. Give --where '{name}={word}' or "
                    f"--where '{name}!={word}'."
                )
        return refusals
