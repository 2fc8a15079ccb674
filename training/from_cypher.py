"""Translates the gold Cypher of ZOGRASCOPE's questions into queries, and counts those that give the gold rows.

python -m training.from_cypher DATA/pole/dev.jsonl
"""

import argparse
import json
import re
from pathlib import Path
from typing import Any

from jev_graph import JevGraphError
from jev_graph_app import Session
from training.gold import agrees, read_cases

_TEXT = r'"(?:[^"\\]|\\.)*"'
_NODE = re.compile(rf"\((?P<name>\w+):(?P<label>\w+)(?: WHERE (?P=name)\.(?P<key>\w+) = (?P<value>{_TEXT}))?\)")
_STEP = re.compile(r"-\[:(\w+)\]-")
_TAIL = re.compile(
    r"RETURN (?:COUNT\(DISTINCT (?P<counted>[\w.]+)\)|(?P<returned>[\w.]+))"
    r"(?:\s+ORDER BY (?P<order>[\w.]+) (?P<way>ASC|DESC))?(?:\s+LIMIT (?P<limit>\d+))?"
)


def _expression(text: str) -> dict[str, Any]:
    variable, _, key = text.partition(".")
    return {"property": {"of": variable, "key": key}} if key else {"variable": variable}


def _path(clause: str, nodes: dict[str, str], tests: list[Any]) -> list[dict[str, Any]]:
    """The steps of one MATCH, which use different edges. Adds to `nodes` and `tests`."""
    steps: list[dict[str, Any]] = []
    at = 0
    while node := _NODE.match(clause, at):
        nodes[node["name"]] = node["label"]
        if steps:
            steps[-1]["end"] = node["name"]
        if node["key"]:
            sides = {"left": _expression(f"{node['name']}.{node['key']}"), "right": {"text": json.loads(node["value"])}}
            tests.append({"equal": sides})
        if not (step := _STEP.match(clause, node.end())):
            if node.end() == len(clause):
                return steps
            break
        steps.append({"start": node["name"], "types": [step[1]], "either_way": True})
        at = step.end()
    raise ValueError(f"not a path that this reads: {clause}")


def translate(cypher: str) -> dict[str, Any]:
    """A Query as protobuf JSON. It reads only the small part of Cypher that the data set uses."""
    head, _, tail = cypher.strip().partition("\nRETURN ")
    if not (found := _TAIL.fullmatch(f"RETURN {tail}")):
        raise ValueError(f"not a RETURN that this reads: {tail}")
    nodes: dict[str, str] = {}
    tests: list[Any] = []
    steps: list[dict[str, Any]] = []
    for clause in head.splitlines():
        path = _path(clause.removeprefix("MATCH "), nodes, tests)
        for number, step in enumerate(path):
            step["edge"] = f"e{len(steps) + number}"
            for earlier in (earlier for earlier in path[:number] if earlier["types"] == step["types"]):
                tests.append({"not_equal": {"left": _expression(earlier["edge"]), "right": _expression(step["edge"])}})
        steps += path
    column = _expression(found["counted"] or found["returned"])
    query: dict[str, Any] = {
        "match": {"nodes": [{"name": name, "labels": [label]} for name, label in nodes.items()], "steps": steps},
        "columns": [{"value": {"count": {"of": column, "distinct": True}} if found["counted"] else column}],
    }
    if tests:
        query["where"] = {"all_of": {"conditions": tests}}
    if found["order"]:
        query["order_by"] = [{"value": _expression(found["order"]), "descending": found["way"] == "DESC"}]
    return query | ({"limit": int(found["limit"])} if found["limit"] else {})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", type=Path)
    parser.add_argument("--graph", help="the graph to ask, if not the file that the questions name")
    arguments = parser.parse_args()
    cases, right = read_cases(arguments.questions), 0
    with Session(arguments.graph or arguments.questions.parent / cases[0]["graph"], decider="rules") as session:
        for case in cases:
            try:
                table = session.query(translate(case["query"]), max_rows=100_000)
                miss = "" if agrees(table, case["rows"]) else f"gave {table.to_dict()['rows'][:3]}"
            except (JevGraphError, ValueError) as error:
                miss = str(error)
            right += not miss
            if miss:
                print(f"{' '.join(case['query'].split())}\n    {miss}, not {case['rows'][:3]}")
    print(f"{right} of {len(cases)} give the gold rows: {right / len(cases):.3f}")


if __name__ == "__main__":
    main()
