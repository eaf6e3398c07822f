"""Rows that are well written, but would mislead: totals among their parts, and calms as north."""

import re

import numpy as np
import polars as pl

from peakmix.errors import InputError
from peakmix.reading.cells import as_labels, rough_numbers
from peakmix.reading.columns import Plan, Profile, names
from peakmix.reading.layout.spelling import EVERYONE, TOTAL
from peakmix.reading.rows.select import Key, Selection

_JUDGED_ROWS, _JUDGED_COLUMNS = 50_000, 50


class TotalsWatch:
    """Finds the groups in which a column has both a total and its parts, which count twice."""

    def __init__(self, profile: Profile, plan: Plan, selection: Selection, rows: pl.DataFrame):
        """Look for totals in the first `rows` that are kept, by their names and by their sums."""
        self.selection, rows = selection, rows.head(_JUDGED_ROWS)
        self.totals: dict[int, list[str]] = {}  # by column, the labels of its totals
        self.seen: dict[tuple[Key, int], set[str]] = {}
        used = {*plan.places, *selection.by}
        places = [p for p in range(len(profile.contents)) if plan.amounts and p not in used]
        for place in places[:_JUDGED_COLUMNS]:
            labels = as_labels(rows[str(place)])
            levels = labels.unique()
            found = levels.filter(levels.str.contains(TOTAL)).to_list()
            recur = len(levels) > 1 and (plan.wide or 2 * len(levels) <= len(labels))
            if recur and not found and place not in selection.labels:
                found = _sums_among(rows, labels, plan)
            if found:
                self.totals[place] = found

    def watch(self, rows: pl.DataFrame) -> None:
        for place, totals in self.totals.items():
            labels = as_labels(rows[str(place)])
            labels = labels.set(~labels.is_in(totals), "")
            for *key, label in rows.select(*self.selection.key_names, label=labels).unique().rows():
                self.seen.setdefault((tuple(key), place), set()).add(label)

    def refusals(self) -> dict[Key, InputError]:
        table = self.selection.table
        return {
            key: InputError(
                f"Column {table.shown([place])} of {table.source} has rows for {max(labels)!r} "
                "beside rows for its parts, so cases would be counted twice. Give "
                f"--where {table.pasted(place, '=' + max(labels))}  or  "
                f"--where {table.pasted(place, '!=' + max(labels))}"
            )
            for (key, place), labels in self.seen.items()
            if "" in labels and len(labels) > 1
        }


def _sums_among(rows: pl.DataFrame, labels: pl.Series, plan: Plan) -> list[str]:
    """The label, if any, whose cases are the sum of the others', time after time."""
    cases = np.nan_to_num([rough_numbers(rows[str(p)]) for p in plan.amounts[:_JUDGED_COLUMNS]])
    sizes = pl.DataFrame({"label": labels, "size": cases.sum(axis=0)}).group_by("label").sum()
    largest = str(sizes.sort("size", "label")["label"][-1])
    placed = [as_labels(rows[str(place)]) for place in plan.placing if plan.cases]
    keys = pl.DataFrame(placed).hash_rows() if placed else np.zeros(rows.height)
    time, is_own = np.unique(keys, return_inverse=True)[1], (labels == largest).to_numpy()
    own = np.ravel([np.bincount(time, column * is_own) for column in cases])
    others = np.ravel([np.bincount(time, column) for column in cases]) - own
    if not (ratios := others[own > 0] / own[own > 0]).size:
        return []
    # The parts may lack the unknown and the suppressed. ALL is also a leukaemia.
    if re.match(EVERYONE, largest) and np.median(ratios) >= (0.9 if largest.isupper() else 0.5):
        return [largest]
    # Regions and their districts make two layers of parts.
    layers = range(1, min((sizes.height - 1) // 2, 3) + 1)
    is_sum = any(np.isclose(ratios, k, rtol=1e-3).mean() >= 0.8 for k in layers)
    return [largest] if is_sum and len(ratios) >= 5 and own.sum() >= 30 else []


def refuse_calms(profile: Profile, plan: Plan, selection: Selection) -> None:
    """Refuse winds whose calms are written as north, where they would make a false peak."""
    table, rows = profile.table, profile.wanted.head(_JUDGED_ROWS)
    is_settled = {"0", "360"} & {*profile.options.missing_text}
    if plan.kind != "angles" or plan.value in selection.conditions or is_settled:
        return
    for place in range(len(table.headers)):
        if not profile.says(place, names.SPEED) or place in (*plan.places, *selection.conditions):
            continue
        wind, speed = (as_labels(rows[str(p)]).str.to_lowercase() for p in (plan.value, place))
        calms = wind.filter(speed.str.contains(r"^(0+([.,]0+)?|calm)$"))
        n_north = calms.str.contains(r"^((0+|360)([.,]0+)?°?|n|north)$").sum()
        if n_north >= max(3, 0.8 * int(calms.str.contains(r"^(\d|[nesw]{1,3}$|north)").sum())):
            raise InputError(
                f"In {table.source}, {n_north:,} rows have no speed in {table.shown([place])} and "
                "a direction of north. A calm has no direction, so give "
                f"--where {table.pasted(place, '>0')}{' --zero-text calm' * ('calm' in speed)}"
            )
