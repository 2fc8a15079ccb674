from dataclasses import replace

import pytest
import sqlalchemy as sa

from graph_service import StoreSettings
from graph_service.stores.registry import open_store
from graph_service.stores.sql.inference import infer_keys, probe
from graph_service.stores.sql.schema.tables import Column, ForeignKey, Table
from tests.support.definitions import defined, trade_database

TEN = range(1, 11)
SOME = [2, 2, 3, 5, 5]
CODES = ["ARN", "OSL", "HEL", "CPH", "KEF"]


@pytest.fixture
def connection():
    engine = sa.create_engine("sqlite://", poolclass=sa.NullPool)
    with engine.connect() as opened:
        yield opened


def create(connection, **tables):
    """Each table is its columns' values. A short column repeats, so it is not unique."""
    made = {}
    for name, columns in tables.items():
        count = max(map(len, columns.values()))
        is_text = {key: any(isinstance(value, str) for value in values) for key, values in columns.items()}
        definitions = (sa.Column(key, sa.String(80) if text else sa.Integer) for key, text in is_text.items())
        table = sa.Table(name, sa.MetaData(), *definitions)
        table.create(connection)
        rows = [{key: values[row % len(values)] for key, values in columns.items()} for row in range(count)]
        connection.execute(table.insert(), rows)
        described = {key: Column(key, "text" if text else "integer") for key, text in is_text.items()}
        made[name] = Table(name, name, described, count)
    connection.commit()
    return made


def links(tables):
    return {
        f"{label}.{'+'.join(key.columns)} {key.table}.{'+'.join(key.referred)}"
        for label, table in tables.items()
        for key in table.foreign_keys
    }


@pytest.mark.parametrize(
    ("parent", "key", "column"),
    [
        ("companies", "id", "company_id"),
        ("Boxes", "BoxID", "BoxID"),
        ("tbl_people", "id", "personId"),
        ("boats", "id", "id_boat"),
        ("boats", "id", "Boat"),
        ("boats", "id", "rescue_boat_id"),
        ("boats", "id", "boat2_id"),
        ("countries", "id", "country_of_birth_id"),
        ("departments", "id", "dept_id"),
        ("harbours", "harbno", "HarbNo"),
        ("purchase_orders", "id", "order_id"),
        ("staff", "id", "approved_by"),
        ("users", "id", "owner_id"),
        ("ports", "id", "origin"),
        ("客户", "编号", "客户编号"),
    ],
)
def test_a_name_and_its_values_make_a_link(connection, parent, key, column):
    tables = {parent: {key: TEN}, "trips": {"id": TEN, column: SOME}, "colours": {"id": TEN}}
    assert links(infer_keys(connection, create(connection, **tables))) == {f"trips.{column} {parent}.{key}"}


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("quantity", SOME),
        ("boats", SOME),
        ("boat_count", SOME),
        ("number_of_boat", SOME),
        ("boat_length", SOME),
        ("invoice_id", SOME),
        ("boat_id", [2, 40, 41, 42]),
        ("paid", [1, 1, 2]),
        ("name", ["Ada", "Ada", "Bo"]),
    ],
)
def test_small_numbers_and_chance_make_none(connection, column, values):
    names = ["Ada", "Bo", *"cdefghij"]
    tables = create(connection, boats={"id": TEN, "name": names}, trips={"id": TEN, column: values})
    assert links(infer_keys(connection, tables)) == set()


def test_keys_that_count_up_alike_are_no_link(connection):
    tables = create(
        connection,
        cats={"id": range(1001, 1040)},
        dogs={"id": range(1001, 1009)},
        x={"row_no": TEN},
        y={"row_no": TEN[:5]},
    )
    assert links(infer_keys(connection, tables)) == set()


def test_a_role_that_two_tables_could_play_is_left_open(connection):
    tables = create(connection, ports={"id": TEN}, cities={"id": TEN}, trips={"id": TEN, "origin": SOME})
    assert links(infer_keys(connection, tables)) == set()


def test_rows_refer_to_their_own_table(connection):
    bosses = [None, 1, 1, 2]
    tables = create(
        connection,
        employees={"id": TEN, "reports_to": bosses, "legacy_employee_id": TEN},
        topics={"topic_id": TEN, "parent_id": bosses},
    )
    assert links(infer_keys(connection, tables)) == {
        "employees.reports_to employees.id",
        "topics.parent_id topics.topic_id",
    }


def test_text_and_unusual_numbers_need_no_name(connection):
    serials = [4711, 9020, 15233, 77001, 81818]
    tables = create(
        connection,
        airfields={"code": CODES},
        gliders={"id": serials},
        hops={"id": TEN, "diverted": CODES[:3], "towed": serials[:4], "price": serials[:4]},
    )
    assert links(infer_keys(connection, tables)) == {"hops.diverted airfields.code", "hops.towed gliders.id"}


@pytest.mark.parametrize("size", [10, 5_000])
def test_text_refers_to_numbers_and_a_few_may_dangle(connection, size):
    last = [str(size - back) for back in range(8)]
    tables = create(connection, boats={"id": range(1, size + 1)}, trips={"boat_id": [*last, *last, "sunk"]})
    assert links(infer_keys(connection, tables)) == {"trips.boat_id boats.id"}


def test_what_lies_beyond_the_sample_counts(connection):
    tables = create(
        connection,
        boats={"id": TEN},
        trips={"id": [*range(3_000), 7], "boat_id": [None] * 3_000 + [4]},
        docks={"id": [*range(3_000), None]},
    )
    found = infer_keys(connection, tables)
    assert (found["trips"].key, found["docks"].key, links(found)) == ((), (), {"trips.boat_id boats.id"})


def test_only_an_identifier_is_a_key(connection):
    tables = create(
        connection,
        boats={"length": TEN, "boat_id": TEN},
        sailors={"id": TEN},
        repairs={"boat_id": TEN, "cost": TEN},
        crews={"boat_id": [1, 1, 2], "sailor_id": [1, 2, 2]},
        outings={"boat_id": [1, 1, 2], "sailor_id": [1, 2, 2], "date": ["2026-01-01"]},
        readings={"depth": TEN},
    )
    found = infer_keys(connection, tables)
    assert {label: table.key for label, table in found.items() if table.key} == {
        "boats": ("boat_id",),
        "sailors": ("id",),
        "crews": ("boat_id", "sailor_id"),
    }
    assert found["boats"].key_origin == "inferred"


def test_a_key_of_two_columns(connection):
    tables = create(
        connection,
        piers={"id": TEN},
        berths={"pier_id": [1, 1, 2, 2], "berth_no": [1, 2]},
        moorings={"id": TEN, "PierID": [1, 2], "BerthNo": [2]},
    )
    found = infer_keys(connection, tables)
    assert links(found) == {"berths.pier_id piers.id", "moorings.PierID+BerthNo berths.pier_id+berth_no"}
    assert found["berths"].key == ("pier_id", "berth_no")


@pytest.mark.parametrize(
    ("origin", "expected"), [("declared", (("id",), "repaired")), ("configured", (("name",), "configured"))]
)
def test_a_declared_key_to_the_wrong_column_is_repaired(connection, origin, expected):
    tables = create(connection, boats={"id": TEN, "name": [*"abcdefghij"]}, trips={"vessel": SOME})
    tables["trips"] = replace(tables["trips"], foreign_keys=(ForeignKey(("vessel",), "boats", ("name",), origin),))
    (key,) = infer_keys(connection, tables)["trips"].foreign_keys
    assert (key.referred, key.origin) == expected


def test_an_unlinked_column_stays_so(connection):
    tables = create(connection, boats={"id": TEN}, trips={"boat_id": SOME})
    tables["trips"] = replace(tables["trips"], unlinked=frozenset({"boat_id"}))
    assert links(infer_keys(connection, tables)) == set()


def test_a_failed_statement_costs_only_its_table(connection):
    gone = Table("gone", "gone", {"id": Column("id", "integer")}, 5)
    found = infer_keys(connection, {"gone": gone} | create(connection, boats={"id": TEN}, trips={"boat_id": SOME}))
    assert (found["gone"], links(found)) == (gone, {"trips.boat_id boats.id"})


async def test_inference_that_runs_out_of_time_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(probe, "_MOST_SECONDS", -1)
    store = open_store(StoreSettings(source=str(path := trade_database(tmp_path / "trade.sqlite"))))
    (note,) = (await store.describe_mapping())["notes"]
    await store.close()
    assert "relations may be missing" in note
    async with defined(path) as graph:
        replies = await graph.reply("SELECT count(*) FROM orders"), await graph.lookup("orders")
    assert [list(reply.warnings) for reply in replies] == [[note], [note]]
