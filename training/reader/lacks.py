"""Takes from a graph, as one question sees it, something that it has."""

import random
from collections.abc import Collection

from explorer_service.reading.catalog import Catalog, Field, Hop, Kind
from explorer_service.reading.forms import Form
from explorer_service.reading.glossary import Glossary
from explorer_service.reading.linking import Link, Linked, link
from explorer_service.reading.literals import Literal
from jev_graph.v1.graph_pb2 import GetSchemaResponse


def without(linked: Linked, parts: Collection[Field | Hop]) -> Linked | None:
    """As if the graph had none of these properties and relation types. None if it would have nothing."""
    pages = [GetSchemaResponse.FromString(page.SerializeToString()) for page in linked.glossary.catalog.pages]
    keys = {(part.holder.name, part.name) for part in parts if isinstance(part, Field)}
    types = {part.name for part in parts if isinstance(part, Hop)}
    for page in pages:
        holders = [(each.label, each.properties) for each in page.labels]
        for name, properties in (*holders, *((each.type, each.properties) for each in page.relations)):
            for each in [each for each in properties if (name, each.key) in keys]:
                properties.remove(each)
        for relation in [each for each in page.relations if each.type in types]:
            page.relations.remove(relation)
    catalog = Catalog(pages)
    return link(linked.question, linked.mentions, Glossary(catalog, linked.glossary.encoder)) if catalog.items else None


def part_to_lose(form: Form, chance: random.Random, with_hops: bool) -> Field | Hop | None:
    """One that the question cannot be answered without."""
    parts: list[Field | Hop] = [
        term.item for term in form.terms() if isinstance(term.item, Field) and term != form.group
    ]
    parts += form.hops() if with_hops else ()
    return chance.choice(parts) if parts else None


def first_fact(form: Form) -> tuple[Literal, Hop] | None:
    """A name that the form's rows all depend on, and the hop that arrives at it."""
    for test in form.tests if not any(test.otherwise for test in form.tests) else ():
        item, route = test.term.item, test.term.route
        if isinstance(item, Kind) and route and test.operator == "=" and not test.term.function:
            named = test.operands[0]
            if isinstance(named, Literal) and item in named.nodes and route[-1] == route[-1].plain:
                return named, route[-1]
    return None


def forget(linked: Linked, named: Literal, hop: Hop) -> None:
    """As if the named node had no such edge. The question still means the same."""
    named.steps.discard(hop.step.reverse())
    linked.links[named.first : named.last + 1, linked.glossary.numbers[hop], Link.NODE] = 0
