"""The column that says how many cases a row holds."""

from collections import Counter

import numpy as np
import polars as pl

from peakmix.arrays import Floats
from peakmix.data.axis import Kind
from peakmix.data.times import Keywords
from peakmix.errors import CellError, InputError
from peakmix.parsing.dates import join_parts, read_stamps
from peakmix.reading.cells import as_text, narrowed
from peakmix.reading.columns import names
from peakmix.reading.columns.plan import Plan, ask
from peakmix.reading.columns.profile import Profile
from peakmix.reading.layout.spelling import NUMBER


def find_weights(profile: Profile, plan: Plan, taken: set[int], labels: set[int]) -> int | None:
    """The column of weights if that is plain, and None if each row is plainly one case."""
    used = {*taken, *plan.places}
    free = [
        place
        for place in range(len(profile.contents))
        if place not in used and _could_weigh(profile, place, place in labels)
    ]
    named = [place for place in free if profile.says(place, names.FREQUENCY)]
    if len(named) == 1:
        return named[0]
    if not free:
        return None
    if plan.kind == "times":
        return _cases(profile, plan, _without_running_totals(profile, free))
    return _frequencies(profile, plan, named or free, bool(named))


def each_once(profile: Profile, place: int) -> bool:
    """Whether no value of a column comes twice."""
    return len(set(profile.cells(place))) == len(profile.cells(place))


def is_frequency_table(profile: Profile, kind: Kind | None, value: int, beside: int) -> bool:
    """Whether two columns are plainly a value and how often it occurs."""
    if not each_once(profile, value) or not profile.could_count(beside):
        return False
    if profile.contents[value] in ("classes", "directions"):
        return profile.share(beside, NUMBER) > 0
    values, frequencies = profile.numbers(value), profile.numbers(beside)
    known = ~np.isnan(values + frequencies)
    values, frequencies = np.sort(values[known]), frequencies[known][values[known].argsort()]
    if len(values) < 2:
        return False
    steps, is_named = np.diff(values), profile.says(beside, names.TALLY)
    if kind == "angles":
        return bool(np.ptp(steps) < 1e-3 * steps[0] and steps[0] != 1) or is_named
    if is_named and (profile.says(value, names.TALLY) or (values[0] == 0 and len(values) <= 30)):
        return True
    # Where the first column could be the rows' numbers, only one clean peak rules that out.
    may_be_numbering = values[0] != 0 and (steps == 1).all()
    return _tails_off(frequencies, 2.2 if may_be_numbering else 4)


def _tails_off(frequencies: Floats, most_swings: float) -> bool:
    """Whether numbers rise and fall like a histogram, and not at random like observations."""
    heights = np.sqrt(frequencies.clip(0))  # on which chance moves a count by about a half
    span, travel = np.ptp(heights), np.abs(np.diff(heights)).sum()
    return bool(span >= 2.5 and travel <= most_swings * span and heights[-1] <= heights.max() / 2)


def _could_weigh(profile: Profile, place: int, is_label: bool) -> bool:
    """Cells that are suppressed, mistyped or all empty must not turn each row into one case."""
    content, share = profile.contents[place], profile.share(place, NUMBER)
    if content == "times":
        return False
    if profile.says(place, names.TALLY) and not profile.says(place, "n"):
        return share > 0 or content in ("empty", "classes", "numbers")
    if is_label or profile.parts[place] or profile.is_identifier(place):
        return False
    return (share >= 0.2 or content == "numbers") and not (
        place == 0 and profile.numbers_the_rows(place)
    )


def _frequencies(profile: Profile, plan: Plan, free: list[int], are_named: bool) -> int | None:
    (value,) = plan.placing
    whole = [p for p in free if profile.could_count(p) and profile.cells(p)]
    if len(free) == 1 and is_frequency_table(profile, plan.kind, value, free[0]):
        return free[0]
    steps = np.diff(np.sort(profile.numbers(value)))
    if (
        len(steps) >= 4
        and each_once(profile, value)
        and np.nan_to_num(steps == steps[0]).mean() > 0.7
    ):
        if len(free) == 1 and whole:
            return free[0]
        raise _ask(profile, free)
    # A tally by group or by exposure repeats its values, but never within one of those.
    beside = [] if plan.exposure is None else [plan.exposure]
    if not beside or len(set(profile.cells(beside[0]))) + 20 > profile.top.height:
        whole = [
            p for p in whole if profile.says(p, names.TALLY) and "_" not in profile.table.headers[p]
        ]
    keys = _keys(profile, [value, *beside, *plan.covariates.values(), *_strata(profile, plan)])
    if are_named or (whole and len(keys) >= 5 and len(set(keys)) == len(keys)):
        raise _ask(profile, free if are_named else whole)
    return None


def _cases(profile: Profile, plan: Plan, free: list[int]) -> int | None:
    counts = [p for p in free if profile.could_count(p) and not profile.numbers_the_rows(p)]
    counts = [p for p in counts if not profile.says(p, names.MEASURE)]
    counts = sorted({*counts, *(p for p in free if profile.says(p, names.TALLY))})
    amounts = [p for p in counts if profile.says(p, names.AMOUNT)]
    if len(amounts) == 1 and profile.says(amounts[0], names.CASES if counts[1:] else names.TALLY):
        return amounts[0]
    times = _keys(profile, plan.placing)
    if _is_series(profile, plan, times):
        others = [p for p in free if not profile.says(p, names.MEASURE)]
        if len(counts) == 1 and others == counts:
            return counts[0]
        raise _ask(profile, counts + [p for p in others if p not in counts] or free)
    # Events come back to some dates. Counts by date, or by date and site, never do.
    strata = _strata(profile, plan) if len(times) >= 1.5 * len(set(times)) else []
    keys = _keys(profile, [*plan.placing, *strata])
    has_clock = {"hour", "time"} & set(plan.parts) or profile.share(plan.placing[0], r".*:|0?[.,]")
    if has_clock or len(set(keys)) < len(keys):
        counts = [p for p in counts if p in amounts or profile.says(p, names.PLURAL)]
    if counts:
        raise _ask(profile, counts)
    return None


def _without_running_totals(profile: Profile, free: list[int]) -> list[int]:
    """Of a column and its running total, keep the one that `cumulative` asks for."""
    numbers = {place: profile.numbers(place) for place in free}
    rises = {p: np.diff(own) for p, own in numbers.items()}
    totals = (
        [p for p in free if np.mean(rises[p] >= 0) >= 0.8 and np.sum(rises[p] > 0) >= 4]
        if profile.top.height > 4
        else []
    )
    pairs = [
        (t, p) for t in totals[:50] for p in free if np.mean(rises[t] == numbers[p][1:]) >= 0.8
    ]
    dropped = {new if profile.options.cumulative else total for total, new in pairs}
    return [place for place in free if place not in dropped] or free


def _ask(profile: Profile, places: list[int]) -> InputError:
    choices = [f"--weights {profile.table.pasted(place)}" for place in places]
    doubt = "a row may hold one case or several"
    return ask(profile.table, doubt, [*choices, "--weights none (each row is one case)"])


def _strata(profile: Profile, plan: Plan) -> list[int]:
    """The columns of labels that recur, such as sites or sexes."""
    labels = [p for p in range(len(profile.contents)) if p not in plan.places]
    labels = [p for p in labels if profile.contents[p] == "text" or profile.is_identifier(p)]
    return [p for p in labels if 2 * len(set(profile.cells(p))) <= profile.top.height]


def _keys(profile: Profile, places: list[int]) -> list[tuple[str, ...]]:
    columns = (as_text(profile.top[str(place)]).to_list() for place in places)
    return [key for key in zip(*columns, strict=True) if key[0]]


def _is_series(profile: Profile, plan: Plan, times: list[tuple[str, ...]]) -> bool:
    """Whether the rows step evenly through time, as a list of events never does."""
    repeats = Counter(times)
    if len(repeats) < 5 or max(Counter(repeats.values()).values()) < 0.9 * len(repeats):
        return False
    style = Keywords.of(vars(profile.options))
    rows = profile.top.filter(as_text(profile.top[str(plan.placing[0])]) != "")
    for _ in range(5):
        cells = {part: narrowed(rows[str(place)]) for part, place in plan.parts.items()}
        column = join_parts(cells) if cells else narrowed(rows[str(plan.value)])
        try:
            stamps = read_stamps(column, style)
        except CellError as error:
            rows = rows.filter(pl.int_range(rows.height, eager=True) != error.index)
        except InputError:
            break  # reading the column will say what is wrong, and where
        else:
            steps = np.diff(np.unique(stamps.at[stamps.present]))
            return len(steps) > 0 and bool(np.mean(steps < 1.15 * steps.min()) >= 0.8)
    return False
