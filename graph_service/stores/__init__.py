"""The GraphStore protocol: the few reads that the service needs, with no query language."""

from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, cast, runtime_checkable

from graph_service.query.tree import Query
from graph_service.query.weights import is_light
from graph_service.stores.batch import Batch, Changes, Revision
from graph_service.stores.filtering import NodeFilter
from graph_service.stores.naming import Naming
from graph_service.stores.table_keys import Keys
from jev_graph import Edge, Node, Step, Value

# For a time limit on a store that `scans`, whose client cannot tell a slow statement from a stalled one.
OR_A_LOST_WORKER = "Or the cluster has lost a worker, and waits for it: check its nodes, and ask again"


@dataclass(frozen=True)
class EdgeRead:
    """For each of `node_ids`, its first `limit` edges of one step, by (neighbour id, edge id).

    `after` skips the edges up to and including that pair. A non-empty `among` keeps only edges to those neighbours.
    """

    node_ids: Sequence[str]
    step: Step
    limit: int
    after: tuple[str, str] | None = None
    among: Sequence[str] = ()


@dataclass(frozen=True)
class Search:
    """Nodes whose names or text hold some of `terms`: folded words, or one or two unspaced characters.

    A term in `fuzzy` may be one edit away from the word meant. With `prefix`, terms are the starts of words.
    The service drops the nodes that `allowed` refuses, so a store finds more of use if it does so before the limit.
    """

    terms: Sequence[str]
    limit: int
    fuzzy: Collection[str] = ()
    prefix: bool = False
    allowed: NodeFilter = field(default_factory=NodeFilter)


@dataclass(frozen=True)
class RelationOutline:
    """How many edges a type has, and a few dozen of them, spread over the graph if that is cheap."""

    count: int
    examples: Sequence[Edge]


@dataclass(frozen=True)
class RelationSample:
    """Some edges of a type if they have properties, the labels that it joins, and whether a node can get several."""

    edges: Sequence[Edge]
    joins: Sequence[tuple[str, str]]
    many_in: bool


@dataclass(frozen=True)
class Outline:
    """A graph's labels with their node counts, its relation types and their glosses. `sampled` if from a part of it."""

    labels: Mapping[str, int]
    relations: Mapping[str, RelationOutline]
    glosses: Mapping[str, str] = field(default_factory=dict)
    sampled: bool = False


class GraphStore(Protocol):
    """A graph's storage. Ids sort by code point. Cancelling a call stops its query.

    Nodes come with `naming` applied. A store that cannot be reached raises `jev_graph.UnavailableError`.
    """

    @property
    def naming(self) -> Naming: ...

    async def revision(self) -> str:
        """Text that changes whenever the graph does, or "" if the store cannot tell."""

    async def outline(self) -> Outline: ...

    async def get_nodes(self, ids: Sequence[str]) -> Mapping[str, Node]:
        """Those that exist."""

    async def list_nodes(self, after: str, limit: int) -> Sequence[Node]:
        """The first `limit` nodes whose ids sort after `after`, in order."""

    async def count_relations(self, ids: Sequence[str]) -> Mapping[str, Mapping[Step, int]]:
        """Each node's number of edges by step. A self-loop counts once each way. Nodes with none may be left out."""

    async def read_edges(self, reads: Sequence[EdgeRead], neighbors: NodeFilter) -> Sequence[Sequence[Edge]]:
        """For each read, its edges to neighbours that pass the filter, node by node in the order given."""

    async def find_named(self, names: Sequence[str]) -> Sequence[Node]:
        """Nodes with one of these names or aliases. Ignore case, accents and punctuation as far as the store can."""

    async def search(self, search: Search) -> Sequence[Node] | None:
        """The best matches first, or None if the store has no text index."""

    async def close(self) -> None: ...


@runtime_checkable
class WritableStore(Protocol):
    """What a GraphStore adds to accept writes."""

    async def write(self, batch: Batch) -> Changes:
        """Applies all of the batch or none, and returns once that is durable and visible to every read."""


class RevisingStore(Protocol):
    """What a built-in store adds, so that no other write comes between a read and the write that depends on it."""

    async def revise(self, ids: Sequence[str], hubs: Sequence[str], revision: Revision) -> Changes:
        """Writes the batch made of the nodes `ids` with all their edges, and of the nodes `hubs` without theirs."""


@runtime_checkable
class ScopedStore(Protocol):
    """What a GraphStore adds once its `read_edges` applies a filter's scopes."""

    async def passing(self, ids: Sequence[str], allowed: NodeFilter) -> Collection[str]:
        """The ids of the nodes that pass the filter, scopes and all."""


class SievingStore(Protocol):
    """What a built-in store may add, to apply a filter before its own limits and without reading out what it drops."""

    async def find_passing(self, names: Sequence[str], allowed: NodeFilter) -> Sequence[Node]: ...

    async def count_passing(self, ids: Sequence[str], allowed: NodeFilter) -> Mapping[str, Mapping[Step, int]]:
        """Only the edges whose ends both pass."""


class QueryStore(Protocol):
    """What a built-in store adds to run queries itself."""

    async def push_down(self, query: Query, most: int) -> list[list[Value]] | None:
        """The first `most` of the reference evaluator's rows, or None to leave this query to it.

        Rows that tie may come in any order. A node or an edge is its id. Cancelling the call stops its work.
        """

    async def statement(self, query: Query, most: int | None, headings: Sequence[str] | None) -> str | None:
        """For a query that it ran: text that gives the first columns of its rows in the database's own client.

        With no headings, the text tells whether there is a row. None if there is no such text that a caller may see.
        """


class SampledStore(Protocol):
    """What a built-in store adds to be profiled on more than its first nodes."""

    async def sample_nodes(self, label: str, limit: int) -> Sequence[Node]:
        """About `limit` nodes spread over the label, or all if there are no more."""


class ScanningStore(SampledStore, Protocol):
    """What a built-in store adds if it `scans`, so that it is profiled with no read by id."""

    async def sample_relation(self, name: str, limit: int) -> RelationSample: ...


class TableStore(SampledStore, Protocol):
    """What a built-in store of tables adds, so that they are profiled only as far as they are needed."""

    async def state(self) -> str:
        """As `revision`, but also where following each change with one would cost too much."""

    async def find_values(
        self, label: str, keys: Sequence[str], texts: Sequence[str], allowed: NodeFilter
    ) -> Sequence[Node]:
        """Stand-ins for the rows in which one of these properties is one of the texts, in one of the usual spellings.

        They have no id, and only the properties that matched.
        """

    def layout(self) -> str | None:
        """What changes when the tables' columns or keys do. It blocks."""


@runtime_checkable
class MappedStore(Protocol):
    """What a store of tables adds, for `jev-graph schema`."""

    async def describe_mapping(self) -> dict[str, Any]: ...


def runs_queries(store: GraphStore) -> bool:
    return hasattr(store, "push_down")


def scans(store: GraphStore) -> bool:
    """Whether finding a node by its id may read all the nodes of its label."""
    return getattr(store, "scans", False)


async def push_down(store: GraphStore, query: Query, most: int) -> list[list[Value]] | None:
    return await cast(QueryStore, store).push_down(query, most) if runs_queries(store) and is_light(query) else None


def table_keys(store: GraphStore) -> Keys:
    """Empty, but for a built-in store of tables."""
    return getattr(store, "table_keys", Keys())


async def all_nodes(store: GraphStore) -> AsyncIterator[Node]:
    after = ""
    while nodes := await store.list_nodes(after, 2_000):
        for node in nodes:
            yield node
        after = nodes[-1].id
