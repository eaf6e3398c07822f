"""A table can show that its dates end their weeks."""

import datetime as dt

import numpy as np
import pytest

import peakmix as pm

CASES = np.rint(5 + 200 * np.exp(-0.5 * ((np.arange(52) - 26) / 4) ** 2))


def dates(first):
    return [str(first + dt.timedelta(7 * week)) for week in range(52)]


def peak(table, **options):
    return pm.fit(pm.read(table | {"cases": CASES}, **options), "vonmises + uniform").peaks[0].at


@pytest.mark.parametrize("header", ["Week Ending Date", "week_end", "WeekEnding", "end_date"])
def test_by_its_header(header):
    table = {header: dates(dt.date(2023, 1, 7))}
    assert peak(table) == pytest.approx(7 * 26.5, abs=0.2)
    assert peak(table, dated="start") == pytest.approx(7 * 26.5 + 6, abs=0.2)


@pytest.mark.parametrize(
    ("first", "start"),
    [
        (dt.date(2023, 1, 7), 0),  # a Saturday, which ends MMWR week 1
        (dt.date(2023, 1, 1), 0),  # a Sunday, which starts it
        (dt.date(2022, 1, 7), 0),  # a Friday, as in England's weekly deaths
        (dt.date(2023, 1, 2), 1),
    ],
)
def test_by_the_numbers_of_its_weeks(first, start):
    table = {"week": np.arange(1, 53), "date": dates(first)}
    assert peak(table) == pytest.approx(start + 7 * 26.5, abs=0.7)


def test_sundays_that_end_numbered_weeks_get_a_question_unless_they_are_called_starts():
    weeks, sundays = {"week": np.arange(1, 53)}, dates(dt.date(2024, 1, 7))
    with pytest.raises(pm.InputError, match="--dated end"):
        peak(weeks | {"date": sundays})
    assert peak(weeks | {"date": sundays}, dated="end") == pytest.approx(185.5, abs=0.7)
    started = peak(weeks | {"week_start": sundays}, column="week_start")
    assert started == pytest.approx(191.5, abs=0.7)
