"""Questions on the shop with 1,000 verified questions and 200 more metrics, beside the same with neither."""

import time
from itertools import islice, product
from statistics import median

import yaml

from jev_graph_app import Session
from tests.benchmarks.measuring import ratio, say
from tests.support.definitions import dataset, part, write_model

_QUESTIONS, _METRICS, _ROUNDS = 1_000, 200, 4
_ASKED = (
    "How many orders were placed in March 2024?",
    "Which customers are in Norway?",
    "What is the price of Iron Teapot?",
    "Who supplies Monsoon Breakfast?",
    "What is the total stock of products from Kiln and Cinder?",
    "Which product has the highest price?",
    "How many orders did Hotel Alder place?",
    "What is the average salary of employees?",
    "Revenue by country",
    "How many products have a price over 20?",
)
_WORDS = "core fringe seasonal legacy premium bulk trial partner export local".split()
_KINDS = "range line basket tier plan band pool group set mix".split()
_MEASURES = {"total": "SUM", "average": "AVG", "highest": "MAX", "lowest": "MIN"}
# They share most of their words with the questions that are asked, which is the index's worst case.
_LESSONS = {
    "How many orders were placed in 2024 for the {}?": "SELECT count(*) FROM orders "
    "WHERE ordered LIKE '2024%' AND id > {}",
    "Which customers in Norway are in the {}?": "SELECT name FROM customers WHERE country = 'Norway' AND id < {}",
    "What is the {} price of Iron Teapot?": "SELECT price + {} FROM products WHERE name = 'Iron Teapot'",
    "What is the total stock of {} products?": "SELECT sum(stock) FROM products WHERE price < {}",
    "Which {} product has the highest price?": "SELECT name FROM products WHERE stock < {} ORDER BY price DESC LIMIT 1",
    "How many {} orders did Hotel Alder place?": "SELECT count(*) FROM orders WHERE customer_id = 3 AND id > {}",
    "What is the average {} salary of employees?": "SELECT avg(salary) FROM employees WHERE salary > {}",
    "How many {} products have a price over 20?": "SELECT count(*) FROM products WHERE price > 20 AND stock < {}",
    "Who supplies the {}?": "SELECT name FROM suppliers WHERE id < {}",
    "Stock of the {} by supplier": "SELECT supplier_id, sum(stock) FROM products WHERE price < {} GROUP BY 1",
}


def _definitions(scratch):
    names = [" ".join(words) for words in product(_WORDS, _KINDS)]
    lessons = [
        {"question": question.format(name), "sql": sql.format(100 + number), "now": "2025-04-10"}
        for (number, name), (question, sql) in islice(product(enumerate(names), _LESSONS.items()), _QUESTIONS)
    ]
    (scratch / "verified.yaml").write_text(yaml.safe_dump({"version": 1, "questions": lessons}))
    metrics = [
        part(f"{word} {name} value".replace(" ", "_"), f"{function}(products.price * {number + 2})")
        for (number, name), (word, function) in islice(product(enumerate(names), _MEASURES.items()), _METRICS)
    ]
    return write_model(scratch / "model.yaml", dataset("products"), metrics=metrics), scratch / "verified.yaml"


def _spent(session, question):
    """Milliseconds of processor time, in both services."""
    began = time.process_time()
    session.explore(question)
    return (time.process_time() - began) * 1000


def measure(_, scratch):
    with Session("sample:shop") as plain, Session("sample:shop", definitions=_definitions(scratch)) as defined:
        say(f"the first: {_spent(plain, _ASKED[0]):,.0f} ms, and {_spent(defined, _ASKED[0]):,.0f} ms with them")
        pairs = [(_spent(defined, each), _spent(plain, each)) for _ in range(_ROUNDS) for each in _ASKED]
        for what, own in (("first asked", pairs[: len(_ASKED)]), ("asked again", pairs[len(_ASKED) :])):
            ratio(f"{what}, with them / without", *map(median, zip(*own, strict=True)), "CPU ms", 1.3)
        taught = [_spent(defined, f"Which customers in England are in the {word} tier?") for word in _WORDS]
        say(f"a question that one of them answers: {median(taught):.1f} ms")
