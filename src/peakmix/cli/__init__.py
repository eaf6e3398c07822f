"""The command: options to calls. Nothing heavy is imported until one runs."""

import os
import sys


def main() -> None:
    # The arrays are small, and idle threads only slow the start and crowd out --jobs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    from peakmix.cli.commands import app

    app(prog_name="peakmix")
