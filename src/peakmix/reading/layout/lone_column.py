"""Telling a lone column, whose values may hold commas and spaces, from a table of several."""

import re

from peakmix.parsing.compass import is_direction
from peakmix.parsing.dates import part_named
from peakmix.parsing.numbers import number_pattern
from peakmix.reading.layout.spelling import CLASS, DEGREES, RULE, is_time

_ONE_VALUE = (r'"[^"]*"$', r"[^\s,;|]+$", number_pattern("."), number_pattern(","), CLASS, DEGREES)
_SEVERAL = r"[;\t|]|\S,\S|^\S*[\d+](,?\s+[-+]?[\d.,]+)+$"


def is_lone_column(lines: list[str]) -> bool:
    """Whether most lines are one value, as "3,5", "May 3, 2020" and "10 or more" can be."""
    lines = [line.strip(" ") for line in lines if not re.match(RULE, line)]
    body = [line for line in lines if re.search(r"\d", line)]
    body = body if 3 * len(body) >= len(lines) else lines  # as when the values are names
    values = [line for line in body if _is_one_value(line)]
    if 2 * len(values) <= len(body):
        return False
    # Lines such as "0,120" and "Jan 27" are two cells if the header is two as well.
    header = re.sub('"[^"]*"', "name", ["", *lines][lines.index(values[0])])
    if any(s in header and any(s in line for line in body if line != header) for s in ",;\t|"):
        return False
    if not header and all(re.match(r'[^"]*,(\S|$)', line) for line in values):
        return False
    words = header.split()
    if len(words) < 2 or any(len(line.split()) != len(words) for line in values):
        return True
    first = r"\S+" if part_named(words[0]) else r"-?\d+"
    return not re.fullmatch(rf"{first}(\s+\d{{1,3}})+", values[0])


def _is_one_value(line: str) -> bool:
    if any(re.match(pattern, line) for pattern in _ONE_VALUE):
        return True
    return not re.search(_SEVERAL, line) and (is_direction(line) or is_time(line))
