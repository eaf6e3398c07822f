"""Writing files so that a failure leaves an existing one whole."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from peakmix.errors import InputError

PathLike = str | os.PathLike[str]


def check_plot_path(path: PathLike) -> None:
    if Path(path).suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"A plot is saved as PNG, SVG or PDF. End {path} in .png, .svg or .pdf.")


@contextmanager
def writing(path: PathLike) -> Iterator[BinaryIO]:
    """A stream to a file beside `path`, which takes its place once it is complete."""
    target = Path(path)
    try:
        if target.exists() and not target.is_file():
            with target.open("wb") as device:
                yield device
            return
        target = target.resolve()
        draft = target.with_name(f".peakmix-{secrets.token_hex(6)}")
        try:
            with draft.open("xb") as stream:
                yield stream
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}.") from None
