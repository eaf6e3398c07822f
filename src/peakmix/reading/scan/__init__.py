"""From a table's rows to samples. Rows stream through tidy, select and convert into tallies."""

from peakmix.reading.scan.samples import read_samples, samples_by_block

__all__ = ["read_samples", "samples_by_block"]
