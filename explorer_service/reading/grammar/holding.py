"""What a form holds of a question: the items and the literals that its words can stand for."""

from explorer_service.reading.catalog import Catalog, Field, Hop, Item, Kind, Metric, Relation, holder_of
from explorer_service.reading.grammar.forms import Form, Part, Ref, find
from explorer_service.reading.linking.literals import Literal


def held_by(part: Part, catalog: Catalog) -> set[Item | Literal]:
    """With the kinds and relations on its routes. A kind and the fields that make its names stand for each other."""
    items: set[Item] = {*(ref.item for ref in find(part, Ref)), *find(part, Relation)}
    items |= {holder_of(item) for item in items}
    items |= {each for hop in find(part, Hop) for each in (hop.relation, hop.start, hop.end)}
    for ref in find(part, Ref):
        if isinstance(ref.item, Kind):
            items.update(each for each in catalog.fields[ref.item].values() if each.is_name or each.is_key)
    for form in (form for form in find(part, Form) if form.everything):
        items.update(catalog.fields[form.subject].values())
    return {*items, *find(part, Literal)}


def attributes_of(part: Part) -> list[Field | Metric]:
    return list(dict.fromkeys(ref.item for ref in find(part, Ref) if isinstance(ref.item, Field | Metric)))
