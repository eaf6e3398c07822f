"""What is kept of a fit. To freeze today's answers in place of the stored ones:

python -m tests.frozen.answers [NAME ...]
"""

import json
import math
import sys
from pathlib import Path

from tests.frozen.problems import RECIPES, fit, problem

PATH = Path(__file__).with_name("answers.json")


def stored():
    return json.loads(PATH.read_text(encoding="utf-8"))


def rounded(value, digits):
    if not isinstance(value, float):
        return value
    return float(f"{value:.{digits}g}") if math.isfinite(value) else None


def answer(found, with_inference):
    """A null parameter is infinite. An interval is keyed by its term and its component."""
    saved = found.to_dict(intervals="auto" if with_inference else "none")
    kept = {
        "loglik": rounded(found.loglik, 13),
        "status": found.status,
        "n_parameters": found.n_parameters,
        "components": [
            {key: rounded(value, 10) for key, value in each.items() if key != "name"}
            for each in saved["components"]
        ],
    }
    if with_inference:
        test = saved["goodness_of_fit"]
        kept["chi_squared"] = [rounded(test[key], 5) for key in ("statistic", "df", "p_value")]
        kept["intervals"] = {
            each["term"] + ("" if each["component"] is None else f" {each['component']}"): [
                rounded(each["lower"], 7),
                rounded(each["upper"], 7),
            ]
            for each in saved["estimates"]
            if not each["fixed"]
        }
    return kept


def main(names):
    answers = stored() if names else {}
    for name in names or RECIPES:
        answers[name] = answer(fit(problem(name)), with_inference=name.endswith(": 0"))
    lines = (
        json.dumps({name: answers[name]}, ensure_ascii=False, separators=(",", ":"))[1:-1]
        for name in RECIPES
    )
    PATH.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
