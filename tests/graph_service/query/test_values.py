"""What a property's values mean. Each case runs on the SQLite store's pushdown, and on the reference alone."""

import pytest

from graph_service import StoreSettings
from graph_service.query.durations import read_duration
from graph_service.query.profile import sampling
from graph_service.query.schema import describe_label
from graph_service.stores import Outline
from jev_graph import Node
from jev_graph._shared.wire import read_value
from jev_graph.query import count, match, node
from jev_graph.v1 import graph_pb2 as pb

thing = node("Thing")
things = match(thing)


def having(key, *values):
    return [Node(f"t{number:04}", ("Thing",), properties={key: each}) for number, each in enumerate(values)]


def described(ask, label, key):
    schema = describe_label(label, ask._evaluation.profile, Outline({}, {}), None)
    return next(each for each in schema.properties if each.key == key)


async def kept(ask, key, test):
    return [cell for (cell,) in await ask.rows(things.where(test).returns(thing[key]).order_by(thing[key]))]


@pytest.mark.parametrize(
    ("key", "values"),
    [
        ("created_at", (1700481600, 1705320000, 0)),
        ("openedAt", ("1700481600", "1705320000", None)),
        ("timestamp", (1700481600_999, 1705320000_000, 0)),
        ("event_time_us", (1700481600_000_000, 1705320000_000_001, None)),
        ("Payment Date", (45250.5, 45306.5, "n/a")),
    ],
)
async def test_a_number_named_for_a_time_is_a_date(graph, key, values):
    ask, when = await graph(*having(key, *values)), thing[key]
    assert await kept(ask, key, when < "2024") == ["2023-11-20T12:00:00"]
    assert await ask.rows(things.returns(when.year(), count())) == [[2023, 1], [2024, 1], [None, 1]]
    assert await ask.rows(things.returns(when.greatest() - when.least())) == [[56]]
    assert await ask.rows(things.where(when >= float(values[1])).returns(count())) == [[1]]
    schema = described(ask, "Thing", key)
    assert (schema.type, read_value(schema.least), schema.unit) == (pb.PROPERTY_TYPE_DATE, "2023-11-20T12:00:00", "")


@pytest.mark.parametrize(
    ("key", "values"),
    [
        ("population", (1700481600, 1705320000)),
        ("revenue_to_date", (45250, 45306)),
        ("lap_time", (45250, 45306)),
        ("response_time_ms", (1700481600, 1705320000)),
        ("loaded_at", (2024011512, 2024011513)),
        ("date_key", (45250, 45306)),
        ("start_date", (1999, 2004)),
    ],
)
async def test_other_numbers_stay_numbers(graph, key, values):
    assert await (await graph(*having(key, *values))).rows(things.returns(thing[key].greatest())) == [[values[1]]]


async def test_the_settings_beat_a_guess(graph):
    records = [Node("t", ("Thing",), properties={"seen_at": 1700481600, "x": 45250, "amt": "1.500", "size": "S"})]
    stated = {
        "Thing.seen_at": {"read_as": "number"},
        "*.x": {"read_as": "serial_date"},
        "thing.amt": {"read_as": "decimal_comma", "unit": "cent"},
        "Thing.size": {"order": ["S", "M", "L"]},
    }
    ask = await graph(*records, properties=StoreSettings(properties=stated).properties)
    asked = things.where(thing["size"] < "L").returns(thing["seen_at"], thing["x"], thing["amt"] + 0)
    assert await ask.rows(asked) == [[1700481600, "2023-11-20", 1500]]
    assert (described(ask, "Thing", "amt").unit, described(ask, "Thing", "size").values) == ("cent", ["S", "M", "L"])
    with pytest.raises(ValueError, match="did you mean 'cent'"):
        StoreSettings(properties={"a.b": {"unit": "cents"}})


async def test_offsets_are_applied_in_data_and_in_constants(graph):
    early, late, local = "2024-02-01T02:00Z", "2024-01-31T23:30-05:00", "2024-01-31 22:00"
    ask, at = await graph(*having("at", late, early, local)), thing["at"]
    assert await kept(ask, "at", at >= "2024") == [local, early, late]
    assert await kept(ask, "at", at > "2024-02-01T05:00+02:00") == [late]
    assert await ask.rows(things.returns(at.month(), count(), at.greatest())) == [[1, 1, local], [2, 2, late]]
    ask = await graph(*having("at", late, early, local), zone="America/New_York")
    assert await kept(ask, "at", at == "2024-01-31") == [early, local, late]
    ask = await graph(*having("at", 1706752800), zone="Asia/Kolkata")
    assert await ask.rows(things.returns(at)) == [["2024-02-01T07:30:00"]]


async def test_decimal_commas(graph):
    ask, amount = await graph(*having("amount", "1250,5", "80,25", "1.000", "2 310,75 €")), thing["amount"]
    assert await kept(ask, "amount", amount > 999) == ["1.000", "1250,5", "2 310,75 €"]
    assert await kept(ask, "amount", amount == "80,25") == ["80,25"]
    assert await ask.rows(things.returns(amount.sum())) == [[4641.5]]
    assert described(await graph(*having("v", "1,2", "1,2,3", "4,5")), "Thing", "v").type == pb.PROPERTY_TYPE_TEXT


async def test_a_column_that_is_mostly_numbers_is_ranked_as_numbers_and_keeps_its_other_groups(graph):
    ask, price = await graph(*having("price", "$9", "$12", "$100", "ask us", "free")), thing["price"]
    table = await ask.table(things.returns(price).order_by(price, descending=True).limit(1))
    assert (table.rows, "40.0%" in table.warnings[0]) == ([["$100"]], True)
    assert await ask.rows(things.returns(count(price, distinct=True), price.sum())) == [[5, 121]]
    rooms = await graph(*having("room_no", "9", "12", "100", "A1", "B2"))
    assert described(rooms, "Thing", "room_no").type == pb.PROPERTY_TYPE_TEXT


async def test_sums_of_decimals_are_exact(graph):
    ask, v = await graph(*having("v", *[19.99] * 300, 0.1, 0.2)), thing["v"]
    assert await ask.rows(things.returns(v.sum(), (v * 3).sum(), (v * 0.07).sum())) == [[5997.3, 17991.9, 419.811]]
    assert await ask.rows(things.where(v < 1).returns(v.sum())) == [[0.3]]
    ask = await graph(*having("v", 1e-9, 0.123456789))
    assert await ask.rows(things.returns(v.sum())) == [[pytest.approx(0.12345679, abs=1e-15)]]


async def test_a_list_saved_as_json_has_items(graph):
    ask, tags = await graph(*having("tags", '["python", "go"]', '["cpython"]', "[]", '["北京", "go"]')), thing["tags"]
    for test, number in ((tags == "python", 1), (tags != "go", 2), (tags.contains('"go"'), 2), (tags == "[]", 1)):
        assert await ask.rows(things.where(test).returns(count())) == [[number]]
    schema = described(ask, "Thing", "tags")
    assert (schema.lists, sorted(schema.values)) == (True, ["cpython", "go", "python", "北京"])


@pytest.mark.parametrize(
    ("key", "values", "said"),
    [
        ("insured", ("Y", "N", "N"), ("Y", "N")),
        ("insured", ("yes", "No", "no"), (True, False)),
        ("active", (1, 0, 0), (1, 0)),
        ("deleted_at", ("2024-02-03", None, ""), None),
        ("deleted_at", (1706752800, 0, 0), None),
    ],
)
async def test_a_flag_is_true_or_false_however_it_is_saved(graph, key, values, said):
    ask = await graph(*having(key, *values))
    assert [await ask.rows(things.where(thing[key] == truth).returns(count())) for truth in (True, False)] == [
        [[1]],
        [[2]],
    ]
    schema = described(ask, "Thing", key)
    assert (tuple(map(read_value, (schema.yes, schema.no))) if schema.HasField("yes") else None) == said


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("P1DT2H", 93_600),
        ("-PT0.5S", -0.5),
        ("1 year 2 mons 3 days 04:05:06", 37_091_106),
        ("-1 days +02:00:00", -79_200),
        ("838:59:59", 3_020_399),
        ("1h 30min", 5_400),
        ("3:45", 225),
        *((text, None) for text in ("P", "5 m", "12", "", "3:75")),
    ],
)
def test_durations_are_read_in_seconds(text, seconds):
    assert read_duration(text) == seconds


async def test_durations_rank_by_length_and_times_of_day_do_not_become_them(graph):
    ask, length = await graph(*having("duration", "9:05", "10:00", "1:02:03")), thing["duration"]
    table = await ask.table(things.where(length > "9 minutes 30 seconds").returns(length.least(), length.sum()))
    assert (table.rows, "hours_minutes" in table.warnings[0]) == ([["10:00", 4_323]], True)
    assert described(await graph(*having("opens", "09:05", "10:00")), "Thing", "opens").type == pb.PROPERTY_TYPE_TEXT


async def test_infinity_is_after_every_date_and_a_zero_date_is_missing(graph):
    ask, ends = await graph(*having("ends", "infinity", "2020-01-01", "0000-00-00", "-infinity")), thing["ends"]
    assert await kept(ask, "ends", ends > "2019") == ["2020-01-01", "infinity"]
    assert await kept(ask, "ends", ends.missing()) == ["0000-00-00"]


@pytest.mark.parametrize(
    ("usual", "odd", "greatest", "warned"),
    [
        ("2017-08-06", "Aug 6, 2018", "Aug 6, 2018", False),
        ("2017-08-06 23:00Z", "2017-08-06 22:00-05:00", "2017-08-06 22:00-05:00", False),
        (7, "about 9", 7, True),
    ],
)
async def test_a_value_unlike_the_samples_is_read_or_warned_of(graph, monkeypatch, usual, odd, greatest, warned):
    for name in ("_NODES", "_PAGE"):
        monkeypatch.setattr(sampling, name, 10)
    ask = await graph(*having("v", *[usual] * 100, odd, *[usual] * 103))
    assert ("text", odd) not in ask._evaluation.profile.labels["Thing"].properties["v"].values
    table = await ask.table(things.returns(thing["v"].greatest()))
    assert (table.rows, bool(table.warnings)) == ([[greatest]], warned)
