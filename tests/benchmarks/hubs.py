"""Questions whose paths pass through a hub of 100,000 edges, and through one of 1,000."""

import os

import pytest

from tests.benchmarks.measuring import command, medians, ratio, say, services
from tests.support.databases import Neo4j

_SIZES = {"Bigtown": 100_000, "Smallville": 1_000}


def _compare(store, graph):
    with services(graph) as (_, _, client):

        def asking(question, went_through):
            def ask(hub, number):
                assert went_through(client.explore(question.format(f"{hub}er{number}"), min_confidence=0), hub)

            return [lambda number, hub=hub: ask(hub, number) for hub in _SIZES]

        past = asking(
            "Who is the mayor of the town that {} lives in?",
            lambda result, hub: result.answers[0].text == f"Mayor of {hub}",
        )
        into = asking("Who else lives where {} lives?", lambda result, _: result.stats.visited_nodes > 300)
        medians(10, *past, *into)
        ratio(f"{store}, past the hub", *medians(50, *past), "ms", 2)
        ratio(f"{store}, on to its neighbours", *medians(50, *into), "ms", 2)


def measure(metaqa, scratch):
    with (scratch / "hubs.tsv").open("w") as file:
        for hub, size in _SIZES.items():
            file.write(f"{hub}\thas_mayor\tMayor of {hub}\n")
            file.writelines(f"{hub}er{number}\tlives_in\t{hub}\n" for number in range(size - 1))
    _compare("SQLite", scratch / "hubs.tsv")
    try:
        (scratch / "neo4j").mkdir()
        neo4j = Neo4j(scratch / "neo4j")
    except pytest.skip.Exception as reason:
        say(f"Neo4j: {reason}")
        return
    try:
        os.environ.update(neo4j.env)
        command("load", scratch / "hubs.tsv", "--graph", neo4j.url, "--quiet")
        _compare("Neo4j", neo4j.url)
    finally:
        neo4j.stop()
