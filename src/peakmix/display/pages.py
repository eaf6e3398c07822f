"""Each kind of result as a document."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from peakmix.data.axis import figure
from peakmix.data.sample import Sample
from peakmix.display.answer import answer, contrast_answer, likeliest_components
from peakmix.display.document import Document, Section, Table
from peakmix.display.figures import fixed_point, interval_of, level_of, p_value, percent, value_of
from peakmix.engine.fitted import Fitted
from peakmix.inference.records import Contrast, Estimate, Estimates, Ranking, Summary, Test

_MEANINGS = {
    "weight": "share of cases (weight)",
    "mu": "peak (mu)",
    "kappa": "concentration (kappa)",
    "rho": "concentration (rho)",
    "loc": "location (loc)",
    "shape": "skew (shape)",
    "shift": "starts at (shift)",
    "size": "size (∞ is Poisson)",
    "sd": "SD",
    "shifted_mean": "mean, with the shift",
    "season_start": "season starts",
    "season_end": "season ends",
    "season_length": "season length",
    "peak_to_trough": "peak ÷ trough",
    "share_above_trough": "share above the trough",
    "unseen": "unseen cases",
    "total": "seen and unseen",
    "data_mean": "mean direction",
    "data_variance": "circular variance",
}
_ON_CYCLES = {"mean": "mean direction", "sd": "circular SD", "variance": "circular variance"}
_NO_SEASONS = {"season_start": "from", "season_end": "to", "season_length": "length"}
_METHODS = {
    "profile": "Intervals are by profile likelihood.",
    "wald": "Intervals are from standard errors (Wald).",
    "bootstrap": "Intervals are by bootstrap.",
}
_VERDICTS = {
    "chi-squared": ("the data depart from the model", "no sign of misfit"),
    "Watson's U²": ("the data depart from the model", "no sign of misfit"),
    "any peak": ("there is a peak", "no evidence of a peak"),
    "one more component": ("one more is needed", "no evidence for one more"),
}


def fit_page(summary: Summary) -> Document:
    fitted, estimates, solution = summary.fitted, summary.estimates, summary.fitted.solution
    count = solution.layout.n_parameters
    facts = (
        f"n = {fitted.sample.n:,.12g}, log-likelihood {fixed_point(solution.loglik)}, "
        f"{count} parameter{'s' * (count != 1)}, {solution.status}"
    )
    sections = [
        Section(
            "Estimates",
            _estimates_table(fitted, estimates),
            likeliest_components(fitted) + _interval_notes(estimates),
        ),
        Section("Checks", points=[*map(test_line, summary.tests), *solution.notes]),
    ]
    if summary.ranking is not None:
        sections.append(ranking_section(summary.ranking))
    sections.append(_reading_section([fitted.sample]))
    return Document(answer(fitted, estimates), [f"Model: {fitted.model}", facts], sections)


def comparison_page(summary: Summary) -> Document:
    """The ranking first, then its winner."""
    assert summary.ranking is not None
    page, (best, *rest) = fit_page(summary), summary.ranking.entries
    lead = (
        f", {fixed_point(rest[0].delta, 1)} ahead of {rest[0].name}"
        if rest and rest[0].delta < math.inf
        else ""
    )
    opening = (
        f"The best model by {summary.ranking.criterion.upper().replace('CC', 'Cc')} is "
        f"{best.name}{lead}."
    )
    estimates, checks, ranking, reading = page.sections
    return Document(f"{opening} {page.answer}", page.details, [ranking, estimates, checks, reading])


def ranking_section(ranking: Ranking, title: str = "Models compared") -> Section:
    criterion = ranking.criterion.upper().replace("CC", "Cc")
    rows = [
        [
            each.name,
            str(each.fitted.solution.layout.n_parameters),
            fixed_point(each.fitted.solution.loglik),
            fixed_point(each.score, 1),
            fixed_point(each.delta, 1),
            percent(round(each.weight, 3)),
            "" if each.fitted.solution.status == "converged" else each.fitted.solution.status,
        ]
        for each in ranking.entries
    ]
    headers = ["model", "k", "log L", criterion, "behind", "support", ""]
    return Section(title, Table(headers, rows, (1, 2, 3, 4, 5)), list(ranking.notes))


def groups_page(
    by: Sequence[str], groups: Mapping[tuple[str, ...], Summary | str], rankings: bool = False
) -> Document:
    """A group that was refused has the reason in place of its summary."""
    fits = {key: each for key, each in groups.items() if isinstance(each, Summary)}
    models = list(dict.fromkeys(str(each.fitted.model) for each in fits.values()))
    columns = _key_terms(list(fits.values()), len(models) == 1)
    rows, remarks = [], dict[str, list[str]]()
    for key, each in groups.items():
        if isinstance(each, str):
            rows.append([*key, "refused"])
            remarks.setdefault(each, []).append("/".join(key))
            continue
        fitted = each.fitted
        cells = [_cell(fitted, each.estimates.find(*term)) for term in columns.values()]
        rows.append(
            [*key, f"{fitted.sample.n:,.12g}", *[str(fitted.model)] * (len(models) > 1), *cells]
        )
        for note in fitted.solution.notes:
            remarks.setdefault(note, []).append("/".join(key))
    headers = [*by, "n", *["model"] * (len(models) > 1), *columns]
    notes = list(dict.fromkeys(_interval_method(each.estimates) for each in fits.values()))
    notes += _common([each.estimates.notes for each in fits.values()])
    sections = [Section("Estimates", Table(headers, rows, (len(by),)), list(filter(None, notes)))]
    sections.append(
        Section("Checks", points=[f"{_some(keys)}: {note}" for note, keys in remarks.items()])
    )
    for key, each in fits.items() if rankings else ():
        if each.ranking is not None:
            sections.append(ranking_section(each.ranking, f"Models compared for {' '.join(key)}"))
    sections.append(_reading_section([each.fitted.sample for each in fits.values()]))
    refused = f"; {len(groups) - len(fits):,} could not be" * (len(fits) < len(groups))
    levels = [
        f"Brackets hold {level_of(each.estimates.level)} intervals."
        for each in fits.values()
        if each.estimates.method != "none"
    ]
    model = models[0] if len(models) == 1 else "the best for each group"
    return Document(
        f"{len(fits):,} group{'s were' if len(fits) != 1 else ' was'} fitted{refused}.",
        [f"Model: {model}", *levels[:1]],
        sections,
    )


def contrast_page(
    contrast: Contrast, names: tuple[str, str], both: Sequence[Estimates]
) -> Document:
    fits, axis = (contrast.first, contrast.second), contrast.first.sample.axis
    rows = [
        ["model", *(str(each.model) for each in fits)],
        ["n", *(f"{each.sample.n:,.12g}" for each in fits)],
    ]
    for row in contrast.estimates.rows:
        own = [each.find(None, row.term) for each in both]
        cells = [
            "" if r is None else value_of(fit.sample.axis, r)
            for fit, r in zip(fits, own, strict=True)
        ]
        rows.append(
            [
                _meaning(fits[0], row),
                *cells,
                value_of(axis, row),
                interval_of(axis, row) or row.note or "",
            ]
        )
    headers = ["", *names, "difference", f"{level_of(contrast.estimates.level)} interval"]
    points = [
        "The overlap is the area under the lower of the two curves. The samples are taken to be "
        "independent."
    ]
    sections = [
        Section("Side by side", Table(headers, rows), points + _interval_notes(contrast.estimates)),
        Section(
            "Checks",
            points=[
                f"{name}: {note}"
                for name, each in zip(names, fits, strict=True)
                for note in each.solution.notes
            ],
        ),
        _reading_section([each.sample for each in fits], every=True),
    ]
    return Document(contrast_answer(contrast, names), [], sections)


def study_page(rows: Sequence[Mapping[str, Any]], heading: str) -> Document:
    figures = ["truth", "mean", "sd", "bias", "complete_mean", "complete_sd"]

    def cell(value: float | None, share: bool = False) -> str:
        return "" if value is None else percent(value) if share else figure(value)

    table = [
        [
            "all" if row["component"] is None else str(row["component"] + 1),
            row["term"],
            *(cell(row[name]) for name in figures),
            cell(row["coverage"], True),
            cell(row["width"]),
        ]
        for row in rows
    ]
    headers = ["", "term", "truth", "mean", "SD", "bias", "labelled", "its SD", "coverage", "width"]
    points = [
        '"Labelled" is the mean estimate when the component of each value is known. Coverage and '
        "median width are of the intervals that were given."
    ]
    points += [
        f"The shift of component {r['component'] + 1} was exact in {percent(r['recovered'])}."
        for r in rows
        if r["recovered"] is not None
    ]
    if rows and rows[0]["failed"]:
        points.append(f"{rows[0]['failed']:,} samples had no regular maximum, and were left out.")
    return Document(
        heading, [], [Section("Estimates", Table(headers, table, tuple(range(2, 10))), points)]
    )


def test_line(test: Test) -> str:
    notes = "".join(f" {note}" for note in test.notes)
    name = test.name[0].upper() + test.name[1:]
    if math.isnan(test.p_value):
        return f"{name}: no test.{notes}"
    df = f" on {test.df:.0f} df" if test.name == "chi-squared" else ""
    verdict = _VERDICTS.get(test.name)
    meaning = "" if verdict is None else f": {verdict[test.p_value > 0.05]}"
    label = "likelihood ratio " * (test.name in ("any peak", "one more component"))
    return (
        f"{name}{':' * bool(label)} {label}{figure(test.statistic)}{df}, "
        f"{p_value(test)}{meaning}.{notes}"
    )


def component_title(fitted: Fitted, index: int) -> str:
    component = fitted.model.terms[index]
    return f"{index + 1}. {component.name or component.family}" + " (opposite)" * (
        component.around == "opposite"
    )


def _estimates_table(fitted: Fitted, estimates: Estimates) -> Table:
    axis, rows, heading = fitted.sample.axis, [], ""
    for row in _worth_showing(fitted, estimates):
        own = "The data alone" if row.term.startswith("data_") else "Whole mixture"
        own = own if row.component is None else component_title(fitted, row.component)
        if own != heading:
            rows.append([heading := own])
        interval = (
            "fixed"
            if row.fixed
            else interval_of(axis, row) or (f"none: {row.note}" if row.note else "")
        )
        rows.append([_meaning(fitted, row), value_of(axis, row), interval])
    title = "" if estimates.method == "none" else f"{level_of(estimates.level)} interval"
    return Table(["", "estimate", title], rows, (1,))


def _worth_showing(fitted: Fitted, estimates: Estimates) -> list[Estimate]:
    """All but the rows that repeat another, or mean nothing for these data."""
    axis, families = fitted.sample.axis, fitted.solution.layout.families
    rows = []
    for row in estimates.rows:
        if row.component is None:
            wanted = (
                row.term not in ("mean", "sd", "variance")
                if axis.period
                else len(families) > 1 or row.term in ("unseen", "total")
            )
            wanted &= row.term.startswith("data_") or not (axis.about_target or row.fixed)
        else:
            family = families[row.component]
            own = ["weight", *(each.name for each in family.parameters)]
            repeats = ["variance"] + ["peak", "mean"] * getattr(family, "symmetric", False)
            if fitted.model.terms[row.component].around == "opposite":
                # Its place as written is half a cycle from its peak.
                own, repeats = [name for name in own if name != "mu"], ["mu", "mean", "variance"]
            repeats += ["mean"] * (own == ["weight", "rate"])
            wanted = row.term in own or row.term not in repeats
            wanted &= row.term == "weight" or fitted.mixture.model.terms[row.component].weight != 0
            wanted &= row.term != "weight" or len(families) > 1
        if wanted and not math.isnan(row.estimate):
            rows.append(row)
    return rows


def _meaning(fitted: Fitted, row: Estimate) -> str:
    axis = fitted.sample.axis
    if axis.period is None:
        return "likeliest count" if row.term == "peak" else _MEANINGS.get(row.term, row.term)
    if axis.cycle != "year" and row.term in _NO_SEASONS:
        return f"busiest stretch, {_NO_SEASONS[row.term]}"
    return _ON_CYCLES.get(row.term) or _MEANINGS.get(row.term, row.term)


def _interval_method(estimates: Estimates) -> str:
    return " ".join(_METHODS.get(each, "") for each in estimates.method.split(" and "))


def _interval_notes(estimates: Estimates) -> list[str]:
    return list(filter(None, [" ".join([_interval_method(estimates), *estimates.notes]).strip()]))


def _key_terms(fits: list[Summary], one_model: bool) -> dict[str, tuple[int | None, str]]:
    """The few terms that a table of groups shows, by heading."""
    if not fits:
        return {}
    fitted, estimates = fits[0].fitted, fits[0].estimates
    axis, terms = fitted.sample.axis, fitted.model.terms
    peaks = [k for k, each in enumerate(terms) if each.parameters]
    columns: dict[str, tuple[int | None, str]] = {}
    if one_model and axis.about_target:
        columns = {
            each.name or component_title(fitted, k): (k, "weight") for k, each in enumerate(terms)
        }
        return columns | {
            name: (k, term)
            for k in peaks[:1]
            for name, term in (("kappa", "kappa"), ("SD", "sd"))
            if estimates.find(k, term)
        }
    if one_model and (len(peaks) > 1 or axis.period is None):
        for k in peaks:
            for term in ("weight", "peak") if axis.period else ("weight", "shift", "mean"):
                if estimates.find(k, term) and (term != "weight" or len(terms) > 1):
                    columns[f"{term} {k + 1}" if len(terms) > 1 else term] = (k, term)
        return columns
    if axis.period is None:
        return {"mean": (None, "mean"), "SD": (None, "sd")}
    length = "season length" if axis.cycle == "year" else "busiest stretch"
    return {
        "peak": (None, "peak"),
        length: (None, "season_length"),
        "above trough": (None, "share_above_trough"),
    }


def _cell(fitted: Fitted, row: Estimate | None) -> str:
    if row is None or math.isnan(row.estimate):
        return "none"
    interval = interval_of(fitted.sample.axis, row)
    return value_of(fitted.sample.axis, row) + (f" ({interval})" if interval else "")


def _common(notes: Sequence[Sequence[str]]) -> list[str]:
    """The notes that all share, or else every one if they are few."""
    every = list(dict.fromkeys(note for own in notes for note in own))
    return (
        every
        if len(every) <= max(map(len, notes), default=0) + 2
        else [note for note in notes[0] if all(note in own for own in notes)]
    )


def _some(names: list[str]) -> str:
    return ", ".join(names[:8]) + (f" and {len(names) - 8:,} more" if names[8:] else "")


def _reading_section(samples: Sequence[Sample], every: bool = False) -> Section:
    notes = [each.notes for each in samples]
    points = (
        list(dict.fromkeys(note for own in notes for note in own))
        if every or len(notes) < 2
        else _common(notes)
    )
    if skipped := sum(each.skipped for each in samples):
        points.append(f"Skipped {skipped:,} row{'s' * (skipped > 1)} with a missing value.")
    return Section("Read and assumed", points=points)
