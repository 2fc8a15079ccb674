"""Takes out of a stream of records the secrets that are ids: a node's own, or the object of a triple."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from graph_service.access import signs
from graph_service.access.judging import Verdict, is_surely_secret
from graph_service.access.redacting import Redactor
from graph_service.access.secret_ids import (
    ID,
    Series,
    are_cards,
    is_excused,
    series_of,
    shape_of,
    stand_in,
    stated_key,
    values_among,
)
from graph_service.access.signs import Kind
from graph_service.settings import TablesSettings
from graph_service.stores.records import Record
from jev_graph import Edge, Node, Value

# A password such as "sesame" is also a word, which other triples may mean. One this long, with a digit, is not.
_OWN_CHARACTERS = 6


def _ids(record: Record) -> tuple[str, ...]:
    if isinstance(record, Edge):
        return record.src, record.dst
    return (record.id,) if isinstance(record, Node) else ()


class Replacer:
    """What may hold a secret waits for the end of the stream, so that an id is judged once, and by all its records.

    Stand-ins are numbered after `scope`, as blank nodes are, so the same files always give the same graph.
    """

    def __init__(self, settings: TablesSettings, redactor: Redactor, scope: str) -> None:
        self._settings, self._redactor, self._scope = settings, redactor, scope
        # The hash of each node's id, which takes 8 bytes. An edge that leads to a node states no value.
        self._nodes = array("q")
        self._values: set[str] = set()
        self._verdicts: dict[str, Verdict | None] = {}
        self._stated: set[str] = set()
        self._numbers = Counter[tuple[Series, bool]]()
        self._labels: dict[str, set[str]] = {}
        self._into: dict[str, set[str]] = defaultdict(set)
        self._subjects: set[str] = set()
        self._stand_ins: dict[str, str] = {}

    def sort(self, batch: Sequence[Record]) -> tuple[Sequence[Record], Sequence[Record]]:
        """Those that can go on, and those that are to be given to `settled`."""
        self._nodes.extend([hash(record.id) for record in batch if isinstance(record, Node)])
        ids = [each for record in batch for each in _ids(record)]
        shaped = {*filter(self._is_shaped, ids)} if signs.may_hold_secret("\n".join(ids)) else set()
        # An edge's end may be a value, as in a triple: Ada, password, sesame.
        stating = {*filter(self._verdict, {edge.type for edge in batch if isinstance(edge, Edge)})}
        if self._scope and self._nodes:
            # In a load of nodes, an edge such as HAS_TOKEN more likely leads to a node of an earlier load.
            stating = {relation for relation in stating if is_surely_secret(stated_key(relation))}
        if not (shaped or stating or self._stated):
            return batch, ()
        ready: list[Record] = []
        waiting: list[Record] = []
        for record in batch:
            states = isinstance(record, Edge) and record.type in stating and self._see_statement(record)
            waits = states or any(each in shaped or each in self._stated for each in _ids(record))
            (waiting if waits else ready).append(record)
            if waits and isinstance(record, Node):
                self._labels.setdefault(record.id, set()).update(record.labels)
            elif waits and isinstance(record, Edge):
                self._subjects.add(record.src)
                self._into[record.dst].add(record.type)
        return ready, waiting

    def _is_shaped(self, node_id: str) -> bool:
        """Government ids stay, for the guard to mask."""
        kind = shape_of(node_id)
        if series := series_of(node_id):
            self._numbers[series, kind == "card number"] += 1
        return kind in ("credential", "card number")

    def _verdict(self, relation: str) -> Verdict | None:
        if relation not in self._verdicts:
            verdict = Verdict([], key := stated_key(relation), self._settings)
            self._verdicts[relation] = verdict if verdict.kind or signs.sign_of(key) else None
        return self._verdicts[relation]

    def _see_statement(self, edge: Edge) -> bool:
        if not (values_among([edge.dst]) and (verdict := self._verdict(edge.type))):
            return False
        verdict.see(edge.dst)
        self._values.add(edge.dst)
        if len(edge.dst) >= _OWN_CHARACTERS and any(map(str.isdigit, edge.dst)):
            self._stated.add(edge.dst)
        return True

    def settled(self, waiting: Iterable[Record]) -> Iterator[Record]:
        """A triple that states a government id becomes a property of its subject, which a query may ask for."""
        declared = {*map(hash, self._values)}.intersection(self._nodes if self._values else ())
        self._values = {value for value in self._values if hash(value) not in declared}
        held: dict[str, dict[str, dict[Value, None]]] = defaultdict(dict)
        for record in waiting:
            if isinstance(record, Edge) and (kind := self._states(record.type, record.dst)):
                if kind == "government id":
                    held[record.src].setdefault(stated_key(record.type), {})[record.dst] = None
                has_facts = record.dst in self._subjects and record.dst in self._stated
                if not (has_facts or (record.properties and kind == "government id")):
                    self._redactor.withheld["", stated_key(record.type)] = kind
                    continue
            yield self._replaced(record)
        for subject, ids in held.items():
            properties = {key: [*values] if len(values) > 1 else next(iter(values)) for key, values in ids.items()}
            yield self._replaced(Node(subject, properties=properties))

    def _states(self, relation: str, value: str) -> Kind | None:
        verdict = self._verdicts.get(relation)
        return verdict.kind if verdict and value in self._values else None

    def _kind(self, node_id: str) -> Kind | None:
        into = sorted(self._into.get(node_id, ()))
        if node_id in self._stated and (stated := next(filter(None, (self._states(t, node_id) for t in into)), None)):
            return stated
        if (kind := shape_of(node_id)) == "card number" and (series := series_of(node_id)):
            valid, others = self._numbers[series, True], self._numbers[series, False]
            kind = kind if are_cards(valid, valid + others) else None
        return None if not kind or is_excused(node_id, self._labels.get(node_id, ()), into, self._settings) else kind

    def _shown(self, node_id: str) -> str:
        if node_id not in self._stand_ins:
            self._stand_ins[node_id] = node_id
            if (kind := self._kind(node_id)) and kind != "government id":
                self._stand_ins[node_id] = stand_in(kind, f"{self._scope}{len(self._stand_ins)}")
                self._redactor.withheld |= {(label, ID): kind for label in self._labels.get(node_id) or [""]}
        return self._stand_ins[node_id]

    def _replaced(self, record: Record) -> Record:
        if not (gone := [each for each in _ids(record) if self._shown(each) != each]):
            return record
        if isinstance(record, Edge):
            own = "" if any(each in record.id for each in gone) else record.id
            return replace(record, id=own, src=self._shown(record.src), dst=self._shown(record.dst))
        assert isinstance(record, Node)
        name, *aliases = (
            "" if record.id in each or shape_of(each) else each for each in (record.name, *record.aliases)
        )
        properties = {key: value for key, value in record.properties.items() if str(value) != record.id}
        return Node(self._shown(record.id), record.labels, name, tuple(filter(None, aliases)), properties)
