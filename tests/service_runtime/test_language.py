from datetime import date, datetime, timedelta

import pytest

from service_runtime.language.numbers import find_numbers
from service_runtime.language.periods import Calendar, find_periods
from service_runtime.language.units import factor, unit_in_name

# A Sunday.
NOW = datetime(2025, 6, 15, 12)


@pytest.mark.parametrize(
    ("text", "value", "unit"),
    [
        ("over $2M", 2_000_000, "money"),
        ("1.5bn", 1_500_000_000, ""),
        ("1e6", 1_000_000, ""),
        ("id 9223372036854775807", 9_223_372_036_854_775_807, ""),
        ("1,250.5 kg", 1250.5, "kg"),
        ("below -4", -4, ""),
        ("two hundred and five", 205, ""),
        ("half a million", 500_000, ""),
        ("15%", 15, "percent"),
        ("5 minutes", 5, "min"),
        ("两万", 20_000, ""),
        ("3.5亿", 350_000_000, ""),
        ("一千五", 1_500, ""),
        ("百分之三十", 30, "percent"),
    ],
)
def test_a_number_has_its_value_and_unit(text, value, unit):
    assert [(each.value, each.unit) for each in find_numbers(text)] == [(value, unit)]


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("last month", "2025-05-01", "2025-05-31"),
        ("this quarter", "2025-04-01", "2025-06-30"),
        ("last week", "2025-06-02", "2025-06-08"),
        ("yesterday", "2025-06-14", "2025-06-14"),
        ("Q3 2024", "2024-07-01", "2024-09-30"),
        ("February 2024", "2024-02-01", "2024-02-29"),
        ("5 March 2024", "2024-03-05", "2024-03-05"),
        ("the 1990s", "1990-01-01", "1999-12-31"),
        ("上个月", "2025-05-01", "2025-05-31"),
        ("去年第三季度", "2024-07-01", "2024-09-30"),
        ("2023年3月", "2023-03-01", "2023-03-31"),
    ],
)
def test_a_period_has_its_first_and_last_day(text, first, last):
    (found,) = find_periods(text, Calendar(NOW))
    days = found.period.first.date(), (found.period.after - timedelta(1)).date()
    assert days == (date.fromisoformat(first), date.fromisoformat(last))


def test_one_period_lends_its_year_to_another():
    assert [each.period.first.year for each in find_periods("between March and June 2022", Calendar(NOW))] == [2022] * 2


@pytest.mark.parametrize(
    ("name", "unit"),
    [("price_cents", "cent"), ("Milliseconds", "ms"), ("Weight (kg)", "kg"), ("km_per_l", ""), ("price_min", "")],
)
def test_a_columns_name_may_end_in_its_unit(name, unit):
    assert unit_in_name(name) == unit


def test_only_units_of_one_dimension_convert():
    assert (factor("min", "ms"), factor("kg", "km")) == (60_000, None)
