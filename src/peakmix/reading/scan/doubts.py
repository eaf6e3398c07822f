"""Rows that are well written, but would mislead: totals among their parts, and calms as north."""

import re
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from peakmix.errors import InputError
from peakmix.reading.cells import as_labels, rough_numbers
from peakmix.reading.columns import Plan, Profile, names
from peakmix.reading.layout.spelling import EVERYONE, TOTAL
from peakmix.reading.scan.select import Key, Selection

_MOST_JUDGED_ROWS = 100_000


@dataclass
class TotalsWatch:
    """Finds the groups in which a column has both a total and its parts, which count twice."""

    selection: Selection
    totals: dict[int, list[str]]  # by column, the labels of its totals
    seen: dict[tuple[Key, int], set[str]] = field(default_factory=dict)

    @classmethod
    def of(
        cls, profile: Profile, plan: Plan, selection: Selection, rows: pl.DataFrame
    ) -> "TotalsWatch":
        """Look for totals in the first `rows` that are kept, by their names and by their sums."""
        used = {*plan.places, *selection.by}
        rows, totals = rows.head(_MOST_JUDGED_ROWS), {}
        places = [
            place
            for place, content in enumerate(profile.contents if plan.amounts else ())
            if place not in used and (content != "numbers" or _may_be_codes(profile, place))
        ]
        cases = _cases(rows, plan) if places else rows
        for place in places:
            labels = as_labels(rows[str(place)])
            if not (levels := labels.unique()).len() > 1 and not levels.str.contains(TOTAL).any():
                continue
            found = levels.filter(levels.str.contains(TOTAL)).to_list()
            if not found and place not in selection.picking(""):
                found = _sums_among(cases.with_columns(label=labels.gather(cases["row"])), plan)
            if found:
                totals[place] = found
        return cls(selection, totals)

    def watch(self, rows: pl.DataFrame) -> None:
        """Take note of the labels in each group of these rows."""
        keys = self.selection.key_names
        for place, totals in self.totals.items():
            pairs = rows.select(*keys, label=as_labels(rows[str(place)])).unique()
            own = pl.when(pl.col("label").is_in(totals)).then("label").otherwise(pl.lit(""))
            for *key, label in pairs.select(*keys, own).unique().rows():
                self.seen.setdefault((tuple(key), place), set()).add(label)

    def doubled(self) -> dict[Key, InputError]:
        """The refusal for each group that has both."""
        table, refusals = self.selection.table, {}
        for (key, place), labels in self.seen.items():
            if "" in labels and len(labels) > 1:
                total = max(labels)
                refusals[key] = InputError(
                    f"Column {table.shown([place])} of {table.source} has rows for {total!r} "
                    "beside rows for its parts, so cases would be counted twice. Give "
                    f"--where {table.pasted(place, f'={total}')}  or  "
                    f"--where {table.pasted(place, f'!={total}')}"
                )
        return refusals


def _may_be_codes(profile: Profile, place: int) -> bool:
    cells = set(profile.cells(place))
    return (
        len(cells) <= 20 or profile.is_identifier(place) or any(re.match(TOTAL, c) for c in cells)
    )


def _cases(rows: pl.DataFrame, plan: Plan) -> pl.DataFrame:
    """For each amount: its row, a number for its time or value, and its size."""
    placed = [as_labels(rows[str(place)]) for place in plan.placing if plan.cases]
    at = pl.DataFrame(placed).hash_rows() if placed else pl.lit(0, pl.UInt64)
    numbered = pl.select(row=pl.int_range(rows.height), at=at)
    return pl.concat(
        numbered.with_columns(across=pl.lit(place), cases=rough_numbers(rows[str(place)]))
        for place in plan.amounts[:60]
    ).drop_nulls()


def _sums_among(cases: pl.DataFrame, plan: Plan) -> list[str]:
    """The label, if any, whose cases are the sum of the others', time after time."""
    sizes = cases.group_by("label").agg(pl.sum("cases"))
    if sizes.height < 2:
        return []
    largest = sizes.sort("cases", "label")["label"][-1]
    is_own = pl.col("label") == largest
    times = cases.group_by("at", "across").agg(
        own=pl.col("cases").filter(is_own).sum(), others=pl.col("cases").filter(~is_own).sum()
    )
    own, others = times.filter(pl.col("own") > 0).select("own", "others").to_numpy().T
    if re.match(EVERYONE, largest):
        # The parts may lack the unknown and the suppressed, or be split in several ways.
        levels = others.sum() / max(own.sum(), 1e-300)
        is_named = largest != "ALL" and len(largest) > 1 and levels >= 0.5
        if is_named or 0.9 <= levels <= 1:
            return [largest]
    # Regions and their districts make two layers of parts.
    layers = range(1, min((sizes.height - 1) // 2, 3) + 1) if plan.cases and len(own) >= 5 else ()
    is_sum = any(np.mean(np.abs(others / k - own) <= 1e-3 * own) >= 0.8 for k in layers)
    return [largest] if is_sum and own.sum() >= 30 else []


def refuse_calms(profile: Profile, plan: Plan, selection: Selection) -> None:
    """Refuse winds whose calms are written as north, where they would make a false peak."""
    table, rows = profile.table, profile.wanted.head(_MOST_JUDGED_ROWS)
    if plan.kind != "angles" or plan.value is None or plan.target is not None:
        return
    options = profile.options
    if plan.value in selection.conditions or {"0", "360"} & set(options.missing_text):
        return
    written = as_labels(rows[str(plan.value)]).str.to_lowercase()
    degrees = rough_numbers(written.str.strip_suffix("°"))
    is_north = degrees.is_in([0.0, 360.0]).fill_null(False) | written.is_in(["n", "north"])
    has_direction = degrees.is_not_null() | written.str.contains("^[nesw]")
    speeds = [p for p in range(len(table.headers)) if profile.says(p, names.SPEED)]
    for place in (p for p in speeds if p not in (*plan.places, *selection.conditions)):
        speed = as_labels(rows[str(place)]).str.to_lowercase()
        is_calm = ((rough_numbers(speed) == 0) | (speed == "calm")).fill_null(False) & has_direction
        n_north = (is_calm & is_north).sum()
        if n_north >= max(3, 0.8 * int(is_calm.sum())):
            words = " --zero-text calm" * (speed == "calm").any()
            raise InputError(
                f"In {table.source}, {n_north:,} rows have no speed in {table.shown([place])} and "
                "a direction of north. A calm has no direction, so give "
                f"--where {table.pasted(place, '>0')}{words}"
            )
    n_zero, n_full = (degrees == 0).sum(), (degrees == 360).sum()
    is_wind = profile.says(plan.value, names.WIND) and not speeds
    if is_wind and n_full and n_zero >= max(10, 4 * n_full, rows.height / 20):
        raise InputError(
            f"In {table.source}, north is written as 360, so the {n_zero:,} directions of 0 look "
            "like calms. If they are, give --missing-text 0. If they are north, give "
            f"--where {table.pasted(plan.value, '>=0')}"
        )
