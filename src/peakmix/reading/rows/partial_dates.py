"""Dates that name no one day, as collections record them: 1822, 1957-09, 1885-04-00, a range."""

from collections.abc import Mapping

import polars as pl

from peakmix.reading.cells import as_text, rough_numbers

_UNKNOWN = r"(0+|\?+|xx|uu)"
_KNOWN_YEAR = r"(1[5-9]|20)\d\d"
_YEAR, _PART, _MARK = r"[0-9?xu]{4}", r"([0-9?]{1,2}|\p{L}+)", r"[-/. ]"
_NO_YEAR = r"(0000|[0-9]{0,3}[?xu]+)"
_SPELLINGS = (
    rf"{_KNOWN_YEAR}(-{_KNOWN_YEAR})?",
    rf"\d{{4}}[-/ ]{_PART}|{_PART}[-/., ]+\d{{4}}",
    *(
        _MARK.join(parts) + r"([t ].*)?"
        for parts in (
            (_NO_YEAR, _PART, _PART),
            (_YEAR, _UNKNOWN, _PART),
            (_YEAR, _PART, _UNKNOWN),
            (_UNKNOWN, _PART, _YEAR),
            (_PART, _UNKNOWN, _YEAR),
            (_PART, _PART, _NO_YEAR),
        )
    ),
    rf"0000\d{{4}}|{_KNOWN_YEAR}(00\d\d|0\d00|1[0-2]00)",
    r"\d{4}-\d\d(-\d\d)?(t[^/]*)?/\d.*",  # a range, as ISO 8601 writes it
    rf"([^:]*[^:\d])?\d{{4}}(-\d\d){{0,2}}( ?[/–] ?| - | to )([^:]*\D)?{_KNOWN_YEAR}[-\d]*",
)
_NO_ONE_NUMBER = r"(?i)^([-–?xu]+|\d+ ?([-–/,&]|to) ?\d+|\d+\.0*[1-9]\d*|\d+\?)$"
_PARTIAL = f"(?i)^({'|'.join(_SPELLINGS)})$"


def are_partial(parts: Mapping[str, pl.Series]) -> pl.Series:
    """For each row of these parts of a time. In a column of its own, an unknown part may be 0."""
    found = pl.repeat(False, len(next(iter(parts.values()))), eager=True)
    for part, cells in parts.items():
        if part == "date":
            found |= as_text(cells).str.contains(_PARTIAL)
        elif part in ("year", "month", "day"):
            found |= rough_numbers(cells).eq_missing(0)
            found |= as_text(cells).str.contains(_NO_ONE_NUMBER).fill_null(False)
    return found
