"""The public calls."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from concurrent.futures import Executor
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from numpy.typing import NDArray

from peakmix.arrays import TAU
from peakmix.core import Mixture, rows_of
from peakmix.data.angles import Scale
from peakmix.data.axis import Axis
from peakmix.data.sample import Groups, Sample
from peakmix.errors import InputError
from peakmix.fitting import Fitted, fit_prepared, labelled_rows, prepare, solve
from peakmix.inference.contrast import check_comparable
from peakmix.inference.intervals import Request
from peakmix.inference.ranking import rank_each
from peakmix.inference.study import Study, with_shifts_of
from peakmix.limits import (
    MAX_CONTRASTED,
    MAX_GROUPS,
    MAX_STUDY_SIZE,
    check_replicates,
    check_seed,
    check_whole,
)
from peakmix.model.components import Model
from peakmix.model.strings import ModelLike, as_model, as_models
from peakmix.results.comparison import Comparison
from peakmix.results.contrast import Contrast
from peakmix.results.fit import Fit
from peakmix.results.groups import Comparisons, Fits, Refused
from peakmix.results.predictions import Predictions, draw

if TYPE_CHECKING:
    import polars as pl

Method = Literal["auto", "em"]
Samples = Mapping[Any, Sample | InputError]
Found = TypeVar("Found")


def fit(
    data: Sample,
    model: ModelLike | Predictions | None = None,
    *,
    method: Method = "auto",
    start: ModelLike | Predictions | None = None,
    seed: int = 0,
    seasons: str = "auto",
    labels: Any = None,
) -> Fit:
    """Fit a model by maximum likelihood. With no model, take the best that `compare` finds.

    `method="em"` is the papers' plain EM. `start` is a model with values, or an earlier fit, to
    try beside the usual starts; an earlier fit given as the `model` is its own start. With `labels`
    (each row's component, by name or by number from 0), the result is the complete-data estimate.
    Several years of dated data give the typical season; `seasons="pooled"` folds them instead.
    The search draws nothing at random: `seed` is for any bootstrap of the result.

    >>> import peakmix as pm
    >>> deaths = pm.counts(range(10), [162, 267, 271, 185, 111, 61, 27, 8, 3, 1])
    >>> [round(each.rate, 3) for each in pm.fit(deaths, "2*poisson").components]
    [1.256, 2.663]
    """
    _check(data, method, seed)
    if model is None:
        if start is not None or labels is not None:
            raise InputError("A start or labels need a model. Give one.")
        return compare(data, method=method, seed=seed, seasons=seasons).best
    whole, starts = _model_and_starts(model, start)
    if labels is None:
        (fitted,) = fit_prepared(whole, [prepare(data, seasons, method)], method, starts)
        if isinstance(fitted, InputError):
            raise fitted
        return Fit(fitted, seed)
    solution = solve(whole, data.axis, labelled_rows(data, labels, whole), "labels")
    return Fit(Fitted(data, replace(solution, rows=rows_of(data.cells))), seed)


def fit_each(
    groups: Samples,
    model: ModelLike | Predictions | None = None,
    *,
    method: Method = "auto",
    start: ModelLike | Predictions | None = None,
    seed: int = 0,
    seasons: str = "auto",
    criterion: str = "bic",
    executor: Executor | None = None,
) -> Fits:
    """Fit each sample of a mapping by itself. With no model, each gets its best by `criterion`.

    A group that cannot be fitted says why, and the rest go on.

    >>> import peakmix as pm
    >>> fits = pm.fit_each({"a": pm.counts([1, 2, 3]), "b": pm.counts([7, 9])}, "poisson")
    >>> round(fits["b"].components[0].rate, 6)
    8.0
    """
    if model is None:
        return compare_each(
            groups,
            criterion=criterion,
            method=method,
            seed=seed,
            seasons=seasons,
            executor=executor,
        ).best
    samples = _samples(groups, method, seed)
    whole, starts = _model_and_starts(model, start)
    prepared = [prepare(each, seasons, method) for each in samples.values()]
    solved = fit_prepared(whole, prepared, method, starts, executor)
    results: dict[Hashable, Fit | Refused] = {
        key: Refused(str(whole), (str(found),))
        if isinstance(found, InputError)
        else Fit(found, seed)
        for key, found in _by_key(groups, samples, solved)
    }
    call = f"fit_each(groups, {str(whole)!r}, method={method!r}, seasons={seasons!r})"
    return Fits(results, _names(groups), call)


def compare(
    data: Sample,
    models: ModelLike | Iterable[ModelLike] | Mapping[str, ModelLike] | None = None,
    *,
    criterion: str = "bic",
    method: Method = "auto",
    seed: int = 0,
    seasons: str = "auto",
) -> Comparison:
    """Fit several models and rank them by "aic", "aicc" or "bic".

    `models` is a list, a mapping from names, or "orientation". By default they are the usual ones
    for the data, with more peaks for as long as the criterion improves.

    >>> import peakmix as pm
    >>> deaths = pm.counts(range(10), [162, 267, 271, 185, 111, 61, 27, 8, 3, 1])
    >>> pm.compare(deaths, ["poisson", "2*poisson", "3*poisson"]).best.model
    2*poisson
    """
    _check(data, method, seed)
    named = None if models is None else as_models(models)
    (ranking,) = rank_each([prepare(data, seasons, method)], named, criterion, method)
    if isinstance(ranking, InputError):
        raise ranking
    return Comparison(ranking, seed)


def compare_each(
    groups: Samples,
    models: ModelLike | Iterable[ModelLike] | Mapping[str, ModelLike] | None = None,
    *,
    criterion: str = "bic",
    method: Method = "auto",
    seed: int = 0,
    seasons: str = "auto",
    executor: Executor | None = None,
) -> Comparisons:
    """`compare` for each sample of a mapping.

    >>> import peakmix as pm
    >>> pm.compare_each({"a": pm.counts([0, 1, 1, 2, 3])})["a"].best.model
    poisson
    """
    samples, named = _samples(groups, method, seed), None if models is None else as_models(models)
    prepared = [prepare(each, seasons, method) for each in samples.values()]
    ranked = rank_each(prepared, named, criterion, method, executor)
    results: dict[Hashable, Comparison | Refused] = {
        key: Refused(None, (str(found),))
        if isinstance(found, InputError)
        else Comparison(found, seed)
        for key, found in _by_key(groups, samples, ranked)
    }
    return Comparisons(
        results,
        _names(groups),
        f"compare_each(groups, {named and list(named)!r}, criterion={criterion!r}, "
        f"seasons={seasons!r})",
    )


def contrast(
    first: Fit | Sample | Mapping[Any, Any],
    second: Fit | Sample | None = None,
    model: ModelLike | None = None,
    *,
    names: tuple[str, str] = ("first", "second"),
    seasons: str = "auto",
) -> Contrast:
    """How far the peak moved between two samples, or those of a mapping, and how they overlap.

    A sample that is not yet a fit gets `model`, or else its own best one. Dated samples that share
    three seasons are compared within them, and others are taken to be independent.

    >>> import peakmix as pm
    >>> a, b = pm.angles([10, 25, 31, 44], unit="deg"), pm.angles([60, 75, 81, 94], unit="deg")
    >>> round(pm.contrast(a, b, "vonmises").table().filter(term="peak")["estimate"].item(), 6)
    50.0
    """
    if isinstance(first, Mapping) != (second is None):
        raise InputError("Give two samples, or one mapping from names to samples and model=.")
    groups = list(
        first.items() if isinstance(first, Mapping) else zip(names, (first, second), strict=True)
    )
    if not 2 <= len(groups) <= MAX_CONTRASTED:
        raise InputError(f"A contrast has 2 to {MAX_CONTRASTED} groups, not {len(groups):,}.")
    given: list[Any] = [each for _, each in groups]
    fits = [each if isinstance(each, Fit) else fit(each, model, seasons=seasons) for each in given]
    for each in fits[1:]:
        check_comparable(fits[0].data.axis, each.data.axis)
    labels = [", ".join(map(str, key)) if isinstance(key, tuple) else str(key) for key, _ in groups]
    return Contrast(tuple(fits), tuple(labels))


def simulate(
    model: ModelLike | Predictions,
    n: int,
    *,
    unit: str | None = None,
    period: float | None = None,
    seed: int = 0,
) -> NDArray[Any]:
    """`n` values from a model with every parameter given. Angles are radians unless you say.

    >>> import peakmix as pm
    >>> pm.simulate("vonmises(mu=90, kappa=5, weight=0.6) + uniform", 100, unit="degrees").shape
    (100,)
    """
    return draw(_mixture(model, unit, period), n, seed)


def study(
    model: ModelLike | Predictions,
    n: int,
    *,
    fit_model: ModelLike | None = None,
    replicates: int = 1000,
    method: Method = "auto",
    seed: int = 0,
    unit: str | None = None,
    period: float | None = None,
    intervals: str = "auto",
    level: float = 0.95,
    executor: Executor | None = None,
) -> "pl.DataFrame":
    """Draw samples of `n` from a model, refit each, and tabulate every estimate against its truth.

    `fit_model` is by default the same components with all but their shifts estimated. With
    `intervals="none"` there is no coverage, and the study is several times quicker.

    >>> import peakmix as pm
    >>> row = pm.study("poisson(rate=4)", 100, replicates=200).row(0, named=True)
    >>> row["term"], round(row["mean"], 1), round(row["sd"], 1)
    ('rate', 4.0, 0.2)
    """
    from peakmix.results.tables import frame

    _check_method(method)
    check_whole("n", n, 1, MAX_STUDY_SIZE)
    check_replicates(replicates)
    truth = _mixture(model, unit, period)
    fitted = with_shifts_of(truth.model) if fit_model is None else as_model(fit_model)
    plan = Study(truth, int(n), fitted, method, Request(intervals, level, seed=seed))
    return frame(plan.run(replicates, executor))


def _mixture(model: ModelLike | Predictions, unit: str | None, period: float | None) -> Mixture:
    in_radians = unit is None and period is None
    if isinstance(model, Predictions):
        if not in_radians:
            raise InputError("A fit has its own unit. Leave out the unit and the period.")
        return model._mixture
    whole = as_model(model)
    if not whole.circular:
        if not in_radians:
            raise InputError(f"{whole} is a model for counts, which have no unit or period.")
        return Mixture(whole, Axis("counts"))
    scale = Scale.of("radians" if in_radians else unit, period, False)
    places = [v for each in whole.terms for p, v in each.settings() if p.role == "location"]
    if scale.unit == "radians" and (
        far := [v for v in places if isinstance(v, float) and abs(v) > 1.001 * TAU]
    ):
        raise InputError(
            f"A location of {far[0]:g} is too large for radians. Give the unit, such as degrees."
        )
    return Mixture(whole, Axis("angles", scale.unit, scale.period))


def _model_and_starts(
    model: ModelLike | Predictions, start: ModelLike | Predictions | None
) -> tuple[Model, list[Model]]:
    given = [
        each
        for each in (start, model if isinstance(model, Predictions) else None)
        if each is not None
    ]
    starts = [
        Model(each.components) if isinstance(each, Predictions) else as_model(each)
        for each in given
    ]
    return model.model if isinstance(model, Predictions) else as_model(model), starts


def _check_method(method: object) -> None:
    if method not in ("auto", "em"):
        raise InputError(f'The method must be "auto" or "em", not {method!r}.')


def _check(data: object, method: object, seed: object) -> None:
    if isinstance(data, InputError):
        raise data
    if not isinstance(data, Sample):
        raise InputError(
            f"The data must be a sample, not a {type(data).__name__}. Say what the values are "
            "with peakmix.counts, angles or times, or use peakmix.read."
        )
    _check_method(method)
    check_seed(seed)


def _samples(groups: Samples, method: object, seed: object) -> dict[Hashable, Sample]:
    if not isinstance(groups, Mapping) or not 0 < len(groups) <= MAX_GROUPS:
        raise InputError(f"Give a mapping from 1 to {MAX_GROUPS:,} keys to their samples.")
    samples = {key: each for key, each in groups.items() if not isinstance(each, InputError)}
    for each in samples.values():
        _check(each, method, seed)
    return samples


def _by_key(
    groups: Samples, samples: Samples, found: Iterable[Found]
) -> Iterator[tuple[Any, Found | InputError]]:
    """What was `found` for each of the `samples`, among the groups that gave none."""
    fitted = dict(zip(samples, found, strict=True))
    for key, given in groups.items():
        yield key, given if isinstance(given, InputError) else fitted[key]


def _names(groups: Samples) -> tuple[str, ...] | None:
    return groups.by if isinstance(groups, Groups) else None
