"""Finds the paths by which each label's nodes belong to a tenant."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, cast

from graph_service.query.profile import Profile
from graph_service.settings import TenancySettings
from graph_service.stores import GraphStore
from graph_service.stores.filtering import Steps
from jev_graph import InvalidArgumentError, Step
from service_runtime.language.spelling import quote, unknown

if TYPE_CHECKING:
    from graph_service.stores.sql.schema.mapping import GraphMapping

# Each path is a sub-query for every row that is read.
_MOST_STEPS, _MOST_PATHS = 8, 64
_BACKWARD = "<-"


class Hop(NamedTuple):
    """A step that leads to at most one node, of `label`. One that `is_key` may be `required` of every row."""

    step: Step
    label: str
    is_key: bool = False
    required: bool = False


# By the label that they leave.
Hops: TypeAlias = Mapping[str, Sequence[Hop]]


class Ownership(NamedTuple):
    """A node is a tenant's if one of `leading` leads to that tenant, and none of `exclusive` to another."""

    leading: tuple[Steps, ...]
    exclusive: tuple[Steps, ...] = ()


class _Path(NamedTuple):
    steps: Steps
    required: bool


def misconfigured(key: str, problem: str) -> InvalidArgumentError:
    return InvalidArgumentError("INVALID_CONFIG", f"store.tenancy.{key}: {problem}")


def written(steps: Steps) -> list[str]:
    """As the settings spell them."""
    return [_BACKWARD * (step.direction == "in") + step.type for step in steps]


def _step(text: str) -> Step:
    return Step(text.removeprefix(_BACKWARD), "in" if text.startswith(_BACKWARD) else "out")


def hops_of_tables(store: GraphStore, settings: TenancySettings) -> Hops:
    """Its foreign keys. All its names are known, so those of the settings are checked."""
    mapping: GraphMapping = cast(Any, store).mapping
    for key, labels in (("label", [settings.label]), ("shared", settings.shared), ("paths", settings.paths)):
        for label in sorted(set(labels) - mapping.nodes.keys()):
            raise misconfigured(key, unknown("label", label, mapping.nodes))
    for label, paths in settings.paths.items():
        for path in paths:
            reached = {mapping.nodes[label]}
            for step in map(_step, path):
                reached = {way.ends(step)[1] for near in reached for way in mapping.following(step, near)}
            if mapping.nodes[settings.label] not in reached:
                raise misconfigured(f"paths.{label}", f"{', '.join(path)} does not lead to {quote(settings.label)}")
    hops: dict[str, list[Hop]] = {}
    for way in (way for way in mapping.ways if not way.link):
        required = not any(way.src.table.columns[name].nullable for name in way.key.columns)
        hops.setdefault(way.src.label, []).append(Hop(Step(way.type, "out"), way.dst.label, True, required))
    return hops


def hops_of_graph(profile: Profile) -> Hops:
    """By its edges as they are now. A step against their direction counts only where one node has many of them."""
    hops: dict[str, list[Hop]] = {}
    for name, relation in sorted(profile.relations.items()):
        for src, dst in sorted(join for join in relation.joins if all(join)):
            if not relation.many_out:
                hops.setdefault(src, []).append(Hop(Step(name, "out"), dst))
            elif not relation.many_in:
                hops.setdefault(dst, []).append(Hop(Step(name, "in"), src))
    return hops


def ownerships(hops: Hops, settings: TenancySettings, are_keys: bool) -> dict[str, Ownership]:
    """Of each label that has a path. Unless the hops `are_keys`, a sample may have missed a node that has two."""
    reaching = {settings.label, *(label for label, paths in settings.paths.items() if paths)}
    inferred = hops.keys() - {settings.label, *settings.shared, *settings.paths}
    while more := {label for label in inferred - reaching if any(hop.label in reaching for hop in hops[label])}:
        reaching |= more

    def paths_from(label: str, passed: tuple[str, ...]) -> Iterator[_Path]:
        if label == settings.label:
            yield _Path((), True)
        elif label in settings.paths:
            yield from (_Path(tuple(map(_step, path)), False) for path in settings.paths[label])
        elif len(passed) < _MOST_STEPS:
            for hop in (hop for hop in hops[label] if hop.label in reaching - {label, *passed}):
                for rest in paths_from(hop.label, (*passed, label)):
                    yield _Path((hop.step, *rest.steps), hop.required and rest.required)

    found = {}
    for label in sorted(reaching):
        if len(paths := [*islice(paths_from(label, ()), _MOST_PATHS + 1)]) > _MOST_PATHS:
            raise misconfigured("paths", f"{quote(label)} has over {_MOST_PATHS} paths: give those that count")
        if paths:
            found[label] = _ownership(paths, are_keys or label not in inferred)
    return found


def _ownership(paths: Sequence[_Path], is_trusted: bool) -> Ownership:
    """A key that is null leads to no tenant, and so does not keep a row from the one that its other keys lead to."""
    every = tuple(dict.fromkeys(path.steps for path in sorted(paths, key=lambda p: (not p.required, len(p.steps)))))
    if any(path.required for path in paths):
        return Ownership(every[:1], every[1:])
    return Ownership(every, () if len(every) == 1 and is_trusted else every)
