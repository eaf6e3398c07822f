"""How a text separates and quotes its cells."""

import re
import statistics
from dataclasses import dataclass
from typing import Self

import polars as pl

from peakmix.errors import InputError
from peakmix.reading.options import SEPARATORS
from peakmix.reading.sources.quotes import STRAY, with_strays_hidden
from peakmix.reading.table import EXTRA

NO_SEPARATOR = "\x1f"  # which no line holds


@dataclass(frozen=True)
class Dialect:
    """A separator of " " means any run of spaces."""

    separator: str
    quote: str = '"'
    escape: str = ""
    n_separators: int = 0  # in most rows that have no quotation mark

    @classmethod
    def of(cls, lines: list[str], source: str, separator: str | None) -> Self:
        """The dialect of some lines, with the `separator` if the user gave one."""
        from clevercsv import Sniffer  # which is slow to load
        from clevercsv.dialect import SimpleDialect

        found = Sniffer().detect("\n".join(lines), [separator] if separator else list(SEPARATORS))
        if found is None and separator is None:
            raise InputError(
                f"It is not clear what separates the cells of {source}. "
                f"Give --separator, with one of {', '.join(SEPARATORS.values())}."
            )
        found = found or SimpleDialect("", "", "")
        separator, quote = separator or found.delimiter or NO_SEPARATOR, found.quotechar or '"'
        bare = [line for line in lines if separator in line and quote not in line]
        counts = [line.count(separator) for line in bare]
        return cls(separator, quote, found.escapechar or "", statistics.mode(counts or [-1]))

    def split(self, text: str) -> list[tuple[list[str], int]]:
        """Each row's cells, and the number of lines that it takes, which `parse` cannot tell."""
        q, s = self.quote, re.escape(self.separator)
        cell, rows = f"{s}(?:{q}((?:[^{q}]++|{q}{q})*+){q}|([^{s}\n]*))", []
        for line in re.findall(f"(?:[^{q}\n]++|{q}[^{q}]*+{q})*+\n", self._standard(text)):
            found = re.findall(cell, self.separator + line)
            cells = [(quoted.replace(q + q, q) + bare).replace(STRAY, q) for quoted, bare in found]
            rows.append((cells, line.count("\n")))
        return rows

    def parse(self, text: str, width: int, needed: list[int] | None = None) -> pl.DataFrame:
        """A block of rows, as text. It has the column EXTRA only if some row is too long."""
        text = self._standard(text)
        # The line of names fixes the width, whatever the first row holds.
        block = pl.read_csv(
            f"{self.separator.join([*map(str, range(width)), EXTRA])}\n{text}".encode(),
            separator=self.separator,
            quote_char=self.quote if self.quote in text else None,
            columns=None if needed is None else [*map(str, needed), EXTRA],
            infer_schema=False,
            null_values="",
            truncate_ragged_lines=True,
        )
        if STRAY in text:
            block = pl.DataFrame([cells.str.replace_all(STRAY, self.quote) for cells in block])
        return block if block[EXTRA].count() else pl.DataFrame(block.get_columns()[:-1])

    def _standard(self, text: str) -> str:
        """The text as standard CSV."""
        text = text.replace(self.escape + self.quote, 2 * self.quote) if self.escape else text
        if self.separator == " ":
            single = pl.Series([text]).str.replace_all(r"[^\S\n]{2,}|[^\S\n ]", " ")
            text = single.item().replace("\n ", "\n").replace(" \n", "\n").lstrip(" ")
        return with_strays_hidden(text, self.separator, self.quote, self.n_separators)
