"""The output of Microsoft's GraphRAG, whose relationships refer to entities by title."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from graph_service.ingest.formats.attributed.attributes import make_edge, split_labels
from graph_service.ingest.formats.source import Source, file_stem, naming_errors, suffix_of
from graph_service.ingest.formats.tables.sheets import filled_rows
from graph_service.ingest.tabular.grids import grids
from graph_service.ingest.tabular.layout import find_layout
from graph_service.settings import StoreSettings
from graph_service.stores.records import BadRecordError, Record
from jev_graph import Node, Value
from jev_graph._shared.client import value_text

# Versions before 2.0 have the longer names. Their "nodes" repeat the entities at each level of communities.
_ENTITIES = ("entities", "create_final_entities", "create_final_nodes")
_RELATIONSHIPS = ("relationships", "create_final_relationships")
_MARKS = {"human_readable_id", "text_unit_ids"}
# Where a project's folder keeps them. Early versions have a folder for each run, named by its time.
_FOLDERS = (".", "artifacts", "output", "output/artifacts", "*/artifacts", "output/*/artifacts")


def is_table(path: Path) -> bool:
    if file_stem(path) not in (*_ENTITIES, *_RELATIONSHIPS) or suffix_of(path) not in (".parquet", ".csv"):
        return False
    with naming_errors(source := Source(path, StoreSettings())):
        layout = find_layout(next(grids(source)))
    headings = set(layout.headings if layout else ())
    return bool(headings & _MARKS) and bool(headings & {"title", "name"} or {"source", "target"} <= headings)


def _first(folder: Path, stems: Sequence[str]) -> list[Path]:
    paths = (folder / f"{stem}{suffix}" for stem in stems for suffix in (".parquet", ".csv"))
    return next(([path] for path in paths if path.is_file() and is_table(path)), [])


def tables_in(folder: Path, below: bool = False) -> list[Path]:
    """The entities and the relationships, of the latest run. With `below`, subfolders are looked in."""
    for pattern in _FOLDERS[1:] if below else _FOLDERS[:1]:
        for place in sorted(folder.glob(pattern), reverse=True) if below else [folder]:
            if tables := _first(place, _ENTITIES) + _first(place, _RELATIONSHIPS):
                return tables
    return []


def read(source: Source) -> Iterator[Record]:
    grid = next(grids(source))
    if not (layout := find_layout(grid)):
        return
    has_edges = "target" in layout.headings
    source.format = "GraphRAG's " + ("relationships" if has_edges else "entities")
    descriptions: dict[str, str] = {}
    for row in filled_rows(grid, layout):
        if len(row) != len(layout.headings):
            raise BadRecordError(f"the row has {len(row)} fields, and the header {len(layout.headings)}")
        cells: dict[str, Value] = {key: cell for key, cell in zip(layout.headings, row, strict=True) if cell != ""}
        names = [value_text(cells.pop(key, "")) for key in (("source", "target") if has_edges else ("title", "name"))]
        if not (all(map(str.strip, names)) if has_edges else any(map(str.strip, names))):
            source.note("rows without an entity's title, which were left out", 1)
        elif has_edges:
            yield make_edge(value_text(cells.pop("id", "")), names[0], names[1], cells)
        else:
            title, text = names[0] or names[1], value_text(cells.get("description", ""))
            # One title may have a row for each of its types.
            if text not in (known := descriptions.get(title, "")):
                descriptions[title] = cells["description"] = f"{known} {text}".strip()
            elif known:
                cells["description"] = known
            labels = split_labels(value_text(cells.pop("type", "")).strip('"'))
            yield Node(title, labels, title.strip('"'), properties=cells)
