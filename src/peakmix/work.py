"""Running independent pieces of work, here or on any `concurrent.futures` executor."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextvars import ContextVar
from typing import TypeVar

Piece = TypeVar("Piece")
Result = TypeVar("Result")

# Called with (what is being done, pieces finished, pieces in all). The command draws it as a bar.
progress: ContextVar[Callable[[str, int, int], None] | None] = ContextVar("progress", default=None)


def run_pieces(
    function: Callable[[Piece], Result],
    pieces: Sequence[Piece],
    executor: Executor | None,
    doing: str,
) -> Iterator[Result]:
    """Yield `function(piece)` for each piece, in order.

    Callers cut and seed their pieces without regard to the executor, so that the results are the
    same for any number of workers.
    """
    report = progress.get()
    if executor is None or len(pieces) < 2:
        results: Iterator[Result] = map(function, pieces)
    else:
        results = executor.map(function, pieces)
    for finished, result in enumerate(results, start=1):
        if report is not None:
            report(doing, finished, len(pieces))
        yield result
