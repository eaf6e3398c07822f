"""The names of months and weekdays: English at once, and other languages from Babel."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cache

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
    months, weekdays = _english()
    if word in months or word in weekdays:
        return months.get(word)
    return _foreign()[0].get(word)


def weekday_named(word: str) -> int | None:
    """1 (Monday) to 7 for a `plain` weekday name or its abbreviation."""
    return _english()[1].get(word) or _foreign()[1].get(word)


@cache
def _english() -> tuple[dict[str, int], dict[str, int]]:
    return _table(enumerate(MONTHS, 1)), _table(enumerate(WEEKDAYS, 1))


@cache
def _foreign() -> tuple[dict[str, int], dict[str, int]]:
    from babel import Locale

    months, weekdays = [(3, "Mrz"), (3, "Maerz"), (1, "Jänner")], []
    for language in _LANGUAGES.split():
        locale = Locale(language)
        for context in ("format", "stand-alone"):
            for width in ("wide", "abbreviated"):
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
