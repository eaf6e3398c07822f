"""Spreadsheets: xlsx, xls, xlsb and ods."""

import fastexcel
import polars as pl

from peakmix.errors import InputError
from peakmix.reading.header import N_TOP_ROWS, find_layout
from peakmix.reading.options import Options
from peakmix.reading.spelling import name_key
from peakmix.reading.table import EXTRA, Table, numbered


def read_workbook(content: bytes, source: str, options: Options) -> Table:
    """The table on the sheet that was asked for, or on the only sheet that could be meant."""
    try:
        book = fastexcel.read_excel(content)
        if options.sheet is not None:
            return _read_sheet(book, _find_sheet(book, source, options.sheet), source, options)[0]
        sheets = {name: _read_sheet(book, name, source, options) for name in book.sheet_names}
    except fastexcel.FastExcelError as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"{source} cannot be read as a workbook: {reason}") from None
    tables = {name: table for name, (table, has_values) in sheets.items() if has_values}
    named = options.named_columns()
    hits = {name: sum(bool(t.matches(c)) for c in named) for name, t in tables.items()}
    likely = [name for name in tables if hits[name] == max(hits.values())]
    if not likely:
        raise InputError(f"{source} has no sheet with values: there are no data.")
    if len(likely) > 1:
        raise InputError(
            f"{source} has several sheets with data: {', '.join(map(repr, likely))}. "
            "Choose one with --sheet."
        )
    return tables[likely[0]]


def _find_sheet(book: fastexcel.ExcelReader, source: str, sheet: str | int) -> str:
    names = book.sheet_names
    found = [name for name in names if name_key(name) == name_key(str(sheet))]
    found += [name for number, name in enumerate(names, 1) if str(number) == str(sheet)]
    if not found:
        raise InputError(f"{source} has no sheet {sheet!r}, only {', '.join(map(repr, names))}.")
    return found[0]


def _read_sheet(
    book: fastexcel.ExcelReader, name: str, source: str, options: Options
) -> tuple[Table, bool]:
    texts = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
    floats = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars()
    layout = find_layout(texts.head(N_TOP_ROWS).rows(), options.named_columns())
    first, width = layout.first_data_row, len(layout.headers)
    names = [*map(str, range(width)), EXTRA]
    columns = {
        name: _as_shown(text[first:], number[first:])
        for name, text, number in zip(names, texts, floats, strict=False)
    }
    table = Table(
        f"{source}, sheet {name!r}" if len(book.sheet_names) > 1 else source,
        layout.headers,
        numbered(pl.DataFrame(columns), first + 1),
        other_headers=layout.other_headers,
        notes=layout.notes,
    )
    return table, layout.has_values


def _as_shown(text: pl.Series, number: pl.Series) -> pl.Series:
    """Cells as text, with every digit of a number, and dates and clock times without padding."""
    # The library's own text stops at nine decimals.
    rounded = (text.cast(pl.Float64, strict=False) != number).fill_null(False)
    text = number.cast(pl.String).zip_with(rounded, text)
    text = text.str.replace(r"^1899-12-3[01] (\d\d:)", "$1")
    stamps = text.filter(text.str.contains(r"^\d{4}-\d\d-\d\d \d\d:"))
    if stamps.str.ends_with(" 00:00:00").all():
        return text.str.strip_suffix(" 00:00:00")
    return text
