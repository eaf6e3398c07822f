"""Opening a file, a stream or a data frame as a table."""

import bz2
import glob
import gzip
import io
import lzma
import os
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from peakmix.errors import InputError
from peakmix.parsing.columns import to_series
from peakmix.reading.options import Options
from peakmix.reading.table import Blocks, Table, numbered

FRAME_ROWS = 1 << 19

_BUFFER = 1 << 22
_UNPACKERS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh9": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def list_sources(source: Any) -> list[Any]:
    """One or several sources as a list, with wildcards expanded and paths made absolute."""
    sources: list[Any] = []
    for item in (
        source
        if isinstance(source, list | tuple | Iterator) and not _is_stream(source)
        else [source]
    ):
        if isinstance(item, str | os.PathLike) and item != "-":
            path = os.path.expanduser(item)  # noqa: PTH111 - Path would raise on an unknown user
            found = [] if os.path.lexists(path) else sorted(glob.glob(path))  # noqa: PTH207
            sources += [Path(name) for name in found or [path]]
        else:
            sources.append(item)
    if not sources:
        raise InputError("There is no file to read.")
    seen = set()
    for item in sources:
        if isinstance(item, Path | str):
            if (real := os.path.realpath(item)) in seen:
                raise InputError(f"{item} is given twice, which would count its rows twice.")
            seen.add(real)
    return sources


@contextmanager
def open_table(source: Any, options: Options) -> Iterator[Table]:
    """The table in a source. A file's format is told by its content, not by its name."""
    if isinstance(source, str):
        name, source = "standard input", sys.stdin
    else:
        name = str(source if isinstance(source, Path) else getattr(source, "name", "the input"))
    try:
        with ExitStack() as stack:
            if isinstance(source, Path):
                yield _read_stream(stack.enter_context(source.open("rb")), name, options, source)
            elif _is_stream(source):
                yield _read_stream(source, name, options)
            else:
                yield _read_frame(source, "the data frame")
    except (OSError, EOFError, zlib.error, lzma.LZMAError, pl.exceptions.PolarsError) as error:
        reason = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise InputError(f"{name} cannot be read: {reason}.") from None


def _is_stream(source: Any) -> bool:
    return callable(getattr(type(source), "read", None)) or isinstance(source, io.IOBase)


class _Borrowed(io.RawIOBase):
    """Another's stream, as bytes. Reads are whole even from a pipe, and closing leaves it open."""

    def __init__(self, stream: Any) -> None:
        self.stream = stream

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        # A character takes at most four bytes.
        is_text = isinstance(self.stream, io.TextIOBase)
        data = self.stream.read(len(buffer) // 4 if is_text else len(buffer))
        data = data.encode(errors="replace") if isinstance(data, str) else data
        buffer[: len(data)] = data
        return len(data)


def _read_stream(source: Any, name: str, options: Options, path: Path | None = None) -> Table:
    raw = getattr(source, "buffer", source) if source is sys.stdin else source
    stream = io.BufferedReader(_Borrowed(raw), _BUFFER)
    magic = stream.peek(8)[:8]
    for prefix, unpack in _UNPACKERS.items():
        if magic.startswith(prefix):
            stream, path = io.BufferedReader(_Borrowed(unpack(stream)), _BUFFER), None
            magic = stream.peek(8)[:8]
    if magic.startswith(_WORKBOOKS):
        from peakmix.reading.workbook import read_workbook

        return read_workbook(stream.read(), name, options)
    if options.sheet is not None:
        raise InputError(f"--sheet does not apply to {name}, which is not a workbook.")
    if magic.startswith(b"PAR1"):
        if path is not None and path.is_file():
            return _read_frame(pl.scan_parquet(path.resolve(), glob=False), name)
        return _read_frame(pl.read_parquet(stream.read()), name)
    from peakmix.reading.text import read_text

    return read_text(stream, name, options)


def _read_frame(frame: Any, name: str) -> Table:
    lazy = _to_polars(frame).lazy()
    schema = lazy.collect_schema()
    headers = schema.names()
    n_rows = lazy.select(pl.len()).collect().item() if headers else 0

    def block(start: int, needed: list[int] | None) -> pl.DataFrame:
        places = range(len(headers)) if needed is None else needed
        rows = lazy.slice(start, FRAME_ROWS).select(pl.nth(p).alias(str(p)) for p in places)
        return numbered(pl.DataFrame([_plain(column) for column in rows.collect()]), start + 1)

    def rest(needed: list[int]) -> Blocks:
        for start in range(FRAME_ROWS, n_rows, FRAME_ROWS):
            is_last = start + FRAME_ROWS >= n_rows
            yield block(start, None if is_last else needed), is_last

    names = [header.strip() for header in headers]
    return Table(name, names, block(0, None), rest if n_rows > FRAME_ROWS else None)


def _plain(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested() or column.dtype == pl.Binary:
        return pl.repeat(str(column.dtype), len(column), eager=True).alias(column.name)
    if column.dtype.is_float():
        return column.fill_nan(None)
    return to_series(column).alias(column.name)


def _to_polars(frame: Any) -> pl.DataFrame | pl.LazyFrame:
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return frame
    if isinstance(frame, pl.Series):
        return frame.to_frame()
    if hasattr(frame, "reset_index"):
        index = frame.index
        has_meaning = any(index.names) or index.dtype.kind not in "iu"
        frame = frame.reset_index() if has_meaning else frame
        frame = frame.to_frame() if frame.ndim == 1 else frame
    if not hasattr(frame, "items"):
        raise InputError(
            f"read takes files or a data frame, not {type(frame).__name__}. "
            "For plain values, use counts, angles or times."
        )
    return pl.DataFrame([to_series(c, str(name)).alias(str(name)) for name, c in frame.items()])
