import datetime as dt
from pathlib import Path

import numpy as np
import xlsxwriter
from pytest import approx

MONDAYS = [dt.date(2019, 1, 7) + dt.timedelta(weeks=k) for k in range(104)]
WEEKLY = [int(20 + 15 * np.cos(k / 8.3) + k % 3) for k in range(104)]
EGGS = np.random.default_rng(1).poisson(4, 60).tolist()


def same(found, expected):
    assert found.axis == expected.axis
    for name, value in vars(expected.cells).items():
        if isinstance(value, np.ndarray):
            assert getattr(found.cells, name) == approx(value)


def saved(content, name="data.csv"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def table(header, *columns, separator=","):
    """Text with these columns. One that is a string is the same in every row."""
    n_rows = max(len(column) for column in columns if not isinstance(column, str))
    columns = [[column] * n_rows if isinstance(column, str) else column for column in columns]
    rows = [separator.join(map(str, row)) for row in zip(*columns, strict=True)]
    return "\n".join([header, *rows, ""])


def workbook(rows, finish=None, **options):
    with xlsxwriter.Workbook("data.xlsx", options) as book:
        sheet = book.add_worksheet("data")
        date, clock = (book.add_format({"num_format": f}) for f in ("yyyy-mm-dd", "hh:mm"))
        for number, row in enumerate(rows):
            for place, cell in enumerate(row):
                sheet.write(number, place, cell, {dt.date: date, dt.time: clock}.get(type(cell)))
        if finish:
            finish(book, sheet)
    return "data.xlsx"
