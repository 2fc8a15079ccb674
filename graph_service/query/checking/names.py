"""Finds a query's labels, relation types, variables and properties, or says which are nearest."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from graph_service.query import tree
from graph_service.query.checking.operands import Operand, invalid
from graph_service.query.profile import UNLABELLED, Holders, Profile
from graph_service.query.profile.properties import PropertyProfile
from jev_graph import InvalidArgumentError
from service_runtime.language.spelling import quote, unknown


@dataclass(frozen=True)
class Declared:
    """A variable, which the tree calls `variable`. `owners` are its labels or types, `stated` or only likely.

    An edge has the labels of its `ends`. A source has `cells`, whose `words` are their headings.
    """

    variable: str
    is_edge: bool
    owners: tuple[str, ...]
    stated: bool
    optional: bool = False
    ends: tuple[str, ...] = ()
    cells: tuple[Operand, ...] | None = None


class UnseenPropertyError(InvalidArgumentError):
    """The sample lacks a property, which the rest of the graph may have."""

    def __init__(self, message: str, declared: Declared, key: str) -> None:
        super().__init__("UNKNOWN_PROPERTY", message)
        self.declared = declared
        self.key = key


def known_labels(labels: Iterable[str], profile: Profile) -> tuple[str, ...]:
    return _known(labels, profile.labels.keys() - {UNLABELLED}, "UNKNOWN_LABEL", "label")


def known_types(types: Iterable[str], profile: Profile) -> tuple[str, ...]:
    return _known(types, set(profile.relations), "UNKNOWN_RELATION", "relation type")


def _known(names: Iterable[str], known: set[str], reason: str, kind: str) -> tuple[str, ...]:
    for name in (asked := tuple(dict.fromkeys(names))):
        if name not in known:
            raise InvalidArgumentError(reason, unknown(kind, name, known))
    return asked


def find(name: str, sight: Mapping[str, Declared]) -> Declared:
    """A node or an edge."""
    if name not in sight:
        raise invalid(unknown("variable", name, sight))
    if sight[name].cells is not None:
        raise invalid(f"{quote(name)} is a source, of which only a property can be read")
    return sight[name]


def find_node(name: str, sight: Mapping[str, Declared]) -> Declared:
    if (declared := find(name, sight)).is_edge:
        raise invalid(f"{quote(name)} is an edge, where a node is needed")
    return declared


def find_edge(name: str, sight: Mapping[str, Declared]) -> Declared:
    if not (declared := find(name, sight)).is_edge:
        raise invalid(f"{quote(name)} is a node, where an edge is needed")
    return declared


def _find_cell(name: str, heading: str, cells: Sequence[Operand]) -> Operand:
    if not (found := [cell for cell in cells if cell.words == heading]):
        problem = unknown("column", heading, (cell.words for cell in cells))
        raise InvalidArgumentError("UNKNOWN_PROPERTY", f"for {quote(name)}, {problem}")
    if len(found) > 1:
        raise invalid(f"{quote(name)} has several columns called {quote(heading)}")
    return replace(found[0], words=f"{name}.{heading}")


def find_property(name: str, key: str, sight: Mapping[str, Declared], profile: Profile) -> Operand:
    if name in sight and (cells := sight[name].cells) is not None:
        return _find_cell(name, key, cells)
    declared = find(name, sight)
    everyone: Mapping[str, Holders] = profile.relations if declared.is_edge else profile.labels
    holders: Sequence[Holders] = [everyone[owner] for owner in declared.owners]
    words = f"{name}.{key}"
    if not any(key in each.properties for each in holders):
        if key == "name" and not declared.is_edge and not profile.keys.declared_kind(declared.owners, key):
            return Operand(tree.Name(declared.variable), "text", words)
        holders = holders if declared.stated else list(everyone.values())
    found = [each.properties[key] for each in holders if key in each.properties]
    if not found and any(each.count for each in holders):
        keys = {known for each in holders for known in each.properties} | (set() if declared.is_edge else {"name"})
        owner = " or ".join(map(quote, declared.owners[:4])) if declared.stated else quote(name)
        message = f"for {owner}, {unknown('property', key, keys)}"
        if any(each.sampled for each in holders):
            raise UnseenPropertyError(message, declared, key)
        raise InvalidArgumentError("UNKNOWN_PROPERTY", message)
    whole = found[0] if len(found) == 1 else PropertyProfile.merged(found)
    stored = tree.Property(declared.variable, key, whole.nested)
    kind = None if whole.holders or whole.stated_kind else profile.keys.declared_kind(declared.owners, key)
    return Operand(
        stored,
        kind or whole.commonest_kind,
        words,
        whole,
        any(each.partial for each in holders),
        order=whole.stated.order,
    )
