"""What is shown of a result, in a form that both a terminal and a page can draw."""

import unicodedata
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Table:
    """A row of one cell is a heading for those below it."""

    headers: list[str]
    rows: list[list[str]]
    numeric: tuple[int, ...] = ()  # the columns that are set to the right


@dataclass(frozen=True)
class Section:
    title: str
    table: Table | None = None
    points: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Document:
    answer: str  # in a sentence or two
    details: list[str]
    sections: list[Section]
    sources: list[str] = field(default_factory=list)  # what was read, set above the answer


def harmless(text: str) -> str:
    """Text with its control characters spelled out, so that no label can steer a terminal."""
    if text.isprintable():
        return text
    unsafe = ("Cc", "Cf", "Cs", "Zl", "Zp")
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) in unsafe else c for c in text)
