"""The same query, on a graph that is modelled another way."""

from collections.abc import Collection

from explorer_service.reading.grammar.compiling.parts import Json
from explorer_service.reading.grammar.forms import UnsayableError
from training.data.lifting.shapes import mapped, within

_NEED_VALUES = {
    "less",
    "at_most",
    "greater",
    "at_least",
    "between",
    "sum",
    "mean",
    "least",
    "greatest",
    "missing",
    "boolean",
}


def with_turned(query: Json, turned: Collection[str]) -> Json:
    """Where the edges of these types point the other way."""

    def change(part: Json) -> Json:
        types = {name in turned for name in part.get("types", ())}
        if len(types) > 1:
            raise UnsayableError("types that point different ways")
        return part | {"backward": not part.get("backward")} if True in types else part

    return dict(mapped(query, change))


def on_bare_triples(query: Json) -> Json:
    """Where no node has a label, and each property is an edge to a node that is named for its value."""
    parts = list(within(query, into_queries=True))
    is_ordered = any("property" in order["value"] for order in query.get("order_by", ()))
    if is_ordered or not _NEED_VALUES.isdisjoint(key for key, _ in parts) or not any(key == "text" for key, _ in parts):
        raise UnsayableError("what bare triples cannot say")
    matches = [value for key, value in parts if key == "match"]
    homes = {node["name"]: match for match in matches for node in match.get("nodes", ())}
    for held in (value for key, value in parts if key == "property" and value["key"] != "name"):
        if held["of"] not in homes:
            raise UnsayableError("a property of an edge")
        match, name = homes[held["of"]], f"{held['of']}'s {held['key']}"
        if all(node["name"] != name for node in match["nodes"]):
            match["nodes"].append({"name": name})
            match["steps"].append({"start": held["of"], "end": name, "types": [held["key"]]})
        held.update(of=name, key="name")
    for node in (node for match in matches for node in match.get("nodes", ())):
        node["labels"] = []
    return query
