"""A table's rows of data, in batches: tidied, selected, converted, and all accounted for."""

from peakmix.reading.rows.batches import TableRows
from peakmix.reading.rows.convert import Converter, naming_cells
from peakmix.reading.rows.select import Key, Selection, natural_order

__all__ = ["Converter", "Key", "Selection", "TableRows", "naming_cells", "natural_order"]
