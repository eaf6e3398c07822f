"""Which columns of a table hold the data, and what kind of data they are."""

from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase

from peakmix.data.axis import Kind
from peakmix.errors import InputError
from peakmix.reading.frequencies import find_weights, frequency_table, is_frequency, is_index
from peakmix.reading.profile import Profile
from peakmix.reading.spelling import name_key
from peakmix.reading.table import Table

PARTS = ("year", "month", "week", "day", "date", "hour", "minute", "second", "time")
NO_WEIGHTS = "none"


@dataclass(frozen=True)
class Plan:
    """Columns are given by their places in the table."""

    kind: Kind
    value: int | None = None
    parts: dict[str, int] = field(default_factory=dict)  # a time that is split over columns
    # Columns of weights whose headers give the rest of the time: the part `across`, by number.
    wide: dict[int, int] = field(default_factory=dict)
    across: str = "month"
    weights: int | None = None
    exposure: int | None = None
    target: int | None = None
    nontargets: tuple[int, ...] = ()

    @property
    def placing(self) -> list[int]:
        """The columns that say where a row lies."""
        return list(self.parts.values()) if self.value is None else [self.value]

    @property
    def measured(self) -> list[int]:
        """The columns of values and weights."""
        return [*self.placing, *self.wide, *([] if self.weights is None else [self.weights])]

    @property
    def places(self) -> list[int]:
        """Every column that is used."""
        further = (self.exposure, self.target, *self.nontargets)
        return [*self.measured, *(place for place in further if place is not None)]

    @property
    def adds_up(self) -> bool:
        """Whether the rows hold amounts, of which a row might be the total."""
        return self.kind == "counts" or self.weights is not None or bool(self.wide)

    def describe(self, table: Table) -> str:
        """The columns and their uses, for the summary."""
        if self.wide:
            first, *_, last = self.wide
            span = f"columns {table.shown([first])} to {table.shown([last])}"
            rows = f"column {table.shown(self.placing)}" if self.parts else None
            others = "years" if self.across == "month" else "months"
            text = f"cases by {self.across} from {span}, "
            text += f"with {others} from {rows}" if rows else "summed over the rows"
        elif self.parts:
            named = (f"{part} {table.shown([place])}" for part, place in self.parts.items())
            text = f"times from the columns for {', '.join(named)}"
        else:
            text = f"{self.kind} from column {table.shown(self.placing)}"
        uses = {"weights": self.weights, "exposure": self.exposure, "targets": self.target}
        text += "".join(
            f", {use} from {table.shown([p])}" for use, p in uses.items() if p is not None
        )
        if self.nontargets:
            text += f", non-targets from {table.shown(list(self.nontargets))}"
        return text if self.weights is not None or self.wide else f"{text}, one for each row"


def make_plan(profile: Profile, selecting: list[int]) -> Plan:
    """Follow the options, fill in what the table makes plain, and refuse to guess the rest."""
    table, options = profile.table, profile.options
    unweighted = options.weights == NO_WEIGHTS and not table.matches(NO_WEIGHTS)
    given = {
        name: table.find(option, name)
        for name in ("weights", "exposure", "target")
        if (option := getattr(options, name)) is not None and not (name == "weights" and unweighted)
    }
    nontargets = tuple(
        p for name in table.listed(options.nontargets) for p in _starred(table, name)
    )
    taken = {*given.values(), *nontargets}
    kind = options.stated_kind()
    if options.column is not None:
        plan = _named(profile, kind)
    else:
        plan = _plain(profile, kind, taken, set(selecting))
    plan = replace(
        plan,
        weights=given.get("weights", None if unweighted else plan.weights),
        exposure=given.get("exposure"),
        target=given.get("target"),
        nontargets=nontargets,
    )
    options.check_for(plan.kind)
    if len(set(plan.places)) < len(plan.places):
        twice = next(place for place in plan.places if plan.places.count(place) > 1)
        raise InputError(f"Column {table.shown([twice])} is given for two different uses.")
    if plan.weights is None and not plan.wide and not unweighted:
        free = [p for p in profile.holding("numbers") if p not in (*plan.places, *selecting)]
        plan = replace(
            plan,
            weights=find_weights(profile, plan.kind, plan.value, plan.parts, free, plan.exposure),
        )
    return plan


def _starred(table: Table, name: str) -> list[int]:
    """The columns that a name such as "non_target_*" means."""
    if "*" in name and not table.matches(name):
        start, star, end = name.partition("*")
        pattern = f"{name_key(start)}{star}{name_key(end)}"
        if found := [p for p, h in enumerate(table.headers) if fnmatchcase(name_key(h), pattern)]:
            return found
    return [table.find(name, "nontargets")]


def _named(profile: Profile, kind: Kind | None) -> Plan:
    table = profile.table
    names = table.listed(profile.options.column)
    if len(names) == 1 and (table.matches(names[0]) or "=" not in names[0]):
        return _one_column(profile, table.find(names[0], "column"), kind)
    if kind not in (None, "times"):
        raise InputError(f"--column names several columns, but {kind} come from one.")
    if len(names) == 12 and (wide := _wide(profile)):
        return wide
    parts: dict[str, int] = {}
    for name in names:
        stated, _, header = ("", "", name) if table.matches(name) else name.rpartition("=")
        place = table.find(header, "column")
        part = stated.strip().lower() or profile.parts[place]
        if part not in PARTS or part in parts:
            raise InputError(
                f"It is not clear which part of a time {name!r} is. Write it as in "
                f"--column year=Jahr,week=KW, with each of these at most once: {', '.join(PARTS)}."
            )
        parts[part] = place
    return Plan("times", parts=parts)


def _one_column(profile: Profile, place: int, kind: Kind | None) -> Plan:
    content, part = profile.contents[place], profile.parts[place]
    if content == "times" and kind == "angles" and profile.options.unit == "hours":
        kind = "times"
    if kind in (None, "times") and content == "numbers" and part in ("month", "week", "hour"):
        return Plan("times", parts={part: place})
    plain: dict[str, Kind] = {"times": "times", "directions": "angles", "classes": "counts"}
    kind = kind or plain.get(content)
    column = f"Column {profile.table.shown([place])} of {profile.table.source}"
    if kind is None and content == "empty":
        raise InputError(f"{column} is empty: there are no data.")
    if kind is None and content == "text":
        raise InputError(
            f"{column} holds text such as {profile.cells(place)[0][:60]!r}, "
            "which is not a number, a time or a compass point."
        )
    if kind is None:
        counts = "" if profile.options.expect == "cycle" else "--counts for counts; "
        raise InputError(
            f"{column} holds plain numbers. Say what they are: {counts}--unit degrees, radians or "
            "hours, or --period, for angles; or --cycle day for fractions of a day."
        )
    return Plan(kind, place)


def _plain(profile: Profile, kind: Kind | None, taken: set[int], selecting: set[int]) -> Plan:
    table = profile.table
    if kind in (None, "times") and (plan := _times(profile, taken, selecting)):
        return plan
    free = [p for p in profile.holding("numbers", "classes", "directions") if p not in taken]
    free = [p for p in free if p not in selecting] or free
    if kind == "counts":
        free = [p for p in free if profile.contents[p] != "directions"]
    elif directions := [p for p in free if profile.contents[p] == "directions"]:
        if kind is None or len(free) == 1:
            free = directions
    elif kind == "angles" and profile.options.unit == "hours":
        free = profile.holding("times") or free
    if len(free) > 1:
        free = [p for p in free if not is_index(profile, p, kind)] or free
    if len(free) > 1:
        free = [p for p in free if not is_frequency(table.headers[p])] or free
    if len(free) > 1 and profile.options.target is not None:
        free = [p for p in free if name_key(table.headers[p]).startswith("resp")] or free
    if len(free) == 2 and profile.options.weights is None and frequency_table(profile, kind, *free):
        return replace(_one_column(profile, free[0], kind), weights=free[1])
    if not free and len(table.headers) == 1 and not taken:
        free = [0]
    if len(free) == 1:
        return _one_column(profile, free[0], kind)
    if not free:
        raise InputError(
            f"{table.source} has no column of {kind or 'counts, angles or times'} among "
            f"{table.shown(list(range(len(table.headers))))}. Name one with --column."
        )
    raise _choose(table, free)


def _times(profile: Profile, taken: set[int], selecting: set[int]) -> Plan | None:
    if not taken and (wide := _wide(profile)):
        return wide
    timed = [p for p in profile.holding("times") if p not in taken]
    timed = [p for p in timed if p not in selecting] or timed
    parts: dict[str, int] = {}
    for place in profile.holding("numbers", "times"):
        if (part := profile.parts[place]) and place not in taken:
            if part in parts:
                raise _choose(profile.table, [parts[part], place])
            parts[part] = place

    def joined(*names: str) -> Plan:
        return Plan("times", parts={name: parts[name] for name in names if name in parts})

    clock = (
        ("time",) if "time" in parts else ("hour", "minute", "second") if "hour" in parts else ()
    )
    by_day = profile.options.cycle in ("day", "week")
    if "date" in parts and clock and set(timed) <= set(parts.values()):
        return joined("date", *clock) if by_day else Plan("times", parts["date"])
    if len(timed) > 1 and parts.get("date") not in timed:
        raise _choose(profile.table, timed)
    if timed:
        place = parts["date"] if len(timed) > 1 else timed[0]
        if len(timed) > 1 and any(profile.parts[p] is None for p in timed):
            raise _choose(profile.table, timed)
        months = profile.cells(place)
        if any(letter.isdigit() for letter in months[0][2:]) or profile.options.cycle == "day":
            return Plan("times", place)
        parts.setdefault("month" if "year" in parts or "day" not in parts else "day", place)
        years = {p: int(profile.table.headers[p][:4]) for p in profile.year_columns()}
        if len(years) > 1 and not taken:
            return Plan("times", parts={"month": place}, wide=years, across="year")
        if "year" not in parts:
            return Plan("times", place)
    if "month" in parts and ("day" in parts or "week" not in parts):
        return joined("year", "month", "day", *(clock if by_day else ()))
    if "week" in parts:
        return joined("year", "week")
    return joined(*clock) if "hour" in clock else None


def _wide(profile: Profile) -> Plan | None:
    months = profile.month_columns()
    if not months:
        return None
    years = [
        place
        for place in range(len(profile.parts))
        if place not in months and profile.holds_years(place)
        if profile.parts[place] == "year" or place < min(months)
    ]
    years.sort(key=lambda place: profile.parts[place] != "year")
    if years and list(months.values()) != sorted(months.values()):
        raise InputError(
            f"The months of {profile.table.source} do not start in January, so it is not clear "
            "which year each lies in. Give it a row for each month, with the year beside it."
        )
    return Plan("times", parts={"year": years[0]} if years else {}, wide=months)


def _choose(table: Table, places: list[int]) -> InputError:
    return InputError(
        f"{table.source} has several columns that could hold the data: {table.shown(places)}. "
        "Name one with --column, and a column of frequencies, if there is one, with --weights."
    )
