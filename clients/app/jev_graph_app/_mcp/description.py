"""A schema for an agent to read, within a size however many or wide its tables are."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from jev_graph._shared.client import compact, fitted, short
from jev_graph._shared.wire import enum_word, read_value
from jev_graph.v1 import graph_pb2 as pb

LIST_BYTES = 6_000
# The properties of one label or relation get an even share of its list, but no less than this.
_FEWEST_PROPERTY_BYTES = 1_500
# For one short list: synonyms, codes, or the labels that a relation joins.
_DETAIL_BYTES = 600
_MOST_VALUES, _WITHHELD_BYTES = 8, 2_000


def present(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}


def _listed(name: str, items: Sequence[Any], most_bytes: int = _DETAIL_BYTES) -> dict[str, Any]:
    kept = fitted(items, most_bytes)
    return present(**{name: kept, f"{name}_left_out": len(items) - len(kept)})


def _mapped(name: str, items: Mapping[str, str], most_bytes: int = _DETAIL_BYTES) -> dict[str, Any]:
    said = _listed(name, [(short(key), short(value)) for key, value in items.items()], most_bytes)
    return said and said | {name: dict(said[name])}


def _synonyms(synonyms: Iterable[str]) -> dict[str, Any]:
    return _listed("synonyms", [*map(short, synonyms)])


def _type(held: pb.PropertySchema) -> str | list[Any]:
    """Or all its values, if it has only a few."""
    if held.type == pb.PROPERTY_TYPE_TEXT and 0 < held.distinct_values <= min(len(held.examples), _MOST_VALUES):
        return [short(read_value(value)) for value in held.examples]
    return enum_word(pb.PropertyType, held.type)


def _defined(held: pb.PropertySchema) -> dict[str, Any]:
    """What the definitions add to a property."""
    if not (held.computed or held.synonyms or held.meanings):
        return {}
    said = present(means=short(held.gloss), unit=short(held.unit), computed=held.computed)
    return said | _synonyms(held.synonyms) | _mapped("codes", dict(sorted(held.meanings.items())))


def _mentions(wanted: str, *names: str) -> bool:
    return any(wanted in name.casefold() for name in names)


def _properties(held: Sequence[pb.PropertySchema], wanted: str, most_bytes: int) -> dict[str, Any]:
    """If they do not all fit, those that were asked about come first."""
    entries = [(each, (short(each.key), _type(each), _defined(each))) for each in held]

    def size(key: str, kind: object, defined: object) -> int:
        return len(compact([key, kind, *([key, defined] if defined else ())]).encode())

    if sum(size(*entry) for _, entry in entries) > most_bytes:
        entries.sort(key=lambda pair: (pair[0].key.casefold() != wanted, not _is_wanted(pair[0], wanted)))
    kept: list[tuple[str, object, dict[str, Any]]] = []
    for _, entry in entries:
        most_bytes -= size(*entry)
        if most_bytes < 0 and kept:
            break
        kept.append(entry)
    return present(
        properties={key: kind for key, kind, _ in kept},
        defined={key: defined for key, _, defined in kept if defined},
        properties_left_out=len(held) - len(kept),
    )


def _is_wanted(held: pb.PropertySchema, wanted: str) -> bool:
    return _mentions(wanted, held.key, *held.synonyms)


def _entries(owners: Sequence[tuple[dict[str, Any], Sequence[str], Any]], wanted: str) -> list[dict[str, Any]]:
    """Of each owner's heading, names and properties. One that only has a wanted property gives just those, last."""
    named = [(head, held) for head, names, held in owners if _mentions(wanted, *names)]
    others = [
        (head, [each for each in held if _is_wanted(each, wanted)])
        for head, names, held in owners
        if not _mentions(wanted, *names)
    ]
    chosen = named + [(head, held) for head, held in others if held]
    share = max(LIST_BYTES // (len(named) or len(chosen) or 1) - _DETAIL_BYTES, _FEWEST_PROPERTY_BYTES)
    return [head | _properties(held, wanted, share) for head, held in chosen]


def _labels(schema: pb.GetSchemaResponse, wanted: str) -> list[dict[str, Any]]:
    owners = []
    for each in sorted([*schema.labels, schema.unlabelled], key=lambda each: -each.node_count):
        if each.label or each.properties:
            head = present(label=short(each.label), count=each.node_count) | _synonyms(each.synonyms)
            owners.append((head, [each.label, *each.synonyms], each.properties))
    return _entries(owners, wanted)


def _relations(schema: pb.GetSchemaResponse, wanted: str) -> list[dict[str, Any]]:
    owners = []
    for each in sorted(schema.relations, key=lambda each: -each.edge_count):
        joins = [f"{join.src_label} -> {join.dst_label}" for join in each.joins if join.src_label or join.dst_label]
        head = present(type=short(each.type), count=each.edge_count) | _listed("joins", [*map(short, joins)])
        owners.append((head, [each.type, *joins], each.properties))
    return _entries(owners, wanted)


def _metrics(schema: pb.GetSchemaResponse, wanted: str) -> list[dict[str, Any]]:
    return [
        present(name=short(each.name), of=short(each.label), means=short(each.gloss), unit=short(each.unit))
        | _synonyms(each.synonyms)
        for each in schema.metrics
        if _mentions(wanted, each.name, each.label, *each.synonyms)
    ]


def described(schema: pb.GetSchemaResponse, about: str) -> dict[str, Any]:
    """The largest labels and relations come first."""
    wanted = about.casefold()
    whole = {"labels": _labels(schema, wanted), "relations": _relations(schema, wanted)}
    whole |= present(metrics=_metrics(schema, wanted))
    reply: dict[str, Any] = {name: fitted(entries, LIST_BYTES) for name, entries in whole.items()}
    left = {name: len(entries) - len(reply[name]) for name, entries in whole.items()}
    left["properties"] = sum(entry.get("properties_left_out", 0) for entries in reply.values() for entry in entries)
    if missing := ", ".join(f"{count} {name}" for name, count in left.items() if count):
        reply["cut"] = f"Left out: {missing}. To see one, give a part of its name as `about`."
    return reply | _mapped("withheld", {f"{x.owner}.{x.key}": x.kind for x in schema.withheld}, _WITHHELD_BYTES)
