"""The tools that read a graph. An agent reads their docstrings."""

import secrets
import threading
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from cachetools import LRUCache
from pydantic import Field

from jev_graph import Client, InvalidArgumentError, Reading
from jev_graph._shared.client import ARGUMENTS, ask, brief, fitted, short, statement_brief, table_brief, with_arguments
from jev_graph.query import describe
from jev_graph_app._mcp.description import LIST_BYTES, described, present
from service_runtime.callers.auth import current_caller

_KEPT_READINGS = 1_000
_MOST_PROPERTIES = 20

_Now = Annotated[str, Field(description=ARGUMENTS["now"])]
_TimeZone = Annotated[str, Field(description=ARGUMENTS["time_zone"])]
_Explain = Annotated[bool, Field(description=ARGUMENTS["explain"])]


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
        question: Annotated[str, Field(description="One question, in plain English or Chinese.")],
        previous: Annotated[
            str, Field(description='The `id` of an earlier reply, for a follow-up such as "Where did she study?".')
        ] = "",
        choices: Annotated[Sequence[str], Field(description=ARGUMENTS["choices"])] = (),
        now: _Now = "",
        time_zone: _TimeZone = "",
        explain: _Explain = False,
    ) -> dict[str, Any]:
        """Answers a question from the knowledge graph: facts, lists, counts, rankings and comparisons.

        `outcome` is answered, none (the graph holds nothing for it) or unsure. Check that `reading` is what you meant.

        An unsure reply has no answer, and its `doubts` list what some words could mean. Take the option that was
        meant, or ask the user which it is, and repeat the same call with its `id` added to `choices`. If none fits,
        reword the question with the terms that `describe` gives, or use `query`.
        """
        tenant = self._part.get("tenant")
        with self._lock:
            last = self._readings.get((tenant, previous))
        if previous and last is None:
            raise InvalidArgumentError(
                "INVALID_REQUEST", "previous is not the id of a recent reply: ask the whole question"
            )
        options = with_arguments(self._options, choices=choices, now=now, time_zone=time_zone, explain=explain)
        result = ask(self._client, question, {**options, **self._part, "previous": last})
        reply = brief(result, explain)
        if result.context:
            with self._lock:
                self._readings[tenant, reply.setdefault("id", secrets.token_hex(6))] = result.context
        return reply

    def describe(
        self,
        about: Annotated[
            str, Field(description="Only what has this in its name: labels, relations, properties, metrics.")
        ] = "",
    ) -> dict[str, Any]:
        """What the graph holds: its labels, relations, properties and metrics, with example questions that work."""
        return described(self._client.schema(**self._part), about) | {"questions": self._client.examples(**self._part)}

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
            said = present(name=short(node.name), labels=node.labels, properties=shown, properties_left_out=more)
            nodes.append({"id": node.id, **said})
        kept = fitted(nodes, LIST_BYTES)
        return {"nodes": kept} | present(cut=len(kept) < len(nodes) and f"These are {len(kept)} of {len(nodes)} nodes.")

    def query(
        self,
        query: Annotated[str | dict[str, Any], Field(description="One SQL SELECT, or a typed query.")],
        dialect: Annotated[
            str, Field(description="sqlite, duckdb, postgres, mysql or trino. By default the database's, or duckdb.")
        ] = "",
        explain: _Explain = False,
        now: _Now = "",
        time_zone: _TimeZone = "",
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
        options = with_arguments(self._options, now=now, time_zone=time_zone)
        clock = {name: options[name] for name in ("now", "time_zone") if name in options}
        table = self._client.query(query, **self._part, dialect=dialect, explain=explain, **clock)
        wording = describe((table.query or {}) if isinstance(query, str) else query)
        lead = {"outcome": "answered" if table.rows else "none", "reading": short(wording)} | (
            statement_brief(table.statement) if explain else {}
        )
        return lead | table_brief(table) | present(notes=table.warnings)
