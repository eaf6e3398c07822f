"""The names of months and weekdays: English at once, and other languages from Babel."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import product

MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")

_LANGUAGES = "de fr es pt it nl sv da no fi pl cs hu ro tr el ru uk id ca ko ja zh"


def plain(text: str) -> str:
    """Lower case, without accents."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFD", text.casefold())
    return unicodedata.normalize("NFC", "".join(c for c in letters if not unicodedata.combining(c)))


def month_named(word: str) -> int | None:
    """1 to 12 for a `plain` month name or its abbreviation."""
    return _names("en" if word in _names("en")[0] | _names("en")[1] else _LANGUAGES)[0].get(word)


def weekday_named(word: str, language: str | None = None) -> int | None:
    """1 (Monday) to 7 for a `plain` weekday name or its abbreviation."""
    return _names(language or "en")[1].get(word) or _names(_LANGUAGES)[1].get(word)


def weekday_language(cells: Iterable[str]) -> str | None:
    """The first language in which every cell names a weekday, unless all are English months.

    One cell cannot tell: "mar" is March or Tuesday, and "So" Sunday or Saturday.
    """
    words = set()
    for cell in filter(None, cells):
        if not (found := re.fullmatch(r"([^\W\d_]+)(-feira)?[., ]*(00?:.*)?", plain(cell))):
            return None
        words.add(found[1])
    if words <= _names("en")[0].keys():
        return None
    return next(
        (each for each in ("en", *_LANGUAGES.split()) if words <= _names(each)[1].keys()), None
    )


@cache
def _names(languages: str) -> tuple[dict[str, int], dict[str, int]]:
    """The months and the weekdays."""
    if languages == "en":
        return _table(enumerate(MONTHS, 1)), _table(enumerate(WEEKDAYS, 1))
    from babel import Locale

    months, weekdays = [(3, "Mrz"), (3, "Maerz"), (1, "Jänner")], []
    for locale, context, width in product(
        map(Locale, languages.split()), ("format", "stand-alone"), ("wide", "abbreviated")
    ):
        months += locale.months[context][width].items()
        weekdays += [(day + 1, name) for day, name in locale.days[context][width].items()]
    return _table(months), _table(weekdays)


def _table(names: Iterable[tuple[int, str]]) -> dict[str, int]:
    """Names and their first letters, leaving out any that mean two things."""
    whole, cut = defaultdict(set), defaultdict(set)
    for number, name in set(names):
        word = plain(name).strip(".").removesuffix("-feira")
        whole[word].add(number)
        for length in range(3, min(len(word), 6)):
            cut[word[:length]].add(number)
    return {word: min(numbers) for word, numbers in (cut | whole).items() if len(numbers) == 1}
