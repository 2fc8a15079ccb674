"""Finds people by their government ids, which are in no index and no sample."""

import re
from collections.abc import Awaitable, Callable
from typing import Any

from graph_service.access.guarded import for_queries
from graph_service.access.profiling import government_ids
from graph_service.access.restricting import restricted
from graph_service.query import tree
from graph_service.query.profile import Profile
from graph_service.query.reference import reference_rows
from graph_service.query.values import read_date
from graph_service.seeds.values import Held, Mention
from graph_service.stores import GraphStore, push_down
from graph_service.stores.filtering import Filter
from jev_graph import Seed

_TYPED = re.compile(r"\b(?=(?:[A-Za-z. -]{0,3}\d){6})[A-Za-z]{0,3}\d(?:[A-Za-z.-]{0,2}\d| \d)+[A-Za-z]{0,2}\b")
_MOST_TYPED, _MOST_HOLDERS, _MOST_DIGITS = 4, 8, 18


def _spellings(typed: str) -> set[str]:
    bare = re.sub("[ .-]", "", typed)
    return {typed, typed.upper(), bare, bare.upper(), re.sub(r"^(\d{3})(\d\d)(\d{4})$", r"\1-\2-\3", bare)}


async def found_by_id(
    text: str, store: GraphStore, wanted: Filter, profile_under: Callable[[Filter], Awaitable[Profile]]
) -> tuple[list[Seed], list[Mention]]:
    """Only a whole id finds its holder."""
    typed = [each for each in _TYPED.finditer(text) if not read_date(each[0], "day_first")][:_MOST_TYPED]
    if not (spans := {spelling: each.span() for each in typed for spelling in _spellings(each[0])}):
        return [], []
    numbers = {int(each): span for each, span in spans.items() if each.isdecimal() and len(each) <= _MOST_DIGITS}
    profile, whole, seeds, mentions = await profile_under(wanted), for_queries(store), [], []
    for label, key in [*government_ids(store, profile.labels)]:
        stored, is_number = tree.Property("n", key), profile.labels[label].properties[key].signs["number"]
        sought: dict[Any, tuple[int, int]] = numbers if is_number else spans
        if not sought:
            continue
        test = tree.OneOf(tree.Typed(stored, "number" if is_number else "text"), tuple(sought))
        match = tree.Match((tree.Variable("n", (label,) if label else ()),), (), test)
        query = restricted(tree.Select(match, (tree.Element("n"), stored)), Filter(wanted.starts))
        if (rows := await push_down(whole, query, _MOST_HOLDERS)) is None:
            rows = await reference_rows(whole, query, _MOST_HOLDERS, narrowed=True)
        held = {str(node_id): value for node_id, value in rows if isinstance(value, str | int) and value in sought}
        for node in (await store.get_nodes([*held])).values():
            start, end = sought[held[node.id]]
            seeds.append(Seed(node.id, 1.0, text[start:end], start, end, "name", node.name))
            mentions.append(Mention(Held(label, "", key, str(held[node.id])), start, end, 1.0))
    return seeds, [*dict.fromkeys(mentions)]
