"""Where a table lies among its titles, and what its cells and headers look like."""

from peakmix.reading.layout.header import N_TOP_ROWS, find_layout
from peakmix.reading.layout.lone_column import is_lone_column
from peakmix.reading.layout.spelling import name_key

__all__ = ["N_TOP_ROWS", "find_layout", "is_lone_column", "name_key"]
