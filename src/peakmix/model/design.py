"""Design matrices: a formula's right side as columns of numbers, coded as R codes them.

formulaic expands and orders the terms. It sees only an outline such as "v0 * v1", never a user's
text or data, because it runs whatever Python a formula holds.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from peakmix import policy
from peakmix.arrays import Bools, Floats
from peakmix.errors import InputError
from peakmix.limits import MAX_DESIGN_CELLS, MAX_DESIGN_COLUMNS
from peakmix.model.codings import DAMAGED, LARGEST, Coding, Column, as_column, is_missing, learn
from peakmix.model.collinearity import first_collinear
from peakmix.model.grammar import Token, parse_right, tidy
from peakmix.model.meaning import Meaning
from peakmix.model.names import in_quotes, match_column


class Part(NamedTuple):
    """One factor of a design's column."""

    variable: int
    which: int  # the index of a level, or a degree of poly
    is_effect: bool  # False for a level that has no baseline, and only picks out its rows


@dataclass(frozen=True)
class Design:
    """How covariates become a matrix. The intercept is not among its columns."""

    right: str  # with the columns spelt as in the data
    names: tuple[str, ...]
    terms: tuple[tuple[str, tuple[int, ...]], ...]  # each term's label and columns
    notes: tuple[str, ...] = field(compare=False)
    codings: tuple[Coding, ...] = field(repr=False)  # for each variable
    parts: tuple[tuple[Part, ...], ...] = field(repr=False)  # for each column

    @property
    def columns(self) -> tuple[str, ...]:
        """The covariates that `matrix` needs."""
        return parse_right(self.right).columns

    def droppable(self) -> list[str]:
        """The terms that no interaction contains, which are those that R's drop1 tests."""
        return [label for label, columns in self.terms if not self._interacting(columns[0])]

    def meaning(self, column: int, levels: Mapping[int, int] | None = None) -> Meaning:
        """What a column's coefficient measures, or would if the variables had other `levels`."""
        parts, at = self.parts[column], levels or {}
        effects = [self.codings[e.variable].effect(e.which) for e in parts if e.is_effect]
        conditions = [self.codings[e.variable].condition(e.which) for e in parts if not e.is_effect]
        conditions += [self.codings[e].condition(at.get(e, 0)) for e in self._interacting(column)]
        return Meaning(tuple(effects), " and ".join(conditions))

    def matrix(self, columns: Mapping[str, NDArray[Any]]) -> Floats:
        """The (row, column) matrix for new rows. A row with a missing covariate is NaN."""
        arrays = {name: columns[match_column(name, columns)] for name in self.columns}
        n_rows = len(next(iter((arrays or columns).values()), [0]))
        self._check_size(n_rows)
        table, complete = _read(arrays, n_rows)
        return self._fill([coding.values(table, complete) for coding in self.codings], complete)

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON values."""
        return {
            "right": self.right,
            "names": list(self.names),
            "variables": [coding.to_dict() for coding in self.codings],
            "notes": list(self.notes),
        }

    @classmethod
    def from_dict(cls, saved: Any) -> "Design":
        """The reverse of `to_dict`. Nothing in `saved` is trusted."""
        match saved:
            case {"right": str(right), "variables": list(own), "notes": list(notes)}:
                variables = parse_right(right).variables
                if len(own) == len(variables) and all(isinstance(note, str) for note in notes):
                    codings = tuple(map(Coding.from_dict, variables, own))
                    design = _assemble(right, codings, tuple(notes))
                    # Coefficients are matched to columns by their order, so it must not change.
                    if list(design.names) == saved.get("names"):
                        return design
        raise InputError(DAMAGED)

    def _interacting(self, column: int) -> list[int]:
        """The other variables of the interactions that contain this column's term."""
        own = {part.variable for part in self.parts[column]}
        wider = (set(term) - own for term in _expand(self.right) if own < set(term))
        return sorted(set().union(*wider))

    def _check_size(self, n_rows: int) -> None:
        if n_rows * len(self.names) > MAX_DESIGN_CELLS:
            raise InputError(
                f"{n_rows:,} rows by the formula's {len(self.names):,} columns is over the limit "
                f"of {MAX_DESIGN_CELLS:,} numbers. Use fewer terms, levels or rows."
            )

    def _fill(self, values: Sequence[NDArray[Any]], complete: Bools) -> Floats:
        matrix = np.ones((len(complete), len(self.names)), order="F")
        for name, parts, column in zip(self.names, self.parts, matrix.T, strict=True):
            with np.errstate(all="ignore"):
                for variable, which, _ in parts:
                    column *= self.codings[variable].part(values[variable], which)
            if (np.abs(column) > LARGEST).any():
                raise InputError(f"{name!r} is too large in some rows. Rescale its columns.")
        for each in values:
            complete = complete & ~np.isnan(each)
        matrix[~complete] = np.nan
        return matrix


def design_of(
    right: str, columns: Mapping[str, NDArray[Any]], weights: Floats
) -> tuple[Design, Floats]:
    """Learn a design from the complete rows of weight above 0, and give its matrix for all rows.

    A column is floats with NaN, or objects: text with None. A row of the matrix is NaN if a
    covariate is missing, or if its weight is 0 and it has no place in the design.

    >>> sex = np.array(["male", "female", "male", "female"], object)
    >>> design, matrix = design_of("sex + x", {"sex": sex, "x": np.arange(4.0)}, np.ones(4))
    >>> design.names, matrix[2].tolist(), str(design.meaning(0))
    (('sex[male]', 'x'), [1.0, 2.0], 'sex = male against female')
    """
    right = tidy(
        Token(kind, match_column(text, columns) if kind == "column" else text)
        for kind, text in parse_right(right).tokens
    )
    parsed = parse_right(right)
    table, complete = _read({name: columns[name] for name in parsed.columns}, len(weights))
    used = complete & (weights > 0)
    if table and not used.any():
        empty = [name for name, column in table.items() if is_missing(column).all()]
        raise InputError(
            f"No row with a weight above 0 has a value for {in_quotes(empty or table)}. "
            "Drop from the formula any column that is mostly missing."
        )
    learnt = [learn(variable, table, weights, used) for variable in parsed.variables]
    notes = tuple(
        f"{coding.variable.label!r} has no data at {in_quotes(unused)}, apart from rows with "
        "a weight of 0 or a missing covariate. Such levels are left out."
        for coding, unused in learnt
        if unused
    )
    design = _assemble(right, tuple(coding for coding, _ in learnt), notes)
    design._check_size(len(weights))
    values = [coding.values(table, used) for coding in design.codings]
    if design.names and len(design.names) >= used.sum():
        raise InputError(
            f"{in_quotes([right])} needs {len(design.names) + 1:,} coefficients, with the "
            f"intercept, but only {used.sum():,} rows can be used. Drop terms, such as "
            f"{_widest(design)!r}."
        )
    _check_combinations(design, values, used)
    for coding, own in zip(design.codings, values, strict=True):
        if not (coding.levels or coding.variable.degree):
            _check_strays(coding.variable.label, own[used])
    matrix = design._fill(values, complete)
    _check_rank(design, matrix, used)
    return design, matrix


def _read(arrays: Mapping[str, NDArray[Any]], n_rows: int) -> tuple[dict[str, Column], Bools]:
    """The columns, and which rows have them all."""
    table, complete = {}, np.ones(n_rows, bool)
    for name, array in arrays.items():
        if array.shape != (n_rows,):
            raise InputError(
                f"There are {n_rows:,} rows but {array.size:,} values in {name!r}. "
                "Give one for each row."
            )
        table[name] = as_column(array)
        complete &= ~is_missing(table[name])
    return table, complete


@lru_cache(maxsize=256)
def _expand(right: str) -> tuple[tuple[int, ...], ...]:
    """Each term's variables: main effects first, then pairs, and so on."""
    from formulaic import Formula  # type: ignore[import-untyped]

    return tuple(
        tuple(sorted(int(factor.expr[1:]) for factor in term.factors))
        for term in Formula(parse_right(right).outline)
        if term.degree
    )


def _assemble(right: str, codings: tuple[Coding, ...], notes: tuple[str, ...]) -> Design:
    parts: list[tuple[Part, ...]] = []
    terms = []
    earlier: list[set[int]] = [set()]
    for term in _expand(right):
        label = ":".join(codings[variable].variable.label for variable in term)
        # R's rule: a category has a baseline if the rest of its term lies within an earlier term.
        choices = [
            _choices(variable, codings[variable], any({*term} - {variable} <= e for e in earlier))
            for variable in term
        ]
        start, width = len(parts), math.prod(map(len, choices))
        if start + width > MAX_DESIGN_COLUMNS:
            raise InputError(
                f"With {label!r}, the formula makes more than {MAX_DESIGN_COLUMNS:,} columns, "
                "which is the limit. Drop terms, or merge levels."
            )
        parts += [each[::-1] for each in product(*choices[::-1])]  # the first varies fastest
        terms.append((label, tuple(range(start, start + width))))
        earlier.append({*term})
    names = tuple(
        ":".join(codings[part.variable].name(part.which) for part in column) for column in parts
    )
    return Design(right, names, tuple(terms), notes, codings, tuple(parts))


def _choices(variable: int, coding: Coding, has_baseline: bool) -> list[Part]:
    if coding.levels:
        levels = range(int(has_baseline), len(coding.levels))
        return [Part(variable, level, has_baseline) for level in levels]
    return [Part(variable, degree + 1, True) for degree in range(coding.variable.degree or 1)]


def _widest(design: Design) -> str:
    droppable = design.droppable()
    return max(reversed(droppable), key=lambda label: len(dict(design.terms)[label]))


def _check_combinations(design: Design, values: Sequence[NDArray[Any]], used: Bools) -> None:
    for (label, _), term in zip(design.terms, _expand(design.right), strict=True):
        categories = [variable for variable in term if design.codings[variable].levels]
        if len(categories) < 2:
            continue
        shape = [len(design.codings[variable].levels) for variable in categories]
        cells = np.ravel_multi_index([values[each][used].astype(int) for each in categories], shape)
        counts = np.bincount(cells, minlength=math.prod(shape))
        if not counts.all():
            empty = zip(categories, np.unravel_index(counts.argmin(), shape), strict=True)
            where = " and ".join(design.codings[each].condition(int(at)) for each, at in empty)
            raise InputError(
                f"There are no data where {where!r}, so the interaction {label!r} cannot be "
                "estimated. Drop it, by joining its columns with +, or merge levels."
            )


def _check_strays(label: str, values: Floats) -> None:
    """A few values far beyond the rest would fix a slope by themselves."""
    ordered = np.unique(values)
    if len(ordered) < policy.VALUES_FOR_STRAYS:
        return
    few = max(int(policy.STRAY_SHARE * len(ordered)), 2)
    low, high = ordered[few], ordered[-1 - few]
    beyond, gaps = np.maximum(low - values, values - high), np.diff(ordered)
    reach = np.maximum(low - ordered[:-1], ordered[1:] - high)  # to the far side of each gap
    if (gaps > np.maximum(policy.STRAY_COVARIATE * (high - low), policy.STRAY_GAP * reach)).any():
        raise InputError(
            f"{label!r} is {values[beyond.argmax()]:.10g} in some row, far from the others "
            f"({low:.4g} to {high:.4g} for most), so that row alone would fix its effect. Correct "
            "a mistyped value, or blank a placeholder (--missing-text). If it is real, use "
            f"log({label})."
        )


def _check_rank(design: Design, matrix: Floats, used: Bools) -> None:
    if not design.names or not (found := first_collinear(matrix, used)):
        return
    column, others = found
    name = design.names[column]
    label = next(label for label, columns in design.terms if column in columns)
    advice = f"Drop {label!r} from the formula."
    if not any(part.is_effect for part in design.parts[column]):
        advice = f"Write {label.replace(':', ' * ')!r} for {label!r}."
    if not others:
        raise InputError(f"{name!r} is constant, so it can have no effect. {advice}")
    raise InputError(
        f"{name!r} is collinear with {in_quotes(design.names[each] for each in others)}, so their "
        f"effects cannot be told apart. {advice}"
    )
