"""Quotation marks that quote nothing. Inches and ditto marks would swallow rows up to the next."""

import re

import polars as pl

STRAY = "\x1e"  # stands for such a mark while the text is split


def with_strays_hidden(text: str, separator: str, quote: str, usual: int) -> str:
    """The text with only the marks that enclose a whole cell. A row has `usual` separators."""
    if quote not in text:
        return text
    q, s = quote, f"\\x{ord(separator):02x}"
    # Further lines of a plain cell have no separator, and so cannot be rows.
    inside = f"(?:[^{q}\n{s}][^{q}\n]*(?:\n[^{q}{s}]*)?)?(?:{q}{q}[^{q}\n]*)*"
    cell = f"(?:{q}{inside}{q}|[^{q}\n{s}]*)"
    plain = f"(?:{cell}(?:{s}{cell})*\n)"
    if pl.Series([text]).str.contains(f"^{plain}*$").item():
        return text

    def requoted(found: re.Match[str]) -> str:
        if (inside := found["inside"]) is None:
            return found["plain"] or STRAY
        start, end = text.rfind("\n", 0, found.start()) + 1, text.find("\n", found.end())
        are_rows = [line.count(separator) == usual for line in text[start:end].split("\n")]
        fewest = 2 if inside.startswith((separator, "\n")) else 3
        holds_rows = 2 * sum(are_rows) > len(are_rows) and sum(are_rows) >= fewest
        return found[0].replace(q, STRAY) if holds_rows or inside == separator else q + inside + q

    quoted = f"(?:^|(?<={s})) *+{q}(?P<inside>(?:[^{q}]++|{q}{q})*+){q} *(?={s}|$)"
    return re.sub(f"(?m)^(?P<plain>{plain}++)|{quoted}|{q}", requoted, text)
