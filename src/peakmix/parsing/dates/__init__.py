"""How dates and times are written. What they stand for is the business of `data.times`."""

from peakmix.parsing.dates.split import join_parts, looks_like_time, month_numbers, part_named

__all__ = ["join_parts", "looks_like_time", "month_numbers", "part_named"]
