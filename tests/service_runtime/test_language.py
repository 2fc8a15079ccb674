from datetime import date, datetime, timedelta

import pytest

from service_runtime.language.amounts import find_amounts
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
        ("over 100 m2", 100, "m2"),
        ("over 100 m²", 100, "m2"),
        ("the 2019 M3", 2019, ""),
        ("over 5 m/s", 5, "m/s"),
        ("30 miles per hour", 30, "mph"),
        ("86°F", 86, "°F"),
        ("under 2.5 km²", 2.5, "km2"),
        ("900 sq. ft", 900, "ft2"),
        ("900sqft", 900, "ft2"),
        ("4 square miles", 4, "mi2"),
        ("6 cubic metres", 6, "m3"),
        ("80平方米", 80, "m2"),
        ("12 hectares", 12, "ha"),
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
    [
        ("price_cents", "cent"),
        ("Milliseconds", "ms"),
        ("Weight (kg)", "kg"),
        ("km_per_l", ""),
        ("price_min", ""),
        ("area_sq_ft", "ft2"),
        ("Area (km²)", "km2"),
        ("volume_m3", "m3"),
        ("面积(平方米)", "m2"),
        ("M2", ""),
        ("speed_km_h", "km/h"),
        ("Wind (m/s)", "m/s"),
        ("max_temp_c", "°C"),
        ("vitamin_c", ""),
    ],
)
def test_a_columns_name_may_end_in_its_unit(name, unit):
    assert unit_in_name(name) == unit


def test_only_units_of_one_dimension_convert():
    assert (factor("min", "ms"), factor("kg", "km")) == (60_000, None)


def test_an_area_converts_by_the_square_of_its_length_and_a_volume_by_the_cube():
    factors = [factor(*pair) for pair in (("km2", "m2"), ("ha", "m2"), ("m3", "l"), ("mi2", "acre"))]
    assert factors == pytest.approx([1e6, 1e4, 1e3, 640])
    assert factor("m2", "m") is None


@pytest.mark.parametrize(
    ("text", "amounts"),
    [
        ("between 1 and 2 km", [(1, "km"), (2, "km")]),
        ("5-10 kg", [(5, "kg"), (10, "kg")]),
        ("between 10 and 20k", [(10_000, ""), (20_000, "")]),
        ("from $1.5 to 2 million", [(1_500_000, "money"), (2_000_000, "")]),
        ("two to three million", [(2_000_000, ""), (3_000_000, "")]),
        ("3到5万", [(30_000, ""), (50_000, "")]),
        ("500 to 2k", [(500, ""), (2_000, "")]),
        ("over 3 and 5 kg", [(3, ""), (5, "kg")]),
        ("1 hour 30 minutes", [(90, "min")]),
        ("2 hours and 15 minutes", [(135, "min")]),
        ("between 1 hour and 30 minutes", [(1, "h"), (30, "min")]),
        ("1h30", [(90, "min")]),
        ("5 lb 8 oz", [(88, "oz")]),
        ("an hour and a half", [(1.5, "h")]),
        ("two and a half million", [(2_500_000, "")]),
        ("1/2 kg", [(0.5, "kg")]),
        ("1 1/2 hours", [(1.5, "h")]),
        ("on 1/2", [(1, ""), (2, "")]),
        ("1,05 kg", [(1.05, "kg")]),
        ("1,2,3 kg", [(1, ""), (2, ""), (3, "kg")]),
        ("below minus 100", [(-100, "")]),
        ("tested negative 3 times", [(3, "")]),
        ("price minus 100", [(100, "")]),
        ("below −100", [(-100, "")]),
        ("under -$100", [(-100, "money")]),
        ("between -100 and -50", [(-100, ""), (-50, "")]),
        ("$5-$10", [(5, "money"), (10, "money")]),
        ("$5 -$10", [(5, "money"), (10, "money")]),
        ("10 000", [(10_000, "")]),
        ("1'250'000 dollars", [(1_250_000, "money")]),
        ("top 5 100 kg bags", [(5, ""), (100, "kg")]),
        ("a quarter of an hour", [(0.25, "h")]),
        ("three quarters of a million", [(750_000, "")]),
        ("the last two quarters", [(2, "")]),
        ("over a third", [(1 / 3, "")]),
        ("a third order", [(3, "")]),
        ("一个半小时", [(1.5, "h")]),
        ("between 2 and 4pm", [(14, ""), (16, "")]),
        ("from 9 to 5pm", [(9, ""), (17, "")]),
        ("top 5 10 kg bags", [(5, ""), (10, "kg")]),
    ],
)
def test_an_amount_is_one_number_and_a_range_starts_in_the_unit_of_its_end(text, amounts):
    assert [(each.value, each.unit) for each in find_amounts(text)] == amounts


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("March 1-15", "2025-03-01..2025-03-01 2025-03-15..2025-03-15"),
        ("between March 3rd and 9th, 2024", "2024-03-03..2024-03-03 2024-03-09..2024-03-09"),
        ("March 20 to 2 April", "2025-03-20..2025-03-20 2025-04-02..2025-04-02"),
        ("2019-21", "2019-01-01..2019-12-31 2021-01-01..2021-12-31"),
        ("between Nov 2024 and Feb", "2024-11-01..2024-11-30 2025-02-01..2025-02-28"),
        ("from November to February 2025", "2024-11-01..2024-11-30 2025-02-01..2025-02-28"),
        ("May and March 2024", "2024-05-01..2024-05-31 2024-03-01..2024-03-31"),
        ("the week of March 5", "2025-03-03..2025-03-09"),
        ("the week starting 5 March", "2025-03-05..2025-03-11"),
        ("the second half of February 2024", "2024-02-16..2024-02-29"),
        ("the day after March 31", "2025-04-01..2025-04-01"),
        ("early March", "2025-03-01..2025-03-10"),
        ("late February", "2025-02-21..2025-02-28"),
        ("at the end of March", "2025-03-21..2025-03-31"),
        ("in the middle of May 2024", "2024-05-11..2024-05-20"),
        ("the last week of March", "2025-03-25..2025-03-31"),
    ],
)
def test_a_range_has_both_its_ends_and_a_part_of_a_month_is_no_more(text, days):
    periods = [each.period for each in find_periods(text, Calendar(NOW))]
    assert " ".join(f"{each.first:%F}..{each.after - timedelta(1):%F}" for each in periods) == days
