"""Files that are saved, and the graph and the notices that reading them gives."""

import json
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import openpyxl
import pytest

from graph_service import StoreSettings
from graph_service.ingest.loading import load
from graph_service.ingest.reading import table_files
from graph_service.ingest.tabular.conversion import convert
from graph_service.stores.sqlite.layout import parse_node, read_meta
from jev_graph import JevGraphError


class Loaded(NamedTuple):
    """`edges` are (src, type, dst, properties), sorted."""

    nodes: dict
    edges: list
    glosses: dict
    told: str

    @property
    def triples(self):
        return ["|".join(edge[:3]) for edge in self.edges]


def save(folder, files):
    """A content is text, bytes, a workbook's rows by sheet, or else what JSON holds."""
    for name, content in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        if name.endswith(".xlsx") and isinstance(content, dict):
            workbook = openpyxl.Workbook()
            workbook.remove(workbook.active)
            for title, rows in content.items():
                sheet = workbook.create_sheet(title)
                for row in rows:
                    sheet.append(row)
            workbook.save(path)
        elif isinstance(content, str | bytes):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        else:
            path.write_text(json.dumps(content, indent=1))
    return folder


def loaded(folder, files=(), **settings):
    with tempfile.TemporaryDirectory() as scratch:
        store = Path(scratch, "store.db")
        tally = load([save(folder, dict(files))], StoreSettings(source=str(store), **settings), lambda *_: None)
        with closing(sqlite3.connect(store)) as db:
            naming = StoreSettings().naming
            nodes = {row[0]: naming.apply(parse_node(*row)) for row in db.execute("SELECT id, body FROM nodes")}
            rows = db.execute("SELECT src, type, dst, coalesce(properties, '{}') FROM edges ORDER BY 1, 2, 3, 4")
            edges = [(*row[:3], json.loads(row[3])) for row in rows]
            return Loaded(nodes, edges, read_meta(db, "glosses") or {}, "\n".join(tally.notices))


def saved(tmp_path, files):
    (tmp_path / "files").mkdir(exist_ok=True)
    return save(tmp_path / "files", files)


def converted(tmp_path, files, **settings):
    """Each table's columns with their types, and then its rows."""
    tables = convert(table_files([saved(tmp_path, files)]), StoreSettings(**settings), tmp_path / "out.sqlite")
    with closing(sqlite3.connect(tmp_path / "out.sqlite")) as db:
        return {
            name: [
                dict(db.execute("SELECT name, type FROM pragma_table_info(?)", [name])),
                *db.execute(f"SELECT * FROM [{name}]"),
            ]
            for name in tables
        }


def refusal(folder, files, **settings):
    with pytest.raises(JevGraphError) as raised:
        loaded(folder, files, **settings)
    return raised.value.message


def json_lines(*records):
    return "\n".join(map(json.dumps, records))
