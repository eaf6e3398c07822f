"""Data frames and Parquet, whose columns have types already."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import polars as pl

from peakmix.errors import InputError
from peakmix.parsing.columns import by_kind, is_mixed, to_series
from peakmix.reading.table import Blocks, Table, numbered

FRAME_ROWS = 1 << 19
_MOST_CELLS = 1 << 24
_ANY_ZONE = "POLARS_IGNORE_TIMEZONE_PARSE_ERROR"


def read_frame(frame: Any, name: str) -> Table:
    """The table in a pandas or Polars frame or series, or in a mapping of columns."""
    if isinstance(frame, pl.Series):
        frame = frame.to_frame()
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return _streamed(frame.lazy(), frame.collect_schema().names(), name)
    if hasattr(frame, "reset_index"):
        has_meaning = any(frame.index.names) or frame.index.dtype.kind not in "iu"
        frame = frame.reset_index(allow_duplicates=True) if has_meaning else frame
        frame = frame.to_frame() if frame.ndim == 1 else frame
    if not hasattr(frame, "items"):
        raise InputError(
            f"read takes files or a data frame, not {type(frame).__name__}. "
            "For plain values, use counts, angles or times."
        )
    items = list(frame.items())
    columns = {str(place): _usable(column) for place, (_, column) in enumerate(items)}
    return _streamed(pl.LazyFrame(columns), [str(header) for header, _ in items], name)


@contextmanager
def read_parquet(path: Path, name: str) -> Iterator[Table]:
    # Without this setting, Polars panics at a zone such as "+05:30", even in an unused column.
    was_set = _ANY_ZONE in os.environ
    os.environ.setdefault(_ANY_ZONE, "1")
    try:
        lazy = pl.scan_parquet(path, glob=False)
        yield _streamed(lazy, lazy.collect_schema().names(), name)
    finally:
        if not was_set:
            os.environ.pop(_ANY_ZONE, None)


def _streamed(lazy: pl.LazyFrame, headers: list[str], name: str) -> Table:
    n_rows = lazy.select(pl.len()).collect().item() if headers else 0
    size = min(FRAME_ROWS, _MOST_CELLS // max(len(headers), 1))

    def block(start: int, needed: list[int] | None) -> pl.DataFrame:
        rows = lazy.slice(start, size)
        rows = rows if needed is None else rows.select(pl.nth(needed))
        places = range(len(headers)) if needed is None else needed
        columns = {str(p): _usable(cells) for p, cells in zip(places, rows.collect(), strict=True)}
        return numbered(pl.DataFrame(columns), start + 1)

    def rest(needed: list[int]) -> Blocks:
        for start in range(size, n_rows, size):
            is_last = start + size >= n_rows
            yield block(start, None if is_last else needed), is_last

    names = [" ".join(header.split()) for header in headers]
    return Table(name, names, block(0, None), rest if n_rows > size else None, is_frame=True)


def _usable(column: Any) -> pl.Series:
    """A column that cannot be read holds its type's name, so that it fails only if it is used."""
    with suppress(InputError, pl.exceptions.PolarsError):
        if getattr(column, "dtype", None).__class__ is not pl.Binary:
            cells = to_series(column)
            dtype = cells.dtype
            if dtype.is_float():
                return cells.fill_nan(None)
            if offset := re.fullmatch(
                r"([-+])(\d\d):?(\d\d)", getattr(dtype, "time_zone", "") or ""
            ):
                minutes = int(f"{offset[1]}1") * (60 * int(offset[2]) + int(offset[3]))
                return _at_offset(cells, minutes)
            is_plain = dtype.is_numeric() or dtype.is_temporal() or dtype in (pl.String, pl.Boolean)
            if is_plain or is_mixed(cells):
                return cells
    return pl.repeat(f"({getattr(column, 'dtype', 'objects')})", len(column), eager=True)


def _at_offset(stamps: pl.Series, minutes: int) -> pl.Series:
    utc = stamps.to_physical().cast(pl.Datetime(getattr(stamps.dtype, "time_unit", "us")))
    kinds = by_kind(utc.dt.offset_by(f"{minutes}m"))
    return kinds.with_columns(offset=pl.lit(minutes, pl.Int32)).to_struct()
