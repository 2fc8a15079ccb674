"""Prints what load and schema found."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from graph_service.query.census import Census, Difference, Entry, shown_ends
from graph_service.stores.records import Tally
from jev_graph._shared.mermaid import mermaid_text
from jev_graph._shared.terminal import escaped, shown
from jev_graph_app.cli.output import note, print_json, print_table


def print_tally(tally: Tally, as_json: bool) -> None:
    for warning in tally.warnings:
        note(f"Warning: {warning}")
    merged = {
        "nodes_merged": tally.nodes_read - tally.nodes_added,
        "edges_merged": tally.edges_read - tally.edges_added,
    }
    if as_json:
        print_json({**asdict(tally), **merged})
        return
    print(f"Nodes: {tally.nodes_read:,} read, {tally.nodes_added:,} added, {merged['nodes_merged']:,} merged.")
    print(f"Edges: {tally.edges_read:,} read, {tally.edges_added:,} added, {merged['edges_merged']:,} merged.")
    print(f"Bare nodes, for the ends that no file declares: {tally.bare_nodes:,}.")
    # Where no file declares any node, as with triples, nothing is missing.
    if tally.nodes_read and tally.some_bare_nodes:
        more = ["…"] * (tally.bare_nodes > len(tally.some_bare_nodes))
        print(*(f"  {shown(node_id)}" for node_id in (*tally.some_bare_nodes, *more)), sep="\n")
    print(
        "Rejected: no record." + (f" Not read: {escaped(', '.join(tally.passed_over))}." if tally.passed_over else "")
    )


def _entry_dict(entry: Entry) -> dict[str, Any]:
    properties = {key: sorted(types) for key, types in sorted(entry.properties.items())}
    return {"count": entry.count, "properties": properties, "example": entry.example}


def print_census(census: Census, style: str, mapping: dict[str, Any] | None, more: dict[str, Any]) -> None:
    if style == "json":
        relations = [
            {
                "type": name,
                **_entry_dict(e),
                "ends": [{"src": a, "dst": b, "count": n} for (a, b), n in sorted(e.ends.items())],
            }
            for name, e in census.relations.items()
        ]
        labels = [{"label": name, **_entry_dict(entry)} for name, entry in census.labels.items()]
        described = {"version": 1, "complete": census.complete, "labels": labels, "relations": relations}
        print_json(described | ({"mapping": mapping} if mapping else {}) | more)
    elif style == "mermaid":
        ends = {label for entry in census.relations.values() for pair in entry.ends for label in pair}
        ids = {label: f"n{number}" for number, label in enumerate(sorted({*census.labels, *ends}))}
        print("flowchart LR")
        for label, node in ids.items():
            print(f"  {node}[{mermaid_text(label or 'no label')}]")
        for name, entry in census.relations.items():
            for (src, dst), count in sorted(entry.ends.items()):
                print(f"  {ids[src]} -->|{mermaid_text(f'{name} {count}')}| {ids[dst]}")
    else:
        print_table(
            ["label", "nodes", "properties", "example"],
            [
                [name or "()", f"{e.count:,}", ", ".join(sorted(e.properties)), e.example[:60]]
                for name, e in census.labels.items()
            ],
        )
        print()
        print_table(
            ["type", "edges", "ends", "properties", "example"],
            [
                [name, f"{e.count:,}", shown_ends(sorted(e.ends)), ", ".join(sorted(e.properties)), e.example[:80]]
                for name, e in census.relations.items()
            ],
        )


def print_differences(found: Sequence[Difference], as_json: bool) -> None:
    if as_json:
        print_json({"differences": [*map(asdict, found)]})
    elif found:
        print_table(["differs in", "name", "--graph", "--diff"], [[d.kind, d.name, d.first, d.second] for d in found])
    else:
        print("The schemas are the same.")
