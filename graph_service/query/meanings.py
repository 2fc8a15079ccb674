"""What a property is for, beyond its type: its unit, its few values, whether it is a flag, a key or a name."""

from graph_service.query.profile.names import FEW
from graph_service.query.profile.properties import LONGEST_VALUE, PropertyProfile
from graph_service.query.values import DURATIONS
from graph_service.stores.table_keys import Keys, LinkKeys
from jev_graph._shared.wire import write_value
from jev_graph.v1 import graph_pb2 as pb
from service_runtime.language.text import identifier_words
from service_runtime.language.units import unit_in_name

_ASKING = frozenset("is has was can".split())


def add_meaning(message: pb.PropertySchema, values: PropertyProfile) -> None:
    if message.type == pb.PROPERTY_TYPE_NUMBER:
        seen_unit = "s" if values.notation in DURATIONS else "percent" if values.signs["%"] else ""
        message.unit = values.stated.unit or seen_unit or unit_in_name(message.key)
    yes, no = values.truths or ([], [])
    is_named_so = not _ASKING.isdisjoint(identifier_words(message.key)[:1])
    if (yes and no and values.holders > 2) or ((yes or no) and is_named_so):
        # A query takes true and false for every spelling.
        is_plain = len(yes) == len(no) == 1
        write_value(yes[0] if is_plain else True, message.yes)
        write_value(no[0] if is_plain else False, message.no)
    elif message.type == pb.PROPERTY_TYPE_TEXT:
        seen = dict.fromkeys([*(value for (_, value), _ in values.values.most_common(FEW + 1)), *values.stated.order])
        texts = [value for value in seen if isinstance(value, str) and value.strip()]
        message.values.extend(texts if len(seen) <= FEW and all(len(text) <= LONGEST_VALUE for text in texts) else ())


def add_keys(properties: list[pb.PropertySchema], owner: str, keys: Keys) -> None:
    """`owner` is a label or a relation type."""
    if table := keys.by_owner.get(owner):
        is_link = isinstance(table, LinkKeys)
        references = {table.src: owner, table.dst: owner} if isinstance(table, LinkKeys) else table.relations
        referring = {column: relation for reference, relation in references.items() for column in reference.columns}
        for message in properties:
            message.is_key, message.refers = message.key in table.key and not is_link, referring.get(message.key, "")
