"""The two things about a sheet that the workbook library does not tell."""

import re
from xml.etree import ElementTree
from zipfile import ZipFile

Cell = tuple[int, int]  # row and column, from 0

_FORMULA_CELL = re.compile(
    rb'<c r="([A-Z]{1,3})(\d{1,7})"([^>]*)><f(?:[^>]*/>|[^>]*>[^<]*</f>)(?:<v>([^<]*)</v>)?'
)
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def uncalculated_in_xlsx(archive: ZipFile, sheet: str) -> list[Cell]:
    """The formulas that a program wrote and no spreadsheet has worked out."""
    if "xl/workbook.xml" not in archive.namelist():
        return []
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    own = {each.get("name"): each.attrib for each in book.iterfind(".//{*}sheet")}[sheet]
    target = targets[next((value for key, value in own.items() if key.endswith("}id")), "")]
    xml = archive.read(target[1:] if target.startswith("/") else f"xl/{target}")
    formulas = _FORMULA_CELL.findall(xml) if re.search(rb"<f[ >]", xml) else []
    # Some programs save 0 for every formula, and ask for all to be calculated on opening.
    is_stale = book.find("{*}calcPr[@fullCalcOnLoad='1']") is not None
    is_stale = is_stale and all(value in (b"", b"0") for *_, value in formulas)
    return [
        (int(row) - 1, sum((c - 64) * 26**i for i, c in enumerate(reversed(letters))) - 1)
        for letters, row, attributes, value in formulas
        if (is_stale and value) or (not value and b't="str"' not in attributes)
    ]


def merged_in_ods(archive: ZipFile, sheet: str) -> list[tuple[Cell, Cell]]:
    """The first and last cell of each range that is merged downwards."""
    xml = archive.read("content.xml")
    if b"number-rows-spanned" not in xml:
        return []
    tables = ElementTree.fromstring(xml).iter(f"{_TABLE}table")
    table = {each.get(f"{_TABLE}name"): each for each in tables}[sheet]
    ranges, row = [], 0
    for cells in table.iter(f"{_TABLE}table-row"):
        place = 0
        for cell in cells:
            if (n_rows := int(cell.get(f"{_TABLE}number-rows-spanned", 1))) > 1:
                ranges.append(((row, place), (row + n_rows - 1, place)))
            place += int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        row += int(cells.get(f"{_TABLE}number-rows-repeated", 1))
    return ranges
