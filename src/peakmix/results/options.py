"""The options that every view of a result takes."""

from concurrent.futures import Executor
from typing import Any, TypedDict

from peakmix.inference.intervals import Request


class Options(TypedDict, total=False):
    """`Fit.estimates` explains these."""

    intervals: str
    level: float
    replicates: int
    season_share: float
    executor: Executor | None


def request_of(options: Options, seed: int) -> Request:
    given: dict[str, Any] = {name: value for name, value in options.items() if name != "executor"}
    return Request(seed=seed, **given)
