"""Files, streams and data frames, each opened as a `Table`."""

from peakmix.reading.sources.files import Source, list_sources, open_table, rereadable, with_doubt

__all__ = ["Source", "list_sources", "open_table", "rereadable", "with_doubt"]
