"""The tools that read a graph. An agent reads their docstrings."""

import secrets
import threading
from collections.abc import Iterable, Mapping
from typing import Annotated, Any

from cachetools import LRUCache
from pydantic import Field

from jev_graph import Client, InvalidArgumentError, Reading
from jev_graph._shared.client import ask, brief, fitted, short, table_brief
from jev_graph._shared.wire import enum_word, read_value
from jev_graph.query import describe
from jev_graph.v1 import graph_pb2 as pb
from service_runtime.auth import current_caller

_KEPT_READINGS = 1_000
_LIST_BYTES = 6_000
_MOST_VALUES, _MOST_PROPERTIES, _MOST_WITHHELD = 8, 20, 40


def _properties(properties: Iterable[pb.PropertySchema]) -> dict[str, Any]:
    """Each one's type, or all its values if it has only a few."""
    return {
        each.key: [short(read_value(value)) for value in each.examples]
        if each.type == pb.PROPERTY_TYPE_TEXT and 0 < each.distinct_values <= min(len(each.examples), _MOST_VALUES)
        else enum_word(pb.PropertyType, each.type)
        for each in properties
    }


def _defined(each: pb.PropertySchema) -> dict[str, Any]:
    """What the definitions add to a property."""
    is_defined = each.computed or each.synonyms or each.meanings
    said = {
        "computed": each.computed,
        "synonyms": [*each.synonyms],
        "codes": dict(sorted(each.meanings.items())[:_MOST_PROPERTIES]),
    }
    return _present(means=short(each.gloss), unit=each.unit, **said) if is_defined else {}


def _present(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}


class GraphTools:
    """`options` go with every question."""

    def __init__(self, client: Client, options: Mapping[str, Any]) -> None:
        self._client, self._options = client, options
        # An agent copies a short id more faithfully than a query.
        self._readings: LRUCache[tuple[str | None, str], Reading] = LRUCache(_KEPT_READINGS)
        self._lock = threading.Lock()

    @property
    def _part(self) -> dict[str, Any]:
        """The graph, and whose part of it the current caller gets."""
        tenant = current_caller.get().tenant_for(self._options.get("tenant"))
        return {"graph": self._options.get("graph", "")} | ({} if tenant is None else {"tenant": tenant})

    def ask(
        self,
        question: Annotated[str, Field(description="One question, in plain English.")],
        previous: Annotated[
            str, Field(description='The `id` of an earlier reply, for a follow-up such as "Where did she study?".')
        ] = "",
    ) -> dict[str, Any]:
        """Answers a question from the knowledge graph: facts, lists, counts, rankings and comparisons.

        `outcome` is answered, none (the graph holds nothing for it) or unsure (not understood: reword it with the
        terms that `describe` gives, or use `query`). Check that `reading` is what you meant.
        """
        tenant = self._part.get("tenant")
        with self._lock:
            last = self._readings.get((tenant, previous))
        if previous and last is None:
            raise InvalidArgumentError(
                "INVALID_REQUEST", "previous is not the id of a recent reply: ask the whole question"
            )
        result = ask(self._client, question, {**self._options, **self._part, "previous": last})
        reply = brief(result)
        if result.context:
            with self._lock:
                self._readings[tenant, reply.setdefault("id", secrets.token_hex(6))] = result.context
        return reply

    def describe(
        self,
        about: Annotated[str, Field(description="Only labels, relations and metrics whose names contain this.")] = "",
    ) -> dict[str, Any]:
        """What the graph holds: its labels, relations, properties and metrics, with example questions that work."""
        schema, wanted = self._client.schema(**self._part), about.casefold()
        labels = [
            _present(
                label=each.label,
                count=each.node_count,
                synonyms=[*each.synonyms],
                properties=_properties(each.properties),
                defined=_present(**{held.key: _defined(held) for held in each.properties}),
            )
            for each in sorted([*schema.labels, schema.unlabelled], key=lambda each: -each.node_count)
            if (each.label or each.properties) and wanted in each.label.casefold()
        ]
        relations = []
        for each in sorted(schema.relations, key=lambda each: -each.edge_count):
            joins = [f"{join.src_label} -> {join.dst_label}" for join in each.joins if join.src_label or join.dst_label]
            if wanted in " ".join((each.type, *joins)).casefold():
                properties = _properties(each.properties)
                relations.append(_present(type=each.type, count=each.edge_count, joins=joins, properties=properties))
        reply: dict[str, Any] = {"labels": fitted(labels, _LIST_BYTES), "relations": fitted(relations, _LIST_BYTES)}
        if left := len(labels) + len(relations) - len(reply["labels"]) - len(reply["relations"]):
            reply["cut"] = f"{left} smaller labels and relations are left out. Use `about` to see them."
        metrics = [
            _present(name=each.name, of=each.label, means=short(each.gloss), synonyms=[*each.synonyms], unit=each.unit)
            for each in schema.metrics
            if wanted in " ".join((each.name, each.label, *each.synonyms)).casefold()
        ]
        reply |= _present(metrics=fitted(metrics, _LIST_BYTES))
        if left := len(metrics) - len(reply.get("metrics", ())):
            reply["cut"] = f"{reply.get('cut', '')} {left} metrics are left out. Use `about` to see them.".lstrip()
        if withheld := {f"{each.owner}.{each.key}": each.kind for each in schema.withheld[:_MOST_WITHHELD]}:
            reply["withheld"] = withheld
        return reply | {"questions": self._client.examples(**self._part)}

    def find(
        self,
        name: Annotated[str, Field(description="A name, which may be partial or misspelt.")],
        limit: Annotated[int, Field(ge=1, le=50)] = 5,
    ) -> dict[str, Any]:
        """The nodes that a name may mean, best first, with their ids, labels and properties."""
        nodes = []
        for node in self._client.find(name, **self._part, limit=limit):
            shown = {key: short(value) for key, value in list(node.properties.items())[:_MOST_PROPERTIES]}
            more = len(node.properties) - len(shown)
            said = _present(name=short(node.name), labels=node.labels, properties=shown, properties_left_out=more)
            nodes.append({"id": node.id, **said})
        kept = fitted(nodes, _LIST_BYTES)
        return {"nodes": kept} | _present(
            cut=len(kept) < len(nodes) and f"These are {len(kept)} of {len(nodes)} nodes."
        )

    def query(
        self,
        query: Annotated[str | dict[str, Any], Field(description="One SQL SELECT, or a typed query.")],
        dialect: Annotated[
            str, Field(description="sqlite, duckdb, postgres, mysql or trino. By default the database's, or duckdb.")
        ] = "",
        explain: Annotated[bool, Field(description="Adds the `statement` that the database ran.")] = False,
    ) -> dict[str, Any]:
        """Runs an exact query, for what `ask` does not understand. In SQL each label is a table of its properties.

        In a graph that is no SQL database, a label also has `id` and `name`, and each relation is a table with `src`
        and `dst`: SELECT t.name, count(*) FROM IN_TEAM r JOIN Team t ON t.id = r.dst GROUP BY t.id

        A metric from `describe` is MEASURE(name), with the table that it is `of` in FROM. Prefer it to your own sum.

        A typed query can also find paths: {"shortestPaths": {"startIds": ["a"], "endIds": ["b"]}}. This one counts
        each team's older members:

        {"match": {"nodes": [{"name": "p", "labels": ["Member"]}, {"name": "t", "labels": ["Team"]}],
                   "steps": [{"start": "p", "end": "t", "types": ["IN_TEAM"]}]},
         "where": {"greater": {"left": {"property": {"of": "p", "key": "age"}}, "right": {"number": 40}}},
         "columns": [{"value": {"variable": "t"}}, {"name": "n", "value": {"count": {"of": {"variable": "p"}}}}],
         "orderBy": [{"value": {"column": "n"}, "descending": true}], "limit": 3}

        A node may have "ids" from `find`. A step may be "backward", "eitherWay" or "optional".
        Values: variable, name, property, text, number, boolean, year, month, count, sum, mean, least, greatest.
        Conditions: equal, notEqual, less, atMost, greater, atLeast, contains, startsWith, missing, between, among,
        exists {match, where}, and allOf, anyOf, noneOf {conditions}. A query may also have distinct, having and yesNo.
        """
        clock = {name: self._options[name] for name in ("now", "time_zone") if self._options.get(name)}
        table = self._client.query(query, **self._part, dialect=dialect, explain=explain, **clock)
        wording = describe((table.query or {}) if isinstance(query, str) else query)
        lead = {"outcome": "answered" if table.rows else "none", "reading": short(wording)} | (
            {"statement": table.statement} if explain else {}
        )
        return lead | table_brief(table) | _present(notes=table.warnings)
