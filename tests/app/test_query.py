import csv
import io
import json
import sqlite3
import subprocess
from contextlib import closing

import pytest
from google.protobuf.json_format import MessageToJson

from explorer_service.deciders.local import scorer
from jev_graph import Node
from jev_graph.query import count, match, node
from jev_graph_app import Session
from tests.support.graphs import write_graph
from tests.support.processes import COMMAND, invoke

person, company = node("Person"), node("Company")
STAFF = match(person.to("WORKS_AT", company)).where(person["born"] > 1985).returns(company, people=count())
ODD = ["=1+1", "+1", "-1+1", "@SUM(A1)", "\t=1", " =1", "＝1", "a;=1", "-5", "[red]x\x1b[2J\ny"]


@pytest.fixture
def ask(tmp_path):
    def run(query, *flags, graph="sample:makers", encoding="utf-8"):
        text = query if isinstance(query, str) else MessageToJson(query.to_message())
        (tmp_path / "query.json").write_text(text, encoding)
        return invoke("query", tmp_path / "query.json", *flags, *(["--graph", graph] if graph else []))

    return run


@pytest.fixture
def ask_odd(ask, tmp_path):
    nodes = [Node(f"n{n}", ("Row",), text, properties={"n": n - 3}) for n, text in enumerate(ODD)]
    graph, row = write_graph(tmp_path / "odd.json", nodes), node("Row")
    query = match(row).returns(**{"=[b]\x1b": row, "n": row["n"]}).order_by("n")
    return lambda *flags: ask(query, *flags, graph=graph)


def test_it_prints_the_wording_and_a_table_with_no_model(ask, monkeypatch):
    monkeypatch.setattr(scorer, "Encoder", None)
    assert ask(STAFF.order_by(company).limit(2), "--proofs", 1).stdout.splitlines() == [
        "Each company, with the number of people who were born after 1985 and who work at it, "
        "ordered by the company, from A to Z, keeping the first 2 and any ties",
        "",
        "company             people",
        "------------------  ------",
        "Boreal Instruments       1",
        "Ferrovale Metals         1",
        "",
        "2 rows.",
        "",
        "Proof of row 1:",
        "  Elin Marsh -WORKS_AT-> Boreal Instruments",
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_json_holds_the_table_of_a_running_explorer(ask, encoding):
    with Session("sample:makers", decider="rules") as session:
        table = session.query(STAFF)
        done = ask(STAFF, "--json", "--explorer", session._address, graph="", encoding=encoding)
    printed = json.loads(done.stdout)
    assert (list(printed), printed["table"]) == (["table", "reading"], table.to_dict())
    assert printed["table"]["rows"][0] == [{"node_id": "boreal", "name": "Boreal Instruments"}, 1]


def test_a_query_comes_from_standard_input():
    query = MessageToJson(STAFF.yes_no().to_message()).encode("utf-8-sig")
    command = [*COMMAND, "query", "-", "--graph", "sample:makers", "--json"]
    assert json.loads(subprocess.check_output(command, input=query))["table"]["rows"] == [[True]]


def test_a_cut_table_says_so_in_every_format(ask):
    assert "cut at 1 row" in ask(STAFF, "--max-rows", 1).stdout
    printed = json.loads(ask(STAFF, "--max-rows", 1, "--json", "--proofs", 1).stdout)
    assert (printed["table"]["complete"], printed["proofs"][0]["edges"][0]["src"]) == (False, "elin")
    done = ask(STAFF, "--max-rows", 1, "--csv")
    assert (len(done.stdout.splitlines()), "cut at 1 row" in done.stderr) == (2, True)


def test_no_cell_of_csv_is_a_formula(ask_odd):
    headings, *rows = csv.reader(io.StringIO(ask_odd("--csv").stdout), quoting=csv.QUOTE_NONNUMERIC)
    assert headings == ["'=[b]\x1b", "n"]
    assert [name for name, _ in rows] == [f"'{text}" for text in ODD[:-3]] + ODD[-3:]
    assert [number for _, number in rows] == list(range(-3, len(ODD) - 3))


def test_text_stays_text_in_the_terminal(ask_odd):
    printed = ask_odd("--proofs", len(ODD)).stdout
    assert "\x1b" not in printed
    assert "=[b]\\u001b" in printed
    assert printed.count("[red]x\\u001b[2J\\u000ay") == 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "it is empty"),
        ('{"match": }', "line 1, column 11"),
        ("[]", "one JSON object"),
        ('{"match": {"nodes": [{"lables": []}]}}', "'lables' in query.match.nodes[0]; did you mean 'labels'?"),
        ('{"columns": ["name"]}', "query.columns[0] must be an object"),
        ('{"limit": "many"}', "limit"),
        ('{"where": {}, "where": {}}', "'where' is given twice"),
        ('{"where": {"equal": {}, "less": {}}}', "oneof"),
        ('{"where": ' + '{"exists": {"where": ' * 80 + "{}" + "}}" * 80 + "}", "too deeply"),
        ("[" * 100_000, "too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_gets_its_cause(ask, text, cause):
    done = ask(text)
    assert (done.returncode, done.stdout) == (1, "")
    assert cause in done.stderr
    assert done.stderr.endswith("(BAD_FILE)\n")


def test_an_unknown_label_gets_the_nearest(ask):
    assert "'Person'" in ask(match(node("Persn")).returns(count())).stderr


def test_wrong_usage_and_a_missing_file(ask, tmp_path):
    assert [ask(STAFF, "--csv", *flags).returncode for flags in (["--json"], ["--proofs", 1])] == [2, 2]
    assert "No such file" in invoke("query", tmp_path / "absent", "--graph", "sample:makers").stderr


def test_sql_is_run_and_explained_by_a_statement_that_runs_as_it_is(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "shop.sqlite")) as db:
        db.execute("CREATE TABLE sales (day TEXT, shop TEXT, total REAL)")
        rows = (
            ("2025-05-02", "O'Hare", 4),
            ("2025-06-30", "o'hare", 5),
            ("2025-06-02", "O'HARE", 2),
            ("2025-06-03", "York", 9),
        )
        db.executemany("INSERT INTO sales VALUES (?, ?, ?)", rows)
        db.commit()
        sql = (
            "SELECT sum(total) FROM sales WHERE shop LIKE 'o''h%' AND day >= date('now', 'start of month', '-1 month')"
        )
        clock = "--now", "2025-06-30T23:30:00Z", "--time-zone", "Europe/Oslo"
        reply = json.loads(invoke("query", "--sql", sql, "--graph", path, "--json", "--explain", *clock).stdout)
        assert reply["table"]["rows"] == [[*row] for row in db.execute(reply["statement"])] == [[7]]
    assert "UNSUPPORTED_SQL" in invoke("query", "--sql", "DELETE FROM sales", "--graph", path).stderr


def test_sql_on_files_of_tables_keeps_fractions_unless_a_dialect_drops_them(tmp_path):
    (tmp_path / "parts.csv").write_text("name,size\nBolt,7\n")
    with Session(tmp_path / "parts.csv", decider="rules") as session:
        assert session.query("SELECT size / 2 FROM parts").rows == [[3.5]]
        assert session.query("SELECT size / 2 FROM parts", dialect="sqlite").rows == [[3]]
