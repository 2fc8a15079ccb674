"""A whole query in plain English."""

from collections.abc import Iterable

from jev_graph._shared.wire import AGGREGATES
from jev_graph._shared.wire import parts as messages_in
from jev_graph.query._nouns import listed, quoted, words
from jev_graph.query._phrases import Phrases
from jev_graph.query._reading import AnyQuery, query_message
from jev_graph.query._scope import Scope, Thing, aggregates_in
from jev_graph.v1 import query_pb2 as pb

# A group by one of these keys is as a rule of one thing.
_NAMES = "id", "name", "title"


def describe(query: AnyQuery) -> str:
    """What the query asks for, such as "each company, with the number of people who work at it"."""
    message = query_message(query)
    try:
        return _query(message, None)
    except RecursionError:
        return "a query that is nested too deeply to put into words"


def _query(query: pb.Query, outer: Scope | None) -> str:
    if kind := query.WhichOneof("combine"):
        text = _combination(kind, [f"({_query(part, outer)})" for part in getattr(query, kind).queries])
        text += ", with repeats" * getattr(query, kind).keep_repeats
        return f"whether there is {text}" if query.yes_no else text
    if {field.name for field, _ in query.ListFields()} - {"yes_no"} == {"shortest_paths"}:
        return _paths(query.shortest_paths, query.yes_no)
    phrases = Phrases(Scope(query, outer), _query)
    if query.yes_no and not (query.columns or query.group_by or any(aggregates_in(query))):
        return ", ".join([_whether(phrases), *_shaping(query, phrases)])
    subject = ("whether there is any row in: " if query.yes_no else "") + _subject(query, phrases)
    if phrases.scope.held:
        # What is counted only to keep or order the rows is introduced there.
        phrases.scope.held = []
        shaping = _shaping(query, phrases)
        return ", ".join([subject, *shaping, *_remainder("counting only where", phrases)])
    return ", ".join([subject, *_remainder("where", phrases), *_shaping(query, phrases)])


def _paths(paths: pb.ShortestPaths, yes_no: bool) -> str:
    start, end = (listed([*map(quoted, ids)], "or") or "nothing" for ids in (paths.start_ids, paths.end_ids))
    what = "the length of the shortest path" if paths.length else "the links of the shortest paths"
    ends = f"from {start} to {end}" if paths.directed else f"between {start} and {end}"
    limits = [f"along {listed([quoted(' '.join(words(t))) for t in paths.types], 'or')} links"] if paths.types else []
    limits += [f"in at most {paths.most} step{'s' * (paths.most != 1)}"] if paths.HasField("most") else []
    return ", ".join([f"{'whether there is a path' if yes_no else what} {ends}", *limits])


def _remainder(opening: str, phrases: Phrases) -> list[str]:
    return [f"{opening} {rest}"] if (rest := phrases.remainder()) else []


def _combination(kind: str, parts: list[str]) -> str:
    first, *others = parts or ["nothing"]
    if kind == "difference":
        return f"anything in {first} but not in {' or '.join(others) or 'nothing'}"
    return "anything in " + (" or in " if kind == "union" else " and also in ").join([first, *others])


def _whether(phrases: Phrases) -> str:
    nodes = phrases.scope.nodes
    if not nodes or nodes[0].proper_name:
        return f"whether {phrases.remainder() or 'there is anything'}"
    return ", ".join([f"whether there is {phrases.mention(nodes[0])}", *_remainder("where", phrases)])


def _is_aggregated(value: pb.Expression) -> bool:
    return any(aggregates_in(value)) or any(isinstance(part, pb.Window) for part in messages_in(value))


def _subject(query: pb.Query, phrases: Phrases) -> str:
    """What a row is, and what its columns hold."""
    scope, values = phrases.scope, [column.value for column in query.columns]
    plain = [value for value in values if not _is_aggregated(value)]
    keys = scope.things_in(*plain, *query.group_by)
    if aggregates := list(aggregates_in(query)):
        _save_for_aggregates(scope, aggregates, keys, [*plain, *query.group_by])
    if not values:
        return "no columns"
    nodes = [thing for thing in scope.things_in(*plain) if not thing.is_edge]
    if not nodes:
        return _values(phrases, values)
    # What may be missing is described by way of what it hangs from.
    topic = scope.topic = next((thing for thing in nodes if not thing.optional), nodes[0])
    itself = [value for value in plain if value.HasField("variable") and scope.thing(value.variable) is topic]
    attributes = [value for value in plain if phrases.owner(value) is topic]
    if itself:
        text, said = phrases.mention(topic, "each"), itself
    elif attributes:
        by_value = bool(aggregates or query.group_by) and topic not in _whole(scope, query.group_by)
        text, said = _attributes(phrases, topic, attributes, by_value), attributes
    else:
        scope.topic = None
        return f"for {phrases.mention(topic, 'each')}, {_values(phrases, values)}"
    others = [value for value in values if value not in said]
    return f"{text}, with {_values(phrases, others)}" if others else text


def _whole(scope: Scope, grouping: Iterable[pb.Expression]) -> list[Thing]:
    """The things that are keys themselves, and not only by a property."""
    return [scope.thing(value.variable) for value in grouping if value.HasField("variable")]


def _attributes(phrases: Phrases, owner: Thing, values: list[pb.Expression], by_value: bool) -> str:
    names = listed([phrases.attribute(value) for value in values])
    if not by_value:
        return f"the {names} of {phrases.mention(owner, 'each')}"
    # A group is of equal values, and may hold several of their owners, so none of those is "it".
    phrases.scope.topic = None
    return f"each {names} of {phrases.mention(owner, 'a')}"


def _save_for_aggregates(
    scope: Scope, aggregates: list[pb.Aggregate | pb.Metric], keys: list[Thing], grouping: list[pb.Expression]
) -> None:
    """What is counted or summed is introduced by its aggregate, and not as a description of the group."""
    whole = _whole(scope, grouping)
    free = [thing for thing in scope.nodes if not thing.proper_name and thing not in whole]
    measured = [thing for thing in scope.things_in(*aggregates) if not thing.is_edge]
    # With an optional step, a match need not hold any one thing.
    if not any(link.step.optional for link in scope.links):
        scope.counted = _counted(scope, [thing for thing in [*measured, *free] if thing in free], keys, grouping)
    for thing in measured or ([scope.counted] if scope.counted else []):
        if keys and thing not in keys:
            scope.hold_links_of(thing, keys)


def _counted(scope: Scope, free: list[Thing], keys: list[Thing], grouping: list[pb.Expression]) -> Thing | None:
    """Several pets of a group may have one owner, so its matches are no count of owners."""
    names = [value for value in grouping if value.HasField("name") or value.property.key.lower() in _NAMES]
    several = [thing for thing in free if thing not in scope.things_in(*names)]
    shared = [link.dst for link in scope.links if link.src in several and link.src is not link.dst]
    others = [thing for thing in free if thing not in keys] or free
    return next((thing for thing in others if thing not in shared), None)


def _values(phrases: Phrases, values: list[pb.Expression]) -> str:
    scope = phrases.scope
    scope.held = []
    lead = ""
    # Arithmetic has no room for the description of what it is worked out over.
    if things := [thing for thing in scope.things_in(*filter(_measures_arithmetic, values)) if scope.is_new(thing)]:
        lead = f"for {phrases.mention(things[0], 'all')}, "
    return lead + listed([phrases.value(value, closed=number < len(values)) for number, value in enumerate(values, 1)])


def _measures_arithmetic(value: pb.Expression) -> bool:
    kind = str(value.WhichOneof("kind"))
    return kind in AGGREGATES and getattr(value, kind).of.WhichOneof("kind") in (
        "add",
        "subtract",
        "multiply",
        "divide",
    )


def _shaping(query: pb.Query, phrases: Phrases) -> list[str]:
    """What is done to the rows."""
    scope = phrases.scope
    scope.headed = {column.name: column.value for column in query.columns if column.name}
    parts = []
    # "Each company" has already said that much.
    if query.group_by and not (len(query.group_by) == 1 and _whole(scope, query.group_by) == [scope.topic]):
        parts.append(f"grouped by {listed([phrases.value(value, closed=True) for value in query.group_by])}")
    if query.HasField("having"):
        parts.append(f"keeping those where {phrases.sentence(query.having)}")
    if query.HasField("qualify"):
        parts.append(f"keeping those where {phrases.sentence(query.qualify)}")
    if query.distinct:
        parts.append("without repeats")
    if query.order_by:
        parts.append("ordered by " + ", then by ".join(map(phrases.order, query.order_by)))
    if query.offset:
        parts.append("leaving out the first" + f" {query.offset}" * (query.offset != 1))
    if query.HasField("limit"):
        first = ("the next" if query.offset else "the first") + f" {query.limit}" * (query.limit != 1)
        parts.append(
            f"keeping {first}{' and any ties' * (not query.cut_ties)}"
            if query.order_by
            else f"keeping any {query.limit}"
        )
    return parts
