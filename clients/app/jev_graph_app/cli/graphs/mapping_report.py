"""Prints how tables were read as a graph."""

from collections.abc import Mapping
from typing import Any

from jev_graph._shared.mermaid import mermaid_text
from jev_graph._shared.terminal import counted, escaped
from jev_graph_app.cli.output import print_table


def _marked(text: str, origin: str) -> str:
    return text if origin == "declared" else f"{text} ({origin})"


def _key(table: Mapping[str, Any]) -> str:
    return _marked(", ".join(table["key"]), table["key_origin"]) if table["key"] else "none"


def _columns(table: Mapping[str, Any]) -> str:
    hidden = [f"and {table['hidden_columns']} hidden"] if table["hidden_columns"] else []
    return ", ".join([*table["columns"], *hidden])


def _reference(key: Mapping[str, Any]) -> str:
    own, referred = ", ".join(key["columns"]), ", ".join(key["referred"])
    return _marked(f"{key['table']}.{own} = {key['to']}.{referred}", key["origin"])


def print_mapping(report: Mapping[str, Any]) -> None:
    print_table(
        ["table", "read as", "rows", "key", "named by", "columns"],
        [
            [
                t["table"],
                t["as"] + " (a view)" * t["view"],
                f"{t['rows']:,}",
                _key(t),
                " + ".join(t["name"]),
                _columns(t),
            ]
            for t in report["tables"]
        ],
    )
    if relations := report["relations"]:
        print()
        print_table(
            ["relation", "ends", "through"],
            [[r["type"], f"{r['src']} -> {r['dst']}", "; ".join(map(_reference, r["keys"]))] for r in relations],
        )
    origins = [*(t["key_origin"] for t in report["tables"]), *(k["origin"] for r in relations for k in r["keys"])]
    notes = list(report["notes"])
    if guessed := sum(origin in ("inferred", "repaired") for origin in origins):
        notes.append(
            f"inferred or repaired {counted(guessed, 'key')}; store.tables.mapping overrules any that is wrong"
        )
    if notes:
        print("", *(f"Note: {escaped(note)}." for note in notes), sep="\n")


def print_mapping_diagram(report: Mapping[str, Any]) -> None:
    """A relation that rests on a key that was not declared or configured is dotted."""
    tables = [table for table in report["tables"] if table["as"] == "nodes"]
    ids = {table["table"]: f"n{number}" for number, table in enumerate(tables)}
    print("flowchart LR")
    for table in tables:
        caption = f"{table['table']} {table['rows']}"
        print(f"  {ids[table['table']]}[{mermaid_text(caption)}]")
    for relation in report["relations"]:
        arrow = "-->" if all(key["origin"] in ("declared", "configured") for key in relation["keys"]) else "-.->"
        print(f"  {ids[relation['src']]} {arrow}|{mermaid_text(relation['type'])}| {ids[relation['dst']]}")
