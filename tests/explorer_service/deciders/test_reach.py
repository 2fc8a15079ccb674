"""The benchmark of what Jev's requests put within reach."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.benchmarks import reach


@pytest.mark.slow
def test_a_server_that_knows_the_gold_rows_answers_what_it_can_and_no_more(tmp_path, capsys):
    (folder := tmp_path / "business").mkdir()
    with closing(sqlite3.connect(folder / "port.sqlite")) as database, database:
        database.execute("CREATE TABLE boats (id INTEGER PRIMARY KEY, name TEXT, length INTEGER)")
        database.execute("INSERT INTO boats VALUES (1, 'Auk', 11), (2, 'Bittern', 14), (3, 'Curlew', 26)")
    cases = [
        {
            "question": "What is the average length of the boats?",
            "query": "SELECT avg(length) FROM boats",
            "rows": [[17]],
        },
        {"question": "How many boats are there?", "query": "SELECT sum(length * length) FROM boats", "rows": [[-1]]},
    ]
    (folder / "dev.jsonl").write_text("\n".join(json.dumps(case | {"graph": "port.sqlite"}) for case in cases))
    reach.measure(tmp_path / "metaqa", None, sets=["business"])
    printed = capsys.readouterr().out
    assert "2 questions; 0 requests over Ollama's limits" in printed
    assert "always right: right 0.500, declined 0.500, wrong 0.000" in printed
