"""The variables of a match, and the steps between them."""

from dataclasses import dataclass
from typing import TypeAlias

from jev_graph.query._tree import Fields, Slot
from jev_graph.query._values import Condition, Expression, Types, test_of, texts_of

Repeat: TypeAlias = tuple[int, int | None] | None


@dataclass(frozen=True, eq=False, repr=False)
class Step:
    """An edge between two variables, for `match`."""

    _fields: Fields


@dataclass(frozen=True, eq=False, repr=False)
class Variable(Expression):
    """A node or an edge of a match. `variable["key"]` is one of its properties."""

    def __getitem__(self, key: str) -> Expression:
        return _property(self._fields["variable"], key)

    @property
    def name(self) -> Expression:
        """The node's name."""
        return Expression({"name": node_slot(self)})

    @property
    def relation(self) -> Expression:
        """The edge's relation type."""
        return Expression({"relation": self._fields["variable"]})

    @property
    def src(self) -> Expression:
        """The node that the edge leaves."""
        return Expression({"src": self._fields["variable"]})

    @property
    def dst(self) -> Expression:
        """The node that the edge enters."""
        return Expression({"dst": self._fields["variable"]})

    def labelled(self, *labels: str) -> Condition:
        """The node has one of the labels."""
        return Condition({"labelled": {"variable": node_slot(self), "labels": texts_of("a label", labels)}})

    def to(
        self,
        types: Types,
        end: "Variable",
        *,
        backward: bool = False,
        either_way: bool = False,
        optional: bool = False,
        repeat: Repeat = None,
        edge: "Variable | None" = None,
        where: Condition | None = None,
    ) -> Step:
        """A step to `end` along an edge of one of `types`, or of any type if there are none.

        `repeat` is the least and the most edges in a row, with None for no most. `edge` comes from `edge()`.
        """
        if edge is not None and not (isinstance(edge, Variable) and edge._fields["variable"].is_edge):
            raise TypeError("edge= takes a variable made by edge()")
        if repeat is not None and not (isinstance(repeat, tuple | list) and len(repeat) == 2):
            raise TypeError("repeat= takes (least, most), such as (1, 3), or (1, None) for no most")
        return Step(
            {
                "start": node_slot(self),
                "end": node_slot(end),
                "types": texts_of("a relation type", types),
                "backward": backward,
                "either_way": either_way,
                "optional": optional,
                "repeat": None if repeat is None else {"least": repeat[0], "most": repeat[1]},
                "edge": None if edge is None else edge._fields["variable"],
                "where": None if where is None else test_of(where),
            }
        )


@dataclass(frozen=True, eq=False, repr=False)
class Source:
    """The rows of a query, in a match. `source["heading"]` is one of a row's cells."""

    _slot: Slot
    _where: Fields | None = None

    def __getitem__(self, heading: str) -> Expression:
        return _property(self._slot, heading)

    def optional(self, where: Condition) -> "Source":
        """For `match`: joins the rows that satisfy the condition, or else leaves the cells missing."""
        return Source(self._slot, test_of(where))


def _property(slot: Slot, key: str) -> Expression:
    if not isinstance(key, str):
        raise TypeError(f"a property's key must be text, not {type(key).__name__}")
    return Expression({"property": {"of": slot, "key": key}})


def node_slot(variable: object) -> Slot:
    slot = variable._fields["variable"] if isinstance(variable, Variable) else None
    if not isinstance(slot, Slot) or slot.is_edge:
        raise TypeError(f"a node() is needed here, not {'an edge()' if slot else 'a ' + type(variable).__name__}")
    return slot
