"""Fits side by side, as a document."""

import math
from collections.abc import Mapping, Sequence

from peakmix.display.document import Document, Section, Table
from peakmix.display.figures import interval_of, level_of, p_value, value_of, with_interval
from peakmix.display.pages import interval_notes, reading_section, sources_of
from peakmix.display.terms import meaning_of
from peakmix.inference.contrast import overall_test
from peakmix.inference.records import Contrast, Estimates

Pairs = Mapping[tuple[int, int], Contrast]

_OVERLAP = "The overlap is the area under the lower of two curves."


def contrast_page(pairs: Pairs, names: Sequence[str], own: Sequence[Estimates]) -> Document:
    """`own` are each group's estimates."""
    fits = [pairs[0, 1].first, *(pairs[0, j].second for j in range(1, len(names)))]
    notes = [note for each in pairs.values() for note in interval_notes(each.estimates)]
    points = [_OVERLAP, *dict.fromkeys(notes)]
    if len(pairs) == 1:
        opening = _pair_answer(pairs[0, 1], *names)
        sections = [Section("Side by side", _side_by_side(pairs[0, 1], names, own), points)]
    else:
        opening, term = _overall_answer(pairs, names), pairs[0, 1].estimates.rows[0].term
        rows = [
            [
                name,
                f"{fit.sample.as_recorded.n:,.12g}",
                str(fit.model),
                _own_value(pairs[0, 1], each, term),
            ]
            for name, fit, each in zip(names, fits, own, strict=True)
        ]
        points.append("The p-values allow for the number of pairs, and the intervals do not.")
        sections = [
            Section("Groups", Table(["", "n", "model", term], rows, (1,))),
            Section("Pairs", _pairs_table(pairs, names), points),
        ]
    named = list(zip(names, fits, strict=True))
    opening += "".join(f" {name}: {e.sample.left_out}" for name, e in named if e.sample.left_out)
    checks = [f"{name}: {note}" for name, each in named for note in each.solution.notes]
    samples = [each.sample for each in fits]
    sections += [Section("Checks", points=checks), reading_section(samples, every=len(pairs) == 1)]
    return Document(opening, [], sections, sources_of(samples))


def _pair_answer(contrast: Contrast, first: str, second: str) -> str:
    axis, (moved, *_, overlap) = contrast.first.sample.axis, contrast.estimates.rows
    shared = f"The two distributions overlap by {with_interval(axis, overlap)}."
    if math.isnan(moved.estimate):
        return f"One of the two has no {moved.term}. {shared}"
    change = with_interval(axis, moved, contrast.estimates.level)
    test = p_value(contrast.test)
    return f"From {first} to {second}, the {moved.term} moves by {change}, {test}. {shared}"


def _overall_answer(pairs: Pairs, names: Sequence[str]) -> str:
    test, first = overall_test(list(pairs.values())), pairs[0, 1].estimates
    term, groups = first.rows[0].term, f"among the {len(names)} groups"
    if math.isnan(test.p_value):
        return f"There is no test of the {term} {groups}."
    differing = [pair for pair, each in pairs.items() if each.test.p_value < 1 - first.level]
    if not differing:
        return f"The data show no difference in the {term} {groups} ({p_value(test)})."
    i, j = max(differing, key=lambda pair: abs(pairs[pair].estimates.rows[0].estimate))
    change = with_interval(
        pairs[i, j].first.sample.axis, pairs[i, j].estimates.rows[0], first.level
    )
    return (
        f"The {term} differs {groups} ({p_value(test)}), in {len(differing)} of {len(pairs)} "
        f"pairs. It moves the most from {names[i]} to {names[j]}, by {change}."
    )


def _own_value(contrast: Contrast, estimates: Estimates, term: str) -> str:
    row = estimates.find(None, term)
    if row is None:
        return ""
    return row.label or value_of(contrast.first.sample.axis, row)


def _side_by_side(contrast: Contrast, names: Sequence[str], own: Sequence[Estimates]) -> Table:
    fits, axis = (contrast.first, contrast.second), contrast.first.sample.axis
    rows = [
        ["model", *(str(each.model) for each in fits)],
        ["n", *(f"{each.sample.as_recorded.n:,.12g}" for each in fits)],
    ]
    for row in contrast.estimates.rows:
        cells = [_own_value(contrast, each, row.term) for each in own]
        interval = interval_of(axis, row) or row.note or ""
        rows.append([meaning_of(fits[0], row), *cells, value_of(axis, row), interval])
    return Table(["", *names, "difference", f"{level_of(contrast.estimates.level)} interval"], rows)


def _pairs_table(pairs: Pairs, names: Sequence[str]) -> Table:
    rows = []
    for (i, j), each in pairs.items():
        axis, (moved, *_, overlap) = each.first.sample.axis, each.estimates.rows
        change = [value_of(axis, moved), interval_of(axis, moved) or ""]
        rows.append([names[i], names[j], *change, p_value(each.test), value_of(axis, overlap)])
    first = pairs[0, 1].estimates
    headers = [f"{first.rows[0].term} moves by", f"{level_of(first.level)} interval", ""]
    return Table(["from", "to", *headers, "overlap"], rows)
