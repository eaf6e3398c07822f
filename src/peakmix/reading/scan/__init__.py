"""From batches of rows to tallies, and from those to samples."""

from peakmix.reading.scan.blocks import read_blocks
from peakmix.reading.scan.samples import read_samples

__all__ = ["read_blocks", "read_samples"]
