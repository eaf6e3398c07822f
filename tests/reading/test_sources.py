import bz2
import csv
import datetime as dt
import gzip
import io
import lzma
import os
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import peakmix as pm
from tests.reading.helpers import EGGS, same, saved, table, workbook

COUNTS = pm.counts(EGGS)
TEXT = table("eggs", EGGS).encode()


def notes_at(*marked):
    return [dict(marked).get(row, "dry") for row in range(len(EGGS))]


TEXTS = {
    "two ditto marks": table("eggs,note", EGGS, notes_at((5, '"'), (40, '"'))),
    "adjacent ditto marks": table("note,eggs", notes_at((5, '"'), (6, '"')), EGGS),
    "ditto marks side by side": table("a,b,eggs", notes_at((5, '"')), notes_at((5, '"')), EGGS),
    "an unclosed quotation": table("note,eggs", notes_at((5, '"big'), (40, 'pot 6"')), EGGS),
    "inches": table("note,eggs", notes_at((5, '6" pot'), (9, '"Big" pond')), EGGS),
    "backslashes": table("note,eggs", notes_at((5, r'"6\" pot, red"'), (9, '"a, b"')), EGGS),
    "a note of two lines": table("note,eggs", notes_at((5, '"wet, cold\nwindy"')), EGGS),
    "a very long cell": table("note,eggs", notes_at((1, "x" * 140_000)), EGGS),
    "a very long quoted cell": table("note,eggs", notes_at((1, f'"{"x, " * 50_000}"')), EGGS),
    "R's spaces": table(
        '"site" "eggs"', [f'"{k + 3}"' for k in range(60)], '"a b"', EGGS, separator=" "
    ),
    "R's names": table("eggs\tsite", [f"n{k}" for k in range(60)], EGGS, "a", separator="\t"),
    "R's empty notes": table('"eggs","note"', [f'"{2 * k}"' for k in range(60)], EGGS, ""),
    "a separator at the end of rows": table("id,eggs", range(1, 61), EGGS, ""),
    "notes with no header": table("eggs,", EGGS, [""] * 59 + ["4.5"]),
    "a row of units": table("#SITE eggs T\n#- n/m degC", "a", EGGS, "4.5", separator=" "),
    "decimal commas in one column": table("eggs", [f"{k},0" for k in EGGS]),
    "spaces and decimal commas": table("eggs heat", EGGS, "4,5", separator=" "),
    "spaces and a doubled quotation mark": table("pot eggs", '"6"" pot"', EGGS, separator=" "),
    "short rows": table("eggs,note", [f"{k},wet" if k > 6 else k for k in EGGS]),
    "a first value that is missing": table("eggs", ["n/a", *EGGS]),
}


@pytest.mark.parametrize("name", TEXTS)
def test_every_row_of_awkward_text_is_read(name):
    same(pm.read(saved(TEXTS[name]), column="eggs", counts=True), COUNTS)


@settings(max_examples=150, derandomize=True)
@given(
    st.lists(st.text("ab ,;\t\"\n'", max_size=6), min_size=8, max_size=8),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_NONNUMERIC, csv.QUOTE_ALL]),
)
def test_what_the_csv_module_writes_is_read_back(notes, separator, quoting):
    notes, text = [f"x{note}y" for note in notes], io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=quoting)
    writer.writerows([("id", "note", "eggs"), *zip(range(8), notes, EGGS, strict=False)])
    data = pm.read(io.StringIO(text.getvalue()), column="eggs", counts=True, covariates="note")
    assert data.rows().first.tolist() == EGGS[:8]
    assert data.columns["note"].tolist() == [" ".join(note.split()) for note in notes]


@pytest.mark.parametrize("mark", ['"', ""])
def test_a_repeated_label_may_be_a_ditto_mark_or_nothing(mark):
    sites = ["wood", mark, mark, "field", mark, mark, mark]
    groups = pm.read_groups(saved(table("site,eggs", sites, EGGS[:7])), "site", counts=True)
    assert {key: each.n for key, each in groups.items()} == {("field",): 4, ("wood",): 3}


def test_a_change_of_separator_is_named():
    with pytest.raises(pm.InputError, match=r"row 62.*semicolon"):
        pm.read(saved(table("site,eggs", "a", EGGS) + "b;3\nb;4\n"), counts=True)


def test_a_guessed_encoding_is_named_in_a_refusal():
    name = saved(table("sex,eggs", ["남", "여"] * 30, EGGS).encode("cp949"))
    with pytest.raises(pm.InputError, match="--encoding"):
        pm.read(name, counts=True, where="sex=녀")
    assert pm.read(name, counts=True, where="sex=남", encoding="cp949").n == 30


def zipped(members):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


PACKED = {
    "gzip": gzip.compress(TEXT[:45]) + gzip.compress(TEXT[45:]),
    "bzip2": bz2.compress(TEXT[:45], 1) + bz2.compress(TEXT[45:], 5),
    "xz": lzma.compress(TEXT[:45]) + bytes(8) + lzma.compress(TEXT[45:]),
    "zip": zipped({"a/eggs.csv": TEXT, "README.txt": "1", "__MACOSX/a/._eggs.csv": "2"}),
}


@pytest.mark.parametrize("name", PACKED)
def test_every_stream_of_a_compressed_file_is_read(name):
    same(pm.read(saved(PACKED[name]), counts=True), COUNTS)
    same(pm.read(io.BytesIO(PACKED[name]), counts=True), COUNTS)


@pytest.mark.parametrize("name", PACKED)
def test_a_damaged_file_is_refused(name):
    spoilt = bytearray(PACKED[name])
    spoilt[60 if name == "zip" else -25] ^= 0x55
    for content in (bytes(spoilt), PACKED[name][:-12]):
        with pytest.raises(pm.InputError, match="damaged"):
            pm.read(saved(content), counts=True)


def test_a_zip_of_several_tables_is_refused():
    with pytest.raises(pm.InputError, match=r"'a\.csv', 'b\.csv'"):
        pm.read(saved(zipped({"a.csv": TEXT, "b.csv": TEXT})), counts=True)


def test_workers_in_another_folder_read_the_same_files():
    for folder, values in (("here", EGGS), ("there", [99])):
        Path(folder).mkdir()
        (
            saved(table("eggs", values), f"{folder}/a.csv"),
            saved(table("eggs", values), f"{folder}/b.csv"),
        )
    os.chdir("here")
    with ThreadPoolExecutor(1, initializer=os.chdir, initargs=["../there"]) as executor:
        assert pm.read(["a.csv", "b.csv"], counts=True, executor=executor).n == 120


def test_numeric_cells_ignore_the_decimal_mark_of_text():
    rows = [("eggs", "hours", "heat"), (1, 1.125, "0,5"), (2, "2,5", "1,5"), (3, 1.25, "2,5")]
    for options in ({}, {"decimal": "comma"}):
        data = pm.read(workbook(rows), column="eggs", exposure="hours", counts=True, **options)
        assert data.cells.exposure.tolist() == [1.125, 2.5, 1.25]


@pytest.mark.parametrize("date_1904", [False, True])
def test_clock_cells_beside_typed_ones(date_1904):
    rows = [["time"], [dt.time(6, 30)], ["7:15"], [dt.time(23, 5)], ["Total"]]
    same(pm.read(workbook(rows, date_1904=date_1904)), pm.times(["6:30", "7:15", "23:05"]))


def test_a_merged_label_holds_for_its_rows_and_a_merged_count_is_refused():
    rows = [("site", "eggs"), *(("", k) for k in EGGS)]

    def merge(place, value):
        return lambda _, sheet: sheet.merge_range(1, place, 20, place, value)

    assert pm.read(workbook(rows, merge(0, "A")), counts=True, where="site=A").n == 20
    with pytest.raises(pm.InputError, match=r"row 3.*merged"):
        pm.read(workbook(rows, merge(1, 7)), counts=True)


def test_merged_cells_in_ods():
    def row(site, eggs):
        number = f'<table:table-cell office:value-type="float" office:value="{eggs}"/>'
        return f"<table:table-row>{site}{number}</table:table-row>"

    label = '<table:table-cell office:value-type="string" {}><text:p>{}</text:p></table:table-cell>'
    rows = row(label.format("", "B"), 1) + row(
        label.format('table:number-rows-spanned="3"', "A"), 2
    )
    rows += 2 * row("<table:covered-table-cell/>", 3)
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    members = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest/>",
        "content.xml": f'<office:document-content {spaces}><table:table table:name="s">{rows}'
        "</table:table></office:document-content>",
    }
    assert pm.read(saved(zipped(members)), counts=True, where="1=A").n == 3


def test_errors_formulas_and_empty_cells_are_different_things():
    rows = [("site", "eggs"), *(("a", k) for k in EGGS), ("a", None)]

    def formula(value):
        return lambda _, sheet: sheet.write_formula(3, 1, "=1+1", None, value)

    assert pm.read(workbook(rows, formula(2)), counts=True).skipped == 1
    with pytest.raises(pm.InputError, match=r"row 4.*#REF! is a spreadsheet's error"):
        pm.read(workbook(rows, formula("#REF!")), counts=True)
    assert pm.read("data.xlsx", counts=True, missing_text="#REF!").skipped == 2
    for unsaved in ("", 0):
        with pytest.raises(pm.InputError, match=r"row 4.*never calculated"):
            pm.read(workbook(rows, formula(unsaved)), counts=True)


def test_hidden_sheets_and_notes_beside_a_table_do_no_harm():
    def finish(book, sheet):
        sheet.write_row(4, 2, ["mean", 4.5])
        lists = book.add_worksheet("lists")
        lists.write_column(0, 0, [1, 2, 3])
        lists.hide()

    same(pm.read(workbook([["eggs"], *zip(EGGS)], finish), counts=True), COUNTS)


def test_a_class_that_became_a_date_is_refused():
    rows = [("eggs", "frequency"), (0, 10), (dt.date(2024, 1, 2), 20), ("6+", 3)]
    with pytest.raises(pm.InputError, match=r"row 3.*2024-01-02"):
        pm.read(workbook(rows), counts=True)


def test_unused_columns_of_any_type_do_no_harm():
    odd = {
        "stay": dt.timedelta(days=3),
        "key": b"\xff\x00",
        "tags": [1, 2],
        "map": {"a": 1},
        "no": None,
    }
    columns = {name: [cell] * 60 for name, cell in odd.items()} | {"eggs": EGGS}
    pl.DataFrame(columns).write_parquet("data.parquet")
    spans = pd.DataFrame(columns).assign(z=1j, span=pd.interval_range(0, 60))
    for source in ("data.parquet", pl.DataFrame(columns), spans):
        same(pm.read(source, counts=True), COUNTS)
        with pytest.raises(pm.InputError, match="duration"):
            pm.read(source, counts=True, column="stay")


def test_timestamps_keep_their_zone():
    stamps = pl.Series("at", np.arange(20) * 3_700_000_000).cast(pl.Datetime("us", "Asia/Kolkata"))
    stamps.to_frame().write_parquet("data.parquet")
    wall = pm.read("data.parquet", cycle="day").rows().centre
    utc = pm.read("data.parquet", cycle="day", timezone="UTC").rows().centre
    assert (wall - utc) % (2 * np.pi) == approx(np.full(20, 2 * np.pi * 5.5 / 24))
