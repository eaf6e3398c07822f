"""Several peaks on a cycle: by their shares, or by their heights where the curve is nearly flat."""

from collections.abc import Sequence

from peakmix import policy
from peakmix.arrays import TAU
from peakmix.data.axis import Axis
from peakmix.display.figures import as_place, higher_or_lower, interval_of, listed, percent
from peakmix.fitting import Fitted
from peakmix.inference.curves.stretch import is_partly_watched
from peakmix.inference.peaks import FittedCurve
from peakmix.inference.records import Findings, Peak


def several_peaks(
    fitted: Fitted, peaks: Sequence[Peak], places: list[str], from_cases: bool
) -> str:
    """As in "2 peaks: ...", with no last full stop. `places` are the peaks in words.

    Peaks that are `from_cases` are not the curve's, so its heights say nothing of them.
    """
    axis, solution = fitted.sample.axis, fitted.solution
    curve = FittedCurve(fitted)
    tops = curve.places.searchsorted([each.at / axis.per_radian for each in peaks])
    heights = TAU * curve.mean_by_step.take(tops, mode="wrap")
    trough = TAU * float(curve.heights.min())
    by_shares = from_cases or trough < policy.HIGH_TROUGH
    if by_shares and is_partly_watched(solution.rows):
        shares = f"{listed([percent(each.share) for each in peaks])} of the cases seen"
        return f"{len(peaks)} peaks: {listed(places)}. From dip to dip, they hold {shares}"
    if by_shares:
        text = f"{len(peaks)} peaks: {listed(places)}. {_between_dips(axis, peaks)}"
        is_outdone = not from_cases and bool(heights.max() > policy.NOTABLE_CAUSE * heights[0])
        highest = axis.label(peaks[int(heights.argmax())].at)
        return text + f". The one at {highest} is the highest" * is_outdone
    is_low = (heights < 1) & (heights < heights.max())
    order, count = is_low.argsort(kind="stable"), int((~is_low).sum())
    main, low = [places[i] for i in order[:count]], [places[i] for i in order[count:]]
    text = f"{count} peak{'s' * (count > 1)}: {listed(main)}."
    if low:
        bumps = "are also lesser bumps" if low[1:] else "is also a lesser bump"
        text += f" There {bumps} at {listed(low)}."
    each = [f"{higher_or_lower(heights[i])} at {axis.label(peaks[i].at)}" for i in order]
    each.append(f"{higher_or_lower(trough)} at the trough")
    return f"{text} Compared with its mean, the curve is {listed(each)}"


def _between_dips(axis: Axis, peaks: Sequence[Peak]) -> str:
    """Each share with its stretch, as a bare one would be read as the share at the peak itself."""
    each: list[str] = []
    for peak in peaks:
        dips = as_place(peak.at, peak.start, peak.end)
        lie = "" if each else " of cases lie"
        each.append(f"{percent(peak.share)}{lie} from {interval_of(axis, dips)}")
    return f"From dip to dip, {listed(each)}"


def count_in_doubt(findings: Findings) -> list[str]:
    count, most = len(findings.peaks), findings.most_peaks
    between = "or" if most == count + 1 else "to"
    return [f"The number of peaks is in doubt: it may be {count} {between} {most}."] * (
        most > count
    )
