"""What a property is for, beyond its type: its unit, its few values, whether it is a flag, a key or a name."""

from graph_service.query.profile.names import FEW
from graph_service.query.profile.properties import LONGEST_VALUE, PropertyProfile
from graph_service.stores.table_keys import Keys, LinkKeys
from jev_graph._shared.wire import write_value
from jev_graph.v1 import graph_pb2 as pb
from service_runtime.language.units import unit_in_name

_TRUTHS = (("true", "false"), ("1", "0"), ("y", "n"), ("yes", "no"), ("t", "f"), ("是", "否"))


def add_meaning(message: pb.PropertySchema, values: PropertyProfile) -> None:
    seen = [value for (_, value), _ in values.values.most_common(FEW + 1)]
    spelt = {str(value).lower(): value for value in seen}
    if message.type == pb.PROPERTY_TYPE_NUMBER:
        message.unit = "percent" if values.signs["%"] else unit_in_name(message.key)
    if truths := next((pair for pair in _TRUTHS if spelt.keys() == set(pair) and values.holders > 2), None):
        if message.type != pb.PROPERTY_TYPE_BOOLEAN:
            write_value(spelt[truths[0]], message.yes)
            write_value(spelt[truths[1]], message.no)
    elif message.type == pb.PROPERTY_TYPE_TEXT and len(seen) <= FEW:
        texts = [value for value in seen if isinstance(value, str) and value.strip()]
        message.values.extend(texts if all(len(text) <= LONGEST_VALUE for text in texts) else ())


def add_keys(properties: list[pb.PropertySchema], owner: str, keys: Keys) -> None:
    """`owner` is a label or a relation type."""
    for label, table in keys.tables.items():
        is_link = isinstance(table, LinkKeys)
        if (table.type if isinstance(table, LinkKeys) else label) != owner:
            continue
        references = {table.src: owner, table.dst: owner} if isinstance(table, LinkKeys) else table.relations
        referring = {column: relation for reference, relation in references.items() for column in reference.columns}
        for message in properties:
            message.is_key, message.refers = message.key in table.key and not is_link, referring.get(message.key, "")
