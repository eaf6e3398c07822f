"""From batches of rows to tallies, and from those to samples."""

from peakmix.reading.scan.samples import read_samples, samples_by_block

__all__ = ["read_samples", "samples_by_block"]
