"""Measures key inference: python -m training.measure_keys DATA_FOLDER [--show train|dev]

DATA_FOLDER holds Spider's `databases`, `train.jsonl` and `dev.jsonl`. Each database is saved as a folder of CSV files,
which loses its keys and types, and is then converted and inferred as any such folder is.

The data *obeys* a declared foreign key if some row has it, every row that has it finds a referred row, and no two
referred rows have the same values. Recall is the share of those that are inferred, with the same columns on both sides.
Precision is the share of inferred keys that are declared, obeyed or not.
"""

import argparse
import csv
import json
import sqlite3
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from graph_service.ingest.reading import choose_reading
from graph_service.ingest.tabular.conversion import convert
from graph_service.settings import StoreSettings


class Link(NamedTuple):
    """In lower case, since SQLite ignores it. `pairs` are each a column and the one that it refers to."""

    child: str
    parent: str
    pairs: frozenset[tuple[str, str]]

    def __str__(self) -> str:
        own, referred = (", ".join(side) for side in zip(*sorted(self.pairs), strict=True))
        return f"{self.child}({own}) -> {self.parent}({referred})"


@dataclass
class Score:
    obeyed: int = 0
    inferred: int = 0
    missed: list[str] = field(default_factory=list)
    undeclared: list[str] = field(default_factory=list)
    read_as_graphs: list[str] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _table_names(db: sqlite3.Connection) -> list[str]:
    return [
        name
        for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'sqlite_*'")
    ]


def _save_as_csv(db: sqlite3.Connection, folder: Path) -> None:
    for name in _table_names(db):
        rows = db.execute(f"SELECT * FROM {_quoted(name)}")
        with (folder / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([[column[0] for column in rows.description], *rows])


def _declared(db: sqlite3.Connection) -> Iterator[Link]:
    for child in _table_names(db):
        keys = defaultdict(list)
        for number, place, parent, own, referred, *_ in db.execute("SELECT * FROM pragma_foreign_key_list(?)", [child]):
            primary = db.execute("SELECT name FROM pragma_table_info(?) WHERE pk = ?", [parent, place + 1]).fetchone()
            keys[number, parent].append((own.lower(), (referred or (primary or [""])[0]).lower()))
        yield from (Link(child.lower(), parent.lower(), frozenset(pairs)) for (_, parent), pairs in keys.items())


def _is_obeyed(db: sqlite3.Connection, link: Link) -> bool:
    def rows(table: str, columns: tuple[str, ...]) -> list[tuple[str, ...]]:
        found = db.execute(f"SELECT {', '.join(f't.{_quoted(column)}' for column in columns)} FROM {_quoted(table)} t")
        return [tuple(map(str, row)) for row in found if None not in row and "" not in row]

    own, referred = zip(*link.pairs, strict=True)
    try:
        children, parents = rows(link.child, own), rows(link.parent, referred)
    except sqlite3.OperationalError:  # declared to a table or a column that does not exist
        return False
    return bool(children) and set(children) <= set(parents) and len(set(parents)) == len(parents)


def _measure(database: Path, score: Score) -> None:
    with closing(sqlite3.connect(f"{database.resolve().as_uri()}?mode=ro", uri=True)) as db:
        db.text_factory = lambda data: data.decode(errors="replace")
        declared = set(_declared(db))
        obeyed = {link for link in declared if _is_obeyed(db, link)}
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch, database.stem)
            folder.mkdir()
            _save_as_csv(db, folder)
            settings = StoreSettings(source=str(folder))
            started = time.perf_counter()
            reading = choose_reading([folder], settings)
            tables = convert(reading.files, settings, Path(scratch, "tables.sqlite")) if reading.as_tables else {}
            score.seconds.append(time.perf_counter() - started)
    inferred = {
        Link(
            label.lower(),
            key.table.lower(),
            frozenset(zip(map(str.lower, key.columns), map(str.lower, key.referred), strict=True)),
        )
        for label, table in tables.items()
        for key in table.foreign_keys
    }
    score.obeyed += len(obeyed)
    score.inferred += len(inferred)
    score.missed += sorted(f"{database.stem}: {link}" for link in obeyed - inferred)
    score.undeclared += sorted(f"{database.stem}: {link}" for link in inferred - declared)
    score.read_as_graphs += [] if reading.as_tables else [database.stem]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA_FOLDER")
    parser.add_argument("--show", choices=("train", "dev"), help="list this part's missed and undeclared keys")
    parser.add_argument("--only", choices=("train", "dev"), help="measure this part alone")
    arguments = parser.parse_args()
    for part in [arguments.only] if arguments.only else ["train", "dev"]:
        with (arguments.data / f"{part}.jsonl").open(encoding="utf-8") as questions:
            databases = sorted({json.loads(line)["graph"] for line in questions})
        score = Score()
        for database in databases:
            _measure(arguments.data / database, score)
        found, right = score.obeyed - len(score.missed), score.inferred - len(score.undeclared)
        print(f"{part}: {len(databases)} databases; read as graphs: {', '.join(score.read_as_graphs) or 'none'}")
        print(f"  recall {found / score.obeyed:.3f} ({found} of {score.obeyed})")
        print(f"  precision {right / score.inferred:.3f} ({right} of {score.inferred})")
        median, most = statistics.median(score.seconds), max(score.seconds)
        print(f"  seconds to convert and infer: median {median:.2f}, most {most:.2f}")
        if part == arguments.show:
            print(*(f"  missed {link}" for link in score.missed), sep="\n")
            print(*(f"  undeclared {link}" for link in score.undeclared), sep="\n")


if __name__ == "__main__":
    main()
