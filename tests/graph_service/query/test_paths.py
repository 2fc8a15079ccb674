import random
import sqlite3
from contextlib import closing

import networkx as nx
import pytest

from graph_service import StoreSettings
from graph_service.conformance.queries import Asker
from graph_service.stores.filtering import Filter, NodeFilter, Scope
from graph_service.stores.registry import open_store
from jev_graph import Edge, JevGraphError, Node, Step
from jev_graph.query import count, edge, match, node, shortest_paths, source
from tests.support.graphs import edges, store


def networkx_edges(records, start, end, types, directed):
    """The length of the shortest paths, and their edges, each with how far along it is."""
    links = [each for each in records if isinstance(each, Edge) and each.type in types]
    graph = nx.DiGraph() if directed else nx.Graph()
    graph.add_nodes_from([start, end])
    graph.add_edges_from((each.src, each.dst) for each in links)
    if not nx.has_path(graph, start, end):
        return None, []
    hops = {
        hop: at for path in nx.all_shortest_paths(graph, start, end) for at, hop in enumerate(nx.utils.pairwise(path))
    }
    hops |= {} if directed else {hop[::-1]: at for hop, at in hops.items()}
    found = sorted((hops[e.src, e.dst], e.src, e.type, e.dst) for e in links if (e.src, e.dst) in hops)
    return nx.shortest_path_length(graph, start, end), [row for _, *row in found]


@pytest.mark.parametrize("seed", range(6))
async def test_shortest_paths_are_those_of_networkx(seed):
    rng = random.Random(seed)
    ids = [f"n{number:02}" for number in range(60)]
    # The first nodes are hubs, and some edges are parallel.
    ends = [
        (rng.choice("rs"), rng.choice(ids[: rng.choice([2, 60, 60])]), rng.choice(ids)) for _ in range(40 + 25 * seed)
    ]
    records = [*map(Node, ids), *(Edge(f"e{n}", *each) for n, each in enumerate(ends + ends[:9]))]
    ask, lengths = await Asker.of(opened := store(*records)), set()
    for _ in range(25):
        start, end, types, directed = *rng.choices(ids, k=2), rng.choice(["r", "rs", "rs"]), rng.random() < 0.3
        length, rows = networkx_edges(records, start, end, types, directed)
        way = {"types": [*types], "directed": directed}
        assert await ask.rows(shortest_paths(start, end, **way)) == rows
        assert await ask.rows(shortest_paths(start, end, **way, length=True, most=3)) == [[length]] * (
            length in range(4)
        )
        lengths.add(length)
    await opened.close()
    assert len(lengths) >= 4


async def test_a_path_avoids_what_the_caller_may_not_see(graph):
    things = [Node(name, ("Secret" if name == "x" else "Thing",)) for name in "abcdx"]
    records = *things, *edges("a|r|x", "x|r|d", "a|r|b", "b|r|c", "c|r|d", "a|s|d", *(f"{i}|of|me" for i in "abcd"))
    around = [["a", "r", "b"], ["b", "r", "c"], ["c", "r", "d"]]
    for nodes in (
        NodeFilter(exclude_labels=("Secret",)),
        NodeFilter(labels=("Thing",)),
        NodeFilter(scopes=(Scope(("Thing", "Secret"), (Step("of", "out"),), "me"),)),
    ):
        ask = await graph(*records, wanted=Filter(nodes, exclude_relations=frozenset({"s", "of"})))
        assert await ask.rows(shortest_paths("a", "d")) == around
        assert await ask.rows(shortest_paths("a", "x").yes_no()) == [[bool(nodes.labels)]]


async def test_a_path_has_a_proof_and_can_be_a_source(graph):
    ask = await graph(*edges("a|r|b", "c|s|b", "c|r|d"))
    (proof,) = (await ask.table(shortest_paths("a", "c", length=True), proofs=1)).proofs
    assert sorted((each.src, each.dst) for each in proof.edges) == [("a", "b"), ("c", "b")]
    path = source(shortest_paths("a", "d"))
    assert await ask.rows(match(path).returns(path["relation"], count())) == [["r", 2], ["s", 1]]


async def test_a_search_past_the_limit_of_work_fails_and_gives_no_longer_path(graph):
    ask = await graph(*edges(*(f"n{number}|r|n{number + 1}" for number in range(40))))
    ask._evaluation.work.most = 50
    with pytest.raises(JevGraphError, match="too much work"):
        await ask.rows(shortest_paths("n0", "n40"))


async def test_steps_of_any_type_cross_the_tables_of_a_database(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "club.sqlite")) as db:
        db.executescript("""
            CREATE TABLE teams (id INTEGER PRIMARY KEY, name TEXT);
            CREATE TABLE players (id INTEGER PRIMARY KEY, name TEXT, team REFERENCES teams, coach REFERENCES players);
            INSERT INTO teams VALUES (1, 'Owls'), (2, 'Foxes');
            INSERT INTO players VALUES (1, 'Ada', 1, NULL), (2, 'Ben', 1, NULL), (3, 'Cy', 2, 2);""")
    ask = await Asker.of(opened := open_store(StoreSettings(source=str(path))))
    ben, other, link = node(ids="players:2"), node(), edge()
    assert await ask.rows(
        match(ben.to([], other, either_way=True, edge=link)).returns(link.src, link.relation, link.dst)
    ) == [
        ["Ben", "team", "Owls"],
        ["Cy", "coach", "Ben"],
    ]
    near = match(ben.to([], other, either_way=True, repeat=(1, 2))).where(other != ben)
    assert await ask.rows(near.returns(other)) == [["Ada"], ["Cy"], ["Foxes"], ["Owls"]]
    assert await ask.rows(shortest_paths("players:1", "teams:2", length=True)) == [[4]]
    await opened.close()
