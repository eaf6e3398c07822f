"""Telling a column of frequencies from a column of row numbers, or of something else."""

import re
from collections import Counter

import numpy as np
import polars as pl

from peakmix.arrays import Floats
from peakmix.data.axis import Kind
from peakmix.data.times import times
from peakmix.errors import InputError
from peakmix.parsing.dates import join_parts
from peakmix.reading.profile import Profile
from peakmix.reading.spelling import name_key
from peakmix.reading.table import Table

# The patterns are matched with `name_key` of a header.
_FREQUENCY = (
    r"(freq|frequency|frequencies|frequence|frequencia|frecuencia|haufigkeit|weights|빈도|도수)$"
)
_AMOUNT = (
    r"(n|no|count|counts|number|total|value|weight|cases|deaths|events|observed|anzahl|falle|fallzahl"
    r"|casos|obitos|cas|nombre|effectifs?|casi|aantal|환자수|건수|발생수|件数|病例数|случаи"
    r"|(number of|no of|num|n) .+|.+ (count|counts|cases|deaths))$"
)
_INDEX = (
    r"(|#|id|.+ id|index|row|unnamed: 0|nr|obs|observation|trial|subject|participant|patient"
    r"|individual|sample|site|plot|quadrat|station|record)$"
)


def is_frequency(header: str) -> bool:
    """Whether a header says outright that its column holds frequencies."""
    return bool(re.match(_FREQUENCY, name_key(header)))


def is_index(profile: Profile, place: int, kind: Kind | None) -> bool:
    """Whether a column numbers or dates the rows, and so is not their value."""
    header, part = profile.table.headers[place], profile.parts[place]
    if part == "year" or (part and kind == "counts" and not name_key(header).endswith("s")):
        return True
    return any(profile.table.headers) and bool(re.match(_INDEX, name_key(header)))


def frequency_table(profile: Profile, kind: Kind | None, value: int, beside: int) -> bool:
    """Whether two columns are plainly a value and how often it occurs.

    A first column that runs 1, 2, 3 is not enough, as it may only number the rows.
    """
    if profile.contents[value] in ("classes", "directions"):
        return _each_once(profile.cells(value)) and profile.contents[beside] == "numbers"
    values = _numbers(profile, value)
    steps = np.diff(values)
    if len(values) < 2 or not ((steps > 0).all() or (steps < 0).all()):
        return False
    if not profile.holds_whole_numbers(beside):
        return False
    is_named = _is_amount(profile.table.headers[beside])
    if kind == "angles":
        return is_named or (np.ptp(steps) < 1e-3 * abs(steps[0]) and abs(steps[0]) != 1)
    if not any(profile.table.headers) or values.min() == 0:
        return bool(values.min() <= 1)
    has_gaps = bool((np.abs(steps) > 1).any())
    if is_named and _is_amount(profile.table.headers[value]):
        return True
    return (is_named and values.min() > 1) or (has_gaps and (is_named or values.min() == 1))


def find_weights(
    profile: Profile,
    kind: Kind,
    value: int | None,
    parts: dict[str, int],
    free: list[int],
    exposure: int | None,
) -> int | None:
    """The column among `free` that weights the values, if that is plain."""
    table = profile.table
    free = [p for p in free if not is_index(profile, p, kind) and profile.parts[p] is None]
    named = [p for p in free if is_frequency(table.headers[p])]
    if kind == "times":
        amounts = [p for p in free if _is_amount(table.headers[p])]
        named = named or [p for p in amounts if profile.holds_whole_numbers(p)]
    # A column of weights with nothing in it must not turn each row into one case.
    blank = [(p, table.headers[p]) for p in profile.holding("empty")]
    named = named or [p for p, h in blank if is_frequency(h) or (kind == "times" and _is_amount(h))]
    if len(named) == 1:
        return named[0]
    if not free:
        return None
    if kind != "times" and value is not None:
        if len(free) == 1 and frequency_table(profile, kind, value, free[0]):
            return free[0]
        if exposure is not None and _one_row_for_each_pair(profile, value, exposure):
            raise _name_the_weights(table, free)
        steps = np.diff(np.sort(_numbers(profile, value)))
        is_table = len(steps) >= 4 and 0 < steps[0] > 1e3 * np.ptp(steps)
    else:
        is_table = _one_row_for_each_time(profile, value, parts)
    if not is_table and not named:
        return None
    if len(free) == 1 and profile.holds_whole_numbers(free[0]):
        return free[0]
    raise _name_the_weights(table, named or free)


def _name_the_weights(table: Table, places: list[int]) -> InputError:
    return InputError(
        f"{table.source} looks like a table of frequencies. Name the column that holds them "
        f"with --weights: {table.shown(places)}. "
        "If each row is one case, give --weights none."
    )


def _one_row_for_each_pair(profile: Profile, value: int, exposure: int) -> bool:
    """Whether exposures often recur, but never with the same count, as in a tallied table."""
    pairs = profile.top.select(str(value), str(exposure))
    return pairs.n_unique() == pairs.height >= pairs[str(exposure)].n_unique() + 20


def _is_amount(header: str) -> bool:
    return bool(re.match(_AMOUNT, name_key(header)))


def _each_once(cells: list[str]) -> bool:
    return len(set(cells)) == len(cells)


def _numbers(profile: Profile, place: int) -> Floats:
    cells = pl.Series(profile.cells(place), dtype=pl.String).str.replace(",", ".", literal=True)
    return cells.cast(pl.Float64, strict=False).drop_nulls().to_numpy()


def _one_row_for_each_time(profile: Profile, value: int | None, parts: dict[str, int]) -> bool:
    """Whether the rows step evenly through time, as a list of events never does."""
    options = profile.options
    try:
        if value is None:
            text = join_parts({part: profile.top[str(p)] for part, p in parts.items()})
        else:
            text = profile.top[str(value)]
        repeats = dict(enumerate(text.drop_nulls().unique_counts()))
        if len(repeats) < 5 or max(Counter(repeats.values()).values()) < 0.9 * len(repeats):
            return False
        sample = times(
            text.drop_nulls().unique(maintain_order=True),
            np.ones(len(repeats)),
            cycle=options.cycle,
            absent="zero",
            weeks=options.weeks,
            date_order=options.date_order,
        )
    except InputError:
        return False  # reading the column will say what is wrong, and where
    if sample.series is not None:
        return bool((sample.series.cases == 1).mean() >= 0.7)
    steps = np.diff(sample.cells.centre)
    return len(steps) > 0 and bool(np.ptp(steps) < 0.15 * steps.mean())
