"""Rows of times, tallied as they were written. Only the whole column can say what they mean."""

from dataclasses import dataclass, replace
from typing import Self

import polars as pl

from peakmix.parsing.dates import join_parts
from peakmix.reading.convert import Converter
from peakmix.reading.plan import Plan
from peakmix.reading.select import Selection
from peakmix.reading.table import ROW
from peakmix.reading.tallies import amounts

TIME, CASES, EXPOSURE = "time", "cases", "exposure"
REPEATS, KEPT, SOURCE = "repeats", "kept", "source"

# Past this many distinct times, they lose their seconds, so that memory stays flat.
_MOST_EXACT = 1 << 17


@dataclass(frozen=True, eq=False)
class TimeRows:
    """`frame` has a time, the keys, and any cases and exposure. Each row stands for `REPEATS`."""

    frame: pl.DataFrame
    key_names: list[str]
    columns: str  # where the times came from, for messages
    by_year: bool
    coarse: bool = False

    @classmethod
    def of(
        cls,
        rows: pl.DataFrame,
        plan: Plan,
        selection: Selection,
        converter: Converter,
        keep_rows: bool,
        coarse: bool,
    ) -> Self:
        """Events that `where` rules out are kept, as they show when somebody was watching."""
        is_series = plan.weights is not None or bool(plan.wide)
        rows = rows.filter(selection.keeps(None if is_series else plan.placing))
        table = converter.table
        base = rows.select(ROW, *selection.key_names).with_columns(
            rows.with_columns(selection.keeps().alias(KEPT))[KEPT]
        )
        parts = {part: converter.with_stand_ins(rows[str(p)]) for part, p in plan.parts.items()}
        frames = []
        for place in list(plan.wide) if plan.wide else [plan.weights]:
            if plan.wide and place is not None:
                parts[plan.across] = pl.repeat(plan.wide[place], rows.height, eager=True)
            time = join_parts(parts) if parts else converter.with_stand_ins(rows[str(plan.value)])
            frame = base.with_columns(time.alias(TIME))
            for name, own in ((CASES, place), (EXPOSURE, plan.exposure)):
                values = amounts(rows, own, converter, "weights" if name == CASES else name)
                if values is not None:
                    frame = frame.with_columns(pl.Series(name, values, nan_to_null=True))
            frames.append(frame)
        columns = table.shown(plan.placing or list(plan.wide)[:1])
        found = cls(
            pl.concat(frames),
            selection.key_names,
            columns,
            converter.options.cycle == "year",
            coarse,
        )
        if coarse:
            found = replace(
                found, frame=found.frame.with_columns(found._coarsened(found.frame[TIME]))
            )
        if not keep_rows:
            found = found._tallied(pl.len().cast(pl.Int64))
        frame = found.frame.with_columns(pl.lit(table.source).alias(SOURCE))
        if keep_rows:
            frame = frame.with_columns(pl.lit(1, pl.Int64).alias(REPEATS))
        return replace(found, frame=frame)

    def __add__(self, other: Self) -> Self:
        frames = [self.frame, other.frame]
        if self.frame[TIME].dtype != other.frame[TIME].dtype:
            frames = [frame.with_columns(pl.col(TIME).cast(pl.String)) for frame in frames]
        if self.coarse != other.coarse:
            frames = [frame.with_columns(self._coarsened(frame[TIME])) for frame in frames]
        both = pl.concat(frames, how="diagonal")
        joined = replace(self, frame=both, coarse=self.coarse | other.coarse)
        return joined._tallied(pl.col(REPEATS).sum())

    def _tallied(self, repeats: pl.Expr) -> Self:
        frame, coarse = self._merged(self.frame, repeats), self.coarse
        if not coarse and frame.height > _MOST_EXACT and frame[TIME].n_unique() > _MOST_EXACT:
            frame = frame.with_columns(self._coarsened(frame[TIME]))
            frame, coarse = self._merged(frame, pl.col(REPEATS).sum()), True
        return replace(self, frame=frame, coarse=coarse)

    def _merged(self, frame: pl.DataFrame, repeats: pl.Expr) -> pl.DataFrame:
        summed = [name for name in (CASES, EXPOSURE) if name in frame.columns]
        # Empty cells and zeros each say something about the watching, so they stay apart.
        states = [(pl.col(name) > 0).alias(f"has {name}") for name in summed]
        kept = [] if frame[KEPT].all() else [KEPT]
        merged = frame.group_by(TIME, *kept, *self.key_names, *states).agg(
            repeats.alias(REPEATS),
            *(pl.col(name).first() for name in (ROW, SOURCE) if name in frame.columns),
            *(pl.col(name).sum() for name in summed),
        )
        return merged.with_columns(
            *([] if kept else [pl.lit(True).alias(KEPT)]),
            *(pl.when(pl.col(f"has {name}").is_not_null()).then(name) for name in summed),
        ).drop(f"has {name}" for name in summed)

    def _coarsened(self, time: pl.Series) -> pl.Series:
        """Times to the minute, or on a yearly cycle to the hour."""
        if time.dtype == pl.Datetime:
            return time.dt.truncate("1h" if self.by_year else "1m")
        if time.dtype == pl.Date:
            return time
        text = time.cast(pl.String)
        days = (
            text.str.strip_chars()
            .str.replace(",", ".", literal=True)
            .cast(pl.Float64, strict=False)
        )
        if days.is_between(0, 1e5).all() and days.null_count() < len(days):
            return ((days * 1440).floor() / 1440).cast(pl.String).fill_null(text)
        if self.by_year:
            shorter = pl.first().str.replace(r":[0-9]{2}(:[0-9]{2}([.,][0-9]+)?)?", ":00")
        else:
            shorter = pl.first().str.replace(r"(:[0-9]{2}):[0-9]{2}([.,][0-9]+)?", "$1")
        # The streaming engine spreads one expression over the cores.
        return text.to_frame().lazy().select(shorter).collect(engine="streaming").to_series()
