"""How a text separates and quotes its cells."""

import re
import statistics
from dataclasses import dataclass
from itertools import compress

import polars as pl

from peakmix.errors import InputError
from peakmix.parsing.compass import is_direction
from peakmix.parsing.dates import part_named
from peakmix.reading.layout.spelling import CLASS, DEGREES, NUMBER, RULE, has_figures, is_time
from peakmix.reading.options import SEPARATORS
from peakmix.reading.table import EXTRA

_ONE_COLUMN = "\x1f"  # a separator that no line holds
_STRAY = "\x1e"  # stands for a quotation mark that quotes nothing
_WORD = r'"[^"\n]*"|\S+'
_GROUPED = r"[-+]?\d{1,3}(\s\d{3})*([.,]\d+)?"
_SAMPLE_SIZE = 30_000


@dataclass(frozen=True)
class Dialect:
    """A separator of " " means any run of spaces."""

    separator: str
    quote: str = '"'
    escape: str = ""
    n_separators: int | None = None  # in most lines

    def split(self, text: str) -> list[tuple[list[str], int]]:
        """Each row's cells, and the number of lines that it takes."""
        if self.separator == " ":
            lines = text.removesuffix("\n").split("\n")
            return [([w.strip('"') for w in re.findall(_WORD, line)], 1) for line in lines]
        q, s = self.quote, re.escape(self.separator)
        cell, rows = f"{s}(?:{q}((?:[^{q}]++|{q}{q})*+){q}|([^{s}\n]*))", []
        for line in re.findall(f"(?:[^{q}\n]++|{q}[^{q}]*+{q})*+\n", self._mended(text)):
            found = re.findall(cell, self.separator + line)
            cells = [(quoted.replace(q + q, q) + bare).replace(_STRAY, q) for quoted, bare in found]
            rows.append((cells, line.count("\n")))
        return rows

    def parse(self, text: str, width: int, needed: list[int] | None = None) -> pl.DataFrame:
        """A block of rows, as text. It has the column EXTRA only if some row is too long."""
        names = [*map(str, range(width)), EXTRA]
        if self.separator == " ":
            words = pl.Series(text.removesuffix("\n").split("\n")).str.extract_all(_WORD).list
            columns = [words.get(place, null_on_oob=True) for place in range(len(names))]
            if '"' in text:
                columns = [cells.str.replace('^"(.*)"$', "$1") for cells in columns]
            block = pl.DataFrame(dict(zip(names, columns, strict=True)))
        else:
            mended = self._mended(text)
            # The line of names fixes the width, whatever the first row holds.
            block = pl.read_csv(
                f"{self.separator.join(names)}\n{mended}".encode(),
                separator=self.separator,
                quote_char=self.quote if self.quote in mended else None,
                columns=None if needed is None else [*map(str, needed), EXTRA],
                infer_schema=False,
                null_values="",
                truncate_ragged_lines=True,
            )
            if _STRAY in mended:
                block = pl.DataFrame([cells.str.replace_all(_STRAY, self.quote) for cells in block])
        return block if block[EXTRA].count() else pl.DataFrame(block.get_columns()[:-1])

    def _mended(self, text: str) -> str:
        """The text with only those quotation marks that enclose a whole cell.

        Others are inches or ditto marks, and would swallow every row up to the next of them.
        """
        q, s = self.quote, f"\\x{ord(self.separator):02x}"
        if q not in text:
            return text
        text = text.replace(self.escape + q, q + q) if self.escape else text
        # Further lines of a plain cell have no separator, and so cannot be rows.
        inside = f"(?:[^{q}\n{s}][^{q}\n]*(?:\n[^{q}{s}]*)?)?(?:{q}{q}[^{q}\n]*)*"
        cell = f"(?:{q}{inside}{q}|[^{q}\n{s}]*)"
        plain = f"(?:{cell}(?:{s}{cell})*\n)"
        if pl.Series([text]).str.contains(f"^{plain}*$").item():
            return text
        quoted = f"(?:^|(?<={s})) *+{q}(?P<inside>(?:[^{q}]++|{q}{q})*+){q} *(?={s}|$)"
        return re.sub(f"(?m)^(?P<plain>{plain}++)|{quoted}|{q}", self._requoted, text)

    def _requoted(self, found: re.Match[str]) -> str:
        text, inside, separator = found.string, found["inside"], self.separator
        if inside is None:
            return found["plain"] or _STRAY
        start, end = text.rfind("\n", 0, found.start()) + 1, text.find("\n", found.end())
        widths = [line.count(separator) for line in text[start:end].split("\n")]
        opens_alone = inside.startswith((separator, "\n"))
        n_rows = widths.count(self.n_separators or widths[0])
        if inside == separator or (2 * n_rows > len(widths) and n_rows >= 3 - opens_alone):
            return found[0].replace(self.quote, _STRAY)
        return f"{self.quote}{inside}{self.quote}"


def find_dialect(text: str, source: str, separator: str | None) -> Dialect:
    """The dialect of the top of a text, with the `separator` if the user gave one."""
    lines = [line[:2000] for line in text.split("\n") if line.strip()]
    # Titles and notes have commas of their own.
    body = [line for line in lines if re.search(r"\d", line)] or lines
    likely = [s for s in ",;\t|" if 3 * sum(s in line for line in body) >= len(body)]
    if "," in likely and _has_commas_within_values(lines):
        likely.remove(",")
    likely = [separator] if separator else likely
    if likely in ([], [" "]):
        return Dialect(" " if likely or _is_spaced(lines) else _ONE_COLUMN)
    from clevercsv import Sniffer  # which is slow to load

    sample = "\n".join(line for line in lines if any(s in line for s in likely))[:_SAMPLE_SIZE]
    found = Sniffer().detect(sample.rpartition("\n")[0] or sample, delimiters=likely)
    if len(likely) > 1 and not (found and found.delimiter):
        choices = " or ".join(f"--separator {SEPARATORS[each]}" for each in likely)
        raise InputError(f"It is not clear what separates the cells of {source}. Give {choices}.")
    if not (found and found.delimiter):
        return Dialect(likely[0])
    counts = [line.count(found.delimiter) for line in sample.split("\n") if '"' not in line]
    usual = statistics.mode(counts or [-1])
    return Dialect(found.delimiter, found.quotechar or '"', found.escapechar or "", usual)


def _header_and_values(lines: list[str]) -> tuple[str | None, list[str]]:
    """The line above the first run of lines that have figures, and those lines."""
    lines = [line.strip() for line in lines[:100] if not re.match(RULE, line)]
    are_values = [has_figures(line.strip('"')) for line in lines]
    first = next((i for i in range(len(lines)) if all(are_values[i : i + 2])), len(lines))
    header = re.sub('"[^"]*"', "", lines[first - 1]) if first else None
    return header, [line.strip('"') for line in compress(lines[first:], are_values[first:])]


def _has_commas_within_values(lines: list[str]) -> bool:
    """Whether lines such as "3,5" and "May 3, 2020" lie under one header, or beside "4"."""
    if re.fullmatch(r'[^\d"]*,[^\d"]*', lines[0]) and all("," in line for line in lines):
        return False  # the usual header, told without parsing any line
    header, values = _header_and_values(lines)
    marked = [cell for cell in values if "," in cell]
    whole = [c for c in marked if re.match(NUMBER, c) or re.match(CLASS, c) or ", " in c]
    if 2 * len(whole) <= sum("," in line for line in lines[:100]):
        return False
    if header is None:
        return len(marked) < len(values) or all(re.search(r"[^\W\d]{3}", c) for c in marked)
    return "," not in header


def _is_spaced(lines: list[str]) -> bool:
    """Whether spaces separate columns, as they do not in "1 Jan 2020", "10 or more" or "1 234"."""
    header, values = _header_and_values(lines)
    body = ([line.strip() for line in lines if re.search(r"\d", line)] or lines)[:60]
    sizes = [len(re.findall(_WORD, line)) for line in body]
    if 2 * sum(size > 1 for size in sizes) <= len(body):
        return False
    words = (header or "").split()
    if values and all(re.fullmatch(_GROUPED, cell) for cell in values):
        return {len(cell.split()) for cell in values} == {len(words)}
    if len(words) == 2 and part_named(words[0]) and re.fullmatch(r"\S+\s+\d{1,3}", body[0]):
        return True  # "Jan 27" under "month cases"
    whole = [
        line
        for line in body
        if is_time(line) or is_direction(line) or re.match(CLASS, line) or re.match(DEGREES, line)
        if not re.fullmatch(r"\S*[\d+](\s+[-+]?[\d.,]+)+", line)
    ]
    return 2 * len(whole) < len(body)
