"""Keeps a load from merging a table's rows with unlike things that an earlier load gave the same ids."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from graph_service.ingest.copying import Run, using
from graph_service.ingest.records import Watch
from graph_service.settings import StoreSettings
from graph_service.stores import GraphStore
from graph_service.stores.naming import Naming
from graph_service.stores.registry import open_store
from graph_service.stores.sqlite.layout import is_database
from jev_graph import InvalidArgumentError, Node
from service_runtime.language.spelling import quote
from service_runtime.language.text import words

_BATCH = 2_000
# So many shared ids settle it for a table.
_ENOUGH = 200
# With fewer values to compare, a row that differs in most of them may be an update.
_TELLING_VALUES = 3


@dataclass
class _Table:
    waiting: list[Node] = field(default_factory=list)
    shared: int = 0
    unlike: list[tuple[Node, Node]] = field(default_factory=list)


def _name_words(node: Node, naming: Naming) -> set[str]:
    """Empty if it is called only by its id, or as a table's row with no name is, such as "sale 7"."""
    name = naming.apply(replace(node)).name
    _, is_row, key = node.id.rpartition(":")
    is_made_up = is_row and name.endswith(f" {key}") and name not in node.properties.values()
    return set() if name == node.id or is_made_up else set(words(name))


def _are_unlike(old: Node, new: Node, naming: Naming) -> bool:
    shorter, longer = sorted((_name_words(old, naming), _name_words(new, naming)), key=len)
    if shorter:
        return not shorter <= longer
    # Any two tables may number their rows, but they seldom spell one id by chance.
    is_numbered, are_labelled = new.id.isdecimal(), bool(old.labels and new.labels)
    if is_numbered and are_labelled and set(old.labels).isdisjoint(new.labels):
        return True
    common = old.properties.keys() & new.properties.keys()
    differing = [key for key in common if str(old.properties[key]) != str(new.properties[key])]
    if len(common) >= _TELLING_VALUES:
        return 2 * len(differing) > len(common)
    has_other_columns = bool(old.properties.keys() - common and new.properties.keys() - common)
    return is_numbered and has_other_columns and not are_labelled and len(differing) == len(common)


class _Comparison:
    """The store is opened only once there is a row to look up."""

    def __init__(self, target: StoreSettings, cleanup: ExitStack) -> None:
        self._target, self._cleanup = target, cleanup
        self._tables: defaultdict[str, _Table] = defaultdict(_Table)
        self._opened: tuple[GraphStore, Run] | None = None

    def see(self, name: str, node: Node) -> None:
        if (table := self._tables[name]).shared < _ENOUGH:
            table.waiting.append(node)
            if len(table.waiting) == _BATCH:
                self._compare(table)

    def _compare(self, table: _Table) -> None:
        if not self._opened:
            store = open_store(self._target.model_copy(update={"writable": False}))
            self._opened = store, self._cleanup.enter_context(using(store))
        store, run = self._opened
        stored = run(store.get_nodes([node.id for node in table.waiting]))
        # A bare node was only an edge's end.
        pairs = [(old, new) for new in table.waiting if (old := stored.get(new.id)) and (old.properties or old.labels)]
        table.shared += len(pairs)
        table.unlike += [pair for pair in pairs if _are_unlike(*pair, self._target.naming)]
        table.waiting = []

    def settle(self) -> None:
        for name, table in self._tables.items():
            self._compare(table)
            if 2 * len(table.unlike) > table.shared and not _is_correction(table.unlike, table.shared):
                raise InvalidArgumentError(
                    "BAD_GRAPH_FILE",
                    f"{name} uses ids that the store has for other things, such as {quote(table.unlike[0][0].id)}. "
                    "Load related tables together, into a new store, which keeps their ids apart. "
                    "If these are the same things, pass --merge",
                )


def _is_correction(unlike: Sequence[tuple[Node, Node]], shared: int) -> bool:
    """One row, with no column or label that its node lacks."""
    old, new = unlike[0]
    return shared == 1 and new.properties.keys() <= old.properties.keys() and {*new.labels} <= {*old.labels}


@contextmanager
def refusing_reused_ids(target: StoreSettings) -> Iterator[Watch]:
    """Raises on leaving, if most of the ids that one table shares with the store are those of other things."""
    if "://" not in target.source and not is_database(Path(target.source).expanduser()):
        yield lambda table, node: None
        return
    with ExitStack() as cleanup:
        comparison = _Comparison(target, cleanup)
        yield comparison.see
        comparison.settle()
