"""Polars, imported when first used. It is slow to load, and arrays of numbers never need it."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["pl"]

if TYPE_CHECKING:
    import polars as pl
else:

    class _Polars:
        def __getattr__(self, name):
            return getattr(import_module("polars"), name)

    pl = _Polars()
