"""Reads an endpoint's default graph. Blank nodes are left out, since a later query could not name them."""

import asyncio
import time
from collections.abc import Iterable, Sequence
from typing import TypeVar

from graph_service.query.tree import Query
from graph_service.settings import StoreSettings
from graph_service.stores import EdgeRead, Outline, RelationOutline, Search
from graph_service.stores.filtering import NodeFilter, expressed
from graph_service.stores.naming import name_keys
from graph_service.stores.rdf_terms import RDF_TYPE, Statement, local_name, make_node
from graph_service.stores.records import derived_id
from graph_service.stores.sparql.endpoint import Endpoint, Row, iris, literal
from graph_service.stores.sparql.filtering import Tests
from graph_service.stores.sparql.pushdown import run_query, written
from graph_service.stores.sparql.text_scan import scan
from graph_service.stores.sparql.vocabulary import Surveyor
from graph_service.stores.table_keys import Keys
from jev_graph import Edge, JevGraphError, Node, Step, Value
from service_runtime.language.spelling import quote
from service_runtime.language.text import name_key
from service_runtime.logs import log

T = TypeVar("T")

# Both keep a reply under the 10,000 rows at which many servers silently cut it.
_IDS_PER_QUERY = 100
_MOST_ROWS = 5_000
_EXAMPLES = 32
_MOST_NAMES = 600
_NAMED_PREDICATES = 5
_COUNTING_SECONDS, _SAMPLED_SECONDS, _SAMPLED_TRIPLES = 20, 600, 50_000
_IS_EDGE = f"isIRI(?s) && isIRI(?o) && ?p != <{RDF_TYPE}>"


def _chunks(items: Sequence[T], size: int) -> list[Sequence[T]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def _values(ids: Iterable[str]) -> list[str]:
    return [" ".join(chunk) for chunk in _chunks(iris(dict.fromkeys(ids)), _IDS_PER_QUERY)]


def _bindings(texts: Sequence[str], languages: Sequence[str]) -> list[str]:
    """Patterns that between them bind ?v to each text, plain and in each language."""
    listed, computed = [], []
    for text in map(literal, texts):
        if text.startswith('"'):
            listed += [text, *(f"{text}@{tag}" for tag in languages)]
        else:
            # VALUES takes no expression.
            computed += [text, *(f"STRLANG({text}, {literal(tag)})" for tag in languages)]
    return [
        *(f"VALUES ?v {{ {' '.join(chunk)} }}" for chunk in _chunks(listed, 1_000)),
        *(" UNION ".join(f"{{ BIND({text} AS ?v) }}" for text in chunk) for chunk in _chunks(computed, 50)),
    ]


def _edge(step: Step, near: str, far: str) -> Edge:
    edge = Edge("", step.type, *((near, far) if step.direction == "out" else (far, near)))
    edge.id = derived_id(edge)
    return edge


def _left_out(predicates: Iterable[str]) -> tuple[str, ...]:
    names = ", ".join(sorted({quote(local_name(each)) for each in predicates})[:_NAMED_PREDICATES])
    return (f"blank nodes are left out, such as those under {names}: load an export to ask of them",) if names else ()


class SparqlStore:
    def __init__(self, settings: StoreSettings) -> None:
        self.naming = settings.naming
        # It has no tables, and only carries the warnings for every reply.
        self.table_keys = Keys()
        self._settings = settings
        self._endpoint = Endpoint(settings)
        self._surveyor = Surveyor(self._endpoint)
        self._sampled_until = 0.0
        self._classes: list[Row] = []
        # The IRIs seen so far for each relation type.
        self._predicates: dict[str, set[str]] = {}

    async def _rows(self, queries: Iterable[str]) -> list[Row]:
        return [row for rows in await self._endpoint.select_all(queries) for row in rows]

    def _type_of(self, predicate: str) -> str:
        self._predicates.setdefault(name := local_name(predicate), set()).add(predicate)
        return name

    async def revision(self) -> str:
        return ""

    async def _counts(self) -> list[list[Row]]:
        """Of classes, relations and properties. A large store gives up on counting them, and is then sampled."""
        queries = (
            "SELECT ?c (COUNT(*) AS ?n) {{ {} FILTER(isIRI(?s) && isIRI(?c)) }} GROUP BY ?c",
            f"SELECT ?p (COUNT(*) AS ?n) {{{{ {{}} FILTER({_IS_EDGE}) }}}} GROUP BY ?p",
            "SELECT DISTINCT ?p (isBlank(?o) AS ?blank) {{ {} FILTER(isIRI(?s) && !isIRI(?o)) }}",
        )
        patterns = "?s a ?c", "?s ?p ?o", "?s ?p ?o"
        if time.monotonic() >= self._sampled_until:
            try:
                async with asyncio.timeout(_COUNTING_SECONDS):
                    counts = await self._endpoint.select_all(map(str.format, queries, patterns))
                self._sampled_until = 0
                return counts
            except (JevGraphError, TimeoutError) as error:
                log.warning("the whole graph cannot be counted", detail=str(error) or "it takes too long")
        samples = (f"{{ SELECT * {{ {pattern} }} LIMIT {_SAMPLED_TRIPLES} }}" for pattern in patterns)
        counts = await self._endpoint.select_all(map(str.format, queries, samples))
        if time.monotonic() >= self._sampled_until:
            self._sampled_until = time.monotonic() + _SAMPLED_SECONDS
        return counts

    async def outline(self) -> Outline:
        # Queries are checked against this outline, so what they are compiled with must be no older.
        self._surveyor.forget()
        self._classes, predicates, properties = await self._counts()
        leading = [(row["p"]["value"], row["blank"]["value"] in ("true", "1")) for row in properties if "p" in row]
        self._surveyor.meet(predicate for predicate, to_blank in leading if not to_blank)
        self.table_keys = Keys(warnings=_left_out({predicate for predicate, to_blank in leading if to_blank}))
        labels: dict[str, int] = {}
        for row in filter(lambda row: "c" in row, self._classes):
            label = local_name(row["c"]["value"])
            labels[label] = labels.get(label, 0) + int(row["n"]["value"])
        counts = {row["p"]["value"]: int(row["n"]["value"]) for row in predicates if "p" in row}
        sample = "{{ SELECT ?s ?p ?o {{ VALUES ?p {{ {} }} ?s ?p ?o FILTER(isIRI(?s) && isIRI(?o)) }} LIMIT {} }}"
        unions = (" UNION ".join(sample.format(iri, _EXAMPLES) for iri in chunk) for chunk in _chunks(iris(counts), 20))
        examples: dict[str, list[Edge]] = {self._type_of(predicate): [] for predicate in counts}
        for row in await self._rows(f"SELECT * {{ {union} }}" for union in unions):
            name = self._type_of(row["p"]["value"])
            examples[name].append(_edge(Step(name, "out"), row["s"]["value"], row["o"]["value"]))
        totals = {name: sum(counts.get(predicate, 0) for predicate in self._predicates[name]) for name in examples}
        relations = {name: RelationOutline(totals[name], edges) for name, edges in examples.items()}
        return Outline(labels, relations, sampled=bool(self._sampled_until))

    async def get_nodes(self, ids: Sequence[str]) -> dict[str, Node]:
        query = """SELECT ?s ?p ?o {{ VALUES ?s {{ {} }} ?s ?p ?o
                   FILTER(isLiteral(?o) || (?p = <{}> && isIRI(?o))) }}"""
        statements: dict[str, list[Statement]] = {}
        for row in await self._rows(query.format(values, RDF_TYPE) for values in _values(ids)):
            term = row["o"]
            statement = Statement(row["p"]["value"], term["value"], term.get("datatype", ""), term.get("xml:lang", ""))
            statements.setdefault(row["s"]["value"], []).append(statement)
        query = "SELECT ?s {{ VALUES ?s {{ {} }} FILTER(EXISTS {{ ?x ?p ?s }} || EXISTS {{ ?s ?q ?y }}) }}"
        for row in await self._rows(map(query.format, _values(i for i in ids if i not in statements))):
            statements[row["s"]["value"]] = []
        self._surveyor.meet(
            each.predicate for found in statements.values() for each in found if each.predicate != RDF_TYPE
        )
        languages, keys = self._settings.languages, self._surveyor.keys
        return {i: self.naming.apply(make_node(i, found, languages, keys)) for i, found in statements.items()}

    async def list_nodes(self, after: str, limit: int) -> list[Node]:
        query = f"""SELECT DISTINCT ?n {{ {{ ?n ?p ?o }} UNION {{ ?s ?p ?n FILTER(?p != <{RDF_TYPE}>) }}
                    FILTER(isIRI(?n) && STR(?n) > {literal(after)}) }} ORDER BY STR(?n) LIMIT {limit}"""
        ids = sorted(row["n"]["value"] for row in await self._endpoint.select(query))
        nodes = await self.get_nodes(ids)
        return [nodes[node_id] for node_id in ids if node_id in nodes]

    async def count_relations(self, ids: Sequence[str]) -> dict[str, dict[Step, int]]:
        queries = (
            f"""SELECT ?s ?p ?way (COUNT(*) AS ?n) {{
                    {{ VALUES ?s {{ {values} }} ?s ?p ?o BIND("out" AS ?way) }}
                    UNION {{ VALUES ?s {{ {values} }} ?o ?p ?s BIND("in" AS ?way) }} FILTER({_IS_EDGE})
                }} GROUP BY ?s ?p ?way"""
            for values in _values(ids)
        )
        counts: dict[str, dict[Step, int]] = {}
        for row in filter(lambda row: "s" in row, await self._rows(queries)):
            step = Step(self._type_of(row["p"]["value"]), "out" if row["way"]["value"] == "out" else "in")
            at_node = counts.setdefault(row["s"]["value"], {})
            at_node[step] = at_node.get(step, 0) + int(row["n"]["value"])
        return counts

    async def read_edges(self, reads: Sequence[EdgeRead], neighbors: NodeFilter) -> list[list[Edge]]:
        counts = await self.count_relations([node_id for read in reads for node_id in read.node_ids])
        conditions = await self._conditions(neighbors)
        # Nodes with few enough edges share a query. Any other needs its own, for its order and limit.
        queries: list[tuple[int, str]] = []
        for number, read in enumerate(reads):
            degrees = {i: n for i in read.node_ids if (n := counts.get(i, {}).get(read.step))}
            few = [i for i, degree in degrees.items() if degree <= _MOST_ROWS // _IDS_PER_QUERY]
            for values in _values(few):
                queries.append((number, self._select(read, values, conditions)))
            for node in iris(i for i, degree in degrees.items() if degree > _MOST_ROWS // _IDS_PER_QUERY):
                for offset in range(0, min(read.limit, degrees[node[1:-1]]), _MOST_ROWS):
                    page = f" ORDER BY STR(?o) LIMIT {min(read.limit - offset, _MOST_ROWS)} OFFSET {offset}"
                    queries.append((number, self._select(read, node, conditions) + page))
        found: dict[tuple[int, str], set[str]] = {}
        for (number, _), rows in zip(queries, await self._endpoint.select_all(q for _, q in queries), strict=True):
            for row in rows:
                found.setdefault((number, row["s"]["value"]), set()).add(row["o"]["value"])
        return [
            [
                _edge(read.step, near, far)
                for near in read.node_ids
                for far in sorted(found.get((number, near), ()))[: read.limit]
            ]
            for number, read in enumerate(reads)
        ]

    def _select(self, read: EdgeRead, nodes: str, conditions: Sequence[str]) -> str:
        pattern = "?s ?p ?o" if read.step.direction == "out" else "?o ?p ?s"
        tests = ["isIRI(?o)", *conditions]
        if read.among:
            tests.append(f"?o IN ({', '.join(iris(read.among))})")
        if read.after:
            tests.append(f"STR(?o) > {literal(read.after[0])}")
        predicates = " ".join(iris(sorted(self._predicates[read.step.type])))
        return f"""SELECT DISTINCT ?s ?o {{ VALUES ?s {{ {nodes} }} VALUES ?p {{ {predicates} }} {pattern}
                   FILTER({" && ".join(tests)}) }}"""

    async def _conditions(self, neighbors: NodeFilter) -> list[str]:
        if not neighbors:
            return []
        query = "SELECT DISTINCT ?c { ?s a ?c FILTER(isIRI(?c)) }"
        classes = self._classes if self._sampled_until else await self._endpoint.select(query)
        return [expressed(neighbors, Tests([row["c"]["value"] for row in classes if "c" in row]))]

    async def push_down(self, query: Query, most: int) -> list[list[Value]] | None:
        # A query is compiled with all the store's names, and finding those is as slow as counting.
        return None if self._sampled_until else await run_query(self._endpoint, self._surveyor, query, most)

    async def statement(self, query: Query, most: int | None, headings: Sequence[str] | None) -> str | None:
        return await written(self._surveyor, query, most, headings)

    async def find_named(self, names: Sequence[str]) -> list[Node]:
        # Whole literals are the one kind of text that every store can look up without a scan.
        spellings = {
            form
            for name in sorted(names, key=len)[:_MOST_NAMES]
            for form in (name, name.lower(), name.title(), name.upper())
        }
        query = "SELECT DISTINCT ?s ?p {{ {} ?s ?p ?v FILTER(isIRI(?s)) }} LIMIT {}"
        bindings = _bindings(sorted(spellings), self._settings.languages)
        rows = await self._rows(query.format(binding, _MOST_ROWS) for binding in bindings)
        naming = {*self.naming.name_properties, *self.naming.alias_properties}
        ids = sorted({row["s"]["value"] for row in rows if local_name(row["p"]["value"]) in naming})[:_MOST_NAMES]
        keys = {name_key(name) for name in names}
        return [node for node in (await self.get_nodes(ids)).values() if not keys.isdisjoint(name_keys(node))]

    async def search(self, search: Search) -> list[Node] | None:
        if not self._settings.scan_text:
            return None
        ids = await scan(self._endpoint, search)
        nodes = await self.get_nodes(ids)
        return [nodes[node_id] for node_id in ids if node_id in nodes]

    async def close(self) -> None:
        await self._endpoint.close()
