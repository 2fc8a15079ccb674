"""Finds which properties a label's names are made of."""

from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

from jev_graph import Node

FEW, _SHORT = 64, 80
_LOOKED_AT, _NEARLY_ALL = 40, 0.8


class Names(NamedTuple):
    """`keys` are one property, or a first and a last name. `every` is all the names, if they are few and short."""

    keys: tuple[str, ...] = ()
    every: tuple[str, ...] = ()


def names_of(nodes: Sequence[Node]) -> Names:
    some = nodes[:_LOOKED_AT]
    parts = {
        key
        for node in some
        for key, value in node.properties.items()
        if isinstance(value, str) and value.strip() in node.name
    }

    def fits(keys: tuple[str, ...]) -> bool:
        having = [node for node in some if all(node.properties.get(key) for key in keys)]
        spelt = sum(" ".join(str(node.properties[key]).strip() for key in keys) == node.name.strip() for node in having)
        return 2 * len(having) > len(some) and spelt >= _NEARLY_ALL * len(having)

    keys = next(filter(fits, (keys for length in (1, 2) for keys in permutations(sorted(parts), length))), ())
    every = dict.fromkeys(node.name for node in nodes if node.name != node.id or not node.properties)
    # A row with no name is called by its table and its key.
    are_numbered = not keys and all(any(map(str.isdigit, name)) for name in every)
    is_few = len(every) <= FEW and all(len(name) <= _SHORT for name in every) and not are_numbered
    return Names(keys, tuple(every) if is_few else ())
