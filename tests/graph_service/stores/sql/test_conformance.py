"""The suite's graph, as tables. A row has one label and no lists, so the cases about those are put in its terms."""

import pytest

from graph_service import EdgeRead, NodeFilter, Scope, Search
from graph_service.conformance import queries, reads
from graph_service.conformance.graph import HUB_SIZE, IN, ODD, OUT
from graph_service.conformance.queries import Asker
from graph_service.stores.filtering import Filter
from jev_graph import Step
from jev_graph.query import count, edge, match, node

_TABLES = {"ann": "Person", "bob": "Person", "cat": "Pet", "hub": "hub", "odd": "odd"}


def link(first, second):
    keys = f"FOREIGN KEY (a) REFERENCES {first} (id), FOREIGN KEY (b) REFERENCES {second} (id)"
    return f"a varchar(80) NOT NULL, b varchar(80) NOT NULL, {keys}"


def tables(sample, odd):
    name, key = sample.name, "id varchar(80) PRIMARY KEY"
    person, pet = name("Person"), name("Pet")
    facts = f"big bigint, flag boolean, n integer, {name('real')} double precision, zip text, bio text"
    found = {
        "Person": (
            f"{key}, name text, alias text, {facts}",
            [
                ("ann", "Ann Arbuthnot", "Annie", 2**63 - 1, True, 1, 1.5, "007", None),
                ("bob", "Bob Blackwood", None, None, None, None, None, None, "keeps marmalade bees"),
            ],
        ),
        "Pet": (f"{key}, name text", [("cat", "北京大学的猫")]),
        "hub": (key, [("hub",)]),
        "leaf": (key, [(f"leaf{number:04}",) for number in reversed(range(HUB_SIZE))]),
        "holds": (link("hub", "leaf"), [("hub", f"leaf{number:04}") for number in range(HUB_SIZE)]),
        "friends": (link(person, person), [("ann", "bob"), ("ann", "ann")]),
        "pets": (link(person, pet), [("ann", "cat"), ("bob", "cat")]),
        "paid": (
            f"{key}, amount integer, {link(person, person)}",
            [(i, n, "ann", "bob") for n, i in enumerate(("p2", "p1", "p3"))],
        ),
        "odd": (key, [("odd",)]),
    }
    for number, text in enumerate(odd):
        found[text] = f"{key}, name text, {name(text)} text", [(text, f"odd {text}", text)]
        found[f"to{number}"] = link("odd", name(text)), [("odd", text)]
    return found


class TestTables(reads._ReadConformance):
    @staticmethod
    def node_id(text):
        return f"{_TABLES.get(text, 'leaf' if text.startswith('leaf') else text)}:{text}"

    @pytest.fixture(scope="class")
    @staticmethod
    async def store(new_database):
        sample = new_database()
        # MySQL's names cannot hold an emoji, and SQLAlchemy misreads one with a backtick or a line break.
        odd = [
            text.removesuffix(" 😀").replace("`", "").replace("\n", "") if sample.kind == "mysql" else text
            for text in ODD
        ]
        mapping = {"friends": {"relation": "knows"}, "pets": {"relation": "knows"}, "paid": {"as_edges": True}}
        mapping |= {f"to{number}": {"relation": text} for number, text in enumerate(odd)}
        opened = sample.fill(tables(sample, odd)).open(mapping=mapping, infer_keys=False)
        with pytest.MonkeyPatch.context() as patch:
            for module in (reads, queries):
                patch.setattr(module, "ODD", odd)
            yield opened
        await opened.close()

    async def test_nodes_come_named_with_typed_values(self, store):
        nodes = await store.get_nodes(
            [*self._ids("ann", "absent", "hub", "ann"), "", "Person:no such\0id", "Person:ANN"]
        )
        assert sorted(nodes) == self._ids("ann", "hub")
        ann = nodes["Person:ann"]
        assert (ann.name, ann.aliases, ann.labels) == ("Ann Arbuthnot", ("ann", "Annie"), ("Person",))
        assert repr([ann.properties[key] for key in ("big", "flag", "n", "real", "zip")]) == repr(
            [2**63 - 1, True, 1, 1.5, "007"]
        )
        assert nodes["hub:hub"].name == "hub hub"

    async def test_filters_apply_before_the_cap(self, store):
        read = EdgeRead(self._ids("ann"), OUT, 1)
        assert await self._far(store, read, labels=("Pet", "Absent")) == self._ids("cat")
        assert await self._far(store, read, exclude_labels=("Person",)) == self._ids("cat")
        assert await self._far(store, read, labels=("Absent",)) == []
        assert await self._far(store, EdgeRead(read.node_ids, OUT, 1, among=self._ids("cat", "x"))) == self._ids("cat")

    async def test_queries_treat_missing_values_as_sql_does(self, store):
        ask, person = await Asker.of(store), node("Person")
        assert await ask.rows(match(person).where(~(person["n"] == 2)).returns(person)) == [["Ann Arbuthnot"]]
        assert await ask.rows(match(person).where(person["n"].missing()).returns(person)) == [["Bob Blackwood"]]
        totals = count(), count(person["real"]), person["real"].sum(), person["big"].greatest()
        assert await ask.rows(match(person).returns(*totals)) == [[2, 1, 1.5, 2**63 - 1]]
        assert await ask.rows(match(person).where(person["n"] > 1).returns(*totals)) == [[0, 0, None, None]]
        assert await ask.rows(match(person).returns((person["big"] + person["big"]).sum())) == [[2.0**64]]

    async def test_a_filter_binds_a_query(self, store):
        ask, one, other = await Asker.of(store, Filter(NodeFilter(exclude_labels=("Pet",)))), node(), node()
        assert await ask.rows(match(one.to("knows", other)).returns(other)) == [["Ann Arbuthnot"], ["Bob Blackwood"]]

    async def test_parallel_edges_are_ordered_paged_and_queried(self, store):
        step, bob = Step("paid", "in"), self._ids("bob")
        reads = [EdgeRead(bob, step, 9), EdgeRead(bob, step, 1, ("Person:ann", "paid:p1"))]
        every, second = await store.read_edges(reads, NodeFilter())
        assert [(each.id, each.properties["amount"]) for each in every] == [
            ("paid:p1", 1),
            ("paid:p2", 0),
            ("paid:p3", 2),
        ]
        assert second == [every[1]]
        paid = edge()
        table = await (await Asker.of(store)).table(
            match(node().to("paid", node(), edge=paid)).where(paid["amount"] > 1).returns(paid), proofs=1
        )
        assert (table.rows, table.proofs[0].edges) == ([["paid:p3"]], [every[2]])

    async def test_scopes_admit_only_what_they_cover_and_link(self, store):
        (ann, bob, cat), pets, people = self._ids("ann", "bob", "cat"), Scope(("Pet",)), ("Person",)
        for scopes, expected in (
            ((pets,), [cat]),
            ((Scope(people, (), bob),), [bob]),
            ((pets, Scope(people, (OUT,), bob)), [ann, cat]),
            ((Scope(people, (Step("paid", "in"), OUT, IN), bob),), [bob]),
            ((Scope(people, (OUT, IN), ann),), [ann, bob]),
            ((Scope(people, (Step(ODD[1], "out"),), ODD[2]),), []),
        ):
            allowed = NodeFilter(scopes=scopes)
            assert sorted(await store.passing([ann, bob, cat, "hub:hub"], allowed)) == expected
            (edges,) = await store.read_edges([EdgeRead([ann], OUT, 1)], allowed)
            assert [each.dst for each in edges] == expected[:1]
            found = await store.search(Search(["arbuthnot", "blackwood", "北京"], 1, allowed=allowed))
            assert {each.id for each in found} == {*expected}
