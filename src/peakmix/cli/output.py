"""Printing and saving what the commands produce."""

import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from peakmix.data.tally import chunks
from peakmix.display.pages import study_page
from peakmix.display.text import as_text
from peakmix.errors import InputError
from peakmix.files import writing
from peakmix.results.saved import SavedFit, finite, load

if TYPE_CHECKING:
    import polars as pl


def model_or_saved(text: str) -> str | SavedFit:
    return load(text) if text.lower().endswith(".json") else text


def check_destinations(outputs: Sequence[Path | None], inputs: Sequence[object]) -> None:
    """Before the work starts, refuse a file that cannot be written or that holds the input."""
    taken = {os.path.realpath(each) for each in inputs if isinstance(each, str | Path)}
    for path in filter(None, outputs):
        if os.path.realpath(path) in taken:
            raise InputError(f"{path} is already an input or an output. Choose another name.")
        if path.is_dir() or not path.parent.is_dir():
            raise InputError(f"{path} cannot be written: name a file in a folder that exists.")
        taken.add(os.path.realpath(path))


def print_json(result: Any) -> None:
    """A list gets a line for each item."""
    if isinstance(result, list):
        print("[" + ",\n ".join(json.dumps(each, allow_nan=False) for each in result) + "]")
    else:
        print(json.dumps(result, allow_nan=False, indent=1))


def print_values(values: NDArray[Any], as_json: bool, output: Path | None) -> None:
    lines = (
        "".join(f"{x}\n" for x in values[rows].tolist()) for rows in chunks(len(values), 1 << 16)
    )
    if output is not None:
        with writing(output) as stream:
            stream.writelines(each.encode() for each in lines)
    if as_json:
        print(json.dumps(values.tolist()))
    elif output is None:
        sys.stdout.writelines(lines)


def print_study(table: "pl.DataFrame", heading: str, as_json: bool, output: Path | None) -> None:
    from peakmix.results.tables import write_csv

    if output is not None:
        write_csv(table, output)
    rows = table.to_dicts()
    if as_json:
        print_json([{name: finite(value) for name, value in row.items()} for row in rows])
    else:
        print(as_text(study_page(rows, heading)))
