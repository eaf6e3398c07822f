"""Choosing rows (`where`) and naming their groups (`by`)."""

import re
from dataclasses import dataclass
from typing import Self

import polars as pl

from peakmix.errors import InputError
from peakmix.reading.options import Condition, Options
from peakmix.reading.spelling import TOTAL
from peakmix.reading.table import Table, at, text_at

SEASON = "season"

Key = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Selection:
    """The options `where` and `by`, applied to one table."""

    table: Table
    conditions: dict[int, list[Condition]]
    by: list[int]
    season_at: int | None  # the place of the season within a group's key

    @classmethod
    def of(cls, table: Table, options: Options) -> Self:
        """Find the columns. A column that is called "season" comes before the calendar's."""
        conditions: dict[int, list[Condition]] = {}
        for condition in options.where:
            conditions.setdefault(table.find(condition.column, "where"), []).append(condition)
        by, season_at = [], None
        for position, name in enumerate(table.listed(options.by)):
            if name.lower() == SEASON and not table.matches(name) and season_at is None:
                season_at = position
            else:
                by.append(table.find(name, "by"))
        return cls(table, conditions, by, season_at)

    @property
    def places(self) -> list[int]:
        """The columns that are used."""
        return [*self.conditions, *self.by]

    @property
    def names(self) -> list[str]:
        """What each part of a group's key is called."""
        names = [self.table.name(place) for place in self.by]
        if self.season_at is not None:
            names.insert(self.season_at, SEASON)
        return names

    @property
    def key_names(self) -> list[str]:
        """The names of the columns that `keys` makes."""
        return [f"key {i}" for i in range(len(self.by))]

    def keeps(self, places: list[int] | None = None) -> pl.Expr:
        """Whether a row meets the conditions, or those on `places`.

        It must equal one of the values given for a column, and none of those given with `!=`.
        """
        keep = pl.lit(True)
        for place, conditions in self.conditions.items():
            if places is None or place in places:
                if wanted := [self._equals(place, c.value) for c in conditions if c.equal]:
                    keep &= pl.any_horizontal(wanted)
                for condition in conditions:
                    if not condition.equal:
                        keep &= ~self._equals(place, condition.value)
        return keep

    def keys(self) -> list[pl.Expr]:
        """The parts of each row's key, as text."""
        return [self._label(p).alias(name) for p, name in zip(self.by, self.key_names, strict=True)]

    def wanted_totals(self) -> set[int]:
        """The columns in which the user picked out the totals."""
        return {
            place
            for place, conditions in self.conditions.items()
            if any(c.equal and re.match(TOTAL, c.value) for c in conditions)
        }

    def nothing_kept(self) -> InputError:
        """The refusal for conditions that no row meets."""
        stated = " and ".join(str(c) for group in self.conditions.values() for c in group)
        seen = []
        for place in self.conditions:
            labels = self.table.head.select(self._label(place).unique(maintain_order=True))
            shown = ", ".join(repr(label[:40]) for label in labels.to_series()[:12])
            more = " and more" if labels.height > 12 else ""
            seen.append(f"Column {self.table.shown([place])} holds {shown}{more}.")
        return InputError(f"No row has {stated}. {' '.join(seen)}")

    def _label(self, place: int) -> pl.Expr:
        if self.table.head.schema[str(place)].is_float():
            return text_at(place).str.strip_suffix(".0")
        return text_at(place)

    def _equals(self, place: int, value: str) -> pl.Expr:
        label = self._label(place)
        # Letter case can matter, as between the genotypes Aa and AA.
        if re.fullmatch(r"-?\d{1,15}(\.\d+)?", value):
            number = at(place) if self.table.head.schema[str(place)].is_integer() else label
            return number.cast(pl.Float64, strict=False).eq_missing(float(value))
        if self.table.head.select((label == value).any()).item():
            return label == value
        return label.str.to_lowercase() == value.lower()


def natural_order(key: Key) -> list[tuple[int, float, list[str | tuple[int, str]], str]]:
    """Sorts numbers by value, and "site 2" before "site 10"."""
    order = []
    for text in key:
        is_number = re.fullmatch(r"[-+]?\d+(\.\d+)?", text)
        pieces: list[str | tuple[int, str]] = [
            (len(piece.lstrip("0")), piece.lstrip("0")) if i % 2 else piece
            for i, piece in enumerate(re.split(r"(\d+)", text.casefold()))
        ]
        order.append((0, float(text), pieces, text) if is_number else (1, 0.0, pieces, text))
    return order
