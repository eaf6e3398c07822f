"""Delimited text, streamed in blocks."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import IO, Any

import chardet
import clevercsv
import polars as pl

from peakmix.errors import InputError
from peakmix.limits import MAX_COLUMNS, MAX_LINE_LENGTH
from peakmix.reading.header import N_TOP_ROWS, Layout, find_layout
from peakmix.reading.options import Options
from peakmix.reading.spelling import NUMBER, has_figures, is_blank, is_value
from peakmix.reading.table import EXTRA, Blocks, Table, numbered

BLOCK_SIZE = 1 << 22

# Offered every encoding, the detector picks rare ones for tables, which have few words.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1250", "cp1251", "cp949", "gb18030"),
)
_WORD = r'"[^"]*"|\S+'
_ONE_COLUMN = "\x1f"  # a separator that no line holds


def read_text(stream: "io.BufferedReader[Any]", source: str, options: Options) -> Table:
    """The table in a stream of bytes whose buffer holds at least one block."""
    start = stream.peek(BLOCK_SIZE)
    encoding = options.encoding or chardet.detect(
        start, include_encodings=_ENCODINGS, max_bytes=BLOCK_SIZE
    ).get("encoding")
    not_text = InputError(f"{source} is not text, a workbook or Parquet. Save it as CSV or xlsx.")
    if encoding is None:
        raise not_text
    try:
        decoded = io.TextIOWrapper(stream, "utf-8" if encoding == "ascii" else encoding)
    except LookupError:
        raise InputError(f"The encoding {encoding!r} is not known.") from None
    texts = _texts(decoded, source)
    text, is_last = next(texts)
    text = text.removeprefix("\ufeff")
    if "\0" in text:
        raise not_text
    if not text.strip():
        raise InputError(f"{source} is empty: there are no data.")

    lines = [line + "\n" for line in text.split("\n", 2 * N_TOP_ROWS)[: 2 * N_TOP_ROWS]]
    separator, layout, n_lines = _dialect(lines, source, options.named_columns())
    parser = _Parser(source, separator, len(layout.headers))
    below = text.split("\n", n_lines)
    head = numbered(parser.parse(below[-1] if below[n_lines:] else ""), layout.first_data_row + 1)

    def rest(needed: list[int]) -> Blocks:
        row = layout.first_data_row + 1 + head.height
        for text, is_last in texts:
            block = parser.parse(text, None if is_last else needed)
            yield numbered(block, row), is_last
            row += block.height

    return Table(
        source,
        layout.headers,
        head,
        None if is_last else rest,
        layout.other_headers,
        separator,
        layout.notes,
    )


def _texts(stream: IO[str], source: str) -> Iterator[tuple[str, bool]]:
    """Blocks of whole rows. A short last block joins the one before, to keep a footer whole."""

    def read(size: int) -> str:
        try:
            text = stream.read(size)
            pieces = [text, stream.readline(MAX_LINE_LENGTH)]
            if len(pieces[1]) >= MAX_LINE_LENGTH:
                raise InputError(f"{source} has a line of over {MAX_LINE_LENGTH:,} characters.")
            inside_quotes = ('"' in text and text.count('"')) + pieces[1].count('"') & 1
            while inside_quotes and pieces[-1] and len(pieces) < 1000:
                pieces.append(stream.readline(MAX_LINE_LENGTH))
                inside_quotes ^= pieces[-1].count('"') & 1
        except UnicodeError:
            raise InputError(
                f"{source} is not {stream.encoding} throughout. "  # type: ignore[attr-defined]
                "Name its encoding, such as --encoding cp1252."
            ) from None
        return "".join(pieces)

    # A file of one block keeps its rows. Later blocks are smaller, to hold memory down.
    text = read(BLOCK_SIZE)
    while len(following := read(BLOCK_SIZE // 2)) >= BLOCK_SIZE // 8:
        yield text, False
        text = following
    yield text + following, True


def _dialect(lines: list[str], source: str, named: list[str]) -> tuple[str, Layout, int]:
    """The separator, the layout, and the number of lines above the data."""
    sample = "".join(line[:2000] for line in lines[:60])
    dialect = clevercsv.Sniffer().detect(sample, delimiters=",;\t|")
    separator = "," if dialect is None else dialect.delimiter or _ONE_COLUMN
    sniffed = separator
    rows, layout, n_lines = _split(lines, separator, source, named)
    body = [line.strip() for line in lines[n_lines : n_lines + 30] if not is_blank(line)]
    if len(layout.headers) > 1:
        # With no header, lines such as "3,5" and "4" are one column with decimal commas.
        uneven = len({"," in line for line in body}) > 1
        if not any(layout.headers) and uneven and all(re.match(NUMBER, line) for line in body):
            separator = _ONE_COLUMN
    elif separator == "," and any(len(row) > 1 for row in rows[layout.first_data_row :]):
        if 2 * sum(has_figures(line) for line in body if "," in line) > sum("," in x for x in body):
            separator = _ONE_COLUMN
    elif _is_spaced(body, layout.headers):
        separator = " "
    if separator != sniffed:
        _, layout, n_lines = _split(lines, separator, source, named)
    return separator, layout, n_lines


def _is_spaced(body: list[str], headers: list[str]) -> bool:
    """Whether spaces separate columns, as they do not in "1 Jan 2020", "10 or more" or "1 234"."""
    words = [re.findall(_WORD, line) for line in body]
    if not words or 2 * sum(len(line) > 1 for line in words) <= len(words):
        return False
    if all(re.match(NUMBER, word) for word in words[0]):
        is_grouped = all(re.fullmatch(r"[-+]?\d{1,3}(\s\d{3})*([.,]\d+)?", line) for line in body)
        return not is_grouped or (len(set(map(len, words))) == 1 and " " in "".join(headers))
    return 2 * sum(is_value(line.strip('"')) and not _two_values(line) for line in body) < len(body)


def _two_values(line: str) -> bool:
    return bool(re.fullmatch(r"\S*[\d+]\s+[\d.]+", line))


def _split(
    lines: list[str], separator: str, source: str, named: list[str]
) -> tuple[list[list[str]], Layout, int]:
    if separator == " ":
        lines = [line.strip() + "\n" for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, ends = [], [0]
    try:
        for row in islice(reader, N_TOP_ROWS):
            rows.append(row)
            ends.append(reader.line_num)
    except csv.Error as error:
        raise InputError(f"{source}, line {reader.line_num}, cannot be read: {error}.") from None
    if max(map(len, rows)) > MAX_COLUMNS:
        raise InputError(
            f"{source} has over {MAX_COLUMNS:,} columns. Put each value on its own row."
        )
    layout = find_layout(rows, named)
    return rows, layout, ends[layout.first_data_row]


@dataclass(frozen=True)
class _Parser:
    source: str
    separator: str
    width: int

    def parse(self, text: str, needed: list[int] | None = None) -> pl.DataFrame:
        names = [*map(str, range(self.width)), EXTRA]
        if self.separator == " ":
            words = pl.Series(text.removesuffix("\n").split("\n")).str.extract_all(_WORD).list
            cells = [words.get(i, null_on_oob=True).str.strip_chars('"') for i in range(len(names))]
            return pl.DataFrame(dict(zip(names, cells, strict=True)))
        quoted = '"' in text
        if quoted:
            text = text.replace(f'{self.separator} "', f'{self.separator}"')
            # A mark for inches or seconds opens no field.
            quoted = text[0] == '"' or '\n"' in text or f'{self.separator}"' in text
        try:
            # The line of names fixes the width, whatever the first row holds.
            block = pl.read_csv(
                f"{self.separator.join(names)}\n{text}".encode(),
                separator=self.separator,
                quote_char='"' if quoted else None,
                columns=None if needed is None else [*map(str, needed), EXTRA],
                infer_schema=False,
                truncate_ragged_lines=True,
            )
        except pl.exceptions.PolarsError as error:
            raise InputError(
                f"{self.source} has a stray or unclosed quotation mark: "
                f"{str(error).splitlines()[0][:120]!r}."
            ) from None
        return block if block[EXTRA].count() else pl.DataFrame(block.get_columns()[:-1])
