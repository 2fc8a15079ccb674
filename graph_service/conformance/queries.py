"""The tables that queries must give, whether a store runs them itself or leaves them to the reference evaluator."""

from typing import Any

from graph_service.conformance.graph import HUB_SIZE, ODD
from graph_service.query.engine import Evaluation, Table
from graph_service.stores import GraphStore
from graph_service.stores.filtering import Filter, NodeFilter
from jev_graph import Node
from jev_graph.query import Query, count, edge, match, node


class Asker:
    """Runs queries on a store as the service does."""

    def __init__(self, evaluation: Evaluation) -> None:
        self._evaluation = evaluation

    @classmethod
    async def of(cls, store: GraphStore, wanted: Filter | None = None) -> "Asker":
        return cls(await Evaluation.of(store, wanted))

    async def table(self, query: Query, max_rows: int = 1_000, proofs: int = 0) -> Table:
        return await self._evaluation.table(query.to_message(), max_rows, proofs)

    async def rows(self, query: Query) -> list[list[Any]]:
        """With each node as its name."""
        table = await self.table(query)
        return [[cell.name if isinstance(cell, Node) else cell for cell in row] for row in table.rows]


_ANN, _BOB, _CAT = "Ann Arbuthnot", "Bob Blackwood", "北京大学的猫"


class QueryConformance:
    def node_id(self, text: str) -> str:
        """The store's id for an id in `records()`."""
        return text

    async def test_queries_count_group_and_keep_ties(self, store: GraphStore) -> None:
        ask, one, other = await Asker.of(store), node(), node()
        assert await ask.rows(match(one.to("holds", other)).returns(count())) == [[HUB_SIZE]]
        known = match(one.to("knows", other)).returns(other, by=count())
        assert await ask.rows(known.order_by("by", descending=True)) == [[_CAT, 2], [_ANN, 1], [_BOB, 1]]
        assert await ask.rows(known.order_by("by").limit(1)) == [[_ANN, 1], [_BOB, 1]]
        assert await ask.rows(known.having(count() > 1)) == [[_CAT, 2]]

    async def test_queries_treat_missing_values_as_sql_does(self, store: GraphStore) -> None:
        ask, person = await Asker.of(store), node("Person")
        assert await ask.rows(match(person).where(~(person["n"] == 2)).returns(person)) == [[_ANN]]
        assert await ask.rows(match(person).where(person["n"].missing()).returns(person)) == [[_BOB]]
        totals = count(), count(person["real"]), person["real"].sum(), person["big"].greatest()
        assert await ask.rows(match(person).returns(*totals)) == [[2, 1, 1.5, 2**63 - 1]]
        assert await ask.rows(match(person).where(person["n"] > 1).returns(*totals)) == [[0, 0, None, None]]
        assert await ask.rows(match(person).where(person["tags"] == "b").returns(person["zip"])) == [["007"]]

    async def test_queries_negate_count_zeros_and_combine(self, store: GraphStore) -> None:
        ask, one, other, pet = await Asker.of(store), node("Person", "Pet"), node("Person"), node("Pet")
        knows_a_person = match(one.to("knows", other))
        assert await ask.rows(match(one).where(~knows_a_person.exists()).returns(one)) == [[_BOB], [_CAT]]
        counted = match(one.to("knows", other, optional=True)).returns(one, count(other))
        assert await ask.rows(counted) == [[_ANN, 2], [_BOB, 0], [_CAT, 0]]
        only_pets = match(one.to("knows", pet)).returns(one).difference(knows_a_person.returns(one))
        assert await ask.rows(only_pets) == [[_BOB]]
        assert await ask.rows(match(pet.to("knows", other)).yes_no()) == [[False]]

    async def test_queries_follow_self_loops_once_and_repeat_steps(self, store: GraphStore) -> None:
        ask, ann, cat, other = await Asker.of(store), node(ids=self.node_id("ann")), node("Pet"), node()
        assert await ask.rows(match(ann.to("knows", other, either_way=True)).returns(count())) == [[3]]
        assert await ask.rows(match(other.to("knows", cat, repeat=(2, None))).returns(other)) == [[_ANN]]
        twice = ann.to("knows", middle := node()), middle.to("knows", other)
        assert await ask.rows(match(*twice).returns(count())) == [[4]]
        assert await ask.rows(match(*twice, distinct_edges=True).returns(count())) == [[3]]

    async def test_queries_keep_odd_text_as_text(self, store: GraphStore) -> None:
        ask = await Asker.of(store)
        for text in ODD:
            odd = node(text)
            query = match(node().to(text, odd)).where(odd[text] == text, odd["name"].ends_with(text))
            assert await ask.rows(query.returns(odd[text])) == [[text]]

    async def test_a_filter_binds_a_query(self, store: GraphStore) -> None:
        ask, one, other = await Asker.of(store, Filter(NodeFilter(exclude_labels=("Admin",)))), node(), node()
        assert await ask.rows(match(one.to("knows", other)).returns(one, other)) == [[_BOB, _CAT]]

    async def test_a_cut_table_says_so_and_rows_have_proofs(self, store: GraphStore) -> None:
        ask, one, other = await Asker.of(store), node(), node("Pet")
        table = await ask.table(match(node().to("holds", one)).returns(one), max_rows=7)
        assert (len(table.rows), table.complete) == (7, False)
        (proof,) = (await ask.table(match(one.to("knows", other)).returns(count()), proofs=1)).proofs
        assert sorted(each.src for each in proof.edges) == [self.node_id("ann"), self.node_id("bob")]
        assert (len(proof.nodes), proof.complete) == (3, True)


class EdgeQueryConformance:
    async def test_queries_read_each_of_parallel_edges(self, store: GraphStore) -> None:
        ask, paid = await Asker.of(store), edge()
        payments = match(node().to("paid", node(), edge=paid))
        assert await ask.rows(payments.returns(count(), paid["amount"].mean())) == [[3, 1]]
        table = await ask.table(payments.where(paid["amount"] > 1).returns(paid), proofs=1)
        assert (table.rows, [each.id for each in table.proofs[0].edges]) == ([["p3"]], ["p3"])
