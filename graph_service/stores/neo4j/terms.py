"""Cypher for what the reference evaluator reads of a node or an edge, and for the values that it works out."""

import json
import re
from collections.abc import Callable, Sequence
from itertools import count

from graph_service.query import tree
from graph_service.query.values import ISO_DATE_PATTERN, MIDNIGHT, NUMBER_ORNAMENTS, NUMBER_PATTERN
from graph_service.stores.neo4j.encoding import EXTRA, KEY_LABEL, id_of, identifier

# Stops the statement at a value that Cypher would read otherwise than we do, and so declines it.
GIVE_UP = "1 / $zero"
# What ends the part of the JSON property that is ours, and begins the record's own properties.
_OWN_PROPERTIES = '"properties": {'
_TEMPORAL = "DATE | LOCAL DATETIME | ZONED DATETIME"
# Cypher cannot tell a list of integers from bytes, which we read as text.
_NEVER_TEXT = "BOOLEAN | INTEGER | LIST<STRING> | LIST<FLOAT> | LIST<BOOLEAN>"
# All that a date, a duration, a point, bytes or a number that is not finite could be read as.
_OTHER_THAN_STRING = re.compile(r"[-+0-9].*|P[-0-9T].*|POINT.*|nan|inf|[0-9a-f]*", re.DOTALL)


class DeclinedError(Exception):
    """The query is left to the reference evaluator."""


def is_token(name: str) -> bool:
    """Whether Neo4j could have a label, a type or a key of this name."""
    return bool(name) and "\0" not in name


class Terms:
    """Holds the parameters of one statement."""

    def __init__(self) -> None:
        self.parameters: dict[str, object] = {"zero": 0}
        self._numbers = count()

    def fresh(self) -> str:
        return f"_{next(self._numbers)}"

    def constant(self, value: object) -> str:
        self.parameters[name := f"p{len(self.parameters)}"] = value
        return f"${name}"

    def _let(self, value: str, body: str) -> str:
        """`body`, with @ standing for `value`, which is worked out once."""
        name = self.fresh()
        return f"head([{name} IN [{value}] | {body.replace('@', name)}])"

    def applied(self, function: Callable[..., str], *values: str) -> str:
        """The function of some values, which are each worked out once. It is null if any of them is."""
        name = self.fresh()
        each = [f"{name}[{number}]" for number in range(len(values))]
        present = " AND ".join(f"{one} IS NOT NULL" for one in each)
        return f"head([{name} IN [[{', '.join(values)}]] WHERE {present} | {function(*each)}])"

    def number_in(self, text: str) -> str:
        return self._let(text, f"CASE {self._number_in_text()} END")

    def _noted(self, element: str, pattern: str) -> str:
        """Whether our own part of the JSON property holds the pattern."""
        ours = f"split(coalesce({element}.{EXTRA}, ''), {self.constant(_OWN_PROPERTIES)})[0]"
        return f"{ours} =~ {self.constant(f'(?s).*{pattern}.*')}"

    def labelled(self, node: str, labels: Sequence[str]) -> str:
        """Null for a missing node."""
        plain = "|".join(identifier(label) for label in labels if is_token(label) and label != KEY_LABEL)
        tests = [f"{node}:{plain}"] if plain else []
        if KEY_LABEL in labels:
            stated = self._noted(node, '"labelled": true')
            tests.append(f"({node}:{KEY_LABEL} AND ({stated} OR NOT coalesce({node}.id = {id_of(node)}, false)))")
        return f"({' OR '.join(tests) or 'false'})"

    def native(self, element: str, key: str, element_id: str) -> str:
        """A property, unless it is in the JSON one, where all but `id` are lists, maps and nulls."""
        if not is_token(key) or key == EXTRA:
            raise DeclinedError
        value = f"{element}.{identifier(key)}"
        if key == "id":
            return f"CASE WHEN {value} = {element_id} OR {self._in_json(element, key)} THEN {GIVE_UP} ELSE {value} END"
        if key in ("name", "aliases"):
            copied = self._noted(element, f'"copies": \\[[^\\]]*"{key}"')
            return f"CASE WHEN {copied} THEN null ELSE {value} END"
        return value

    def _in_json(self, element: str, key: str) -> str:
        """It may also be true of a key within a map."""
        entry = re.escape(json.dumps(key, ensure_ascii=False))
        pattern = f"(?s).*{re.escape(_OWN_PROPERTIES)}.*{entry}: (?!null).*"
        return f"{element}.{EXTRA} =~ {self.constant(pattern)}"

    def stored(self, element: str, key: str, element_id: str) -> str:
        in_json = f"CASE WHEN {self._in_json(element, key)} THEN {GIVE_UP} END"
        return f"coalesce({self.native(element, key, element_id)}, {in_json})"

    def items(self, stored: str) -> str:
        return self._let(
            stored,
            f"""CASE WHEN @ IS NULL OR NOT @ IS :: LIST<ANY> THEN [@]
                WHEN size(@) > 0 AND @ IS :: LIST<INTEGER> THEN [{GIVE_UP}] ELSE @ END""",
        )

    def key(self, stored: str) -> str:
        """What Cypher groups as we do. It would take [1] for [1.0], and keep a date apart from its text."""
        return self._let(
            stored,
            f"""CASE WHEN @ IS :: STRING | INTEGER | BOOLEAN | LIST<STRING> | LIST<BOOLEAN> THEN @
                WHEN @ IS :: DATE THEN toString(@) WHEN {_is_finite_float("@")} THEN @ + 0 ELSE {GIVE_UP} END""",
        )

    def finite(self, number: str) -> str:
        """Adding 0 turns -0.0, which Cypher sorts apart, into 0.0."""
        return self._let(number, "CASE WHEN @ - @ = 0 THEN @ + 0 END")

    def typed(self, value: str, read: tree.Typed) -> str:
        if read.notation != "iso" or read.zone:
            raise DeclinedError
        cases = {
            "number": f"WHEN @ IS :: INTEGER THEN @ WHEN {_is_finite_float('@')} THEN @ + 0",
            "boolean": "WHEN @ IS :: BOOLEAN THEN @",
            "text": "WHEN @ IS :: STRING THEN @ WHEN @ IS :: DATE THEN toString(@)",
            "date": "WHEN @ IS NULL THEN null",
        }[read.kind]
        if read.in_text:
            cases += self._date_in_text() if read.kind == "date" else self._number_in_text()
        if read.in_text or read.kind == "text":
            cases += f" WHEN NOT (@ IS :: {_NEVER_TEXT} OR {_is_finite_float('@')}) THEN {GIVE_UP}"
        return self._let(value, f"CASE {cases} END")

    def _number_in_text(self) -> str:
        self.parameters |= {"number": NUMBER_PATTERN, "ornaments": list(NUMBER_ORNAMENTS)}
        plain = "reduce(plain = @, ornament IN $ornaments | replace(plain, ornament, ''))"
        number = f"CASE WHEN @ CONTAINS '.' THEN toFloat({plain}) + 0 ELSE toInteger({plain}) END"
        return f" WHEN @ IS :: STRING THEN CASE WHEN @ =~ $number THEN {number} END"

    def _date_in_text(self) -> str:
        self.parameters["date"] = ISO_DATE_PATTERN
        text = "toString(@)"
        seconds = f"CASE substring({text}, 16, 1) WHEN ':' THEN substring({text}, 16, 3) ELSE ':00' END"
        time = f"CASE size({text}) WHEN 10 THEN '{MIDNIGHT}' ELSE 'T' + substring({text}, 11, 5) + {seconds} END"
        return f""" WHEN @ IS :: STRING | {_TEMPORAL} AND toStringOrNull(@) =~ $date THEN left({text}, 10) + {time}
                    WHEN @ IS :: STRING THEN null"""

    def indexed(self, test: tree.Condition) -> list[str]:
        """What follows from a node's test, in a form for which Neo4j can use an index."""
        values: Sequence[tree.Scalar]
        match test:
            case tree.Compare(sign, tree.Typed() as read, tree.Constant(value)) if sign in ("=", "<", "<=", ">", ">="):
                values, operator = [value], str(sign)
            case tree.OneOf(tree.Typed() as read, values):
                operator = "IN"
            case _:
                return []
        key = read.property.key
        if read.in_text or key in ("id", EXTRA) or not is_token(key):
            return []
        is_text = read.kind == "text"
        if is_text and (operator not in ("=", "IN") or any(_OTHER_THAN_STRING.fullmatch(str(v)) for v in values)):
            return []
        wanted = self.constant(list(values) if operator == "IN" else values[0])
        return [f"{read.property.variable}.{identifier(key)} {operator} {wanted}"]


def _is_finite_float(value: str) -> str:
    # AND does not promise to test the type first.
    return f"CASE WHEN {value} IS :: FLOAT THEN {value} - {value} = 0 ELSE false END"
