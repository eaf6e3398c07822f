"""Recompute both papers through the public interface, and write docs/papers.md.

python examples/reproduce_papers.py [FOLDER]
"""

import math
import multiprocessing
import os
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import printed

import peakmix as pm

HERE = Path(__file__).parent
REPLICATES, SHIFT_REPLICATES, PEAK_REPLICATES = 3000, 400, 200


def table(headers, rows):
    lines = [headers, ["---"] * len(headers), *rows]
    text = "\n".join("| " + " | ".join(line) + " |" for line in lines)
    return re.sub(r"(?<=[ (])-(?=\d)", "−", text)


def worked_example():
    known = "shiftedpoisson(shift=0) + shiftedpoisson(shift=4)"
    first, second = printed.GROUPS
    data = pm.counts([*first, *second], [*first.values(), *second.values()])
    trace = pm.fit(data, known, method="em").trace
    rows = []
    for iteration, theirs in printed.ITERATIONS.items():
        *ours, loglik = trace.select("weight_0", "rate_0", "rate_1", "loglik").row(iteration)
        for source, (*values, loss) in (("printed", theirs), ("recomputed", (*ours, -loglik))):
            rows.append(
                [
                    f"iteration {iteration}, {source}",
                    *(f"{v:.5f}" for v in values),
                    f"{loss:.7f}" if loss else "",
                ]
            )
    free = pm.fit(data, "2*shiftedpoisson")
    for name, fit in {
        "the maximum": pm.fit(data, known),
        "from the true labels": pm.fit(data, known, labels=[0] * len(first) + [1] * len(second)),
        f"unknown shifts: {tuple(int(each.shift) for each in free.components)}": free,
    }.items():
        a, b = fit.components
        rows.append([name, *(f"{v:.5f}" for v in (a.weight, a.rate, b.rate)), f"{-fit.loglik:.7f}"])
    return len(trace) - 1, table(["", "π₁", "θ₁", "θ₂", "−log L"], rows)


def simulate_design(rates, weights, shifts):
    """Means and SDs by the paper's EM, from labels and at the maximum; and shifts recovered."""
    truth = pm.Model(
        tuple(
            pm.ShiftedPoisson(k, rate, weight=w)
            for k, rate, w in zip(shifts, rates, weights, strict=True)
        )
    )
    size = len(shifts)

    def study(replicates=REPLICATES, **options):
        return pm.study(truth, 50 * size, replicates=replicates, intervals="none", **options)

    def figures(found, *columns):
        own = (
            found.filter(term="weight")
            .head(1 if size == 2 else size)
            .vstack(found.filter(term="rate"))
        )
        return [value for row in own.select(columns).rows() for value in row]

    em = study(method="em")
    unknown = study(SHIFT_REPLICATES, fit_model=size * pm.ShiftedPoisson())
    return {
        "em": figures(em, "mean", "sd"),
        "labels": figures(em, "complete_mean", "complete_sd"),
        "maximum": figures(study(), "mean", "sd"),
        "recovered": unknown.filter(term="shift")["recovered"].to_list(),
    }


def printed_rows(text):
    return {
        name: [float(v) for v in values]
        for name, *values in map(str.split, text.strip().splitlines())
    }


def start_simulations(pool):
    return {
        (block, name): pool.submit(simulate_design, *block, [int(k) for k in name.split(",")])
        for block, text in reversed(printed.SIMULATIONS.items())
        for name in printed_rows(text)
        if name != "labels"
    }


def simulation_tables(futures):
    """The tables, and the largest difference from a printed mean or SD."""

    def pairs(values):
        return [
            f"{mean:.3f} ({sd:.3f})" for mean, sd in zip(values[::2], values[1::2], strict=True)
        ]

    sections, worst = [], 0.0
    for (rates, weights), text in printed.SIMULATIONS.items():
        rows = []
        for name, theirs in printed_rows(text).items():
            if name != "labels":  # the labelled row comes last, from the samples of the one before
                found = futures[(rates, weights), name].result()
            ours = found["labels" if name == "labels" else "em"]
            worst = max(worst, *(abs(a - b) for a, b in zip(ours, theirs, strict=True)))
            rows += [
                [name.replace(",", ", "), "printed", *pairs(theirs), ""],
                ["", "recomputed", *pairs(ours), ""],
            ]
            if name != "labels":
                rows.append(
                    [
                        "",
                        "maximum",
                        *pairs(found["maximum"]),
                        ", ".join(f"{share:.0%}" for share in found["recovered"]),
                    ]
                )
        names = ["π₁", "θ₁", "θ₂"] if len(rates) == 2 else ["π₁", "π₂", "π₃", "θ₁", "θ₂", "θ₃"]
        sections.append(
            f"#### θ = {rates}, π = {weights}\n\n"
            + table(["shifts", "", *names, "shifts found"], rows)
        )
    return "\n\n".join(sections), worst


def simulate_peak(truth, n):
    found = pm.study(truth, n, replicates=PEAK_REPLICATES, intervals="none").filter(component=0)
    return found.select("term", "truth", "median", "low", "high").rows()


def peak_tables(futures):
    def number(value):
        return f"{value:.3f}" if abs(value) < 1e3 else "∞" if value > 0 else "−∞"

    sections = []
    for truth, by_size in printed.PEAKS.items():
        rows = []
        for n, theirs in by_size.items():
            found = futures[truth, n].result()[: len(theirs)]
            inside = [
                "" if low <= v <= high else " (outside)"
                for v, (*_, low, high) in zip(theirs, found, strict=True)
            ]
            rows.append(
                [
                    f"{n:,}",
                    "printed",
                    *(f"{v:.3f}{mark}" for v, mark in zip(theirs, inside, strict=True)),
                ]
            )
            rows.append(
                [
                    "",
                    "recomputed",
                    *(
                        f"{number(m)} ({number(low)} to {number(high)})"
                        for *_, m, low, high in found
                    ),
                ]
            )
        sections.append(
            table(["n", "", *(f"{term} = {value:g}" for term, value, *_ in found)], rows)
        )
    return "\n\n".join(sections)


def fever(folder):
    data = pm.read(HERE / "korean_fever_2008.csv")
    radians = 2 * math.pi / data.axis.period
    fits, rows = {model: pm.fit(data, model) for model in printed.FEVER}, []
    for model, (theirs, loglik, p_value) in printed.FEVER.items():
        fit, test = fits[model], fits[model].goodness_of_fit()
        ours = {
            name: getattr(fit.components[0], name)
            * (radians if name in ("mu", "loc", "scale") else 1)
            for name in theirs
        }
        for label, source, values, score, check in (
            (f"`{model}`", "printed", theirs, loglik, f"p = {p_value:.3f}"),
            (
                "",
                "recomputed",
                ours,
                fit.loglik,
                f"{test.statistic:.2f} on {test.df} df, p = {test.p_value:.3f}",
            ),
        ):
            rows.append(
                [
                    label,
                    source,
                    ", ".join(f"{k} {v:.3f}" for k, v in values.items()),
                    f"{score:.2f}",
                    check,
                ]
            )
    own = dict(fits["vonmises"].estimates().select("term", "estimate").rows())
    for name, theirs, ours in (
        ("mean direction", printed.FEVER_DIRECTION, own["data_mean"] * radians),
        ("circular variance", printed.FEVER_VARIANCE, own["data_variance"]),
    ):
        rows += [
            [name, "printed", f"{theirs:.3f}", "", ""],
            ["", "recomputed", f"{ours:.3f}", "", ""],
        ]

    fits["vonmises + uniform"].plot("rose", path=folder / "fever-rose.svg")
    fits["vonmises + uniform"].plot(path=folder / "fever.svg")
    for family in ("vonmises", "wsn"):
        pm.compare(data, [family, f"{family} + uniform"]).plot(path=folder / f"fever-{family}.svg")
    return table(["", "", "estimates", "log L", "χ²"], rows)


def main(folder):
    (folder / "figures").mkdir(parents=True, exist_ok=True)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        peaks = {
            (truth, n): pool.submit(simulate_peak, truth, n)
            for truth, sizes in printed.PEAKS.items()
            for n in sizes
        }
        simulations, worst = simulation_tables(start_simulations(pool))
    last_iteration, worked = worked_example()
    page = (
        (HERE / "papers_template.md")
        .read_text(encoding="utf-8")
        .format(
            last_iteration=last_iteration,
            worked=worked,
            simulations=simulations,
            worst=worst,
            peaks=peak_tables(peaks),
            fever=fever(folder / "figures"),
            replicates=REPLICATES,
            shift_replicates=SHIFT_REPLICATES,
            peak_replicates=PEAK_REPLICATES,
        )
    )
    (folder / "papers.md").write_text(page, encoding="utf-8")
    print(f"Wrote {folder / 'papers.md'}. The largest difference in tables 3 to 5 is {worst:.3f}.")
    return worst


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]) if sys.argv[1:] else HERE.parent / "docs") > 0.04)
