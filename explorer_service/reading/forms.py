"""A form: a question's meaning, said from its subject outward. It is what the reader chooses, a part at a time."""

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from explorer_service.reading.catalog import Field, Holder, Hop, Kind
from explorer_service.reading.literals import Literal

Route: TypeAlias = tuple[Hop, ...]

# "count" is of nodes or edges, and "different" of a field's values.
AGGREGATES = ("count", "different", "sum", "mean", "least", "greatest")
ORDERINGS = ("<", "<=", ">", ">=")
TEXT_TESTS = ("contains", "lacks", "starts", "ends")
WITH_NO_VALUE = ("exists", "missing", "true", "false")
# These ask of a node that it has, or has not, a match of its own.
NODE_BLOCKS = ("also", "without")
# These combine the rows with those that other tests give.
ROW_BLOCKS = ("intersection", "difference", "union")


class Term(NamedTuple):
    """What lies at the end of a route, or an aggregate of it. Routes that begin alike share those nodes.

    The function "all" stands for every field of a kind.
    """

    item: Holder | Field
    route: Route = ()
    function: str = ""

    @property
    def aggregated(self) -> bool:
        return self.function in AGGREGATES


Operand: TypeAlias = "Literal | int | Term | Form"


class Test(NamedTuple):
    """With `otherwise`, either this test or the one before it must hold."""

    term: Term
    operator: str
    operands: tuple[Operand, ...] = ()
    otherwise: bool = False


class Block(NamedTuple):
    """Tests apart from the form's own. Their routes start at the end of `anchor`."""

    kind: str
    tests: tuple[Test, ...]
    anchor: Route = ()


class Form(NamedTuple):
    subject: Kind
    columns: tuple[Term, ...]
    tests: tuple[Test, ...] = ()
    blocks: tuple[Block, ...] = ()
    order: Term | None = None
    descending: bool = False
    limit: Literal | int | None = None
    group: Term | None = None
    yes_no: bool = False

    def all_tests(self) -> Iterator[Test]:
        yield from self.tests
        yield from (test for block in self.blocks for test in block.tests)

    def forms(self) -> Iterator["Form"]:
        """This one, and those that it compares with."""
        yield self
        yield from (operand for test in self.all_tests() for operand in test.operands if isinstance(operand, Form))

    def terms(self) -> Iterator[Term]:
        for form in self.forms():
            yield from form.columns
            for test in form.all_tests():
                yield from (part for part in (test.term, *test.operands) if isinstance(part, Term))
            yield from filter(None, (form.order, form.group))

    def literals(self) -> Iterator[Literal]:
        for form in self.forms():
            operands = [operand for test in form.all_tests() for operand in test.operands]
            yield from (each for each in (*operands, form.limit) if isinstance(each, Literal))

    def hops(self) -> Iterator[Hop]:
        yield from (hop for term in self.terms() for hop in term.route)
        yield from (hop for form in self.forms() for block in form.blocks for hop in block.anchor)


def shared_length(one: Route, other: Route) -> int:
    unlike = (number for number, (this, that) in enumerate(zip(one, other, strict=False)) if this != that)
    return next(unlike, min(len(one), len(other)))
