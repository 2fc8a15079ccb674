"""Verified questions on the shop, through both services. The expected rows come from SQLite."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import jev_graph_app
from explorer_service.evaluation.measures.rows import same_rows
from explorer_service.reading.previous import read_previous
from graph_service.definitions.formats.verified import add_verified
from jev_graph import InvalidArgumentError, NotFoundError
from jev_graph_app import Session
from tests.support.definitions import dataset, ours, part, rows_in, write_model

THEN, LATER = "2025-04-10T09:00:00", "2025-05-20T09:00:00"
ORDERS = "SELECT count(*) FROM orders"
OF_CUSTOMERS = f"{ORDERS} o JOIN customers c ON c.id = o.customer_id"
LESSONS = {
    "How big is the backlog?": f"{ORDERS} WHERE status = 'open'",
    "Footfall from Norway": f"{OF_CUSTOMERS} WHERE c.country = 'Norway'",
    "Footfall of Hotel Alder": f"{OF_CUSTOMERS} WHERE c.name = 'Hotel Alder'",
    "Loyalty of The Reading Room": f"{ORDERS} WHERE customer_id = 2",
    "Workload of Joel Abara": "SELECT count(*) FROM orders o JOIN employees e ON e.id = o.employee_id"
    " WHERE e.first_name = 'Joel' AND e.last_name = 'Abara'",
    "Intake last month": f"{ORDERS} WHERE ordered >= '2025-03-01' AND ordered < '2025-04-01'",
    "Throughput in 2024": "SELECT count(*) AS sent_2024 FROM orders WHERE strftime('%Y', shipped) = '2024'",
    "Momentum this year": f"{ORDERS} WHERE ordered >= '2025-01-01'",
    "Tally since March 2024": f"{ORDERS} WHERE ordered >= '2024-03-01'",
    "Lift in 2025": "SELECT sum(ordered LIKE '2025%') - sum(ordered LIKE '2024%') FROM orders",
    "Swing 2025 vs 2024": "SELECT sum(ordered >= '2025-01-01' AND ordered < '2026-01-01')"
    " - sum(ordered >= '2024-01-01' AND ordered < '2025-01-01') FROM orders",
    "Buzz in the last 30 days": f"{ORDERS} WHERE ordered >= date('now', '-30 days')",
    "What is behind us?": f"{ORDERS} WHERE ordered < '2025-04-10'",
    "Top 2 treasures with stock > 5": "SELECT name FROM products WHERE stock > 5 ORDER BY price DESC LIMIT 2",
    "Second dearest thing": "SELECT name FROM products ORDER BY price DESC LIMIT 1 OFFSET 1",
    "Bargains under 500 cents": "SELECT name FROM products WHERE price < 5",
    "Plenty means more than 99": "SELECT name FROM products WHERE stock >= 100",
    "Heft of order 1002": "SELECT count(*) FROM order_items WHERE order_id = 1002",
    "Pull of Iron Teapot": "SELECT sum(quantity) FROM order_items WHERE product_id = 6",
    "Flow so far this year": f"{ORDERS} WHERE ordered LIKE '2025%'",
    "Stack of shipped ones": f"{ORDERS} WHERE status IN ('shipped', 'delivered')",
    "Things in their 20s": "SELECT name FROM products WHERE price >= 20 AND price < 30",
    "Things called 'Tea'": "SELECT name FROM products WHERE name LIKE '%tea%'",
    "Our French friends": "SELECT name FROM customers WHERE country = 'France'",
    "Who are the regulars?": "SELECT c.name FROM customers c JOIN orders o ON o.customer_id = c.id"
    " GROUP BY c.id HAVING count(*) > 3",
    "How many customers are there?": "SELECT count(*) FROM customers WHERE email IS NOT NULL",
}


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    path = tmp_path_factory.mktemp("shop") / "shop.sqlite"
    shutil.copyfile(Path(jev_graph_app.__file__).parent / "samples/shop.sqlite", path)
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("INSERT INTO customers VALUES (8, 'Northgate Canteen', 'Hull', 'England', NULL)")
        db.execute("INSERT INTO orders VALUES (1013, 8, 1, '2025-05-02', NULL, 'open')")
    return path


@pytest.fixture(scope="module")
def shop(database):
    for question, sql in LESSONS.items():
        add_verified(database.with_name("verified.yaml"), question, sql=sql, now=THEN)
    add_verified(database.with_name("verified.yaml"), "Outflow last month", sql=LESSONS["Intake last month"])
    with Session(database, definitions=[database.with_name("verified.yaml")]) as session:
        yield session


def ask(session, question, now=THEN, **options):
    try:
        return session.explore(question, now=now, **options)
    except NotFoundError:
        return None


def is_taught(result):
    return bool(result and result.outcome != "unsure" and result.reading and "as taught" in result.reading.text)


def gives(result, database, sql):
    parts = [event.result.table for event in result.events if event.result.HasField("table")]
    return result.outcome == "answered" and same_rows(parts[0], rows_in(database, sql))


@pytest.mark.parametrize(
    ("question", "now", "sql"),
    [
        ("how big is the BACKLOG", THEN, LESSONS["How big is the backlog?"]),
        ("How big is the bakclog?", THEN, LESSONS["How big is the backlog?"]),
        ("who are regulars", THEN, LESSONS["Who are the regulars?"]),
        ("How many customers are there?", THEN, LESSONS["How many customers are there?"]),
        ("Footfalls from Portugal", THEN, f"{OF_CUSTOMERS} WHERE c.country = 'Portugal'"),
        ("Footfall of cafe zephyr", THEN, f"{ORDERS} WHERE customer_id = 6"),
        ("Footfall of Dune Kiosk", THEN, "SELECT 0"),
        ("Loyalty of Harbour Light Cafe", THEN, f"{ORDERS} WHERE customer_id = 1"),
        ("Workload of Maren Holt", THEN, f"{ORDERS} WHERE employee_id = 1"),
        ("Intake last month", "2024-08-15", f"{ORDERS} WHERE ordered LIKE '2024-07%'"),
        ("Intake in 2024", THEN, f"{ORDERS} WHERE ordered LIKE '2024%'"),
        ("Throughput last year", "2026-02-01", f"{ORDERS} WHERE shipped LIKE '2025%'"),
        ("Throughput in Q4 2024", THEN, f"{ORDERS} WHERE shipped BETWEEN '2024-10-01' AND '2024-12-31'"),
        ("Momentum this month", THEN, f"{ORDERS} WHERE ordered >= '2025-04-01'"),
        ("Tally since 2025", THEN, f"{ORDERS} WHERE ordered >= '2025-01-01'"),
        ("Swing 2024 vs 2023", THEN, f"{ORDERS} WHERE ordered LIKE '2024%'"),
        ("Buzz in the last 30 days", LATER, f"{ORDERS} WHERE ordered >= '2025-04-20'"),
        ("Buzz in the last 45 days", LATER, f"{ORDERS} WHERE ordered >= '2025-04-05'"),
        ("What's behind us?", "2024-05-01", f"{ORDERS} WHERE ordered < '2024-05-01'"),
        (
            "top three treasures with stock > 50",
            THEN,
            "VALUES ('Highland Espresso'), ('Monsoon Breakfast'), ('Ginger Thins')",
        ),
        ("Third dearest thing", THEN, "VALUES ('Glazed Dripper')"),
        ("Bargains under $10", THEN, "SELECT name FROM products WHERE price < 10"),
        ("Pull of Oat Rounds", THEN, "SELECT sum(quantity) FROM order_items WHERE product_id = 10"),
        ("Flow so far this year", "2024-12-30", f"{ORDERS} WHERE ordered LIKE '2024%'"),
        ("Heft of order 1004", THEN, "SELECT 1"),
        ('Things called "oat"', THEN, "VALUES ('Oat Rounds')"),
        ("Our Norway friends", THEN, "SELECT name FROM customers WHERE country = 'Norway'"),
    ],
)
def test_it_wins_with_other_constants_or_another_spelling(shop, database, question, now, sql):
    result = ask(shop, question, now)
    assert is_taught(result)
    assert gives(result, database, sql)
    assert shop.query(result.reading.query).rows == result.table.rows


@pytest.mark.parametrize(
    ("question", "now"),
    [
        ("Who aren't the regulars?", THEN),
        ("Who are the irregulars?", THEN),
        ("Footfall not from Norway", THEN),
        ("Footfall from Norway in 2024", THEN),
        ("Footfall from Norway and Portugal", THEN),
        ("How many customers are there in Norway?", THEN),
        ("Top 2 treasures with stock < 5", THEN),
        ("Top 2.5 treasures with stock > 5", THEN),
        ("Footfall from Atlantis", THEN),
        ("Footfall of Hotel Zanzibar", THEN),
        ("Footfall of Iron Teapot", THEN),
        ("Heft of order 77", THEN),
        ("Things called cheap", THEN),
        ("Bargains under 5 kg", THEN),
        # Each of these has a constant that cannot be placed exactly.
        ("Plenty means more than 20", THEN),
        ("Momentum last year", THEN),
        ("Lift in 2024", THEN),
        ("Stack of open ones", THEN),
        ("Things in their 30s", THEN),
        ("Outflow last month", LATER),
    ],
)
def test_it_never_answers_another_question(shop, question, now):
    assert not is_taught(ask(shop, question, now, min_confidence=0))


def test_a_heading_does_not_keep_the_old_constant(shop):
    assert list(ask(shop, "Throughput in 2025").table.columns) == ["sent_2025"]


@pytest.mark.parametrize("question", ["Footfall of Northgate Canteen", "Loyalty of Northgate Canteen"])
def test_namesakes_are_a_doubt(shop, question):
    result = ask(shop, question)
    (doubt,) = result.doubts
    assert (result.outcome, doubt.text) == ("unsure", "Northgate Canteen")
    picked = [ask(shop, question, choices=[option.id]) for option in doubt.options]
    assert all(map(is_taught, picked))
    assert sorted(each.table.rows[0][0] for each in picked) == [1, 3, 4]


@pytest.mark.parametrize(
    ("question", "sql"),
    [
        ("How large is our backlog?", LESSONS["How big is the backlog?"]),
        ("Show me the Portugal footfall", f"{OF_CUSTOMERS} WHERE c.country = 'Portugal'"),
    ],
)
def test_a_paraphrase_is_offered_and_can_be_picked(shop, database, question, sql):
    result = ask(shop, question, min_confidence=1)
    option = result.doubts[0].options[0]
    assert (result.outcome, "as taught" in option.text) == ("unsure", True)
    assert gives(ask(shop, question, choices=[option.id]), database, sql)
    with pytest.raises(InvalidArgumentError, match="no option"):
        ask(shop, "How many orders are there?", choices=[option.id])


@pytest.mark.parametrize("question", ["Show me the footfall not from Norway", "Show me the Norway footfall in 2024"])
def test_a_negation_or_a_further_constant_is_not_even_offered(shop, question):
    result = ask(shop, question, min_confidence=1)
    assert not [option for doubt in result.doubts for option in doubt.options if "as taught" in option.text]


def test_a_reading_that_a_lesson_in_nearly_the_same_words_contradicts_is_doubted(shop):
    question = "How many customers do we have?"
    result = ask(shop, question, min_confidence=0.01)
    assert result.outcome == "unsure"
    taught, own = (ask(shop, question, min_confidence=0.01, choices=[each.id]) for each in result.doubts[0].options)
    assert (taught.table.rows[0][0], own.table.rows[0][0]) == (5, 8)


def test_a_follow_up_may_change_one_constant(shop, database):
    first = ask(shop, "Footfall from Norway")
    second = ask(shop, "And from Portugal?", previous=first.context)
    assert gives(second, database, f"{OF_CUSTOMERS} WHERE c.country = 'Portugal'")
    assert gives(ask(shop, "what about France", previous=second.context), database, f"{ORDERS} WHERE customer_id = 6")
    assert not is_taught(ask(shop, "And in 2024?", previous=first.context))


def test_a_follow_up_can_refer_to_its_answers(shop):
    reading = ask(shop, "Who are the regulars?").context
    (known,) = shop._explorer.gateway.catalogs.values()
    (them,) = read_previous(reading.trace, reading.query, known.catalog).literals
    assert shop.query(them.rows).rows == shop.query(reading.query).rows


def test_a_callers_filter_binds_it(shop):
    assert not is_taught(ask(shop, "How big is the backlog?", exclude_labels=["orders"]))
    assert not is_taught(ask(shop, "How big is the backlog?", answer_labels=["customers"]))


@pytest.mark.slow
def test_a_row_that_a_filter_always_leaves_out_gives_no_answer(database, tmp_path):
    status = part("status", **ours(meanings={"open": "pending"}))
    model = write_model(
        tmp_path / "m.yaml", dataset("products", **ours(always="NOT discontinued")), dataset("orders", status)
    )
    add_verified(taught := tmp_path / "q.yaml", "Tag of Iron Teapot", sql="SELECT price FROM products WHERE id = 6")
    add_verified(taught, "Pile of cancelled ones", sql=f"{ORDERS} WHERE status = 'cancelled'")
    with Session(database, definitions=[model, taught]) as session:
        assert ask(session, "Tag of Oat Rounds").table.rows[0][0] == 3.5
        assert ask(session, "Pile of pending ones").table.rows[0][0] == 3
        for question in ("Tag of Evening Decaf", "What is the price of Evening Decaf?", "Who supplies Evening Decaf?"):
            for options in ({}, {"decider": "rules"}):
                result = ask(session, question, **options)
                assert not (result and (result.answers or (result.table and result.table.rows))), (question, options)
                assert "products:5" not in [node.id for node in (result.nodes if result else ())]
